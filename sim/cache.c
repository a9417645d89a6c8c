#include "sim/cache.h"

#include "base/embedded.h"
#include "base/guard.h"
#include "base/process.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { SOURCE_LIMIT_BYTES = 256 << 20, FOLDER_DEPTH_LIMIT = 8, KEY_DIGITS = 32 };
static const double unused_seconds_limit = 30 * 24 * 3600.0;
static const uint64_t first_hash = 0xcbf29ce484222325U;

void tool_call_add(arena *pool, tool_call *call, ...) {
    va_list words;
    va_start(words, call);
    for (const char *word; (word = va_arg(words, const char *));) {
        if (call->count == 0)
            *ARENA_PUSH(pool, call->words, call->count) = NULL;
        call->words[call->count - 1] = word;
        *ARENA_PUSH(pool, call->words, call->count) = NULL;
    }
    va_end(words);
}

bool recipe_add_file(arena *pool, diag *log, build_recipe *recipe, const char *name,
                     const char *path) {
    build_file *file = ARENA_PUSH(pool, recipe->files, recipe->file_count);
    file->name = name;
    return file_read(pool, log, path, SOURCE_LIMIT_BYTES, &file->contents);
}

void recipe_add_embedded(arena *pool, build_recipe *recipe, const char *name, const char *path) {
    const embedded_file *file = embedded_find(path);
    assert(file);
    *ARENA_PUSH(pool, recipe->files, recipe->file_count) =
        (build_file){name, {file->bytes, embedded_size(file)}};
}

static bool has_ending(const char *name, const char *const *endings) {
    const char *dot = strrchr(name, '.');
    for (; dot && *endings; endings++)
        if (strcmp(dot, *endings) == 0)
            return true;
    return false;
}

static bool add_tree(arena *pool, diag *log, build_recipe *recipe, const char *prefix,
                     const char *folder, const char *const *endings, int depth) {
    name_list list;
    if (depth > FOLDER_DEPTH_LIMIT)
        return diag_error(log, "%s: folders are nested more than %d deep", folder,
                          FOLDER_DEPTH_LIMIT);
    if (!folder_list(pool, log, folder, &list))
        return false;
    for (int i = 0; i < list.count; i++) {
        const char *path = path_join(pool, folder, list.names[i]);
        const char *name = arena_format(pool, "%s%s", prefix, list.names[i]);
        if (list.names[i][0] == '.')
            continue;
        if (path_is_folder(path)
                ? !add_tree(pool, log, recipe, arena_format(pool, "%s/", name), path, endings,
                            depth + 1)
                : has_ending(name, endings) && !recipe_add_file(pool, log, recipe, name, path))
            return false;
    }
    return true;
}

bool recipe_add_folder(arena *pool, diag *log, build_recipe *recipe, const char *prefix,
                       const char *folder, const char *const *endings) {
    return add_tree(pool, log, recipe, prefix, folder, endings, 0);
}

tool_call *recipe_add_c_compiler(arena *pool, build_recipe *recipe) {
    tool_call *call = ARENA_PUSH(pool, recipe->calls, recipe->call_count);
    tool_call_add(pool, call, "cc", "-O2", "-ffp-contract=off", "-fPIC", NULL);
    recipe->install_hint = "sudo apt install gcc";
    return call;
}

void tool_call_add_c_files(arena *pool, tool_call *call, const build_recipe *recipe,
                           const char *prefix) {
    for (int i = 0; i < recipe->file_count; i++) {
        const char *name = recipe->files[i].name;
        if (strncmp(name, prefix, strlen(prefix)) == 0 &&
            has_ending(name, (const char *[]){".c", NULL}))
            tool_call_add(pool, call, name, NULL);
    }
}

// Two unlike 64-bit hashes: ample against chance, which is all that a user's own cache faces.
static void hash_bytes(uint64_t state[2], const char *bytes, size_t length) {
    for (size_t i = 0; i <= length; i++) {
        uint64_t item = i < length ? (uint8_t)bytes[i] : 256 + length;
        state[0] = (state[0] ^ item) * 0x100000001b3U;
        state[1] = (state[1] + item) * 0x9e3779b97f4a7c15U;
        state[1] ^= state[1] >> 29;
    }
}

static void hash_text(uint64_t state[2], const char *string) {
    hash_bytes(state, string ? string : "", string ? strlen(string) : 0);
}

static const char *hash_digits(arena *pool, const uint64_t state[2]) {
    return arena_format(pool, "%016" PRIx64 "%016" PRIx64, state[0], state[1]);
}

static const char *recipe_key(arena *pool, const build_recipe *recipe) {
    uint64_t state[2] = {first_hash, 1};
    hash_text(state, recipe->tool_version);
    for (int i = 0; i < recipe->file_count; i++) {
        hash_text(state, recipe->files[i].name);
        hash_bytes(state, recipe->files[i].contents.bytes, recipe->files[i].contents.length);
    }
    for (int i = 0; i < recipe->call_count; i++)
        for (int word = 0; word < recipe->calls[i].count; word++)
            hash_text(state, recipe->calls[i].words[word]);
    return hash_digits(pool, state);
}

// NULL if the file cannot be read.
static const char *file_checksum(arena *pool, diag *log, const char *path) {
    file_bytes file;
    if (!file_map(log, path, &file))
        return NULL;
    uint64_t state[2] = {first_hash, 1};
    hash_bytes(state, file.bytes, file.length);
    file_unmap(&file);
    return hash_digits(pool, state);
}

static const char *checksum_path(arena *pool, const char *product) {
    return arena_format(pool, "%s.checksum", product);
}

