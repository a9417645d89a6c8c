#include "ir/lower/lowering.h"

#include "ir/lower/carried.h"
#include "ir/lower/centred_sums.h"
#include "ir/lower/elementwise.h"
#include "ir/lower/exits.h"
#include "ir/lower/filters.h"
#include "ir/lower/order.h"
#include "ir/lower/preferences.h"
#include "ir/lower/products.h"
#include "ir/lower/recurrent.h"
#include "ir/lower/rewrite.h"
#include "ir/lower/rows.h"
#include "ir/lower/shortcuts.h"
#include "ir/lower/storage.h"
#include "ir/lower/views.h"
#include "ir/lower/windows.h"
#include "ir/partition/support.h"
#include "runtime/kernels/dispatch.h"

static void lower_node(lowering *work) {
    const rt_node *node = work->node;
    switch (node->op) {
    case RT_OP_CONV:
    case RT_OP_CONV_TRANSPOSE:
        lower_conv(work);
        break;
    case RT_OP_MATMUL:
        lower_matmul(work);
        break;
    case RT_OP_LSTM:
    case RT_OP_GRU:
    case RT_OP_RNN:
        lower_recurrent(work);
        break;
    case RT_OP_POOL:
        lower_pool(work);
        break;
    case RT_OP_REDUCE:
    case RT_OP_ARG_REDUCE:
        lower_reduce(work);
        break;
    case RT_OP_UNARY:
    case RT_OP_BINARY:
        lower_elementwise(work);
        break;
    case RT_OP_NORMALIZE:
        lower_row_step(work);
        break;
    case RT_OP_QUANTIZE:
        lower_quantize(work);
        break;
    case RT_OP_SLICE:
    case RT_OP_SPLIT:
        lower_slice(work);
        break;
    case RT_OP_CONCAT:
        lower_concat(work);
        break;
    case RT_OP_GATHER:
        lower_gather(work);
        break;
    case RT_OP_PAD:
        lower_pad(work);
        break;
    case RT_OP_RESIZE:
        lower_resize(work);
        break;
    default:
        if (rt_op_is_view(node->op))
            lower_rearrangement(work);
        else
            set_layout(work, node->outputs[0], layout_of(work, node->inputs[0]));
    }
}

static const char *free_reason(const lowering *work) {
    const rt_node *node = work->node;
    if (work->left_to_driver[node - work->graph.nodes])
        return "the driver does it as it copies the results out";
    if (node->op == RT_OP_CONCAT)
        return "its parts are written in place";
    if (node->op == RT_OP_QUANTIZE || node->op == RT_OP_DEQUANTIZE)
        return "it is a buffer's scale";
    return "it is a view: no data moves";
}

static bool is_chunked(const lowering *work) {
    return work->ports->output_count &&
           has_unknown_rows(graph_tensor(&work->state->graph, work->ports->outputs[0]));
}

// Returns the first node of the next segment.
static int lower_segment(lowering *work, int first) {
    const rt_graph *graph = &work->graph;
    layer_segment *segment = &work->program->segments[work->segment];
    segment->first_layer = work->program->layer_count;
    work->node = &graph->nodes[first];
    place_carried_states(work);
    int end = first;
    for (; end < graph->node_count && work->segments[end] == work->segment; end++) {
        if (work->absorbed[end])
            continue;
        work->node = &graph->nodes[end];
        const int layers = work->program->layer_count;
        if (!work->left_to_driver[end])
            lower_node(work);
        place_origins(
            work->placements, work->node,
            layers < work->program->layer_count
                ? (node_placement){PLACEMENT_ACCELERATOR, "", .segment = work->segment}
                : (node_placement){PLACEMENT_FOLDED, free_reason(work), .segment = work->segment});
    }
    for (work->node = &graph->nodes[first]; work->node < &graph->nodes[end]; work->node++)
        for (int i = 0; i < work->node->output_count; i++)
            if (work->node->outputs[i] != RT_NO_VALUE &&
                work->values[work->node->outputs[i]].exported &&
                !work->values[work->node->outputs[i]].is_carried)
                export_value(work, work->node->outputs[i]);
    store_carried_states(work);
    segment->layer_count = work->program->layer_count - segment->first_layer;
    work->node = &graph->nodes[first];
    centre_sums(work, segment);
    segment->chunk_rows = is_chunked(work) ? CHUNK_ROWS : 0;
    if (work->program->streams)
        order_small_layers(work->program, segment, work->state->options->multipliers);
    return end;
}

segment_ports *lower_segments(const placing *state, layer_program *program,
                              node_placement *placements) {
    lowering work = {
        .pool = state->pool, .state = state, .program = program, .placements = placements};
    rewrite_for_lowering(&work);
    work.values = ARENA_NEW(work.pool, lowered_value, work.graph.value_count);
    find_exports(&work);
    take_shortcuts(&work);
    work.absorbed = ARENA_NEW(work.pool, bool, work.graph.node_count);
    find_carried_states(&work);
    plan_exits(&work);
    plan_layouts(&work);

    segment_ports *ports = ARENA_NEW(work.pool, segment_ports, state->segment_count);
    program->segments = ARENA_NEW(work.pool, layer_segment, state->segment_count);
    program->segment_count = state->segment_count;
    for (int node = 0; work.segment < state->segment_count; work.segment++) {
        work.ports = &ports[work.segment];
        node = lower_segment(&work, node);
    }
    return ports;
}
