// ONNX Runtime's spellings of attention.
#include "frontend/attributes.h"
#include "frontend/importers/attention.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <inttypes.h>

enum { QUERY, KEY, VALUE, PARTS };

// A list holds each sample's end, then perhaps its start, or else offsets that only GPUs use.
static int keys_within_bounds(node_import *node, const attention *spec, int bounds) {
    const int64_t batch = known_length(node, spec->query, 0, "the size of its batch");
    const int64_t count = length_of(node, bounds, 0);
    if (count != batch && count != 2 * batch && count != 3 * batch + 2)
        refuse_shapes(node, "its mask, as a list, must have one or two numbers for each sample");
    const int before_end = emit_leading_keys(node, spec, emit_part(node, bounds, 0, 0, batch));
    if (count != 2 * batch)
        return before_end;
    const int before_start =
        emit_leading_keys(node, spec, emit_part(node, bounds, 0, batch, count));
    return emit_binary(node, RT_BINARY_AND, before_end,
                       emit_function(node, RT_UNARY_NOT, before_start));
}

// Padding is an addend and no selection, so a sample that is all padding attends to every key.
static int padding_bias(node_import *node, const attention *spec, int mask) {
    if (mask == RT_NO_VALUE)
        return RT_NO_VALUE;
    expect_rank(node, mask, "its mask", 1, 3);
    const int rank = known_rank(node, mask);
    const int kept = rank == 1 ? keys_within_bounds(node, spec, mask)
                               : EMIT(node, RT_OP_UNSQUEEZE, NULL,
                                      emit_with_number(node, RT_BINARY_GREATER, mask, 0),
                                      emit_axes(node, 1, 5 - rank));
    const double filter = real_attribute(node, "mask_filter_value", -10000);
    return emit_where(node, kept, emit_scalar_like(node, spec->query, 0),
                      emit_scalar_like(node, spec->query, filter));
}

// `parts` have heads. The key and the value become the present ones.
static int attend(node_import *node, int parts[PARTS], const int past[PARTS], int mask, int bias) {
    if ((past[KEY] == RT_NO_VALUE) != (past[VALUE] == RT_NO_VALUE))
        refuse(node, "it needs both past_key and past_value, or neither");
    for (int i = KEY; i <= VALUE; i++)
        parts[i] = emit_join(node, POSITION_AXIS, past[i], parts[i]);
    attention spec = plain_attention(parts[QUERY], parts[KEY], parts[VALUE]);
    spec.scale = real_attribute(node, "scale", 0);
    spec.bias = emit_sum(node, padding_bias(node, &spec, mask), bias);
    if (integer_attribute(node, "unidirectional", 0) &&
        length_of(node, spec.query, POSITION_AXIS) != 1)
        limit_to_window(node, &spec, emit_past_length(node, past[KEY]), -1, 0);
    return emit_merge_heads(node, emit_attention(node, &spec).output);
}

// Where each part starts among the `total` columns, and where the last one ends.
static void read_columns(node_import *node, int64_t total, int64_t starts[PARTS + 1]) {
    const Onnx__AttributeProto *given = find_attribute(&node->given, "qkv_hidden_sizes");
    starts[0] = 0;
    for (int i = 0; i < PARTS; i++) {
        const int64_t size = !given ? total / PARTS : given->n_ints == PARTS ? given->ints[i] : 0;
        starts[i + 1] = starts[i] + clamp64(size, 0, total + 1);
    }
    if (starts[PARTS] != total)
        refuse_shapes(node, "its %" PRId64 " columns do not divide into query, key and value",
                      total);
}

