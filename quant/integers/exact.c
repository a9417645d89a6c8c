#include "quant/integers/exact.h"

enum { MULTIPLES_TRIED = 128, MOST_SHIFT = 24 };

typedef struct {
    double ratio; // levels in one unit of the model's own sum
    double bias;  // in those units
    double reach; // of the results, in levels from the zero point
    int64_t room; // the largest multiple that fits
} exact_request;

static exact_fit try_fit(const exact_request *request, int layer_shift, int64_t multiple,
                         int shift) {
    const double unit = request->ratio / (double)multiple;
    const double exact = ldexp(unit, layer_shift + shift), multiplier = rint(exact);
    const double bias = request->bias * (double)multiple;
    if (multiplier >= ldexp(1, MULTIPLIER_BITS - 1) ||
        ldexp(request->reach, layer_shift) >= ldexp(multiplier, NARROWED_BITS - 1))
        return (exact_fit){.error = INFINITY};
    const double shifted_out = shift > 0 ? ldexp(1, shift - 1) : 0;
    return (exact_fit){multiple, (int32_t)multiplier, shift,
                       fabs(multiplier / exact - 1) * request->reach +
                           (fabs(bias - rint(bias)) + shifted_out) * unit};
}

static exact_fit fit_exactly(const exact_request *request, int layer_shift) {
    const double least = ldexp(request->ratio, layer_shift + 1 - MULTIPLIER_BITS);
    const int64_t first = (int64_t)fmin(fmax(least, 1), (double)request->room);
    exact_fit best = {.error = INFINITY};
    for (int64_t multiple = first; multiple <= min64(request->room, first + MULTIPLES_TRIED);
         multiple++) {
        for (int shift = 0; shift <= MOST_SHIFT; shift++) {
            const exact_fit fit = try_fit(request, layer_shift, multiple, shift);
            best = fit.error < best.error ? fit : best;
        }
    }
    return best;
}

static bool keeps_given_integers(const layer_plan *plan) {
    bool keeps =
        plan->has_given_weights && has_given_scale(&plan->output) && !plan->layer->real.function;
    for (int64_t c = 0; c < plan->layer->fixed.channel_count; c++)
        keeps &= plan->channels[c].slope == 1;
    return keeps;
}

static exact_request request_exact(const layer_plan *plan, const channel_plan *channel, int bits) {
    double room =
        fmin(signed_range(bits).high / fmax(channel->largest_weight, 1),
             fmin(sum_budget(plan) / channel->reach, bias_budget(plan) / fabs(channel->bias)) *
                 channel->ratio);
    return (exact_request){channel->ratio, channel->bias / channel->ratio,
                           fmin(plan->reach, channel->reach + fabs(channel->bias)),
                           (int64_t)fmax(room, 1)};
}

// For weights of so many bits. Yields by how many levels an error passes its margin, at most.
static double fit_all_exactly(const layer_plan *plan, int bits, int *layer_shift, exact_fit *fits) {
    enum { LEAST_MULTIPLES = 32 };
    const int64_t count = plan->layer->fixed.channel_count;
    layer_plan finer = *plan;
    finer.channels =
        arena_copy(plan->q->scratch, plan->channels, (size_t)count, sizeof(channel_plan));
    for (int64_t c = 0; c < count; c++)
        if (!finer.channels[c].adjustable)
            finer.channels[c].ratio /= (double)clamp64(
                request_exact(plan, &plan->channels[c], bits).room / 2, 1, LEAST_MULTIPLES);
    *layer_shift = choose_layer_shift(&finer);
    double error = *layer_shift < 0 ? INFINITY : 0;
    for (int64_t c = 0; c < count && *layer_shift >= 0; c++) {
        if (plan->channels[c].adjustable)
            continue;
        const exact_request request = request_exact(plan, &plan->channels[c], bits);
        fits[c] = fit_exactly(&request, *layer_shift);
        error = fmax(error, fits[c].error - plan->channels[c].margin);
    }
    return error;
}

const exact_fit *choose_exact_fits(const layer_plan *plan, int *layer_shift) {
    if (!keeps_given_integers(plan))
        return NULL;
    layer_fixed *fixed = &plan->layer->fixed;
    exact_fit *fits = ARENA_NEW(plan->q->scratch, exact_fit, fixed->channel_count);
    const int allowed = requested_weight_bits(plan->q, plan->index);
    double error = fit_all_exactly(plan, fixed->weight_bits, layer_shift, fits);
    if (error > 0 && allowed > fixed->weight_bits) {
        error = fit_all_exactly(plan, allowed, layer_shift, fits);
        fixed->weight_bits = allowed;
    }
    return isfinite(error) ? fits : NULL;
}

static bool has_coarse_bias(const layer_plan *plan, const channel_plan *channel) {
    const double unit =
        channel->ratio / (double)request_exact(plan, channel, plan->layer->fixed.weight_bits).room;
    return !channel->adjustable && fabs(remainder(channel->bias, channel->ratio)) > 0.5 && unit > 1;
}

void refine_given_units(const layer_plan *plan) {
    const double fine_enough = 1.0 / 64;
    layer_fixed *fixed = &plan->layer->fixed;
    if (!plan->has_given_weights)
        return;
    for (int64_t c = 0; c < fixed->channel_count; c++)
        if (has_coarse_bias(plan, &plan->channels[c]))
            fixed->weight_bits = requested_weight_bits(plan->q, plan->index);
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        channel_plan *channel = &plan->channels[c];
        const int64_t room = request_exact(plan, channel, fixed->weight_bits).room;
        for (int64_t multiple = 2;
             multiple <= room && !channel->adjustable && channel->ratio > fine_enough;
             multiple *= 2)
            channel->ratio /= 2;
    }
}
