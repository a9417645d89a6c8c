// The edges between ONNX nodes, recovered from the IR nodes that they became.
#include "report/placement.h"

enum { NO_ORIGIN = -1 };

static void add_edge(json_t *details, int from, int to) {
    if (from == NO_ORIGIN || from == to)
        return;
    json_t *sources = json_object_get(json_array_get(details, (size_t)to), "from");
    json_array_append_new(sources, json_integer(from));
}

// A body's inputs come from `holder`, the node that it belongs to.
static void add_graph(arena *pool, json_t *details, const rt_graph *graph, int holder) {
    int *maker = ARENA_NEW(pool, int, graph->value_count);
    for (int i = 0; i < graph->value_count; i++)
        maker[i] = NO_ORIGIN;
    for (int i = 0; i < graph->input_count; i++)
        maker[graph->inputs[i]] = holder;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        int last = NO_ORIGIN;
        for (int i = 0; i < node->input_count; i++) {
            int from = node->inputs[i] == RT_NO_VALUE ? NO_ORIGIN : maker[node->inputs[i]];
            if (node->origin_count)
                add_edge(details, from, node->origins[0]);
            else if (from != NO_ORIGIN)
                last = from;
        }
        for (int i = 0; i < node->origin_count; i++) {
            add_edge(details, last, node->origins[i]);
            last = node->origins[i];
            const rt_tensor *made =
                node->output_count ? graph_tensor(graph, node->outputs[0]) : NULL;
            json_object_set_new(json_array_get(details, (size_t)last), "shape",
                                json_string(made ? rt_shape_text(made).text : ""));
        }
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i] != RT_NO_VALUE)
                maker[node->outputs[i]] = last;
        for (int i = 0; i < 2; i++)
            if (node->bodies[i])
                add_graph(pool, details, node->bodies[i], last);
    }
}

json_t *placement_graph_json(arena *pool, const placement_summary *summary) {
    json_t *details = json_array();
    for (int i = 0; i < summary->model->origin_count; i++) {
        const model_origin *origin = &summary->model->origins[i];
        json_t *location = origin->location ? json_name(pool, origin->location) : NULL;
        json_array_append_new(details,
                              json_pack("{s[] sI si so*}", "from", "macs", (json_int_t)origin->macs,
                                        "segment", summary->parts->placements[i].segment,
                                        "location", location));
    }
    add_graph(pool, details, summary->model->graph, NO_ORIGIN);
    return details;
}
