#include "codegen/tiled/emit/rtl.h"

#include "codegen/boards/integration.h"
#include "codegen/boards/library.h"
#include "codegen/tiled/emit/interface.h"
#include "codegen/tiled/emit/top.h"

#define HEADER "o2r_interface.vh"

static name_list verilog_files(arena *pool) {
    name_list files = {0};
    *ARENA_PUSH(pool, files.names, files.count) = HEADER;
    for (int i = 0; i < 4; i++)
        library_add_files(pool, &files, i % 2 ? "tiled" : "common", i < 2 ? ".vh" : ".v");
    *ARENA_PUSH(pool, files.names, files.count) = RTL_TOP_MODULE ".v";
    return files;
}

bool emit_rtl(arena *pool, diag *log, const core_config *core, const char *folder) {
    const name_list files = verilog_files(pool);
    text list = {.pool = pool}, component = list;
    for (int i = 0; i < files.count; i++) {
        text file = {.pool = pool};
        if (i == 0)
            emit_interface_header(&file);
        else if (i + 1 < files.count)
            library_print_file(&file, files.names[i]);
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
