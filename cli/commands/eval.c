// onnx2rtl eval: a package's integer model against the float model that it came from.
#include "compiler/stages/compilation.h"
#include "ir/graph/writer.h"
#include "ir/layers/views.h"
#include "report/evaluation.h"
#include "sim/custom_code.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const invocation *call;
    int64_t class_axis;
    double least_db;
    package contents;
    compilation job; // the model, lowered again
    sample_set *samples;
    evaluation result;
} evaluator;

static bool same_view(const layer_view *a, const layer_view *b) {
    size_t bytes = (size_t)a->rank * sizeof *a->dims;
    return a->buffer == b->buffer && a->rank == b->rank && a->offset == b->offset &&
           memcmp(a->dims, b->dims, bytes) == 0 && memcmp(a->strides, b->strides, bytes) == 0;
}

static bool same_layer(const ir_layer *a, const ir_layer *b) {
    if (a->kind != b->kind || a->side_op != b->side_op || a->groups != b->groups ||
        memcmp(&a->rows, &b->rows, sizeof a->rows) != 0 ||
        memcmp(&a->columns, &b->columns, sizeof a->columns) != 0)
        return false;
    const layer_view *ours[LAYER_MAX_VIEWS];
    const layer_view *theirs[LAYER_MAX_VIEWS];
    layer_views(b, theirs);
    for (int v = layer_views(a, ours); v-- > 0;)
        if (!same_view(ours[v], theirs[v]))
            return false;
    return true;
}

static bool same_graph(const rt_graph *a, const rt_graph *b) {
    arena pool = {0};
    text first = {.pool = &pool};
    text second = {.pool = &pool};
    graph_write(a, &first);
    graph_write(b, &second);
    bool same =
        first.length == second.length && memcmp(first.bytes, second.bytes, first.length) == 0;
    arena_release(&pool);
    return same;
}

// Gives the lowered program the package's fixed numbers. False if the two differ in structure.
static bool adopt_fixed_numbers(arena *pool, layer_program *program, const layer_program *stored) {
    if (program->buffer_count != stored->buffer_count ||
        program->layer_count != stored->layer_count ||
        program->segment_count != stored->segment_count)
        return false;
    program->activation_bits = stored->activation_bits;
    for (int i = 0; i < program->buffer_count; i++) {
        layer_buffer *buffer = &program->buffers[i];
        const layer_buffer *from = &stored->buffers[i];
        if (buffer->elements != from->elements || !buffer->constant != !from->fixed_constant)
            return false;
        buffer->scale = from->scale;
        buffer->zero_point = from->zero_point;
        buffer->fixed_constant = from->fixed_constant;
        buffer->boosts = from->boosts;
        buffer->boost_count = from->boost_count;
    }
    for (int i = 0; i < program->layer_count; i++) {
        ir_layer *layer = &program->layers[i];
        if (!same_layer(layer, &stored->layers[i]))
            return false;
        layer->fixed = stored->layers[i].fixed;
        if (layer->kind != LAYER_FILTER)
            continue;
        int64_t rows = view_rows(&layer->output);
        layer->filter = arena_copy(pool, layer->filter, (size_t)rows, sizeof *layer->filter);
        for (int64_t row = 0; row < rows; row++) {
            layer->filter[row].fixed_first_weight =
                stored->layers[i].filter[row].fixed_first_weight;
            layer->filter[row].fixed_other_weight =
                stored->layers[i].filter[row].fixed_other_weight;
        }
    }
    return true;
}

static bool lower_model(evaluator *run) {
    const invocation *call = run->call;
    const char *folder = call->operands.names[0];
    compilation *job = &run->job;
    *job = (compilation){
        .pool = call->pool, .log = call->log, .model_path = flag_value(call, "model")};
    if (!settings_read(call->pool, call->log, path_join(call->pool, folder, PACKAGE_SETTINGS),
                       &job->settings) ||
        !compilation_lower(job))
        return false;
    if (!same_graph(job->parts.host, run->contents.graph) ||
        !adopt_fixed_numbers(call->pool, job->parts.program, run->contents.program))
        return diag_error(call->log,
                          "package '%s' was not compiled from '%s' by this version of onnx2rtl; "
                          "name the right model, or compile it again",
                          folder, job->model_path);
    // No error, since a folded matrix product may round otherwise on another processor.
    if (strcmp(package_weights_checksum(call->pool, job->parts.program),
               run->contents.weights_checksum) != 0)
        diag_warning(call->log,
                     "'%s' has other weights than package '%s' was compiled from, and the "
                     "difference will count as error; if it was retrained, compile it again",
                     job->model_path, folder);
    return true;
}

