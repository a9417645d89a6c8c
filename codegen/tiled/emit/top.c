#include "codegen/tiled/emit/top.h"

#include "base/files.h"
#include "codegen/boards/integration.h"
#include "codegen/boards/ports.h"
#include "codegen/target/target.h"
#include "codegen/tiled/core/signature.h"
#include "codegen/tiled/format/formats.h"

#include <string.h>

enum { LIMIT_TOP_BYTES = 1 << 20 };

// Such as ".BUS_BITS(64)".
static name_list assignments(arena *pool, const core_config *core) {
    name_list list = {0};
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        *ARENA_PUSH(pool, list.names, list.count) = arena_format(
            pool, ".%s(%d)", upper_case(pool, core_parameters[i].name), core_value(core, i));
    const uint32_t signature = core_signature(core, format_numbered(core->descriptor_format));
    *ARENA_PUSH(pool, list.names, list.count) = arena_format(pool, ".PAIRED(%d)", core->paired);
    *ARENA_PUSH(pool, list.names, list.count) = arena_format(pool, ".UNITS(%u)", core->units);
    *ARENA_PUSH(pool, list.names, list.count) =
        arena_format(pool, ".SIGNATURE(32'h%08x)", (unsigned)signature);
    return list;
}

void print_top(text *out, const core_config *core) {
    int count = 0;
    const core_port *ports = core_ports(out->pool, core, &count);
    text_line(out, "// The accelerator, with its parameters set. Written by onnx2rtl.");
    text_line(out, "// Optional units: %s",
              core->units ? core_unit_list(out->pool, core->units) : "none");
    text_line(out, "module " RTL_TOP_MODULE " (");
    for (int i = 0; i < count; i++)
        text_line(out, "    %-6s wire %-7s %s%s", ports[i].is_output ? "output" : "input",
                  ports[i].bits > 1 ? arena_format(out->pool, "[%d:0]", ports[i].bits - 1) : "",
                  ports[i].name, i + 1 < count ? "," : "");
    text_line(out, ");");
    const int open_ports = core->scratch_bytes ? 0 : SCRATCH_PORTS;
    for (int i = 0; i < open_ports; i++)
        text_line(out, "    wire [%d:0] unused_%s;", scratch_port(core, i).bits - 1,
                  scratch_port(core, i).name);
    text_line(out, "    o2r_core #(");
    const name_list parameters = assignments(out->pool, core);
    for (int i = 0; i < parameters.count; i++)
        text_line(out, "        %s%s", parameters.names[i], i + 1 < parameters.count ? "," : "");
    text_line(out, "    ) core (");
    for (int i = 0; i < open_ports; i++)
        text_line(out, "        .%s(unused_%s),", scratch_port(core, i).name,
                  scratch_port(core, i).name);
    // o2r_core has both masters' signals side by side, under the first one's names.
    while (strcmp(ports[count - 1].bus, master_name(0)) != 0)
        count--;
    for (int i = 0; i < count; i++) {
        const char *wires = ports[i].name;
        if (core->ports > 1 && ports[i].bus && strcmp(ports[i].bus, master_name(0)) == 0)
            wires = arena_format(out->pool, "{%s_%s, %s}", master_name(1), ports[i].signal, wires);
        text_line(out, "        .%s(%s)%s", ports[i].name, wires, i + 1 < count ? "," : "");
    }
    text_line(out, "    );");
    text_line(out, "endmodule");
}

// The first assignment that the Verilog lacks. It may be older than a parameter.
static const char *missing_assignment(arena *pool, const char *top, const core_config *core) {
    const name_list parameters = assignments(pool, core);
    for (int i = 0; i < parameters.count; i++) {
        const char *whole = parameters.names[i];
        const char *name = arena_format(pool, "%.*s", (int)strcspn(whole, "(") + 1, whole);
        const bool predates = i < CORE_PARAMETER_COUNT && !strstr(top, name) &&
                              core_value(core, i) == core_parameters[i].before;
        if (!predates && !strstr(top, whole))
            return whole;
    }
    return NULL;
}

bool check_package_top(diag *log, const char *package_folder, const core_config *core) {
    if (core->descriptor_format > NEWEST_FORMAT)
        return diag_error(log,
                          "the core of %s reads descriptors of format %d, newer than this onnx2rtl "
                          "writes (%d); update onnx2rtl",
                          package_folder, core->descriptor_format, NEWEST_FORMAT);
    arena pool = {0};
    file_bytes top;
    bool matches =
        file_read(&pool, log, path_join(&pool, package_folder, "rtl/" RTL_TOP_MODULE ".v"),
                  LIMIT_TOP_BYTES, &top);
    const char *missing = matches ? missing_assignment(&pool, top.bytes, core) : NULL;
    if (missing)
        matches = diag_error(
            log,
            "the " TARGET_FILE " of %s does not describe its Verilog, which lacks "
            "%s, so one of them was edited. Restore it, or give --target and build a new bitstream",
            package_folder, missing);
    arena_release(&pool);
    return matches;
}
