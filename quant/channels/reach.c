#include "quant/channels/reach.h"

#include "base/numbers.h"
#include "base/quantile.h"
#include "ir/layers/evaluate/parallel.h"
#include "ir/layers/views.h"
#include "quant/channels/freedom.h"

// An offset is worth having for a channel that lies this many times its reach from zero. The host's
// tensors have no bias to take it from, and need this many samples to show it.
enum { FAR_FROM_ZERO = 4, SAMPLES_FOR_A_CENTRE = 8 };

// So many of a normalization's channels count as usual, and one this many times as large as huge.
static const double USUAL_CHANNELS = 0.9, HUGE_CONTRAST = 8;

typedef struct {
    const quantizer *q;
    arena *pool;
    interval **natural; // what the writers so far can give each channel
    channel_reach **reaches;
} survey;

static int64_t slots_of(const survey *all, int buffer) {
    return max64(all->q->buffers[buffer].period, 1);
}

static int64_t slot_of(const survey *all, const layer_view *view, int64_t channel) {
    return view_channel_element(view, channel) % slots_of(all, view->buffer);
}

static interval seen_in(const survey *all, int buffer, int64_t slot) {
    const buffer_facts *facts = &all->q->buffers[buffer];
    interval seen = facts->period ? facts->channels[slot] : facts->seen;
    return interval_is_empty(seen) ? (interval){0, 0} : seen;
}

static double distance(interval range, double centre) {
    return fmax(range.high - centre, centre - range.low);
}

static double middle(interval range) {
    return interval_is_empty(range) ? 0 : (range.low + range.high) / 2;
}

static void widen(const survey *all, int buffer, int64_t slot, double centre, double radius) {
    interval *natural = &all->natural[buffer][slot];
    *natural = interval_join(*natural, (interval){centre - radius, centre + radius});
}

static double host_centre(const survey *all, interval seen) {
    bool far = fabs(middle(seen)) > FAR_FROM_ZERO * interval_span(seen);
    return far && all->q->sample_count >= SAMPLES_FOR_A_CENTRE ? middle(seen) : 0;
}

// Nothing says how the host's channels compare, so each may go as far as the farthest.
static void follow_transfer(const survey *all, const layer_view *view) {
    int64_t slots = slots_of(all, view->buffer);
    bool *written = ARENA_NEW(all->pool, bool, slots);
    for (view_run run = view_first_run(view); run.count; view_next_run(&run))
        for (int64_t i = 0; i < min64(run.count, slots); i++)
            written[(run.offset + i * run.stride) % slots] = true;
    double radius = 0;
    for (int64_t slot = 0; slot < slots; slot++) {
        interval seen = seen_in(all, view->buffer, slot);
        radius = written[slot] ? fmax(radius, distance(seen, host_centre(all, seen))) : radius;
    }
    for (int64_t slot = 0; slot < slots; slot++)
        if (written[slot])
            widen(all, view->buffer, slot, host_centre(all, seen_in(all, view->buffer, slot)),
                  radius);
}

typedef struct {
    double centre, radius;
} spread;

static spread natural_of(const survey *all, const layer_view *view, int64_t channel) {
    interval natural = all->natural[view->buffer][slot_of(all, view, channel)];
    return (spread){middle(natural), interval_is_empty(natural) ? 0 : interval_span(natural) / 2};
}

// A pass over a layer's weights, with a task for each output channel or each input channel.
typedef struct {
    const ir_layer *layer;
    int64_t depth, width, group_outputs;
    const spread *inputs;
    spread *sums;
} weight_pass;

static weight_pass start_pass(const ir_layer *layer) {
    int64_t depth = layer_depth(layer), width = depth / layer_taps(layer);
    int64_t groups = view_channels(&layer->input) / width;
    return (weight_pass){layer, depth, width, view_channels(&layer->output) / groups, NULL, NULL};
}

static void sum_channel(const void *context, int64_t channel, void *scratch) {
    (void)scratch;
    const weight_pass *pass = context;
    const float *weights = pass->layer->real.weights + channel * pass->depth;
    const spread *inputs = pass->inputs + channel / pass->group_outputs * pass->width;
    double centre = 0, squares = 0;
    for (int64_t k = 0; k < pass->depth; k += pass->width) {
        for (int64_t j = 0; j < pass->width; j++) {
            centre += weights[k + j] * inputs[j].centre;
            squares += weights[k + j] * inputs[j].radius * (weights[k + j] * inputs[j].radius);
        }
    }
    pass->sums[channel] = (spread){centre, sqrt(squares)};
}

// Of each channel's sum, taking its terms as independent.
static spread *estimate_sums(const survey *all, const ir_layer *layer, int64_t count) {
    spread *sums = ARENA_NEW(all->pool, spread, count);
    if (layer_has_weights(layer)) {
        spread *inputs = ARENA_NEW(all->pool, spread, view_channels(&layer->input));
        for (int64_t c = 0; c < view_channels(&layer->input); c++)
            inputs[c] = natural_of(all, &layer->input, c);
        weight_pass pass = start_pass(layer);
        pass.inputs = inputs;
        pass.sums = sums;
        parallel_run(sum_channel, &pass, count, (double)(count * pass.depth), 0);
        return sums;
    }
    for (int64_t c = 0; c < count; c++) {
        double total = layer_has_matrix(layer) ? 0 : layer_tap_total(layer, c);
        spread input = total != 0 ? natural_of(all, &layer->input, c) : (spread){0, 1};
        sums[c] = (spread){total * input.centre, (total != 0 ? fabs(total) : 1) * input.radius};
    }
    return sums;
}

