#include "quant/integers/plan.h"

#include "quant/channels/freedom.h"
#include "quant/scales.h"

enum { MAX_SIDE_MULTIPLIER = (1 << 24) - 1 };

#define TABLE_ERROR_WARNING 0.005

// What makes rounding to the nearest do as a model's own rule does.
static double lean_of(rt_whole rounding) {
    const double hair = 1e-6;
    const double leans[] = {[RT_WHOLE_HALF_UP] = hair,
                            [RT_WHOLE_HALF_DOWN] = -hair,
                            [RT_WHOLE_FLOOR] = hair - 0.5,
                            [RT_WHOLE_CEILING] = 0.5 - hair};
    return leans[rounding];
}

static void fit_table(layer_plan *plan) {
    const layer_facts *facts = &plan->q->layers[plan->index];
    const layer_buffer *output = &plan->q->program->buffers[plan->layer->output.buffer];
    table_request request = {
        .function = plan->layer->real.function,
        .domain = facts->table_domain,
        // With samples, what a table costs is measured at the outputs, and mended.
        .seen = plan->q->origin == SCALES_FROM_NOISE ? facts->extent.clamped : NO_VALUES,
        // The narrowed sum cannot resolve less than this of its own range.
        .least_scale = fmax(ldexp(interval_magnitude(facts->table_domain), -22), 1e-30),
        .output = {plan->output.scale, plan->output.zero_point},
        .output_limits = signed_range(plan->output_bits),
        .model_saturates = has_given_scale(&plan->output),
        .possible = {plan->layer->real.low, plan->layer->real.high},
        .activation_bits = plan->output_bits,
    };
    if (isfinite(facts->extent.peak) && plan->layer->side_op != SIDE_MUL)
        request.least_scale = fmax(request.least_scale, ldexp(facts->extent.peak, -30));
    // The row unit's zero reaches only a few times the table's width beyond it.
    if (layer_normalizes(plan->layer))
        request.least_scale =
            fmax(request.least_scale, ldexp(interval_magnitude(facts->table_domain), -17));
    if (maps_given_integers(plan->q->program, plan->layer)) {
        request.grid_spacing = fabs(plan->layer->real.uniform_gain) * plan->input.scale;
        request.grid_origin = plan->layer->real.uniform_bias;
    }
    if (request.model_saturates) {
        request.output_limits = given_integers(output);
        request.output.zero += lean_of(output->given_rounding);
    }
    fitted_table table = table_fit(plan->q->pool, &request);
    plan->line = table.input;
    plan->layer->fixed.scaling.table = table.knots;
    plan->layer->fixed.scaling.low_clips = !table.flat_below;
    plan->layer->fixed.scaling.high_clips = !table.flat_above;
    if (table.error > TABLE_ERROR_WARNING)
        diag_warning(plan->q->log,
                     "%s: its function changes too sharply near %.3g for a table, which is off "
                     "there by %.1f%% of the output's range",
                     describe_layer(plan->q, plan->layer), table.error_at, 100 * table.error);
}

double side_boost(const layer_plan *plan, int64_t channel) {
    return channel_in_view(&plan->output, channel).boost /
           channel_in_view(&plan->side, channel).boost;
}

static void plan_side_channels(layer_plan *plan) {
    interval boosts = NO_VALUES;
    for (int64_t c = 0; c < view_channels(&plan->layer->output); c++)
        boosts = interval_with(boosts, side_boost(plan, c));
    if (boosts.high < 1.001 * boosts.low)
        return;
    plan->layer->fixed.scaling.side_by_channel = true;
    plan->side_ratio *= plan->most_side_boost = boosts.high;
}

