// If and Loop. Their ONNX subgraphs see the names around them; IR bodies take those as inputs.
#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/bodies.h"
#include "frontend/importers/importers.h"
#include "frontend/nodes.h"
#include "frontend/scope.h"

const Onnx__GraphProto *graph_attribute(node_import *node, const char *name) {
    const Onnx__GraphProto *graph = find_attribute(&node->given, name)->g;
    if (!graph)
        refuse(node, "its %s is empty", name);
    return graph;
}

static const Onnx__GraphProto *branch_attribute(node_import *node, const char *name) {
    const Onnx__GraphProto *graph = graph_attribute(node, name);
    if (graph && graph->n_output != (size_t)node->output_count)
        refuse(node, "it has %d outputs, and its %s has %zu", node->output_count, name,
               graph->n_output);
    return graph;
}

static scope enter_body(const node_import *node, const Onnx__GraphProto *proto) {
    importer *import = node->scope->import;
    graph_state *body = graph_state_new(import);
    body->builder.costs = node->scope->graph->builder.costs;
    return scope_enter(import, node->scope, body, proto);
}

// The subgraph's outputs follow any that the body already has.
static void import_body(node_import *node, scope *body) {
    rt_graph *graph = body->graph->builder.graph;
    const int first = graph->output_count;
    for (size_t i = 0; i < body->proto->n_output; i++)
        (void)ARENA_PUSH(body->import->pool, graph->outputs, graph->output_count);
    if (!import_subgraph(body, graph->outputs + first)) {
        refuse(node, "its subgraph cannot be read");
        return;
    }
    node->scope->graph->builder.costs = body->graph->builder.costs;
    for (int i = 0; i < graph->output_count; i++) {
        if (node->blocker == NO_ORIGIN)
            node->blocker = value_blocker(body->graph, graph->outputs[i]);
        if (value_sequence(body->graph, graph->outputs[i]))
            refuse(node, "its subgraph gives a sequence. %s", node->row->limits);
    }
}

// Passes what `owner` captures to the node, and so to each of its bodies, needed there or not.
static void pass_captures(const node_import *node, const graph_state *owner, rt_node *emitted) {
    importer *import = node->scope->import;
    for (int i = 0; i < owner->outer_count; i++) {
        int outer = owner->outer_values[i];
        *ARENA_PUSH(import->scratch, emitted->inputs, emitted->input_count) = outer;
        for (int which = 0; which < COUNT_OF(emitted->bodies) && emitted->bodies[which]; which++) {
            rt_graph *body = emitted->bodies[which];
            int inner = body == owner->builder.graph
                            ? owner->inner_values[i]
                            : graph_add_value(import->pool, body, "unused", tensor_of(node, outer));
            *ARENA_PUSH(import->pool, body->inputs, body->input_count) = inner;
        }
    }
}

static rt_node control_node(const node_import *node, const int *inputs, int input_count) {
    rt_node emitted = {
        .op = node->row->op, .outputs = node->outputs, .output_count = node->output_count};
    for (int i = 0; i < input_count; i++)
        *ARENA_PUSH(node->scope->import->scratch, emitted.inputs, emitted.input_count) = inputs[i];
    return emitted;
}

static void inline_branch(node_import *node, const Onnx__GraphProto *branch) {
    scope names = scope_enter(node->scope->import, node->scope, node->scope->graph, branch);
    if (!import_subgraph(&names, node->outputs))
        refuse(node, "its subgraph cannot be read");
}

typedef struct {
    scope names;
    int first_origin, end_origin;
    int shape_fault; // as the importer's, within this branch
} imported_branch;

// A model often serves several sample rates or sizes, of which these inputs suit one. The sound
// branch then replaces the If, so that it can run on the accelerator, behind a check.
static void keep_sound_branch(node_import *node, const Onnx__GraphProto *sound, bool is_else,
                              const imported_branch *broken) {
    importer *import = node->scope->import;
    ir_model *model = import->model;
    const char *message =
        arena_format(import->pool, "these inputs take its %s branch, where %s cannot run: %s",
                     is_else ? "then" : "else",
                     model_describe_origin(import->scratch, model, broken->shape_fault - 1),
                     model->origins[broken->shape_fault - 1].unsupported);
    const int count = broken->end_origin - broken->first_origin;
    const model_origin *dropped = arena_copy(import->scratch, model->origins + broken->first_origin,
                                             (size_t)count, sizeof *dropped);
    model->origin_count = node->origin + 1;
    EMIT(node, RT_OP_REQUIRE, ATTRIBUTES(.reverse = is_else, .symbol = message), node->inputs[0]);
    inline_branch(node, sound);
    for (int i = 0; i < count; i++)
        *ARENA_PUSH(import->pool, model->origins, model->origin_count) =
            (model_origin){dropped[i].name, dropped[i].op, dropped[i].location,
                           .remark = "its branch cannot run on inputs of these shapes"};
    model->origins[node->origin].remark = "one branch cannot run on inputs of these shapes, so it "
                                          "only checks that the other is taken";
}

