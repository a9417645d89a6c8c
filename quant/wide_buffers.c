// Each buffer's rounding noise at 8 bits is taken as a share of its typical value's power. Those
// shares add up along a network, so buffers stay narrow until their total reaches the request's
// limit. The ones that save most memory traffic for their noise come first.
#include "quant/wide_buffers.h"

#include "base/numbers.h"
#include "ir/layers/widths.h"
#include "quant/channels/equalize.h"
#include "quant/scales.h"

#include <stdlib.h>

// Buffers that must have one width, since a layer's second operand and its results do.
typedef struct {
    int leader; // another of them, or this one, which then has the facts of all
    bool needs_narrow, needs_wide;
    double noise, elements;
} family;

static family *family_of(family *families, int buffer) {
    while (families[buffer].leader != buffer)
        buffer = families[buffer].leader = families[families[buffer].leader].leader;
    return &families[buffer];
}

// The size against which each buffer's errors count. A mean of magnitudes, unlike one of squares,
// is not ruled by a few huge values. Before an exponential, an error of 1 is large beside any
// value.
static double *typical_values(const quantizer *q) {
    const layer_program *program = q->program;
    double *typical = ARENA_NEW(q->scratch, double, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        typical[i] = q->buffers[i].total_magnitude / (double)max64(q->buffers[i].nonzero_count, 1);
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        if (layer->norm.centre == CENTRE_MAXIMUM && !layer_has_matrix(layer))
            typical[layer->input.buffer] =
                fmin(typical[layer->input.buffer], 1 / layer->norm.sum_gain);
    return typical;
}

static double noise_share(const quantizer *q, int index, double typical, bool symmetric) {
    const layer_buffer *buffer = &q->program->buffers[index];
    const buffer_facts *facts = &q->buffers[index];
    if (!(typical > 0))
        return 0;
    const interval range = symmetric ? interval_around_zero(interval_magnitude(facts->seen))
                                     : interval_with(facts->seen, 0);
    const double step = interval_span(range) / interval_span(signed_range(q->bits));
    double shrink = buffer->channels ? 0 : 1;
    for (int64_t c = 0; buffer->channels && c < buffer->period; c++)
        shrink += pow(buffer->channels[c].boost, -2) / (double)buffer->period;
    return pow(step / typical, 2) * shrink / 12;
}

// The boosts that narrow buffers would get are worked out, and dropped again.
static void measure_noise(quantizer *q, family *families) {
    if (q->origin == SCALES_FROM_SAMPLES)
        equalize(q);
    const double *typical = typical_values(q);
    const bool *symmetric = find_symmetric_buffers(q);
    for (int i = 0; i < q->program->buffer_count; i++) {
        layer_buffer *buffer = &q->program->buffers[i];
        family_of(families, i)->noise += noise_share(q, i, typical[i], symmetric[i]);
        buffer->channels = NULL;
        buffer->period = 0;
    }
}

// Stored weights can be rounded until their sums fit, but nothing else can.
static bool sums_too_many_for_wide(const ir_layer *layer) {
    const int64_t terms = INT64_C(1) << (WIDE_ACCUMULATOR_BITS - 2 - 15);
    return !layer_has_weights(layer) &&
           layer_depth(layer) > (layer_has_matrix(layer) ? terms / -INT8_MIN : terms / 2);
}

static family *find_families(const quantizer *q) {
    const layer_program *program = q->program;
    const ir_layer *const end = program->layers + program->layer_count;
    family *families = ARENA_NEW(q->scratch, family, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        families[i].leader = i;
    for (const ir_layer *layer = program->layers; layer < end; layer++)
        if (layer->side_op != SIDE_NONE)
            family_of(families, layer->side.buffer)->leader =
                family_of(families, layer->output.buffer)->leader;
    for (int i = 0; i < program->buffer_count; i++) {
        const layer_buffer *buffer = &program->buffers[i];
        family *own = family_of(families, i);
        own->needs_narrow |= buffer->holds_indices || buffer->given_bits == 8;
        own->noise += buffer->given_bits == 16 ? INFINITY : 0;
        own->elements += (double)buffer->elements;
    }
    for (const ir_layer *layer = program->layers; layer < end; layer++) {
        if (layer_has_matrix(layer))
            family_of(families, layer->matrix.buffer)->needs_narrow = true;
        if (layer_normalizes(layer) && layer->side_op != SIDE_NONE)
            family_of(families, layer->side.buffer)->needs_wide = true;
        family_of(families, layer->input.buffer)->needs_narrow |= sums_too_many_for_wide(layer);
    }
    return families;
}

static int by_noise_per_element(const void *left, const void *right) {
    const family *a = left, *b = right;
    const double first = a->noise / a->elements, second = b->noise / b->elements;
    return first != second ? (first > second) - (first < second) : a->leader - b->leader;
}

static void spend_noise(const quantizer *q, family *families) {
    family *open = ARENA_NEW(q->scratch, family, q->program->buffer_count);
    int count = 0;
    for (int i = 0; i < q->program->buffer_count; i++)
        if (families[i].leader == i && !families[i].needs_narrow && !families[i].needs_wide)
            open[count++] = families[i];
    qsort(open, (size_t)count, sizeof *open, by_noise_per_element);
    double left = q->request->narrow_noise;
    for (const family *next = open; next < open + count; next++) {
        if (next->noise <= left)
            left -= next->noise;
        else
            families[next->leader].needs_wide = true;
    }
}

void choose_wide_buffers(quantizer *q) {
    if (!(q->request->narrow_noise > 0))
        return;
    family *families = find_families(q);
    if (q->origin != SCALES_FROM_MODEL)
        measure_noise(q, families);
    spend_noise(q, families);
    for (int i = 0; i < q->program->buffer_count; i++)
        q->program->buffers[i].is_wide = family_of(families, i)->needs_wide;
    program_mark_wide_views(q->program);
}
