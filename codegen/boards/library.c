#include "codegen/boards/library.h"

#include "base/embedded.h"
#include "codegen/boards/integration.h"

#include <string.h>

#define LIBRARY_FOLDER "hw/rtl/"

void library_add_files(arena *pool, name_list *files, const char *folder, const char *extension) {
    const char *prefix = arena_format(pool, LIBRARY_FOLDER "%s/", folder);
    for (const embedded_file *file = NULL; (file = embedded_next(prefix, file));)
        if (strcmp(strrchr(file->path, '.'), extension) == 0)
            *ARENA_PUSH(pool, files->names, files->count) = path_name(pool, file->path);
}

// Tools disagree on where to look for an included file. The headers lead the file list, so with a
// guard round each directive they need not look.
void library_print_file(text *out, const char *name) {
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

static void mark_needed(arena *pool, const char *source, bool *needed) {
    for (const embedded_file *file = NULL; (file = embedded_next(LIBRARY_FOLDER, file));) {
        const char *name = path_name(pool, file->path);
        const char *instance = arena_format(pool, " %.*s #(", (int)strcspn(name, "."), name);
        if (needed[file - embedded_files] ||
            (!strstr(source, instance) &&
             !strstr(source, arena_format(pool, "`include \"%s", name))))
            continue;
        needed[file - embedded_files] = true;
        mark_needed(pool, file->bytes, needed);
    }
}

name_list library_files_for(arena *pool, const char *source) {
    int count = 0;
    while (embedded_files[count].path)
        count++;
    bool *needed = ARENA_NEW(pool, bool, count);
    mark_needed(pool, source, needed);
    name_list files = {0};
    for (int headers = 1; headers >= 0; headers--)
        for (int i = 0; i < count; i++)
            if (needed[i] && (strstr(embedded_files[i].path, ".vh") != NULL) == headers)
                *ARENA_PUSH(pool, files.names, files.count) =
                    path_name(pool, embedded_files[i].path);
    return files;
}
