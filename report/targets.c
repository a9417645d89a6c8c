#include "report/targets.h"

#include "codegen/backends.h"
#include "report/format/json.h"
#include "report/format/table.h"

static void add_row(table *grid, const target *where, const core_config *core) {
    table_cell(grid, "%s", where->name);
    table_cell(grid, "%s", family_names[where->family]);
    if (where->architecture == ARCHITECTURE_STREAM) {
        table_cell(grid, "stream");
        table_cell(grid, "-");
    } else {
        table_cell(grid, "%dx%dx%d", core->pixel_lanes, core->input_lanes, core->output_lanes);
        table_cell(grid, "%d x %d bits", core->ports, core->bus_bits);
    }
    table_cell(grid, "%g MHz", where->clock_mhz);
    table_cell(grid, "%s",
               where->contiguous_bytes ? bytes_text(grid->pool, where->contiguous_bytes) : "-");
    table_cell(grid, "%s", where->description);
}

void targets_print_table(text *out, const target_list *list) {
    table grid = table_start(out->pool, "llrrrrl");
    table_row(&grid, "name", "family", "array", "bus", "clock", "memory", "description");
    for (int i = 0; i < list->count; i++)
        add_row(&grid, &list->items[i].where, &list->items[i].core);
    table_print(out, &grid, STYLE_PLAIN);
    text_print(out, "\nThe default is " DEFAULT_TARGET
                    ". Clocks are assumed. Memory is what the board can "
                    "be expected\nto offer as one contiguous buffer.\n");
}

static json_t *target_json(arena *pool, const target_entry *entry) {
    const target *where = &entry->where;
    const core_estimate size = estimate_core(where, &entry->core);
    json_t *used = json_object();
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        json_object_set_new(used, resource_key(kind), json_real(size.used.amount[kind]));
    return json_pack("{so ss so sf si so}", "name", json_name(pool, where->name), "family",
                     family_names[where->family], "description",
                     json_name(pool, where->description), "clock_mhz", where->clock_mhz,
                     "multipliers", size.multipliers, "estimated_resources", used);
}

void targets_print_json(text *out, const target_list *list) {
    json_t *rows = json_array();
    for (int i = 0; i < list->count; i++)
        json_array_append_new(rows, target_json(out->pool, &list->items[i]));
    text_print(
        out, "%s",
        json_text(out->pool, json_pack("{ss so}", "default", DEFAULT_TARGET, "targets", rows)));
}

void targets_print_file(text *out, const target_entry *entry) {
    const target *where = &entry->where;
    const core_config *core = &entry->core;
    const core_estimate size = estimate_core(where, core);
    target_print(out, where, core);
    if (where->architecture == ARCHITECTURE_STREAM)
        return;
    text_line(out, "# %d multipliers, %lld bits of RAM", size.multipliers,
              (long long)size.onchip_bits);
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        text_line(out, "# estimated %s: %.10g", resource_label(kind), size.used.amount[kind]);
}
