#include "codegen/tiled/emit/rtl.h"

#include "base/embedded.h"
#include "codegen/boards/integration.h"
#include "codegen/tiled/emit/interface.h"
#include "codegen/tiled/emit/top.h"

#include <string.h>

#define LIBRARY_FOLDER "hw/rtl/"
#define HEADER "o2r_interface.vh"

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

bool emit_rtl(arena *pool, diag *log, const core_config *core, const char *folder) {
    const name_list files = verilog_files(pool);
    text list = {.pool = pool}, component = list;
    for (int i = 0; i < files.count; i++) {
        text file = {.pool = pool};
        if (i == 0)
            emit_interface_header(&file);
        else if (i + 1 < files.count)
            print_library_file(&file, files.names[i]);
        else
            print_top(&file, core);
        if (!text_write_in(log, folder, files.names[i], &file))
            return false;
        text_line(&list, "%s", files.names[i]);
    }
    print_ipxact(&component, core, files);
    return text_write_in(log, folder, RTL_FILE_LIST, &list) &&
           text_write_in(log, folder, "component.xml", &component);
}
