#include "cli/command.h"
#include "codegen/target/target.h"
#include "report/table.h"

static const char *const precisions[] = {"int16", "int8", NULL};

static void add_row(table *grid, const target *where, const core_config *core) {
    table_cell(grid, "%s", where->name);
    table_cell(grid, "%s", family_names[where->family]);
    table_cell(grid, "%dx%d", core->input_lanes, core->output_lanes);
    table_cell(grid, "%d bits", core->bus_bits);
    table_cell(grid, "%g MHz", where->clock_mhz);
    table_cell(grid, "%s",
               where->contiguous_bytes ? bytes_text(grid->pool, where->contiguous_bytes) : "-");
    table_cell(grid, "%s", where->description);
}

static void print_file(const invocation *call, const target *where, const core_config *core) {
    text out = {.pool = call->pool};
    resources used = core_estimate_resources(core, where->family);
    target_print(&out, where, core);
    text_line(&out, "# %d multipliers, %lld bits of RAM", core_multipliers(core),
              (long long)core_onchip_bits(core));
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        text_line(&out, "# estimated %s: %.10g", resource_label(kind), used.amount[kind]);
    fputs(text_string(&out), stdout);
}

// `bits` is 0 for the target's own precision.
static bool load(const invocation *call, const char *name, int bits, target *where,
                 core_config *core) {
    if (!target_load(call->pool, call->log, name, where))
        return false;
    int own_bits = where->shape.activation_bits ? where->shape.activation_bits : 16;
    return target_core(call->log, where, bits ? bits : own_bits, 0, core);
}

static bool list_builtins(const invocation *call, int bits) {
    int count = 0;
    const char **names = target_builtin_names(call->pool, &count);
    table grid = table_start(call->pool, "llrrrrl");
    table_row(&grid, "name", "family", "array", "bus", "clock", "memory", "description");
    for (int i = 0; i < count; i++) {
        target where;
        core_config core;
        if (!load(call, names[i], bits, &where, &core))
            return false;
        add_row(&grid, &where, &core);
    }
    table_print(&grid, STYLE_PLAIN);
    printf("\nThe default is " DEFAULT_TARGET ". Clocks are assumed. Memory is what the board can "
           "be expected\nto offer as one contiguous buffer.\n");
    return true;
}

static exit_status run(const invocation *call) {
    int precision = 0;
    if (!flag_choice(call, "precision", precisions, &precision))
        return STATUS_USAGE;
    int bits = flag_given(call, "precision") ? 16 >> precision : 0;
    if (call->operands.count == 0)
        return status_of(list_builtins(call, bits));
    target where;
    core_config core;
    if (!load(call, call->operands.names[0], bits, &where, &core))
        return STATUS_FAILED;
    print_file(call, &where, &core);
    return STATUS_OK;
}

static const flag flags[] = {
    {.name = "precision", .value = "int16|int8", .help = "of the cores shown (default int16)"},
    {0},
};

const command targets_command = {
    .name = "targets",
    .operands = "[TARGET]",
    .most_operands = 1,
    .summary = "List the built-in targets, or show one target's core in full",
    .details = "TARGET is a built-in name or a YAML file.",
    .flags = flags,
    .run = run,
};
