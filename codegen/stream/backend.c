#include "codegen/stream/backend.h"

#include "codegen/stream/emit/top.h"
#include "codegen/stream/model/stages.h"
#include "codegen/stream/plan/plan.h"
#include "codegen/stream/summary.h"

// A streaming core has no shape before it has a model.
static bool core_before_model(diag *log, const target *where, int activation_bits,
                              core_config *core) {
    *core = (core_config){.activation_bits = activation_bits};
    return !where->package_folder ||
           diag_error(log,
                      "%s is a streaming core, whose weights are part of its logic, so no other "
                      "model can run on it; use --target in place of --core",
                      where->package_folder);
}

static void limits(const core_config *core, partition_options *options) {
    options->index_limit = INT64_C(1) << (core->activation_bits - 1);
    options->settles_ties = true;
    options->on_streaming_core = true;
}

static bool accepts(diag *log, const target *where, const core_config *core,
                    const layer_program *program) {
    (void)where;
    (void)core;
    arena scratch = {0};
    const bool ok = stream_make_stages(&scratch, log, program, &(stream_design){0});
    arena_release(&scratch);
    return ok;
}

static bool plan(arena *pool, diag *log, const target *where, const layer_program *program,
                 core_config *core, hardware_plan *result) {
    (void)core;
    stream_design *design = ARENA_NEW(pool, stream_design, 1);
    if (!stream_plan(pool, log, where, program, design))
        return false;
    *result = stream_summarise(pool, design);
    return true;
}

static core_estimate estimate(const target *where, const core_config *core) {
    (void)where;
    (void)core;
    return (core_estimate){0};
}

static bool emit(arena *pool, diag *log, const core_config *core, const hardware_plan *planned,
                 const char *folder) {
    (void)core;
    return emit_stream_rtl(pool, log, planned->design, planned->streams, folder);
}

const backend stream_backend = {.target_core = core_before_model,
                                .limits = limits,
                                .accepts = accepts,
                                .plan = plan,
                                .estimate = estimate,
                                .emit = emit};
