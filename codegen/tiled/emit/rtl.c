#include "codegen/tiled/emit/rtl.h"

#include "base/embedded.h"
#include "codegen/boards/integration.h"
#include "codegen/tiled/emit/interface.h"
#include "codegen/tiled/emit/top.h"

#include <string.h>

#define LIBRARY_FOLDER "hw/rtl/"
#define HEADER "o2r_interface.vh"

static void add_library_files(arena *pool, name_list *files, const char *extension) {
    for (const embedded_file *file = NULL; (file = embedded_next(LIBRARY_FOLDER, file));)
        if (strcmp(strrchr(file->path, '.'), extension) == 0)
            *ARENA_PUSH(pool, files->names, files->count) = path_name(pool, file->path);
}

static name_list verilog_files(arena *pool) {
    name_list files = {0};
    *ARENA_PUSH(pool, files.names, files.count) = HEADER;
    add_library_files(pool, &files, ".vh");
    add_library_files(pool, &files, ".v");
    *ARENA_PUSH(pool, files.names, files.count) = RTL_TOP_MODULE ".v";
    return files;
}

// Tools disagree on where to look for an included file. The headers lead the file list, so with a
// guard round each directive they need not look.
static void print_library_file(text *out, const char *name) {
    static const char directive[] = "`include \"";
    const embedded_file *file = embedded_next(LIBRARY_FOLDER, NULL);
    while (strcmp(path_name(out->pool, file->path), name) != 0)
        file = embedded_next(LIBRARY_FOLDER, file);
    const char *source = file->bytes;
    for (const char *found; (found = strstr(source, directive));) {
        const char *header = found + strlen(directive);
        const char *stem = arena_format(out->pool, "%.*s", (int)strcspn(header, "."), header);
        text_print(out, "%.*s`ifndef %s_VH\n%s%s.vh\"\n`endif", (int)(found - source), source,
                   upper_case(out->pool, stem), directive, stem);
        source = strchr(header, '\n');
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
