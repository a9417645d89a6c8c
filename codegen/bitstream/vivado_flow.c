#include "codegen/bitstream/vivado_flow.h"

#include <jansson.h>

static const char install_hint[] =
    "download Vivado from amd.com (its Standard edition is free, and covers the built-in boards), "
    "add your board's files from the Vivado Store, and run `source settings64.sh` from its folder";

static bool read_implementation(flow *work) {
    const tool_job *tools = &work->tools;
    synthesis_result *measured = &work->measured;
    json_t *report =
        json_load_file(path_join(tools->pool, tools->folder, "implementation.json"), 0, NULL);
    const char *version = NULL;
    double setup_slack = 0, hold_slack = 0;
    const bool ok = json_unpack(report, "{s:s, s:F, s:F}", "tool", &version, "setup_slack_ns",
                                &setup_slack, "hold_slack_ns", &hold_slack) == 0;
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        measured->used.amount[kind] =
            json_number_value(json_object_get(report, resource_key(kind)));
    measured->tool_version = arena_format(tools->pool, "%s", ok ? version : "");
    // Written so, a slack of 0 gives exactly the target's clock.
    measured->clock_mhz =
        tools->where->clock_mhz / (1 - setup_slack * tools->where->clock_mhz / 1000);
    if (hold_slack < 0)
        measured->fault =
            arena_format(tools->pool, "a path misses its hold time by %g ns", -hold_slack);
    json_decref(report);
    return ok ||
           diag_error(tools->log, "Vivado reported no timing; see vivado.log in %s", tools->folder);
}

bool run_vivado_flow(flow *work) {
    static const char script[] = WORK_PACKAGE "/integration/vivado.tcl";
    const tool_job *tools = &work->tools;
    const tool vivado = {work->options->vivado ? work->options->vivado : "vivado", install_hint};
    if (work->options->goal != MAKES_BITSTREAM)
        return diag_error(tools->log, "a Zynq board has no firmware or simulator of ours: its "
                                      "processor runs the driver, as `onnx2rtl sim` does");
    if (!tool_is_installed(tools, vivado))
        return false;
    work->step_count = 1;
    flow_step(work, "running Vivado, which may take an hour; %s follows it",
              path_join(tools->pool, tools->folder, "vivado.log"));
    if (!TOOL_RUN(tools, vivado, "-mode", "batch", "-source", script, "-tclargs", "bitstream",
                  "reporting") ||
        !read_implementation(work))
        return false;
    flow_add_product(work, "design.bit");
    flow_add_product(work, "design.hwh");
    flow_add_product(work, "onnx2rtl.xsa");
    return true;
}
