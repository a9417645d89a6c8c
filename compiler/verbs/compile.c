// The whole pipeline, from a model file to a package.
#include "base/guard.h"
#include "base/numbers.h"
#include "compiler/repair/accuracy.h"
#include "compiler/stages/compilation.h"
#include "compiler/verbs/eval/stored_reals.h"
#include "compiler/verbs/support.h"
#include "ir/graph/print.h"
#include "ir/layers/print.h"

#include <inttypes.h>
#include <string.h>

static void dump_model(text *out, const compilation *job) {
    graph_print(out, job->model->graph);
}

static void dump_partition(text *out, const compilation *job) {
    graph_print(out, job->parts.host);
    program_print(out, job->parts.program);
}

static void dump_scales(text *out, const compilation *job) {
    const layer_program *program = job->parts.program;
    for (int i = 0; i < program->buffer_count; i++) {
        const layer_buffer *buffer = &program->buffers[i];
        text_line(out, "buffer %d '%s': scale %.9g, zero point %d, %d bits", i, buffer->name,
                  buffer->scale, (int)buffer->zero_point, buffer->true_bits);
        for (int64_t c = 0; c < buffer->period; c++)
            text_line(out, "  channel %" PRId64 ": boost %.9g, centre %.9g", c,
                      buffer->channels[c].boost, buffer->channels[c].centre);
    }
    for (int i = 0; i < program->layer_count; i++)
        if (layer_has_weights(&program->layers[i]))
            text_line(out, "layer %d '%s': weights of %d bits", i, program->layers[i].name,
                      program->layers[i].fixed.true_weight_bits);
}

static void dump_schedule(text *out, const compilation *job) {
    const layer_program *program = job->parts.program;
    for (int i = 0; i < program->layer_count; i++)
        text_line(out, "layer %d '%s': %s; about %" PRId64 " cycles", i, program->layers[i].name,
                  job->plan.layers[i].tiling, job->plan.layers[i].estimated_cycles);
}

static const struct {
    const char *name;
    bool (*run)(compilation *job);
    void (*dump)(text *out, const compilation *job);
} stages[] = {
    {"target", stage_target, NULL},
    {"import", stage_import, dump_model},
    {"partition", stage_partition, dump_partition},
    {"accept", stage_accept, NULL},
    {"custom", stage_custom, NULL},
    {"quantize", quantize_accurately, dump_scales},
    {"schedule", stage_schedule, dump_schedule},
};

static bool run_stages(const compiler_context *context, compilation *job, const char *dumped) {
    for (int i = 0; i < COUNT_OF(stages); i++) {
        if (context->begin)
            context->begin(context->state, stages[i].name);
        guard_check();
        if (!stages[i].run(job))
            return false;
        if (dumped && stages[i].dump && strcmp(dumped, stages[i].name) == 0) {
            text out = {.pool = job->pool};
            stages[i].dump(&out, job);
            context_show(context, text_string(&out));
        }
    }
    return true;
}

const char *const *compiler_dumped_stages(arena *pool) {
    const char **names = ARENA_NEW(pool, const char *, COUNT_OF(stages) + 1);
    for (int i = 0, count = 0; i < COUNT_OF(stages); i++)
        if (stages[i].dump)
            names[count++] = stages[i].name;
    return names;
}

static bool choose_name(compilation *job) {
    const char *name = job->settings.name;
    if (name && package_name_is_valid(name) && package_name_hides_header(name))
        diag_warning(job->log,
                     "the driver's %s.h hides the C library's header of that name from programs "
                     "that are built with -I for its folder; choose another --name",
                     name);
    if (name)
        return package_name_is_valid(name) ||
               diag_error(job->log,
                          "the name '%s' cannot prefix C symbols: use up to 48 letters, digits and "
                          "underscores, a letter first, and no name of the driver's own; try '%s'",
                          name, package_name_from(job->pool, name));
    const char *file = path_name(job->pool, job->model_path);
    const char *dot = strrchr(file, '.');
    const char *stem = dot ? arena_format(job->pool, "%.*s", (int)(dot - file), file) : file;
    job->settings.name = package_name_from(job->pool, stem);
    return true;
}

static compiled_model result_of(const compilation *job) {
    return (compiled_model){.pool = job->pool,
                            .name = job->settings.name,
                            .model = job->model,
                            .parts = job->parts,
                            .scales = job->scales,
                            .calibration_samples = job->samples ? samples_count(job->samples) : 0,
                            .unreached_nodes = job->unreached_nodes,
                            .analysis = job->analysis,
                            .warnings = job->warnings,
                            .repairs = job->repairs,
                            .repair_summary = job->repair_summary,
                            .where = job->where,
                            .core = job->core,
                            .plan = job->plan};
}

bool compiler_compile(const compiler_context *context, const compile_request *request,
                      compiled_model *result) {
    compilation job = {.pool = context->pool,
                       .log = context->log,
                       .model_path = request->model_path,
                       .settings = request->settings};
    staged_folder out = {0};
    bool ok = choose_name(&job) &&
              staged_begin(&out, job.pool, job.log, request->output, "package") &&
              run_stages(context, &job, request->dumped_stage) && compilation_write(&job, &out) &&
              stored_reals_write(&out, job.model->graph, job.parts.program);
    if (ok)
        *result = result_of(&job);
    ok = ok && report_write(result, &out) && staged_commit(&out);
    staged_discard(&out);
    compilation_close(&job);
    return ok;
}
