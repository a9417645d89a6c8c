#include "quant/accuracy/float_model.h"

#include "ir/graph/host_context.h"
#include "ir/graph/model.h"
#include "ir/graph/state.h"
#include "ir/layers/evaluate/integer_model.h"
#include "ir/layers/transfer.h"
#include "ir/layers/views.h"
#include "quant/accuracy/energy.h"

#include <string.h>

enum { NO_PLACE = -1 };

// A result of a segment. Places count the outputs of the extended graph.
typedef struct {
    const rt_node *segment_node;
    int port;
    int place;
    // An index that differs is not a larger or a smaller error, so its operand speaks for it.
    bool holds_indices;
    int operand_place; // or NO_PLACE
    int64_t axis;      // of the operand
    bool compared;
    energy sums;
} namesake;

struct float_model {
    rt_graph graph; // with the namesakes as further outputs
    const layer_program *program;
    rt_context context;
    rt_tensor *outputs;
    namesake *results;
    int result_count;
    const rt_call *call; // of the segment that is running
};

static int add_output(arena *pool, rt_graph *graph, int value) {
    *ARENA_PUSH(pool, graph->outputs, graph->output_count) = value;
    return graph->output_count - 1;
}

// RT_NO_VALUE unless exactly one computed value has the name.
static int find_value(const rt_graph *graph, const int *producers, const rt_value *wanted) {
    int found = RT_NO_VALUE;
    for (int v = 0; v < graph->value_count; v++) {
        if (producers[v] < 0 || strcmp(graph->values[v].name, wanted->name) != 0)
            continue;
        if (found != RT_NO_VALUE || graph->values[v].tensor.type != wanted->tensor.type)
            return RT_NO_VALUE;
        found = v;
    }
    return found;
}

static bool keeps_order(const rt_node *node) {
    return node->op == RT_OP_IDENTITY || node->op == RT_OP_CAST || node->op == RT_OP_RESHAPE ||
           node->op == RT_OP_SQUEEZE || node->op == RT_OP_UNSQUEEZE;
}

static void add_operand(arena *pool, rt_graph *graph, const int *producers, int value,
                        namesake *result) {
    while (producers[value] >= 0 && keeps_order(&graph->nodes[producers[value]]))
        value = graph->nodes[producers[value]].inputs[0];
    const rt_node *node = producers[value] >= 0 ? &graph->nodes[producers[value]] : NULL;
    if (node && node->op == RT_OP_ARG_REDUCE) {
        result->operand_place = add_output(pool, graph, node->inputs[0]);
        result->axis = node->attributes.axis;
    }
}

static bool port_holds_indices(const layer_program *program, const rt_node *node, int port) {
    const layer_segment *segment = &program->segments[node->attributes.index];
    for (int i = 0; i < segment->output_count; i++)
        if (segment->outputs[i].port == port &&
            program->buffers[segment->outputs[i].device.buffer].holds_indices)
            return true;
    return false;
}

static void find_namesakes(arena *pool, float_model *model, const rt_graph *host) {
    rt_graph *graph = &model->graph;
    const int *producers = graph_producers(pool, graph);
    for (const rt_node *node = host->nodes; node < host->nodes + host->node_count; node++) {
        for (int port = 0; node->op == RT_OP_SEGMENT && port < node->output_count; port++) {
            int value = node->outputs[port] == RT_NO_VALUE
                            ? RT_NO_VALUE
                            : find_value(graph, producers, &host->values[node->outputs[port]]);
            if (value == RT_NO_VALUE)
                continue;
            namesake *result = ARENA_PUSH(pool, model->results, model->result_count);
            *result = (namesake){.segment_node = node,
                                 .port = port,
                                 .place = add_output(pool, graph, value),
                                 .holds_indices = port_holds_indices(model->program, node, port),
                                 .operand_place = NO_PLACE};
            if (result->holds_indices)
                add_operand(pool, graph, producers, value, result);
        }
    }
}

float_model *float_model_open(arena *pool, const rt_graph *graph, const network *net,
                              bool keeps_results) {
    float_model *model = ARENA_NEW(pool, float_model, 1);
    // With nothing quantized there should be no error, not even from the order of a sum.
    *model = (float_model){.graph = *graph,
                           .program = net->program,
                           .context = net->program->layer_count ? host_context_fast()
                                                                : host_context_exact()};
    model->context.hooks = (rt_hooks){.custom = net->custom, .state = net->custom_state};
    model->context.state = graph_new_state(pool, graph);
    model->graph.outputs = NULL;
    model->graph.output_count = 0;
    for (int i = 0; i < graph->output_count; i++)
        add_output(pool, &model->graph, graph->outputs[i]);
    if (keeps_results)
        find_namesakes(pool, model, net->graph);
    model->outputs = ARENA_NEW(pool, rt_tensor, model->graph.output_count);
    return model;
}

const rt_tensor *float_model_run(float_model *model, diag *log, const rt_tensor *inputs,
                                 const char *label) {
    if (rt_run(&model->context, &model->graph, inputs, model->outputs) == RT_OK)
        return model->outputs;
    network_report_failure(log, &model->context, label);
    return NULL;
}

void float_model_release_sample(float_model *model) {
    for (int i = 0; i < model->graph.output_count; i++)
        rt_release_tensor(&model->context, &model->outputs[i]);
}

