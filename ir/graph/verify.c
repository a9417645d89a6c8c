#include "ir/graph/verify.h"

#include "base/numbers.h"
#include "ir/graph/model.h"
#include "runtime/kernels/dispatch.h"

typedef struct {
    const rt_graph *graph;
    bool *defined;
    rt_error *error;
} verifier;

static bool check_number(const verifier *check, const char *user, int value) {
    if (value < 0 || value >= check->graph->value_count)
        return rt_fail(check->error, RT_ERROR_FORMAT, "'%s' names value %d, which does not exist",
                       user, value);
    return true;
}

static bool check_use(const verifier *check, const char *user, int value) {
    if (!check_number(check, user, value))
        return false;
    if (!check->defined[value] && !graph_is_constant(check->graph, value))
        return rt_fail(check->error, RT_ERROR_FORMAT, "'%s' reads '%s' before it is made", user,
                       check->graph->values[value].name);
    return true;
}

static bool check_definition(const verifier *check, const char *user, int value) {
    if (!check_number(check, user, value))
        return false;
    if (check->defined[value] || graph_is_constant(check->graph, value))
        return rt_fail(check->error, RT_ERROR_FORMAT, "'%s' makes '%s' a second time", user,
                       check->graph->values[value].name);
    check->defined[value] = true;
    return true;
}

// Partly known shape vectors let the builder record more than a shape rule alone can tell.
static bool can_agree(const rt_tensor *a, const rt_tensor *b) {
    if (a->type != b->type)
        return false;
    if (a->rank == RT_UNKNOWN || b->rank == RT_UNKNOWN)
        return true;
    bool agree = a->rank == b->rank;
    for (int axis = 0; agree && axis < a->rank; axis++)
        agree = a->dims[axis] == b->dims[axis] || a->dims[axis] == RT_UNKNOWN ||
                b->dims[axis] == RT_UNKNOWN;
    return agree;
}

static bool check_shapes(const verifier *check, const rt_node *node, arena *scratch) {
    rt_call call = graph_call(scratch, check->graph, node);
    if (!rt_infer(&call))
        return rt_fail(check->error, RT_ERROR_SHAPE, "'%s': %s", node->name, call.error->message);
    for (int i = 0; i < node->output_count; i++) {
        const rt_tensor *recorded = graph_tensor(check->graph, node->outputs[i]);
        const rt_tensor *inferred = &call.outputs[i];
        if (recorded && !can_agree(recorded, inferred))
            return rt_fail(check->error, RT_ERROR_SHAPE, "'%s' gives %s %s, recorded as %s %s",
                           node->name, rt_type_name(inferred->type), rt_shape_text(inferred).text,
                           rt_type_name(recorded->type), rt_shape_text(recorded).text);
    }
    return true;
}

static bool check_node(const verifier *check, const rt_node *node) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE && !check_use(check, node->name, node->inputs[i]))
            return false;
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i] != RT_NO_VALUE &&
            !check_definition(check, node->name, node->outputs[i]))
            return false;
    for (int i = 0; i < COUNT_OF(node->bodies); i++)
        if (node->bodies[i] && !graph_verify(node->bodies[i], check->error))
            return false;
    arena scratch = {0};
    // A stand-in for an unsupported node may declare less than a real custom operator must.
    bool ok = node->op == RT_OP_CUSTOM || check_shapes(check, node, &scratch);
    arena_release(&scratch);
    return ok;
}

bool graph_verify(const rt_graph *graph, rt_error *error) {
    arena scratch = {0};
    verifier check = {graph, ARENA_NEW(&scratch, bool, graph->value_count), error};
    bool ok = true;
    for (int i = 0; ok && i < graph->input_count; i++)
        ok = check_definition(&check, "the graph's input", graph->inputs[i]);
    for (int i = 0; ok && i < graph->node_count; i++)
        ok = check_node(&check, &graph->nodes[i]);
    for (int i = 0; ok && i < graph->output_count; i++)
        ok = check_use(&check, "the graph's output", graph->outputs[i]);
    arena_release(&scratch);
    return ok;
}