// The past and the present each stack a key and a value.
static void attend_to_self(node_import *node, const int projections[PARTS], int mask,
                           int stacked_past, int bias) {
    int parts[PARTS], past[PARTS] = {RT_NO_VALUE, RT_NO_VALUE, RT_NO_VALUE};
    for (int i = 0; i < PARTS; i++)
        parts[i] = emit_split_heads(node, projections[i], integer_attribute(node, "num_heads", 0));
    EXPECT_SHAPE(node, stacked_past, "its past", 2, RT_UNKNOWN, RT_UNKNOWN, RT_UNKNOWN, RT_UNKNOWN);
    for (int i = KEY; i <= VALUE && stacked_past != RT_NO_VALUE; i++)
        past[i] = emit_element(node, stacked_past, 0, i - KEY);
    node->outputs[0] = attend(node, parts, past, mask, bias);
    if (node->output_count == 1)
        return;
    const int key = emit_new_axis(node, parts[KEY], 0);
    node->outputs[1] = emit_join(node, 0, key, emit_new_axis(node, parts[VALUE], 0));
}

void import_projected_attention(node_import *node, int projected, int mask, int past, int bias) {
    int64_t starts[PARTS + 1];
    read_columns(node, known_length(node, projected, -1, "the width of its weights"), starts);
    int projections[PARTS];
    for (int i = 0; i < PARTS; i++)
        projections[i] = emit_part(node, projected, -1, starts[i], starts[i + 1]);
    attend_to_self(node, projections, mask, past, bias);
}

// Constant weights are cut into three products, whose results can each lie in their own order.
void import_fused_attention(node_import *node) {
    enum { INPUT, WEIGHTS, BIAS, MASK, PAST, SCORE_BIAS };
    const int *inputs = node->inputs;
    expect_rank(node, inputs[WEIGHTS], "its weights", 2, 2);
    const int64_t total = known_length(node, inputs[WEIGHTS], 1, "the width of its weights");
    EXPECT_SHAPE(node, inputs[BIAS], "its bias", total);
    if (!tensor_of(node, inputs[WEIGHTS]).data) {
        const int projected =
            EMIT(node, RT_OP_MATMUL, NULL, inputs[INPUT], inputs[WEIGHTS], inputs[BIAS]);
        import_projected_attention(node, projected, inputs[MASK], inputs[PAST], inputs[SCORE_BIAS]);
        return;
    }
    int64_t starts[PARTS + 1];
    read_columns(node, total, starts);
    int projections[PARTS];
    for (int i = 0; i < PARTS; i++) {
        const int weights = emit_part(node, inputs[WEIGHTS], 1, starts[i], starts[i + 1]);
        const int bias = inputs[BIAS] == RT_NO_VALUE
                             ? RT_NO_VALUE
                             : emit_part(node, inputs[BIAS], 0, starts[i], starts[i + 1]);
        projections[i] = EMIT(node, RT_OP_MATMUL, NULL, inputs[INPUT], weights, bias);
    }
    attend_to_self(node, projections, inputs[MASK], inputs[PAST], inputs[SCORE_BIAS]);
}

// An input of rank 5 is (batch, positions, heads, this part and those after it, head size).
static void unpack(node_import *node, int parts[PARTS], int first) {
    const int packed = parts[first];
    if (tensor_of(node, packed).rank != 5)
        return;
    EXPECT_SHAPE(node, packed, "its packed input", RT_UNKNOWN, RT_UNKNOWN,
                 integer_attribute(node, "num_heads", 0), PARTS - first, RT_UNKNOWN);
    for (int i = first; i < PARTS; i++)
        parts[i] = RESHAPED(node, emit_element(node, packed, 3, i - first), 0, 0, -1);
}

