#include "quant/shared_tables.h"

#include "ir/layers/pointwise.h"
#include "quant/table.h"

// A gate's results reach 1. Another layer of its function loses little by taking that range, if
// its own results reach this.
static const double LEAST_MAGNITUDE = 0.25;

static const pointwise_operation *sole_operation(const ir_layer *layer) {
    const pointwise_function *function = layer->real.function;
    return function && function->operation_count == 1 && !function->operations->is_binary
               ? function->operations
               : NULL;
}

static bool have_one_function(const ir_layer *a, const ir_layer *b) {
    const pointwise_operation *first = sole_operation(a), *second = sole_operation(b);
    return first->function == second->function && first->alpha == second->alpha &&
           first->beta == second->beta && a->real.low == b->real.low &&
           a->real.high == b->real.high;
}

static bool is_like_a_gate(const quantizer *q, const ir_layer *layer) {
    const pointwise_operation *operation = sole_operation(layer);
    return operation &&
           (operation->function == RT_UNARY_SIGMOID || operation->function == RT_UNARY_TANH) &&
           interval_magnitude(q->buffers[layer->output.buffer].seen) >= LEAST_MAGNITUDE;
}

static bool sets_its_own_range(const quantizer *q, const ir_layer *layer) {
    const layer_program *program = q->program;
    const int buffer = layer->output.buffer;
    const buffer_facts *facts = &q->buffers[buffer];
    for (int i = 0; i < program->layer_count; i++)
        if (&program->layers[i] != layer && program->layers[i].output.buffer == buffer)
            return false;
    return !facts->from_host && !facts->pooled_by && interval_is_empty(facts->forced) &&
           !interval_is_empty(facts->seen) && program->buffers[buffer].given_scale == 0;
}

// A product of two computed tensors cannot take a zero point out.
static bool is_factor(const layer_program *program, int buffer) {
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        if (layer_has_matrix(layer) &&
            (layer->input.buffer == buffer || layer->matrix.buffer == buffer))
            return true;
    return false;
}

// A table follows from the range of its argument and that of its result.
static void give_one_table(quantizer *q, const int *members, int count) {
    const ir_layer *layers = q->program->layers;
    layer_extent extent = {.clamped = NO_VALUES};
    double magnitude = 0;
    bool symmetric = false;
    for (const int *i = members; i < members + count; i++) {
        extent.peak = fmax(extent.peak, q->layers[*i].extent.peak);
        extent.clamped = interval_join(extent.clamped, q->layers[*i].extent.clamped);
        magnitude = fmax(magnitude, interval_magnitude(q->buffers[layers[*i].output.buffer].seen));
        symmetric |= is_factor(q->program, layers[*i].output.buffer);
    }
    const layer_real *real = &layers[*members].real;
    const interval range =
        interval_within(interval_around_zero(magnitude * (q->bits == 16 ? 2 : 1.25)),
                        table_values(real->function, table_domain(real, extent.clamped)));
    for (const int *i = members; i < members + count; i++) {
        buffer_facts *output = &q->buffers[layers[*i].output.buffer];
        q->layers[*i].extent = extent;
        output->forced = symmetric ? interval_around_zero(interval_magnitude(range)) : range;
        output->period = 0;
    }
}

// A model that carries state runs again and again, so all its tables are best kept on chip.
void share_tables(quantizer *q) {
    ir_layer *layers = q->program->layers;
    const int count = q->program->layer_count;
    bool *waits = ARENA_NEW(q->scratch, bool, count);
    for (int i = 0; i < count; i++) {
        layers[i].shares_table |= q->program->streams && is_like_a_gate(q, &layers[i]);
        waits[i] = layers[i].shares_table && sets_its_own_range(q, &layers[i]);
    }
    int *members = ARENA_NEW(q->scratch, int, count);
    for (int first = 0; first < count; first++) {
        int found = 0;
        for (int i = first; i < count && (found || waits[first]); i++) {
            if (waits[i] && have_one_function(&layers[first], &layers[i])) {
                members[found++] = i;
                waits[i] = false;
            }
        }
        if (found > 1)
            give_one_table(q, members, found);
    }
}
