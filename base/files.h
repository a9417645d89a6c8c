// Whole files, and output folders that appear complete or not at all.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "base/text.h"

#include <sys/types.h>

typedef struct {
    const char *bytes;
    size_t length;
} file_bytes;

// The contents are followed by a NUL. A file longer than `limit_bytes` is refused.
bool file_read(arena *pool, diag *log, const char *path, size_t limit_bytes, file_bytes *contents);

// For large files: read-only, with no copy and no NUL. Unmapping zeroed contents does nothing.
bool file_map(diag *log, const char *path, file_bytes *contents);
void file_unmap(file_bytes *contents);

// For guard_hold. Each also drops its hold. The first takes the address of an int.
void descriptor_release(void *descriptor, size_t unused);
void mapping_release(void *address, size_t bytes);

// On failure, an earlier file of that name is left as it was.
bool file_write(diag *log, const char *path, const void *bytes, size_t length);

// The same for `name`, such as "rtl/top.v", within a folder. Missing folders are made.
bool text_write_in(diag *log, const char *folder, const char *name, const text *contents);

bool path_exists(const char *path);
bool path_is_folder(const char *path);
const char *path_join(arena *pool, const char *folder, const char *name); // `name` if absolute
const char *path_folder(arena *pool, const char *path);                   // "." for a bare name
const char *path_name(arena *pool, const char *path);                     // the last component

typedef struct {
    const char **names;
    int count;
} name_list;

// The names in a folder, in natural order: "2.png" comes before "10.png".
bool folder_list(arena *pool, diag *log, const char *path, name_list *list);
bool folder_create(diag *log, const char *path); // with its parents; it may exist already
void folder_remove(const char *path);            // with all that it holds; links are not followed

// Files are written to a hidden folder, and moved to the destination by staged_commit. If the
// call is abandoned before that, the hidden folder is removed. Where the guard allows a janitor, a
// small process removes it even if the program is killed.
typedef struct {
    arena *pool;
    diag *log;
    const char *destination;
    const char *record;  // the file that lists what we wrote, within the destination
    const char *scratch; // the hidden folder; NULL once committed or discarded
    const char *path;    // where the new files are until the commit
    pid_t janitor;
    int lifeline;
} staged_folder;

// `kind` is a word such as "package" or "results". The commit replaces the files of an earlier
// output of that kind, keeps all other files, and fails rather than overwrite one of them.
bool staged_begin(staged_folder *out, arena *pool, diag *log, const char *destination,
                  const char *kind);

// `name` is relative, such as "rtl/top.v"; its folders are made.
bool staged_write(staged_folder *out, const char *name, const void *bytes, size_t length);
bool staged_write_at(staged_folder *out, const char *name, size_t offset, const void *bytes,
                     size_t length); // keeps the rest of the file

bool staged_commit(staged_folder *out);
void staged_discard(staged_folder *out); // harmless after a commit, or on a zeroed struct
