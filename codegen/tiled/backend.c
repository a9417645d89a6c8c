#include "codegen/tiled/backend.h"

#include "codegen/tiled/choose.h"
#include "codegen/tiled/core/area.h"
#include "codegen/tiled/core/kinds.h"
#include "codegen/tiled/core/shape.h"
#include "codegen/tiled/emit/rtl.h"
#include "codegen/tiled/emit/top.h"
#include "codegen/tiled/schedule.h"

static bool core_before_model(diag *log, const target *where, int activation_bits,
                              core_config *core) {
    if (where->family == FAMILY_ICE40)
        return diag_error(log,
                          "%s: the tiled core does not fit an iCE40; use --architecture stream",
                          where->source);
    return largest_core(log, where, activation_bits, 0, core);
}

static unit_offer offer_of(const core_config *core, const core_config *full, core_unit unit) {
    return core->units & unit ? OFFER_BUILT : full->units & unit ? OFFER_IF_WORTH : OFFER_NONE;
}

static void limits(const core_config *core, partition_options *options) {
    const core_config full = core_from_shape(core, core->activation_bits, UNIT_ALL);
    options->index_limit = core_index_limit(core);
    options->settles_ties = format_numbered(core->descriptor_format)->fields[SETUP_TIES].bits > 0;
    options->runs_loops = core->descriptor_format > 1; // the first cannot resume a layer
    options->keeps_state = true;
    options->has_scratchpad = core->scratch_bytes > 0;
    // A gate's factors have no zero point, which costs a bit. Its weights load by whole beats.
    options->runs_gates =
        core->activation_bits == 16 && core_beat_elements(core) <= core->input_lanes;
    options->capacity = (core_capacity){(int64_t)core->weight_words * core_word_weights(core),
                                        (int64_t)core->partial_words * core->requant_lanes,
                                        (double)core_multipliers(core) / core_beat_elements(core)};
    options->row_unit = offer_of(core, &full, UNIT_ROWS);
    options->transposer = offer_of(core, &full, UNIT_TRANSPOSE);
}

static bool accepts(diag *log, const target *where, const core_config *core,
                    const layer_program *program) {
    const machine on = machine_of(core, where->memory);
    return (!where->package_folder || check_package_top(log, where->package_folder, core)) &&
           check_fixed_core(log, where, core->activation_bits, units_needed(program)) &&
           schedule_check_work_area(log, program, &on);
}

static bool plan(arena *pool, diag *log, const target *where, const layer_program *program,
                 core_config *core, hardware_plan *result) {
    if (!fastest_core(log, where, program, core))
        return false;
    const machine on = machine_of(core, where->memory);
    return schedule_program(pool, log, program, &on, result);
}

static core_estimate estimate(const target *where, const core_config *core) {
    return (core_estimate){core_estimate_resources(core, where->family), core_multipliers(core),
                           core_onchip_bits(core)};
}

static bool emit(arena *pool, diag *log, const core_config *core, const hardware_plan *planned,
                 const char *folder) {
    (void)planned;
    return emit_rtl(pool, log, core, folder);
}

const backend tiled_backend = {.target_core = core_before_model,
                               .limits = limits,
                               .accepts = accepts,
                               .plan = plan,
                               .estimate = estimate,
                               .emit = emit};
