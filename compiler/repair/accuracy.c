#include "compiler/repair/accuracy.h"

#include "compiler/repair/advice.h"
#include "compiler/repair/search.h"
#include "compiler/repair/widths.h"
#include "report/format/table.h"

enum { NAMED_NODES = 4 };

// A repair that falls short of the default goal is kept only if it gains this much.
static const double LEAST_GAIN_DB = 6;

// Its messages are held back, since a repair would make them stale.
static bool quantize_quietly(compilation *job, diag_store *messages) {
    diag *log = job->log;
    diag held = diag_into(messages);
    job->log = &held;
    bool ok = stage_quantize(job) && stage_analyse(job);
    job->log = log;
    return ok;
}

// The error of a deep stack of normalized blocks comes from all of them. To mend one weak channel
// would take a round trip to the host in each, so unasked only its pooled figure is mended.
static double figure_to_mend(const compilation *job) {
    enum { DEEP_STACK = 8 };
    const layer_program *program = job->parts.program;
    int count = 0;
    for (int i = 0; i < program->layer_count; i++)
        count += layer_normalizes(&program->layers[i]);
    const double headline_db = job->analysis->headline_db, grade_db = job->analysis->grade_db;
    return count >= DEEP_STACK && grade_db >= POOR_16_BIT_DB / 2 ? headline_db : grade_db;
}

// What the user has chosen, such as int8 or a core with no host, is taken as meant.
static bool wants_repair(const compilation *job) {
    if (job->settings.has_goal)
        return job->analysis->grade_db < job->settings.goal_db;
    return job->where.architecture == ARCHITECTURE_TILED && figure_to_mend(job) < POOR_16_BIT_DB &&
           !program_is_narrow(job->parts.program) && !job->outlier;
}

static void print_names(text *out, name_list names) {
    for (int i = 0; i < names.count && i < NAMED_NODES; i++)
        text_print(out, "%s'%s'", i ? ", " : "", names.names[i]);
    if (names.count > NAMED_NODES)
        text_print(out, " and %d more", names.count - NAMED_NODES);
}

static void print_changes(text *out, const ir_model *model, const node_repair *repairs) {
    static const char *const changes[] = {"moved to the host", "put in double width",
                                          "given int16 weights"};
    name_list nodes[3] = {0};
    for (int i = 0; i < model->origin_count; i++) {
        name_list *list = &nodes[repairs[i].on_host ? 0 : repairs[i].wide_output > 0 ? 1 : 2];
        if (list != &nodes[2] || repairs[i].has_fine_weights)
            *ARENA_PUSH(out->pool, list->names, list->count) = model->origins[i].name;
    }
    for (int kind = 0; kind < 3; kind++) {
        if (nodes[kind].count == 0)
            continue;
        text_print(out, "; %s %s: ", counted(out->pool, nodes[kind].count, "node"), changes[kind]);
        print_names(out, nodes[kind]);
    }
}

// Light nodes follow those that were moved, to save round trips. They are part of the change.
static void note_followers(const compilation *plain, const compilation *job, node_repair *repairs) {
    for (int i = 0; i < job->model->origin_count; i++)
        repairs[i].on_host |= job->parts.placements[i].kind == PLACEMENT_HOST &&
                              plain->parts.placements[i].kind != PLACEMENT_HOST;
}

static int64_t cycles_of(const compilation *job) {
    attempt *copy = attempt_of(job);
    const int64_t cycles = stage_schedule(&copy->job) ? copy->job.plan.estimated_cycles : 0;
    attempt_discard(copy);
    return cycles;
}

static const char *describe_repair(const compilation *plain, const compilation *job,
                                   const repair_result *result) {
    arena *pool = job->pool;
    text out = {.pool = pool};
    text_print(&out, "from %.1f to %.1f dB", result->first_db, result->reached_db);
    print_changes(&out, job->model, result->repairs);
    text_print(&out,
               ". Estimated cycles went from %s to %s, and the host's operations from %s to %s",
               count_text(pool, cycles_of(plain)), count_text(pool, cycles_of(job)),
               count_text(pool, plain->parts.on_host.operations),
               count_text(pool, job->parts.on_host.operations));
    return text_string(&out);
}

static const char *describe_shortfall(const compilation *job, name_list blamed) {
    const error_analysis *analysis = job->analysis;
    const char *weakness = analysis_weakness(job->pool, analysis, job->model->output_names);
    text out = {.pool = job->pool};
    text_print(&out, "%.1f dB of signal to noise%s%s", analysis->headline_db,
               weakness ? ", but " : "", weakness ? weakness : "");
    if (blamed.count > 0)
        text_print(&out, "; most of the error comes from %s ",
                   blamed.count > 1 ? "layers" : "layer");
    print_names(&out, blamed);
    return text_string(&out);
}

static bool judge(const compilation *start, compilation *job, repair_result *result) {
    const double goal_db = job->settings.goal_db;
    // The figures of a model that was cut for the repair are the better guide.
    const double reached_db =
        job->repairs ? fmin(result->reached_db, job->analysis->grade_db) : job->analysis->grade_db;
    const bool misses = job->settings.has_goal && reached_db < goal_db;
    const bool is_poor = analysis_is_poor(job->analysis, job->parts.program) ||
                         (!job->settings.has_goal && reached_db < POOR_16_BIT_DB && job->repairs);
    if (!misses && !is_poor)
        return true;
    if (result->blamed.count == 0 && !job->repairs)
        result->blamed = name_blamed_layers(job->pool, start, job, reached_db + LEAST_GAIN_DB);
    const char *shortfall = describe_shortfall(job, result->blamed);
    if (misses)
        diag_report(job->log, DIAG_ERROR,
                    "--min-sqnr %g cannot be met while any product stays on the "
                    "accelerator. The best that was found is %s",
                    goal_db, shortfall);
    else
        compilation_warn(job, arena_format(job->pool, "accuracy is poor: %s", shortfall));
    advise_on_settings(start, job);
    return !misses;
}

static bool apply_repair(compilation *job, const compilation *start, const repair_result *result) {
    const compilation plain = *job;
    *job = *start;
    job->repairs = result->repairs;
    if (!stage_partition(job) || !stage_accept(job) || !stage_quantize(job) || !stage_analyse(job))
        return false;
    note_followers(&plain, job, result->repairs);
    job->repair_summary = describe_repair(&plain, job, result);
    return true;
}

bool quantize_accurately(compilation *job) {
    if (!job->samples)
        return job->settings.has_goal
                   ? diag_error(job->log,
                                "--min-sqnr needs samples to measure on; give them with --calib")
                   : stage_quantize(job);
    compilation start = *job;
    diag_store messages = {.pool = job->pool};
    bool ok = quantize_quietly(job, &messages);
    const double narrow_noise = ok ? search_narrow_noise(&start, job) : 0;
    if (narrow_noise > 0) {
        start.narrow_noise = narrow_noise;
        *job = start;
        messages = (diag_store){.pool = job->pool};
        ok = stage_partition(job) && quantize_quietly(job, &messages);
    }
    repair_result result = {0};
    const repair_goal goal = {job->settings.has_goal ? job->settings.goal_db : POOR_16_BIT_DB,
                              job->settings.has_goal};
    if (ok && wants_repair(job))
        result = search_repairs(job->pool, &start, job, goal);
    if (result.repairs &&
        (goal.insists || result.reached_db >= fmin(goal.goal_db, result.first_db + LEAST_GAIN_DB)))
        ok = apply_repair(job, &start, &result);
    else
        diag_replay(&messages, job->log);
    return ok && judge(&start, job, &result);
}
