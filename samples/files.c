#include "samples/files.h"

#include "base/spelling.h"
#include "samples/arrays.h"
#include "samples/pictures.h"

#include <string.h>

enum { NO_PORT = -1, FOLDER_DEPTH_LIMIT = 4 };

typedef struct {
    int port;
    sample_file_list files;
} binding;

static const char **port_names(arena *pool, const sample_request *request) {
    const char **names = ARENA_NEW(pool, const char *, request->port_count);
    for (int i = 0; i < request->port_count; i++)
        names[i] = request->ports[i].name;
    return names;
}

// Names and paths may both hold '=', so the word is cut after the longest name of an input.
static int find_named_port(const sample_request *request, const char *word, const char **path) {
    int port = NO_PORT;
    *path = word;
    for (int i = 0; i < request->port_count; i++) {
        size_t length = strlen(request->ports[i].name);
        if (strncmp(word, request->ports[i].name, length) != 0 || word[length] != '=')
            continue;
        const char *rest = word + length + 1;
        if (!path_exists(*path) || (path_exists(rest) && rest > *path)) {
            port = i;
            *path = rest;
        }
    }
    return port;
}

static bool is_sample_file(const char *path) {
    return is_array_file(path) || is_picture_file(path);
}

// Subfolders, such as one for each class, are searched only where a folder has no samples itself.
static bool search_folder(arena *pool, diag *log, const char *folder, int depth,
                          sample_file_list *files, int *strays) {
    name_list entries;
    name_list subfolders = {0};
    int before = files->count;
    if (!folder_list(pool, log, folder, &entries))
        return false;
    for (int i = 0; i < entries.count; i++) {
        const char *path = path_join(pool, folder, entries.names[i]);
        if (entries.names[i][0] == '.')
            continue;
        if (path_is_folder(path))
            *ARENA_PUSH(pool, subfolders.names, subfolders.count) = path;
        else if (is_sample_file(path))
            *ARENA_PUSH(pool, files->items, files->count) = (sample_file){path, true, false};
        else
            ++*strays;
    }
    if (files->count > before || depth == FOLDER_DEPTH_LIMIT) {
        *strays += subfolders.count;
        return true;
    }
    for (int i = 0; i < subfolders.count; i++)
        if (!search_folder(pool, log, subfolders.names[i], depth + 1, files, strays))
            return false;
    return true;
}

static bool expand_path(arena *pool, diag *log, const char *path, sample_file_list *files) {
    static const char kinds[] = ".npy, .npz, .pb, .png, .jpg, .jpeg, .bmp, .ppm or .pgm";
    if (!path_is_folder(path)) {
        *ARENA_PUSH(pool, files->items, files->count) = (sample_file){.path = path};
        return is_sample_file(path) ||
               diag_error(log, "'%s' is not a sample file: those end in %s", path, kinds);
    }
    int strays = 0;
    if (!search_folder(pool, log, path, 0, files, &strays))
        return false;
    if (files->count == 0)
        return diag_error(log, "the folder '%s' holds no samples (%s)", path, kinds);
    if (strays)
        diag_note(log, "'%s': reading %d sample files, and skipping %d other %s", path,
                  files->count, strays, strays == 1 ? "entry" : "entries");
    return true;
}

static bool parse_word(arena *pool, diag *log, const sample_request *request, const char *word,
                       binding *bound) {
    const char *path = NULL;
    bound->port = find_named_port(request, word, &path);
    if (path_exists(path))
        return expand_path(pool, log, path, &bound->files);
    const char *equals = strchr(word, '=');
    if (bound->port != NO_PORT || !equals)
        return diag_error(log, "%s: '%s' does not exist%s", request->flag, path,
                          path[0] == '~' ? "; the shell leaves '~' alone here, so write $HOME"
                                         : "");
    const char *name = arena_format(pool, "%.*s", (int)(equals - word), word);
    return diag_error(log, "%s %s: the model has no input '%s'; %s", request->flag, word, name,
                      spelling_advice(pool, name, port_names(pool, request), request->port_count));
}

static bool holds_only_archives(const sample_file_list *files) {
    for (int i = 0; i < files->count; i++)
        if (!has_extension(files->items[i].path, ".npz"))
            return false;
    return true;
}

static void append_files(arena *pool, sample_file_list *list, const sample_file_list *more,
                         bool shared) {
    for (int i = 0; i < more->count; i++) {
        sample_file *file = ARENA_PUSH(pool, list->items, list->count);
        *file = more->items[i];
        file->shared = shared;
    }
}

// Of several inputs, those not yet named share .npz files, or else take one path each, in order.
static bool assign_unnamed(arena *pool, diag *log, const sample_request *request,
                           const binding *unnamed, int count, sample_file_list *lists) {
    int *open_ports = ARENA_NEW(pool, int, request->port_count);
    int open_count = 0;
    for (int port = 0; port < request->port_count; port++)
        if (lists[port].count == 0)
            open_ports[open_count++] = port;
    bool all_archives = true;
    for (int i = 0; i < count; i++)
        all_archives &= holds_only_archives(&unnamed[i].files);
    if (count && (open_count == 0 || (!all_archives && count > open_count)))
        return diag_error(log, "the model has %d inputs, so write %s NAME=%s", request->port_count,
                          request->flag, unnamed[0].files.items[0].path);
    for (int i = 0; i < count && all_archives; i++)
        for (int k = 0; k < open_count; k++)
            append_files(pool, &lists[open_ports[k]], &unnamed[i].files, open_count > 1);
    for (int i = 0; i < count && !all_archives; i++) {
        append_files(pool, &lists[open_ports[i]], &unnamed[i].files, false);
        diag_note(log, "taking '%s' for input '%s', by its position",
                  unnamed[i].files.items[0].path, request->ports[open_ports[i]].name);
    }
    return true;
}

static bool check_all_given(diag *log, const sample_request *request,
                            const sample_file_list *lists) {
    bool ok = true;
    for (int i = 0; i < request->port_count; i++) {
        const sample_port *port = &request->ports[i];
        if (lists[i].count == 0)
            ok = diag_error(log, "no sample is given for input '%s' (%s, %s); add %s %s=PATH",
                            port->name, rt_shape_text(&port->tensor).text,
                            rt_type_name(port->tensor.type), request->flag, port->name);
    }
    return ok;
}

sample_file_list *sample_files_find(arena *pool, diag *log, const sample_request *request) {
    sample_file_list *lists = ARENA_NEW(pool, sample_file_list, request->port_count);
    binding *unnamed = ARENA_NEW(pool, binding, request->words.count);
    int unnamed_count = 0;
    for (int i = 0; i < request->words.count; i++) {
        binding bound = {0};
        if (!parse_word(pool, log, request, request->words.names[i], &bound))
            return NULL;
        if (request->port_count == 1)
            bound.port = 0;
        if (bound.port == NO_PORT)
            unnamed[unnamed_count++] = bound;
        else
            append_files(pool, &lists[bound.port], &bound.files, false);
    }
    bool ok = assign_unnamed(pool, log, request, unnamed, unnamed_count, lists) &&
              check_all_given(log, request, lists);
    return ok ? lists : NULL;
}