// The model's tensor, if the result is one of this call's and has the same shape.
static const rt_tensor *counterpart(const float_model *model, const namesake *result,
                                    const rt_call *call) {
    const rt_tensor *wanted = &model->outputs[result->place];
    return result->segment_node == call->node && rt_same_shape(wanted, &call->outputs[result->port])
               ? wanted
               : NULL;
}

// For each element of the transfer's buffer, one more than its place in the host's tensor, or 0.
static int64_t *host_places(arena *pool, const layer_program *program,
                            const layer_transfer *transfer) {
    int64_t *places = ARENA_NEW(pool, int64_t, program->buffers[transfer->device.buffer].elements);
    const layer_view host = transfer_host_view(transfer);
    for (view_run near = view_first_run(&transfer->device), far = view_first_run(&host); near.count;
         view_next_run(&near), view_next_run(&far))
        for (int64_t i = 0; i < near.count; i++)
            places[near.offset + i * near.stride] = 1 + far.offset + i * far.stride;
    return places;
}

// Where a tap of the run's first channel lies in the input's buffer. Such layers have no padding.
static int64_t tap_offset(const ir_layer *layer, const view_run *at, int64_t tap) {
    const layer_view *input = &layer->input;
    int rows = input->rank - 3, columns = input->rank - 2;
    int64_t offset = input->offset;
    for (int axis = 0; axis < rows; axis++)
        offset += at->index[axis] * input->strides[axis];
    int64_t row = tap_position(&layer->rows, at->index[rows], tap / layer->columns.kernel);
    int64_t column = tap_position(&layer->columns, at->index[columns], tap % layer->columns.kernel);
    return offset + row * input->strides[rows] + column * input->strides[columns];
}

// The buffer's layout is not stored. But the transfer says which of the host's indices an output of
// the layer is, and its taps are the operand's values along the reduced axis.
static void compare_operand(const float_model *model, namesake *result, const ir_layer *layer,
                            const layer_transfer *transfer, const int16_t *stored) {
    const rt_tensor *operand = &model->outputs[result->operand_place];
    int axis = (int)(result->axis < 0 ? result->axis + operand->rank : result->axis);
    int64_t taps = layer_taps(layer);
    if (operand->dims[axis] != taps || layer_reads_padding(layer))
        return;
    int64_t inner = rt_elements_between(operand, axis + 1, operand->rank);
    const layer_buffer *buffer = &model->program->buffers[layer->input.buffer];
    arena scratch = {0};
    const int64_t *places = host_places(&scratch, model->program, transfer);
    for (view_run at = view_first_run(&layer->output); at.count; view_next_run(&at)) {
        for (int64_t channel = 0; channel < at.count; channel++) {
            int64_t place = places[at.offset + channel * at.stride] - 1;
            for (int64_t tap = 0; place >= 0 && tap < taps; tap++) {
                int64_t element =
                    tap_offset(layer, &at, tap) + channel * view_channel_stride(&layer->input);
                add_pair(&result->sums,
                         rt_get_real(operand, (place / inner * taps + tap) * inner + place % inner),
                         buffer_real(buffer, element, stored[element]));
                result->compared = true;
            }
        }
    }
    arena_release(&scratch);
}

static void after_layer(void *state, int index, int16_t *const *buffers) {
    const float_model *model = state;
    const ir_layer *layer = &model->program->layers[index];
    const layer_segment *segment = segment_of(model->program, model->call);
    if (!layer_gives_indices(layer) || segment->chunk_rows)
        return;
    for (namesake *result = model->results; result < model->results + model->result_count;
         result++) {
        if (result->operand_place == NO_PLACE || !counterpart(model, result, model->call))
            continue;
        for (int i = 0; i < segment->output_count; i++)
            if (segment->outputs[i].port == result->port &&
                segment->outputs[i].device.buffer == layer->output.buffer)
                compare_operand(model, result, layer, &segment->outputs[i],
                                buffers[layer->input.buffer]);
    }
}

void float_model_compare_segment(float_model *model, const segment_buffers *buffers,
                                 const rt_call *call) {
    model->call = call;
    integer_model_segment(buffers, &(layer_observer){.after_layer = after_layer, .state = model},
                          call);
    for (int r = 0; r < model->result_count; r++) {
        namesake *result = &model->results[r];
        const rt_tensor *wanted = counterpart(model, result, call);
        if (!wanted || result->holds_indices)
            continue;
        result->compared = true;
        for (int64_t i = 0, count = rt_elements(wanted); i < count; i++)
            add_pair(&result->sums, rt_get_real(wanted, i),
                     rt_get_real(&call->outputs[result->port], i));
    }
}

void float_model_correct_segment(const float_model *model, const rt_call *call) {
    for (int r = 0; r < model->result_count; r++) {
        const rt_tensor *wanted = counterpart(model, &model->results[r], call);
        if (wanted && rt_bytes(wanted) > 0)
            memcpy(call->outputs[model->results[r].port].data, wanted->data,
                   (size_t)rt_bytes(wanted));
    }
}

bool float_model_worst_result(const float_model *model, double *worst_db) {
    bool any = false;
    *worst_db = EXACT_DB;
    for (int r = 0; r < model->result_count; r++) {
        any |= model->results[r].compared;
        *worst_db = fmin(*worst_db, decibels(model->results[r].sums));
    }
    return any;
}
