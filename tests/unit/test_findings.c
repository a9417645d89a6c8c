// What is said of an error analysis beside its headline figure.
#include "quant/accuracy/analysis.h"
#include "tests/unit/unit.h"

#include <string.h>

static bool says(double pooled_db, double median_db, double channel_db, const char *words) {
    arena pool = {0};
    output_error error = {.sqnr_db = pooled_db,
                          .median_db = median_db,
                          .worst_sample_db = median_db,
                          .worst_channel_db = channel_db};
    const error_analysis analysis = {
        .headline_db = pooled_db, .grade_db = output_grade(&error), .outputs = &error};
    const char *weakness = analysis_weakness(&pool, &analysis, (const char *[]){"y"});
    const bool agrees = words ? weakness && strstr(weakness, words) : !weakness;
    arena_release(&pool);
    return agrees;
}

static void a_figure_that_misses_a_bar_is_named_however_near_the_headline(void **state) {
    (void)state;
    assert_true(says(46, 46, 39, "39.0 dB in channel"));
    assert_true(says(42, 38, 41, "38.0 dB on the median sample"));
    assert_true(says(18, 14, 16, "14.0 dB on the median sample"));
}

static void other_figures_are_named_only_if_they_are_low_and_far_below_it(void **state) {
    (void)state;
    assert_true(says(35, 35, 20, "20.0 dB in channel"));
    assert_true(says(35, 35, 30, NULL));
    assert_true(says(80, 80, 50, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_figure_that_misses_a_bar_is_named_however_near_the_headline),
        cmocka_unit_test(other_figures_are_named_only_if_they_are_low_and_far_below_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
