// The steps of a scikit-learn pipeline that prepare features, or look up and present results.
#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/labels.h"
#include "frontend/phrases.h"

#include <inttypes.h>
#include <math.h>

// A list attribute with one number for each feature or one for all, in x's type; or RT_NO_VALUE.
static int feature_list(node_import *node, int x, const char *name) {
    const int list = optional_constant(node, name);
    if (list == RT_NO_VALUE)
        return list;
    const int64_t count = length_of(node, list, 0), features = length_of(node, x, -1);
    if (count != 1 && count != features && features != RT_UNKNOWN)
        refuse_shapes(node,
                      "its %s has %" PRId64 " numbers, and its input has %" PRId64 " features",
                      name, count, features);
    return emit_cast(node, list, tensor_of(node, x).type);
}

void import_scaler(node_import *node) {
    int x = node->inputs[0];
    if (tensor_of(node, x).type != RT_FLOAT64)
        x = emit_cast(node, x, RT_FLOAT32);
    const int offset = feature_list(node, x, "offset"), scale = feature_list(node, x, "scale");
    if (offset != RT_NO_VALUE)
        x = emit_binary(node, RT_BINARY_SUB, x, offset);
    if (scale != RT_NO_VALUE)
        x = emit_binary(node, RT_BINARY_MUL, x, scale);
    node->outputs[0] = emit_cast(node, x, RT_FLOAT32);
}

void import_normalizer(node_import *node) {
    expect_rank(node, node->inputs[0], "its input", 1, 2);
    node->outputs[0] = emit_unit_vectors(node, emit_cast(node, node->inputs[0], RT_FLOAT32),
                                         (rt_reduction)node->attributes.function, -1);
}

void import_binarizer(node_import *node) {
    const int x = node->inputs[0];
    const int real = rt_type_is_float(tensor_of(node, x).type) ? x : emit_cast(node, x, RT_FLOAT64);
    const int is_above =
        emit_with_number(node, RT_BINARY_GREATER, real, real_attribute(node, "threshold", 0));
    node->outputs[0] = emit_cast(node, is_above, tensor_of(node, x).type);
}

// Here NaN equals NaN, since it is what marks a missing value.
static int emit_same(node_import *node, int x, int constants) {
    const rt_tensor tensor = tensor_of(node, constants);
    int64_t missing = 0;
    for (int64_t i = 0; tensor.data && i < rt_elements(&tensor); i++)
        missing += isnan(rt_get_real(&tensor, i)) != 0;
    const int equal = emit_binary(node, RT_BINARY_EQUAL, x, constants);
    if (!missing)
        return equal;
    const int is_missing = emit_function(node, RT_UNARY_IS_NAN, x);
    const int both = emit_binary(node, RT_BINARY_AND, is_missing,
                                 emit_function(node, RT_UNARY_IS_NAN, constants));
    return emit_binary(node, RT_BINARY_OR, equal, both);
}

void import_imputer(node_import *node) {
    const int x = node->inputs[0];
    const rt_type type = tensor_of(node, x).type;
    const bool is_real = rt_type_is_float(type);
    const char *name = is_real ? "imputed_value_floats" : "imputed_value_int64s";
    const int imputed = feature_list(node, x, name);
    if (imputed == RT_NO_VALUE)
        refuse(node, "it lacks the attribute '%s'", name);
    const int replaced =
        is_real ? emit_scalar_like(node, x, real_attribute(node, "replaced_value_float", 0))
                : emit_index(node, integer_attribute(node, "replaced_value_int64", 0));
    node->outputs[0] =
        emit_where(node, emit_same(node, x, emit_cast(node, replaced, type)), imputed, x);
}

// A list gives one row.
void import_feature_extractor(node_import *node) {
    const int picked = EMIT(node, RT_OP_GATHER, ATTRIBUTES(.axis = -1), node->inputs[0],
                            RESHAPED(node, node->inputs[1], -1));
    node->outputs[0] =
        known_rank(node, node->inputs[0]) == 1 ? emit_new_axis(node, picked, 0) : picked;
}

