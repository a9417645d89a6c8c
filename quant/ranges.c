#include "quant/ranges.h"

enum { SEARCH_NOTCHES = 128, SEARCH_ROUNDS = 2 };

static double bin_edge(const buffer_facts *facts, double bin) {
    return facts->seen.low + interval_span(facts->seen) * bin / HISTOGRAM_BINS;
}

static interval percentile_range(const buffer_facts *facts) {
    int64_t total = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++)
        total += facts->histogram[bin];
    int64_t tail = (int64_t)((double)total * (1 - facts->rule.percentile / 100));
    int first = 0;
    int last = HISTOGRAM_BINS - 1;
    for (int64_t cut = 0; first < last && (cut += facts->histogram[first]) <= tail;)
        first++;
    for (int64_t cut = 0; last > first && (cut += facts->histogram[last]) <= tail;)
        last--;
    // A tail that ends short of zero is inside the range anyway.
    return (interval){bin_edge(facts, first), bin_edge(facts, last + 1)};
}

static interval stored_range(interval range, bool symmetric) {
    return symmetric ? interval_around_zero(interval_magnitude(range)) : interval_with(range, 0);
}

// Clipping error is counted bin by bin, and rounding error is taken as uniform.
static double squared_error(const buffer_facts *facts, interval range, int bits) {
    double scale = interval_span(range) / interval_span(signed_range(bits));
    double error = 0;
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        // The outermost bins are known to reach their edges.
        double place = bin == 0 ? 0 : bin + (bin == HISTOGRAM_BINS - 1 ? 1 : 0.5);
        double value = bin_edge(facts, place);
        double clipped = value - interval_clamp(range, value);
        error += (double)facts->histogram[bin] * (clipped * clipped + scale * scale / 12);
    }
    return error;
}

// Searches one end at a time, or both together when the range is symmetric.
static interval least_squares_range(const buffer_facts *facts, int bits, bool symmetric) {
    const interval whole = stored_range(facts->seen, symmetric);
    interval best = whole;
    double least = squared_error(facts, best, bits);
    for (int turn = 0; turn < (symmetric ? 1 : 2 * SEARCH_ROUNDS); turn++) {
        for (int notch = SEARCH_NOTCHES; notch > 0; notch--) {
            interval trial = best;
            if (symmetric || turn % 2 == 0)
                trial.high = whole.high * notch / SEARCH_NOTCHES;
            if (symmetric || turn % 2 == 1)
                trial.low = whole.low * notch / SEARCH_NOTCHES;
            double error = squared_error(facts, trial, bits);
            if (error < least) {
                least = error;
                best = trial;
            }
        }
    }
    return best;
}

// At 16 bits, clipping costs far more than rounding, so a whole bit is kept spare. At 8 bits the
// margin shrinks as samples and values are added, and vanishes at an end that two samples share:
// that is a hard limit, such as white in an image. Boosted channels have a margin of their own.
static double headroom(const quantizer *q, const buffer_facts *facts, double end, double second) {
    const layer_buffer *buffer = &q->program->buffers[facts - q->buffers];
    if (facts->rule.headroom > 0)
        return facts->rule.headroom;
    if (q->bits == 16 || buffer->is_wide)
        return 2;
    const double margin = (buffer->channels ? 0.1 : 0.4) + 2 / sqrt((double)buffer->elements);
    return end == second ? 1 : 1 + margin / sqrt((double)q->sample_count);
}

interval calibrated_range(const quantizer *q, const buffer_facts *facts, bool symmetric) {
    const int bits = buffer_bits(q->program, (int)(facts - q->buffers));
    interval range = facts->seen;
    if (facts->histogram && facts->rule.method == CALIBRATE_PERCENTILE)
        range = percentile_range(facts);
    else if (facts->histogram)
        range = least_squares_range(facts, bits, symmetric);
    // With bits to spare, the sign that no sample showed gets room too.
    range = stored_range(range, symmetric || bits == 16);
    range.low *= headroom(q, facts, facts->seen.low, facts->runners_up.low);
    range.high *= headroom(q, facts, facts->seen.high, facts->runners_up.high);
    return range;
}
