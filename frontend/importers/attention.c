#include "frontend/importers/attention.h"

#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <inttypes.h>
#include <math.h>

attention plain_attention(int query, int key, int value) {
    return (attention){query, key, value, .allowed = RT_NO_VALUE, .bias = RT_NO_VALUE};
}

// (batch, positions, heads, head size)
static int with_head_axis(node_import *node, int x, int64_t heads) {
    expect_rank(node, x, "an input without an axis of heads", 3, 3);
    const int64_t width = known_length(node, x, -1, "the width of its inputs");
    if (heads > 0 && width % heads == 0)
        return RESHAPED(node, x, 0, 0, heads, width / heads);
    refuse_shapes(node, "a width of %" PRId64 " does not divide into %" PRId64 " heads", width,
                  heads);
    return RT_NO_VALUE;
}

static int without_head_axis(node_import *node, int x) {
    return RESHAPED(node, x, 0, 0, length_of(node, x, 2) * length_of(node, x, 3));
}

int emit_split_heads(node_import *node, int x, int64_t heads) {
    return PERMUTED(node, with_head_axis(node, x, heads), 0, 2, 1, 3);
}

int emit_merge_heads(node_import *node, int x) {
    return without_head_axis(node, PERMUTED(node, x, 0, 2, 1, 3));
}

void limit_to_mask(node_import *node, attention *spec, int allowed) {
    spec->allowed = spec->allowed == RT_NO_VALUE
                        ? allowed
                        : emit_binary(node, RT_BINARY_AND, spec->allowed, allowed);
}

static int positions_of(node_import *node, int x) {
    return emit_positions(node, emit_length(node, x, POSITION_AXIS));
}

void limit_by_distance(node_import *node, attention *spec, int keys, int offset, int64_t before,
                       int64_t after) {
    const int own = emit_sum(node, emit_new_axis(node, positions_of(node, spec->query), 1), offset);
    if (before >= 0) {
        const int first = emit_sum(node, own, emit_index(node, -min64(before, RT_MAX_ELEMENTS)));
        limit_to_mask(node, spec, emit_binary(node, RT_BINARY_GREATER_EQUAL, keys, first));
    }
    if (after >= 0) {
        const int last = emit_sum(node, own, emit_index(node, min64(after, RT_MAX_ELEMENTS)));
        limit_to_mask(node, spec, emit_binary(node, RT_BINARY_LESS_EQUAL, keys, last));
    }
}

void limit_to_window(node_import *node, attention *spec, int offset, int64_t before,
                     int64_t after) {
    limit_by_distance(node, spec, positions_of(node, spec->key), offset, before, after);
}

int emit_past_length(node_import *node, int past) {
    return past == RT_NO_VALUE ? emit_index(node, 0) : emit_length(node, past, POSITION_AXIS);
}

int emit_leading_keys(node_import *node, const attention *spec, int lengths) {
    EXPECT_SHAPE(node, lengths, "its list of key lengths", length_of(node, spec->query, 0));
    return emit_binary(node, RT_BINARY_LESS, positions_of(node, spec->key),
                       emit_trailing_ones(node, emit_cast(node, lengths, RT_INT64), 3));
}

static void check_mask(node_import *node, const attention *spec, int mask) {
    const int64_t scores[] = {length_of(node, spec->query, 0), length_of(node, spec->query, 1),
                              length_of(node, spec->query, 2), length_of(node, spec->key, 2)};
    expect_rank(node, mask, "its mask", 0, 4);
    for (int axis = -4; axis < 0; axis++) {
        const int64_t length = length_of(node, mask, axis), wanted = scores[4 + axis];
        if (length != RT_UNKNOWN && wanted != RT_UNKNOWN && length != 1 && length != wanted)
            refuse_shapes(node, "its mask does not broadcast to (batch, heads, queries, keys)");
    }
}

static void check_operands(node_import *node, const attention *spec) {
    expect_float(node, spec->query, "its query");
    expect_rank(node, spec->query, "its query", 4, 4);
    const int64_t batch = length_of(node, spec->query, 0);
    const int64_t heads = known_length(node, spec->query, HEAD_AXIS, "the number of heads");
    const int64_t shared = known_length(node, spec->key, HEAD_AXIS, "the number of key heads");
    EXPECT_SHAPE(node, spec->key, "its key, by heads,", batch, shared, RT_UNKNOWN,
                 known_length(node, spec->query, -1, "the size of a head"));
    EXPECT_SHAPE(node, spec->value, "its value, by heads,", batch, shared,
                 length_of(node, spec->key, POSITION_AXIS),
                 known_length(node, spec->value, -1, "the size of a head"));
    if (heads % shared)
        refuse_shapes(node, "its %" PRId64 " query heads do not divide among %" PRId64 " key heads",
                      heads, shared);
    check_mask(node, spec, spec->allowed);
    check_mask(node, spec, spec->bias);
}

