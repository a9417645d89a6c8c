#include "quant/scales.h"

#include "quant/channels/freedom.h"
#include "quant/channels/view_numbers.h"
#include "quant/ranges.h"
#include "quant/table.h"
#include "runtime/driver/transfer.h"

enum { MIXED_SOURCES = -2 };

typedef struct {
    bool symmetric;    // a reader cannot take a zero point out
    interval pads;     // values that readers use as padding
    interval possible; // whatever the input is
    double peak;       // of its writers' sums
    int last_writer;   // or -1
    int source;        // the buffer from which every writer moves values unchanged, if there is one
    double boost_ratio; // of this buffer's channels to the source's
    bool settled;
} buffer_needs;

interval representable_range(const layer_buffer *buffer, int bits) {
    interval stored = signed_range(bits);
    return (interval){buffer->scale * (stored.low - buffer->zero_point),
                      buffer->scale * (stored.high - buffer->zero_point)};
}

static interval given_range(const layer_buffer *buffer) {
    return (interval){buffer->given_scale * (buffer->given_low - buffer->given_zero_point),
                      buffer->given_scale * (buffer->given_high - buffer->given_zero_point)};
}

static bool has_plain_channels(const ir_layer *layer) {
    for (int64_t c = 0; c < view_channels(&layer->output); c++) {
        channel_real channel = layer_channel(layer, c);
        if (channel.gain != 1 || channel.bias != 0 || channel.slope != 1)
            return false;
    }
    return layer->side_op == SIDE_NONE && !layer->real.function;
}

bool layer_selects_values(const ir_layer *layer) {
    if (layer_is_bounded(layer) || layer_normalizes(layer))
        return false;
    if (layer_reads_padding(layer) && layer->real.pad_value != 0 && isfinite(layer->real.pad_value))
        return false;
    bool selects = layer_picks_value(layer) || layer_has_filter(layer) ||
                   (layer_has_sum_weight(layer) && layer_taps(layer) == 1);
    for (int64_t i = 0; layer_has_filter(layer) && i < view_rows(&layer->output); i++)
        selects &= layer->filter[i].taps == 1 && layer->filter[i].first_weight == 1;
    return selects && has_plain_channels(layer);
}

// Whether a layer's results are never negative when its operands are not.
static bool keeps_sign(const ir_layer *layer) {
    const bool ignores_low_padding = layer_picks_value(layer) && !layer_seeks_minimum(layer);
    if (layer_has_weights(layer) || layer_has_matrix(layer) || layer_normalizes(layer) ||
        (layer->side_op != SIDE_NONE && layer->real.side_gain < 0) ||
        (layer_reads_padding(layer) && layer->real.pad_value < 0 && !ignores_low_padding))
        return false;
    for (int64_t i = 0; layer_has_filter(layer) && i < view_rows(&layer->output); i++)
        if (layer->filter[i].first_weight < 0 || layer->filter[i].other_weight < 0)
            return false;
    for (int64_t c = 0; c < view_channels(&layer->output); c++)
        if (layer_channel(layer, c).gain < 0 || layer_channel(layer, c).bias < 0)
            return false;
    return true;
}

static bool is_never_negative(const buffer_needs *needs) {
    return needs->settled && needs->possible.low >= 0;
}

bool *find_symmetric_buffers(const quantizer *q) {
    const layer_program *program = q->program;
    bool *symmetric = ARENA_NEW(q->scratch, bool, program->buffer_count);
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++) {
        if (layer_has_matrix(layer))
            symmetric[layer->input.buffer] = symmetric[layer->matrix.buffer] = true;
        if (layer_has_divisor_view(layer) && layer->norm.divisor == DIVISOR_ROOT)
            symmetric[layer->norm.over.buffer] = true;
        if (layer_has_filter(layer) && !filter_has_one_total(layer))
            symmetric[layer->input.buffer] = true;
    }
    return symmetric;
}

