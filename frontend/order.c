#include "frontend/order.h"

#include "base/files.h"
#include "base/text.h"

enum { MOST_NODES_NAMED = 8 };

typedef enum { UNSEEN, OPEN, PLACED } visit;

typedef struct {
    arena *pool;
    const graph_slice *slice;
    name_map producers;
    name_list *reads; // by node
    visit *visits;
    int *stack, *next_read;
    int placed_count;
} planner;

const char *onnx_node_name(arena *pool, const Onnx__NodeProto *node, int index) {
    if (*or_empty(node->name))
        return node->name;
    return arena_format(pool, "%s_%d", or_empty(node->op_type), index);
}

const char **value_names(arena *pool, Onnx__ValueInfoProto *const *values, size_t count) {
    const char **names = ARENA_NEW(pool, const char *, count);
    for (size_t i = 0; i < count; i++)
        names[i] = or_empty(values[i]->name);
    return names;
}

name_map index_initializers(arena *pool, const Onnx__GraphProto *graph) {
    name_map map = {.pool = pool};
    for (size_t i = 0; i < graph->n_initializer; i++)
        names_set(&map, or_empty(graph->initializer[i]->name), (int)i);
    for (size_t i = 0; i < graph->n_sparse_initializer; i++)
        if (graph->sparse_initializer[i]->values)
            names_set(&map, or_empty(graph->sparse_initializer[i]->values->name),
                      (int)(graph->n_initializer + i));
    return map;
}

static void add_read(arena *pool, const char *name, name_map *known, name_list *reads) {
    if (!*name || (known && names_get(known, name, NULL)))
        return;
    *ARENA_PUSH(pool, reads->names, reads->count) = name;
    if (known)
        names_set(known, name, 0);
}

static void add_outer_reads(arena *pool, const Onnx__GraphProto *graph, name_list *reads);

// A node reads its inputs, and whatever its subgraphs use from outside.
static void add_node_reads(arena *pool, const Onnx__NodeProto *node, name_map *known,
                           name_list *reads) {
    for (size_t i = 0; i < node->n_input; i++)
        add_read(pool, node->input[i], known, reads);
    for (size_t i = 0; i < node->n_attribute; i++) {
        name_list inner = {0};
        if (node->attribute[i]->g)
            add_outer_reads(pool, node->attribute[i]->g, &inner);
        for (int read = 0; read < inner.count; read++)
            add_read(pool, inner.names[read], known, reads);
    }
}

static void add_outer_reads(arena *pool, const Onnx__GraphProto *graph, name_list *reads) {
    name_map known = index_initializers(pool, graph);
    for (size_t i = 0; i < graph->n_input; i++)
        names_set(&known, or_empty(graph->input[i]->name), 0);
    for (size_t i = 0; i < graph->n_node; i++)
        for (size_t output = 0; output < graph->node[i]->n_output; output++)
            names_set(&known, graph->node[i]->output[output], 0);
    for (size_t i = 0; i < graph->n_node; i++)
        add_node_reads(pool, graph->node[i], &known, reads);
    for (size_t i = 0; i < graph->n_output; i++)
        add_read(pool, or_empty(graph->output[i]->name), &known, reads);
}

static const char *name_of(const planner *plan, int node) {
    return onnx_node_name(plan->pool, plan->slice->nodes[node], node);
}

static bool index_producers(planner *plan, diag *log, const char *path) {
    for (int node = 0; node < plan->slice->node_count; node++) {
        const Onnx__NodeProto *proto = plan->slice->nodes[node];
        for (size_t i = 0; i < proto->n_output; i++) {
            const char *name = proto->output[i];
            int other = 0;
            if (*name && names_get(&plan->producers, name, &other))
                return diag_error(log, "%s: nodes '%s' and '%s' both make the tensor '%s'", path,
                                  name_of(plan, other), name_of(plan, node), name);
            names_set(&plan->producers, name, node);
        }
    }
    return true;
}

// -1 if the tensor is given, or no node here makes it.
static int producer_of(const planner *plan, const char *name) {
    int node = -1;
    if (*name && !names_get(plan->slice->given, name, NULL))
        names_get(&plan->producers, name, &node);
    return node;
}

static void mark_needed(planner *plan, graph_plan *result) {
    int pending = 0;
    const char *const *names = plan->slice->wanted;
    int count = plan->slice->wanted_count;
    for (;;) {
        for (int i = 0; i < count; i++) {
            names_set(&result->used, names[i], 0);
            int producer = producer_of(plan, names[i]);
            if (producer >= 0 && !result->needed[producer]) {
                result->needed[producer] = true;
                plan->stack[pending++] = producer;
            }
        }
        if (!pending)
            return;
        int node = plan->stack[--pending];
        add_node_reads(plan->pool, plan->slice->nodes[node], NULL, &plan->reads[node]);
        names = plan->reads[node].names;
        count = plan->reads[node].count;
    }
}

// The stack, from its top down to `first`, is the cycle in the direction that data flows.
static const char *describe_cycle(const planner *plan, int depth, int first) {
    text out = {.pool = plan->pool};
    text_print(&out, "'%s'", name_of(plan, first));
    int named = 1;
    for (int at = depth - 1; plan->stack[at] != first; at--, named++) {
        if (named == MOST_NODES_NAMED) {
            text_print(&out, " -> ...");
            break;
        }
        text_print(&out, " -> '%s'", name_of(plan, plan->stack[at]));
    }
    text_print(&out, " -> '%s'", name_of(plan, first));
    return text_string(&out);
}

// Depth first, with a stack of its own, since graphs can be as deep as they are long. Gives NULL,
// or the cycle that it met.
static const char *place_after_producers(planner *plan, int root, int *order) {
    int depth = 0;
    plan->stack[depth++] = root;
    plan->visits[root] = OPEN;
    while (depth) {
        int node = plan->stack[depth - 1];
        if (plan->next_read[node] == plan->reads[node].count) {
            plan->visits[node] = PLACED;
            order[plan->placed_count++] = node;
            depth--;
            continue;
        }
        int producer = producer_of(plan, plan->reads[node].names[plan->next_read[node]++]);
        if (producer >= 0 && plan->visits[producer] == OPEN)
            return describe_cycle(plan, depth, producer);
        if (producer >= 0 && plan->visits[producer] == UNSEEN) {
            plan->visits[producer] = OPEN;
            plan->stack[depth++] = producer;
        }
    }
    return NULL;
}

bool plan_graph(arena *pool, diag *log, const char *path, const graph_slice *slice,
                graph_plan *plan) {
    int count = slice->node_count;
    planner state = {
        .pool = pool,
        .slice = slice,
        .producers = {.pool = pool},
        .reads = ARENA_NEW(pool, name_list, count),
        .visits = ARENA_NEW(pool, visit, count),
        .stack = ARENA_NEW(pool, int, count),
        .next_read = ARENA_NEW(pool, int, count),
    };
    *plan = (graph_plan){ARENA_NEW(pool, int, count), ARENA_NEW(pool, bool, count), {.pool = pool}};
    if (!index_producers(&state, log, path))
        return false;
    mark_needed(&state, plan);
    for (int node = 0; node < count; node++) {
        const char *cycle =
            state.visits[node] == UNSEEN ? place_after_producers(&state, node, plan->order) : NULL;
        if (cycle)
            return diag_error(log, "%s: these nodes form a cycle, so none can run first: %s", path,
                              cycle);
    }
    return true;
}
