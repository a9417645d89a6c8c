#include "sim/reference.h"

#include "codegen/package/driver/runtime.h"
#include "ir/graph/host_context.h"
#include "ir/layers/transfer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

rt_tensor tensor_copy(arena *pool, rt_tensor tensor) {
    tensor.data = arena_copy(pool, tensor.data, (size_t)rt_bytes(&tensor), 1);
    return tensor;
}

const char *position_text(arena *pool, int rank, const int64_t *dims, int64_t place) {
    const char *rest = "]";
    for (int axis = rank - 1; axis >= 0; place /= dims[axis--])
        rest = arena_format(pool, "%s%" PRId64 "%s", axis ? ", " : "", place % dims[axis], rest);
    return arena_format(pool, "[%s", rest);
}

static bool reads_any(const rt_node *node, const bool *marked) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] != RT_NO_VALUE && marked[node->inputs[i]])
            return true;
    return false;
}

// For each value of the graph, whether a host node has a part in it.
static const bool *values_after_host(arena *pool, const rt_graph *graph) {
    bool *after_host = ARENA_NEW(pool, bool, graph->value_count);
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (int i = 0; i < node->output_count; i++)
            if (node->outputs[i] != RT_NO_VALUE)
                after_host[node->outputs[i]] =
                    node->op != RT_OP_SEGMENT || reads_any(node, after_host);
    return after_host;
}

static bool segment_is_after_host(const reference *model, int segment) {
    const rt_graph *graph = model->contents->graph;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->op == RT_OP_SEGMENT && node->attributes.index == segment)
            return reads_any(node, values_after_host(model->pool, graph));
    return false;
}

// Whether other kernels can explain a difference. If so, the driver has departed from the model.
static bool excuse(reference *model, bool after_host) {
    if (!after_host || (!model->departed && runtime_has_our_kernels(model->contents->folder)))
        return false;
    model->departed = true;
    return true;
}

static void note_layer(void *state, int number, int16_t *const *buffers) {
    reference *model = state;
    const layer_program *program = model->contents->program;
    int index = segment_of_layer(program, number);
    const layer_segment *segment = &program->segments[index];
    if (number == segment->first_layer)
        *ARENA_PUSH(model->pool, model->passes, model->pass_count) =
            (pass_checksums){index, pass_inputs_in_model(program, index, buffers),
                             ARENA_NEW(model->pool, uint64_t, segment->layer_count)};
    model->passes[model->pass_count - 1].layers[number - segment->first_layer] =
        layer_output_checksum(program, number, buffers);
    model->estimated_cycles += rt_image_layer_at(&model->contents->image, number).estimated_cycles;
}

bool reference_run(reference *model, const rt_custom_function *functions, const rt_tensor *inputs) {
    const rt_graph *graph = model->contents->graph;
    network net = {graph, model->contents->program, rt_call_custom, (void *)functions};
    model->clips = clip_tally_start(model->pool, net.program);
    layer_observer observer = {.after_layer = note_layer, .state = model, .clips = &model->clips};
    rt_context context = host_context_exact();
    context.state = model->state;
    rt_tensor *made = ARENA_NEW(model->pool, rt_tensor, graph->output_count);
    if (integer_model_run(&context, &net, &observer, inputs, made) != RT_OK)
        return excuse(model, true) || diag_error(model->log, "node '%s' fails on %s: %s",
                                                 context.error.node ? context.error.node->name : "",
                                                 model->label, context.error.message);
    model->outputs = ARENA_NEW(model->pool, rt_tensor, graph->output_count);
    for (int i = 0; i < graph->output_count; i++)
        model->outputs[i] = tensor_copy(model->pool, made[i]);
    network_release_outputs(&context, &net, made);
    return true;
}

void reference_rewind(reference *model) {
    model->next_pass = 0;
    model->departed = !model->outputs;
}

static const pass_checksums *next_pass(const reference *model) {
    return model->next_pass < model->pass_count ? &model->passes[model->next_pass] : NULL;
}

// Host nodes also decide how many chunks a segment has, and so which pass comes next.
static const char *explain_other_pass(reference *model, int segment) {
    const pass_checksums *due = next_pass(model);
    if (model->departed || excuse(model, segment_is_after_host(model, segment)) ||
        (due && excuse(model, segment_is_after_host(model, due->segment))))
        return NULL;
    if (!due)
        return "the driver started the core more often than the integer model does";
    if (due->segment != segment)
        return arena_format(model->pool,
                            "the driver started segment %d where the integer model runs segment %d",
                            segment, due->segment);
    return arena_format(model->pool,
                        "the driver gave segment %d other inputs than the integer model does",
                        segment);
}

typedef struct {
    const layer_program *program;
    uint64_t *next;
} checksum_list;

static void list_checksum(void *state, int number, int16_t *const *buffers) {
    checksum_list *list = state;
    *list->next++ = layer_output_checksum(list->program, number, buffers);
}

const char *reference_follow(reference *model, pass_checksums *pass, const void *work) {
    const package *contents = model->contents;
    const pass_checksums *due = next_pass(model);
    pass->inputs = pass_inputs_in_work(contents, pass->segment, work);
    if (due && due->segment == pass->segment && due->inputs == pass->inputs) {
        pass->layers = due->layers;
        model->next_pass++;
        return NULL;
    }
    const char *fault = explain_other_pass(model, pass->segment);
    if (fault)
        return fault;
    pass->layers =
        ARENA_NEW(model->pool, uint64_t, contents->program->segments[pass->segment].layer_count);
    checksum_list list = {contents->program, pass->layers};
    pass_evaluate(contents, pass->segment, work,
                  &(layer_observer){.after_layer = list_checksum, .state = &list});
    return NULL;
}

const char *reference_end(reference *model) {
    const pass_checksums *due = next_pass(model);
    return !due || model->departed || excuse(model, segment_is_after_host(model, due->segment))
               ? NULL
               : "the driver started the core less often than the integer model does";
}

// NULL if there is none.
const char *tensor_difference_text(arena *pool, const rt_tensor *actual,
                                   const rt_tensor *expected) {
    if (actual->type != expected->type || !rt_same_shape(actual, expected))
        return arena_format(pool, "is %s, not %s", rt_shape_text(actual).text,
                            rt_shape_text(expected).text);
    size_t size = rt_type_bytes(actual->type);
    for (int64_t i = 0, elements = rt_elements(expected); i < elements; i++)
        if (memcmp((char *)actual->data + i * size, (char *)expected->data + i * size, size) != 0 &&
            !(isnan(rt_get_real(actual, i)) && isnan(rt_get_real(expected, i))))
            return arena_format(pool, "has %.9g at %s, not %.9g", rt_get_real(actual, i),
                                position_text(pool, actual->rank, actual->dims, i),
                                rt_get_real(expected, i));
    return NULL;
}

bool reference_check_output(reference *model, int index, const o2r_tensor *given, rt_tensor *copy) {
    const rt_graph *graph = model->contents->graph;
    int value = graph->outputs[index];
    rt_tensor actual = {(rt_type)given->type, given->rank, {0}, given->data};
    memcpy(actual.dims, given->dims, sizeof actual.dims);
    const char *difference =
        model->outputs ? tensor_difference_text(model->pool, &actual, &model->outputs[index])
                       : NULL;
    if (difference && !excuse(model, values_after_host(model->pool, graph)[value]))
        return diag_error(model->log,
                          "the driver differs from the integer model on %s, though no layer does: "
                          "output '%s' %s",
                          model->label, graph->values[value].name, difference);
    *copy = tensor_copy(model->pool, actual);
    return true;
}
