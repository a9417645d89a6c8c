// Each segment runs three ways at once, a layer at a time: in real numbers, in integers, and in
// real numbers on the integer model's inputs, which isolates the error that one layer adds.
// Without real numbers it runs in integers alone, and only what enters and leaves it is compared.
#include "quant/accuracy/analysis.h"

#include "base/numbers.h"
#include "ir/graph/host_context.h"
#include "ir/graph/state.h"
#include "ir/layers/evaluate/fixed.h"
#include "ir/layers/evaluate/integer_model.h"
#include "ir/layers/evaluate/real.h"
#include "ir/layers/evaluate/segment.h"
#include "ir/layers/evaluate/sums.h"
#include "ir/layers/views.h"
#include "quant/accuracy/float_model.h"

#include <string.h>

#define QUICK_WORK 4e9 // in multiplications

// Errors gather in a model's state, so it is followed for longer.
enum { QUICK_SAMPLES = 32, QUICK_FRAMES = 512 };

typedef struct {
    energy total, own;
    double clipping_noise, rounding_noise;
    int64_t values, clipped;
} layer_tally;

typedef struct {
    const layer_program *program;
    float_model *model; // or NULL
    segment_buffers real, fixed, own;
    layer_tally *layers, *inputs;
    scorecard *outputs;
    energy *results; // of each buffer that goes back to the host
    rt_state real_state, fixed_state;
    // Without state, the first segment has the same inputs in both models, so its integer results
    // serve twice.
    arena sample_pool;
    rt_tensor *first_results;
} comparison;

// Afterwards the `own` buffer holds the integer model's values, ready for the next layer.
// With `floors`, the lowest integer stands for all that lies below it, as before a maximum pool.
static void compare_view(const comparison *run, const layer_view *view, bool floors,
                         layer_tally *tally) {
    const layer_buffer *buffer = &run->program->buffers[view->buffer];
    const float *real = run->real.real[view->buffer];
    const int16_t *fixed = run->fixed.fixed[view->buffer];
    float *own = run->own.real[view->buffer];
    interval stored = signed_range(buffer_bits(run->program, view->buffer));
    layer_tally sums = *tally;
    for (view_run at = view_first_run(view); at.count; view_next_run(&at)) {
        for (int64_t i = 0; i < at.count; i++) {
            int64_t element = at.offset + i * at.stride;
            rt_channel channel = buffer_channel(buffer, element);
            double scale = buffer->channels ? buffer->scale / channel.boost : buffer->scale;
            double got = channel.centre + scale * (fixed[element] - buffer->zero_point);
            double least = floors && fixed[element] == stored.low ? got : -INFINITY;
            double error = (own[element] < least ? least : own[element]) - got;
            add_pair(&sums.total, real[element] < least ? least : real[element], got);
            add_pair(&sums.own, got + error, got);
            if ((fixed[element] == stored.high && error > scale) ||
                (fixed[element] == stored.low && error < -scale)) {
                sums.clipped++;
                sums.clipping_noise += error * error;
            } else {
                sums.rounding_noise += own[element] != 0 ? scale * scale / 12 : 0;
            }
            own[element] = (float)got;
        }
        sums.values += at.count;
    }
    *tally = sums;
}

// A loop's layers read each other's results before those have been compared.
static void adopt_loop_results(const comparison *run, const ir_layer *first) {
    for (const ir_layer *layer = first; layer < first + first->loop.layer_count; layer++)
        compare_view(run, &layer->output, false, &(layer_tally){0});
}

static void compare_layer(const comparison *run, int index) {
    const ir_layer *layer = &run->program->layers[index];
    const segment_buffers *sets[] = {&run->real, &run->fixed, &run->own};
    for (int i = 0; i < COUNT_OF(sets); i++)
        segment_begin_layer(sets[i], index);
    adopt_loop_results(run, layer);
    evaluate_real_layer(layer, run->real.real);
    evaluate_real_layer(layer, run->own.real);
    evaluate_fixed_layer(layer, run->program->activation_bits, run->fixed.fixed);
    const layer_scaling *scaling = &layer->fixed.scaling;
    compare_view(run, &layer->output, scaling->high_clips && !scaling->low_clips && !scaling->table,
                 &run->layers[index]);
    for (int i = 0; i < COUNT_OF(sets); i++)
        segment_end_layer(sets[i], index);
}