static void plan_result(layer_plan *plan) {
    ir_layer *layer = plan->layer;
    layer_scaling *scaling = &layer->fixed.scaling;
    interval limits = signed_range(plan->output_bits);
    plan->line = (number_line){plan->output.scale, plan->output.zero_point};
    scaling->low_clips = scaling->high_clips = !has_given_scale(&plan->output);
    if (layer->real.function) {
        fit_table(plan);
        limits = (interval){INT16_MIN, TABLE_INPUT_MAX};
    }
    number_line line = plan->line;
    interval own = {layer->real.low / line.scale + line.zero,
                    layer->real.high / line.scale + line.zero};
    const double lean = lean_of(rounding_of(plan));
    scaling->low = (int32_t)lrint(interval_clamp(limits, own.low + lean));
    scaling->high = (int32_t)lrint(interval_clamp(limits, own.high + lean));
    // Rounding the zero point may have moved the layer's own bound just past the limit.
    scaling->low_clips &= own.low < limits.low - 1;
    scaling->low_clips &= layer->real.function || !plan->q->buffers[layer->output.buffer].pooled_by;
    scaling->high_clips &= own.high > limits.high + 1;
    plan->reach = 1 + fmax(fabs(scaling->low - line.zero), fabs(scaling->high - line.zero));
    if (layer->side_op == SIDE_NONE)
        return;
    plan->side = numbers_in_view(plan->q->program, &layer->side);
    const view_numbers *side = &plan->side;
    scaling->side_zero_point = side->zero_point;
    plan->side_ratio = layer->real.side_gain * side->scale / line.scale;
    if (scales_side_by_channel(plan->q, layer))
        plan_side_channels(plan);
    if (layer->side_op != SIDE_ADD)
        return;
    const interval own_integers = given_integers(&plan->q->program->buffers[layer->side.buffer]);
    plan->reach +=
        fabs(plan->side_ratio) * (has_given_scale(side)
                                      ? interval_span(interval_with(own_integers, side->zero_point))
                                      : swing(plan, side));
}

static void plan_padding(const layer_plan *plan) {
    double pad = layer_reads_padding(plan->layer) ? plan->layer->real.pad_value : 0;
    plan->layer->fixed.pad_value = (int32_t)lrint(interval_clamp(
        signed_range(plan->input_bits), pad / plan->input.scale + plan->input.zero_point));
}

// With `bias` and `slope`, and in `ratio` the levels in a real sum of 1. Weights take in their
// input's numbers themselves. For other layers that is done here.
static channel_plan start_channel(const layer_plan *plan, int64_t channel) {
    const ir_layer *layer = plan->layer;
    channel_real real = layer_channel(layer, channel);
    rt_channel output = channel_in_view(&plan->output, channel);
    real.bias -= output.centre;
    if (layer->side_op == SIDE_ADD)
        real.bias += layer->real.side_gain * channel_in_view(&plan->side, channel).centre;
    if (!layer_has_weights(layer) && !layer_has_matrix(layer) && !layer_gives_indices(layer)) {
        rt_channel input = channel_in_view(&plan->input, channel);
        real.bias +=
            input.centre != 0 ? real.gain * layer_tap_total(layer, channel) * input.centre : 0;
        real.gain /= input.boost;
    }
    double levels = output.boost / plan->line.scale;
    return (channel_plan){
        .ratio = real.gain * levels, .bias = real.bias * levels, .slope = real.slope};
}

// A bias that saturates the result whatever the sum is need not be stored in full.
static void limit_bias(const layer_plan *plan, channel_plan *channel) {
    double enough = channel->reach + 2 * plan->reach;
    double below = channel->slope == 0 ? enough : enough / fmin(1, fabs(channel->slope));
    channel->bias = interval_clamp((interval){-below, enough}, channel->bias);
}

// The least width that holds the model's own integers, or 0 if it gave none.
static int given_weight_bits(const ir_layer *layer) {
    if (!layer->real.given_weight_scales)
        return 0;
    interval multiples = {0, 0};
    for (int64_t c = 0, depth = layer_depth(layer); c < view_channels(&layer->output); c++)
        for (int64_t k = 0; k < depth; k++)
            multiples = interval_with(multiples, layer->real.weights[c * depth + k] /
                                                     layer->real.given_weight_scales[c]);
    if (multiples.low > INT8_MIN - 0.5 && multiples.high < INT8_MAX + 0.5)
        return 8;
    return multiples.low > INT16_MIN - 0.5 && multiples.high < INT16_MAX + 0.5 ? 16 : 0;
}

static bool plan_weighted_channels(layer_plan *plan) {
    ir_layer *layer = plan->layer;
    int given_bits = given_weight_bits(layer);
    int bits = requested_weight_bits(plan->q, plan->index);
    bool given = given_bits && given_bits <= bits;
    plan->has_given_weights = given;
    layer->fixed.weight_bits = given ? given_bits : bits;
    const weight_size *sizes = measure_weights(plan->q, plan->index);
    plan->weights = ARENA_NEW(plan->q->scratch, weight_rounding, layer->fixed.channel_count);
    for (int64_t c = 0; c < layer->fixed.channel_count; c++) {
        channel_plan *channel = &plan->channels[c];
        *channel = start_channel(plan, c);
        channel->bias += channel->ratio * sizes[c].of_centres;
        // For now, the levels in a real weight times one unit of the input.
        double levels = plan->weights[c].factor = channel->ratio * plan->input.scale;
        channel->reach = fabs(levels) * sizes[c].total * swing(plan, &plan->input);
        if (!isfinite(channel->reach + channel->bias + channel->slope))
            return diag_error(diag_about(plan->q->log, layer->name),
                              "%s has a weight or a bias that is NaN or infinite",
                              describe_layer(plan->q, layer));
        limit_bias(plan, channel);
        double scale = given ? fabsf(layer->real.given_weight_scales[c])
                             : sizes[c].largest / signed_range(layer->fixed.weight_bits).high;
        double least = fmax(channel->reach / sum_budget(plan),
                            fmax(fabs(channel->bias), 1) / bias_budget(plan));
        channel->ratio = fmax(fabs(levels) * scale, least);
        channel->adjustable = !given || channel->ratio == least;
        channel->largest_weight = given ? rint(sizes[c].largest / scale) : 0;
    }
    return true;
}

