#include "quant/integers/compensate.h"

#include "base/numbers.h"
#include "ir/layers/evaluate/parallel.h"

#include <cblas.h>
#include <f77blas.h>
#include <stdlib.h>
#include <string.h>

// Terms are rounded in runs, whose effect on the rest is then one matrix product.
enum { RUN_TERMS = 64, CHANNELS_AT_ONCE = 256 };

typedef struct {
    const input_moments *moments;
    exact_weights *exact;
    const void *state;
    interval limits;
    int64_t group_outputs;
    int16_t *fixed;
} rounding;

typedef struct {
    float energy;
    int term; // within the block
} ranked_term;

// One block of one group.
typedef struct {
    int64_t group, first_term;
    int count;
    ranked_term *order; // the last is rounded first
    float *factor;      // L, in that order: [term][term]
    float *wanted;      // [channel][term], in the block's own order
    float *owed;        // [term][channel]: what the terms rounded so far ask of each other
    float *errors;      // [term of the run][channel]
} block_work;

static int by_energy(const void *left, const void *right) {
    const ranked_term *a = left, *b = right;
    return a->energy != b->energy ? (a->energy > b->energy) - (a->energy < b->energy)
                                  : a->term - b->term;
}

// The strongest terms go first, while there are many others left to make up for them. The fewer
// positions there are for each term, the less their products are trusted.
static void factor_block(const input_moments *moments, const float *products, block_work *work) {
    const int count = work->count;
    double mean = 0;
    for (int i = 0; i < count; i++) {
        work->order[i] = (ranked_term){products[i * moments->block_size + i], i};
        mean += work->order[i].energy / count;
    }
    qsort(work->order, (size_t)count, sizeof *work->order, by_energy);
    const double damping = 0.01 + 0.1 * fmin((double)count / (double)moments->positions, 1);
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) {
            int64_t a = work->order[i].term, b = work->order[j].term;
            double product = products[max64(a, b) * moments->block_size + min64(a, b)] / mean;
            work->factor[i * count + j] = (float)(i == j ? product + damping : product);
        }
    }
    blasint size = count, failed = !(mean > 0 && isfinite(mean));
    if (!failed) // LAPACK counts by columns, so its upper triangle is our lower one
        BLASFUNC(spotrf)((char[]){"U"}, &size, work->factor, &size, &failed);
    for (int i = 0; failed && i < count * count; i++)
        work->factor[i] = i % (count + 1) == 0;
}

static void round_term(const rounding *job, const block_work *work, int at, int64_t first_channel,
                       int channels, float *errors) {
    const ir_layer *layer = job->moments->layer;
    const int64_t taps = layer_taps(layer), depth = job->moments->depth;
    const int own = work->order[at].term;
    const int64_t term = work->first_term + own, place = term % taps * (depth / taps) + term / taps;
    const float pivot = work->factor[at * work->count + at];
    for (int c = 0; c < channels; c++) {
        float wanted = work->wanted[c * work->count + own];
        double rounded =
            rint(interval_clamp(job->limits, wanted - work->owed[at * channels + c] / pivot));
        job->fixed[(first_channel + c) * depth + place] = (int16_t)rounded;
        errors[c] = (float)(rounded - wanted);
    }
}

static void round_channels(const rounding *job, const block_work *work, int64_t first_channel,
                           int channels) {
    const int count = work->count;
    for (int c = 0; c < channels; c++)
        job->exact(job->state, first_channel + c, work->first_term, count,
                   work->wanted + c * count);
    memset(work->owed, 0, (size_t)(count * channels) * sizeof(float));
    for (int end = count, start; end > 0; end = start) {
        start = (int)max64(0, end - RUN_TERMS);
        for (int at = end - 1; at >= start; at--) {
            float *errors = work->errors + (at - start) * channels;
            round_term(job, work, at, first_channel, channels, errors);
            for (int k = start; k < at; k++)
                for (int c = 0; c < channels; c++)
                    work->owed[k * channels + c] += work->factor[at * count + k] * errors[c];
        }
        if (start > 0)
            cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, start, channels, end - start, 1,
                        work->factor + start * count, count, work->errors, channels, 1, work->owed,
                        channels);
    }
}

static size_t scratch_floats(int64_t size) {
    return (size_t)(size * (2 + size + 2 * CHANNELS_AT_ONCE) +
                    (int64_t)RUN_TERMS * CHANNELS_AT_ONCE);
}

static void round_block(const void *context, int64_t task, void *scratch) {
    const rounding *job = context;
    const input_moments *moments = job->moments;
    const int64_t block = task % moments->block_count, size = moments->block_size;
    block_work work = {.group = task / moments->block_count,
                       .first_term = block * size,
                       .count = (int)moments_block_terms(moments, block),
                       .order = scratch,
                       .factor = (float *)scratch + 2 * size};
    work.wanted = work.factor + size * size;
    work.owed = work.wanted + size * CHANNELS_AT_ONCE;
    work.errors = work.owed + size * CHANNELS_AT_ONCE;
    factor_block(moments, moments_block(moments, work.group, block), &work);
    for (int64_t c = 0; c < job->group_outputs; c += CHANNELS_AT_ONCE)
        round_channels(job, &work, work.group * job->group_outputs + c,
                       (int)min64(CHANNELS_AT_ONCE, job->group_outputs - c));
}

void round_compensating(input_moments *moments, exact_weights *exact, const void *state,
                        interval limits, int16_t *fixed) {
    const int64_t outputs = view_channels(&moments->layer->output);
    moments_finish(moments);
    rounding job = {moments, exact, state, limits, outputs / moments->groups, fixed};
    parallel_run(round_block, &job, moments->groups * moments->block_count,
                 32 * (double)(outputs * moments->depth),
                 scratch_floats(moments->block_size) * sizeof(float));
}
