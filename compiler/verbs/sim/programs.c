// Runs whole programs on the simulated core: the driver's self-test, or the user's own.
#include "compiler/verbs/sim/setup.h"
#include "sim/app.h"
#include "sim/package_build.h"

enum { ANSWER_LIMIT_BYTES = INT32_MAX, DEFAULT_APP_BYTES = 64 << 20 };

static void ignore_line(void *state, const char *line) {
    (void)state;
    (void)line;
}

static bool has_driver(diag *log, const package *contents) {
    return !contents->streams || diag_error(log,
                                            "%s is a streaming core, which has no driver to run a "
                                            "program on; give samples with --input and -o",
                                            contents->folder);
}

bool compiler_sim_self_test(const compiler_context *context, const package *contents,
                            const sim_conditions *conditions) {
    arena *pool = context->pool;
    diag *log = context->log;
    const char *path = arena_format(pool, "%s/driver/%s.test", contents->folder, contents->name);
    file_bytes answer;
    sim_builds builds;
    if (!has_driver(log, contents) || !file_read(pool, log, path, ANSWER_LIMIT_BYTES, &answer) ||
        !sim_build(context, contents, conditions, 1, &builds))
        return false;
    const o2r_driver *driver = builds.driver.calls;
    sim_platform board;
    bool done = sim_platform_open(&board, log, contents, builds.first_shim,
                                  sim_options(conditions, 0), (size_t)driver->host_bytes);
    if (done) {
        void *model;
        o2r_status status = driver->init(&model, &board.setup);
        if (status == O2R_OK)
            status = driver->self_test(model, answer.bytes, answer.length,
                                       context->show ? context->show : ignore_line, context->state);
        const char *failure = board.bench->failure;
        if (status != O2R_OK || failure[0])
            done = diag_error(log, "%s", failure[0] ? failure : driver->status_text(status));
    }
    sim_platform_close(&board);
    return done;
}

bool compiler_sim_app(const compiler_context *context, const package *contents,
                      const sim_app_request *request) {
    arena *pool = context->pool;
    if (!has_driver(context->log, contents))
        return false;
    name_list words = {0};
    *ARENA_PUSH(pool, words.names, words.count) = request->path;
    for (int i = 0; i < request->arguments.count; i++)
        *ARENA_PUSH(pool, words.names, words.count) = request->arguments.names[i];
    target_warn_of_built_core(context->log, &contents->where);
    const shim_calls *shim =
        package_build_core(pool, context->log, contents, request->conditions.trace_path != NULL,
                           sim_job_count(&request->conditions));
    return shim &&
           app_run(pool, context->log, contents, shim, sim_options(&request->conditions, 0),
                   request->device_bytes ? request->device_bytes : DEFAULT_APP_BYTES, words);
}
