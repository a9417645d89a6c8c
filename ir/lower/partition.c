#include "ir/lower/partition.h"

#include "base/numbers.h"
#include "ir/graph/fold.h"
#include "ir/graph/state.h"
#include "ir/layers/verify.h"
#include "ir/lower/lowering.h"
#include "ir/partition/ends.h"
#include "ir/partition/grids.h"
#include "ir/partition/rows.h"
#include "ir/partition/support.h"
#include "ir/partition/widen.h"
#include "ir/restate/restate.h"

#include <string.h>

static bool host_nodes_exist(diag *log, const ir_model *model, const partition_options *options) {
    bool all = true;
    for (int i = 0; i < options->host_node_count; i++) {
        int origin = 0;
        while (origin < model->origin_count &&
               strcmp(model->origins[origin].name, options->host_nodes[i]) != 0)
            origin++;
        if (origin == model->origin_count)
            all = diag_error(
                log, "%s has no node '%s' to pin to the host; `onnx2rtl coverage` lists its nodes",
                model->path, options->host_nodes[i]);
    }
    return all;
}

// The importer folds nothing that follows a quantized constant.
static bool follows_quantized_constant(const rt_graph *graph, const rt_node *node,
                                       const bool *folded) {
    bool follows = node->op == RT_OP_DEQUANTIZE;
    int64_t elements = 0;
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == RT_NO_VALUE)
            continue;
        if (!graph_is_constant(graph, node->inputs[i]))
            return false;
        follows |= folded[node->inputs[i]];
        elements += rt_elements(graph_tensor(graph, node->inputs[i]));
    }
    return follows && accelerator_has_unit(node->op) && node->outputs[0] != RT_NO_VALUE &&
           rt_elements(graph_tensor(graph, node->outputs[0])) <= elements;
}

static void copy_with_float_weights(placing *state) {
    const rt_graph *source = widen_products(state->pool, state->model->graph, state->options);
    rt_graph *graph = &state->graph;
    *graph = *source;
    graph->values =
        arena_copy(state->pool, source->values, (size_t)source->value_count, sizeof(rt_value));
    graph->nodes = ARENA_NEW(state->pool, rt_node, source->node_count);
    graph->node_count = 0;
    bool *folded = ARENA_NEW(state->pool, bool, source->value_count);
    for (const rt_node *node = source->nodes; node < source->nodes + source->node_count; node++) {
        const rt_tensor *results = NULL;
        if (follows_quantized_constant(graph, node, folded)) {
            rt_call call = graph_call(state->pool, graph, node);
            results = fold_call(state->pool, &call);
        }
        for (int i = 0; results && i < node->output_count; i++)
            if (node->outputs[i] != RT_NO_VALUE) {
                graph->values[node->outputs[i]].tensor = results[i];
                folded[node->outputs[i]] = true;
            }
        if (!results)
            graph->nodes[graph->node_count++] = *node;
    }
    state->dequantizers = ARENA_NEW(state->pool, const rt_node *, graph->value_count);
    for (const rt_node *node = source->nodes; node < source->nodes + source->node_count; node++)
        if (node->op == RT_OP_DEQUANTIZE && folded[node->outputs[0]])
            state->dequantizers[node->outputs[0]] = node;
    state->uses = graph_uses(state->pool, graph);
    state->grids = find_grids(state->pool, graph);
    restate_for_core(state);
}

static void place_on_host(node_placement *placements, const rt_node *node, const char *reason) {
    place_origins(placements, node,
                  (node_placement){PLACEMENT_HOST, reason, .segment = NO_SEGMENT});
    for (int b = 0; b < 2; b++)
        for (int n = 0; node->bodies[b] && n < node->bodies[b]->node_count; n++)
            place_on_host(placements, &node->bodies[b]->nodes[n],
                          node->op == RT_OP_IF ? "it is inside an If, which runs on the host "
                                                 "unless --const fixes its condition"
                                               : "it is inside a Loop, which runs on the host");
}

// A QLinearConv still runs on the accelerator when the host converts its input or its result.
static bool converts_for_a_layer(const node_placement *placements, const rt_node *node) {
    if ((node->op != RT_OP_QUANTIZE && node->op != RT_OP_DEQUANTIZE) || node->origin_count != 1)
        return false;
    return placements[node->origins[0]].kind == PLACEMENT_ACCELERATOR;
}

