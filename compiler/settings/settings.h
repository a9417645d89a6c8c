// What the user asks of a compilation: the config file, with the flags laid over it.
#pragma once

#include "base/yaml.h"
#include "cli/command.h"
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
    frontend_options import;
    custom_code custom; // of the operators in `import`
    name_list host_nodes;
    name_list samples; // [NAME=]PATH words
    quantize_options quantize;
    preprocessing_rule *preprocessing;
    int preprocessing_count;
} settings;

// Rows for a command's table. Each group needs those before it.
// clang-format off
#define MODEL_FLAGS                                                                                \
    {.name = "config", .value = "FILE", .help = "a YAML file of settings; flags override it"},     \
    {.name = "shape", .value = "[NAME=]SHAPE", .repeats = true,                                    \
     .help = "an input's shape, such as 1x3x224x224"},                                             \
    {.name = "const", .value = "NAME=VALUES", .repeats = true,                                     \
     .help = "fix an input to numbers, such as 1,1,2,2, or to an array file"},                     \
    {.name = "inputs", .value = "TENSORS", .repeats = true,                                        \
     .help = "start the model at these tensors, separated by commas"},                             \
    {.name = "outputs", .value = "TENSORS", .repeats = true,                                       \
     .help = "end the model at these tensors, separated by commas"}
#define TARGET_FLAGS                                                                               \
    {.name = "target", .value = "T",                                                               \
     .help = "a name from 'onnx2rtl targets', or a YAML file (default " DEFAULT_TARGET ")"},       \
    {.name = "core", .value = "DIR", .help = "fit the model to the core of an earlier package"},   \
    {.name = "precision", .value = "int16|int8", .help = "of activations (default int16)"},        \
    {.name = "host", .value = "NODE", .repeats = true, .help = "run this node on the host"}
#define COMPILE_FLAGS                                                                              \
    {.name = "calib", .value = "[NAME=]PATH", .repeats = true,                                     \
     .help = "calibration samples: arrays, images or a folder of them"},                           \
    {.name = "calib-method", .value = "METHOD", .help = "minmax, percentile or mse"},              \
    {.name = "weights", .value = "int16|int8", .help = "of weights (default: as --precision)"},    \
    {.name = "name", .value = "NAME",                                                              \
     .help = "the prefix of the driver's C symbols (default: the model file's name)"}
// clang-format on

typedef enum { WITH_MODEL_FLAGS, WITH_TARGET_FLAGS, WITH_COMPILE_FLAGS } flag_groups;

// Reads --config and then the other flags. Gives STATUS_OK, or what the command should return.
exit_status settings_from_flags(const invocation *call, flag_groups groups, settings *result);

// Fills zeroed settings from a config file.
bool settings_read(arena *pool, diag *log, const char *path, settings *result);

// Writes PACKAGE_SETTINGS, from which compilation_lower gives the package's program again.
bool settings_write(staged_folder *folder, const settings *used, const ir_model *model);

// One for each input, or NULL if a rule does not fit the inputs.
rt_preprocessing *settings_preprocessing(arena *pool, diag *log, const settings *chosen,
                                         const frontend_input *inputs, int count);