// The heads of `a` that share a head of `b` become more rows of one product, so `b` is not copied.
static int product_by_heads(node_import *node, int a, int b, bool transpose_b) {
    const rt_attributes product = {.transpose_b = transpose_b};
    const int64_t heads = length_of(node, a, HEAD_AXIS), shared = length_of(node, b, HEAD_AXIS);
    if (heads == shared)
        return EMIT(node, RT_OP_MATMUL, &product, a, b);
    const int rows = RESHAPED(node, a, 0, shared, -1, 0);
    return RESHAPED(node, EMIT(node, RT_OP_MATMUL, &product, rows, b), 0, heads, -1, 0);
}

static bool is_all_true(const node_import *node, int mask) {
    const rt_tensor tensor = tensor_of(node, mask);
    for (int64_t i = 0; tensor.data && i < rt_elements(&tensor); i++)
        if (!rt_get_integer(&tensor, i))
            return false;
    return tensor.data != NULL;
}

static int masked(node_import *node, int scores, const attention *spec) {
    scores = emit_sum(node, scores, spec->bias);
    if (spec->allowed == RT_NO_VALUE || is_all_true(node, spec->allowed))
        return scores;
    return emit_where(node, spec->allowed, scores, emit_scalar_like(node, scores, -INFINITY));
}

// Unmasks each query that sees no key, so that Softmax is finite. The result is true for the other
// queries, or RT_NO_VALUE if all of them are known to see one.
static int unmask_blind_rows(node_import *node, attention *spec) {
    attention seen = *spec;
    if (spec->bias != RT_NO_VALUE)
        limit_to_mask(node, &seen,
                      emit_with_number(node, RT_BINARY_GREATER, spec->bias, -INFINITY));
    if (seen.allowed == RT_NO_VALUE)
        return RT_NO_VALUE;
    const int sees = known_rank(node, seen.allowed)
                         ? emit_reduce_axis(node, RT_REDUCE_MAX, seen.allowed, -1)
                         : seen.allowed;
    if (is_all_true(node, sees))
        return RT_NO_VALUE;
    if (spec->allowed != RT_NO_VALUE)
        spec->allowed =
            emit_binary(node, RT_BINARY_OR, spec->allowed, emit_function(node, RT_UNARY_NOT, sees));
    if (spec->bias != RT_NO_VALUE)
        spec->bias = emit_where(node, sees, spec->bias, emit_scalar_like(node, spec->bias, 0));
    return sees;
}

attention_results emit_attention(node_import *node, const attention *given) {
    check_operands(node, given);
    attention spec = *given;
    const int query = emit_widened(node, spec.query);
    const rt_type wide = tensor_of(node, query).type, type = tensor_of(node, spec.query).type;
    if (spec.bias != RT_NO_VALUE)
        spec.bias = emit_cast(node, spec.bias, wide);
    const double scale = spec.scale ? spec.scale : 1 / sqrt((double)length_of(node, query, -1));
    const int scores =
        emit_scaled(node, product_by_heads(node, query, emit_widened(node, spec.key), true), scale);
    int capped = scores;
    if (spec.softcap > 0)
        capped = EMIT(node, RT_OP_UNARY,
                      ATTRIBUTES(.function = RT_UNARY_SCALED_TANH, .alpha = spec.softcap,
                                 .beta = 1 / spec.softcap),
                      scores);
    const int masked_scores = masked(node, capped, &spec);
    const int sees = spec.zeroes_blind_rows ? unmask_blind_rows(node, &spec) : RT_NO_VALUE;
    int probabilities = EMIT(node, RT_OP_SOFTMAX, ATTRIBUTES(.axis = -1),
                             sees == RT_NO_VALUE ? masked_scores : masked(node, capped, &spec));
    int output = product_by_heads(node, probabilities, emit_cast(node, spec.value, wide), false);
    if (sees != RT_NO_VALUE) {
        const int factors = emit_cast(node, sees, wide);
        output = emit_binary(node, RT_BINARY_MUL, output, factors);
        probabilities = emit_binary(node, RT_BINARY_MUL, probabilities, factors);
    }
    return (attention_results){emit_cast(node, output, type), emit_cast(node, scores, type),
                               emit_cast(node, capped, type), emit_cast(node, masked_scores, type),
                               emit_cast(node, probabilities, type)};
}