// The two values are then the ends of the buffer's range, which a later quantizer's need not be.
static bool gives_two_values(const rt_graph *graph, const port_chain *chain) {
    bool two = false;
    for (int i = 0; i < chain->count; i++) {
        const rt_node *node = chain->nodes[i];
        if (node->op == RT_OP_THRESHOLD || node->op == RT_OP_QUANTIZE)
            two = node->op == RT_OP_THRESHOLD &&
                  rt_elements(graph_tensor(graph, node->inputs[1])) == 1;
    }
    return two;
}

// Yields, by node, whether it is part of one of a streaming core's ports.
static const bool *fold_into_ports(const placing *state, const segment_ports *ports,
                                   layer_program *program) {
    bool *folded = ARENA_NEW(state->pool, bool, state->graph.node_count);
    if (!state->options->on_streaming_core || state->segment_count != 1)
        return folded;
    const layer_segment *segment = program->segments;
    for (int i = 0; i < segment->input_count + segment->output_count; i++) {
        const bool is_input = i < segment->input_count;
        const layer_transfer *transfer =
            is_input ? &segment->inputs[i] : &segment->outputs[i - segment->input_count];
        const int value = (is_input ? ports->inputs : ports->outputs)[transfer->port];
        const port_chain chain =
            find_port_chain(state->pool, &state->graph, state->uses, value, is_input);
        for (int n = 0; chain.port != RT_NO_VALUE && n < chain.count; n++)
            folded[chain.nodes[n] - state->graph.nodes] = true;
        layer_buffer *buffer = &program->buffers[transfer->device.buffer];
        buffer->is_two_valued |= is_input && view_elements(&transfer->device) == buffer->elements &&
                                 gives_two_values(&state->graph, &chain);
    }
    return folded;
}

static rt_node segment_node(const placing *state, int index, const segment_ports *ports) {
    rt_node node = {.op = RT_OP_SEGMENT,
                    .name = arena_format(state->pool, "accelerator segment %d", index),
                    .inputs = ports->inputs,
                    .input_count = ports->input_count,
                    .outputs = ports->outputs,
                    .output_count = ports->output_count,
                    .attributes.index = index,
                    .declared = ARENA_NEW(state->pool, rt_tensor, ports->output_count)};
    for (int i = 0; i < ports->output_count; i++)
        node.declared[i] = *graph_tensor(&state->graph, ports->outputs[i]);
    return node;
}

static rt_graph *host_graph(const placing *state, const segment_ports *ports) {
    rt_graph *host = arena_copy(state->pool, &state->graph, 1, sizeof *host);
    host->values =
        arena_copy(state->pool, host->values, (size_t)host->value_count, sizeof(rt_value));
    host->nodes = ARENA_NEW(state->pool, rt_node, state->graph.node_count);
    host->node_count = 0;
    int segments = 0;
    for (int i = 0; i < state->graph.node_count; i++) {
        const int n = state->schedule[i];
        if (state->segments[n] == NO_SEGMENT)
            host->nodes[host->node_count++] = state->graph.nodes[n];
        else if (state->segments[n] == segments)
            host->nodes[host->node_count++] = segment_node(state, segments, &ports[segments]);
        segments += state->segments[n] == segments;
    }
    graph_remove_dead_code(host);
    return host;
}

// An ONNX node with any step on the host is placed there, though its products may not be.
static void credit_products_of_host_nodes(const placing *state, partition *result) {
    const ir_model *model = state->model;
    int64_t *macs = ARENA_NEW(state->pool, int64_t, model->origin_count);
    for (int n = 0; n < state->graph.node_count; n++) {
        const rt_node *node = &state->graph.nodes[n];
        if (state->segments[n] != NO_SEGMENT && node->origin_count)
            macs[node->origins[0]] += graph_node_macs(&state->graph, node);
    }
    for (int i = 0; i < model->origin_count; i++) {
        node_placement *place = &result->placements[i];
        if (place->kind != PLACEMENT_HOST || !macs[i])
            continue;
        result->accelerated_macs += min64(macs[i], model->origins[i].macs);
        place->reason = arena_format(
            state->pool, "its products run on the accelerator, but not another of its steps: %s",
            place->reason);
    }
}