static buffer_needs *gather_needs(const quantizer *q) {
    const layer_program *program = q->program;
    const bool *symmetric = find_symmetric_buffers(q);
    buffer_needs *needs = ARENA_NEW(q->scratch, buffer_needs, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        needs[i] = (buffer_needs){
            .symmetric = symmetric[i],
            .possible = q->buffers[i].from_host ? ALL_VALUES : NO_VALUES,
            .source = q->buffers[i].from_host ? MIXED_SOURCES : NO_BUFFER,
            .last_writer = -1,
        };
    for (int i = 0; i < program->layer_count; i++) {
        const ir_layer *layer = &program->layers[i];
        buffer_needs *input = &needs[layer->input.buffer];
        needs[layer->output.buffer].last_writer = i;
        if (layer_reads_padding(layer) && isfinite(layer->real.pad_value))
            input->pads = interval_with(input->pads, layer->real.pad_value);
    }
    return needs;
}

// The largest magnitude in a buffer, whether or not it has its scale yet.
static double magnitude_of(const quantizer *q, int index) {
    const layer_buffer *buffer = &q->program->buffers[index];
    if (buffer->given_scale > 0)
        return interval_magnitude(given_range(buffer));
    return interval_is_empty(q->buffers[index].seen) ? 0
                                                     : interval_magnitude(q->buffers[index].seen);
}

// The most that a channel's sum can be, for inputs of magnitude 1.
static double weight_total(const quantizer *q, const ir_layer *layer, int64_t channel) {
    if (layer_has_matrix(layer))
        return (double)layer_depth(layer) * magnitude_of(q, layer->matrix.buffer);
    if (!layer_has_weights(layer))
        return layer_has_sum_weight(layer) ? (double)layer_taps(layer) : 1;
    double total = 0;
    for (int64_t k = 0, depth = layer_depth(layer); k < depth; k++)
        total += fabsf(layer->real.weights[channel * depth + k]);
    return total;
}

// Without samples, a table must cover all that its layer could compute.
static interval worst_case(const quantizer *q, const ir_layer *layer) {
    double most = 0;
    for (int64_t c = 0; c < view_channels(&layer->output); c++) {
        channel_real channel = layer_channel(layer, c);
        double sum = weight_total(q, layer, c) * magnitude_of(q, layer->input.buffer);
        most = fmax(most,
                    (fabs(channel.gain) * sum + fabs(channel.bias)) * fmax(1, fabs(channel.slope)));
    }
    if (layer->side_op != SIDE_NONE) {
        double side = fabs(layer->real.side_gain) * magnitude_of(q, layer->side.buffer);
        most = layer->side_op == SIDE_MUL ? most * side : most + side;
    }
    return interval_within(interval_around_zero(most),
                           (interval){layer->real.low, layer->real.high});
}

bool maps_given_integers(const layer_program *program, const ir_layer *layer) {
    const bool takes_one =
        layer_picks_value(layer) || (layer_has_sum_weight(layer) && layer_taps(layer) == 1);
    const layer_buffer *input = &program->buffers[layer->input.buffer];
    return takes_one && !layer_normalizes(layer) && layer->side_op == SIDE_NONE &&
           !layer_sets_channels(layer) && layer->real.uniform_slope == 1 &&
           input->given_scale > 0 && input->given_high - input->given_low < TABLE_KNOTS / 2 &&
           program->buffers[layer->output.buffer].given_scale > 0;
}

static void note_writer(quantizer *q, int index, buffer_needs *all) {
    const ir_layer *layer = &q->program->layers[index];
    layer_facts *facts = &q->layers[index];
    buffer_needs *needs = &all[layer->output.buffer];
    interval possible = {layer->real.low, layer->real.high};
    if (layer->real.function) {
        // Samples with flat rows say nothing of how far below its maximum a value may lie.
        if (layer->norm.centre == CENTRE_MAXIMUM && isfinite(interval_span(possible)))
            facts->table_domain = possible;
        else if (q->origin == SCALES_FROM_MODEL || maps_given_integers(q->program, layer))
            facts->table_domain = facts->extent.clamped = worst_case(q, layer);
        else
            facts->table_domain = table_domain(&layer->real, facts->extent.clamped);
        possible = table_values(layer->real.function, facts->table_domain);
    } else {
        if (is_never_negative(&all[layer->input.buffer]) && keeps_sign(layer) &&
            (layer->side_op == SIDE_NONE || is_never_negative(&all[layer->side.buffer])))
            possible = interval_within((interval){0, INFINITY}, possible);
        double terms = facts->extent.peak;
        if (layer->side_op == SIDE_MUL)
            terms *= fabs(layer->real.side_gain) * magnitude_of(q, layer->side.buffer);
        needs->peak = fmax(needs->peak, terms);
    }
    buffer_facts *output = &q->buffers[layer->output.buffer];
    if (q->origin == SCALES_FROM_MODEL)
        output->seen = interval_join(
            output->seen,
            layer->real.function ? possible : interval_within(worst_case(q, layer), possible));
    double boost = least_boost(q->program, &layer->output);
    needs->possible =
        interval_join(needs->possible, (interval){possible.low * boost, possible.high * boost});

    int source = layer->input.buffer;
    double ratio = least_boost(q->program, &layer->output) / least_boost(q->program, &layer->input);
    bool same_source =
        needs->source == NO_BUFFER || (needs->source == source && needs->boost_ratio == ratio);
    needs->boost_ratio = source != layer->output.buffer ? ratio : needs->boost_ratio;
    if (source != layer->output.buffer || !layer_selects_values(layer))
        needs->source = same_source && layer_selects_values(layer) ? source : MIXED_SOURCES;
}

static void cover(layer_buffer *buffer, interval range, bool symmetric, int bits) {
    interval stored = signed_range(bits);
    range = interval_with(range, 0);
    if (symmetric || range.low == -range.high) {
        buffer->scale = interval_magnitude(range) / stored.high;
        buffer->zero_point = 0;
    } else {
        buffer->scale = interval_span(range) / interval_span(stored);
        buffer->zero_point = (int32_t)lrint(stored.low - range.low / buffer->scale);
    }
}

static bool keep_given_scale(layer_buffer *buffer, int bits, const buffer_needs *needs) {
    const interval room = signed_range(bits);
    const interval zeros = {room.low - fmin(buffer->given_low - buffer->given_zero_point, 0),
                            room.high - fmax(buffer->given_high - buffer->given_zero_point, 0)};
    const double zero = interval_clamp(zeros, needs->symmetric ? 0 : buffer->given_zero_point);
    if (interval_is_empty(zeros) || (needs->symmetric && zero != 0))
        return false;
    buffer->scale = buffer->given_scale;
    buffer->zero_point = (int32_t)zero;
    return true;
}

static bool has_centres(const layer_buffer *buffer) {
    for (int64_t c = 0; c < buffer->period; c++)
        if (buffer->channels[c].centre != 0)
            return true;
    return false;
}

// A layer that only selects values is exact if its output keeps the scale of its input.
static bool share_scale(const quantizer *q, layer_buffer *buffer, const buffer_needs *needs,
                        const buffer_needs *all) {
    if (needs->source < 0 || !all[needs->source].settled)
        return false;
    const layer_buffer *source = &q->program->buffers[needs->source];
    interval range = representable_range(source, buffer_bits(q->program, needs->source));
    if (source->is_wide != buffer->is_wide || (needs->symmetric && source->zero_point != 0) ||
        needs->pads.low < range.low || needs->pads.high > range.high || has_centres(buffer) ||
        has_centres(source) || (needs->boost_ratio != 1 && interval_span(needs->pads) > 0))
        return false;
    buffer->scale = source->scale * needs->boost_ratio;
    buffer->zero_point = source->zero_point;
    return true;
}

static interval measured_range(const quantizer *q, int index, const buffer_needs *needs) {
    const layer_buffer *buffer = &q->program->buffers[index];
    const buffer_facts *facts = &q->buffers[index];
    if (buffer->constant || (q->origin == SCALES_FROM_MODEL && magnitude_of(q, index) > 0))
        return facts->seen;
    if (magnitude_of(q, index) == 0) {
        if (q->origin == SCALES_FROM_SAMPLES && interval_span(needs->possible) > 0)
            diag_warning(q->log,
                         "tensor '%s' is zero in every calibration sample, so its range is a "
                         "guess; give samples that exercise it, or its range in the config file",
                         buffer->name);
        interval guess = interval_around_zero(needs->peak > 0 ? 2 * needs->peak : 1);
        return interval_is_empty(needs->possible) ? guess : interval_within(guess, needs->possible);
    }
    interval range = calibrated_range(q, facts, needs->symmetric);
    // Probes can miss a function's extreme, and the samples are proof of what is possible.
    if (!has_centres(buffer))
        range = interval_within(range, interval_join(needs->possible, facts->seen));
    // Where terms cancel, a finer scale than this would only resolve their rounding errors.
    double least = ldexp(needs->peak, -buffer_bits(q->program, index) - 2);
    return interval_magnitude(range) < least ? interval_around_zero(least) : range;
}

static void settle(quantizer *q, int index, buffer_needs *all) {
    layer_buffer *buffer = &q->program->buffers[index];
    buffer_needs *needs = &all[index];
    interval range = q->buffers[index].forced;
    const int bits = buffer_bits(q->program, index);
    bool forced = !interval_is_empty(range);
    if (buffer->constant)
        needs->possible = q->buffers[index].seen;
    needs->settled = true;
    if (buffer->holds_indices) {
        buffer->scale = 1;
        buffer->zero_point = q->bits == 8 && !needs->symmetric ? INT8_MIN : 0;
        return;
    }
    if (!forced && buffer->given_scale > 0) {
        if (keep_given_scale(buffer, bits, needs))
            return;
        diag_warning(q->log, "tensor '%s' cannot keep the model's own scale at int%d%s",
                     buffer->name, bits, bits == 8 ? "; it can at int16" : "");
        range = given_range(buffer);
    } else if (!forced) {
        if (share_scale(q, buffer, needs, all))
            return;
        range = measured_range(q, index, needs);
    }
    range = interval_join(range, needs->pads);
    cover(buffer, interval_magnitude(range) > 0 ? range : interval_around_zero(1), needs->symmetric,
          bits);
    if (q->buffers[index].whole_numbers && !forced && bits == 16 && buffer->scale < 1)
        buffer->scale = 1 / floor(1 / buffer->scale); // so that masks and pixels are exact
    else if (q->request->prefers_shifts && q->buffers[index].from_host && !forced && q->bits == 16)
        buffer->scale =
            exp2(ceil(log2(buffer->scale))); // as a fixed-point model's other scales are
}

static void quantize_constant(const quantizer *q, layer_buffer *buffer, int bits) {
    int16_t *fixed = ARENA_NEW(q->pool, int16_t, buffer->elements);
    for (int64_t i = 0; i < buffer->elements; i++)
        fixed[i] =
            (int16_t)rt_quantize(buffer->constant[i], buffer->scale, buffer->zero_point, bits);
    buffer->fixed_constant = fixed;
}

void assign_scales(quantizer *q) {
    layer_program *program = q->program;
    buffer_needs *needs = gather_needs(q);
    for (int i = 0; i < program->buffer_count; i++) {
        if (needs[i].last_writer < 0)
            settle(q, i, needs);
        if (program->buffers[i].constant)
            quantize_constant(q, &program->buffers[i], buffer_bits(program, i));
    }
    for (int i = 0; i < program->layer_count; i++) {
        int output = program->layers[i].output.buffer;
        note_writer(q, i, needs);
        if (needs[output].last_writer == i)
            settle(q, output, needs);
    }
}
