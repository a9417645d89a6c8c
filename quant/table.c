#include "quant/table.h"

#include "ir/layers/pointwise.h"
#include "ir/layers/requantize.h"

enum { KNOT_SPACING = 1 << TABLE_FRACTION_BITS, PROBES = 4096, EDGE_PROBES = 256, TRIM_ROUNDS = 3 };

static double along(interval range, double share) {
    return range.low + interval_span(range) * share;
}

// The farthest point from `from` towards `to` up to which the function stays finite.
static double finite_reach(const pointwise_function *function, double from, double to) {
    double reached = from;
    for (int i = 1; i <= EDGE_PROBES; i++) {
        double x = from + (to - from) * i / EDGE_PROBES;
        if (!isfinite(pointwise_evaluate(function, x)))
            break;
        reached = x;
    }
    return reached;
}

static double widen_end(const pointwise_function *function, double end, double wider) {
    // Zero is where domains usually end and poles usually are, and the probes could step over it.
    if (end * wider < 0) {
        double near = finite_reach(function, end, 0);
        return near != 0 ? near : finite_reach(function, 0, wider);
    }
    return finite_reach(function, end, wider);
}

interval table_domain(const layer_real *real, interval seen) {
    double margin = interval_span(seen) / 2;
    interval wide = {fmin(fmin(seen.low * 2, seen.low / 2), seen.low - margin),
                     fmax(fmax(seen.high * 2, seen.high / 2), seen.high + margin)};
    if (interval_span(wide) == 0)
        wide = interval_around_zero(1);
    wide = interval_within(wide, (interval){real->low, real->high});
    return (interval){widen_end(real->function, seen.low, wide.low),
                      widen_end(real->function, seen.high, wide.high)};
}

interval table_values(const pointwise_function *function, interval domain) {
    interval values = NO_VALUES;
    for (int i = 0; i <= PROBES; i++) {
        double y = pointwise_evaluate(function, along(domain, (double)i / PROBES));
        if (isfinite(y))
            values = interval_with(values, y);
    }
    return values;
}

// The stored result, before it is rounded. Past the edge of the function's own domain, which the
// outermost knots may cross, it is that of the nearest input that we cover.
static double wanted_result(const table_request *request, double x) {
    double y = pointwise_evaluate(request->function, x);
    if (!isfinite(y))
        y = pointwise_evaluate(request->function, interval_clamp(request->domain, x));
    y = isnan(y) ? 0 : y;
    return interval_clamp(request->output_limits, y / request->output.scale + request->output.zero);
}

// Moves `from` towards `to` for as long as the result does not change.
static double skip_flat(const table_request *request, double from, double to) {
    double level = wanted_result(request, from);
    double reached = from;
    for (int i = 1; i < PROBES; i++) {
        double x = from + (to - from) * i / PROBES;
        if (fabs(wanted_result(request, x) - level) > 1.0 / 16)
            return reached;
        reached = x;
    }
    return from;
}

// The clamp in front of the table stands in for the flat ends, so the knots go where they matter.
static interval trim_domain(const table_request *request) {
    interval domain = request->domain;
    for (int round = 0; round < TRIM_ROUNDS; round++) {
        interval before = domain;
        domain.low = skip_flat(request, domain.low, domain.high);
        domain.high = skip_flat(request, domain.high, domain.low);
        if (interval_span(domain) > interval_span(before) / 8)
            break;
    }
    return domain;
}

// Zero falls on a knot, since so many functions bend there. That takes up to one interval. In a
// domain without zero the ends do, since clamped inputs gather there.
static number_line place_knots(interval domain, double least_scale) {
    double spacing = fmax(interval_span(domain) / (TABLE_KNOTS - 2), least_scale * KNOT_SPACING);
    double start = domain.low / spacing;
    if (domain.low <= 0 && domain.high >= 0)
        start = floor(start);
    return (number_line){spacing / KNOT_SPACING, INT16_MIN - round(KNOT_SPACING * start)};
}