static void finish_placements(const ir_model *model, partition *result) {
    for (int i = 0; i < model->origin_count; i++) {
        const model_origin *origin = &model->origins[i];
        node_placement *place = &result->placements[i];
        if (origin->unsupported)
            *place =
                (node_placement){PLACEMENT_UNSUPPORTED, origin->unsupported, .segment = NO_SEGMENT};
        else if (!place->reason)
            *place = (node_placement){PLACEMENT_FOLDED,
                                      origin->remark ? origin->remark : "computed at compile time",
                                      .segment = NO_SEGMENT};
        else if (place->kind == PLACEMENT_HOST && origin->remark)
            place->reason = origin->remark;
        if (place->kind == PLACEMENT_FOLDED)
            continue;
        result->macs += origin->macs;
        result->accelerated_macs += place->kind < PLACEMENT_HOST ? origin->macs : 0;
    }
}

static int count_opaque_nodes(const rt_graph *graph) {
    int count = 0;
    for (int n = 0; graph && n < graph->node_count; n++)
        count += (graph->nodes[n].op == RT_OP_CUSTOM) +
                 count_opaque_nodes(graph->nodes[n].bodies[0]) +
                 count_opaque_nodes(graph->nodes[n].bodies[1]);
    return count;
}

// A heavy product is put in double width, and not moved, unless no sample reaches it.
static void note_what_may_move(const ir_model *model, partition *result) {
    for (int i = 0; i < model->origin_count; i++) {
        node_placement *place = &result->placements[i];
        place->may_move = place->segment != NO_SEGMENT &&
                          (model->origins[i].macs <= result->macs / MOVABLE_MACS_DIVISOR ||
                           result->program->segments[place->segment].chunk_rows);
    }
}

// Without a schedule: a clock for each full step of the array, or for each eight results.
static int64_t rough_cycles(const layer_program *program, int multipliers) {
    int64_t cycles = 0;
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        cycles += max64(layer->macs / max64(multipliers, 1), view_elements(&layer->output) / 8);
    return cycles;
}

bool partition_needs_row_unit(const ir_model *model, const partition_options *options) {
    arena scratch = {0};
    placing state = {.pool = &scratch, .model = model, .options = options};
    copy_with_float_weights(&state);
    place_nodes(&state);
    const bool needs = rows_join_products(&state);
    arena_release(&scratch);
    return needs;
}

bool partition_model(arena *pool, diag *log, const ir_model *model,
                     const partition_options *options, partition *result) {
    if (!host_nodes_exist(log, model, options))
        return false;
    placing state = {.pool = pool, .model = model, .options = options};
    copy_with_float_weights(&state);
    place_nodes(&state);

    *result = (partition){.program = ARENA_NEW(pool, layer_program, 1),
                          .settles_ties = options->settles_ties,
                          .placements = ARENA_NEW(pool, node_placement, model->origin_count)};
    result->program->streams = graph_has_state(model->graph);
    // These stay empty if the host does everything, and loops add their counts to them.
    result->program->layers = ARENA_NEW(pool, ir_layer, 0);
    result->program->buffers = ARENA_NEW(pool, layer_buffer, 0);
    const segment_ports *ports = lower_segments(&state, result->program, result->placements);
    const bool *in_ports = fold_into_ports(&state, ports, result->program);
    for (int n = 0; n < state.graph.node_count; n++) {
        const rt_node *node = &state.graph.nodes[n];
        if (state.host_reasons[n] && in_ports[n])
            place_origins(result->placements, node,
                          (node_placement){PLACEMENT_FOLDED, "it is part of a port's number format",
                                           .segment = NO_SEGMENT});
        else if (state.host_reasons[n] && !converts_for_a_layer(result->placements, node))
            place_on_host(result->placements, node, state.host_reasons[n]);
    }
    result->host = host_graph(&state, ports);
    finish_placements(model, result);
    result->uncounted_nodes = count_opaque_nodes(model->graph);
    credit_products_of_host_nodes(&state, result);
    note_what_may_move(model, result);
    result->on_host = measure_host_work(result->host, result->program, options->activation_bits);
    result->host_dominates =
        !options->on_streaming_core &&
        host_work_dominates(&result->on_host, rough_cycles(result->program, options->multipliers));
    const char *problem = program_verify(pool, result->program);
    return !problem || diag_error(log, "%s could not be lowered: %s", model->path, problem);
}
