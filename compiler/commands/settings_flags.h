// The flags that commands share, and how they are laid over the config file.
#pragma once

#include "compiler/commands/command.h"
#include "compiler/settings/settings.h"

// Rows for a command's table. Each group needs those before it.
// clang-format off
#define MODEL_FLAGS                                                                                \
    {.name = "config", .value = "FILE", .help = "a YAML file of settings; flags override it"},     \
    {.name = "shape", .value = "[NAME=]SHAPE", .repeats = true,                                    \
     .help = "an input's shape, such as 1x3x224x224"},                                             \
    {.name = "const", .value = "NAME=VALUES", .repeats = true,                                     \
     .help = "fix an input to numbers, such as 1,1,2,2, or to an array file"},                     \
    {.name = "state", .value = "IN=OUT", .repeats = true,                                          \
     .help = "output OUT is input IN of the next sample; it starts as zeros"},                     \
    {.name = "inputs", .value = "TENSORS", .repeats = true,                                        \
     .help = "start the model at these tensors, separated by commas"},                             \
    {.name = "outputs", .value = "TENSORS", .repeats = true,                                       \
     .help = "end the model at these tensors, separated by commas"}
#define TARGET_FLAGS                                                                               \
    {.name = "target", .value = "T",                                                               \
     .help = "a name from 'onnx2rtl targets', or a YAML file (default " DEFAULT_TARGET ")"},       \
    {.name = "core", .value = "DIR", .help = "fit the model to the core of an earlier package"},   \
    {.name = "architecture", .value = "tiled|stream",                                              \
     .help = "the kind of core (default: the target's, which is usually tiled)"},                  \
    {.name = "precision", .value = "int16|int8", .help = "of activations (default int16)"},        \
    {.name = "host", .value = "NODE", .repeats = true, .help = "run this node on the host"}
#define COMPILE_FLAGS                                                                              \
    {.name = "calib", .value = "[NAME=]PATH", .repeats = true,                                     \
     .help = "calibration samples: arrays, images or a folder of them"},                           \
    {.name = "calib-method", .value = "METHOD", .help = "minmax, percentile or mse"},              \
    {.name = "weights", .value = "int16|int8", .help = "of weights (default: as --precision)"},    \
    {.name = "interval", .value = "N",                                                             \
     .help = "a streaming core's most clocks a sample (default: the fewest that fit)"},            \
    {.name = "min-sqnr", .value = "DB",                                                            \
     .help = "repair until the calibration samples reach this, or exit 1"},                        \
    {.name = "name", .value = "NAME",                                                              \
     .help = "the prefix of the driver's C symbols (default: the model file's name)"}
// clang-format on

typedef enum { WITH_MODEL_FLAGS, WITH_TARGET_FLAGS, WITH_COMPILE_FLAGS } flag_groups;

// Reads --config and then the other flags. Gives STATUS_OK, or what the command should return.
exit_status settings_from_flags(const invocation *call, flag_groups groups, settings *result);

// Keeps `bits` if the flag is absent. After a failure, return STATUS_USAGE.
bool flag_precision(const invocation *call, const char *flag_name, int *bits);