void import_if(node_import *node) {
    importer *import = node->scope->import;
    const Onnx__GraphProto *branches[] = {branch_attribute(node, "then_branch"),
                                          branch_attribute(node, "else_branch")};
    if (node->failure)
        return;
    rt_tensor condition = tensor_of(node, node->inputs[0]);
    if (condition.data && condition.type == RT_BOOL && rt_elements(&condition) == 1) {
        inline_branch(node, branches[!rt_get_integer(&condition, 0)]);
        import->model->origins[node->origin].remark =
            "its condition is constant, so one branch replaces it";
        return;
    }
    rt_node emitted = control_node(node, node->inputs, 1);
    const int earlier_fault = import->shape_fault, blocker = node->blocker;
    imported_branch bodies[2];
    for (int i = 0; i < 2; i++) {
        import->shape_fault = 0;
        bodies[i] =
            (imported_branch){enter_body(node, branches[i]), import->model->origin_count, 0, 0};
        import_body(node, &bodies[i].names);
        bodies[i].end_origin = import->model->origin_count;
        bodies[i].shape_fault = import->shape_fault;
        emitted.bodies[i] = bodies[i].names.graph->builder.graph;
    }
    import->shape_fault = earlier_fault;
    if (!node->failure && !bodies[0].shape_fault != !bodies[1].shape_fault) {
        const bool is_else = bodies[0].shape_fault;
        node->blocker = blocker;
        keep_sound_branch(node, branches[is_else], is_else, &bodies[!is_else]);
        return;
    }
    import->shape_fault = earlier_fault ? earlier_fault : bodies[0].shape_fault;
    for (int i = 0; i < 2; i++)
        pass_captures(node, bodies[i].names.graph, &emitted);
    emit_node(node, emitted);
}

// Forgets what `shape` claims and `other` contradicts; true if there was any such thing.
static bool widen(rt_tensor *shape, const rt_tensor *other) {
    rt_tensor before = *shape;
    if (shape->rank != other->rank)
        shape->rank = RT_UNKNOWN;
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] != other->dims[axis])
            shape->dims[axis] = RT_UNKNOWN;
    return !rt_same_shape(shape, &before);
}

// The body is imported for the carried values' first shapes, and again with less known about them
// until an iteration keeps what it was given.
static scope import_loop_body(node_import *node, const Onnx__GraphProto *proto,
                              const int *first_values, int carried, body_binder *bind) {
    importer *import = node->scope->import;
    int *values = ARENA_NEW(import->scratch, int, 2 + carried);
    rt_tensor *inputs = ARENA_NEW(import->scratch, rt_tensor, 2 + carried);
    inputs[0].type = RT_INT64;
    inputs[1].type = RT_BOOL;
    for (int i = 2; i < 2 + carried; i++) {
        inputs[i] = tensor_of(node, first_values[i]);
        inputs[i].data = NULL;
    }
    int origin_count = import->model->origin_count, shape_fault = import->shape_fault;
    int blocker = node->blocker;
    for (;;) {
        scope body = enter_body(node, proto);
        rt_graph *graph = body.graph->builder.graph;
        for (int i = 0; i < 2 + carried; i++) {
            values[i] = graph_add_value(import->pool, graph, node_name(node), inputs[i]);
            *ARENA_PUSH(import->pool, graph->inputs, graph->input_count) = values[i];
            value_set_blocker(body.graph, values[i], blocker);
        }
        bind(node, &body, values);
        if (proto->n_output == (size_t)node->output_count)
            *ARENA_PUSH(import->pool, graph->outputs, graph->output_count) = values[1];
        import_body(node, &body);
        bool widened = false;
        // Once a node of the body has failed, its first reason is the one to keep.
        for (int i = 0; i < carried && !node->failure && node->blocker == NO_ORIGIN; i++)
            widened |= widen(&inputs[2 + i], graph_tensor(graph, graph->outputs[1 + i]));
        if (!widened)
            return body;
        import->model->origin_count = origin_count;
        import->shape_fault = shape_fault;
    }
}

void emit_loop(node_import *node, const Onnx__GraphProto *proto, const int *inputs, int carried,
               body_binder *bind) {
    scope body = import_loop_body(node, proto, inputs, carried, bind);
    rt_node emitted = control_node(node, inputs, 2 + carried);
    emitted.attributes.carried = carried;
    emitted.bodies[0] = body.graph->builder.graph;
    pass_captures(node, body.graph, &emitted);
    emit_node(node, emitted);
}

static void bind_in_order(node_import *node, scope *body, const int *inputs) {
    (void)node;
    for (size_t i = 0; i < body->proto->n_input; i++) {
        const char *name = or_empty(body->proto->input[i]->name);
        names_set(&body->values, name, inputs[i]);
        body->graph->builder.graph->values[inputs[i]].name = name;
    }
}

static bool is_constant_true(const node_import *node, int value) {
    rt_tensor tensor = tensor_of(node, value);
    return tensor.data && tensor.type == RT_BOOL && rt_elements(&tensor) == 1 &&
           rt_get_integer(&tensor, 0);
}

