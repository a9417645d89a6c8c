// What the user asks of a compilation, and the config file that can state it.
#pragma once

#include "base/yaml.h"
#include "codegen/package/package.h"
#include "frontend/frontend.h"
#include "quant/quantize.h"

// A package holds the settings that decided its lowering, as a config file of this name.
#define PACKAGE_SETTINGS "settings.yaml"

typedef struct {
    yaml_name input; // without text: every input that has no rule of its own
    rt_preprocessing settings;
    int channel_values; // how many means or deviations were given
} preprocessing_rule;

// Ready for use when zeroed. Paths are relative to the working directory.
typedef struct {
    const char *config_path; // or NULL
    const char *name;
    const char *target, *core; // at most one
    bool has_architecture;     // in place of the target's
    target_architecture architecture;
    int64_t interval; // of a streaming core, or 0
    frontend_options import;
    custom_code custom; // of the operators in `import`
    name_list host_nodes;
    name_list samples; // [NAME=]PATH words
    quantize_options quantize;
    bool has_goal; // compiling then fails if the calibration samples cannot reach it
    double goal_db;
    preprocessing_rule *preprocessing;
    int preprocessing_count;
} settings;

// Fills zeroed settings from a config file.
bool settings_read(arena *pool, diag *log, const char *path, settings *result);

// Writes PACKAGE_SETTINGS, with which the model is imported and placed as it was for the package.
bool settings_write(staged_folder *folder, const settings *used, const ir_model *model);

// One for each input, or NULL if a rule does not fit the inputs.
rt_preprocessing *settings_preprocessing(arena *pool, diag *log, const settings *chosen,
                                         const frontend_input *inputs, int count);
