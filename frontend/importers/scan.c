// Scan is a Loop whose body is handed one slice of each scanned input.
#include "frontend/attributes.h"
#include "frontend/importers/bodies.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"
#include "frontend/scope.h"

static int scanned_count(const node_import *node) {
    return (int)min64(integer_attribute(node, "num_scan_inputs", 1), RT_MANY);
}

static int64_t listed(node_import *node, const char *name, int count, int index) {
    const Onnx__AttributeProto *list = find_attribute(&node->given, name);
    if (list && list->n_ints != (size_t)count)
        refuse(node, "its %s must have %d numbers", name, count);
    return list && !node->failure ? list->ints[index] : 0;
}

static int scan_axis(node_import *node, int index) {
    const int count = scanned_count(node);
    return resolved_axis(node, node->inputs[node->input_count - count + index],
                         listed(node, "scan_input_axes", count, index));
}

// `maker` is the node, or its copy inside the body, and `x` is scanned input `index` as seen there.
static int slice_at(node_import *node, node_import *maker, int index, int x, int trip) {
    if (listed(node, "scan_input_directions", scanned_count(node), index))
        trip = emit_binary(maker, RT_BINARY_SUB, emit_index(maker, -1), trip);
    return EMIT(maker, RT_OP_GATHER, ATTRIBUTES(.axis = scan_axis(node, index)), x, trip);
}

// The scanned inputs are captured before the body's own names can hide theirs.
static void bind_slices(node_import *node, scope *body, const int *inputs) {
    const int count = scanned_count(node), carried = node->input_count - count;
    int *slices = ARENA_NEW(body->import->scratch, int, count);
    node_import inside = *node;
    inside.scope = body;
    for (int i = 0; i < count; i++) {
        const char *problem = NULL;
        scope_find(body, node->proto->input[carried + i], &slices[i], &problem);
        const int blocker = value_blocker(body->graph, slices[i]);
        slices[i] = slice_at(node, &inside, i, slices[i], inputs[0]);
        value_set_blocker(body->graph, slices[i], blocker);
    }
    if (inside.failure)
        refuse_shapes(node, "its inputs cannot be sliced");
    for (int i = 0; i < node->input_count; i++)
        names_set(&body->values, or_empty(body->proto->input[i]->name),
                  i < carried ? inputs[2 + i] : slices[i - carried]);
}

static bool unroll_scan(node_import *node, const Onnx__GraphProto *proto, int trips) {
    importer *import = node->scope->import;
    const int carried = node->input_count - scanned_count(node);
    const int origin_count = import->model->origin_count, shape_fault = import->shape_fault;
    int *inputs = arena_copy(import->scratch, node->inputs, (size_t)node->input_count, sizeof(int));
    int *results = ARENA_NEW(import->scratch, int, node->output_count);
    int *by_output =
        ARENA_NEW(import->scratch, int, (size_t)node->output_count *MOST_TRIPS_UNROLLED);
    for (int trip = 0; trip < trips; trip++) {
        for (int i = carried; i < node->input_count; i++) {
            inputs[i] = slice_at(node, node, i - carried, node->inputs[i], emit_index(node, trip));
            value_set_blocker(node->scope->graph, inputs[i], node->blocker);
        }
        if (node->failure || !inline_body(node, proto, trip, inputs, results)) {
            import->model->origin_count = origin_count;
            import->shape_fault = shape_fault;
            return false;
        }
        for (int i = 0; i < node->output_count; i++)
            *(i < carried ? &inputs[i] : &by_output[i * MOST_TRIPS_UNROLLED + trip]) = results[i];
    }
    for (int i = 0; i < node->output_count; i++)
        node->outputs[i] =
            i < carried ? inputs[i]
                        : stack_values(node, &by_output[(size_t)i * MOST_TRIPS_UNROLLED], trips);
    return true;
}

static void loop_over_slices(node_import *node, const Onnx__GraphProto *proto, int carried) {
    int *inputs = ARENA_NEW(node->scope->import->scratch, int, 2 + carried);
    inputs[0] = emit_length(node, node->inputs[carried], scan_axis(node, 0));
    inputs[1] = RT_NO_VALUE;
    for (int i = 0; i < carried; i++)
        inputs[2 + i] = node->inputs[i];
    if (!node->failure)
        emit_loop(node, proto, inputs, carried, bind_slices);
}

// A loop's stacks have unknown lengths, and a Scan's are as long as its inputs.
static int arranged_output(node_import *node, int stack, int count, int index, int64_t trips) {
    rt_tensor shape = tensor_of(node, stack);
    shape.dims[0] = trips;
    if (rt_shape_is_known(&shape))
        stack = EMIT(node, RT_OP_RESHAPE, ATTRIBUTES(.allow_zero = true), stack,
                     emit_integers(node, shape.dims, shape.rank));
    if (listed(node, "scan_output_directions", count, index))
        stack = emit_reversed(node, stack, 0);
    const int64_t given = listed(node, "scan_output_axes", count, index);
    const int axis = given ? resolved_axis(node, stack, given) : 0;
    int64_t order[RT_MAX_RANK] = {0};
    for (int i = 0; i < shape.rank; i++)
        order[i] = i < axis ? i + 1 : i == axis ? 0 : i;
    return axis ? emit_permuted(node, stack, order, shape.rank) : stack;
}

static int64_t count_trips(node_import *node, int carried) {
    int64_t trips = RT_UNKNOWN;
    for (int i = carried; i < node->input_count; i++) {
        const int64_t length = length_of(node, node->inputs[i], scan_axis(node, i - carried));
        if (trips != RT_UNKNOWN && length != RT_UNKNOWN && length != trips)
            refuse_shapes(node, "its scanned inputs differ in length");
        trips = max64(trips, length);
    }
    return trips;
}

void import_scan(node_import *node) {
    const Onnx__GraphProto *proto = graph_attribute(node, "body");
    const int carried = node->input_count - scanned_count(node);
    if (proto && (carried < 0 || carried > node->output_count ||
                  proto->n_input != (size_t)node->input_count ||
                  proto->n_output != (size_t)node->output_count))
        refuse(node,
               "it has %d inputs, scans %d and has %d outputs, which does not fit a body with %zu "
               "inputs and %zu outputs",
               node->input_count, scanned_count(node), node->output_count, proto->n_input,
               proto->n_output);
    if (node->failure)
        return;
    const int64_t trips = count_trips(node, carried);
    if (trips < 1 || trips > MOST_TRIPS_UNROLLED || !unroll_scan(node, proto, (int)trips))
        loop_over_slices(node, proto, carried);
    for (int i = carried; i < node->output_count && !node->failure; i++)
        node->outputs[i] = arranged_output(node, node->outputs[i], node->output_count - carried,
                                           i - carried, trips);
}