// 0 unless the loop is short enough to unroll.
static int constant_trips(const node_import *node) {
    rt_tensor count = tensor_of(node, node->inputs[0]);
    if (!count.data || count.type != RT_INT64 || rt_elements(&count) != 1 ||
        (node->inputs[1] != RT_NO_VALUE && !is_constant_true(node, node->inputs[1])))
        return 0;
    int64_t trips = rt_get_integer(&count, 0);
    return trips > 0 && trips <= MOST_TRIPS_UNROLLED ? (int)trips : 0;
}

bool inline_body(node_import *node, const Onnx__GraphProto *proto, int trip, const int *inputs,
                 int *results) {
    importer *import = node->scope->import;
    scope names = scope_enter(import, node->scope, node->scope->graph, proto);
    names.prefix = arena_format(import->scratch, "%s/%d/", node_name(node), trip);
    for (size_t i = 0; i < proto->n_input; i++)
        names_set(&names.values, or_empty(proto->input[i]->name), inputs[i]);
    return import->visited_nodes < MOST_NODES_FOR_UNROLLING && import_subgraph(&names, results);
}

static bool inline_trip(node_import *node, const Onnx__GraphProto *proto, int trip,
                        const int *carried_values, int *results) {
    graph_builder *builder = &node->scope->graph->builder;
    int *inputs = ARENA_NEW(node->scope->import->scratch, int, proto->n_input);
    inputs[0] = builder_scalar(builder, RT_INT64, trip);
    inputs[1] = builder_scalar(builder, RT_BOOL, 1);
    for (size_t i = 2; i < proto->n_input; i++)
        inputs[i] = carried_values[i - 2];
    return inline_body(node, proto, trip, inputs, results) && is_constant_true(node, results[0]);
}

int stack_values(node_import *node, const int *values, int count) {
    int *parts = ARENA_NEW(node->scope->import->scratch, int, count);
    for (int i = 0; i < count; i++) {
        if (node->blocker == NO_ORIGIN)
            node->blocker = value_blocker(node->scope->graph, values[i]);
        if (value_sequence(node->scope->graph, values[i]))
            refuse(node, "it stacks sequences");
        parts[i] = EMIT(node, RT_OP_UNSQUEEZE, NULL, values[i], INTEGERS(node, 0));
    }
    return emit(node, RT_OP_CONCAT, NULL, parts, count);
}

static int stack_trips(node_import *node, int *const *results, int trips, int output) {
    int values[MOST_TRIPS_UNROLLED] = {0};
    for (int trip = 0; trip < trips; trip++)
        values[trip] = results[trip][1 + output];
    return stack_values(node, values, trips);
}

// Unrolled, a loop has static shapes, and its layers can go to the accelerator. False if it may
// stop early; the nodes added by then are dead.
static bool unroll(node_import *node, const Onnx__GraphProto *proto, int carried) {
    importer *import = node->scope->import;
    int origin_count = import->model->origin_count, shape_fault = import->shape_fault;
    int trips = constant_trips(node);
    int *results[MOST_TRIPS_UNROLLED] = {0};
    const int *carried_values = &node->inputs[2];
    for (int trip = 0; trip < trips; trip++) {
        results[trip] = ARENA_NEW(import->scratch, int, proto->n_output);
        if (!inline_trip(node, proto, trip, carried_values, results[trip])) {
            import->model->origin_count = origin_count;
            import->shape_fault = shape_fault;
            return false;
        }
        carried_values = &results[trip][1];
    }
    for (int i = 0; trips && i < node->output_count; i++)
        node->outputs[i] = i < carried ? carried_values[i] : stack_trips(node, results, trips, i);
    if (trips && carried == node->output_count)
        import->model->origins[node->origin].remark = "unrolled into the nodes of its body";
    return trips > 0;
}

void import_loop(node_import *node) {
    const Onnx__GraphProto *proto = graph_attribute(node, "body");
    int carried = (int)max64(node->input_count - 2, 0);
    if (proto && (proto->n_input != 2 + (size_t)carried || node->output_count < carried ||
                  proto->n_output != 1 + (size_t)node->output_count))
        refuse(node,
               "it carries %d values and has %d outputs, which does not fit a body with %zu inputs "
               "and %zu outputs",
               carried, node->output_count, proto->n_input, proto->n_output);
    for (int i = 0; i < carried; i++)
        if (node->inputs[2 + i] == RT_NO_VALUE)
            refuse(node, "its carried value number %d has no first value", i + 1);
    if (node->inputs[0] == RT_NO_VALUE && node->inputs[1] == RT_NO_VALUE)
        refuse(node, "it has neither a trip count nor a condition, so it never ends");
    if (node->failure || !proto || unroll(node, proto, carried))
        return;
    for (int i = 0; i < node->input_count; i++)
        if (value_sequence(node->scope->graph, node->inputs[i]))
            refuse(node, "it carries a sequence. %s", node->row->limits);
    if (!node->failure)
        emit_loop(node, proto, node->inputs, carried, bind_in_order);
}
