#include "quant/channels/freedom.h"

#include "base/numbers.h"

#include <limits.h>

enum { LONGEST_PERIOD = 1 << 16, FEW_TAPS = 8 };

bool layer_sets_channels(const ir_layer *layer) {
    return layer_has_weights(layer) || layer->real.gain || layer->real.bias || layer->real.slope;
}

bool layer_takes_own_root(const ir_layer *layer) {
    return layer->norm.divisor == DIVISOR_ROOT && !layer_has_divisor_view(layer);
}

bool layer_is_bounded(const ir_layer *layer) {
    return (layer->real.low != 0 && isfinite(layer->real.low)) ||
           (layer->real.high != 0 && isfinite(layer->real.high));
}

static double row_total(const filter_row *row) {
    return row->first_weight + row->other_weight * (double)(row->taps - 1);
}

// The first weight of a row absorbs the rounding of the others, so there must be few of them.
bool filter_has_one_total(const ir_layer *layer) {
    double total = row_total(&layer->filter[0]);
    for (int64_t i = 0; i < view_rows(&layer->output); i++)
        if (layer->filter[i].taps > FEW_TAPS ||
            fabs(row_total(&layer->filter[i]) - total) > 1e-6 * fabs(total))
            return false;
    return true;
}

double layer_tap_total(const ir_layer *layer, int64_t channel) {
    if (layer_has_filter(layer))
        return row_total(&layer->filter[0]);
    if (layer_has_sum_weight(layer))
        return (double)layer_taps(layer);
    double total = layer_picks_value(layer);
    for (int64_t tap = 0; layer_has_weights(layer) && tap < layer_taps(layer); tap++)
        total += layer->real.weights[channel * layer_taps(layer) + tap];
    return total;
}

static bool pads_with_a_number(const ir_layer *layer) {
    return layer_reads_padding(layer) && isfinite(layer->real.pad_value);
}

static bool has_slope(const ir_layer *layer) {
    return layer->real.slope || layer->real.uniform_slope != 1;
}

bool scales_side_by_channel(const quantizer *q, const ir_layer *layer) {
    return q->has_row_unit && layer->side_op == SIDE_ADD && layer_sets_channels(layer) &&
           !has_slope(layer);
}

// An offset goes into the bias, so nothing but additions may come between the two.
static bool absorbs_centres(const ir_layer *layer, const layer_view *view) {
    if (layer->side_op == SIDE_MUL || layer_normalizes(layer) ||
        (!layer_sets_channels(layer) && view_channels(&layer->output) > MOST_SET_CHANNELS))
        return false;
    if (view == &layer->input)
        return !pads_with_a_number(layer) &&
               (!layer_has_filter(layer) || filter_has_one_total(layer));
    bool adds = !has_slope(layer) && (layer->side_op == SIDE_NONE || layer->side_op == SIDE_ADD);
    return adds && (view == &layer->side || (!layer->real.function && !isfinite(layer->real.low) &&
                                             !isfinite(layer->real.high)));
}

static bool absorbs_boosts(const ir_layer *layer, const layer_view *view) {
    if (view != &layer->input)
        return view != &layer->matrix && view != &layer->norm.over;
    if (layer_normalizes(layer))
        return layer_takes_own_root(layer) && view_channels(view) <= MOST_SET_CHANNELS;
    return !layer_has_matrix(layer) && !layer->real.given_weight_scales &&
           !(pads_with_a_number(layer) && layer->real.pad_value != 0);
}

