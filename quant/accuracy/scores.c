#include "quant/accuracy/scores.h"

#include "base/numbers.h"
#include "base/quantile.h"
#include "ir/graph/model.h"
#include "runtime/graph/functions.h"

// A channel with fewer values that differ has no spread to speak of.
enum { LEAST_VARIED = 8, FEW_ELEMENTS = 16 };

// A probability counts as at least this large, since nobody reads the digits of one near zero.
static const double LEAST_PROBABILITY = 0.05;
// A channel that varies less than this, beside its mean or the largest channel, is dead.
static const double FLOAT_RESOLUTION = 1e-5, DEAD_RATIO = 1e-12;
static const double WORST_SAMPLE_ALLOWANCE_DB = 10;

// Sums are taken from the channel's first value, so that a large mean does not swamp them.
typedef struct {
    double first, sum, squares, noise;
    interval seen;
    int64_t count, varied;
} channel_tally;

typedef struct {
    int axis;
    int64_t count; // 0 if the axis is not judged
    channel_tally *channels;
} axis_tally;

typedef struct {
    bool is_judged, may_hold_probabilities;
    int64_t compared, elements;
    energy *samples;
    int64_t *numbers;   // of those samples
    axis_tally axes[2]; // channels come first or last, and nothing says which
} output_tally;

struct scorecard {
    int output_count;
    output_tally *outputs;
};

bool output_is_judged(const rt_graph *graph, int output) {
    const rt_tensor *tensor = graph_tensor(graph, graph->outputs[output]);
    return rt_type_is_float(tensor->type) && rt_shape_is_known(tensor);
}

// For each value, whether it comes from a Sigmoid, a Softmax or the like with no weights between.
static bool *find_probabilities(arena *pool, const rt_graph *graph) {
    bool *marked = ARENA_NEW(pool, bool, graph->value_count);
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        const int64_t function = node->attributes.function;
        bool makes = node->op == RT_OP_SOFTMAX ||
                     (node->op == RT_OP_UNARY &&
                      (function == RT_UNARY_SIGMOID || function == RT_UNARY_HARD_SIGMOID ||
                       function == RT_UNARY_EXP));
        for (int i = 0; i < node->input_count && graph_node_macs(graph, node) == 0; i++)
            makes |= node->inputs[i] != RT_NO_VALUE && marked[node->inputs[i]];
        for (int b = 0; b < COUNT_OF(node->bodies) && node->bodies[b]; b++) {
            const bool *inner = find_probabilities(pool, node->bodies[b]);
            for (int i = 0; i < node->bodies[b]->output_count; i++)
                makes |= inner[node->bodies[b]->outputs[i]];
        }
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i] != RT_NO_VALUE)
                marked[node->outputs[i]] = makes;
    }
    return marked;
}

static axis_tally start_axis(arena *pool, const rt_tensor *shape, int axis) {
    return (axis_tally){axis, shape->dims[axis], ARENA_NEW(pool, channel_tally, shape->dims[axis])};
}

scorecard *scorecard_start(arena *pool, const rt_graph *graph, int64_t most_samples) {
    scorecard *card = ARENA_NEW(pool, scorecard, 1);
    *card = (scorecard){graph->output_count, ARENA_NEW(pool, output_tally, graph->output_count)};
    const bool *probabilities = find_probabilities(pool, graph);
    for (int i = 0; i < graph->output_count; i++) {
        output_tally *tally = &card->outputs[i];
        const rt_tensor *shape = graph_tensor(graph, graph->outputs[i]);
        tally->may_hold_probabilities = probabilities[graph->outputs[i]];
        tally->samples = ARENA_NEW(pool, energy, most_samples);
        tally->numbers = ARENA_NEW(pool, int64_t, most_samples);
        tally->is_judged = output_is_judged(graph, i);
        if (!tally->is_judged || shape->rank == 0)
            continue;
        tally->axes[0] = start_axis(pool, shape, shape->rank > 1);
        if (shape->rank > 2 && shape->dims[shape->rank - 1] > 1)
            tally->axes[1] = start_axis(pool, shape, shape->rank - 1);
    }
    return card;
}

static void add_to_channel(channel_tally *channel, double wanted, double error) {
    if (channel->count++ == 0)
        *channel = (channel_tally){.first = wanted, .seen = NO_VALUES, .count = 1};
    double moved = wanted - channel->first;
    channel->sum += moved;
    channel->squares += moved * moved;
    channel->noise += error * error;
    channel->seen = interval_with(channel->seen, wanted);
    channel->varied += wanted != 0 && (moved != 0 || channel->count == 1);
}

