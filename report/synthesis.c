#include "report/synthesis.h"

#include "report/format/json.h"
#include "report/format/table.h"

static json_t *amounts_json(const resources *amounts, bool with_zeros) {
    json_t *object = json_object();
    for (int kind = 0; kind < RESOURCE_COUNT; kind++) {
        double amount = amounts->amount[kind];
        if (amount > 0 || with_zeros)
            json_object_set_new(object, resource_key(kind),
                                kind == RESOURCE_BLOCK_RAMS ? json_real(amount)
                                                            : json_integer((json_int_t)amount));
    }
    return object;
}

static json_t *clock_json(double mhz) {
    return mhz > 0 ? json_real(mhz) : json_null();
}

static resource_kind first_excess(const measured_core *core) {
    return resources_first_excess(&core->measured.used, &core->where.device);
}

void synthesis_report_print_json(text *out, const measured_core *core) {
    arena *pool = out->pool;
    const target *where = &core->where;
    const synthesis_result *result = &core->measured;
    bool fits = first_excess(core) == RESOURCE_COUNT;
    json_t *report = json_pack("{s:i, s:o, s:s, s:s, s:s}", "version", 1, "target",
                               json_name(pool, where->name), "family", family_names[where->family],
                               "part", where->part, "tool", result->tool_version);
    json_object_update_new(report, amounts_json(&result->used, true));
    json_object_update_new(
        report, json_pack("{s:o, s:o, s:b, s:f, s:o, s:o}", "estimated",
                          amounts_json(&core->estimated, true), "device",
                          amounts_json(&where->device, false), "fits", fits, "target_clock_mhz",
                          where->clock_mhz, "routed_clock_mhz", clock_json(result->clock_mhz),
                          "placed_clock_mhz", clock_json(result->placed_clock_mhz)));
    text_print(out, "%s", json_text(pool, report));
}

void synthesis_report_print(text *out, const measured_core *core) {
    arena *pool = out->pool;
    const target *where = &core->where;
    const synthesis_result *result = &core->measured;
    text_print(out, "%s, family %s\n", result->tool_version, family_names[where->family]);
    table grid = table_start(pool, "lrrrr");
    table_row(&grid, "", "used", "estimated", "device", "share");
    for (int kind = 0; kind < RESOURCE_COUNT; kind++) {
        double used = result->used.amount[kind];
        double available = where->device.amount[kind];
        table_cell(&grid, "%s", resource_label(kind));
        table_cell(&grid, "%.10g", used);
        table_cell(&grid, "%.10g", core->estimated.amount[kind]);
        table_cell(&grid, "%s", available > 0 ? arena_format(pool, "%.10g", available) : "-");
        table_cell(&grid, "%s",
                   available > 0 ? arena_format(pool, "%.0f%%", 100 * used / available) : "-");
    }
    table_print(out, &grid, STYLE_PLAIN);
    if (result->clock_mhz > 0)
        text_print(out, "clock: %.1f MHz after place and route on %s; the target assumes %g MHz\n",
                   result->clock_mhz, where->part, where->clock_mhz);
    else if (result->placed_clock_mhz > 0)
        text_print(out,
                   "clock: an estimated %.1f MHz, placed on %s but not routed; the target assumes "
                   "%g MHz\n",
                   result->placed_clock_mhz, where->part, where->clock_mhz);
    else
        text_print(out, "clock: not measured; the target assumes %g MHz\n", where->clock_mhz);
}

bool synthesis_report_check(diag *log, const measured_core *core) {
    const target *where = &core->where;
    const synthesis_result *result = &core->measured;
    resource_kind excess = first_excess(core);
    if (excess != RESOURCE_COUNT)
        return diag_error(
            log, "the core takes %g %s, and the device has %g; %s, or give the target a budget",
            result->used.amount[excess], resource_label(excess), where->device.amount[excess],
            where->architecture == ARCHITECTURE_STREAM ? "compile with a longer --interval"
                                                       : "choose a smaller shape");
    if (result->clock_mhz > 0 && result->clock_mhz < where->clock_mhz)
        diag_warning(log, "the core misses the target's clock; try another --seed, or lower "
                          "clock_mhz");
    return true;
}
