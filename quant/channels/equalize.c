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

// An offset also serves a channel near zero, if zero is near one end of an 8-bit range.
static bool is_centred(const quantizer *q, const buffer_facts *facts, int64_t slot,
                       const channel_reach *reach) {
    const interval whole = interval_with(facts->seen, 0);
    return reach->centre != 0 ||
           (q->bits == 8 && facts->may_centre &&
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
    if (q->bits == 16)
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
    bool worthwhile = q->bits == 8 && !facts->from_host && !facts->to_host;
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
    if (!facts->period || q->bits == 16 || layer->real.function || !layer_is_bounded(layer))
        return;
    for (int64_t c = 0; c < min64(view_channels(&layer->output), facts->period); c++) {
        int64_t slot = view_channel_element(&layer->output, c) % facts->period;
        double most = bounds.low <= 0 && bounds.high >= 0 ? room(bounds, facts->channels[slot]) : 1;
        powers[slot] = (int)fmin(powers[slot], BOOST_PARTS * log2(fmax(most, 1)));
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
    for (int i = 0; i < program->layer_count; i++)
        respect_bounds(q, &program->layers[i], powers[program->layers[i].output.buffer]);
    bind_boosts(q, powers);
    for (int i = 0; i < program->buffer_count; i++)
        set_channels(q, i, reaches[i], powers[i]);
}
