#include "quant/weights.h"

#include "ir/layers/evaluate/parallel.h"

typedef struct {
    const ir_layer *layer;
    int64_t depth, width; // terms in a sum, and input channels among them
    int64_t group_outputs;
    float *shrink;      // one for each input channel: the inverse of its boost
    double *mean;       // likewise, or NULL: in stored levels from the zero point
    double *tap_shares; // how often each tap lies inside the input
    weight_size *sizes;
    weight_rounding *channels;
    int16_t *fixed;
} weight_job;

static weight_job describe_weights(const quantizer *q, arena *pool, int index) {
    const ir_layer *layer = &q->program->layers[index];
    weight_job job = {
        .layer = layer,
        .depth = layer_depth(layer),
        .width = layer_depth(layer) / layer_taps(layer),
        .group_outputs =
            layer_mixes_channels(layer) ? view_channels(&layer->output) / layer->groups : 1,
        .shrink = ARENA_NEW(pool, float, view_channels(&layer->input)),
    };
    for (int64_t c = 0; c < view_channels(&layer->input); c++)
        job.shrink[c] = (float)(1 / buffer_boost(&q->program->buffers[layer->input.buffer],
                                                 layer->input.offset + c));
    return job;
}

static void for_each_channel(parallel_task *task, const weight_job *job) {
    int64_t channels = view_channels(&job->layer->output);
    parallel_run(task, job, channels, (double)(channels * job->depth), 0);
}

static void measure_channel(const void *context, int64_t channel, void *scratch) {
    (void)scratch;
    const weight_job *job = context;
    const float *weights = job->layer->real.weights + channel * job->depth;
    const float *shrink = job->shrink + channel / job->group_outputs * job->width;
    weight_size size = {0};
    for (int64_t k = 0; k < job->depth; k += job->width) {
        for (int64_t j = 0; j < job->width; j++) {
            double magnitude = fabs((double)weights[k + j] * shrink[j]);
            size.largest = magnitude > size.largest ? magnitude : size.largest;
            size.total += magnitude;
        }
    }
    job->sizes[channel] = size;
}

weight_size *measure_weights(const quantizer *q, int index) {
    weight_job job = describe_weights(q, q->scratch, index);
    job.sizes = ARENA_NEW(q->scratch, weight_size, view_channels(&job.layer->output));
    for_each_channel(measure_channel, &job);
    return job.sizes;
}

static double share_inside(const layer_window *window, int64_t tap, int64_t inputs,
                           int64_t outputs) {
    int64_t inside = 0;
    for (int64_t i = 0; i < outputs; i++)
        inside += tap_position(window, i, tap) >= 0 && tap_position(window, i, tap) < inputs;
    return (double)inside / (double)outputs;
}

static void describe_average_input(const quantizer *q, const layer_facts *facts, weight_job *job) {
    const ir_layer *layer = job->layer;
    double scale = q->program->buffers[layer->input.buffer].scale;
    job->mean = ARENA_NEW(q->scratch, double, view_channels(&layer->input));
    for (int64_t c = 0; c < view_channels(&layer->input); c++)
        job->mean[c] = facts->input_sums[c] / (double)facts->input_count / job->shrink[c] / scale;
    job->tap_shares = ARENA_NEW(q->scratch, double, layer_taps(layer));
    for (int64_t tap = 0; tap < layer_taps(layer); tap++)
        job->tap_shares[tap] =
            share_inside(&layer->rows, tap / layer->columns.kernel, view_rows(&layer->input),
                         view_rows(&layer->output)) *
            share_inside(&layer->columns, tap % layer->columns.kernel, view_columns(&layer->input),
                         view_columns(&layer->output));
}

static void round_channel(const void *context, int64_t channel, void *scratch) {
    (void)scratch;
    const weight_job *job = context;
    const float *weights = job->layer->real.weights + channel * job->depth;
    int16_t *fixed = job->fixed + channel * job->depth;
    int64_t first_input = channel / job->group_outputs * job->width;
    interval limits = signed_range(job->layer->fixed.weight_bits);
    weight_rounding result = {.factor = job->channels[channel].factor};
    for (int64_t k = 0; k < job->depth; k += job->width) {
        for (int64_t j = 0; j < job->width; j++) {
            double exact = result.factor * weights[k + j] * job->shrink[first_input + j];
            int32_t rounded = (int32_t)(interval_clamp(limits, exact) + copysign(0.5, exact));
            fixed[k + j] = (int16_t)rounded;
            result.sum += rounded;
            result.magnitude += rounded < 0 ? -rounded : rounded;
            if (job->mean)
                result.lost += (exact - rounded) * job->mean[first_input + j] *
                               job->tap_shares[k / job->width];
        }
    }
    job->channels[channel] = result;
}

void round_weights(const quantizer *q, int index, weight_rounding *channels) {
    weight_job job = describe_weights(q, q->scratch, index);
    if (q->layers[index].input_count)
        describe_average_input(q, &q->layers[index], &job);
    job.channels = channels;
    job.fixed = ARENA_NEW(q->pool, int16_t, view_channels(&job.layer->output) * job.depth);
    for_each_channel(round_channel, &job);
    q->program->layers[index].fixed.weights = job.fixed;
}
