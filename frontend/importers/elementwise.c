#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <math.h>

// Before opset 7, `axis` says where the second operand's dimensions line up with the first's.
void import_binary(node_import *node) {
    if (find_attribute(&node->given, "axis") && integer_attribute(node, "broadcast", 0)) {
        int rank = known_rank(node, node->inputs[0]);
        int room = rank - known_rank(node, node->inputs[1]);
        int64_t axis = integer_attribute(node, "axis", 0);
        axis += axis < 0 ? rank : 0;
        if (axis < 0 || axis > room)
            refuse_shapes(node, "its second input does not fit in the first from that axis on");
        else
            node->inputs[1] = emit_trailing_ones(node, node->inputs[1], room - (int)axis);
    }
    import_direct(node);
}

void import_mod(node_import *node) {
    node->attributes.function = integer_attribute(node, "fmod", 0) ? RT_BINARY_FMOD : RT_BINARY_MOD;
    import_direct(node);
}

// Before opset 7, a list of slopes has one for each channel.
void import_prelu(node_import *node) {
    if (node->opset < 7 && known_rank(node, node->inputs[1]) == 1)
        node->inputs[1] =
            emit_trailing_ones(node, node->inputs[1], known_rank(node, node->inputs[0]) - 2);
    import_direct(node);
}

void import_variadic(node_import *node) {
    int result = node->inputs[0];
    for (int i = 1; i < node->input_count; i++)
        result = emit_binary(node, (rt_binary)node->row->function, result, node->inputs[i]);
    node->outputs[0] = result;
}

void import_mean(node_import *node) {
    import_variadic(node);
    int count = emit_scalar_like(node, node->outputs[0], node->input_count);
    node->outputs[0] = emit_binary(node, RT_BINARY_DIV, node->outputs[0], count);
}

// True if the bound is absent, or is a constant that a double holds exactly.
static bool read_bound(node_import *node, int value, double *bound) {
    if (value == RT_NO_VALUE)
        return true;
    rt_tensor tensor = tensor_of(node, value);
    if (rt_elements(&tensor) > 1)
        refuse_shapes(node, "each of its bounds must be one number");
    if (!tensor.data || node->failure)
        return false;
    *bound = rt_get_real(&tensor, 0);
    return rt_type_is_float(tensor.type) ? !isnan(*bound) : fabs(*bound) <= 0x1p53;
}

void import_clip(node_import *node) {
    int x = node->inputs[0];
    rt_attributes clip = {.function = RT_UNARY_CLIP, .alpha = -INFINITY, .beta = INFINITY};
    bool has_fixed_low = read_bound(node, node->inputs[1], &clip.alpha);
    if (read_bound(node, node->inputs[2], &clip.beta) && has_fixed_low) {
        node->outputs[0] = EMIT(node, RT_OP_UNARY, &clip, x);
        return;
    }
    if (node->inputs[1] != RT_NO_VALUE)
        x = emit_binary(node, RT_BINARY_MAX, x, node->inputs[1]);
    if (node->inputs[2] != RT_NO_VALUE)
        x = emit_binary(node, RT_BINARY_MIN, x, node->inputs[2]);
    node->outputs[0] = x;
}

void import_is_inf(node_import *node) {
    node->attributes.alpha = (double)integer_attribute(node, "detect_negative", 1);
    node->attributes.beta = (double)integer_attribute(node, "detect_positive", 1);
    import_direct(node);
}

static bool is_constant_zero(const node_import *node, int value) {
    rt_tensor tensor = tensor_of(node, value);
    return tensor.data && rt_elements(&tensor) == 1 && rt_get_real(&tensor, 0) == 0;
}

void import_dropout(node_import *node) {
    int x = node->inputs[0];
    if (node->inputs[2] != RT_NO_VALUE && !is_constant_zero(node, node->inputs[2]) &&
        !is_constant_zero(node, node->inputs[1]))
        refuse(node, "it may run in training mode, which is random. Export after model.eval(), or "
                     "fix training_mode with --const");
    node->outputs[0] = x;
    if (node->output_count == 1)
        return;
    int kept = emit_scalar_like(node, x, 1);
    if (node->opset >= 10)
        kept = emit_cast(node, kept, RT_BOOL);
    int shape = EMIT(node, RT_OP_SHAPE, NULL, x);
    node->outputs[1] = EMIT(node, RT_OP_EXPAND, NULL, kept, shape);
}

void import_gated_unit(node_import *node) {
    const rt_tensor gate = tensor_of(node, node->inputs[0]);
    if (gate.rank != RT_UNKNOWN)
        expect_shape(node, node->inputs[1], "its second input", gate.dims, gate.rank);
    const int opened = EMIT(node, RT_OP_UNARY, &node->attributes, node->inputs[0]);
    node->outputs[0] = emit_binary(node, RT_BINARY_MUL, opened, node->inputs[1]);
}
