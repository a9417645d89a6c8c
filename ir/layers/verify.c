#include "ir/layers/verify.h"

#include "base/numbers.h"
#include "ir/layers/norm.h"
#include "ir/layers/widths.h"

// Keeps every product of two sizes far inside 64 bits.
static const int64_t MOST_ELEMENTS = (int64_t)1 << 40;
static const int64_t MOST_WINDOW = (int64_t)1 << 30;

static bool view_is_sound(const layer_program *program, const layer_view *view, int least_rank) {
    if (view->buffer < 0 || view->buffer >= program->buffer_count || view->rank < least_rank ||
        view->rank > VIEW_MAX_RANK || view->offset < 0)
        return false;
    int64_t room = program->buffers[view->buffer].elements - view->offset, elements = 1;
    for (int axis = 0; axis < view->rank && room > 0; axis++) {
        int64_t reach = 0;
        if (view->dims[axis] < 1 || view->strides[axis] < 0 ||
            !checked_multiply(elements, view->dims[axis], &elements) || elements > MOST_ELEMENTS ||
            !checked_multiply(view->dims[axis] - 1, view->strides[axis], &reach))
            return false;
        room -= reach;
    }
    return room > 0;
}

static bool is_writable(const layer_program *program, const layer_view *view) {
    const layer_buffer *buffer = &program->buffers[view->buffer];
    for (int axis = 0; axis < view->rank; axis++)
        if (view->dims[axis] > 1 && view->strides[axis] == 0)
            return false;
    return !buffer->constant && !buffer->fixed_constant;
}

static bool same_sizes(const layer_view *a, const layer_view *b, int axes) {
    for (int axis = 0; axis < axes; axis++)
        if (a->dims[axis] != b->dims[axis])
            return false;
    return true;
}

static bool window_is_sound(const layer_window *window, int64_t outputs) {
    return window->kernel >= 1 && window->stride >= 1 && window->dilation >= 1 &&
           max64(window->kernel, max64(window->stride, window->dilation)) <= MOST_WINDOW &&
           window->pad >= -MOST_ELEMENTS && window->pad <= MOST_ELEMENTS &&
           outputs <= MOST_ELEMENTS / window->stride;
}

static bool is_plain(const layer_window *window) {
    return window->kernel == 1 && window->stride == 1 && window->pad == 0;
}

static bool stays_inside(const layer_window *window, int64_t inputs, int64_t outputs) {
    return window->pad <= 0 &&
           (outputs - 1) * window->stride + (window->kernel - 1) * window->dilation - window->pad <
               inputs;
}

static const char *filter_problem(const ir_layer *layer) {
    if (!layer->filter || !is_plain(&layer->rows) || !is_plain(&layer->columns) ||
        view_columns(&layer->input) != view_columns(&layer->output))
        return "a filter has rows, and no window";
    const int64_t inputs = view_rows(&layer->input);
    for (const filter_row *row = layer->filter; row < layer->filter + view_rows(&layer->output);
         row++)
        if (row->start < 0 || row->taps < 1 || row->taps > inputs - row->start)
            return "a filter's taps leave its input";
    return NULL;
}

static const char *matrix_problem(const layer_program *program, const ir_layer *layer) {
    const layer_view *matrix = &layer->matrix;
    const int batch = layer->input.rank - 3;
    if (!view_is_sound(program, matrix, 2) || matrix->rank != batch + 2 ||
        !same_sizes(matrix, &layer->input, batch) || matrix->dims[batch] != layer_depth(layer) ||
        matrix->dims[batch + 1] != view_channels(&layer->output) || !is_plain(&layer->rows) ||
        !is_plain(&layer->columns) || !same_sizes(&layer->input, &layer->output, batch + 2))
        return "its matrix does not fit its input and output";
    const int consecutive = matrix_is_transposed(layer) ? batch : batch + 1;
    bool aligned = matrix->offset % MATRIX_ROW_ALIGNMENT == 0 && matrix->strides[consecutive] == 1;
    for (int axis = 0; axis < matrix->rank; axis++)
        aligned &= axis == consecutive || matrix->strides[axis] % MATRIX_ROW_ALIGNMENT == 0;
    return aligned ? NULL : "its matrix's rows are not aligned";
}

static const char *kind_problem(const layer_program *program, const ir_layer *layer) {
    const int64_t inputs = view_channels(&layer->input), outputs = view_channels(&layer->output);
    if (layer_traits_of(layer)->has_groups)
        return layer->groups < 1 || inputs % layer->groups || outputs % layer->groups
                   ? "its groups do not divide its channels"
                   : NULL;
    if (layer->groups != 1)
        return "only a convolution has groups";
    if (inputs != outputs && !layer_mixes_channels(layer))
        return "its input and output differ in channels";
    if (layer->kind == LAYER_GATE && view_rows(&layer->output) * view_columns(&layer->output) > 1)
        return "a gate has one pixel";
    if (layer_has_matrix(layer))
        return matrix_problem(program, layer);
    if (layer_has_filter(layer))
        return filter_problem(layer);
    if (layer_gives_indices(layer) &&
        !(stays_inside(&layer->rows, view_rows(&layer->input), view_rows(&layer->output)) &&
          stays_inside(&layer->columns, view_columns(&layer->input), view_columns(&layer->output))))
        return "it seeks an index in padding";
    return NULL;
}

