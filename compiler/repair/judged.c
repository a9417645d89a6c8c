#include "compiler/repair/judged.h"

#include "ir/graph/host_context.h"
#include "ir/graph/state.h"
#include "ir/partition/widen.h"

// A copy that ends at other values.
static rt_graph *cut_graph(arena *pool, const rt_graph *whole, int *outputs, int count) {
    rt_graph *graph = arena_copy(pool, whole, 1, sizeof *graph);
    graph->values = arena_copy(pool, whole->values, (size_t)whole->value_count, sizeof(rt_value));
    graph->nodes = arena_copy(pool, whole->nodes, (size_t)whole->node_count, sizeof(rt_node));
    graph->outputs = outputs;
    graph->output_count = count;
    graph_remove_dead_code(graph);
    return graph;
}

ir_model *judged_model(arena *pool, ir_model *model) {
    const rt_graph *graph = model->graph;
    bool *needed = ARENA_NEW(pool, bool, graph->value_count);
    for (int i = 0; i < graph->output_count; i++) {
        if (output_is_judged(graph, i))
            return model;
        needed[graph->outputs[i]] = true;
    }
    ir_model *cut = arena_copy(pool, model, 1, sizeof *cut);
    int *outputs = NULL, count = 0;
    for (const rt_node *node = graph->nodes + graph->node_count; node-- > graph->nodes;) {
        for (int o = 0; o < node->output_count; o++) {
            const int value = node->outputs[o];
            if (value == RT_NO_VALUE || !needed[value])
                continue;
            const rt_tensor *tensor = graph_tensor(graph, value);
            if (rt_type_is_float(tensor->type) && rt_shape_is_known(tensor)) {
                *ARENA_PUSH(pool, outputs, count) = value;
                continue;
            }
            for (int i = 0; i < node->input_count; i++)
                if (node->inputs[i] != RT_NO_VALUE)
                    needed[node->inputs[i]] = true;
        }
    }
    cut->graph = cut_graph(pool, graph, outputs, count);
    cut->output_names = ARENA_NEW(pool, const char *, count);
    for (int i = 0; i < count; i++)
        cut->output_names[i] = graph->values[outputs[i]].name;
    return count ? cut : NULL;
}

static double magnitude_of(const rt_tensor *tensor) {
    double magnitude = 0;
    for (int64_t i = 0, count = rt_elements(tensor); i < count; i++)
        magnitude = fmax(magnitude, fabs(rt_get_real(tensor, i)));
    return magnitude;
}

void measure_wide_ranges(compilation *job, const bool *wanted, node_repair *repairs) {
    arena pool = {0};
    const rt_graph *whole = job->model->graph;
    int *values = NULL, *origins = NULL, value_count = 0, count = 0;
    for (const rt_node *node = whole->nodes; node < whole->nodes + whole->node_count; node++) {
        if (!can_widen(whole, node) || !wanted[node->origins[0]])
            continue;
        *ARENA_PUSH(&pool, origins, count) = node->origins[0];
        *ARENA_PUSH(&pool, values, value_count) = node->inputs[0];
        *ARENA_PUSH(&pool, values, value_count) = node->outputs[0];
    }
    const rt_graph *graph = cut_graph(&pool, whole, values, value_count);
    const sample_source samples = compilation_samples(job);
    rt_tensor *results = ARENA_NEW(&pool, rt_tensor, value_count);
    const rt_state state = graph_new_state(&pool, graph);
    for (int64_t sample = 0; sample < samples.count && count > 0; sample++) {
        const rt_tensor *inputs = samples.read(samples.state, sample);
        rt_context context = host_context_fast();
        context.state = state;
        context.hooks = (rt_hooks){.custom = rt_call_custom, .state = job->functions};
        if (!inputs || rt_run(&context, graph, inputs, results) != RT_OK)
            continue;
        for (int i = 0; i < value_count; i++) {
            node_repair *repair = &repairs[origins[i / 2]];
            double *range = i % 2 ? &repair->wide_output : &repair->wide_input;
            *range = fmax(*range, magnitude_of(&results[i]));
            rt_release_tensor(&context, &results[i]);
        }
    }
    for (int i = 0; i < count; i++)
        if (!isnormal((float)repairs[origins[i]].wide_input) ||
            !isnormal((float)repairs[origins[i]].wide_output))
            repairs[origins[i]].wide_input = repairs[origins[i]].wide_output = 0;
    arena_release(&pool);
}
