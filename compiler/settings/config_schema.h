// A config file as it is written, before its values are checked against each other.
#pragma once

#include "base/yaml.h"
#include "quant/quantize.h"
#include "runtime/driver/picture.h"

enum { CONFIG_VERSION = 2 };

// An item of `shapes`, `constants`, `state` or `calibration: samples`.
typedef struct {
    yaml_name key;
    yaml_list words; // of const char *
} config_entry;

typedef struct {
    yaml_name key;
    calibration_rule rule;
    yaml_list range; // of double
} config_tensor;

typedef struct {
    yaml_name key;
    int weights; // an index into precision_names
} config_layer;

typedef struct {
    yaml_name input;
    rt_preprocessing settings;
    yaml_list mean, deviation; // of double
} config_preprocessing;

typedef struct {
    yaml_list shape; // of const char *
    yaml_name type;
} config_output;

typedef struct {
    yaml_name op;
    const char *node, *function;
    yaml_list sources; // of const char *
    yaml_list outputs; // of config_output
} config_operator;

typedef struct {
    int version;
    const char *name, *target, *core;
    int precision, weights; // indices into precision_names, or -1
    yaml_list shapes, constants, states, samples;
    int architecture; // an index into architecture_names, or -1
    int64_t interval;
    yaml_list inputs, outputs, host; // of const char *
    calibration_rule rule;
    double narrow_sqnr;
    double min_sqnr; // or NaN
    yaml_list tensors, layers, preprocessing, custom_operators;
} config_file;

extern const yaml_field config_fields[];
