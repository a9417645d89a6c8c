// Staged output folders; files.h has the interface.
#include "base/files.h"
#include "base/files_internal.h"
#include "base/guard.h"
#include "base/mourner.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { RECORD_LIMIT_BYTES = 1 << 28 };

static bool cannot_write(const staged_folder *out, const char *name) {
    const char *cause = strerror(errno);
    const char *path = name ? path_join(out->pool, out->destination, name) : out->destination;
    return diag_error(out->log, "cannot write '%s': %s", path, cause);
}

static bool start_janitor(staged_folder *out) {
    const guard *owner = guard_current();
    if (owner && !owner->allows_janitor)
        return true;
    errno = start_mourner("trap '' HUP INT TERM; read -r line; command -p rm -rf -- \"$0\"",
                          out->scratch, &out->janitor, &out->lifeline);
    return errno == 0;
}

static void discard_held(void *out, size_t unused) {
    (void)unused;
    staged_discard(out);
}

bool staged_begin(staged_folder *out, arena *pool, diag *log, const char *destination,
                  const char *kind) {
    *out = (staged_folder){.pool = pool,
                           .log = log,
                           .destination = destination,
                           .record = arena_format(pool, ".onnx2rtl-%s", kind),
                           .lifeline = -1};
    if (!destination[0])
        return diag_error(log, "the name of the output folder is empty");
    // The nearest existing folder is on the destination's file system, so renames work.
    const char *nearest = destination;
    while (!path_exists(nearest) && strcmp(nearest, ".") != 0)
        nearest = path_folder(pool, nearest);
    if (!path_is_folder(nearest))
        return diag_error(log, "cannot write the folder '%s': '%s' is a file", destination,
                          nearest);
    sigset_t earlier = signals_hold();
    out->scratch = mkdtemp(arena_format(pool, "%s/.onnx2rtl-partial-XXXXXX", nearest));
    if (out->scratch)
        guard_hold(discard_held, out, 0);
    out->path = out->scratch ? path_join(pool, out->scratch, "new") : NULL;
    bool ok = out->scratch && create_folders(out->path) && start_janitor(out);
    if (!ok) {
        cannot_write(out, NULL);
        staged_discard(out);
    }
    signals_restore(&earlier);
    return ok;
}

static bool write_staged(staged_folder *out, const char *name, int flags, size_t offset,
                         file_bytes contents) {
    arena scratch = {0};
    const char *path = path_join(&scratch, out->path, name);
    int descriptor = -1;
    if (!strchr(name, '/') || create_folders(path_folder(&scratch, path)))
        descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (descriptor >= 0)
        lseek(descriptor, (off_t)offset, SEEK_SET);
    bool ok =
        write_and_close(descriptor, contents.bytes, contents.length) || cannot_write(out, name);
    arena_release(&scratch);
    return ok;
}

bool staged_write(staged_folder *out, const char *name, const void *bytes, size_t length) {
    return write_staged(out, name, O_TRUNC, 0, (file_bytes){bytes, length});
}

bool staged_write_at(staged_folder *out, const char *name, size_t offset, const void *bytes,
                     size_t length) {
    return write_staged(out, name, 0, offset, (file_bytes){bytes, length});
}

static bool list_staged(const staged_folder *out, const char *folder, name_list *files) {
    name_list entries;
    if (!folder_list(out->pool, out->log, path_join(out->pool, out->path, folder), &entries))
        return false;
    for (int i = 0; i < entries.count; i++) {
        const char *name = path_join(out->pool, folder, entries.names[i]);
        if (!path_is_folder(path_join(out->pool, out->path, name)))
            *ARENA_PUSH(out->pool, files->names, files->count) = name;
        else if (!list_staged(out, name, files))
            return false;
    }
    return true;
}

