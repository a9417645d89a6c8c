#include "ir/lower/storage.h"

#include "ir/lower/draft.h"
#include "ir/partition/grids.h"
#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

#include <assert.h>

layout row_major(layout_home home, int source, int64_t elements) {
    return layout_with_strides((layout){.home = home, .source = source}, 1, &elements,
                               (int64_t[]){1});
}

static bool is_placed(const lowering *work, int value) {
    return work->values[value].placed_in == work->segment + 1;
}

bool is_available(const lowering *work, int value) {
    const int producer = work->uses[value].producer;
    if (producer == NO_NODE || work->segments[producer] != work->segment)
        return true;
    // A concatenation has a place as soon as its first part has, but is not yet complete.
    const rt_node *node = &work->graph.nodes[producer];
    return is_placed(work, value) && (node->op != RT_OP_CONCAT || node < work->node);
}

layout layout_of(lowering *work, int value) {
    if (is_placed(work, value))
        return work->values[value].place;
    assert(is_available(work, value));
    return row_major(graph_is_constant(&work->graph, value) ? IN_CONSTANT_VALUE : IN_HOST_VALUE,
                     value, rt_elements(shape_of(work, value)));
}

void set_layout(lowering *work, int value, layout place) {
    work->values[value].place = place;
    work->values[value].placed_in = work->segment + 1;
}

layout operand_layout(const operand *source, const rt_tensor *shape) {
    return layout_with_strides((layout){IN_BUFFER, source->buffer, source->offset, 0, {{0}}},
                               shape->rank, shape->dims, source->strides);
}

static void give_numbers(layer_buffer *buffer, given_numbers numbers) {
    buffer->given_scale = numbers.scale;
    buffer->given_zero_point = numbers.zero_point;
    buffer->given_low = numbers.low;
    buffer->given_high = numbers.high;
    buffer->given_bits = numbers.bits;
    buffer->given_rounding = numbers.rounding;
}

static given_numbers numbers_in(const layer_buffer *buffer) {
    return (given_numbers){buffer->given_scale, buffer->given_zero_point, buffer->given_low,
                           buffer->given_high,  buffer->given_bits,       buffer->given_rounding};
}

void keep_numbers(layer_buffer *buffer, const layer_buffer *like) {
    give_numbers(buffer, numbers_in(like));
    buffer->holds_indices = like->holds_indices;
}

// Those that hold a value exactly, because of the quantizers before it.
static given_numbers numbers_from_grid(const lowering *work, int value) {
    const placing *state = work->state;
    return value < state->graph.value_count
               ? numbers_on_grid(state->grids[value], state->options->activation_bits)
               : (given_numbers){0};
}

// The scale that a DEQUANTIZE outside the segment has given a value, or else its grid's.
static given_numbers numbers_from_outside(const lowering *work, int value) {
    const placing *state = work->state;
    if (value >= state->graph.value_count)
        return (given_numbers){0};
    const int producer = state->uses[value].producer;
    const rt_node *node =
        producer == NO_NODE ? state->dequantizers[value] : &state->graph.nodes[producer];
    given_numbers numbers =
        node && node->op == RT_OP_DEQUANTIZE ? numbers_of(&state->graph, node) : (given_numbers){0};
    if (numbers.scale == 0)
        return numbers_from_grid(work, value);
    const value_grid *grid = &state->grids[value];
    if (grid->step > 0) {
        numbers.low = numbers.zero_point + (int32_t)lrint(grid->range.low / numbers.scale);
        numbers.high = numbers.zero_point + (int32_t)lrint(grid->range.high / numbers.scale);
    }
    return numbers;
}

// Rounding keeps the order of values, so it may come before these as well as after.
static bool commutes_with_rounding(const rt_node *node) {
    if (node->op == RT_OP_UNARY)
        return node->attributes.function == RT_UNARY_RELU;
    return picks_input_values(node) && node->output_count == 1 && node->op != RT_OP_CONCAT &&
           node->op != RT_OP_PAD;
}

// The scale of the QUANTIZE, on the host or not, that a value goes straight to.
static given_numbers numbers_ahead(const lowering *work, int value) {
    const placing *state = work->state;
    for (const rt_node *next = NULL;
         (next = only_reader(work, value)) && rt_op_keeps_order(next->op);)
        value = next->outputs[0];
    while (value < state->graph.value_count && sole_reader(&state->uses[value]) != NO_NODE) {
        const int reader = sole_reader(&state->uses[value]);
        const rt_node *node = &state->graph.nodes[reader];
        // Rounding down again, in floats, could take a whole step off.
        if (node->op == RT_OP_QUANTIZE &&
            (!state->host_reasons[reader] || node->attributes.function < RT_WHOLE_FLOOR))
            return numbers_of(&state->graph, node);
        if (!commutes_with_rounding(node) || node->inputs[0] != value)
            break;
        value = node->outputs[0];
    }
    return (given_numbers){0};
}

