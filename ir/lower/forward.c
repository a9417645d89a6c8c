#include "ir/lower/forward.h"

#include "ir/layers/views.h"

#include <math.h>
#include <string.h>

static bool is_plain_copy(const ir_layer *layer) {
    const layer_real *real = &layer->real;
    return layer_has_sum_weight(layer) && layer_taps(layer) == 1 && !layer_reads_padding(layer) &&
           layer->side_op == SIDE_NONE && !layer_normalizes(layer) && !real->gain && !real->bias &&
           !real->slope && !real->function && real->uniform_gain == 1 && real->uniform_bias == 0 &&
           real->uniform_slope == 1 && real->low == -INFINITY && real->high == INFINITY;
}

// Whether it copies all of a buffer that layers alone write, in order, to one stretch of a state.
static bool moves_a_whole_buffer(const layer_program *program, const layer_segment *segment,
                                 const ir_layer *copy) {
    const layer_view *from = &copy->input, *to = &copy->output;
    const layer_buffer *source = &program->buffers[from->buffer];
    if (!program->buffers[to->buffer].holds_state || !is_plain_copy(copy) || source->constant ||
        source->holds_state || source->holds_indices || source->given_scale > 0 ||
        view_elements(to) != source->elements)
        return false;
    for (int axis = 0; axis < from->rank; axis++)
        if (from->dims[axis] != to->dims[axis] ||
            (from->dims[axis] > 1 && from->strides[axis] != to->strides[axis]))
            return false;
    for (int i = 0; i < segment->input_count; i++)
        if (segment->inputs[i].device.buffer == from->buffer)
            return false;
    return true;
}

static void redirect(layer_view *view, const ir_layer *copy) {
    if (view->buffer == copy->input.buffer) {
        view->buffer = copy->output.buffer;
        view->offset += copy->output.offset;
    }
}

// Whether no layer would replace a part of the state that is still to be read. Nor may a segment's
// first layer change its inputs, which are checked after it. A matrix would lose its alignment.
static bool may_write_early(const ir_layer *first, const ir_layer *copy) {
    const int source = copy->input.buffer;
    const int64_t shift = copy->output.offset;
    for (const ir_layer *writer = first; writer < copy; writer++) {
        if (layer_has_matrix(writer) && writer->matrix.buffer == source &&
            shift % MATRIX_ROW_ALIGNMENT)
            return false;
        if (writer->output.buffer != source)
            continue;
        if (writer == first)
            return false;
        layer_view replaced = writer->output;
        redirect(&replaced, copy);
        for (const ir_layer *reader = writer; reader < copy; reader++)
            if (layer_may_read(reader, &replaced))
                return false;
    }
    return true;
}

static void renumber(layer_view *view, int removed) {
    view->buffer -= view->buffer > removed;
}

// Its source goes with it. Later segments have no buffers yet, and earlier ones have lower numbers.
static void remove_copy(layer_program *program, layer_segment *segment, int index) {
    const ir_layer copy = program->layers[index];
    const int source = copy.input.buffer;
    memmove(&program->layers[index], &program->layers[index + 1],
            (size_t)(--program->layer_count - index) * sizeof copy);
    memmove(&program->buffers[source], &program->buffers[source + 1],
            (size_t)(--program->buffer_count - source) * sizeof(layer_buffer));
    for (int i = segment->first_layer; i < program->layer_count; i++) {
        const layer_view *views[LAYER_MAX_VIEWS];
        for (int v = layer_views(&program->layers[i], views); v-- > 0;) {
            redirect((layer_view *)views[v], &copy);
            renumber((layer_view *)views[v], source);
        }
    }
    for (int i = 0; i < segment->input_count; i++)
        renumber(&segment->inputs[i].device, source);
    for (int i = 0; i < segment->output_count; i++) {
        redirect(&segment->outputs[i].device, &copy);
        renumber(&segment->outputs[i].device, source);
    }
}

static bool has_other_readers(const layer_program *program, const ir_layer *first,
                              const ir_layer *copy) {
    for (const ir_layer *reader = first; reader < program->layers + program->layer_count; reader++)
        if (reader != copy && layer_may_read(reader, &copy->input))
            return true;
    return false;
}

// Backwards, since the layers that wrote a copy's source may be copies themselves.
void forward_into_states(layer_program *program, layer_segment *segment, bool has_scratchpad) {
    const ir_layer *first = &program->layers[segment->first_layer];
    for (int i = program->layer_count - 1; i > segment->first_layer; i--)
        if (moves_a_whole_buffer(program, segment, &program->layers[i]) &&
            may_write_early(first, &program->layers[i]) &&
            !(has_scratchpad && has_other_readers(program, first, &program->layers[i])))
            remove_copy(program, segment, i);
}
