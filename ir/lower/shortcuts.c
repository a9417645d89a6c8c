#include "ir/lower/shortcuts.h"

#include "base/numbers.h"
#include "runtime/kernels/geometry.h"

// The node of a segment that makes a value, or NO_NODE.
static int producer_in(const lowering *work, int value, int segment) {
    const int producer = work->uses[value].producer;
    return producer != NO_NODE && work->segments[producer] == segment ? producer : NO_NODE;
}

// The part of a CONCAT that lies at `start` along its axis and has this shape, or RT_NO_VALUE.
static int part_at(const lowering *work, const rt_node *concat, int64_t start,
                   const rt_tensor *shape) {
    for (const int *part = concat->inputs; part < concat->inputs + concat->input_count; part++) {
        if (start == 0 && rt_same_shape(shape_of(work, *part), shape))
            return *part;
        start -= shape_of(work, *part)->dims[concat->attributes.axis];
    }
    return RT_NO_VALUE;
}

// The part of a CONCAT that one output of its reader is, or RT_NO_VALUE.
static int part_cut(const lowering *work, const rt_node *concat, const rt_node *reader,
                    int output) {
    const int axis = (int)concat->attributes.axis, rank = shape_of(work, concat->outputs[0])->rank;
    int64_t start = 0;
    if (reader->op == RT_OP_SLICE) {
        const rt_call call = graph_call(work->pool, &work->graph, reader);
        rt_slice_axis slices[RT_MAX_RANK];
        rt_resolve_slice(&call, slices);
        for (int i = 0; i < rank; i++)
            if (slices[i].stride != 1)
                return RT_NO_VALUE;
        start = slices[axis].start;
    } else if (reader->op == RT_OP_SPLIT &&
               axis_from_front(reader->attributes.axis, rank) == axis) {
        for (int i = 0; i < output; i++)
            start += shape_of(work, reader->outputs[i])->dims[axis];
    } else {
        return RT_NO_VALUE;
    }
    return part_at(work, concat, start, shape_of(work, reader->outputs[output]));
}

// Whether all that becomes of a CONCAT is to be cut into its own parts again.
static bool is_undone(const lowering *work, int index) {
    const rt_node *concat = &work->graph.nodes[index];
    if (concat->op != RT_OP_CONCAT || work->values[concat->outputs[0]].exported)
        return false;
    const value_uses *uses = &work->uses[concat->outputs[0]];
    for (int i = 0; i < uses->reader_count; i++) {
        const rt_node *reader = &work->graph.nodes[uses->readers[i]];
        for (int k = 0; k < reader->output_count; k++) {
            const int part = part_cut(work, concat, reader, k);
            if (part == RT_NO_VALUE || work->values[reader->outputs[k]].exported ||
                producer_in(work, part, work->segments[index]) == NO_NODE)
                return false;
        }
    }
    return uses->reader_count > 0;
}

static void read_instead(lowering *work, int value, int replacement) {
    const value_uses *uses = &work->uses[value];
    for (int i = 0; i < uses->reader_count; i++) {
        rt_node *reader = &work->graph.nodes[uses->readers[i]];
        for (int k = 0; k < reader->input_count; k++)
            if (reader->inputs[k] == value)
                reader->inputs[k] = replacement;
    }
}

static void drop(lowering *work, bool *dropped, int index) {
    dropped[index] = true;
    place_origins(work->placements, &work->graph.nodes[index],
                  (node_placement){PLACEMENT_FOLDED, "the parts are used as they were made",
                                   .segment = work->segments[index]});
}