static void compare_results(const comparison *run, const layer_view *view) {
    const float *real = run->real.real[view->buffer];
    const float *got = run->own.real[view->buffer];
    for (view_run at = view_first_run(view); at.count && real; view_next_run(&at))
        for (int64_t i = 0, e = at.offset; i < at.count; i++, e += at.stride)
            add_pair(&run->results[view->buffer], real[e], got[e]);
}

static rt_tensor *blank_outputs(arena *pool, const rt_call *call) {
    rt_tensor *outputs =
        arena_copy(pool, call->outputs, (size_t)call->node->output_count, sizeof *outputs);
    for (int i = 0; i < call->node->output_count; i++)
        outputs[i].data = arena_alloc(pool, (size_t)rt_bytes(&outputs[i]), 1);
    return outputs;
}

static void copy_tensor_data(const rt_tensor *to, const rt_tensor *from, int count) {
    for (int i = 0; i < count; i++)
        if (rt_bytes(&to[i]) > 0)
            memcpy(to[i].data, from[i].data, (size_t)rt_bytes(&to[i]));
}

static void load_inputs(const comparison *run, const rt_call *call, int64_t chunk) {
    const layer_segment *segment = segment_of(run->program, call);
    segment_load(&run->real, call, chunk);
    segment_load(&run->own, call, chunk);
    segment_load_from(&run->fixed, &run->real, segment);
    for (int i = 0; i < segment->input_count; i++)
        compare_view(run, &segment->inputs[i].device, false,
                     &run->inputs[segment->inputs[i].device.buffer]);
}

// The hook of the real model.
static bool compare_segment(void *state, const rt_call *call) {
    comparison *run = state;
    const layer_segment *segment = segment_of(run->program, call);
    rt_call kept = *call;
    bool first = !run->first_results;
    if (first)
        kept.outputs = run->first_results = blank_outputs(&run->sample_pool, call);
    for (int64_t chunk = 0; chunk < segment_chunks(segment, call); chunk++) {
        load_inputs(run, call, chunk);
        for (int i = 0; i < segment->layer_count; i++)
            compare_layer(run, segment->first_layer + i);
        for (int i = 0; i < segment->output_count; i++)
            compare_results(run, &segment->outputs[i].device);
        if (first)
            segment_store(&run->fixed, &kept, chunk);
        segment_store(&run->real, call, chunk);
        segment_abandon(&run->fixed, segment);
        segment_abandon(&run->own, segment);
    }
    return true;
}

// The hook of the real model, if the layers have no real numbers.
static bool compare_segment_ends(void *state, const rt_call *call) {
    comparison *run = state;
    const layer_segment *segment = segment_of(run->program, call);
    for (int64_t chunk = 0; chunk < segment_chunks(segment, call); chunk++) {
        load_inputs(run, call, chunk);
        segment_abandon(&run->real, segment);
        segment_abandon(&run->own, segment);
        segment_abandon(&run->fixed, segment);
    }
    float_model_compare_segment(run->model, &run->fixed, call);
    if (!run->first_results) {
        run->first_results = blank_outputs(&run->sample_pool, call);
        copy_tensor_data(run->first_results, call->outputs, call->node->output_count);
    }
    float_model_correct_segment(run->model, call);
    return true;
}

// The hook of the integer model.
static bool run_fixed_segment(void *state, const rt_call *call) {
    comparison *run = state;
    if (!run->first_results) {
        integer_model_segment(&run->fixed, NULL, call);
        return true;
    }
    copy_tensor_data(call->outputs, run->first_results, call->node->output_count);
    run->first_results = NULL;
    return true;
}

