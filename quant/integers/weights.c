#include "quant/integers/weights.h"

#include "ir/layers/evaluate/parallel.h"
#include "quant/channels/view_numbers.h"
#include "quant/integers/compensate.h"

typedef struct {
    const ir_layer *layer;
    int64_t depth, width; // terms in a sum, and input channels among them
    int64_t group_outputs;
    double *shrink,
        *centres; // one for each input channel: the inverse of its boost, and its offset
    const input_moments *moments; // or NULL
    double moment_unit;           // stored levels in one unit of the moments
    weight_size *sizes;
    weight_rounding *channels;
    int16_t *fixed;
} weight_job;

static weight_job describe_weights(const quantizer *q, int index) {
    const ir_layer *layer = &q->program->layers[index];
    const view_numbers input = numbers_in_view(q->program, &layer->input);
    weight_job job = {
        .layer = layer,
        .depth = layer_depth(layer),
        .width = layer_depth(layer) / layer_taps(layer),
        .group_outputs =
            layer_mixes_channels(layer) ? view_channels(&layer->output) / layer->groups : 1,
        .shrink = ARENA_NEW(q->scratch, double, view_channels(&layer->input)),
        .centres = ARENA_NEW(q->scratch, double, view_channels(&layer->input)),
        .moment_unit = 1 / q->program->buffers[layer->input.buffer].scale,
    };
    for (int64_t c = 0; c < view_channels(&layer->input); c++) {
        job.shrink[c] = 1 / channel_in_view(&input, c).boost;
        job.centres[c] = channel_in_view(&input, c).centre;
    }
    return job;
}

static int64_t first_input(const weight_job *job, int64_t channel) {
    return channel / job->group_outputs * job->width;
}

static void for_each_channel(parallel_task *task, const weight_job *job) {
    int64_t channels = view_channels(&job->layer->output);
    parallel_run(task, job, channels, (double)(channels * job->depth), 0);
}

static void measure_channel(const void *context, int64_t channel, void *scratch) {
    (void)scratch;
    const weight_job *job = context;
    const float *weights = job->layer->real.weights + channel * job->depth;
    const double *shrink = job->shrink + first_input(job, channel);
    const double *centres = job->centres + first_input(job, channel);
    weight_size size = {0};
    for (int64_t k = 0; k < job->depth; k += job->width) {
        for (int64_t j = 0; j < job->width; j++) {
            double magnitude = fabs(weights[k + j] * shrink[j]);
            size.largest = magnitude > size.largest ? magnitude : size.largest;
            size.total += magnitude;
            size.of_centres += weights[k + j] * centres[j];
        }
    }
    job->sizes[channel] = size;
}

weight_size *measure_weights(const quantizer *q, int index) {
    weight_job job = describe_weights(q, index);
    job.sizes = ARENA_NEW(q->scratch, weight_size, view_channels(&job.layer->output));
    for_each_channel(measure_channel, &job);
    return job.sizes;
}

static double exact_weight(const weight_job *job, int64_t channel, int64_t tap, int64_t input) {
    return job->channels[channel].factor *
           job->layer->real.weights[channel * job->depth + tap * job->width + input] *
           job->shrink[first_input(job, channel) + input];
}

static void list_exact_weights(const void *state, int64_t channel, int64_t first_term,
                               int64_t count, float *values) {
    const weight_job *job = state;
    const int64_t taps = layer_taps(job->layer);
    for (int64_t i = 0; i < count; i++)
        values[i] =
            (float)exact_weight(job, channel, (first_term + i) % taps, (first_term + i) / taps);
}

static void round_channel(const void *context, int64_t channel, void *scratch) {
    (void)scratch;
    const weight_job *job = context;
    const float *weights = job->layer->real.weights + channel * job->depth;
    const double *shrink = job->shrink + first_input(job, channel);
    const double factor = job->channels[channel].factor;
    const interval limits = signed_range(job->layer->fixed.weight_bits);
    int16_t *fixed = job->fixed + channel * job->depth;
    for (int64_t k = 0; k < job->depth; k += job->width) {
        for (int64_t j = 0; j < job->width; j++) {
            double exact = factor * weights[k + j] * shrink[j];
            fixed[k + j] = (int16_t)(interval_clamp(limits, exact) + copysign(0.5, exact));
        }
    }
}

static double lost_on_average(const weight_job *job, int64_t channel) {
    const int64_t taps = layer_taps(job->layer);
    const int16_t *fixed = job->fixed + channel * job->depth;
    const double *sums = job->moments->sums + first_input(job, channel) * taps;
    double lost = 0;
    for (int64_t tap = 0; tap < taps; tap++)
        for (int64_t j = 0; j < job->width; j++)
            lost += (exact_weight(job, channel, tap, j) - fixed[tap * job->width + j]) *
                    sums[j * taps + tap];
    return lost * job->moment_unit / (double)job->moments->positions;
}

static void total_channel(const void *context, int64_t channel, void *scratch) {
    (void)scratch;
    const weight_job *job = context;
    const int16_t *fixed = job->fixed + channel * job->depth;
    int64_t sum = 0, magnitude = 0;
    for (int64_t k = 0; k < job->depth; k++) {
        sum += fixed[k];
        magnitude += fixed[k] < 0 ? -fixed[k] : fixed[k];
    }
    job->channels[channel].sum = sum;
    job->channels[channel].magnitude = magnitude;
    job->channels[channel].lost = job->moments ? lost_on_average(job, channel) : 0;
}

void round_weights(const quantizer *q, int index, weight_rounding *channels, bool are_given) {
    weight_job job = describe_weights(q, index);
    input_moments *moments = q->layers[index].moments;
    job.moments = moments && moments->positions && !are_given ? moments : NULL;
    job.channels = channels;
    job.fixed = ARENA_NEW(q->pool, int16_t, view_channels(&job.layer->output) * job.depth);
    if (job.moments)
        round_compensating(moments, list_exact_weights, &job,
                           signed_range(job.layer->fixed.weight_bits), job.fixed);
    else
        for_each_channel(round_channel, &job);
    for_each_channel(total_channel, &job);
    q->program->layers[index].fixed.weights = job.fixed;
}
