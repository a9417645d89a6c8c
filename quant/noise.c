#include "quant/noise.h"

#include "ir/graph/model.h"

#include <math.h>

enum { NOISE_SAMPLES = 4, NORMAL_TERMS = 12 };

typedef struct {
    rt_tensor *inputs;
    int input_count;
    bool positive;
} noise;

// From 0 up to 1: the top bits of a linear congruential generator.
static double next_uniform(uint64_t *seed) {
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(*seed >> 40) / (1 << 24);
}

// Reals are near normal, which covers inputs in 0 .. 1 as well as standardised ones. Bytes are
// taken for pixels; wider integers are often indices, so they stay small.
static double next_value(const noise *source, rt_type type, uint64_t *seed) {
    if (type == RT_UINT8 || type == RT_INT8)
        return floor(256 * next_uniform(seed)) - (type == RT_INT8 ? 128 : 0);
    if (!rt_type_is_float(type))
        return floor(2 * next_uniform(seed));
    if (source->positive)
        return 1 - 0.99 * next_uniform(seed);
    double sum = 0;
    for (int i = 0; i < NORMAL_TERMS; i++)
        sum += next_uniform(seed) - 0.5;
    return sum;
}

static const rt_tensor *read_noise(void *state, int64_t index) {
    const noise *source = state;
    uint64_t seed = (uint64_t)(index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    for (int i = 0; i < source->input_count; i++) {
        const rt_tensor *input = &source->inputs[i];
        for (int64_t e = 0, count = rt_elements(input); e < count; e++)
            rt_set_real(input, e, next_value(source, input->type, &seed));
    }
    return source->inputs;
}

static const char *label_noise(void *state, arena *pool, int64_t index) {
    (void)state, (void)pool, (void)index;
    return "calibrating on noise, for want of --calib";
}

static sample_source make_noise(arena *pool, const rt_graph *graph, bool positive) {
    noise *source = ARENA_NEW(pool, noise, 1);
    *source = (noise){ARENA_NEW(pool, rt_tensor, graph->input_count), graph->input_count, positive};
    for (int i = 0; i < graph->input_count; i++) {
        source->inputs[i] = *graph_tensor(graph, graph->inputs[i]);
        source->inputs[i].data = arena_alloc(pool, (size_t)rt_bytes(&source->inputs[i]), 1);
    }
    return (sample_source){NOISE_SAMPLES, read_noise, label_noise, source};
}

sample_source noise_samples(arena *pool, const rt_graph *graph) {
    return make_noise(pool, graph, false);
}

sample_source positive_noise_samples(arena *pool, const rt_graph *graph) {
    return make_noise(pool, graph, true);
}