// The largest gain of any channel, in levels for a real sum of 1.
static double largest_gain(const layer_plan *plan) {
    double largest = 0;
    for (int64_t c = 0; c < plan->layer->fixed.channel_count; c++) {
        channel_plan channel = start_channel(plan, c);
        largest = fmax(largest, fabs(channel.ratio) * fmax(1, fabs(channel.slope)));
    }
    return largest;
}

// A power of two, so that copies are exact, and large enough to give the bias a fine unit.
static void plan_sum_weight(layer_plan *plan) {
    double taps = (double)layer_taps(plan->layer);
    double ratio = largest_gain(plan) * plan->input.scale;
    int32_t weight = ratio == 0 ? 0 : 1;
    double units_in_a_level = has_given_scale(&plan->output) ? 8192 : 256;
    while (ratio > weight / units_in_a_level && 2 * weight <= MAX_MULTIPLIER &&
           2 * weight * taps * swing(plan, &plan->input) <= sum_budget(plan))
        weight *= 2;
    plan->layer->fixed.sum_weight = weight;
    plan->unit = weight ? plan->input.scale / weight : 0;
    plan->weight_sum = plan->weight_magnitude = weight * taps;
}

static void plan_filter(layer_plan *plan) {
    ir_layer *layer = plan->layer;
    int64_t rows = view_rows(&layer->output);
    double largest = 0;
    double magnitude = 0;
    for (const filter_row *row = layer->filter; row < layer->filter + rows; row++) {
        double other = row->taps > 1 ? fabs(row->other_weight) : 0;
        largest = fmax(largest, fmax(fabs(row->first_weight), other));
        magnitude = fmax(magnitude, fabs(row->first_weight) + other * (double)(row->taps - 1));
    }
    // A power of two keeps weights such as 1 and 1/4 exact.
    double most = fmin((MAX_MULTIPLIER - 8) / largest,
                       sum_budget(plan) / swing(plan, &plan->input) / magnitude);
    double factor = largest > 0 ? exp2(floor(log2(most))) : 1;
    bool one_total = filter_has_one_total(layer);
    plan->unit = plan->input.scale / factor;
    plan->weight_sum =
        rint(factor * (layer->filter->first_weight +
                       layer->filter->other_weight * (double)(layer->filter->taps - 1)));
    // Layers may share their rows, but not their fixed weights.
    layer->filter = arena_copy(plan->q->pool, layer->filter, (size_t)rows, sizeof(filter_row));
    for (filter_row *row = layer->filter; row < layer->filter + rows; row++) {
        double other = row->taps > 1 ? rint(factor * row->other_weight) : 0;
        double others = other * (double)(row->taps - 1);
        double first = one_total ? plan->weight_sum - others : rint(factor * row->first_weight);
        row->fixed_first_weight = (int32_t)first;
        row->fixed_other_weight = (int32_t)other;
        plan->weight_magnitude = fmax(plan->weight_magnitude, fabs(first) + fabs(others));
    }
}

static void plan_sum(layer_plan *plan) {
    const ir_layer *layer = plan->layer;
    plan->unit = plan->input.scale;
    switch (layer_traits_of(layer)->reduction) {
    case REDUCE_BY_WEIGHTS: // plan_weighted_channels gives each channel a unit of its own
        break;
    case REDUCE_BY_MATRIX:
        plan->unit *= plan->q->program->buffers[layer->matrix.buffer].scale;
        plan->weight_magnitude = ldexp((double)layer_depth(layer), plan->q->bits - 1);
        break;
    case REDUCE_BY_ONE_WEIGHT:
        plan_sum_weight(plan);
        break;
    case REDUCE_BY_FILTER:
        plan_filter(plan);
        break;
    case REDUCE_TO_VALUE:
        plan->weight_sum = plan->weight_magnitude = 1;
        break;
    case REDUCE_TO_INDEX:
        plan->unit = 1;
        plan->weight_magnitude = ldexp((double)layer_taps(layer), 1 - plan->input_bits);
        break;
    }
}