// Joined along an inner axis, the parts would be written and read in short runs.
static void skip_undone_concats(lowering *work) {
    rt_graph *graph = &work->graph;
    bool *dropped = ARENA_NEW(work->pool, bool, graph->node_count);
    for (int n = 0; n < graph->node_count; n++) {
        if (!is_undone(work, n))
            continue;
        const value_uses *uses = &work->uses[graph->nodes[n].outputs[0]];
        for (int i = 0; i < uses->reader_count; i++) {
            const rt_node *reader = &graph->nodes[uses->readers[i]];
            for (int k = 0; k < reader->output_count; k++)
                read_instead(work, reader->outputs[k], part_cut(work, &graph->nodes[n], reader, k));
            drop(work, dropped, uses->readers[i]);
        }
        drop(work, dropped, n);
    }
    int kept = 0;
    for (int n = 0; n < graph->node_count; n++) {
        graph->nodes[kept] = graph->nodes[n];
        work->segments[kept] = work->segments[n];
        kept += !dropped[n];
    }
    graph->node_count = kept;
}

// The input that a node passes on with no more than a gain, a bias or a slope, or RT_NO_VALUE.
static int input_passed_on(const lowering *work, const rt_node *node) {
    const int64_t function = node->attributes.function;
    if (node->op == RT_OP_UNARY)
        return function == RT_UNARY_RELU || function == RT_UNARY_LEAKY_RELU ||
                       function == RT_UNARY_AFFINE
                   ? node->inputs[0]
                   : RT_NO_VALUE;
    for (int i = 0; node->op == RT_OP_BINARY && i < 2; i++)
        if (graph_is_constant(&work->graph, node->inputs[i]))
            return node->inputs[1 - i];
    return RT_NO_VALUE;
}

enum { LONGEST_CHAIN = 8 };

// The nodes, last first, of a layer that makes a value and could take a second operand as well.
// Yields how many they are, or 0 if there is no such layer.
static int open_chain(const lowering *work, int value, int segment, int chain[LONGEST_CHAIN]) {
    for (int count = 0; count < LONGEST_CHAIN && value != RT_NO_VALUE; count++) {
        chain[count] = producer_in(work, value, segment);
        if (chain[count] == NO_NODE || !only_reader(work, value))
            return 0;
        const rt_node *node = &work->graph.nodes[chain[count]];
        if (node->op == RT_OP_CONV || node->op == RT_OP_CONV_TRANSPOSE ||
            node->op == RT_OP_MATMUL || node->op == RT_OP_POOL)
            return count + 1;
        value = input_passed_on(work, node);
    }
    return 0;
}

// A layer can add only what is made before it. If the later operand of a sum comes from no layer
// that could add the earlier one, the earlier one's layer waits until just before the sum.
static void delay_layers_to_their_sums(lowering *work) {
    rt_graph *graph = &work->graph;
    rt_node *ordered = ARENA_NEW(work->pool, rt_node, graph->node_count);
    bool *delayed = ARENA_NEW(work->pool, bool, graph->node_count);
    int end = graph->node_count;
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const rt_node *node = &graph->nodes[n];
        if (delayed[n])
            continue;
        ordered[--end] = *node;
        if (node->op != RT_OP_BINARY || (node->attributes.function != RT_BINARY_ADD &&
                                         node->attributes.function != RT_BINARY_SUB))
            continue;
        const int later =
            work->uses[node->inputs[1]].producer > work->uses[node->inputs[0]].producer;
        int chain[LONGEST_CHAIN];
        if (open_chain(work, node->inputs[later], work->segments[n], chain))
            continue;
        const int count = open_chain(work, node->inputs[1 - later], work->segments[n], chain);
        for (int i = 0; i < count; i++) {
            ordered[--end] = graph->nodes[chain[i]];
            delayed[chain[i]] = true;
        }
    }
    for (int n = 0; n < graph->node_count; n++)
        graph->nodes[n] = ordered[n];
}

void take_shortcuts(lowering *work) {
    void (*const passes[])(lowering *) = {skip_undone_concats, delay_layers_to_their_sums};
    work->uses = graph_uses(work->pool, &work->graph);
    for (int i = 0; i < COUNT_OF(passes); i++) {
        passes[i](work);
        work->uses = graph_uses(work->pool, &work->graph);
    }
}