// Each input is cut or padded to its stated width.
void import_feature_vectorizer(node_import *node) {
    const Onnx__AttributeProto *widths = find_attribute(&node->given, "inputdimensions");
    if (widths->n_ints != (size_t)node->input_count) {
        refuse(node, "it has %d inputs and %zu inputdimensions", node->input_count, widths->n_ints);
        return;
    }
    int *parts = ARENA_NEW(node->scope->import->scratch, int, node->input_count);
    for (int i = 0; i < node->input_count; i++) {
        parts[i] = emit_feature_rows(node, node->inputs[i]);
        const int64_t lacking = clamp64(widths->ints[i], 0, RT_MAX_ELEMENTS) -
                                known_length(node, parts[i], 1, "the number of features");
        if (lacking)
            parts[i] = EMIT(node, RT_OP_PAD, NULL, parts[i], INTEGERS(node, 0, 0, 0, lacking));
    }
    node->outputs[0] = emit(node, RT_OP_CONCAT, ATTRIBUTES(.axis = 1), parts, node->input_count);
}

int emit_feature_rows(node_import *node, int x) {
    return EMIT(node, RT_OP_FLATTEN, ATTRIBUTES(.axis = known_rank(node, x) > 1),
                emit_cast(node, x, RT_FLOAT32));
}

void import_one_hot_encoder(node_import *node) {
    const int categories = optional_constant(node, "cats_int64s");
    if (categories == RT_NO_VALUE)
        refuse(node, "it lacks the attribute 'cats_int64s'. %s", node->row->limits);
    const int x = emit_new_axis(node, emit_cast(node, node->inputs[0], RT_INT64), -1);
    const int is_hot = emit_binary(node, RT_BINARY_EQUAL, x, categories);
    if (!integer_attribute(node, "zeros", 1)) {
        const int is_known = emit_reduce_axis(node, RT_REDUCE_MAX, is_hot, -1);
        EMIT(node, RT_OP_REQUIRE, ATTRIBUTES(.symbol = "a value is none of its categories"),
             EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_MIN), is_known));
    }
    node->outputs[0] = emit_cast(node, is_hot, RT_FLOAT32);
}

static int first_constant(node_import *node, const char *const names[3]) {
    int value = RT_NO_VALUE;
    for (int i = 0; i < 3 && value == RT_NO_VALUE; i++)
        value = optional_constant(node, names[i]);
    return value;
}

// What an unknown key gives, as a list of one.
static int default_label(node_import *node, int values) {
    const rt_type type = tensor_of(node, values).type;
    int value = optional_constant(node, "default_tensor");
    if (value == RT_NO_VALUE && rt_type_is_float(type))
        value = emit_scalar_like(node, values, real_attribute(node, "default_float", -0.0));
    else if (value == RT_NO_VALUE)
        value = emit_index(node, integer_attribute(node, "default_int64", -1));
    return RESHAPED(node, emit_cast(node, value, type), 1);
}

void import_label_encoder(node_import *node) {
    const int keys =
        first_constant(node, (const char *[]){"keys_int64s", "keys_floats", "keys_tensor"});
    const Onnx__AttributeProto *words = find_attribute(&node->given, "values_strings");
    const int values =
        words ? emit_label_numbers(node, words->strings, words->n_strings)
              : first_constant(node,
                               (const char *[]){"values_int64s", "values_floats", "values_tensor"});
    if (keys == RT_NO_VALUE || values == RT_NO_VALUE)
        refuse(node, "it needs keys and values. %s", node->row->limits);
    const int64_t count = length_of(node, keys, 0);
    EXPECT_SHAPE(node, keys, "its keys", count);
    EXPECT_SHAPE(node, values, "its values", count);
    const int hits = emit_same(node, emit_new_axis(node, node->inputs[0], -1), keys);
    const int numbers =
        emit_with_number(node, RT_BINARY_ADD, emit_positions(node, emit_index(node, count)), 1);
    const int last_hit =
        EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_MAX),
             emit_where(node, hits, numbers, emit_index(node, 0)), INTEGERS(node, -1));
    node->outputs[0] = EMIT(node, RT_OP_GATHER, NULL,
                            emit_join(node, 0, default_label(node, values), values), last_hit);
}

void import_zip_map(node_import *node) {
    importer *import = node->scope->import;
    node->outputs[0] = node->inputs[0];
    import->model->origins[node->origin].remark = "dropped, since outputs are tensors";
    diag_note(import->log,
              "%s is dropped, so '%s' is a tensor with a column for each class, in the model's "
              "order, and not a list of maps",
              model_describe_origin(import->scratch, import->model, node->origin),
              node->proto->output[0]);
}
