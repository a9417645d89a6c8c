#include "codegen/tiled/choose.h"

#include "base/numbers.h"
#include "codegen/tiled/core/area.h"
#include "codegen/tiled/core/kinds.h"
#include "codegen/tiled/core/shape.h"
#include "codegen/tiled/emit/top.h"
#include "codegen/tiled/schedule.h"

// A smaller core that takes at most this much longer counts as no slower.
static const double TOLERANCE = 1.005;
// A core gets a scratchpad only if it would take this much longer without.
static const double SCRATCHPAD_GAIN = 1.02;

typedef struct {
    arena pool;
    const target *where;
    int activation_bits;
    unsigned units;
    core_config *shapes; // those that fit, and in which no buffer can grow
    int count;
    core_config smallest; // the first legal core, whether or not it fits
} search;

// Whether the search under a budget varies a parameter.
static bool is_free(const search *state, int parameter) {
    return core_parameters[parameter].searched.most && !core_value(&state->where->shape, parameter);
}

static core_config with_value(core_config shape, int parameter, int value) {
    core_set(&shape, parameter, value);
    return shape;
}

static core_config core_of(const search *state, const core_config *shape) {
    core_config core = core_from_shape(shape, state->activation_bits, state->units);
    // Under a budget, multipliers make better use of an 8-bit core's room.
    if (core.activation_bits == 8 && resources_stated(&state->where->budget))
        core.units &= ~(unsigned)(UNIT_WIDE | UNIT_ROWS | UNIT_TRANSPOSE);
    return core;
}

static bool is_legal(const search *state, const core_config *shape) {
    diag quiet = {0};
    core_config core = core_of(state, shape);
    return core_check(&quiet, "", &core);
}

static bool fits(const search *state, const core_config *shape) {
    if (!is_legal(state, shape))
        return false;
    core_config core = core_of(state, shape);
    resources used = core_estimate_resources(&core, state->where->family);
    return !(state->units & UNIT_TRANSPOSE & ~core.units) &&
           resources_first_excess(&used, &state->where->budget) == RESOURCE_COUNT;
}

static bool can_grow(const search *state, core_config shape) {
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++) {
        const core_config larger = with_value(shape, i, 2 * core_value(&shape, i));
        if (is_free(state, i) && !core_parameters[i].sizes_array &&
            core_value(&larger, i) <= core_parameters[i].searched.most && fits(state, &larger))
            return true;
    }
    return false;
}

static void enumerate(search *state, core_config shape, int index) {
    if (index == CORE_PARAMETER_COUNT) {
        if (!state->smallest.input_lanes && is_legal(state, &shape))
            state->smallest = core_of(state, &shape);
        if (fits(state, &shape) && !can_grow(state, shape))
            *ARENA_PUSH(&state->pool, state->shapes, state->count) = shape;
    } else if (!is_free(state, index)) {
        enumerate(state, shape, index + 1);
    } else {
        const core_parameter *row = &core_parameters[index];
        for (int value = row->searched.least; value <= row->searched.most; value *= 2)
            enumerate(state, with_value(shape, index, value), index + 1);
    }
}

static bool has_budget(const target *where) {
    return resources_stated(&where->budget);
}

// Whether the shape, with its defaults, makes a legal core.
static bool check_shape(diag *log, const target *where) {
    const char *source = where->source;
    int bits = where->shape.activation_bits ? where->shape.activation_bits : 16;
    diag quiet = {0};
    core_config core = core_from_shape(&where->shape, bits, 0);
    if (has_budget(where) && !core_check(&quiet, source, &core)) {
        // The defaults may not suit what is stated, while some other choice does.
        search state = {.where = where, .activation_bits = bits};
        enumerate(&state, where->shape, 0);
        arena_release(&state.pool);
        if (state.smallest.input_lanes)
            return true;
    }
    return core_check(log, source, &core);
}

static bool find_shapes(diag *log, search *state) {
    const target *where = state->where;
    enumerate(state, where->shape, 0);
    if (state->count > 0)
        return true;
    if (!state->smallest.input_lanes)
        return diag_error(log, "target %s has no legal core at %d bits; state fewer of its sizes",
                          where->name, state->activation_bits);
    resources used = core_estimate_resources(&state->smallest, where->family);
    resource_kind kind = resources_first_excess(&used, &where->budget);
    return diag_error(log,
                      "no core fits the budget of target %s: the smallest takes about %g %s, and "
                      "the budget allows %g",
                      where->name, used.amount[kind], resource_label(kind),
                      where->budget.amount[kind]);
}

// By multipliers, and then by activation buffer.
static core_config largest_found(const search *state) {
    core_config best = core_of(state, &state->shapes[0]);
    for (int i = 1; i < state->count; i++) {
        core_config core = core_of(state, &state->shapes[i]);
        int gain = core_multipliers(&core) - core_multipliers(&best);
        if (gain > 0 || (gain == 0 && core.activation_elements > best.activation_elements))
            best = core;
    }
    return best;
}

// Cycles, or INT64_MAX for a core that cannot run the program. The program was partitioned for the
// largest core, so an ArgMax may span as much as that one allows.
static int64_t cycles_on(const search *state, const layer_program *program,
                         const core_config *shape) {
    core_config core = core_of(state, shape);
    core_config largest = largest_found(state);
    if (units_needed(program) & UNIT_INDEX && core_index_limit(&core) < core_index_limit(&largest))
        return INT64_MAX;
    const machine on = machine_of(&core, state->where->memory);
    return schedule_rough_cycles(program, &on);
}