// Keys past the end of a short mask are hidden.
static void apply_standard_mask(node_import *node, attention *spec, int mask) {
    if (mask == RT_NO_VALUE)
        return;
    const bool selects = tensor_of(node, mask).type == RT_BOOL;
    if (!selects)
        mask = emit_cast(node, mask, tensor_of(node, spec->query).type);
    const int64_t length = length_of(node, mask, -1), keys = length_of(node, spec->key, 2);
    if (length != RT_UNKNOWN && length < keys && (length > 1 || node->opset >= 24))
        mask = EMIT(node, RT_OP_PAD, NULL, mask, INTEGERS(node, 0, keys - length),
                    emit_scalar_like(node, mask, selects ? 0 : -INFINITY), INTEGERS(node, -1));
    if (selects)
        limit_to_mask(node, spec, mask);
    else
        spec->bias = mask;
}

static int standard_heads(node_import *node, int index, const char *attribute) {
    const int x = node->inputs[index];
    const int64_t heads = integer_attribute(node, attribute, 0);
    if (known_rank(node, node->inputs[0]) == 3) {
        if (!heads)
            refuse(node, "it lacks the attribute '%s', which inputs of rank 3 need", attribute);
        return emit_split_heads(node, x, heads);
    }
    EXPECT_SHAPE(node, x, "each of its first three inputs", RT_UNKNOWN, heads ? heads : RT_UNKNOWN,
                 RT_UNKNOWN, RT_UNKNOWN);
    return x;
}

static void apply_standard_window(node_import *node, attention *spec, int past, int lengths) {
    const int64_t before = integer_attribute(node, "left_window_size", -1);
    const int64_t after = integer_attribute(node, "right_window_size", -1);
    if (before < -1 || after < -1)
        refuse(node, "each size of its window must be -1 or more");
    int offset = emit_past_length(node, past);
    if (lengths != RT_NO_VALUE) {
        limit_to_mask(node, spec, emit_leading_keys(node, spec, lengths));
        if (past == RT_NO_VALUE)
            offset = emit_binary(node, RT_BINARY_SUB, emit_trailing_ones(node, lengths, 3),
                                 emit_length(node, spec->query, POSITION_AXIS));
    }
    limit_to_window(node, spec, offset, before,
                    integer_attribute(node, "is_causal", 0) ? 0 : after);
}

void import_attention(node_import *node) {
    enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, KEY_LENGTHS };
    const int *inputs = node->inputs;
    expect_rank(node, inputs[QUERY], "its query", 3, 4);
    if ((inputs[PAST_KEY] == RT_NO_VALUE) != (inputs[PAST_VALUE] == RT_NO_VALUE))
        refuse(node, "it needs both past_key and past_value, or neither");
    const int64_t mode = integer_attribute(node, "qk_matmul_output_mode", 0);
    if (mode < 0 || mode > 3) {
        refuse(node, "its qk_matmul_output_mode is %" PRId64 ", and must be from 0 to 3", mode);
        return;
    }
    const int query = standard_heads(node, QUERY, "q_num_heads");
    const int key = standard_heads(node, KEY, "kv_num_heads");
    const int value = standard_heads(node, VALUE, "kv_num_heads");
    attention spec =
        plain_attention(query, emit_join(node, POSITION_AXIS, inputs[PAST_KEY], key), RT_NO_VALUE);
    spec.value = emit_join(node, POSITION_AXIS, inputs[PAST_VALUE], value);
    spec.scale = real_attribute(node, "scale", 0);
    spec.softcap = real_attribute(node, "softcap", 0);
    spec.zeroes_blind_rows = true;
    apply_standard_mask(node, &spec, inputs[MASK]);
    apply_standard_window(node, &spec, inputs[PAST_KEY], inputs[KEY_LENGTHS]);
    const attention_results results = emit_attention(node, &spec);
    const int stages[] = {results.scores, results.capped_scores, results.masked_scores,
                          results.probabilities};
    set_output(node, 0,
               known_rank(node, inputs[QUERY]) == 3 ? emit_merge_heads(node, results.output)
                                                    : results.output);
    set_output(node, 1, spec.key);
    set_output(node, 2, spec.value);
    set_output(node, 3, stages[mode]);
}

