#include "compiler/verbs/eval/stored_reals.h"

bool stored_reals_write(staged_folder *out, const rt_graph *model, const layer_program *program) {
    arena scratch = {0};
    text file = {.pool = &scratch};
    real_file_write(&(real_numbers){program, fingerprint_of(&scratch, model)}, &file);
    bool ok = staged_write(out, PACKAGE_REALS, file.bytes, file.length);
    arena_release(&scratch);
    return ok;
}

bool stored_reals_read(arena *pool, diag *log, const package *contents, real_numbers *result) {
    const char *path = path_join(pool, contents->folder, PACKAGE_REALS);
    *result = (real_numbers){0};
    if (!path_exists(path))
        return true;
    file_bytes file = {0};
    bool ok = file_map(log, path, &file) &&
              real_file_read(pool, log, path, file.bytes, file.length, contents->program, result);
    file_unmap(&file);
    return ok;
}
