// Operators that make, measure, cut or resample tensors.
#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/importers.h"

#include <inttypes.h>
#include <math.h>

void import_constant(node_import *node) {
    if (node->given.count != 1)
        refuse(node, "it needs exactly one attribute, its value");
    else
        node->outputs[0] = attribute_constant(node, node->given.items[0].value);
}

void import_constant_of_shape(node_import *node) {
    const Onnx__AttributeProto *given = find_attribute(&node->given, "value");
    int value = given ? attribute_constant(node, given) : emit_scalar_like(node, RT_NO_VALUE, 0);
    rt_tensor scalar = tensor_of(node, value);
    if (rt_elements(&scalar) != 1)
        refuse(node, "its value must have one element");
    scalar.rank = 0;
    node->outputs[0] = EMIT(node, RT_OP_EXPAND, NULL, emit_constant(node, scalar), node->inputs[0]);
}

void import_shape(node_import *node) {
    int shape = EMIT(node, RT_OP_SHAPE, NULL, node->inputs[0]);
    if (node->given.count) {
        int start = INTEGERS(node, integer_attribute(node, "start", 0));
        int end = INTEGERS(node, integer_attribute(node, "end", RT_MAX_RANK));
        shape = EMIT(node, RT_OP_SLICE, NULL, shape, start, end);
    }
    node->outputs[0] = shape;
}

void import_size(node_import *node) {
    int shape = EMIT(node, RT_OP_SHAPE, NULL, node->inputs[0]);
    node->outputs[0] = EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_PRODUCT), shape);
}

void import_split(node_import *node) {
    int64_t parts = integer_attribute(node, "num_outputs", node->output_count);
    if (parts != node->output_count)
        refuse(node, "its num_outputs is %" PRId64 ", and it has %d outputs", parts,
               node->output_count);
    rt_tensor x = tensor_of(node, node->inputs[0]);
    int64_t axis = node->attributes.axis + (node->attributes.axis < 0 ? max64(x.rank, 0) : 0);
    bool must_be_even = node->opset < 18 && node->inputs[1] == RT_NO_VALUE;
    if (must_be_even && axis >= 0 && axis < x.rank && x.dims[axis] != RT_UNKNOWN &&
        x.dims[axis] % node->output_count)
        refuse_shapes(node, "%" PRId64 " does not divide into %d equal parts; give their sizes",
                      x.dims[axis], node->output_count);
    import_direct(node);
}

// CRD order is DCR order with the channels shuffled.
void import_space_to_depth(node_import *node) {
    bool is_crd = node->attributes.column_major;
    node->attributes.column_major = false;
    import_direct(node);
    if (!is_crd || node->failure)
        return;
    int64_t channels = tensor_of(node, node->inputs[0]).dims[1];
    if (known_rank(node, node->inputs[0]) && channels == RT_UNKNOWN)
        refuse_shapes(node, "in CRD mode, the channels must be known at compile time");
    static const int64_t swap[] = {0, 2, 1, 3};
    int64_t block = node->attributes.block_size;
    int y = node->outputs[0];
    int grid = EMIT(node, RT_OP_RESHAPE, NULL, y, INTEGERS(node, 0, block * block, channels, -1));
    grid = EMIT(node, RT_OP_TRANSPOSE, ATTRIBUTES(.axes = {swap, COUNT_OF(swap)}), grid);
    node->outputs[0] = emit_reshape_like(node, grid, y);
}

void import_one_hot(node_import *node) {
    int64_t axis = node->attributes.axis;
    if (axis < -RT_MAX_RANK || axis >= RT_MAX_RANK)
        refuse(node, "its axis, %" PRId64 ", is out of range", axis);
    int indices = emit_cast(node, node->inputs[0], RT_INT64);
    int depth = EMIT(node, RT_OP_SQUEEZE, NULL, emit_cast(node, node->inputs[1], RT_INT64));
    int zero = emit_scalar_like(node, depth, 0);
    int one = emit_scalar_like(node, depth, 1);
    if (node->opset >= 11) {
        int is_negative = emit_binary(node, RT_BINARY_LESS, indices, zero);
        int wrapped = emit_binary(node, RT_BINARY_ADD, indices, depth);
        indices = EMIT(node, RT_OP_WHERE, NULL, is_negative, wrapped, indices);
    }
    indices = EMIT(node, RT_OP_UNSQUEEZE, NULL, indices, INTEGERS(node, axis));
    if (node->failure)
        return;
    int later_axes = axis < 0 ? (int)-axis - 1 : known_rank(node, indices) - (int)axis - 1;
    int classes =
        emit_trailing_ones(node, EMIT(node, RT_OP_RANGE, NULL, zero, depth, one), later_axes);
    int is_hot = emit_binary(node, RT_BINARY_EQUAL, indices, classes);
    int off = EMIT(node, RT_OP_GATHER, NULL, node->inputs[2], zero);
    int on = EMIT(node, RT_OP_GATHER, NULL, node->inputs[2], one);
    node->outputs[0] = EMIT(node, RT_OP_WHERE, NULL, is_hot, on, off);
}

