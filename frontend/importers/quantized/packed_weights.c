// MatMulNBits: a product by weights of a few bits, packed in blocks with a scale each.
#include "frontend/attributes.h"
#include "frontend/importers/quantized/quantized.h"
#include "frontend/phrases.h"

#include <inttypes.h>

// The first `columns` numbers in each of `rows` rows of bytes.
static int unpacked(node_import *node, int packed, int bits, int64_t rows, int64_t columns) {
    const rt_tensor bytes = tensor_of(node, packed);
    const int64_t row_bytes = rt_elements(&bytes) / rows;
    if (!bytes.data || bytes.type != RT_UINT8 || rt_elements(&bytes) % rows ||
        row_bytes * 8 / bits < columns)
        refuse_shapes(node,
                      "its weights and zero points must be constant bytes that hold %" PRId64
                      " rows of %" PRId64 " numbers",
                      rows, columns);
    if (node->failure)
        return RT_NO_VALUE;
    rt_tensor numbers = {RT_UINT8,
                         2,
                         {rows, columns},
                         ARENA_NEW(node->scope->import->pool, uint8_t, rows * columns)};
    for (int64_t row = 0; row < rows; row++)
        widen_elements(
            &(narrow_type){.bits = bits, .wide = RT_UINT8, .highest = UINT8_MAX},
            (const uint8_t *)bytes.data + row * row_bytes,
            &(rt_tensor){RT_UINT8, 1, {columns}, (uint8_t *)numbers.data + row * columns});
    return emit_constant(node, numbers);
}

void import_matmul_n_bits(node_import *node) {
    const int *inputs = node->inputs;
    const int64_t depth = integer_attribute(node, "K", 1),
                  outputs = integer_attribute(node, "N", 1);
    const int64_t bits = integer_attribute(node, "bits", 4),
                  blocks = divide_up(depth, node->attributes.block_size);
    if ((bits != 2 && bits != 4 && bits != 8) || inputs[4] != RT_NO_VALUE) {
        refuse(node, "it must have 2, 4 or 8 bits, and no g_idx");
        return;
    }
    const int weights = unpacked(node, inputs[1], (int)bits, outputs, depth);
    const int scales = RESHAPED(node, inputs[2], outputs, blocks);
    int zeros = inputs[3];
    if (zeros == RT_NO_VALUE)
        zeros = EMIT(node, RT_OP_EXPAND, NULL, emit_scalar_like(node, weights, 1 << (bits - 1)),
                     INTEGERS(node, outputs, blocks));
    else if (rt_type_is_float(tensor_of(node, zeros).type))
        zeros = RESHAPED(node, zeros, outputs, blocks);
    else
        zeros = unpacked(node, zeros, (int)bits, outputs, blocks);
    const int real = EMIT(node, RT_OP_DEQUANTIZE,
                          ATTRIBUTES(.axis = 1, .block_size = node->attributes.block_size), weights,
                          scales, zeros);
    node->outputs[0] =
        EMIT(node, RT_OP_MATMUL, ATTRIBUTES(.transpose_b = true), inputs[0], real, inputs[5]);
}
