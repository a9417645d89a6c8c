#include "quant/integers/norms.h"

#include "ir/layers/norm.h"

enum { FULL_FACTOR_BITS = MULTIPLIER_BITS - 1, MOST_CHANNEL_SHIFT = 44 };

// A total starts below this, and its terms add less than as much again.
static const double MOST_START = 0x1p61;

// A factor of full length, and the shift that makes it the number.
typedef struct {
    int32_t factor;
    int shift;
} binary_fraction;

static binary_fraction as_fraction(double number, int most_shift) {
    int shift = number == 0 ? 0 : (int)min64(most_shift, FULL_FACTOR_BITS - 1 - ilogb(number));
    const interval factors = interval_around_zero(NORM_MOST_FACTOR);
    return (binary_fraction){(int32_t)lrint(interval_clamp(factors, ldexp(number, shift))), shift};
}

static double sum_unit(const layer_plan *plan) {
    const ir_layer *layer = plan->layer;
    return layer->norm.sum_gain * plan->input.scale *
           (layer_has_matrix(layer) ? plan->q->program->buffers[layer->matrix.buffer].scale
                                    : 1.0 / layer->fixed.sum_weight);
}

static double largest_product_sum(const layer_plan *plan) {
    return ldexp((double)layer_depth(plan->layer), plan->input_bits - 1 + plan->q->bits - 1);
}

// The real size of a value of 1. No input can take a value out of range, and no sum is enlarged.
static double value_unit(const layer_plan *plan) {
    const ir_layer *layer = plan->layer;
    double most = plan->input.scale * swing(plan, &plan->input);
    if (layer_has_matrix(layer))
        most = sum_unit(plan) * fmax(largest_product_sum(plan), NORM_MOST_VALUE);
    if (layer->side_op != SIDE_NONE)
        most -= MASK_FLOOR;
    const double unit = most / (0.999 * NORM_MOST_VALUE);
    return layer_has_divisor_view(layer)
               ? unit
               : fmax(unit, sqrt(ldexp(layer->norm.epsilon, -NORM_SQUARE_SHIFT) / MOST_START));
}

static void fit_values(const layer_plan *plan, double unit) {
    layer_fixed *fixed = &plan->layer->fixed;
    fixed->scaling.shift = NORM_VALUE_SHIFT;
    if (plan->layer->side_op != SIDE_NONE)
        fixed->scaling.side_multiplier =
            (int32_t)lrint(ldexp(plan->side.scale / unit, NORM_VALUE_SHIFT));
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        const double ratio = sum_unit(plan) / channel_in_view(&plan->input, c).boost / unit;
        const binary_fraction found =
            as_fraction(ldexp(ratio, NORM_VALUE_SHIFT), MOST_CHANNEL_SHIFT);
        const int64_t half = (INT64_C(1) << found.shift) >> 1;
        fixed->channels[c] =
            (channel_scaling){half - (int64_t)plan->input.zero_point * fixed->sum_weight,
                              found.factor, found.factor, found.shift};
    }
}

static void fit_mean(const layer_plan *plan) {
    layer_fixed *fixed = &plan->layer->fixed;
    norm_scaling *norm = &fixed->norm;
    const int64_t length = view_channels(&plan->layer->input);
    norm->mean_of_input = fixed->channel_count == 1;
    const double term = ldexp((double)fixed->sum_weight * fixed->channels->multiplier,
                              -fixed->channels->shift - NORM_VALUE_SHIFT);
    const binary_fraction share =
        as_fraction((norm->mean_of_input ? term : 1) / (double)length, NORM_MOST_MEAN_SHIFT);
    norm->mean_factor = share.factor;
    norm->mean_shift = share.shift;
    norm->mean_start = (INT64_C(1) << share.shift) >> 1;
    if (norm->mean_of_input)
        norm->mean_start -= plan->input.zero_point * length * share.factor;
}

// Sets the start of the divisor's total, and yields the real divisor that a total of 1 stands for.
static double fit_divisor(const layer_plan *plan, double unit) {
    const layer_norm *norm = &plan->layer->norm;
    double total_unit = ldexp(unit * unit, NORM_SQUARE_SHIFT), zeros = 0;
    if (layer_has_divisor_view(plan->layer)) {
        const view_numbers over = numbers_in_view(plan->q->program, &norm->over);
        const double term = over.scale / NORM_SQUARED_WEIGHT;
        total_unit = norm->divisor == DIVISOR_SUM ? over.scale / NORM_SUM_FACTOR
                                                  : ldexp(term * term, NORM_SQUARE_SHIFT);
        zeros = (double)over.zero_point * (double)view_channels(&norm->over) * NORM_SUM_FACTOR;
    }
    plan->layer->fixed.norm.divisor_start = llrint(
        interval_clamp(interval_around_zero(MOST_START), norm->epsilon / total_unit) - zeros);
    return norm->divisor == DIVISOR_ROOT ? sqrt(total_unit) : total_unit;
}

bool fit_norm(layer_plan *plan) {
    ir_layer *layer = plan->layer;
    norm_scaling *norm = &layer->fixed.norm;
    layer->fixed.sum_weight = layer_has_sum_weight(layer) ? 1 << NORM_VALUE_SHIFT : 0;
    if (layer_has_matrix(layer) && largest_product_sum(plan) >= ldexp(0.999, plan->sum_bits - 1))
        return refuse_layer(plan, "its sums could overflow the accumulator");
    const double unit = value_unit(plan);
    fit_values(plan, unit);
    if (layer->norm.centre == CENTRE_MEAN)
        fit_mean(plan);
    const bool divides = layer->norm.divisor != DIVISOR_NONE;
    const double gain = layer->real.uniform_gain * unit / plan->line.scale /
                        (divides ? fit_divisor(plan, unit) : 1);
    if (!isfinite(gain))
        return refuse_layer(plan, "one of its constants is NaN or infinite");
    // A gain too large for any shift saturates all results but 0, as the true one would.
    const int most_shift = (1 << (NORM_SHIFT_BITS - 1)) - 1;
    const binary_fraction found = as_fraction(gain, divides ? most_shift : NORM_MOST_SHIFT);
    norm->gain = found.factor;
    norm->shift = (int32_t)max64(found.shift, divides ? -most_shift : 0);
    norm->zero = (int32_t)lrint(2 * plan->line.zero + 1);
    return true;
}
