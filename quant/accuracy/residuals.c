#include "quant/accuracy/residuals.h"

#include "ir/layers/evaluate/parallel.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const ir_layer *layer;
    int64_t depth, width; // terms in a sum, and input channels among them
    double *shrink;       // for each input channel, the inverse of its boost
    weight_residuals kept;
} residual_job;

static residual_job start_job(arena *pool, const layer_program *program, const ir_layer *layer) {
    residual_job job = {.layer = layer,
                        .depth = layer_depth(layer),
                        .width = layer_depth(layer) / layer_taps(layer),
                        .shrink = ARENA_NEW(pool, double, view_channels(&layer->input))};
    for (int64_t c = 0; c < view_channels(&layer->input); c++)
        job.shrink[c] = 1 / view_channel(program, &layer->input, c).boost;
    return job;
}

// From the first input channel that an output channel reads.
static const double *shrink_for(const residual_job *job, int64_t channel) {
    int64_t groups = view_channels(&job->layer->input) / job->width;
    return job->shrink + channel / (view_channels(&job->layer->output) / groups) * job->width;
}

static void measure_channel(const void *context, int64_t channel, void *scratch) {
    const residual_job *job = context;
    int64_t depth = job->depth, width = job->width;
    const float *real = job->layer->real.weights + channel * depth;
    const int16_t *fixed = job->layer->fixed.weights + channel * depth;
    const double *shrink = shrink_for(job, channel);

    // The largest weight shows the step best.
    int64_t at = 0;
    for (int64_t k = 0, largest = 0; k < depth; k++) {
        if (abs(fixed[k]) > largest) {
            largest = abs(fixed[k]);
            at = k;
        }
    }
    double step = fixed[at] ? real[at] * shrink[at % width] / fixed[at] : 0;

    double *left = scratch, most = 0;
    for (int64_t k = 0; k < depth; k += width) {
        for (int64_t j = 0; j < width; j++) {
            left[k + j] = real[k + j] * shrink[j] - fixed[k + j] * step;
            most = fabs(left[k + j]) > most ? fabs(left[k + j]) : most;
        }
    }
    job->kept.channels[channel] = (residual_steps){step, most / INT8_MAX};
    double factor = most > 0 ? INT8_MAX / most : 0;
    int8_t *residuals = job->kept.residuals + channel * depth;
    // The offset makes the conversion, which truncates, round to the nearest.
    for (int64_t k = 0; k < depth; k++)
        residuals[k] = (int8_t)((int)(left[k] * factor + INT8_MAX + 0.5) - INT8_MAX);
}

weight_residuals residuals_measure(arena *pool, const layer_program *program,
                                   const ir_layer *layer) {
    residual_job job = start_job(pool, program, layer);
    int64_t channels = view_channels(&layer->output);
    job.kept = (weight_residuals){ARENA_NEW(pool, residual_steps, channels),
                                  ARENA_NEW(pool, int8_t, channels * job.depth)};
    parallel_run(measure_channel, &job, channels, (double)(4 * channels * job.depth),
                 (size_t)job.depth * sizeof(double));
    return job.kept;
}

float *residuals_restore(arena *pool, const layer_program *program, const ir_layer *layer,
                         const weight_residuals *kept) {
    residual_job job = start_job(pool, program, layer);
    int64_t channels = view_channels(&layer->output);
    float *weights = ARENA_NEW(pool, float, channels *job.depth);
    for (int64_t channel = 0, at = 0; channel < channels; channel++) {
        residual_steps steps = kept->channels[channel];
        const double *shrink = shrink_for(&job, channel);
        for (int64_t k = 0; k < job.depth; k += job.width)
            for (int64_t j = 0; j < job.width; j++, at++)
                weights[at] = (float)((layer->fixed.weights[at] * steps.step +
                                       kept->residuals[at] * steps.fine_step) /
                                      shrink[j]);
    }
    return weights;
}
