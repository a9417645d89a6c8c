#include "quant/channels/equalize.h"

#include "base/numbers.h"
#include "quant/channels/freedom.h"
#include "quant/channels/reach.h"

// A channel's range is less certain than its buffer's, so at 16 bits it keeps another bit spare.
// Smaller gains than the least are not worth a port's losing its one scale.
static const double SPARE_FACTOR = 2, LEAST_GAIN = 2, MOST_BOOST = 0x1p50;

// The largest factor that keeps a channel inside a range.
static double room(interval whole, interval channel) {
    double factor = INFINITY;
    if (channel.high > 0)
        factor = whole.high / channel.high;
    if (channel.low < 0)
        factor = fmin(factor, whole.low / channel.low);
    return factor;
}

static bool is_narrow(const quantizer *q, const buffer_facts *facts) {
    return buffer_bits(q->program, (int)(facts - q->buffers)) == 8;
}

// An offset also serves a channel near zero, if zero is near one end of an 8-bit range.
static bool is_centred(const quantizer *q, const buffer_facts *facts, int64_t slot,
                       const channel_reach *reach) {
    const interval whole = interval_with(facts->seen, 0);
    return reach->centre != 0 ||
           (is_narrow(q, facts) && facts->may_centre &&
            4 * room(whole, facts->channels[slot]) * reach->seen < interval_span(whole));
}

// At 16 bits a channel gets no finer steps than its readers need. At 8 bits it gets nearly all
// that it can bear, but not quite, since what it gains its readers' weights lose.
static double wanted_boost(const quantizer *q, const buffer_facts *facts, int64_t slot,
                           const channel_reach *reach) {
    const interval whole = interval_with(facts->seen, 0);
    const bool centred = is_centred(q, facts, slot, reach);
    const double size = centred ? interval_span(whole) / 2 : interval_magnitude(whole);
    if (!(reach->allowed > 0))
        return 1;
    if (!is_narrow(q, facts))
        return size / (SPARE_FACTOR * fmax(reach->seen, reach->allowed));
    const double seen = centred ? reach->seen : size / room(whole, facts->channels[slot]);
    if (facts->to_host || facts->from_host)
        return size / fmax(seen, reach->allowed);
    const double own = fmax(seen, reach->natural);
    return own > 0 ? size / fmax(own, pow(own, 0.8) * pow(reach->allowed, 0.2)) : 1;
}

static int *wanted_powers(const quantizer *q, int index, const channel_reach *reaches) {
    const buffer_facts *facts = &q->buffers[index];
    int *powers = ARENA_NEW(q->scratch, int, facts->period);
    bool worthwhile = is_narrow(q, facts) && !facts->from_host && !facts->to_host;
    for (int64_t c = 0; c < facts->period; c++) {
        double boost = wanted_boost(q, facts, c, &reaches[c]);
        powers[c] = boost > 1 ? (int)(BOOST_PARTS * log2(fmin(boost, MOST_BOOST))) : 0;
        worthwhile |= boost >= LEAST_GAIN;
    }
    return worthwhile ? powers : ARENA_NEW(q->scratch, int, facts->period);
}

// A boosted channel must still stay inside its layer's clamp.
static void respect_bounds(const quantizer *q, const ir_layer *layer, int *powers) {
    const buffer_facts *facts = &q->buffers[layer->output.buffer];
    const interval bounds = {layer->real.low, layer->real.high};
    if (!facts->period || !is_narrow(q, facts) || layer->real.function || !layer_is_bounded(layer))
        return;
    for (int64_t c = 0; c < min64(view_channels(&layer->output), facts->period); c++) {
        int64_t slot = view_channel_element(&layer->output, c) % facts->period;
        double most = bounds.low <= 0 && bounds.high >= 0 ? room(bounds, facts->channels[slot]) : 1;
        powers[slot] = (int)fmin(powers[slot], BOOST_PARTS * log2(fmax(most, 1)));
    }
}

// The span of the integers of one of a view's channels, in real numbers.
static double span_of(const quantizer *q, int *const *powers, const layer_view *view,
                      int64_t channel) {
    const buffer_facts *facts = &q->buffers[view->buffer];
    const int power =
        facts->period ? powers[view->buffer][view_channel_element(view, channel) % facts->period]
                      : 0;
    return interval_span(interval_with(facts->seen, 0)) * exp2(-(double)power / BOOST_PARTS);
}

