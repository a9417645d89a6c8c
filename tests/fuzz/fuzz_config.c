// A YAML file, read both as a config file and as a target.
#include "codegen/tiled/choose.h"
#include "compiler/settings/settings.h"
#include "tests/fuzz/fuzz.h"

bool fuzz_one(arena *pool, diag *log, unsigned char *bytes, size_t length) {
    const char *path = "config.yaml";
    fuzz_write(path, bytes, length);
    target where;
    core_config core;
    if (target_load(pool, log, path, &where))
        return largest_core(log, &where, 16, 0, &core);

    log->errors = 0;
    settings chosen = {0};
    frontend_input input = {.name = "image", .tensor = {RT_FLOAT32, 4, {1, 3, 4, 4}, NULL}};
    return settings_read(pool, log, path, &chosen) &&
           settings_preprocessing(pool, log, &chosen, &input, 1);
}
