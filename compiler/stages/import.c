// Imports the model, with any symbolic sizes taken from the samples.
#include "compiler/stages/compilation.h"

#include "sim/custom_code.h"

#include <string.h>

static bool open_samples(compilation *job, const frontend_input *inputs, int count) {
    sample_port *ports = ARENA_NEW(job->pool, sample_port, count);
    for (int i = 0; i < count; i++)
        ports[i] = (sample_port){inputs[i].name, inputs[i].tensor, job->preprocessing[i]};
    sample_request request = {.ports = ports,
                              .port_count = count,
                              .words = job->settings.samples,
                              .flag = job->samples_are_for == FOR_RUNNING ? "--input" : "--calib",
                              .finite_only = job->samples_are_for == FOR_CALIBRATION};
    job->samples = samples_open(job->pool, job->log, &request);
    for (int i = 0; job->samples && !job->settings.preprocessing_count && i < count; i++)
        if (samples_hold_pictures(job->samples, i))
            diag_note(job->log,
                      "images are stretched to input '%s', with pixels from 0 to %d; if the model "
                      "was trained otherwise, set 'preprocessing' in a --config file",
                      inputs[i].name, rt_type_is_float(inputs[i].tensor.type) ? 1 : 255);
    return job->samples != NULL;
}

// A symbolic first dimension alone is left to the frontend, which takes it as 1.
static bool needs_shape(const rt_tensor *input) {
    return input->rank == RT_UNKNOWN ||
           (input->rank > 1 && rt_elements_between(input, 1, input->rank) == RT_UNKNOWN);
}

static bool wants_samples(const compilation *job, const frontend_input *inputs, int count) {
    bool useful = job->samples_are_for != FOR_SHAPES;
    for (int i = 0; i < count; i++)
        useful |= needs_shape(&inputs[i].tensor);
    return job->samples_are_for == FOR_RUNNING || (useful && job->settings.samples.count);
}

static void add_sample_shapes(const compilation *job, const frontend_input *inputs, int count,
                              frontend_options *options) {
    named_tensor *shapes = ARENA_NEW(job->pool, named_tensor, options->shape_count + count);
    for (int i = 0; i < options->shape_count; i++)
        shapes[i] = options->shapes[i];
    options->shapes = shapes;
    for (int i = 0; i < count; i++) {
        if (!needs_shape(&inputs[i].tensor))
            continue;
        const rt_tensor *shape = samples_shape(job->samples, i);
        shapes[options->shape_count++] = (named_tensor){inputs[i].name, *shape};
        diag_note(job->log, "input '%s' is declared as %s; taking it as %s, from the samples",
                  inputs[i].name, rt_shape_text(&inputs[i].tensor).text, rt_shape_text(shape).text);
    }
}

// Inputs that share a symbol may have been given samples that disagree about it.
static bool check_sample_shapes(const compilation *job) {
    const rt_graph *graph = job->model->graph;
    for (int i = 0; i < graph->input_count; i++) {
        const rt_value *input = &graph->values[graph->inputs[i]];
        const rt_tensor *shape = samples_shape(job->samples, i);
        if (!rt_same_shape(&input->tensor, shape))
            return diag_error(job->log,
                              "the other inputs make input '%s' %s, but its samples are taken as "
                              "%s; say which with --shape %s=%s",
                              input->name, rt_shape_text(&input->tensor).text,
                              rt_shape_text(shape).text, input->name,
                              rt_shape_text(&input->tensor).text);
    }
    return true;
}

static bool is_declared_by(const model_origin *origin, const custom_operator *custom) {
    const char *dot = strrchr(custom->op, '.');
    return (!strcmp(origin->op, custom->op) || (dot && !strcmp(origin->op, dot + 1))) &&
           (!custom->node || !strcmp(origin->name, custom->node));
}

// A cut may leave out the nodes of a custom operator, so only a whole model is checked.
static bool check_custom_operators_used(const compilation *job) {
    const frontend_options *options = &job->settings.import;
    const ir_model *model = job->model;
    for (int i = 0; i < options->custom_count && !options->input_count && !options->output_count;
         i++) {
        const custom_operator *custom = &options->custom[i];
        int origin = 0;
        while (origin < model->origin_count && !is_declared_by(&model->origins[origin], custom))
            origin++;
        if (origin == model->origin_count)
            return diag_error(
                job->log, "%s declares custom operator '%s', but %s has no such node%s",
                job->settings.config_path, custom->op, job->model_path,
                custom->node ? arena_format(job->pool, " named '%s'", custom->node) : "");
    }
    return true;
}

bool stage_import(compilation *job) {
    frontend_options options = job->settings.import;
    frontend_input *inputs = NULL;
    int count = 0;
    if (!job->file)
        job->file = frontend_open(job->pool, job->log, job->model_path);
    if (!job->file || !frontend_inputs(job->pool, job->log, job->file, &options, &inputs, &count))
        return false;
    job->preprocessing = settings_preprocessing(job->pool, job->log, &job->settings, inputs, count);
    if (!job->preprocessing)
        return false;
    if (wants_samples(job, inputs, count)) {
        if (!open_samples(job, inputs, count))
            return false;
        add_sample_shapes(job, inputs, count, &options);
    }
    job->model = frontend_import(job->pool, job->log, job->file, &options);
    return job->model && check_custom_operators_used(job) &&
           (!job->samples || check_sample_shapes(job));
}

bool stage_custom(compilation *job) {
    const custom_code *code = &job->settings.custom;
    if (code->functions.count && !code->sources.count)
        return diag_error(job->log,
                          "%s: custom operator function '%s' needs 'sources': its C files",
                          job->settings.config_path, code->functions.names[0]);
    job->functions = custom_code_load(job->pool, job->log, code);
    return job->functions != NULL;
}

void compilation_close(compilation *job) {
    samples_close(job->samples);
    job->samples = NULL;
}
