// Every key of a config file. A key that has been released keeps its name and its meaning.
#include "compiler/settings/config_schema.h"

#include "codegen/target/target.h"
#include "compiler/settings/values.h"

#include <limits.h>

// clang-format off
#define AT(type, member) .offset = offsetof(type, member)
#define ITEMS(field, type) .fields = &(field), .item_bytes = sizeof(type)
#define WORDS .kind = YAML_LIST, ITEMS(word, const char *)
#define NUMBERS .kind = YAML_LIST, ITEMS(number, double)
#define CHOICE(names) .kind = YAML_CHOICE, .choices = (names)
#define REAL(low, high) .kind = YAML_REAL, .least = (low), .most = (high)
#define RULE_FIELDS(type)                                                                          \
    {"method", CHOICE(calibration_method_names), AT(type, rule.method)},                           \
    {"percentile", REAL(50.001, 100), AT(type, rule.percentile)},                                  \
    {"headroom", REAL(1, 1024), AT(type, rule.headroom)}

static const yaml_field word = {.kind = YAML_TEXT};
static const yaml_field number = {.kind = YAML_REAL};
static const yaml_field entry = {WORDS, AT(config_entry, words)};

static const yaml_field calibration_fields[] = {
    {"samples", YAML_MAP, AT(config_file, samples), ITEMS(entry, config_entry),
     .key_optional = true},
    RULE_FIELDS(config_file),
    {"narrow_sqnr", REAL(1, 200), AT(config_file, narrow_sqnr)},
    {0}};

static const yaml_field tensor_fields[] = {
    RULE_FIELDS(config_tensor),
    {"range", NUMBERS, AT(config_tensor, range)},
    {0}};

static const yaml_field layer_fields[] = {
    {"weights", CHOICE(precision_names), AT(config_layer, weights), .required = true},
    {0}};

// In the order of the enums in runtime/driver/picture.h.
static const char *const resize_names[] = {"stretch", "crop", "letterbox", "none", NULL};
static const char *const filter_names[] = {"antialias", "bilinear", "nearest", NULL};
static const char *const layout_names[] = {"auto", "chw", "hwc", NULL};
static const char *const order_names[] = {"rgb", "bgr", NULL};

static const yaml_field preprocessing_fields[] = {
    {"input", YAML_NAME, AT(config_preprocessing, input)},
    {"resize", CHOICE(resize_names), AT(config_preprocessing, settings.resize)},
    {"filter", CHOICE(filter_names), AT(config_preprocessing, settings.filter)},
    {"crop_fraction", REAL(0.01, 1), AT(config_preprocessing, settings.crop_fraction)},
    {"pad", REAL(0, 255), AT(config_preprocessing, settings.pad_pixel)},
    {"layout", CHOICE(layout_names), AT(config_preprocessing, settings.layout)},
    {"channel_order", CHOICE(order_names), AT(config_preprocessing, settings.order)},
    {"divisor", REAL(0.001, 1e6), AT(config_preprocessing, settings.divisor)},
    {"mean", NUMBERS, AT(config_preprocessing, mean)},
    {"std", NUMBERS, AT(config_preprocessing, deviation)},
    {0}};

static const yaml_field output_fields[] = {
    {"shape", WORDS, AT(config_output, shape)},
    {"type", YAML_NAME, AT(config_output, type)},
    {0}};
static const yaml_field output = {.kind = YAML_STRUCT, .fields = output_fields};

static const yaml_field operator_fields[] = {
    {"op", YAML_NAME, AT(config_operator, op), .required = true},
    {"node", YAML_TEXT, AT(config_operator, node)},
    {"function", YAML_TEXT, AT(config_operator, function), .required = true},
    {"sources", WORDS, AT(config_operator, sources)},
    {"outputs", YAML_LIST, AT(config_operator, outputs), ITEMS(output, config_output)},
    {0}};

static const yaml_field tensor = {.kind = YAML_STRUCT, .fields = tensor_fields};
static const yaml_field layer_item = {.kind = YAML_STRUCT, .fields = layer_fields};
static const yaml_field preprocessing = {.kind = YAML_STRUCT, .fields = preprocessing_fields};
static const yaml_field custom = {.kind = YAML_STRUCT, .fields = operator_fields};

const yaml_field config_fields[] = {
    {"version", YAML_INT, AT(config_file, version), .least = 1, .most = INT_MAX},
    {"name", YAML_TEXT, AT(config_file, name)},
    {"target", YAML_TEXT, AT(config_file, target)},
    {"core", YAML_TEXT, AT(config_file, core)},
    {"architecture", CHOICE(architecture_names), AT(config_file, architecture)},
    {"interval", YAML_INT64, AT(config_file, interval), .least = 1, .most = MOST_INTERVAL},
    {"precision", CHOICE(precision_names), AT(config_file, precision)},
    {"weights", CHOICE(precision_names), AT(config_file, weights)},
    {"shapes", YAML_MAP, AT(config_file, shapes), ITEMS(entry, config_entry), .key_optional = true},
    {"constants", YAML_MAP, AT(config_file, constants), ITEMS(entry, config_entry)},
    {"state", YAML_MAP, AT(config_file, states), ITEMS(entry, config_entry)},
    {"inputs", WORDS, AT(config_file, inputs)},
    {"outputs", WORDS, AT(config_file, outputs)},
    {"host", WORDS, AT(config_file, host)},
    {"min_sqnr", REAL(-1000, 1000), AT(config_file, min_sqnr)},
    {"calibration", YAML_STRUCT, .fields = calibration_fields},
    {"tensors", YAML_MAP, AT(config_file, tensors), ITEMS(tensor, config_tensor)},
    {"layers", YAML_MAP, AT(config_file, layers), ITEMS(layer_item, config_layer)},
    {"preprocessing", YAML_LIST, AT(config_file, preprocessing),
     ITEMS(preprocessing, config_preprocessing)},
    {"custom_operators", YAML_LIST, AT(config_file, custom_operators),
     ITEMS(custom, config_operator)},
    {0}};
// clang-format on
