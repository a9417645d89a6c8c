#include "quant/integers/scaling.h"

#include "quant/integers/exact.h"
#include "quant/integers/norms.h"
#include "quant/integers/rounding.h"

// Sets all but the bias, and brings an adjustable ratio to exactly what the multiplier gives.
static channel_scaling fit_multiplier(const layer_plan *plan, channel_plan *channel) {
    int layer_shift = plan->layer->fixed.scaling.shift;
    double steeper = fmax(1, fabs(channel->slope));
    double most = floor(MAX_MULTIPLIER / steeper);
    int shift = 0;
    while (shift < plan->sum_bits - 4 &&
           ldexp(fabs(channel->ratio), layer_shift + shift + 1) <= most)
        shift++;
    double exact = ldexp(channel->ratio, layer_shift + shift);
    if (channel->adjustable && most >= 1) {
        exact = fmin(ceil(exact), fmax(exact, most));
        channel->ratio = ldexp(exact, -layer_shift - shift);
    }
    int32_t plain = (int32_t)lrint(exact);
    int32_t sloped = (int32_t)lrint(exact * channel->slope);
    return (channel_scaling){
        .multiplier = exact < 0 ? sloped : plain,
        .negative_multiplier = exact < 0 ? plain : sloped,
        .shift = shift,
    };
}

// `bias` is in units of the sum. This is also the proof that no sum overflows.
static bool set_bias(const layer_plan *plan, channel_scaling *channel, double bias,
                     double weight_sum, double weight_magnitude) {
    bias = rint(bias) - plan->input.zero_point * weight_sum;
    bias += channel->shift ? ldexp(1, channel->shift - 1) : 0;
    if (!(fabs(bias) + ldexp(weight_magnitude, plan->input_bits - 1) <
          ldexp(1, plan->sum_bits - 1)))
        return refuse_layer(plan, "its sums could overflow the accumulator");
    channel->bias = (int64_t)bias;
    return true;
}

static channel_scaling take_exact_fit(channel_plan *channel, const exact_fit *fit) {
    channel->ratio /= (double)fit->multiple;
    return (channel_scaling){0, fit->multiplier, fit->multiplier, fit->shift};
}

static bool fit_channels(layer_plan *plan) {
    layer_fixed *fixed = &plan->layer->fixed;
    int shift = 0;
    centre_between_thresholds(plan);
    const exact_fit *fits = choose_exact_fits(plan, &shift);
    if (!fits)
        refine_given_units(plan);
    shift = fits ? shift : choose_layer_shift(plan);
    if (shift < 0)
        return refuse_layer(plan,
                            "the range of its result is too small beside those of its operands");
    set_layer_shift(plan, shift);
    fixed->scaling.side_multiplier = (int32_t)lrint(ldexp(plan->side_ratio, shift));
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        fixed->channels[c] = fits && fits[c].multiple ? take_exact_fit(&plan->channels[c], &fits[c])
                                                      : fit_multiplier(plan, &plan->channels[c]);
        if (plan->weights)
            plan->weights[c].factor /= plan->channels[c].ratio;
    }
    if (plan->weights)
        round_weights(plan->q, plan->index, plan->weights, plan->has_given_weights);
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        const channel_plan *channel = &plan->channels[c];
        const weight_rounding *weights = plan->weights ? &plan->weights[c] : NULL;
        double bias = channel->bias == 0 ? 0 : channel->bias / channel->ratio;
        if (!(weights ? set_bias(plan, &fixed->channels[c], bias + weights->lost,
                                 (double)weights->sum, (double)weights->magnitude)
                      : set_bias(plan, &fixed->channels[c], bias, plan->weight_sum,
                                 plan->weight_magnitude)))
            return false;
    }
    return true;
}

// Under SIDE_MUL the side takes the multiplier's place, so the scale goes through sum_weight.
static bool fit_product(layer_plan *plan) {
    ir_layer *layer = plan->layer;
    layer_fixed *fixed = &layer->fixed;
    double per_real = plan->side_ratio; // levels in a main term of 1 times one unit of the side
    double ratio = layer_channel(layer, 0).gain * plan->input.scale * per_real;
    double taps = (double)layer_taps(layer);
    double bias = 0;
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        channel_real channel = layer_channel(layer, c);
        if (channel.gain != layer_channel(layer, 0).gain || channel.slope != 1)
            return refuse_layer(plan,
                                "a product cannot also have a slope, or a gain for each channel");
        bias = fmax(bias, fabs(channel.bias * per_real));
    }
    double reach = fabs(ratio) * taps * swing(plan, &plan->input) + bias;
    if (!isfinite(reach))
        return refuse_layer(plan, "one of its constants is NaN or infinite");
    double most = fmin(fmin(MAX_MULTIPLIER / fabs(ratio), sum_budget(plan) / reach), 0x1p58);
    if (most < 1)
        return refuse_layer(plan,
                            "the range of its result is too small beside those of its operands");
    int total = ilogb(most);
    // Saturating is harmless once a side of 1 takes the result out of range.
    double narrow = ldexp(0.999, NARROWED_BITS - 1) / fmin(reach, plan->reach);
    narrow = fmin(narrow, ldexp(1, OFFSET_BITS - 1) / (fabs(plan->line.zero) + 1));
    set_layer_shift(plan, (int)clamp64(ilogb(narrow), 0, min64(total, MAX_LAYER_SHIFT)));
    total = (int)min64(total, fixed->scaling.shift + plan->sum_bits - 4);
    fixed->sum_weight = (int32_t)lrint(ldexp(ratio, total));
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        fixed->channels[c].shift = total - fixed->scaling.shift;
        if (!set_bias(plan, &fixed->channels[c],
                      ldexp(layer_channel(layer, c).bias * per_real, total),
                      fixed->sum_weight * taps, fabs(fixed->sum_weight * taps)))
            return false;
    }
    return true;
}

static void fit_side_channels(const layer_plan *plan) {
    layer_fixed *fixed = &plan->layer->fixed;
    const double unit = ldexp(plan->side_ratio / plan->most_side_boost, fixed->scaling.shift) /
                        SIDE_BY_CHANNEL_FACTOR;
    for (int64_t c = 0; c < fixed->channel_count; c++)
        fixed->channels[c].negative_multiplier = (int32_t)lrint(
            interval_clamp(interval_around_zero(MAX_MULTIPLIER), unit * side_boost(plan, c)));
}

bool assign_layer_numbers(quantizer *q, int index) {
    layer_plan plan = plan_layer(q, index);
    const char *problem = layer_width_problem(plan.layer, q->bits);
    if (problem)
        return refuse_layer(&plan, problem);
    if (layer_normalizes(plan.layer))
        return fit_norm(&plan);
    if (plan.layer->side_op == SIDE_MUL)
        return fit_product(&plan);
    if (!plan_channels(&plan) || !fit_channels(&plan))
        return false;
    if (plan.layer->fixed.scaling.side_by_channel)
        fit_side_channels(&plan);
    return true;
}
