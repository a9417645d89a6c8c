#include "frontend/mismatch.h"

#include "runtime/kernels/geometry.h"

#include <inttypes.h>

enum { MOST_CHANGES_SHOWN = 6 };

typedef struct {
    int value; // where the walk has got to
    int axis;
    const char *changes[MOST_CHANGES_SHOWN]; // the nearest first
    int change_count;
    bool ended;
} branch;

typedef struct {
    arena *pool;
    const ir_model *model;
    const rt_graph *graph;
    const int *producers;
    text out;
} tracer;

// The axis, counted from the end, on which two operands of `node` disagree; 0 if there is none.
static int clashing_axis(const rt_node *node, const rt_tensor *a, const rt_tensor *b) {
    bool is_concat = node->op == RT_OP_CONCAT;
    if (is_concat && a->rank != b->rank)
        return 0;
    for (int back = (int)min64(a->rank, b->rank); back > 0; back--) {
        int64_t first = a->dims[a->rank - back];
        int64_t second = b->dims[b->rank - back];
        bool is_free =
            is_concat ? node->attributes.axis == -back || node->attributes.axis == a->rank - back
                      : first == 1 || second == 1;
        if (!is_free && first != second && first != RT_UNKNOWN && second != RT_UNKNOWN)
            return back;
    }
    return 0;
}

// The first computed input of the same rank.
static int main_input(const rt_graph *graph, const rt_node *node, int rank) {
    for (int i = 0; i < node->input_count; i++) {
        const rt_tensor *input = graph_tensor(graph, node->inputs[i]);
        if (input && !input->data && input->rank == rank)
            return node->inputs[i];
    }
    return RT_NO_VALUE;
}

static int axis_before(const rt_node *node, int axis, int rank) {
    rt_integers order = node->attributes.axes;
    if (node->op != RT_OP_TRANSPOSE)
        return axis;
    return order.count ? (int)(order.values[axis] + rank) % rank : rank - 1 - axis;
}

static int64_t size_at(const tracer *trace, const branch *path) {
    return graph_tensor(trace->graph, path->value)->dims[path->axis];
}

static void describe_window(tracer *trace, const rt_node *node, int axis, text *out) {
    rt_call call = graph_call(trace->pool, trace->graph, node);
    rt_window window = {0};
    bool has_shapes = rt_shape_is_known(call.inputs[0]) &&
                      (node->op == RT_OP_POOL || rt_shape_is_known(call.inputs[1]));
    if (!has_shapes || !rt_resolve_window(&call, &window))
        return;
    const rt_window_axis *along = &window.axes[axis - 2];
    text_print(out, " with kernel %" PRId64 ", stride %" PRId64, along->kernel, along->stride);
    if (along->dilation != 1)
        text_print(out, ", dilation %" PRId64, along->dilation);
    text_print(out, " and pads %" PRId64, along->pad_begin);
    if (along->pad_end != along->pad_begin)
        text_print(out, " and %" PRId64, along->pad_end);
    int64_t keeping = (along->kernel - 1) * along->dilation;
    if (along->stride == 1 && keeping % 2 == 0)
        text_print(out, "; pads of %" PRId64 " would keep it", keeping / 2);
    else if (along->stride == 1)
        text_print(out, "; pads of %" PRId64 " and %" PRId64 " would keep it", keeping / 2,
                   keeping - keeping / 2);
    else if (node->op != RT_OP_CONV_TRANSPOSE && along->input % along->stride)
        text_print(out,
                   "; %" PRId64 " is not a multiple of the stride, so try another input size with "
                   "--shape",
                   along->input);
}

static void step_back(tracer *trace, branch *path) {
    int producer = trace->producers[path->value];
    const rt_node *node = producer < 0 ? NULL : &trace->graph->nodes[producer];
    int rank = graph_tensor(trace->graph, path->value)->rank;
    int input = node ? main_input(trace->graph, node, rank) : RT_NO_VALUE;
    if (input == RT_NO_VALUE) {
        path->ended = true;
        return;
    }
    int64_t after = size_at(trace, path);
    path->value = input;
    path->axis = axis_before(node, path->axis, rank);
    int64_t before = size_at(trace, path);
    if (before == after || before == RT_UNKNOWN || after == RT_UNKNOWN ||
        path->change_count == MOST_CHANGES_SHOWN)
        return;
    text line = {.pool = trace->pool};
    text_print(&line, "%s %s %" PRId64 " to %" PRId64,
               model_describe_node(trace->pool, trace->model, node),
               after > before ? "grows" : "shrinks", before, after);
    if (path->axis >= 2 &&
        (node->op == RT_OP_POOL || node->op == RT_OP_CONV || node->op == RT_OP_CONV_TRANSPOSE))
        describe_window(trace, node, path->axis, &line);
    path->changes[path->change_count++] = text_string(&line);
}

static void print_branch(tracer *trace, int end, const branch *path, bool met) {
    const rt_value *values = trace->graph->values;
    text_print(&trace->out, "\n  on the way to '%s'", values[end].name);
    if (!met)
        text_print(&trace->out, " from '%s', where it is %" PRId64, values[path->value].name,
                   size_at(trace, path));
    text_print(&trace->out, "%s", path->change_count ? ":" : ", nothing changes it");
    for (int i = path->change_count - 1; i >= 0; i--)
        text_print(&trace->out, "\n    %s", path->changes[i]);
}

// Values are numbered in running order, so stepping back from the later one finds where they met.
static void trace_back(tracer *trace, const int ends[2], int axis_from_end) {
    branch paths[2];
    for (int i = 0; i < 2; i++)
        paths[i] = (branch){.value = ends[i],
                            .axis = graph_tensor(trace->graph, ends[i])->rank - axis_from_end};
    text_print(&trace->out, "\n  axis %d is %" PRId64 " in '%s' and %" PRId64 " in '%s'",
               paths[0].axis, size_at(trace, &paths[0]), trace->graph->values[ends[0]].name,
               size_at(trace, &paths[1]), trace->graph->values[ends[1]].name);
    while (paths[0].value != paths[1].value && !(paths[0].ended && paths[1].ended)) {
        int later = paths[0].ended || (!paths[1].ended && paths[1].value > paths[0].value);
        step_back(trace, &paths[later]);
    }
    bool met = paths[0].value == paths[1].value;
    if (met)
        text_print(&trace->out, "; both come from '%s', where it is %" PRId64,
                   trace->graph->values[paths[0].value].name, size_at(trace, &paths[0]));
    for (int i = 0; i < 2; i++)
        if (paths[i].value != ends[i])
            print_branch(trace, ends[i], &paths[i], met);
}

const char *explain_mismatch(arena *pool, const ir_model *model, const rt_graph *graph,
                             const rt_node *failed) {
    if ((failed->op != RT_OP_CONCAT && failed->op != RT_OP_BINARY) ||
        failed->inputs[0] == RT_NO_VALUE)
        return "";
    for (int i = 1; i < failed->input_count; i++) {
        int ends[2] = {failed->inputs[0], failed->inputs[i]};
        int axis = ends[1] == RT_NO_VALUE ? 0
                                          : clashing_axis(failed, graph_tensor(graph, ends[0]),
                                                          graph_tensor(graph, ends[1]));
        if (axis) {
            tracer trace = {pool, model, graph, graph_producers(pool, graph), {.pool = pool}};
            trace_back(&trace, ends, axis);
            return text_string(&trace.out);
        }
    }
    return "";
}
