#include "codegen/tiled/emit_rtl.h"

#include "base/embedded.h"
#include "codegen/boards/integration.h"
#include "codegen/boards/ports.h"
#include "codegen/target/core_shape.h"
#include "codegen/tiled/interface.h"

#include <string.h>

#define LIBRARY_FOLDER "hw/rtl/"
#define HEADER "o2r_interface.vh"

enum { LIMIT_TOP_BYTES = 1 << 20 };

typedef struct {
    arena *pool;
    diag *log;
    const char *folder;
    text file; // the one being written
} folder_writer;

static folder_writer writer_for(arena *pool, diag *log, const char *folder) {
    return (folder_writer){pool, log, folder, {.pool = pool}};
}

// Writes what has been printed, and starts the next file.
static bool finish_file(folder_writer *out, const char *name) {
    text file = out->file;
    out->file = (text){.pool = out->pool};
    const char *path = path_join(out->pool, out->folder, name);
    return folder_create(out->log, path_folder(out->pool, path)) &&
           file_write(out->log, path, text_string(&file), file.length);
}

static name_list verilog_files(arena *pool) {
    name_list files = {0};
    *ARENA_PUSH(pool, files.names, files.count) = HEADER;
    for (const embedded_file *file = NULL; (file = embedded_next(LIBRARY_FOLDER, file));)
        if (strcmp(strrchr(file->path, '.'), ".v") == 0)
            *ARENA_PUSH(pool, files.names, files.count) = path_name(pool, file->path);
    *ARENA_PUSH(pool, files.names, files.count) = RTL_TOP_MODULE ".v";
    return files;
}

// Tools disagree on where to look for an included file. The header leads the file list, so with
// this guard they need not look.
static void print_library_file(text *out, const char *name) {
    static const char directive[] = "`include \"" HEADER "\"";
    const embedded_file *file = embedded_next(LIBRARY_FOLDER, NULL);
    while (strcmp(path_name(out->pool, file->path), name) != 0)
        file = embedded_next(LIBRARY_FOLDER, file);
    const char *source = file->bytes;
    const char *found = strstr(source, directive);
    if (found) {
        text_print(out, "%.*s`ifndef O2R_INTERFACE_VH\n%s\n`endif", (int)(found - source), source,
                   directive);
        source = found + strlen(directive);
    }
    text_print(out, "%s", source);
}

static const char *signature_parameter(arena *pool, const core_config *core) {
    return arena_format(pool, ".SIGNATURE(32'h%08x)", (unsigned)core_signature(core));
}

static void print_top(text *out, const core_config *core) {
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
    text_line(out, "    o2r_core #(");
    core_parameter sizes[CORE_SIZE_COUNT];
    core_list_sizes(core, sizes);
    for (int i = 0; i < CORE_SIZE_COUNT; i++)
        text_line(out, "        .%s(%d),", upper_case(out->pool, sizes[i].name), sizes[i].value);
    text_line(out, "        .PAIRED(%d),", core->paired);
    text_line(out, "        .UNITS(%u),", core->units);
    text_line(out, "        %s", signature_parameter(out->pool, core));
    text_line(out, "    ) core (");
    for (int i = 0; i < count; i++)
        text_line(out, "        .%s(%s)%s", ports[i].name, ports[i].name, i + 1 < count ? "," : "");
    text_line(out, "    );");
    text_line(out, "endmodule");
}

bool emit_rtl(arena *pool, diag *log, const core_config *core, const char *folder) {
    folder_writer out = writer_for(pool, log, folder);
    name_list files = verilog_files(pool);
    for (int i = 0; i < files.count; i++) {
        if (i == 0)
            emit_interface_header(&out.file);
        else if (i + 1 < files.count)
            print_library_file(&out.file, files.names[i]);
        else
            print_top(&out.file, core);
        if (!finish_file(&out, files.names[i]))
            return false;
    }
    for (int i = 0; i < files.count; i++)
        text_line(&out.file, "%s", files.names[i]);
    if (!finish_file(&out, RTL_FILE_LIST))
        return false;
    print_ipxact(&out.file, core, files);
    return finish_file(&out, "component.xml");
}

bool rtl_accepts_images(arena *pool, diag *log, const char *package_folder,
                        const core_config *core) {
    const char *path = path_join(pool, package_folder, "rtl/" RTL_TOP_MODULE ".v");
    file_bytes top;
    if (!file_read(pool, log, path, LIMIT_TOP_BYTES, &top))
        return false;
    return strstr(top.bytes, signature_parameter(pool, core)) ||
           diag_error(log,
                      "the core of %s would refuse this model: its descriptors are those of "
                      "another release of onnx2rtl, or its " TARGET_FILE " was edited. Compile "
                      "with that release, or give --target and build a new bitstream",
                      package_folder);
}

bool emit_hardware(arena *pool, diag *log, const target *where, const core_config *core,
                   int64_t dram_bytes, const char *package_folder) {
    folder_writer out = writer_for(pool, log, package_folder);
    target_print(&out.file, where, core);
    if (!finish_file(&out, TARGET_FILE) ||
        !emit_rtl(pool, log, core, path_join(pool, package_folder, "rtl")))
        return false;
    print_clock_constraint(&out.file, where);
    if (where->family == FAMILY_ECP5)
        return finish_file(&out, "integration/clock.lpf");
    if (!finish_file(&out, "integration/clock.xdc"))
        return false;
    print_vivado_script(&out.file, where);
    if (!finish_file(&out, "integration/vivado.tcl"))
        return false;
    if (where->processor == PROCESSOR_NONE)
        return true;
    print_device_tree(&out.file, where, core, dram_bytes);
    return finish_file(&out, "integration/onnx2rtl.dts");
}
