#include "compiler/repair/widths.h"

#include "compiler/repair/attempt.h"

#include <float.h>

enum { ROUNDS = 3 };

static const double MARGIN_DB = 10, ROUND_DB = 9, LEAST_GAIN_DB = 3;

// Unasked, speed is given up only for a result that is poor as a whole.
static double figure_of(const compilation *job) {
    return job->settings.has_goal ? job->analysis->grade_db : job->analysis->headline_db;
}

double search_narrow_noise(const compilation *start, const compilation *job) {
    const double goal_db = job->settings.has_goal ? job->settings.goal_db : POOR_8_BIT_DB;
    double best_db = figure_of(job), best = 0, noise_db = -goal_db - MARGIN_DB;
    if (!compilation_may_widen(job) || job->outlier ||
        (job->settings.quantize.narrow_sqnr > 0 && !job->settings.has_goal))
        return 0;
    if (job->narrow_noise > 0)
        noise_db = fmin(noise_db, 10 * log10(job->narrow_noise) - ROUND_DB);
    // The last round widens all that it can.
    for (int round = 0; round < ROUNDS && best_db < goal_db; round++) {
        compilation changed = *start;
        changed.narrow_noise =
            round + 1 < ROUNDS ? pow(10, (noise_db - round * ROUND_DB) / 10) : DBL_MIN;
        attempt *tried = attempt_run(&changed, NULL);
        const double reached_db = tried->job.analysis ? figure_of(&tried->job) : -INFINITY;
        attempt_discard(tried);
        if (reached_db >= fmin(goal_db, best_db + LEAST_GAIN_DB)) {
            best_db = reached_db;
            best = changed.narrow_noise;
        }
    }
    return best;
}