// Up to one factor on the radius.
static spread estimate_result(const survey *all, const ir_layer *layer, int64_t c, spread sum) {
    if (layer->real.function || layer_normalizes(layer))
        return (spread){0, 1};
    channel_real real = layer_channel(layer, c);
    spread result = {real.gain * sum.centre + real.bias, fabs(real.gain) * sum.radius};
    if (layer->side_op == SIDE_NONE)
        return result;
    spread side = natural_of(all, &layer->side, c);
    side = (spread){side.centre * layer->real.side_gain, side.radius * fabs(layer->real.side_gain)};
    if (layer->side_op == SIDE_ADD)
        return (spread){result.centre + side.centre, result.radius + side.radius};
    double own = fabs(result.centre) + result.radius, other = fabs(side.centre) + side.radius;
    return (spread){0, layer->side_op == SIDE_MUL ? own * other : fmax(own, other)};
}

// A layer that treats a long run of channels alike repeats itself after a period of each buffer.
static int64_t distinct_channels(const survey *all, const ir_layer *layer) {
    const layer_view *views[LAYER_MAX_VIEWS];
    int64_t count = view_channels(&layer->output), repeat = 1;
    for (int v = layer_views(layer, views); v-- > 0 && repeat < count;)
        repeat *= slots_of(all, views[v]->buffer) / gcd64(repeat, slots_of(all, views[v]->buffer));
    return layer_sets_channels(layer) || layer_has_matrix(layer) ? count : min64(count, repeat);
}

static void follow_layer(const survey *all, const ir_layer *layer) {
    const int buffer = layer->output.buffer;
    const int64_t count = distinct_channels(all, layer);
    spread *results = estimate_sums(all, layer, count);
    double factor = 0, farthest = 0;
    for (int64_t c = 0; c < count; c++) {
        interval seen = seen_in(all, buffer, slot_of(all, &layer->output, c));
        spread *result = &results[c];
        *result = estimate_result(all, layer, c, *result);
        if (!(fabs(result->centre) > FAR_FROM_ZERO * distance(seen, result->centre)))
            *result = (spread){0, fabs(result->centre) + result->radius};
        farthest = fmax(farthest, distance(seen, result->centre));
        if (result->radius > 0)
            factor = fmax(factor, distance(seen, result->centre) / result->radius);
    }
    for (int64_t c = 0; c < count; c++) {
        int64_t slot = slot_of(all, &layer->output, c);
        double seen = distance(seen_in(all, buffer, slot), results[c].centre);
        widen(all, buffer, slot, results[c].centre,
              fmax(seen, fmin(factor * results[c].radius, farthest)));
    }
}

static void start_reaches(const survey *all, int buffer) {
    const buffer_facts *facts = &all->q->buffers[buffer];
    for (int64_t slot = 0; slot < slots_of(all, buffer); slot++) {
        interval seen = seen_in(all, buffer, slot), natural = all->natural[buffer][slot];
        natural = interval_join(natural, seen);
        // The host's channels get their reach from their readers.
        double radius =
            facts->from_host && !facts->to_host ? interval_span(seen) : interval_span(natural) / 2;
        double centre = middle(natural);
        if (!facts->period || !facts->may_centre || !(fabs(centre) > FAR_FROM_ZERO * radius))
            centre = 0;
        all->reaches[buffer][slot] =
            (channel_reach){.centre = centre,
                            .seen = distance(seen, centre),
                            .natural = distance(natural, centre),
                            .allowed = facts->to_host ? distance(natural, centre) : INFINITY};
    }
}

// What an error of 1 in a channel of the layer's sum or second operand means for its output.
static double output_weight(const survey *all, const ir_layer *layer, int64_t channel) {
    const channel_reach *reach =
        &all->reaches[layer->output.buffer][slot_of(all, &layer->output, channel)];
    if (layer->real.function || layer_gives_indices(layer))
        return 1;
    return reach->allowed > 0 ? 1 / reach->allowed : 0;
}

// The same for each channel of its input.
static double *input_weights(const survey *all, const ir_layer *layer, int64_t count) {
    double *weights = ARENA_NEW(all->pool, double, count);
    if (!layer_has_weights(layer)) {
        for (int64_t c = 0; c < count; c++)
            weights[c] = fabs(layer_channel(layer, c).gain) * output_weight(all, layer, c);
        return weights;
    }
    const weight_pass pass = start_pass(layer);
    for (int64_t c = 0; c < view_channels(&layer->output); c++) {
        const float *row = layer->real.weights + c * pass.depth;
        double gain = layer_channel(layer, c).gain * output_weight(all, layer, c);
        double *squares = weights + c / pass.group_outputs * pass.width;
        for (int64_t k = 0; k < pass.depth; k += pass.width)
            for (int64_t j = 0; j < pass.width; j++)
                squares[j] += gain * row[k + j] * (gain * row[k + j]);
    }
    for (int64_t c = 0; c < count; c++)
        weights[c] = sqrt(weights[c]);
    return weights;
}