// The most that one of a result's terms can span.
static double widest_term(const quantizer *q, int *const *powers, const ir_layer *layer,
                          const double *inputs, int64_t channel) {
    double widest = inputs[layer_has_weights(layer) ? 0 : channel];
    if (layer_has_weights(layer)) {
        const int64_t depth = layer_depth(layer), width = depth / layer_taps(layer);
        const int64_t group_outputs =
            view_channels(&layer->output) / (view_channels(&layer->input) / width);
        const float *weights = layer->real.weights + channel * depth;
        inputs += channel / group_outputs * width;
        widest = 0;
        for (int64_t k = 0; k < depth; k += width)
            for (int64_t j = 0; j < width; j++)
                widest = fabsf(weights[k + j]) * inputs[j] > widest
                             ? fabsf(weights[k + j]) * inputs[j]
                             : widest;
    }
    widest *= fabs(layer_channel(layer, channel).gain);
    return layer->side_op == SIDE_ADD ? fmax(widest, fabs(layer->real.side_gain) *
                                                         span_of(q, powers, &layer->side, channel))
                                      : widest;
}

// A channel that the samples left constant could take any boost. But steps far finer than its
// operands' hold nothing, and its huge multiplier would coarsen those of its whole layer.
static void respect_input_steps(const quantizer *q, const ir_layer *layer, int *const *powers) {
    const double most_steps_for_one = 64;
    const buffer_facts *facts = &q->buffers[layer->output.buffer];
    if (!facts->period || !is_narrow(q, facts) || layer->real.function || layer_has_matrix(layer) ||
        layer->side_op == SIDE_MUL)
        return;
    const int64_t count = min64(view_channels(&layer->output), facts->period);
    const int64_t input_count = layer_has_weights(layer) ? view_channels(&layer->input) : count;
    double *inputs = ARENA_NEW(q->scratch, double, input_count);
    for (int64_t c = 0; c < input_count; c++)
        inputs[c] = span_of(q, powers, &layer->input, c);
    for (int64_t c = 0; c < count; c++) {
        int *power =
            &powers[layer->output.buffer][view_channel_element(&layer->output, c) % facts->period];
        const double most = most_steps_for_one * interval_span(interval_with(facts->seen, 0)) /
                            widest_term(q, powers, layer, inputs, c);
        *power = (int)fmin(*power, BOOST_PARTS * log2(fmax(most, 1)));
    }
}

// A channel with an offset is stored about the middle of its buffer's range.
static void set_channels(const quantizer *q, int index, const channel_reach *reaches,
                         const int *powers) {
    const buffer_facts *facts = &q->buffers[index];
    const interval whole = interval_with(facts->seen, 0);
    bool boosted = false;
    for (int64_t c = 0; c < facts->period; c++)
        boosted |= powers[c] > 0;
    if (!boosted)
        return;
    rt_channel *channels = ARENA_NEW(q->pool, rt_channel, facts->period);
    for (int64_t c = 0; c < facts->period; c++) {
        channels[c].boost = exp2((double)powers[c] / BOOST_PARTS);
        if (powers[c] > 0 && is_centred(q, facts, c, &reaches[c]))
            channels[c].centre =
                reaches[c].centre - (whole.low + whole.high) / 2 / channels[c].boost;
    }
    q->program->buffers[index].channels = channels;
    q->program->buffers[index].period = facts->period;
}

void equalize(quantizer *q) {
    const layer_program *program = q->program;
    channel_reach **reaches = find_reaches(q);
    int **powers = ARENA_NEW(q->scratch, int *, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        powers[i] = wanted_powers(q, i, reaches[i]);
    for (int i = 0; i < program->layer_count; i++) {
        respect_bounds(q, &program->layers[i], powers[program->layers[i].output.buffer]);
        respect_input_steps(q, &program->layers[i], powers);
    }
    bind_boosts(q, powers);
    for (int i = 0; i < program->buffer_count; i++)
        set_channels(q, i, reaches[i], powers[i]);
}
