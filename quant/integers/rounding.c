#include "quant/integers/rounding.h"

#include "ir/graph/steps.h"

enum { MOST_THRESHOLDS = 1 << 22 };

static bool goes_by_parity(rt_whole rounding) {
    return rounding == RT_WHOLE_EVEN || rounding == RT_WHOLE_ODD;
}

// The levels that every sum of a channel is a whole multiple of, or 0.
static double unit_of(const layer_plan *plan, const channel_plan *channel) {
    const ir_layer *layer = plan->layer;
    if (channel->adjustable || channel->slope != 1 || layer_has_filter(layer) ||
        (layer_reads_padding(layer) && isfinite(layer->real.pad_value) &&
         layer->real.pad_value != 0))
        return 0;
    const double unit =
        fabs(channel->ratio) * (layer_has_sum_weight(layer) ? layer->fixed.sum_weight : 1);
    if (layer->side_op == SIDE_NONE)
        return unit;
    return layer->side_op == SIDE_ADD && has_given_scale(&plan->side)
               ? common_step(unit, plan->side_ratio)
               : 0;
}

// Whether a value exactly at the threshold of a level, counted from the zero point, reaches it.
static bool tie_rises(rt_whole rounding, int64_t level) {
    if (goes_by_parity(rounding))
        return (level % 2 != 0) == (rounding == RT_WHOLE_ODD);
    return rounding == RT_WHOLE_HALF_UP || rounding == RT_WHOLE_FLOOR;
}

static void centre_channel(const layer_plan *plan, channel_plan *channel, double unit) {
    const layer_scaling *scaling = &plan->layer->fixed.scaling;
    const rt_whole rounding = rounding_of(plan);
    const double below = rounding == RT_WHOLE_FLOOR ? 0 : rounding == RT_WHOLE_CEILING ? 1 : 0.5;
    // A ratio such as a third is whole in float32 as often as not, but is never half.
    const double noise = goes_by_parity(rounding) ? 1e-12 : 1.2e-7;
    double may_rise = 1, may_fall = 1;
    for (int64_t stored = scaling->low + 1; stored <= scaling->high; stored++) {
        const int64_t level = stored - plan->output.zero_point;
        const double at = ((double)level - below - channel->bias) / unit;
        const bool is_tie =
            fabs(at - rint(at)) * unit <= noise * (fabs((double)level) + fabs(channel->bias));
        const double first = is_tie ? rint(at) + !tie_rises(rounding, level) : ceil(at);
        may_rise = fmin(may_rise, first - at);
        may_fall = fmin(may_fall, at - first + 1);
    }
    double move = (may_rise - may_fall) / 2;
    // If the bias has to be a whole number of units, it must round to one that does as well.
    const double hair = goes_by_parity(rounding) ? 0 : tie_rises(rounding, 0) ? 1e-6 : -1e-6;
    const double to_whole = channel->bias / unit - rint(channel->bias / unit - move - hair);
    if (to_whole - hair <= may_rise && to_whole - hair >= -may_fall)
        move = interval_clamp((interval){to_whole - 0.25, to_whole + 0.25}, move);
    channel->bias -= move * unit;
    channel->margin = fmax(fmin(may_rise - move, may_fall + move), 0) * unit;
}

static bool gives_own_integers(const layer_plan *plan) {
    return has_given_scale(&plan->output) && !plan->layer->real.function;
}

void centre_between_thresholds(const layer_plan *plan) {
    const layer_fixed *fixed = &plan->layer->fixed;
    if (!gives_own_integers(plan) ||
        (fixed->scaling.high - fixed->scaling.low) * fixed->channel_count > MOST_THRESHOLDS)
        return;
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        const double unit = unit_of(plan, &plan->channels[c]);
        if (unit > 0)
            centre_channel(plan, &plan->channels[c], unit);
    }
}

static bool meets_ties(const layer_plan *plan) {
    bool meets = false;
    for (int64_t c = 0; c < plan->layer->fixed.channel_count; c++)
        meets |= plan->channels[c].margin < 1e-9;
    return meets && has_given_scale(&plan->input) && plan->q->request->settles_ties;
}

void set_layer_shift(const layer_plan *plan, int shift) {
    layer_scaling *scaling = &plan->layer->fixed.scaling;
    const rt_whole rounding = rounding_of(plan);
    const int64_t one = INT64_C(1) << shift;
    int64_t added = rounding == RT_WHOLE_FLOOR     ? 0
                    : rounding == RT_WHOLE_CEILING ? one - 1
                                                   : one / 2;
    if (shift > 0 && goes_by_parity(rounding) && meets_ties(plan))
        scaling->ties = (plan->output.zero_point % 2 != 0) == (rounding == RT_WHOLE_ODD)
                            ? TIES_TO_EVEN
                            : TIES_TO_ODD;
    if (shift > 0 && (rounding == RT_WHOLE_HALF_DOWN || scaling->ties == TIES_TO_ODD))
        added--;
    scaling->shift = shift;
    scaling->offset = llrint(ldexp(plan->line.zero, shift)) + added;
}
