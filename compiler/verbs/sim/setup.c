#include "compiler/verbs/sim/setup.h"

#include "sim/custom_code.h"
#include "sim/package_build.h"

bool sim_build(const compiler_context *context, const package *contents,
               const sim_conditions *conditions, int64_t sample_count, sim_builds *result) {
    arena *pool = context->pool;
    diag *log = context->log;
    bool traces = conditions->trace_path != NULL;
    bool needs_two = traces && sample_count > 1;
    if (needs_two)
        diag_note(log, "the trace is of the first sample alone");
    result->shim = result->first_shim = package_build_core(pool, log, contents, traces);
    if (result->shim && needs_two)
        result->shim = package_build_core(pool, log, contents, false);
    return result->shim && (result->driver = package_build_driver(pool, log, contents)) &&
           (result->functions = custom_code_load(pool, log, &contents->custom));
}

harness_options sim_options(const sim_conditions *conditions, int64_t sample) {
    int64_t seed = conditions->stalls ? conditions->stall_seed + 1 + sample : sample;
    return (harness_options){.stall_seed = conditions->stalls ? (uint64_t)seed + 1 : 0,
                             .power_up_seed = (uint32_t)seed,
                             .trace_path = sample == 0 ? conditions->trace_path : NULL};
}