layout new_buffer(lowering *work, const char *name, const rt_tensor *shape, const int *order,
                  const layout *like) {
    layer_program *program = work->program;
    int64_t strides[RT_MAX_RANK];
    layer_buffer buffer = {0};
    if (like && like->home == IN_BUFFER)
        buffer = program->buffers[like->source];
    else if (like)
        give_numbers(&buffer, numbers_from_outside(work, like->source));
    buffer.name = name;
    buffer.constant = NULL;
    buffer.holds_state = false;
    buffer.elements = dense_strides(shape->rank, shape->dims, order, strides);
    *ARENA_PUSH(work->pool, program->buffers, program->buffer_count) = buffer;
    return layout_with_strides((layout){.home = IN_BUFFER, .source = program->buffer_count - 1},
                               shape->rank, shape->dims, strides);
}

layout part_of_concat(lowering *work, const rt_node *node, int64_t at, int64_t count,
                      const int *order) {
    const int value = node->outputs[0];
    const rt_tensor *shape = shape_of(work, value);
    if (!is_placed(work, value)) {
        int64_t strides[RT_MAX_RANK];
        int wanted[RT_MAX_RANK];
        dense_strides(shape->rank, shape->dims, order, strides);
        for (int axis = 0; axis < shape->rank; axis++)
            strides[axis] = shape->dims[axis] > 1 ? strides[axis] : 0;
        order_by_strides(shape->rank, strides, work->values[value].wanted_inner, wanted);
        set_layout(work, value, destination_of(work, value, wanted));
    }
    layout part = work->values[value].place;
    layout_slice(&part, shape, (int)node->attributes.axis, at, 1, count);
    return part;
}

// Otherwise the whole may have a coarser scale than a part's other readers could bear. Parts can
// have scales of their own if they are channels. Padding is no rival for the scale.
static bool parts_keep_their_scales(const lowering *work, const rt_node *concat, const int *order) {
    const int whole = concat->outputs[0], wanted = work->values[whole].wanted_inner;
    const int inner = wanted != NO_AXIS ? wanted : order[shape_of(work, whole)->rank - 1];
    int computed = 0;
    for (int i = 0; i < concat->input_count; i++) {
        const int producer = work->uses[concat->inputs[i]].producer;
        computed += producer == NO_NODE || work->graph.nodes[producer].op != RT_OP_EXPAND ||
                    !graph_is_constant(&work->graph, work->graph.nodes[producer].inputs[0]);
    }
    return numbers_ahead(work, whole).scale == 0 &&
           (concat->attributes.axis == inner || computed == 1);
}

layout destination_of(lowering *work, int value, const int *order) {
    // Bounds the recursion. Longer chains of concatenations copy once in a while.
    enum { MOST_NESTED = 256 };
    const lowered_value *plan = &work->values[value];
    const rt_tensor *shape = shape_of(work, value);
    int depth = 0;
    for (int outer = value;
         depth < MOST_NESTED && !is_placed(work, outer) && work->values[outer].joined_by != NO_NODE;
         depth++)
        outer = work->graph.nodes[work->values[outer].joined_by].outputs[0];
    if (depth > 0 && depth < MOST_NESTED) {
        const rt_node *concat = &work->graph.nodes[plan->joined_by];
        if (only_reader(work, value) || (!work->state->options->on_streaming_core &&
                                         parts_keep_their_scales(work, concat, order)))
            return part_of_concat(work, concat, plan->joined_at,
                                  shape->dims[concat->attributes.axis], order);
    }
    layout place = new_buffer(work, work->graph.values[value].name, shape, order, NULL);
    const given_numbers ahead = numbers_ahead(work, value);
    give_numbers(&work->program->buffers[place.source],
                 ahead.scale > 0 ? ahead : numbers_from_grid(work, value));
    return place;
}

void fill_fresh_buffer(lowering *work, const layout *from, const layout *to) {
    if (from->home != IN_CONSTANT_VALUE) {
        copy_into(work, from, to);
        return;
    }
    layer_buffer *buffer = &work->program->buffers[to->source];
    float *values = ARENA_NEW(work->pool, float, buffer->elements);
    int64_t elements = 1;
    for (int i = 0; i < to->count; i++)
        elements *= to->parts[i].size;
    for (int64_t i = 0; i < elements; i++)
        values[layout_index(to, i)] =
            (float)rt_get_real(shape_of(work, from->source), layout_index(from, i));
    buffer->constant = values;
}

static int input_port(lowering *work, int value) {
    lowered_value *plan = &work->values[value];
    if (plan->ported_in != work->segment + 1) {
        plan->ported_in = work->segment + 1;
        plan->port = work->ports->input_count;
        *ARENA_PUSH(work->pool, work->ports->inputs, work->ports->input_count) = value;
    }
    return plan->port;
}