void import_log_cumsum_exp(node_import *node) {
    node->inputs[node->input_count++] = INTEGERS(node, integer_attribute(node, "axis", 0));
    import_direct(node);
}

static int first_upsample_scales(node_import *node) {
    float scales[] = {1, 1, (float)real_attribute(node, "height_scale", 1),
                      (float)real_attribute(node, "width_scale", 1)};
    void *data = arena_copy(node->scope->import->pool, scales, 1, sizeof scales);
    return emit_constant(node, (rt_tensor){RT_FLOAT32, 1, {COUNT_OF(scales)}, data});
}

static bool may_give_fractional_length(const node_import *node) {
    rt_tensor x = tensor_of(node, node->inputs[0]);
    rt_tensor scales = tensor_of(node, node->inputs[2]);
    rt_integers axes = node->attributes.axes;
    if (!scales.data || x.rank == RT_UNKNOWN)
        return true;
    for (int64_t i = 0; i < rt_elements(&scales); i++) {
        int64_t length = x.dims[axes.count ? (axes.values[i] + x.rank) % x.rank : i];
        float resized = (float)rt_get_real(&scales, i) * (float)(length < 0 ? 1 : length);
        if (resized != floorf(resized))
            return true;
    }
    return false;
}

// From opset 19, ONNX aligns corners to the fractional length that a scale may give. ONNX Runtime
// and the frameworks round it first, and constant scales are what their exporters write.
static void import_aligned_resize(node_import *node) {
    importer *import = node->scope->import;
    bool is_ambiguous =
        node->opset >= 19 && node->inputs[2] != RT_NO_VALUE && !is_from_pytorch(import->file);
    bool follows_onnx = is_ambiguous && !tensor_of(node, node->inputs[2]).data;
    if (follows_onnx)
        node->attributes.coordinates = RT_COORDINATES_ALIGN_UNROUNDED;
    import_direct(node);
    if (is_ambiguous && !node->failure && may_give_fractional_length(node))
        diag_warning(import->log,
                     "%s: ONNX and ONNX Runtime differ on align_corners where a scale gives a "
                     "fractional length, and this node follows %s. Give it sizes to avoid that",
                     model_describe_origin(import->scratch, import->model, node->origin),
                     follows_onnx ? "ONNX" : "ONNX Runtime");
}

// Upsample, and Resize before opset 11, take the scales as their second input.
void import_resize(node_import *node) {
    if (node->attributes.coordinates == RT_COORDINATES_ALIGN_CORNERS) {
        import_aligned_resize(node);
        return;
    }
    if (node->opset >= 11) {
        import_direct(node);
        return;
    }
    int scales = node->opset < 7 ? first_upsample_scales(node) : node->inputs[1];
    if (node->input_count > 2 || scales == RT_NO_VALUE)
        refuse(node, "in opset %d, it takes the tensor and the scales", node->opset);
    node->attributes.coordinates = RT_COORDINATES_ASYMMETRIC;
    node->attributes.rounding = RT_ROUND_LEGACY;
    node->outputs[0] =
        EMIT(node, RT_OP_RESIZE, &node->attributes, node->inputs[0], RT_NO_VALUE, scales);
}

void import_roi_align(node_import *node) {
    int64_t size[] = {integer_attribute(node, "output_height", 1),
                      integer_attribute(node, "output_width", 1)};
    node->attributes.output_shape =
        (rt_integers){arena_copy(node->scope->import->pool, size, 1, sizeof size), COUNT_OF(size)};
    if (node->opset < 16)
        node->attributes.coordinates = RT_COORDINATES_ASYMMETRIC;
    import_direct(node);
}