static bool write_record(staged_folder *out, name_list *files) {
    text record = {.pool = out->pool};
    for (int i = 0; i < files->count; i++)
        text_line(&record, "%s", files->names[i]);
    *ARENA_PUSH(out->pool, files->names, files->count) = out->record;
    return staged_write(out, out->record, record.bytes, record.length);
}

// The files of an earlier output that are still there. A record cannot name one outside it.
static bool read_record(const staged_folder *out, name_list *files) {
    const char *path = path_join(out->pool, out->destination, out->record);
    file_bytes record;
    if (!path_exists(path))
        return true;
    if (!file_read(out->pool, out->log, path, RECORD_LIMIT_BYTES, &record))
        return false;
    char *rest = NULL;
    for (char *name = strtok_r((char *)record.bytes, "\r\n", &rest); name;
         name = strtok_r(NULL, "\r\n", &rest)) {
        const char *file = path_join(out->pool, out->destination, name);
        if (name[0] != '/' && !strstr(name, "..") && path_exists(file) && !path_is_folder(file))
            *ARENA_PUSH(out->pool, files->names, files->count) = name;
    }
    *ARENA_PUSH(out->pool, files->names, files->count) = out->record;
    return true;
}

static bool move_file(const staged_folder *out, const char *name, const char *from,
                      const char *to) {
    const char *target = path_join(out->pool, to, name);
    if (path_exists(target))
        return diag_error(out->log,
                          "'%s' exists and is not from an earlier run of this command; move it, or "
                          "choose another output folder",
                          target);
    return (create_folders(path_folder(out->pool, target)) &&
            rename(path_join(out->pool, from, name), target) == 0) ||
           cannot_write(out, name);
}

// Moves the files in order, and returns how many of them it moved.
static int move_files(const staged_folder *out, const char *const *names, int count,
                      const char *from, const char *to) {
    int moved = 0;
    while (moved < count && move_file(out, names[moved], from, to))
        moved++;
    return moved;
}

static void remove_empty_folders(const staged_folder *out, const name_list *files) {
    for (int i = 0; i < files->count; i++) {
        const char *folder = path_folder(out->pool, files->names[i]);
        while (strcmp(folder, ".") != 0 && !rmdir(path_join(out->pool, out->destination, folder)))
            folder = path_folder(out->pool, folder);
    }
}

// The folder itself stays, since it may hold other files or be a shell's working directory.
static bool replace_files(const staged_folder *out, const name_list *files) {
    name_list old = {0};
    if (!read_record(out, &old))
        return false;
    const char *attic = path_join(out->pool, out->scratch, "old");
    int retired = move_files(out, old.names, old.count, out->destination, attic);
    int placed = 0;
    if (retired == old.count)
        placed = move_files(out, files->names, files->count, out->path, out->destination);
    bool ok = placed == files->count;
    if (!ok) {
        move_files(out, files->names, placed, out->destination, out->path);
        move_files(out, old.names, retired, attic, out->destination);
    }
    remove_empty_folders(out, ok ? &old : &(name_list){files->names, placed});
    return ok;
}

static bool place_folder(const staged_folder *out) {
    return (create_folders(path_folder(out->pool, out->destination)) &&
            rename(out->path, out->destination) == 0) ||
           cannot_write(out, NULL);
}

bool staged_commit(staged_folder *out) {
    guard_check();
    name_list files = {0};
    bool ok = list_staged(out, "", &files) && write_record(out, &files);
    sigset_t earlier = signals_hold();
    ok = ok && (path_exists(out->destination) ? replace_files(out, &files) : place_folder(out));
    staged_discard(out);
    signals_restore(&earlier);
    return ok;
}

void staged_discard(staged_folder *out) {
    if (!out->scratch)
        return;
    guard_drop(out);
    folder_remove(out->scratch);
    out->scratch = NULL;
    if (out->janitor > 0) {
        kill(out->janitor, SIGKILL);
        waitpid(out->janitor, NULL, 0);
    }
    if (out->lifeline >= 0)
        close(out->lifeline);
}