static bool open_samples(evaluator *run) {
    const invocation *call = run->call;
    const rt_graph *graph = run->contents.graph;
    sample_request request = {.ports =
                                  sample_ports_of(call->pool, graph, run->contents.preprocessing),
                              .port_count = graph->input_count,
                              .words = flag_values(call, "input"),
                              .flag = "--input",
                              .finite_only = true};
    run->samples = samples_open(call->pool, call->log, &request);
    if (!run->samples)
        return false;
    const char *labels = flag_value(call, "labels");
    run->result.answers = agreement_start(call->pool, graph, (int)run->class_axis);
    return !labels || agreement_add_labels(&run->result.answers, call->pool, call->log, labels,
                                           samples_count(run->samples));
}

static bool after_sample(void *state, int64_t index, const rt_tensor *real,
                         const rt_tensor *fixed) {
    evaluator *run = state;
    int64_t count = samples_count(run->samples);
    agreement_add_sample(&run->result.answers, index, real, fixed);
    if (isatty(STDERR_FILENO) && index % (1 + count / 200) == 0)
        fprintf(stderr, "sample %" PRId64 " of %" PRId64 "\r", index + 1, count);
    return true;
}

static bool measure(evaluator *run) {
    const invocation *call = run->call;
    sample_source samples = samples_as_source(run->samples);
    analysis_request request = {
        .net = {run->job.parts.host, run->job.parts.program, rt_call_custom,
                custom_code_load(call->pool, call->log, &run->contents.custom)},
        .samples = &samples,
        .after_sample = after_sample,
        .state = run,
    };
    run->result.pool = call->pool;
    run->result.program = run->job.parts.program;
    run->result.output_names = run->job.model->output_names;
    bool ok = request.net.custom_state &&
              analyse_errors(call->pool, call->log, &request, &run->result.errors);
    if (isatty(STDERR_FILENO))
        fputs("\033[K", stderr);
    return ok;
}

static bool report(const evaluator *run) {
    if (flag_given(run->call, "json"))
        evaluation_print_json(&run->result);
    else
        evaluation_print(&run->result);
    fflush(stdout);
    return run->result.errors.headline_db >= run->least_db ||
           diag_error(run->call->log, "the signal-to-noise ratio is %.2f dB, below --min-sqnr %g",
                      run->result.errors.headline_db, run->least_db);
}

static exit_status evaluate(const invocation *call) {
    evaluator run = {.call = call, .class_axis = NO_AXIS, .least_db = -INFINITY};
    if (!flag_integer(call, "class-axis", 0, RT_MAX_RANK - 1, &run.class_axis) ||
        !flag_real(call, "min-sqnr", &run.least_db))
        return STATUS_USAGE;
    bool ok = package_read(call->pool, call->log, call->operands.names[0], &run.contents) &&
              lower_model(&run) && open_samples(&run) && measure(&run) && report(&run);
    samples_close(run.samples);
    compilation_close(&run.job);
    package_close(&run.contents);
    return status_of(ok);
}

static const flag flags[] = {
    {.name = "model",
     .value = "MODEL.onnx",
     .help = "the model that the package was compiled from",
     .required = true},
    {.name = "input",
     .value = "[NAME=]PATH",
     .help = "samples: arrays, images or a folder of them",
     .repeats = true},
    {.name = "labels",
     .value = "FILE",
     .help = "the right class of each sample or pixel: an array, or text"},
    {.name = "class-axis", .value = "N", .help = "the axis of the outputs that counts classes"},
    {.name = "min-sqnr", .value = "DB", .help = "exit 1 if the signal-to-noise ratio is lower"},
    {.name = "json", .help = "print JSON"},
    {0}};

const command eval_command = {
    .name = "eval",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Measure the accuracy that a package has lost, by output and by layer",
    .details = "Use other samples than those of calibration.\n\n"
               "  onnx2rtl eval package --model model.onnx --input test.npy --labels labels.npy",
    .flags = flags,
    .run = evaluate};