// A power cut or a full disk can leave a file short, and loading one would end in SIGBUS.
static bool is_intact(arena *pool, const char *product) {
    diag quiet = {0};
    file_bytes recorded;
    if (!file_read(pool, &quiet, checksum_path(pool, product), KEY_DIGITS, &recorded))
        return false;
    const char *checksum = file_checksum(pool, &quiet, product);
    return checksum && strcmp(checksum, recorded.bytes) == 0;
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *cache_folder(arena *pool, diag *log) {
    const char *folder = variable("ONNX2RTL_CACHE");
    if (!folder && variable("XDG_CACHE_HOME"))
        folder = path_join(pool, variable("XDG_CACHE_HOME"), "onnx2rtl");
    if (!folder && variable("HOME"))
        folder = path_join(pool, variable("HOME"), ".cache/onnx2rtl");
    if (folder && folder_create(log, folder))
        return folder;
    diag_report(
        log, DIAG_ERROR,
        "there is no folder to keep builds in; set ONNX2RTL_CACHE to one that you can write");
    return NULL;
}

// Only names that begin with a key are ours: the user may have chosen a folder with other files.
static void drop_unused_entries(arena *pool, const char *folder) {
    name_list list;
    if (!folder_list(pool, &(diag){0}, folder, &list))
        return;
    for (int i = 0; i < list.count; i++) {
        const char *name = list.names[i], *path = path_join(pool, folder, name);
        struct stat facts;
        if (strspn(name, "0123456789abcdef") != KEY_DIGITS ||
            strncmp(name + KEY_DIGITS, ".o2r.", 5) != 0 || lstat(path, &facts) != 0 ||
            difftime(time(NULL), facts.st_mtime) < unused_seconds_limit)
            continue;
        if (S_ISDIR(facts.st_mode))
            folder_remove(path);
        else
            unlink(path);
    }
}

static bool run_recipe(arena *pool, diag *log, const build_recipe *recipe, const char *scratch) {
    for (int i = 0; i < recipe->file_count; i++) {
        const build_file *file = &recipe->files[i];
        const char *path = path_join(pool, scratch, file->name);
        if (!folder_create(log, path_folder(pool, path)) ||
            !file_write(log, path, file->contents.bytes, file->contents.length))
            return false;
    }
    for (int i = 0; i < recipe->call_count; i++) {
        tool_call call = {0};
        for (const char **word = recipe->calls[i].words; *word; word++)
            tool_call_add(pool, &call, *word, NULL);
        tool_call_add(pool, &call, recipe->calls[i].last_word, NULL);
        process child = {
            .arguments = call.words, .folder = scratch, .install_hint = recipe->install_hint};
        if (!process_check(pool, log, &child))
            return false;
    }
    return true;
}

static bool build(arena *pool, diag *log, const build_recipe *recipe, const char *scratch,
                  const char *product) {
    if (recipe->notice)
        diag_note(log, "%s", recipe->notice);
    folder_remove(scratch); // what an interrupted build left
    bool done = run_recipe(pool, log, recipe, scratch);
    if (done && rename(path_join(pool, scratch, recipe->product), product) != 0)
        done = diag_error(log, "cannot write %s: %s", product, strerror(errno));
    folder_remove(scratch);
    const char *checksum = done ? file_checksum(pool, log, product) : NULL;
    return checksum && file_write(log, checksum_path(pool, product), checksum, KEY_DIGITS);
}

// Naps while another builds, so that the call can be cancelled meanwhile.
static bool take_lock(int lock) {
    enum { NAP_NS = 20000000 };
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return false;
        guard_check();
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    }
    return true;
}

const char *cache_build(arena *pool, diag *log, const build_recipe *recipe) {
    const char *folder = cache_folder(pool, log);
    if (!folder)
        return NULL;
    const char *stem = arena_format(pool, "%s/%s.o2r", folder, recipe_key(pool, recipe));
    const char *product = arena_format(pool, "%s.%s", stem, path_name(pool, recipe->product));
    if (is_intact(pool, product)) {
        utimensat(AT_FDCWD, product, NULL, 0);
        utimensat(AT_FDCWD, checksum_path(pool, product), NULL, 0);
        return product;
    }
    drop_unused_entries(pool, folder);

    // The tools inherit the lock, so it lasts while any of them could still write.
    const char *lock_path = arena_format(pool, "%s.lock", stem);
    int lock = open(lock_path, O_RDWR | O_CREAT, 0666);
    if (lock >= 0)
        guard_hold(descriptor_release, &lock, 0);
    bool done = lock >= 0 && take_lock(lock);
    if (!done)
        diag_report(log, DIAG_ERROR, "cannot lock %s: %s; set ONNX2RTL_CACHE to another folder",
                    lock_path, strerror(errno));
    else if (!is_intact(pool, product))
        done = build(pool, log, recipe, arena_format(pool, "%s.build", stem), product);
    if (done)
        unlink(lock_path); // safe now: whoever comes next finds the product, and builds nothing
    if (lock >= 0)
        descriptor_release(&lock, 0);
    return done ? product : NULL;
}

void *cache_open(arena *pool, diag *log, const build_recipe *recipe) {
    const char *path = cache_build(pool, log, recipe);
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (path && !library)
        diag_report(log, DIAG_ERROR, "cannot load a build: %s", dlerror());
    return library;
}

void *cache_symbol(diag *log, void *library, const char *symbol) {
    void *address = library ? dlsym(library, symbol) : NULL;
    if (library && !address)
        diag_report(log, DIAG_ERROR, "cannot load a build: %s", dlerror());
    return address;
}

void *cache_load(arena *pool, diag *log, const build_recipe *recipe, const char *symbol) {
    return cache_symbol(log, cache_open(pool, log, recipe), symbol);
}