// Gives back what buys no speed.
static core_config shrink(const search *state, const layer_program *program, core_config shape,
                          int64_t cycles) {
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++) {
        while (is_free(state, i) && core_value(&shape, i) > core_parameters[i].searched.least) {
            const core_config smaller = with_value(shape, i, core_value(&shape, i) / 2);
            if (!fits(state, &smaller) ||
                (double)cycles_on(state, program, &smaller) > (double)cycles * TOLERANCE)
                break;
            shape = smaller;
        }
    }
    return shape;
}

// What a scratchpad gains shows only in a whole schedule.
static double cycles_with_scratchpad(const search *state, const layer_program *program,
                                     const core_config *shape, int bytes) {
    const core_config with = with_value(*shape, PARAMETER_scratch_bytes, bytes);
    const core_config core = core_of(state, &with);
    const machine on = machine_of(&core, state->where->memory);
    return (double)schedule_cycles(program, &on);
}

// The smallest that is as fast as the largest that still fits the budget, if that is worth its
// logic.
static int choose_scratchpad(const search *state, const layer_program *program, core_config shape) {
    int bytes = 0;
    for (shape.scratch_bytes = LEAST_SCRATCH_BYTES; fits(state, &shape); shape.scratch_bytes *= 2)
        bytes = shape.scratch_bytes;
    if (!bytes)
        return 0;
    const double least = cycles_with_scratchpad(state, program, &shape, bytes);
    if (cycles_with_scratchpad(state, program, &shape, 0) < least * SCRATCHPAD_GAIN)
        return 0;
    while (bytes > LEAST_SCRATCH_BYTES &&
           cycles_with_scratchpad(state, program, &shape, bytes / 2) <= least * TOLERANCE)
        bytes /= 2;
    return bytes;
}

static core_config fastest_found(const search *state, const layer_program *program) {
    core_config largest = largest_found(state);
    int best = 0;
    int64_t best_cycles = INT64_MAX;
    for (int i = 0; i < state->count; i++) {
        core_config core = core_of(state, &state->shapes[i]);
        // Timing a core is the costly part, and so small an array does not win.
        if (core_multipliers(&core) * 8 <= core_multipliers(&largest))
            continue;
        int64_t cycles = cycles_on(state, program, &state->shapes[i]);
        if (cycles < best_cycles) {
            best = i;
            best_cycles = cycles;
        }
    }
    core_config shape = shrink(state, program, state->shapes[best], best_cycles);
    if (!shape.scratch_bytes)
        shape.scratch_bytes = choose_scratchpad(state, program, shape);
    return core_of(state, &shape);
}

static void note_choice(diag *log, const target *where, const core_config *core) {
    resources used = core_estimate_resources(core, where->family);
    diag_note(log,
              "within the budget of %s, chose a %dx%dx%d array with %d requantizer lanes, %d "
              "activation elements and %d weight words: an estimated %.0f LUTs, %g DSPs and %g "
              "block RAMs",
              where->name, core->pixel_lanes, core->input_lanes, core->output_lanes,
              core->requant_lanes, core->activation_elements, core->weight_words,
              used.amount[RESOURCE_LUTS], used.amount[RESOURCE_DSPS],
              used.amount[RESOURCE_BLOCK_RAMS]);
}

bool check_fixed_core(diag *log, const target *where, int activation_bits, unsigned units) {
    int bits = where->shape.activation_bits;
    if (bits && bits != activation_bits)
        return diag_error(log,
                          "the core of %s is built for %d-bit activations, not %d-bit; use "
                          "--precision int%d, or compile for a new core",
                          where->name, bits, activation_bits, bits);
    unsigned missing = core_from_shape(&where->shape, activation_bits, units).units &
                       ~core_from_shape(&where->shape, activation_bits, 0).units;
    arena pool = {0};
    const bool has_all =
        !bits || !missing ||
        diag_error(log,
                   "the core of %s lacks units that this model needs: %s. Build the core "
                   "from a target with 'units: all', or pin those nodes to the host",
                   where->name, core_unit_list(&pool, missing));
    arena_release(&pool);
    return has_all;
}

// A package's core exists already. So it may be outside today's limits, if its Verilog bears it
// out.
static bool check_built_core(diag *log, const target *where) {
    return (where->shape.descriptor_format <= NEWEST_FORMAT &&
            core_check(&(diag){0}, "", &where->shape)) ||
           check_package_top(log, where->package_folder, &where->shape);
}

// With a program, the fastest core; without, the largest.
static bool choose(diag *log, search *state, const layer_program *program, core_config *result) {
    const target *where = state->where;
    const char *package = where->package_folder;
    if (!(package ? check_built_core(log, where) : check_shape(log, where)) ||
        !check_fixed_core(log, where, state->activation_bits, state->units))
        return false;
    if (package) {
        *result = where->shape;
        return true;
    }
    if (!has_budget(where)) {
        *result = core_of(state, &where->shape);
        return core_check(
            log,
            arena_format(&state->pool, "target %s at %d bits", where->name, state->activation_bits),
            result);
    }
    if (!find_shapes(log, state))
        return false;
    *result = program ? fastest_found(state, program) : largest_found(state);
    if (program)
        note_choice(log, where, result);
    return true;
}

static bool choose_and_release(diag *log, search state, const layer_program *program,
                               core_config *result) {
    bool ok = choose(log, &state, program, result);
    arena_release(&state.pool);
    return ok;
}

bool largest_core(diag *log, const target *where, int activation_bits, unsigned units,
                  core_config *result) {
    search state = {.where = where, .activation_bits = activation_bits, .units = units};
    return choose_and_release(log, state, NULL, result);
}

bool fastest_core(diag *log, const target *where, const layer_program *program,
                  core_config *result) {
    search state = {.where = where,
                    .activation_bits = program->activation_bits,
                    .units = units_needed(program)};
    return choose_and_release(log, state, program, result);
}