static number_line place_knots_on_grid(const table_request *request) {
    double scale = request->grid_spacing / KNOT_SPACING;
    double first = request->grid_origin +
                   request->grid_spacing *
                       floor((request->domain.low - request->grid_origin) / request->grid_spacing);
    return (number_line){scale, INT16_MIN - first / scale};
}

static double input_at(number_line input, double knot) {
    return input.scale * (INT16_MIN + knot * KNOT_SPACING - input.zero);
}

// On a curve every chord errs to one side, by 2/3 of its sag on average, so knots move by that
// much. The lesser sag of the two sides counts, which keeps corners and flat parts exact.
static double knot_correction(double sag_before, double sag_after) {
    if (sag_before * sag_after <= 0)
        return 0;
    return 2.0 / 3 * (fabs(sag_before) < fabs(sag_after) ? sag_before : sag_after);
}

static const int16_t *make_knots(arena *pool, const table_request *request, number_line input) {
    double exact[TABLE_KNOTS];
    double sag[TABLE_KNOTS + 1] = {0}; // of the interval that ends at each knot
    for (int k = 0; k < TABLE_KNOTS; k++) {
        exact[k] = wanted_result(request, input_at(input, k));
        if (k > 0)
            sag[k] =
                wanted_result(request, input_at(input, k - 0.5)) - (exact[k - 1] + exact[k]) / 2;
    }
    int16_t *knots = ARENA_NEW(pool, int16_t, TABLE_KNOTS);
    for (int k = 0; k < TABLE_KNOTS; k++) {
        double value = request->grid_spacing > 0 ? rint(exact[k])
                                                 : exact[k] + knot_correction(sag[k], sag[k + 1]);
        value = interval_clamp(request->output_limits, value);
        knots[k] = (int16_t)lrint(ldexp(value, 16 - request->activation_bits));
    }
    return knots;
}

static void measure_error(const table_request *request, fitted_table *table) {
    for (int i = 0; i <= PROBES; i++) {
        double x = along(request->seen, (double)i / PROBES);
        double input = interval_clamp((interval){INT16_MIN, TABLE_INPUT_MAX},
                                      x / table->input.scale + table->input.zero);
        int32_t result =
            table_lookup(table->knots, (int32_t)lrint(input), request->activation_bits);
        double error =
            (fabs(result - wanted_result(request, x)) - 1) / interval_span(request->output_limits);
        if (error > table->error) {
            table->error = error;
            table->error_at = x;
        }
    }
}

static double true_result(const table_request *request, double x) {
    return request->model_saturates
               ? wanted_result(request, x)
               : pointwise_evaluate(request->function, x) / request->output.scale +
                     request->output.zero;
}

// Whether the function stays within a level of the result at `end`, from near it to far beyond.
static bool is_flat_beyond(const table_request *request, double end, double other_end) {
    double level = wanted_result(request, end);
    for (int power = -6; power <= 4; power++) {
        double x = interval_clamp(request->possible, end + ldexp(end - other_end, power));
        if (fabs(true_result(request, x) - level) > 1)
            return false;
    }
    return true;
}

fitted_table table_fit(arena *pool, const table_request *asked) {
    table_request possible = *asked;
    if (!(interval_span(asked->domain) < asked->grid_spacing * (TABLE_KNOTS - 2)))
        possible.grid_spacing = 0;
    const table_request *request = &possible;
    fitted_table table = {.input = request->grid_spacing > 0
                                       ? place_knots_on_grid(request)
                                       : place_knots(trim_domain(request), request->least_scale)};
    table.knots = make_knots(pool, request, table.input);
    if (!interval_is_empty(request->seen))
        measure_error(request, &table);
    double first = input_at(table.input, 0), last = input_at(table.input, TABLE_KNOTS - 1);
    table.flat_below = is_flat_beyond(request, first, last);
    table.flat_above = is_flat_beyond(request, last, first);
    return table;
}
