#include "ir/layers/print.h"

#include <inttypes.h>
#include <math.h>

static void print_list(text *out, const int64_t *values, int count, const char *separator) {
    for (int i = 0; i < count; i++)
        text_print(out, "%s%" PRId64, i ? separator : "", values[i]);
}

static void print_view(text *out, const char *label, const layer_view *view) {
    text_print(out, " %s b%d+%" PRId64 "[", label, view->buffer, view->offset);
    print_list(out, view->dims, view->rank, "x");
    text_print(out, " by ");
    print_list(out, view->strides, view->rank, ",");
    text_print(out, "]%s", view->is_wide ? " wide" : "");
}

static void print_window(text *out, const char *label, const layer_window *window) {
    if (window->kernel != 1 || window->stride != 1 || window->pad != 0)
        text_print(
            out, " %s(kernel %" PRId64 " stride %" PRId64 " dilation %" PRId64 " pad %" PRId64 ")",
            label, window->kernel, window->stride, window->dilation, window->pad);
}

static void print_layer(text *out, const ir_layer *layer) {
    static const char *const joins[] = {"", "add", "mul", "max", "min"};
    static const char *const centres[] = {"", " less maximum", " less mean"};
    static const char *const divisors[] = {"", " over sum", " over root of squares"};
    if (layer->loop.layer_count)
        text_line(out, "  loop of %d layers, %" PRId64 " steps %s", layer->loop.layer_count,
                  layer->output.dims[0], layer->loop.runs_backward ? "backward" : "forward");
    text_print(out, "  %s '%s':", layer_kind_name(layer->kind), layer->name);
    print_view(out, "from", &layer->input);
    print_window(out, "rows", &layer->rows);
    print_window(out, "columns", &layer->columns);
    if (layer->groups > 1)
        text_print(out, " groups %" PRId64, layer->groups);
    if (layer_has_matrix(layer))
        print_view(out, "times", &layer->matrix);
    if (layer->real.slope || layer->real.uniform_slope != 1)
        text_print(out, " sloped");
    if (layer->side_op != SIDE_NONE)
        print_view(out, joins[layer->side_op], &layer->side);
    text_print(out, "%s%s", centres[layer->norm.centre], divisors[layer->norm.divisor]);
    if (layer_has_divisor_view(layer))
        print_view(out, "of", &layer->norm.over);
    if (isfinite(layer->real.low) || isfinite(layer->real.high))
        text_print(out, " clamp(%g, %g)", layer->real.low, layer->real.high);
    if (layer->real.function)
        text_print(out, " table");
    print_view(out, "to", &layer->output);
    text_print(out, "\n");
}

static void print_transfers(text *out, const char *label, const layer_transfer *transfers,
                            int count) {
    for (int i = 0; i < count; i++) {
        text_print(out, "  %s %d+%" PRId64, label, transfers[i].port, transfers[i].host_offset);
        print_view(out, "at", &transfers[i].device);
        text_print(out, "%s\n", transfers[i].stays ? " stays" : "");
    }
}

void program_print(text *out, const layer_program *program) {
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        text_print(out, "segment %d", s);
        if (segment->chunk_rows)
            text_print(out, ", %" PRId64 " rows at a time", segment->chunk_rows);
        text_print(out, "\n");
        print_transfers(out, "input", segment->inputs, segment->input_count);
        for (int i = 0; i < segment->layer_count; i++)
            print_layer(out, &program->layers[segment->first_layer + i]);
        print_transfers(out, "output", segment->outputs, segment->output_count);
    }
}
