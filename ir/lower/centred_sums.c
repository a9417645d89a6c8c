// A LayerNorm takes each row's mean away, and a residual sum only passes it on. Where nothing else
// reads a product's results, its weights can lose their mean over the outputs instead, at compile
// time. The rows then have a mean of zero, and the normalization need not look for it.
#include "ir/lower/centred_sums.h"

#include "ir/layers/evaluate/real.h"
#include "ir/lower/draft.h"

#include <math.h>
#include <string.h>

// A stream's start takes a layer to centre, which costs about as much as so many sweeps.
enum { NORMS_WORTH_A_LAYER = 6 };

typedef struct {
    int writers;
    bool mean_matters; // to one of its readers
    int64_t row;       // the length of the rows whose means do not, or 0
    int norms;         // that its means reach
    bool is_centred;
} stream_facts;

static bool has_whole_rows(const layer_view *view, int64_t row) {
    bool whole = view_channels(view) == row && view_channel_stride(view) == 1;
    for (int axis = 0; whole && axis < view->rank - 1; axis++)
        whole = view->dims[axis] == 1 || view->strides[axis] % row == 0;
    return whole && view->offset % row == 0;
}

static bool is_layer_norm(const ir_layer *layer) {
    return layer->norm.centre == CENTRE_MEAN && layer->norm.divisor == DIVISOR_ROOT;
}

static bool may_centre(const ir_layer *layer, const stream_facts *streams) {
    const layer_real *real = &layer->real;
    const stream_facts *output = &streams[layer->output.buffer];
    const bool is_linear = !real->slope && real->uniform_slope == 1 && !real->function &&
                           real->low == -INFINITY && real->high == INFINITY &&
                           (layer->side_op == SIDE_NONE || layer->side_op == SIDE_ADD);
    return layer->kind == LAYER_CONV && layer->groups == 1 && !real->given_weight_scales &&
           is_linear && output->writers == 1 && !output->mean_matters && output->norms > 0 &&
           has_whole_rows(&layer->output, output->row);
}

static void note_reader(stream_facts *stream, const layer_view *view, int norms) {
    stream->row = stream->row ? stream->row : view_channels(view);
    stream->mean_matters |= norms == 0 || !has_whole_rows(view, stream->row);
    stream->norms += norms;
}

// Backwards, so that all of a buffer's readers come before its writer.
static stream_facts *find_streams(const lowering *work, const layer_segment *segment) {
    const layer_program *program = work->program;
    const ir_layer *layers = &program->layers[segment->first_layer];
    stream_facts *streams = ARENA_NEW(work->pool, stream_facts, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        streams[i].mean_matters = program->buffers[i].holds_state;
    for (int i = 0; i < segment->input_count; i++)
        streams[segment->inputs[i].device.buffer].writers++;
    for (int i = 0; i < segment->output_count; i++)
        streams[segment->outputs[i].device.buffer].mean_matters = true;
    for (int i = 0; i < segment->layer_count; i++)
        streams[layers[i].output.buffer].writers++;
    for (int i = segment->layer_count; i-- > 0;) {
        const ir_layer *layer = &layers[i];
        const layer_view *views[LAYER_MAX_VIEWS];
        const int passed_on = may_centre(layer, streams) ? streams[layer->output.buffer].norms : 0;
        for (int v = layer_views(layer, views); v-- > 1;)
            note_reader(&streams[views[v]->buffer], views[v],
                        views[v] == &layer->side
                            ? passed_on
                            : views[v] == &layer->input && is_layer_norm(layer));
    }
    return streams;
}

static void centre_weights(arena *pool, ir_layer *layer) {
    layer_real *real = &layer->real;
    const int64_t outputs = view_channels(&layer->output), depth = layer_depth(layer);
    arena scratch = {0};
    double *means = ARENA_NEW(&scratch, double, depth), mean_bias = 0;
    for (int64_t c = 0; c < outputs; c++) {
        const channel_real channel = layer_channel(layer, c);
        for (int64_t k = 0; k < depth; k++)
            means[k] += channel.gain * real->weights[c * depth + k] / (double)outputs;
        mean_bias += channel.bias / (double)outputs;
    }
    float *weights = ARENA_NEW(pool, float, outputs *depth);
    float *biases = ARENA_NEW(pool, float, outputs);
    for (int64_t c = 0; c < outputs; c++) {
        const channel_real channel = layer_channel(layer, c);
        for (int64_t k = 0; k < depth; k++)
            weights[c * depth + k] =
                (float)(channel.gain * real->weights[c * depth + k] - means[k]);
        biases[c] = (float)(channel.bias - mean_bias);
    }
    arena_release(&scratch);
    real->weights = weights;
    real->gain = NULL;
    real->bias = biases;
    real->uniform_gain = 1;
    real->uniform_bias = 0;
}

// Puts a layer before this one, which takes the mean out of its second operand.
static void centre_side(lowering *work, layer_segment *segment, int index) {
    layer_program *program = work->program;
    ir_layer sum = program->layers[index], centring = plain_layer(work, LAYER_SUM);
    const layer_buffer centred = {
        .name = arena_format(work->pool, "%s (centred)", program->buffers[sum.side.buffer].name),
        .elements = program->buffers[sum.output.buffer].elements};
    centring.name = sum.name;
    centring.origins = sum.origins;
    centring.origin_count = sum.origin_count;
    centring.input = sum.side;
    centring.output = sum.output;
    centring.output.buffer = program->buffer_count;
    centring.side.buffer = NO_BUFFER;
    centring.norm = (layer_norm){.centre = CENTRE_MEAN, .sum_gain = 1};
    sum.side = centring.output;
    *ARENA_PUSH(work->pool, program->buffers, program->buffer_count) = centred;
    *ARENA_PUSH(work->pool, program->layers, program->layer_count) = centring;
    ir_layer *at = &program->layers[index];
    memmove(at + 1, at, (size_t)(program->layer_count - 1 - index) * sizeof *at);
    at[0] = centring;
    at[1] = sum;
    segment->layer_count++;
}

void centre_sums(lowering *work, layer_segment *segment) {
    layer_program *program = work->program;
    // In a loop, a reader may come before its writer.
    for (int i = segment->first_layer; i < program->layer_count; i++)
        if (program->layers[i].loop.layer_count)
            return;
    stream_facts *streams = find_streams(work, segment);
    for (int i = segment->first_layer; i < program->layer_count; i++) {
        ir_layer *layer = &program->layers[i];
        stream_facts *output = &streams[layer->output.buffer];
        if (is_layer_norm(layer) && streams[layer->input.buffer].is_centred)
            layer->norm.centre = CENTRE_NONE;
        if (!may_centre(layer, streams))
            continue;
        const bool needs_layer = layer->side_op && !streams[layer->side.buffer].is_centred;
        if (needs_layer && (output->norms < NORMS_WORTH_A_LAYER ||
                            program->buffers[layer->side.buffer].given_scale > 0))
            continue;
        centre_weights(work->pool, layer);
        output->is_centred = true;
        if (needs_layer)
            centre_side(work, segment, i++);
    }
}