static void limit_operand(const survey *all, const layer_view *view, const double *weights,
                          int64_t count) {
    channel_reach *reaches = all->reaches[view->buffer];
    double sway = 0;
    for (int64_t c = 0; c < count; c++)
        sway = fmax(sway, reaches[slot_of(all, view, c)].seen * weights[c]);
    for (int64_t c = 0; c < count && sway > 0; c++) {
        channel_reach *reach = &reaches[slot_of(all, view, c)];
        reach->allowed = fmin(reach->allowed, weights[c] > 0 ? sway / weights[c] : INFINITY);
    }
}

// A normalization enlarges the rows in which no channel is huge, so the usual channels need their
// digits however much a few others sway it. A mild contrast is not worth a slower sweep for the
// mean.
static void limit_normalized(const survey *all, const layer_view *view) {
    const int64_t count = view_channels(view);
    channel_reach *reaches = all->reaches[view->buffer];
    double *seen = ARENA_NEW(all->pool, double, count), most = 0;
    for (int64_t c = 0; c < count; c++)
        most = fmax(most, seen[c] = reaches[slot_of(all, view, c)].seen);
    const double usual = sorted_quantile(seen, count, USUAL_CHANNELS);
    for (int64_t c = 0; c < count && usual > 0 && most >= HUGE_CONTRAST * usual; c++) {
        channel_reach *reach = &reaches[slot_of(all, view, c)];
        reach->allowed = fmin(reach->allowed, fmax(reach->seen, usual));
    }
}

static bool feeds_narrow_weights(const quantizer *q, int buffer) {
    for (int i = 0; i < q->program->layer_count; i++) {
        const ir_layer *layer = &q->program->layers[i];
        if (layer->input.buffer == buffer && layer_has_weights(layer) &&
            requested_weight_bits(q, i) == 8)
            return true;
    }
    return false;
}

static void limit_operands(const survey *all, const ir_layer *layer) {
    if (layer_takes_own_root(layer) && all->q->buffers[layer->input.buffer].period) {
        limit_normalized(all, &layer->input);
        return;
    }
    int64_t count = distinct_channels(all, layer);
    int64_t inputs = layer_has_weights(layer) ? view_channels(&layer->input) : count;
    if (all->q->buffers[layer->input.buffer].period)
        limit_operand(all, &layer->input, input_weights(all, layer, inputs), inputs);
    // What the second operand gained, the 8-bit weights of its other readers would lose.
    if (layer->side_op == SIDE_NONE ||
        (scales_side_by_channel(all->q, layer) && feeds_narrow_weights(all->q, layer->side.buffer)))
        return;
    double *weights = ARENA_NEW(all->pool, double, count);
    for (int64_t c = 0; c < count; c++)
        weights[c] = output_weight(all, layer, c);
    limit_operand(all, &layer->side, weights, count);
}

// A channel that nothing limits needs no more than the whole buffer has.
static void close_reaches(const survey *all, int buffer) {
    double whole = 0;
    for (int64_t slot = 0; slot < slots_of(all, buffer); slot++)
        whole =
            fmax(whole, all->reaches[buffer][slot].seen + fabs(all->reaches[buffer][slot].centre));
    for (int64_t slot = 0; slot < slots_of(all, buffer); slot++)
        all->reaches[buffer][slot].allowed = fmin(all->reaches[buffer][slot].allowed, whole);
}

channel_reach **find_reaches(const quantizer *q) {
    const layer_program *program = q->program;
    arena pool = {0};
    survey all = {q, &pool, ARENA_NEW(&pool, interval *, program->buffer_count),
                  ARENA_NEW(q->scratch, channel_reach *, program->buffer_count)};
    for (int i = 0; i < program->buffer_count; i++) {
        all.natural[i] = ARENA_NEW(&pool, interval, slots_of(&all, i));
        all.reaches[i] = ARENA_NEW(q->scratch, channel_reach, slots_of(&all, i));
        for (int64_t slot = 0; slot < slots_of(&all, i); slot++)
            all.natural[i][slot] = program->buffers[i].constant ? seen_in(&all, i, 0) : NO_VALUES;
    }
    for (int s = 0; s < program->segment_count; s++)
        for (int i = 0; i < program->segments[s].input_count; i++)
            follow_transfer(&all, &program->segments[s].inputs[i].device);
    for (int i = 0; i < program->layer_count; i++)
        follow_layer(&all, &program->layers[i]);
    for (int i = 0; i < program->buffer_count; i++)
        start_reaches(&all, i);
    for (int i = program->layer_count; i-- > 0;) {
        close_reaches(&all, program->layers[i].output.buffer);
        limit_operands(&all, &program->layers[i]);
    }
    for (int i = 0; i < program->buffer_count; i++)
        close_reaches(&all, i);
    arena_release(&pool);
    return all.reaches;
}