// `wanted` is NULL where the layers' real numbers are the reference.
static bool compare_networks(comparison *run, rt_context *context, const analysis_request *request,
                             const rt_tensor *inputs, const rt_tensor *wanted, int64_t index,
                             const error_analysis *result) {
    const network *net = &request->net;
    rt_tensor *real = ARENA_NEW(&run->sample_pool, rt_tensor, net->graph->output_count);
    rt_tensor *fixed = ARENA_NEW(&run->sample_pool, rt_tensor, net->graph->output_count);
    run->first_results = NULL;
    rt_hook compare = result->has_layers ? compare_segment : compare_segment_ends;
    context->state = run->real_state;
    if (network_run(context, net, compare, run, inputs, real) != RT_OK)
        return false;
    context->state = run->fixed_state;
    if (graph_has_state(net->graph))
        run->first_results = NULL;
    bool ok = network_run(context, net, run_fixed_segment, run, inputs, fixed) == RT_OK;
    if (ok) {
        wanted = wanted ? wanted : real;
        scorecard_add(run->outputs, index, wanted, fixed);
        if (request->after_sample)
            request->after_sample(request->state, index, wanted, fixed);
        network_release_outputs(context, net, fixed);
    }
    network_release_outputs(context, net, real);
    return ok;
}

static bool compare_sample(comparison *run, diag *log, const analysis_request *request,
                           int64_t index, error_analysis *result) {
    const sample_source *samples = request->samples;
    const rt_tensor *inputs = samples->read(samples->state, index);
    if (!inputs)
        return false;
    const char *label = samples->label(samples->state, &run->sample_pool, index);
    const rt_tensor *wanted = run->model ? float_model_run(run->model, log, inputs, label) : NULL;
    rt_context context = host_context_exact();
    bool ok = (wanted || !run->model) &&
              (compare_networks(run, &context, request, inputs, wanted, index, result) ||
               network_report_failure(log, &context, label));
    if (wanted)
        float_model_release_sample(run->model);
    arena_release(&run->sample_pool);
    return ok;
}

double program_work(const layer_program *program) {
    double work = 1;
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        work += (double)layer->macs + 200 * (double)view_elements(&layer->output);
    return work;
}

int64_t quick_sample_count(const layer_program *program, int64_t available) {
    return min64(available,
                 clamp64((int64_t)(QUICK_WORK / program_work(program)), 1, QUICK_SAMPLES));
}

static int64_t compared_samples(const analysis_request *request) {
    const int64_t available = request->samples->count;
    if (!request->quick)
        return available;
    const double affordable = QUICK_WORK / program_work(request->net.program);
    return graph_has_state(request->net.graph)
               ? min64(available, clamp64((int64_t)affordable, 2, QUICK_FRAMES))
               : quick_sample_count(request->net.program, available);
}

// `layer` is NULL for what the host writes.
static layer_error conclude(const layer_tally *tally, const ir_layer *layer) {
    double rest = tally->own.noise - tally->clipping_noise - tally->rounding_noise;
    error_cause cause =
        tally->clipping_noise > tally->rounding_noise ? CAUSE_CLIPPING : CAUSE_ROUNDING;
    if (layer && rest > fmax(tally->clipping_noise, tally->rounding_noise)) {
        bool narrow = layer_has_weights(layer) && layer->fixed.weight_bits == 8;
        if (layer->fixed.scaling.table && !narrow)
            cause = CAUSE_TABLE;
        else if (layer_has_weights(layer))
            cause = CAUSE_WEIGHTS;
    }
    return (layer_error){
        .sqnr_db = decibels(tally->total),
        .own_sqnr_db = decibels(tally->own),
        .clipped_share = tally->values ? (double)tally->clipped / (double)tally->values : 0,
        .cause = cause,
        .total = tally->total,
        .own = tally->own,
    };
}