layer_transfer transfer_between(int port, const layer_view *host, const layer_view *device) {
    layer_transfer transfer = {.port = port, .device = *device, .host_offset = host->offset};
    for (int axis = 0; axis < host->rank; axis++)
        transfer.host_strides[axis] = host->strides[axis];
    if (device->rank == 0)
        transfer.device.rank = (int)(transfer.device.dims[0] = 1);
    return transfer;
}

layout flattened(lowering *work, const layout *from) {
    rt_tensor shape = {.rank = 1, .dims = {1}};
    for (int i = 0; i < from->count; i++)
        shape.dims[0] *= from->parts[i].size;
    layout flat =
        new_buffer(work, work->graph.values[work->node->outputs[0]].name, &shape, (int[]){0}, from);
    fill_fresh_buffer(work, from, &flat);
    return flat;
}

void copy_into(lowering *work, const layout *from, const layout *to) {
    layer_view source, target;
    if (from->home == IN_CONSTANT_VALUE || !layout_pair(from, to, &source, &target)) {
        const layout flat = flattened(work, from);
        copy_into(work, &flat, to);
        return;
    }
    // Where the destination repeats an element, so does the source, and once is enough.
    for (int axis = 0; axis < target.rank; axis++)
        if (target.strides[axis] == 0)
            source.dims[axis] = target.dims[axis] = 1;
    layer_segment *segment = &work->program->segments[work->segment];
    if (from->home == IN_HOST_VALUE)
        *ARENA_PUSH(work->pool, segment->inputs, segment->input_count) =
            transfer_between(input_port(work, from->source), &source, &target);
    else
        add_copy(work, &source, &target);
}

// A copy with one stride an axis. It does not store what is only repeated, unless along `dense`.
static layout plain_copy(lowering *work, const char *name, const layout *from,
                         const rt_tensor *shape, int inner, int dense) {
    layout axes[RT_MAX_RANK];
    rt_tensor stored = *shape;
    const bool splits = layout_split(from, shape->rank, shape->dims, axes);
    for (int axis = 0; splits && axis < shape->rank; axis++)
        if (axis != dense && axes[axis].count == 1 && axes[axis].parts[0].stride == 0)
            stored.dims[axis] = 1;
    int order[RT_MAX_RANK];
    int64_t strides[RT_MAX_RANK];
    layout_order(from, shape, inner, order);
    layout copy = new_buffer(work, name, &stored, order, from);
    layout_strides(&copy, stored.rank, stored.dims, strides);
    copy = layout_with_strides(copy, shape->rank, shape->dims, strides);
    fill_fresh_buffer(work, from, &copy);
    return copy;
}

operand settle(lowering *work, const char *name, layout *place, const rt_tensor *shape, int inner,
               bool insist) {
    operand result = {0};
    insist = insist && inner != NO_AXIS && shape->dims[inner] > 1;
    if (place->home != IN_BUFFER ||
        !layout_strides(place, shape->rank, shape->dims, result.strides) ||
        (insist && result.strides[inner] != 1)) {
        *place = plain_copy(work, name, place, shape, inner, insist ? inner : NO_AXIS);
        layout_strides(place, shape->rank, shape->dims, result.strides);
    }
    result.buffer = place->source;
    result.offset = place->offset;
    return result;
}

operand operand_of(lowering *work, int value, const rt_tensor *shape, int inner, bool insist) {
    const rt_tensor *own = shape_of(work, value);
    const int added = shape->rank - own->rank;
    inner = inner >= added && own->dims[inner - added] > 1 ? inner - added
                                                           : work->values[value].wanted_inner;
    layout place = layout_of(work, value);
    const operand found = settle(work, work->graph.values[value].name, &place, own, inner, insist);
    set_layout(work, value, place);
    operand result = {found.buffer, found.offset, {0}};
    for (int axis = 0; axis < own->rank; axis++)
        result.strides[added + axis] = found.strides[axis];
    return result;
}

void lower_quantize(lowering *work) {
    const rt_node *node = work->node;
    const given_numbers numbers = numbers_of(&work->graph, node);
    const rt_tensor *shape = shape_of(work, node->inputs[0]);
    layout place = layout_of(work, node->inputs[0]);
    if (place.home != IN_BUFFER)
        settle(work, work->graph.values[node->inputs[0]].name, &place, shape,
               work->values[node->outputs[0]].wanted_inner, false);
    const given_numbers held = numbers_in(&work->program->buffers[place.source]);
    if (held.scale != numbers.scale ||
        held.low - held.zero_point < numbers.low - numbers.zero_point ||
        held.high - held.zero_point > numbers.high - numbers.zero_point) {
        int order[RT_MAX_RANK];
        layout_order(&place, shape, NO_AXIS, order);
        const layout rounded =
            new_buffer(work, work->graph.values[node->outputs[0]].name, shape, order, NULL);
        give_numbers(&work->program->buffers[rounded.source], numbers);
        copy_into(work, &place, &rounded);
        place = rounded;
    }
    set_layout(work, node->outputs[0], place);
}
