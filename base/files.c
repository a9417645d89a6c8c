#define _GNU_SOURCE // NOLINT: for versionsort and gettid
#include "base/files.h"

#include "base/attachments.h"
#include "base/files_internal.h"
#include "base/guard.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot(diag *log, const char *verb, const char *path) {
    return diag_error(log, "cannot %s '%s': %s", verb, path, strerror(errno));
}

void descriptor_release(void *descriptor, size_t unused) {
    (void)unused;
    guard_drop(descriptor);
    close(*(int *)descriptor);
}

void mapping_release(void *address, size_t bytes) {
    guard_drop(address);
    munmap(address, bytes);
}

static bool open_for_reading(diag *log, const char *path, int *descriptor, struct stat *status) {
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (*descriptor < 0)
        return cannot(log, "read", path);
    if (fstat(*descriptor, status) == 0 && !S_ISDIR(status->st_mode))
        return true;
    close(*descriptor);
    return diag_error(log, "'%s' is a folder, where a file is needed", path);
}

static bool too_long(diag *log, const char *path, size_t limit_bytes) {
    return diag_error(log, "'%s' is longer than the limit of %zu bytes", path, limit_bytes);
}

static bool holds_a_file(diag *log, const attachment *given) {
    return !given->array ||
           diag_error(log, "'%s' is an array, where a file is needed", given->name);
}

static bool read_attached(arena *pool, diag *log, const attachment *given, size_t limit_bytes,
                          file_bytes *contents) {
    if (!holds_a_file(log, given))
        return false;
    if (given->length > limit_bytes)
        return too_long(log, given->name, limit_bytes);
    text copy = {.pool = pool};
    text_append(&copy, given->bytes, given->length);
    *contents = (file_bytes){text_string(&copy), copy.length};
    return true;
}

bool file_read(arena *pool, diag *log, const char *path, size_t limit_bytes, file_bytes *contents) {
    const attachment *given = attachment_find(path);
    if (given)
        return read_attached(pool, log, given, limit_bytes, contents);
    int descriptor = -1;
    struct stat status;
    if (!open_for_reading(log, path, &descriptor, &status))
        return false;
    guard_hold(descriptor_release, &descriptor, 0);
    bool fits = (size_t)status.st_size <= limit_bytes;
    size_t capacity = fits ? (size_t)status.st_size + 1 : 1;
    text all = {.pool = pool, .bytes = arena_alloc(pool, capacity, 1), .capacity = capacity};
    char block[1 << 16];
    ssize_t got = 0;
    while (fits && (got = read(descriptor, block, sizeof block)) > 0) {
        text_append(&all, block, (size_t)got);
        fits = all.length <= limit_bytes;
    }
    bool ok = got >= 0 || cannot(log, "read", path);
    descriptor_release(&descriptor, 0);
    if (!fits)
        return too_long(log, path, limit_bytes);
    *contents = (file_bytes){all.bytes, all.length};
    return ok;
}

// A copy, since a reader may make its mapping writable.
static bool map_attached(diag *log, const attachment *given, file_bytes *contents) {
    *contents = (file_bytes){"", 0};
    if (given->length == 0)
        return holds_a_file(log, given);
    void *copy =
        mmap(NULL, given->length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        guard_out_of_memory();
    guard_hold(mapping_release, copy, given->length);
    *contents = (file_bytes){memcpy(copy, given->bytes, given->length), given->length};
    return true;
}

bool file_map(diag *log, const char *path, file_bytes *contents) {
    const attachment *given = attachment_find(path);
    if (given)
        return map_attached(log, given, contents);
    int descriptor = -1;
    struct stat status;
    if (!open_for_reading(log, path, &descriptor, &status))
        return false;
    size_t length = (size_t)status.st_size;
    const void *bytes = length ? mmap(NULL, length, PROT_READ, MAP_PRIVATE, descriptor, 0) : "";
    bool ok = bytes != MAP_FAILED || cannot(log, "read", path);
    close(descriptor);
    if (!S_ISREG(status.st_mode))
        return diag_error(log, "'%s' is a pipe or a device; save its contents to a file", path);
    if (ok)
        *contents = (file_bytes){bytes, length};
    if (ok && length)
        guard_hold(mapping_release, (void *)bytes, length);
    return ok;
}

void file_unmap(file_bytes *contents) {
    if (contents->length)
        mapping_release((void *)contents->bytes, contents->length);
    *contents = (file_bytes){0};
}

bool write_and_close(int descriptor, const void *bytes, size_t length) {
    if (descriptor < 0)
        return false;
    for (size_t done = 0; done < length;) {
        ssize_t wrote = write(descriptor, (const char *)bytes + done, length - done);
        if (wrote < 0) {
            int cause = errno;
            close(descriptor);
            errno = cause;
            return false;
        }
        done += (size_t)wrote;
    }
    return close(descriptor) == 0;
}

sigset_t signals_hold(void) {
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &earlier);
    return earlier;
}

void signals_restore(const sigset_t *earlier) {
    pthread_sigmask(SIG_SETMASK, earlier, NULL);
}

bool file_write(diag *log, const char *path, const void *bytes, size_t length) {
    const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
    struct stat status;
    // A rename would replace a link or a device, such as /dev/stdout, with a plain file.
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_and_close(open(path, flags, 0666), bytes, length) ||
               cannot(log, "write", path);
    arena scratch = {0};
    const char *partial = arena_format(&scratch, "%s.%d.partial", path, (int)gettid());
    sigset_t earlier = signals_hold();
    bool ok = write_and_close(open(partial, flags, 0666), bytes, length) && !rename(partial, path);
    if (!ok) {
        cannot(log, "write", path);
        unlink(partial);
    }
    signals_restore(&earlier);
    arena_release(&scratch);
    return ok;
}

bool text_write_in(diag *log, const char *folder, const char *name, const text *contents) {
    const char *path = path_join(contents->pool, folder, name);
    return folder_create(log, path_folder(contents->pool, path)) &&
           file_write(log, path, text_string(contents), contents->length);
}

bool path_exists(const char *path) {
    struct stat status;
    return attachment_find(path) || lstat(path, &status) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return !attachment_find(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

const char *path_join(arena *pool, const char *folder, const char *name) {
    size_t length = strlen(folder);
    if (name[0] == '/' || length == 0)
        return name;
    return arena_format(pool, "%s%s%s", folder, folder[length - 1] == '/' ? "" : "/", name);
}

const char *path_folder(arena *pool, const char *path) {
    return dirname(arena_format(pool, "%s", path));
}

const char *path_name(arena *pool, const char *path) {
    return basename(arena_format(pool, "%s", path));
}

bool folder_list(arena *pool, diag *log, const char *path, name_list *list) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0)
        return cannot(log, "list", path);
    *list = (name_list){ARENA_NEW(pool, const char *, count), 0};
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            list->names[list->count++] = arena_format(pool, "%s", name);
        free(entries[i]);
    }
    free(entries);
    return true;
}

bool create_folders(const char *path) {
    char *partial = strdup(path);
    if (!partial)
        return false;
    for (char *slash = strchr(partial, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(partial, 0777); // a failure that matters is met again below
        *slash = '/';
    }
    free(partial);
    return mkdir(path, 0777) == 0 || (errno == EEXIST && path_is_folder(path));
}

bool folder_create(diag *log, const char *path) {
    return create_folders(path) || cannot(log, "create the folder", path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    enum { OPEN_FOLDERS = 16 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
