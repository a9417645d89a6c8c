#include "runtime/driver/ports.h"

typedef void transfer_visitor(const rt_transfer *transfer, void *state);

static int value_of(const rt_graph *graph, int port) {
    return (int)(rt_port_value(graph, port) - graph->values);
}

// Where the node reads the input or makes the output; or -1.
static int place_in(const rt_graph *graph, const rt_node *node, int port) {
    bool is_input = port < graph->input_count;
    for (int i = 0; i < (is_input ? node->input_count : node->output_count); i++)
        if ((is_input ? node->inputs : node->outputs)[i] == value_of(graph, port))
            return i;
    return -1;
}

bool rt_port_is_direct(const rt_graph *graph, int port) {
    bool found = false;
    for (int i = 0; port < graph->input_count && i < graph->output_count; i++)
        if (graph->outputs[i] == value_of(graph, port))
            return false;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (place_in(graph, node, port) < 0)
            continue;
        if (node->op != RT_OP_SEGMENT)
            return false;
        found = true;
    }
    return found;
}

static void visit_transfers(const rt_image *image, const rt_graph *graph, int port,
                            transfer_visitor *visit, void *state) {
    bool is_input = port < graph->input_count;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        int place = node->op == RT_OP_SEGMENT ? place_in(graph, node, port) : -1;
        if (place < 0)
            continue;
        rt_image_segment segment = rt_image_segment_at(image, (int)node->attributes.index);
        int first = segment.first_transfer + (is_input ? 0 : segment.input_count);
        for (int i = 0; i < (is_input ? segment.input_count : segment.output_count); i++) {
            rt_image_transfer transfer = rt_image_transfer_at(image, first + i);
            if (transfer.port == place)
                visit(&transfer.copy, state);
        }
    }
}

typedef struct {
    int64_t port_elements, elements;
    int transfers;
    int bits; // of the widest
    bool repeats_or_strays;
} port_cover;

static void add_to_cover(const rt_transfer *transfer, void *state) {
    port_cover *cover = state;
    int64_t last = transfer->host_offset;
    for (int axis = 0; axis < transfer->rank; axis++) {
        last += (transfer->dims[axis] - 1) * transfer->host_strides[axis];
        cover->repeats_or_strays |= transfer->dims[axis] > 1 && transfer->host_strides[axis] == 0;
    }
    cover->repeats_or_strays |= last >= cover->port_elements;
    cover->elements += rt_transfer_elements(transfer);
    cover->bits = transfer->storage_bits > cover->bits ? transfer->storage_bits : cover->bits;
    cover->transfers++;
}

// An output's transfers never overlap. An input's may, so it must have only one.
bool rt_port_has_channel_form(const rt_image *image, const rt_graph *graph, int port) {
    const rt_tensor *tensor = &rt_port_value(graph, port)->tensor;
    if (tensor->type != RT_FLOAT32 || !rt_shape_is_known(tensor) || !rt_port_is_direct(graph, port))
        return false;
    port_cover cover = {.port_elements = rt_elements(tensor)};
    visit_transfers(image, graph, port, add_to_cover, &cover);
    return !cover.repeats_or_strays && cover.elements == cover.port_elements &&
           cover.bits <= image->activation_bits &&
           (cover.transfers == 1 || port >= graph->input_count);
}

static void fill_numbers(const rt_transfer *transfer, void *state) {
    double **arrays = state;
    rt_transfer_numbers(transfer, arrays[0], arrays[1]);
}

void rt_port_numbers(const rt_image *image, const rt_graph *graph, int port, double *scales,
                     double *offsets) {
    visit_transfers(image, graph, port, fill_numbers, (double *[]){scales, offsets});
}

typedef struct {
    const rt_tensor *values;
    void *integers;
} conversion;

static void fill_integers(const rt_transfer *transfer, void *state) {
    const conversion *job = state;
    rt_transfer_requantize(transfer, job->values, job->integers);
}

void rt_port_integers(const rt_image *image, const rt_graph *graph, int port,
                      const rt_tensor *values, void *integers) {
    visit_transfers(image, graph, port, fill_integers, &(conversion){values, integers});
}