// A key and a value that already have heads come from a cache, and have had their bias.
void import_multi_head_attention(node_import *node) {
    enum { BIAS = PARTS, MASK, SCORE_BIAS, PAST_KEY, PAST_VALUE };
    const int *inputs = node->inputs;
    int parts[PARTS] = {inputs[QUERY], inputs[KEY], inputs[VALUE]};
    unpack(node, parts, QUERY);
    unpack(node, parts, KEY);
    if (parts[KEY] == RT_NO_VALUE || parts[VALUE] == RT_NO_VALUE)
        refuse(node, "it needs a key and a value, unless they are packed into an earlier input");
    const int64_t heads = integer_attribute(node, "num_heads", 0);
    int64_t start = 0;
    for (int i = 0; i < PARTS; i++) {
        const int64_t width = known_length(node, parts[i], -1, "the width of its inputs");
        if (i != QUERY && known_rank(node, parts[i]) == 4) {
            start += length_of(node, parts[i], HEAD_AXIS) * width;
            continue;
        }
        if (inputs[BIAS] != RT_NO_VALUE)
            parts[i] =
                emit_sum(node, parts[i], emit_part(node, inputs[BIAS], 0, start, start + width));
        parts[i] = emit_split_heads(node, parts[i], heads);
        start += width;
    }
    EXPECT_SHAPE(node, inputs[BIAS], "its bias", start);
    const int past[PARTS] = {RT_NO_VALUE, inputs[PAST_KEY], inputs[PAST_VALUE]};
    node->outputs[0] = attend(node, parts, past, inputs[MASK], inputs[SCORE_BIAS]);
    set_output(node, 1, parts[KEY]);
    set_output(node, 2, parts[VALUE]);
}

// One number for the positions is the first of a run.
void import_fused_rotary_embedding(node_import *node) {
    const int x = node->inputs[0];
    int positions = node->inputs[1];
    if (real_attribute(node, "scale", 1) != 1)
        refuse(node, "its scale must be 1");
    if (known_rank(node, positions) < 2) {
        const int steps = emit_positions(node, emit_length(node, x, -2));
        positions = emit_sum(node, RESHAPED(node, positions, 1, 1), steps);
    }
    int64_t heads = integer_attribute(node, "num_heads", 0);
    if (!heads)
        heads = length_of(node, x, -1) / 2 /
                known_length(node, node->inputs[2], -1, "the width of its table of cosines");
    import_rotary(node, heads, node->inputs[2], node->inputs[3], positions);
}

// GroupQueryAttention's caches may be longer than what they hold, which differs between samples.
typedef struct {
    int held;         // how many places of the past are in use: (batch or 1, 1, 1, 1)
    int64_t room;     // the length of the past
    int64_t added;    // the number of new positions
    int64_t new_room; // the length of the present
} cache;

static cache read_cache(node_import *node, int query, int past, int last_places, int total) {
    const rt_tensor given = tensor_of(node, total);
    if (!given.data || rt_elements(&given) != 1) {
        refuse_shapes(node, "its total_sequence_length must be one number that is known at compile "
                            "time; if it is an input of the model, fix it with --const");
        return (cache){.held = RT_NO_VALUE};
    }
    const int64_t length = rt_get_integer(&given, 0);
    cache result = {.added = known_length(node, query, POSITION_AXIS, "the number of queries")};
    if (past != RT_NO_VALUE)
        result.room = known_length(node, past, POSITION_AXIS, "the length of its past");
    if (length < result.added || length > result.room + result.added)
        refuse_shapes(node, "its total_sequence_length, %" PRId64 ", does not suit its inputs",
                      length);
    result.new_room = max64(length, result.room);
    const int ends = length == result.added ? INTEGERS(node, length - 1)
                                            : emit_cast(node, last_places, RT_INT64);
    result.held = RESHAPED(
        node, emit_with_number(node, RT_BINARY_SUB, ends, (double)result.added - 1), -1, 1, 1, 1);
    return result;
}

// The keys are the whole past and then the new ones, so nothing is moved before the products.
static void limit_to_cache(node_import *node, attention *spec, const cache *state) {
    const int places = emit_positions(node, emit_index(node, state->room + state->added));
    const int is_new = emit_with_number(node, RT_BINARY_GREATER_EQUAL, places, (double)state->room);
    const int unused = emit_binary(node, RT_BINARY_SUB, emit_index(node, state->room), state->held);
    const int keys =
        emit_where(node, is_new, emit_binary(node, RT_BINARY_SUB, places, unused), places);
    limit_to_mask(node, spec,
                  emit_binary(node, RT_BINARY_OR, is_new,
                              emit_binary(node, RT_BINARY_LESS, places, state->held)));
    const int64_t window = integer_attribute(node, "local_window_size", -1);
    limit_by_distance(node, spec, keys, state->held, window > 0 ? window - 1 : -1, 0);
}