// A value for the first of each pair and one for the second, in the order of the turned elements.
static int paired(node_import *node, int first, int second, bool interleaved) {
    if (!interleaved)
        return emit_join(node, -1, first, second);
    first = emit_new_axis(node, first, -1);
    const int pairs = emit_join(node, -1, first, emit_new_axis(node, second, -1));
    return RESHAPED(node, pairs, 0, 0, 0, 2 * length_of(node, pairs, -2));
}

static int partners(node_import *node, int x, int64_t pairs, bool interleaved) {
    if (!interleaved) {
        const int second_half = emit_part(node, x, -1, pairs, 2 * pairs);
        return emit_join(node, -1, second_half, emit_part(node, x, -1, 0, pairs));
    }
    const int places = emit_positions(node, emit_index(node, 2 * pairs));
    return EMIT(node, RT_OP_GATHER, ATTRIBUTES(.axis = -1), x,
                emit_with_number(node, RT_BINARY_XOR, places, 1));
}

static int rotated(node_import *node, int x, int cosines, int sines, bool interleaved) {
    const int64_t pairs = known_length(node, cosines, -1, "the width of its table of cosines");
    const int64_t size = known_length(node, x, -1, "the size of a head");
    if (2 * pairs > size)
        refuse_shapes(node, "it turns %" PRId64 " elements of heads that have %" PRId64, 2 * pairs,
                      size);
    const int turned = emit_part(node, x, -1, 0, 2 * pairs);
    cosines = paired(node, cosines, cosines, interleaved);
    sines = paired(node, emit_function(node, RT_UNARY_NEG, sines), sines, interleaved);
    const int along = emit_binary(node, RT_BINARY_MUL, turned, cosines);
    const int across =
        emit_binary(node, RT_BINARY_MUL, partners(node, turned, pairs, interleaved), sines);
    const int y = emit_sum(node, along, across);
    return 2 * pairs == size ? y : emit_join(node, -1, y, emit_part(node, x, -1, 2 * pairs, size));
}

int emit_rotary(node_import *node, int x, int64_t heads, int cosines, int sines, bool interleaved) {
    expect_float(node, x, "its input");
    expect_rank(node, x, "its input", 3, 4);
    const bool is_flat = known_rank(node, x) == 3;
    const int64_t batch = length_of(node, cosines, 0) == 1 ? 1 : length_of(node, x, 0);
    const int64_t shape[] = {batch, length_of(node, x, -2), length_of(node, cosines, -1)};
    expect_shape(node, cosines, "its cosines, by position,", shape, COUNT_OF(shape));
    expect_shape(node, sines, "its sines, by position,", shape, COUNT_OF(shape));
    cosines = emit_new_axis(node, cosines, is_flat ? 2 : HEAD_AXIS);
    sines = emit_new_axis(node, sines, is_flat ? 2 : HEAD_AXIS);
    const int y =
        rotated(node, is_flat ? with_head_axis(node, x, heads) : x, cosines, sines, interleaved);
    return is_flat ? without_head_axis(node, y) : y;
}

void import_rotary(node_import *node, int64_t heads, int cosines, int sines, int positions) {
    const int x = node->inputs[0];
    int tables[] = {cosines, sines};
    for (int i = 0; i < COUNT_OF(tables) && positions != RT_NO_VALUE; i++)
        tables[i] = EMIT(node, RT_OP_GATHER, NULL, tables[i], positions);
    node->outputs[0] = emit_rotary(node, x, heads, tables[0], tables[1],
                                   integer_attribute(node, "interleaved", 0));
    if (node->failure)
        return;
    int64_t turned = integer_attribute(node, "rotary_embedding_dim", 0);
    if (!turned)
        turned = length_of(node, x, -1) / (known_rank(node, x) == 3 ? heads : 1);
    if (turned != 2 * length_of(node, tables[0], -1))
        refuse_shapes(node, "it turns %" PRId64 " elements, so its tables must be half that wide",
                      turned);
}

void import_rotary_embedding(node_import *node) {
    import_rotary(node, integer_attribute(node, "num_heads", 0), node->inputs[1], node->inputs[2],
                  node->inputs[3]);
}