// Values that are not finite in the real model, and the same in the other, are no error.
static void add_output(output_tally *tally, const rt_tensor *real, const rt_tensor *fixed) {
    energy *sums = &tally->samples[tally->compared++];
    const axis_tally *first = &tally->axes[0], *last = &tally->axes[1];
    const int64_t run = first->count ? rt_elements_between(real, first->axis + 1, real->rank) : 1;
    tally->elements = rt_elements(real);
    for (int64_t i = 0; i < tally->elements; i++) {
        double wanted = rt_get_real(real, i), got = rt_get_real(fixed, i);
        if (!isfinite(wanted) && (wanted == got || (isnan(wanted) && isnan(got))))
            continue;
        add_pair(sums, wanted, got);
        if (first->count)
            add_to_channel(&first->channels[i / run % first->count], wanted, wanted - got);
        if (last->count)
            add_to_channel(&last->channels[i % last->count], wanted, wanted - got);
    }
}

void scorecard_add(scorecard *card, int64_t sample, const rt_tensor *wanted, const rt_tensor *got) {
    for (int i = 0; i < card->output_count; i++) {
        if (!rt_same_shape(&wanted[i], &got[i]))
            continue;
        card->outputs[i].numbers[card->outputs[i].compared] = sample;
        add_output(&card->outputs[i], &wanted[i], &got[i]);
    }
}

static bool is_probability(const output_tally *tally, const channel_tally *channel) {
    return tally->may_hold_probabilities && channel->seen.low >= 0 && channel->seen.high <= 1;
}

// In one sample.
static double least_signal(const output_tally *tally) {
    bool all = tally->axes[0].count > 0;
    for (int64_t c = 0; c < tally->axes[0].count; c++)
        all &= is_probability(tally, &tally->axes[0].channels[c]);
    return all ? LEAST_PROBABILITY * LEAST_PROBABILITY : 0;
}

// A sample whose output happens to be near zero is measured against the typical one. With many
// elements that is no accident, and only near silence is excused.
static void judge_samples(const output_tally *tally, output_error *error) {
    arena scratch = {0};
    double *figures = ARENA_NEW(&scratch, double, tally->compared);
    energy pooled = {0};
    for (int64_t i = 0; i < tally->compared; i++) {
        figures[i] = tally->samples[i].signal;
        pooled.signal += tally->samples[i].signal;
        pooled.noise += tally->samples[i].noise;
    }
    error->pooled = pooled;
    error->sqnr_db = decibels(pooled);
    double typical = sorted_quantile(figures, tally->compared, 0.5);
    double least =
        fmax(least_signal(tally), tally->elements < FEW_ELEMENTS ? typical : typical / 100);
    for (int64_t i = 0; i < tally->compared; i++) {
        double signal = fmax(tally->samples[i].signal, least);
        figures[i] =
            decibels((energy){signal > 0 ? signal : pooled.signal, tally->samples[i].noise});
        if (figures[i] < error->worst_sample_db) {
            error->worst_sample_db = figures[i];
            error->worst_sample = tally->numbers[i];
        }
    }
    error->median_db = sorted_quantile(figures, tally->compared, 0.5);
    arena_release(&scratch);
}

static double variance_of(const channel_tally *channel) {
    double mean = channel->sum / (double)channel->count;
    return channel->squares / (double)channel->count - mean * mean;
}

static void judge_channels(const output_tally *tally, const axis_tally *along,
                           output_error *error) {
    double largest = 0;
    for (int64_t c = 0; c < along->count; c++)
        largest = fmax(largest, interval_magnitude(along->channels[c].seen));
    for (int64_t c = 0; c < along->count; c++) {
        const channel_tally *channel = &along->channels[c];
        if (channel->varied < LEAST_VARIED)
            continue;
        double spread = sqrt(fmax(variance_of(channel), 0));
        if (is_probability(tally, channel))
            spread = fmax(spread, LEAST_PROBABILITY);
        if (spread <
            fmax(DEAD_RATIO * largest, FLOAT_RESOLUTION * interval_magnitude(channel->seen)))
            continue;
        double figure =
            decibels((energy){spread * spread * (double)channel->count, channel->noise});
        if (figure < error->worst_channel_db) {
            error->worst_channel_db = figure;
            error->channel_axis = along->axis;
            error->worst_channel = c;
        }
    }
}

output_error *scorecard_finish(arena *pool, const scorecard *card) {
    output_error *errors = ARENA_NEW(pool, output_error, card->output_count);
    for (int i = 0; i < card->output_count; i++) {
        const output_tally *tally = &card->outputs[i];
        errors[i] = (output_error){.is_judged = tally->is_judged,
                                   .compared = tally->compared,
                                   .sqnr_db = EXACT_DB,
                                   .median_db = EXACT_DB,
                                   .worst_sample_db = EXACT_DB,
                                   .worst_channel_db = EXACT_DB};
        if (tally->compared)
            judge_samples(tally, &errors[i]);
        for (int axis = 0; axis < COUNT_OF(tally->axes); axis++)
            judge_channels(tally, &tally->axes[axis], &errors[i]);
    }
    return errors;
}

double output_grade(const output_error *error) {
    return fmin(fmin(error->sqnr_db, error->median_db),
                fmin(error->worst_sample_db + WORST_SAMPLE_ALLOWANCE_DB, error->worst_channel_db));
}