// Every axis of a view but that of its channels must step by whole periods.
void find_channels(quantizer *q) {
    const layer_program *program = q->program;
    for (int i = 0; i < program->buffer_count; i++) {
        const layer_buffer *buffer = &program->buffers[i];
        buffer_facts *facts = &q->buffers[i];
        facts->may_centre = !buffer->holds_state; // its zeros must be exact
        if (!buffer->constant && !buffer->holds_indices && buffer->given_scale == 0 &&
            interval_is_empty(facts->forced))
            facts->period = buffer->elements;
    }
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++) {
        const layer_view *views[LAYER_MAX_VIEWS];
        for (int v = layer_views(layer, views); v-- > 0;) {
            buffer_facts *facts = &q->buffers[views[v]->buffer];
            facts->may_centre &= absorbs_centres(layer, views[v]);
            if (!absorbs_boosts(layer, views[v]))
                facts->period = 0;
            for (int axis = 0; axis < views[v]->rank - 1 && facts->period; axis++)
                if (views[v]->dims[axis] > 1)
                    facts->period = gcd64(facts->period, views[v]->strides[axis]);
        }
    }
    for (int i = 0; i < program->buffer_count; i++)
        if (q->buffers[i].period > LONGEST_PERIOD)
            q->buffers[i].period = 1;
}

// The boosts of a view's channels. Without `powers` they are all alike, and cannot change.
typedef struct {
    int *powers;
    int64_t period;
    const layer_view *view;
} boost_row;

static boost_row row_of(const quantizer *q, int *const *powers, const layer_view *view) {
    int64_t period = q->buffers[view->buffer].period;
    return (boost_row){period ? powers[view->buffer] : NULL, period ? period : 1, view};
}

static int *power_at(const boost_row *row, int64_t channel, int *fixed) {
    return row->powers ? &row->powers[view_channel_element(row->view, channel) % row->period]
                       : fixed;
}

// Makes one row the other times a single factor. Yields whether anything changed.
static bool make_proportional(boost_row a, boost_row b) {
    int64_t count = min64(view_channels(a.view), a.period / gcd64(a.period, b.period) * b.period);
    int zero = 0, least_a = INT_MAX, least_b = INT_MAX;
    for (int64_t c = 0; c < count; c++) {
        least_a = (int)min64(least_a, *power_at(&a, c, &zero));
        least_b = (int)min64(least_b, *power_at(&b, c, &zero));
    }
    bool changed = false;
    for (int64_t c = 0; c < count; c++) {
        int *in_a = power_at(&a, c, &zero), *in_b = power_at(&b, c, &zero);
        int common = (int)min64(*in_a - least_a, *in_b - least_b);
        changed |= *in_a - least_a != *in_b - least_b;
        *in_a = least_a + common;
        *in_b = least_b + common;
    }
    return changed;
}

static bool make_uniform(boost_row row) {
    return make_proportional(row, (boost_row){NULL, 1, row.view});
}

static bool bind_layer(const quantizer *q, int *const *powers, const ir_layer *layer) {
    if (layer_gives_indices(layer))
        return false;
    const boost_row input = row_of(q, powers, &layer->input);
    boost_row output = row_of(q, powers, &layer->output);
    if (layer_normalizes(layer))
        return make_uniform(output);
    const bool sets_channels = layer_sets_channels(layer);
    bool changed = false;
    // A boosted channel would meet a bound early. At 8 bits that is worth the finer steps.
    if (layer->real.function ||
        (layer_is_bounded(layer) && buffer_bits(q->program, layer->output.buffer) == 16) ||
        (!sets_channels && (layer_has_matrix(layer) || layer->real.uniform_bias != 0)))
        changed |= make_uniform(output);
    if (layer->side_op != SIDE_NONE && !scales_side_by_channel(q, layer))
        changed |= make_proportional(row_of(q, powers, &layer->side), output);
    if (layer->side_op == SIDE_MUL)
        changed |= make_uniform(input);
    else if (!sets_channels && !layer_has_matrix(layer))
        changed |= make_proportional(input, output);
    return changed;
}

void bind_boosts(const quantizer *q, int *const *powers) {
    const layer_program *program = q->program;
    for (bool changed = true; changed;) {
        changed = false;
        // Both ways, so that a limit at either end of a chain reaches the other at once.
        for (int i = 1 - program->layer_count; i < program->layer_count; i++)
            changed |= bind_layer(q, powers, &program->layers[i < 0 ? -i : i]);
    }
}