static void choose_headline(const comparison *run, const rt_graph *graph, error_analysis *result) {
    result->headline_db = EXACT_DB;
    result->headline_output = -1;
    result->has_headline = true;
    for (int i = 0; i < graph->output_count; i++) {
        if (result->outputs[i].is_judged &&
            (result->headline_output < 0 || result->outputs[i].sqnr_db < result->headline_db)) {
            result->headline_db = result->outputs[i].sqnr_db;
            result->headline_output = i;
        }
    }
    if (result->headline_output >= 0)
        return;
    if (!result->has_layers) {
        result->has_headline = run->program->segment_count == 0 ||
                               float_model_worst_result(run->model, &result->headline_db);
        return;
    }
    // An index that differs is not a larger or a smaller error, so its operand speaks for it.
    const layer_program *program = run->program;
    for (int i = 0; i < program->buffer_count; i++)
        if (!program->buffers[i].holds_indices)
            result->headline_db = fmin(result->headline_db, decibels(run->results[i]));
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++) {
        if (!layer_gives_indices(layer))
            continue;
        result->headline_db =
            fmin(result->headline_db, result->inputs[layer->input.buffer].sqnr_db);
        for (const ir_layer *writer = layer; writer-- > program->layers;) {
            if (writer->output.buffer == layer->input.buffer) {
                result->headline_db =
                    fmin(result->headline_db, result->layers[writer - program->layers].sqnr_db);
                break;
            }
        }
    }
}

static void choose_grade(const rt_graph *graph, error_analysis *result) {
    result->grade_db = result->headline_db;
    result->graded_output = result->headline_output;
    for (int i = 0; i < graph->output_count; i++) {
        if (result->outputs[i].is_judged && output_grade(&result->outputs[i]) < result->grade_db) {
            result->grade_db = output_grade(&result->outputs[i]);
            result->graded_output = i;
        }
    }
}

bool analyse_errors(arena *pool, diag *log, const analysis_request *request,
                    error_analysis *result) {
    const layer_program *program = request->net.program;
    const rt_graph *graph = request->net.graph;
    int64_t available = request->samples->count;
    arena scratch = {0};
    comparison run = {
        .program = program,
        .model = request->model ? float_model_open(&scratch, request->model, &request->net,
                                                   request->lacks_real_numbers)
                                : NULL,
        .real = segment_buffers_real(&scratch, program),
        .own = segment_buffers_real(&scratch, program),
        .fixed = segment_buffers_fixed(&scratch, program),
        .real_state = graph_new_state(&scratch, graph),
        .fixed_state = graph_new_state(&scratch, graph),
        .layers = ARENA_NEW(&scratch, layer_tally, program->layer_count),
        .inputs = ARENA_NEW(&scratch, layer_tally, program->buffer_count),
        .results = ARENA_NEW(&scratch, energy, program->buffer_count),
        .outputs =
            scorecard_start(&scratch, request->model ? request->model : request->source, available),
    };
    *result = (error_analysis){
        .samples = compared_samples(request),
        .output_count = graph->output_count,
        .has_layers = !request->lacks_real_numbers,
        .layers = ARENA_NEW(pool, layer_error, program->layer_count),
        .inputs = ARENA_NEW(pool, layer_error, program->buffer_count),
    };
    const int64_t span = graph_has_state(graph) ? result->samples : available;
    bool ok = true;
    for (int64_t i = 0; i < result->samples && ok; i++)
        ok = compare_sample(&run, log, request, i * span / result->samples, result);
    result->outputs = scorecard_finish(pool, run.outputs);
    for (int i = 0; i < program->layer_count; i++)
        result->layers[i] = conclude(&run.layers[i], &program->layers[i]);
    // What a product in double width recovers is 0 in real numbers, so it has only its own error.
    for (int i = 0; i < program->layer_count; i++)
        if (program->buffers[program->layers[i].output.buffer].given_scale > 0 &&
            result->layers[i].sqnr_db < 0) {
            result->layers[i].sqnr_db = result->layers[i].own_sqnr_db;
            result->layers[i].total = result->layers[i].own;
        }
    for (int i = 0; i < program->buffer_count; i++)
        result->inputs[i] = conclude(&run.inputs[i], NULL);
    choose_headline(&run, graph, result);
    choose_grade(graph, result);
    arena_release(&scratch);
    return ok;
}