static bool plan_plain_channels(layer_plan *plan) {
    plan_sum(plan);
    double most = plan->weight_magnitude * swing(plan, &plan->input);
    for (int64_t c = 0; c < plan->layer->fixed.channel_count; c++) {
        channel_plan *channel = &plan->channels[c];
        *channel = start_channel(plan, c);
        channel->ratio *= plan->unit;
        channel->reach = fabs(channel->ratio) * most;
        if (!isfinite(channel->reach + channel->bias + channel->slope))
            return refuse_layer(plan, "one of its constants is NaN or infinite");
        limit_bias(plan, channel);
        // A dead channel's bias needs a unit. The sum then counts for a little, which must not
        // show.
        double least = fabs(channel->bias) / bias_budget(plan);
        if (fabs(channel->ratio) < least) {
            if (least * most > 0.5)
                return refuse_layer(plan, "its bias is too large beside its gain");
            channel->ratio = copysign(least, channel->ratio);
        }
    }
    return true;
}

int choose_layer_shift(const layer_plan *plan) {
    double peak = 4 * plan->q->layers[plan->index].extent.peak / plan->line.scale;
    double most =
        fmin(ldexp(1, MAX_LAYER_SHIFT), ldexp(1, OFFSET_BITS - 1) / (fabs(plan->line.zero) + 1));
    most = fmin(most, MAX_SIDE_MULTIPLIER / fabs(plan->side_ratio));
    for (int64_t c = 0; c < plan->layer->fixed.channel_count; c++) {
        const channel_plan *channel = &plan->channels[c];
        double steeper = fmax(1, fabs(channel->slope));
        // A shallow slope brings far negative sums into range.
        double needed = plan->reach;
        double boost = channel_in_view(&plan->output, c).boost;
        if (channel->slope != 0)
            needed = fmax(needed, fmin(needed / fabs(channel->slope), peak * boost));
        needed = fmin(needed, channel->reach + fabs(channel->bias));
        most = fmin(most, MAX_MULTIPLIER / (fabs(channel->ratio) * steeper));
        // A channel's shift leaves its larger multiplier above half of MAX_MULTIPLIER.
        most = fmin(most, ldexp(0.499 * MAX_MULTIPLIER, NARROWED_BITS - 1) / (needed * steeper));
    }
    return most >= 1 ? ilogb(most) : -1;
}

// The boosts of a layer that treats its channels alike cancel, but their offsets may not.
static bool channels_differ(const layer_plan *plan) {
    const ir_layer *layer = plan->layer;
    for (int64_t c = 0; layer_normalizes(layer); c++)
        if (c == view_channels(&layer->input) || channel_in_view(&plan->input, c).boost != 1)
            return c < view_channels(&layer->input);
    if (layer_sets_channels(layer) || layer->side_op == SIDE_MUL)
        return layer_sets_channels(layer);
    const double first = start_channel(plan, 0).bias;
    for (int64_t c = 1; c < min64(view_channels(&layer->output), MOST_SET_CHANNELS); c++)
        if (start_channel(plan, c).bias != first)
            return true;
    return false;
}

layer_plan plan_layer(quantizer *q, int index) {
    ir_layer *layer = &q->program->layers[index];
    layer_plan plan = {
        .q = q,
        .index = index,
        .layer = layer,
        .input = numbers_in_view(q->program, &layer->input),
        .output = numbers_in_view(q->program, &layer->output),
        .input_bits = buffer_bits(q->program, layer->input.buffer),
        .output_bits = buffer_bits(q->program, layer->output.buffer),
        .sum_bits = layer_sum_bits(layer, q->bits),
    };
    layer->fixed = (layer_fixed){.weight_bits = q->bits};
    plan_result(&plan);
    plan_padding(&plan);
    int64_t count = channels_differ(&plan) ? view_channels(&layer->output) : 1;
    layer->fixed.channel_count = count;
    layer->fixed.channels = ARENA_NEW(q->pool, channel_scaling, count);
    plan.channels = ARENA_NEW(q->scratch, channel_plan, count);
    return plan;
}

bool plan_channels(layer_plan *plan) {
    return layer_has_weights(plan->layer) ? plan_weighted_channels(plan)
                                          : plan_plain_channels(plan);
}
