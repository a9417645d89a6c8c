#include "compiler/verbs/sim/setup.h"

#include "base/numbers.h"
#include "sim/custom_code.h"
#include "sim/package_build.h"

#include <unistd.h>

int sim_job_count(const sim_conditions *conditions) {
    int64_t wanted = conditions->job_count ? conditions->job_count : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)clamp64(wanted, 1, SIM_MOST_JOBS);
}

bool sim_build(const compiler_context *context, const package *contents,
               const sim_conditions *conditions, int64_t sample_count, sim_builds *result) {
    arena *pool = context->pool;
    diag *log = context->log;
    bool traces = conditions->trace_path != NULL;
    bool needs_two = traces && sample_count > 1;
    int jobs = sim_job_count(conditions);
    target_warn_of_built_core(log, &contents->where);
    if (needs_two)
        diag_note(log, "the trace is of the first sample alone");
    result->shim = result->first_shim = package_build_core(pool, log, contents, traces, jobs);
    if (result->shim && needs_two)
        result->shim = package_build_core(pool, log, contents, false, jobs);
    return result->shim && package_build_driver(pool, log, contents, &result->driver) &&
           (result->functions = custom_code_load(pool, log, &contents->custom));
}

harness_options sim_options(const sim_conditions *conditions, int64_t sample) {
    int64_t seed = conditions->stalls ? conditions->stall_seed + 1 + sample : sample;
    return (harness_options){.stall_seed = conditions->stalls ? (uint64_t)seed + 1 : 0,
                             .power_up_seed = (uint32_t)seed,
                             .trace_path = sample == 0 ? conditions->trace_path : NULL};
}