// Moves the new part of `joined` down to follow what the past holds, with zeros after it.
static int emit_present(node_import *node, int joined, const cache *state) {
    if (!state->room)
        return joined;
    const int places =
        emit_new_axis(node, emit_positions(node, emit_index(node, state->new_room)), 1);
    const int among_new =
        emit_with_number(node, RT_BINARY_MIN, emit_binary(node, RT_BINARY_SUB, places, state->held),
                         (double)state->added);
    const int sources =
        emit_where(node, emit_binary(node, RT_BINARY_LESS, places, state->held), places,
                   emit_with_number(node, RT_BINARY_ADD, among_new, (double)state->room));
    const int padded = EMIT(node, RT_OP_PAD, NULL, joined, INTEGERS(node, 0, 0, 0, 0, 0, 0, 1, 0));
    const int shape = INTEGERS(node, length_of(node, joined, 0), length_of(node, joined, HEAD_AXIS),
                               1, length_of(node, joined, -1));
    return EMIT(node, RT_OP_GATHER_ELEMENTS, ATTRIBUTES(.axis = POSITION_AXIS), padded,
                EMIT(node, RT_OP_EXPAND, NULL, sources, shape));
}

static void read_grouped_parts(node_import *node, int parts[PARTS]) {
    const int64_t heads = min64(integer_attribute(node, "num_heads", 1), RT_MAX_ELEMENTS);
    const int64_t shared = min64(integer_attribute(node, "kv_num_heads", 1), RT_MAX_ELEMENTS);
    const int64_t starts[] = {0, heads, heads + shared, heads + 2 * shared};
    const bool is_packed = node->inputs[KEY] == RT_NO_VALUE;
    if (!is_packed)
        require_inputs(node, KEY, VALUE);
    const int packed = is_packed ? emit_split_heads(node, node->inputs[QUERY], starts[PARTS]) : 0;
    for (int i = 0; i < PARTS; i++)
        parts[i] = is_packed ? emit_part(node, packed, HEAD_AXIS, starts[i], starts[i + 1])
                             : emit_split_heads(node, node->inputs[i], starts[i + 1] - starts[i]);
}

void import_group_query_attention(node_import *node) {
    enum { PAST_KEY = PARTS, PAST_VALUE, LAST_PLACES, TOTAL, COSINES, SINES };
    const int *inputs = node->inputs;
    require_inputs(node, LAST_PLACES, TOTAL);
    if (integer_attribute(node, "smooth_softmax", 0) == 1)
        refuse(node, "its smooth_softmax is not supported");
    int parts[PARTS];
    read_grouped_parts(node, parts);
    const cache state =
        read_cache(node, parts[QUERY], inputs[PAST_KEY], inputs[LAST_PLACES], inputs[TOTAL]);
    if (integer_attribute(node, "do_rotary", 0)) {
        require_inputs(node, COSINES, SINES);
        const int steps = emit_positions(node, emit_index(node, state.added));
        const int positions = emit_sum(node, RESHAPED(node, state.held, -1, 1), steps);
        const int cosines = EMIT(node, RT_OP_GATHER, NULL, inputs[COSINES], positions);
        const int sines = EMIT(node, RT_OP_GATHER, NULL, inputs[SINES], positions);
        for (int i = QUERY; i <= KEY; i++)
            parts[i] = emit_rotary(node, parts[i], 0, cosines, sines,
                                   integer_attribute(node, "rotary_interleaved", 0));
    }
    for (int i = KEY; i <= VALUE; i++)
        parts[i] = emit_join(node, POSITION_AXIS, inputs[PAST_KEY + i - KEY], parts[i]);
    attention spec = plain_attention(parts[QUERY], parts[KEY], parts[VALUE]);
    spec.scale = real_attribute(node, "scale", 0);
    spec.softcap = real_attribute(node, "softcap", 0);
    limit_to_cache(node, &spec, &state);
    node->outputs[0] = emit_merge_heads(node, emit_attention(node, &spec).output);
    for (int i = KEY; i <= VALUE; i++)
        set_output(node, i, emit_present(node, parts[i], &state));
}