static bool norm_is_sound(const layer_program *program, const ir_layer *layer) {
    const layer_norm *norm = &layer->norm;
    const layer_view *output = &layer->output, *over = &norm->over;
    if (!is_plain(&layer->rows) || !is_plain(&layer->columns) ||
        !same_sizes(&layer->input, output, output->rank - 1) ||
        view_channels(&layer->input) > NORM_LONGEST_ROW)
        return false;
    if (layer->side_op != SIDE_NONE &&
        (layer->side_op != SIDE_ADD || norm->centre != CENTRE_MAXIMUM ||
         norm->divisor != DIVISOR_NONE))
        return false;
    if (!layer_has_divisor_view(layer))
        return layer->kind == LAYER_MATMUL
                   ? norm->centre == CENTRE_MAXIMUM && norm->divisor == DIVISOR_NONE
                   : layer_has_sum_weight(layer) && norm->divisor != DIVISOR_SUM;
    return (layer_has_sum_weight(layer) || layer_has_matrix(layer)) &&
           norm->centre == CENTRE_NONE && view_is_sound(program, over, 3) &&
           over->rank == output->rank && same_sizes(over, output, output->rank - 1) &&
           view_channels(over) <= NORM_LONGEST_ROW;
}

static const char *layer_problem(const layer_program *program, const ir_layer *layer) {
    const layer_view *output = &layer->output;
    if ((unsigned)layer->kind >= (unsigned)layer_kind_count || (unsigned)layer->side_op > SIDE_MIN)
        return "it is of no known kind";
    if (!view_is_sound(program, &layer->input, 3) || !view_is_sound(program, output, 3))
        return "a view leaves its buffer";
    if (!is_writable(program, output))
        return "it writes a constant, or one element twice";
    if (layer->input.rank != output->rank || !same_sizes(&layer->input, output, output->rank - 3))
        return "its input and output differ in batch";
    if (layer->side_op != SIDE_NONE &&
        (!view_is_sound(program, &layer->side, 3) || layer->side.rank != output->rank ||
         !same_sizes(&layer->side, output, output->rank) ||
         (layer->side_op == SIDE_MUL && !layer_has_sum_weight(layer))))
        return "its second operand does not fit";
    if (!window_is_sound(&layer->rows, view_rows(output)) ||
        !window_is_sound(&layer->columns, view_columns(output)))
        return "its window is out of range";
    if (layer_normalizes(layer) && !norm_is_sound(program, layer))
        return "its rows cannot be normalized in that way";
    // Until it is quantized, a program has no widths.
    const char *problem =
        program->activation_bits ? layer_width_problem(layer, program->activation_bits) : NULL;
    return problem ? problem : kind_problem(program, layer);
}

static bool loops_are_sound(const layer_program *program, const layer_segment *segment) {
    const ir_layer *layers = &program->layers[segment->first_layer];
    for (int first = 0; first < segment->layer_count; first++) {
        const int count = layers[first].loop.layer_count;
        if (count > min64(MOST_LOOP_LAYERS, segment->layer_count - first))
            return false;
        for (int i = first; i < first + count; i++)
            if (layers[i].output.rank < 4 || (i > first && layers[i].loop.layer_count) ||
                layers[i].output.dims[0] != layers[first].output.dims[0])
                return false;
    }
    return true;
}

static bool transfers_are_sound(const layer_program *program, const layer_transfer *transfers,
                                int count, bool writes) {
    for (const layer_transfer *transfer = transfers; transfer < transfers + count; transfer++)
        if (transfer->port < 0 || !view_is_sound(program, &transfer->device, 0) ||
            (writes && !is_writable(program, &transfer->device)))
            return false;
    return true;
}

const char *program_verify(arena *pool, const layer_program *program) {
    for (int i = 0; i < program->buffer_count; i++)
        if (program->buffers[i].elements < 1 || program->buffers[i].elements > MOST_ELEMENTS)
            return arena_format(pool, "buffer %d: its size is out of range", i);
    int next_layer = 0;
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        if (segment->first_layer != next_layer || segment->layer_count < 0 ||
            segment->layer_count > program->layer_count - next_layer || segment->chunk_rows < 0)
            return arena_format(pool, "segment %d: its layers do not follow the last one's", s);
        if (!transfers_are_sound(program, segment->inputs, segment->input_count, true) ||
            !transfers_are_sound(program, segment->outputs, segment->output_count, false))
            return arena_format(pool, "segment %d: a transfer leaves its buffer", s);
        if (!loops_are_sound(program, segment))
            return arena_format(pool, "segment %d: the layers of a loop do not fit together", s);
        next_layer += segment->layer_count;
    }
    if (next_layer != program->layer_count)
        return "some layers are in no segment";
    for (int i = 0; i < program->layer_count; i++) {
        const char *problem = layer_problem(program, &program->layers[i]);
        if (problem)
            return arena_format(pool, "layer %d: %s", i, problem);
    }
    return NULL;
}
