#include "ir/partition/host_work.h"

#include "base/numbers.h"
#include "ir/graph/model.h"
#include "runtime/graph/functions.h"

enum { OPERATIONS_IN_A_FUNCTION = 10 };

static int64_t known_elements(const rt_graph *graph, const int *values, int count) {
    double most = 0;
    for (int i = 0; i < count; i++) {
        const rt_tensor *tensor = graph_tensor(graph, values[i]);
        double elements = tensor ? 1 : 0;
        for (int axis = 0; tensor && axis < tensor->rank; axis++)
            elements *= tensor->dims[axis] == RT_UNKNOWN ? 1 : (double)tensor->dims[axis];
        most = elements > most ? elements : most;
    }
    return (int64_t)(most < 0x1p40 ? most : 0x1p40);
}

static bool calls_a_function(const rt_node *node) {
    const int64_t function = node->attributes.function;
    if (node->op == RT_OP_UNARY)
        return function >= RT_UNARY_SQRT && function != RT_UNARY_LEAKY_RELU &&
               function != RT_UNARY_AFFINE;
    return node->op == RT_OP_SOFTMAX || node->op == RT_OP_NORMALIZE || node->op == RT_OP_LRN ||
           node->op == RT_OP_TOP_K || node->op == RT_OP_ROI_ALIGN || node->op == RT_OP_ROI_POOL ||
           node->op == RT_OP_GRID_SAMPLE || node->op == RT_OP_FOURIER || node->op == RT_OP_RESIZE ||
           (node->op == RT_OP_BINARY && function == RT_BINARY_POW);
}

static int64_t graph_operations(const rt_graph *graph);

static int64_t node_operations(const rt_graph *graph, const rt_node *node) {
    if (node->bodies[0])
        return max64(graph_operations(node->bodies[0]),
                     node->bodies[1] ? graph_operations(node->bodies[1]) : 0);
    int64_t elements = known_elements(graph, node->outputs, node->output_count);
    if (node->op == RT_OP_REDUCE || node->op == RT_OP_ARG_REDUCE || node->op == RT_OP_POOL ||
        node->op == RT_OP_TOP_K || node->op == RT_OP_NONZERO || node->op == RT_OP_NMS)
        elements = known_elements(graph, node->inputs, 1);
    return max64(graph_node_macs(graph, node),
                 elements * (calls_a_function(node) ? OPERATIONS_IN_A_FUNCTION : 1));
}

static bool is_on_host(const rt_node *node) {
    return node->op != RT_OP_SEGMENT && node->op != RT_OP_STATE_READ &&
           node->op != RT_OP_STATE_WRITE;
}

static int64_t crossing_values(const layer_transfer *transfers, int count) {
    int64_t values = 0;
    for (int i = 0; i < count; i++)
        values += transfers[i].stays ? 0 : view_elements(&transfers[i].device);
    return values;
}

static int64_t graph_operations(const rt_graph *graph) {
    int64_t operations = 0;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        operations += is_on_host(node) ? node_operations(graph, node) : 0;
    return operations;
}

host_work measure_host_work(const rt_graph *host, const layer_program *program,
                            int activation_bits) {
    host_work work = {.operations = graph_operations(host)};
    for (const layer_segment *segment = program->segments;
         segment < program->segments + program->segment_count; segment++)
        work.crossing_values += (crossing_values(segment->inputs, segment->input_count) +
                                 crossing_values(segment->outputs, segment->output_count)) *
                                segment_starts(segment);
    work.crossing_bytes = work.crossing_values * activation_bits / 8;
    return work;
}

// Every model's ports are converted, so conversions count only as far as host nodes could cause
// them.
bool host_work_dominates(const host_work *work, int64_t core_cycles) {
    int64_t converted = min64(work->crossing_values, 2 * work->operations);
    return work->operations + OPERATIONS_IN_A_CONVERSION * converted > core_cycles;
}
