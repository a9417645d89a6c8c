#include "compiler/repair/advice.h"

#include "compiler/repair/search.h"

// A setting is worth telling of if it gains this much.
static const double LEAST_GAIN_DB = 3;
// In multiplications: beyond this, only the likeliest setting is tried.
static const double MOST_WORK = 3e9;

static bool try_settings(const compilation *changed, compilation *job, const char *change) {
    attempt *tried = attempt_run(changed, NULL);
    const bool helps = tried->grade_db >= job->analysis->grade_db + LEAST_GAIN_DB;
    if (helps)
        diag_note(job->log,
                  "tried on these samples: %s, the lowest figure rises from %.1f to %.1f dB",
                  change, job->analysis->grade_db, tried->grade_db);
    attempt_discard(tried);
    return helps;
}

static void try_more_bits(const compilation *start, compilation *job) {
    compilation changed = *start;
    diag quiet = {0};
    const bool is_int8 = start->core.activation_bits == 8;
    changed.log = &quiet;
    changed.settings.quantize.activation_bits = changed.settings.quantize.weight_bits = 16;
    changed.settings.quantize.layer_count = 0;
    changed.narrow_noise = 0;
    if (stage_target(&changed))
        try_settings(&changed, job,
                     is_int8 ? "with --precision int16" : "with int16 weights throughout");
}

static void try_methods(const compilation *start, compilation *job) {
    for (calibration_method method = CALIBRATE_MIN_MAX; calibration_method_names[method];
         method++) {
        compilation changed = *start;
        changed.settings.quantize.rule.method = method;
        if (method != start->settings.quantize.rule.method)
            try_settings(&changed, job,
                         arena_format(job->pool, "with --calib-method %s",
                                      calibration_method_names[method]));
    }
}

// It lets products go to the host, which the default does not.
static void try_insisting(const compilation *start, compilation *job, double goal_db) {
    arena scratch = {0};
    repair_result result = search_repairs(&scratch, start, job, (repair_goal){goal_db, true});
    if (result.repairs && result.reached_db >= goal_db)
        diag_note(job->log,
                  "tried on these samples: with --min-sqnr %g, which trades speed for accuracy, "
                  "the lowest figure rises from %.1f to %.1f dB",
                  goal_db, job->analysis->grade_db, result.reached_db);
    arena_release(&scratch);
}

void advise_on_settings(const compilation *start, compilation *job) {
    const layer_program *program = job->parts.program;
    compilation changed = *start;
    changed.left_out = job->outlier;
    if (job->outlier &&
        try_settings(&changed, job,
                     arena_format(job->pool, "without %s",
                                  samples_label(job->samples, job->pool, job->outlier - 1))))
        return;
    if (program_is_narrow(program))
        try_more_bits(start, job);
    if (program_work(program) * (double)samples_count(job->samples) > MOST_WORK)
        return;
    changed = *start;
    changed.settings.quantize.tensor_count = 0;
    if (start->settings.quantize.tensor_count > 0)
        try_settings(&changed, job, "without the config file's 'tensors'");
    try_methods(start, job);
    if (!start->settings.has_goal)
        try_insisting(start, job, program_is_narrow(program) ? 2 * POOR_8_BIT_DB : POOR_16_BIT_DB);
}
