// A package's integer model against the float model that it came from.
#include "compiler/stages/compilation.h"
#include "compiler/verbs/support.h"
#include "ir/graph/writer.h"
#include "ir/layers/views.h"
#include "samples/labels.h"
#include "sim/custom_code.h"

#include <string.h>

typedef struct {
    const compiler_context *context;
    const eval_request *request;
    const package *contents;
    compilation job; // the model, lowered again
    sample_set *samples;
    evaluation *result;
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
    const compiler_context *context = run->context;
    const char *folder = run->contents->folder;
    compilation *job = &run->job;
    *job = (compilation){
        .pool = context->pool, .log = context->log, .model_path = run->request->model_path};
    if (!settings_read(context->pool, context->log,
                       path_join(context->pool, folder, PACKAGE_SETTINGS), &job->settings) ||
        !compilation_lower(job))
        return false;
    if (!same_graph(job->parts.host, run->contents->graph) ||
        !adopt_fixed_numbers(context->pool, job->parts.program, run->contents->program))
        return diag_error(context->log,
                          "package '%s' was not compiled from '%s' by this version of onnx2rtl; "
                          "name the right model, or compile it again",
                          folder, job->model_path);
    // No error, since a folded matrix product may round otherwise on another processor.
    if (strcmp(package_weights_checksum(context->pool, job->parts.program),
               run->contents->weights_checksum) != 0)
        diag_warning(context->log,
                     "'%s' has other weights than package '%s' was compiled from, and the "
                     "difference will count as error; if it was retrained, compile it again",
                     job->model_path, folder);
    return true;
}

static bool open_samples(evaluator *run) {
    const compiler_context *context = run->context;
    const eval_request *request = run->request;
    run->samples = open_package_samples(context, run->contents, request->samples, true);
    if (!run->samples)
        return false;
    agreement *answers = &run->result->answers;
    *answers = agreement_start(context->pool, run->contents->graph,
                               request->has_class_axis ? request->class_axis : NO_AXIS);
    rt_tensor labels;
    return !request->labels_path ||
           (labels_read(context->pool, context->log, request->labels_path, &labels) &&
            agreement_add_labels(answers, context->log, request->labels_path, &labels,
                                 samples_count(run->samples)));
}

static bool after_sample(void *state, int64_t index, const rt_tensor *real,
                         const rt_tensor *fixed) {
    evaluator *run = state;
    agreement_add_sample(&run->result->answers, index, real, fixed);
    context_progress(run->context, (double)(index + 1), samples_count(run->samples));
    return true;
}

static bool measure(evaluator *run) {
    const compiler_context *context = run->context;
    sample_source samples = samples_as_source(run->samples);
    analysis_request request = {
        .net = {run->job.parts.host, run->job.parts.program, rt_call_custom,
                custom_code_load(context->pool, context->log, &run->contents->custom)},
        .samples = &samples,
        .after_sample = after_sample,
        .state = run,
    };
    run->result->program = run->job.parts.program;
    run->result->output_names = run->job.model->output_names;
    return request.net.custom_state &&
           analyse_errors(context->pool, context->log, &request, &run->result->errors);
}

bool compiler_eval(const compiler_context *context, const package *contents,
                   const eval_request *request, evaluation *result) {
    *result = (evaluation){.pool = context->pool};
    evaluator run = {
        .context = context, .request = request, .contents = contents, .result = result};
    bool ok = lower_model(&run) && open_samples(&run) && measure(&run);
    samples_close(run.samples);
    compilation_close(&run.job);
    return ok;
}
