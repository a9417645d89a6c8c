#include "ir/partition/widen.h"

#include "ir/layers/interval.h"

typedef struct {
    arena *pool;
    rt_graph *graph;
    const rt_node *product;
    int bits;
} widening;

bool can_widen(const rt_graph *graph, const rt_node *node) {
    if (node->op != RT_OP_CONV && node->op != RT_OP_CONV_TRANSPOSE && node->op != RT_OP_MATMUL)
        return false;
    const rt_tensor *weights = graph_tensor(graph, node->inputs[1]);
    return weights->data && weights->type == RT_FLOAT32 &&
           (node->op != RT_OP_MATMUL || weights->rank == 2) &&
           (node_input(node, 2) == RT_NO_VALUE || graph_is_constant(graph, node->inputs[2]));
}

static int add_value(const widening *job, int like, rt_type type, const char *part) {
    rt_value model = job->graph->values[like];
    model.tensor.type = type;
    model.tensor.data = NULL;
    return graph_add_value(job->pool, job->graph,
                           arena_format(job->pool, "%s (%s)", model.name, part), model.tensor);
}

static int add_constant(const widening *job, rt_tensor tensor, rt_type type) {
    tensor.type = type;
    tensor.data = arena_alloc(job->pool, (size_t)rt_bytes(&tensor), 1);
    return graph_add_value(job->pool, job->graph, job->product->name, tensor);
}

static rt_type integer_type(const widening *job) {
    return job->bits == 8 ? RT_INT8 : RT_INT16;
}

typedef enum { ON_HOST, ON_CORE } side;

static int add_node(const widening *job, side where, rt_node node, int output) {
    node.name = job->product->name;
    node.origins = job->product->origins;
    node.origin_count = where == ON_CORE ? job->product->origin_count : 0;
    node.outputs = &output;
    node.output_count = 1;
    graph_add_node(job->pool, job->graph, &node);
    return output;
}

static int add_binary(const widening *job, side where, rt_binary function, int a, int b,
                      int output) {
    rt_node node = {.op = RT_OP_BINARY,
                    .inputs = (int[]){a, b},
                    .input_count = 2,
                    .attributes.function = function};
    return add_node(job, where, node, output);
}

// QUANTIZE or DEQUANTIZE, by one scale.
static int add_conversion(const widening *job, side where, rt_op op, int input, float scale,
                          int output) {
    int step = add_constant(job, (rt_tensor){0}, RT_FLOAT32);
    int zero = add_constant(job, (rt_tensor){0}, integer_type(job));
    rt_set_real(graph_tensor(job->graph, step), 0, scale);
    return add_node(job, where,
                    (rt_node){.op = op, .inputs = (int[]){input, step, zero}, .input_count = 3},
                    output);
}

// Its buffer then has exactly this scale.
static int add_rounding(const widening *job, side where, int value, double scale, int like,
                        const char *part) {
    int integers = add_conversion(job, where, RT_OP_QUANTIZE, value, (float)scale,
                                  add_value(job, like, integer_type(job), part));
    return add_conversion(job, where, RT_OP_DEQUANTIZE, integers, (float)scale,
                          add_value(job, like, RT_FLOAT32, part));
}

static int add_product(const widening *job, int input, int weights, bool biased, const char *part) {
    rt_node node = *job->product;
    node.inputs = (int[]){input, weights, node_input(job->product, 2)};
    node.input_count = biased ? node.input_count : 2;
    return add_node(job, ON_CORE, node, add_value(job, job->product->outputs[0], RT_FLOAT32, part));
}

// The high part comes as integers and a scale, which the quantizer keeps.
static void cut_weights(const widening *job, int *high, int *low) {
    const int whole = job->product->inputs[1];
    const rt_tensor weights = *graph_tensor(job->graph, whole);
    double largest = 0;
    for (int64_t i = 0; i < rt_elements(&weights); i++)
        largest = fmax(largest, fabs(rt_get_real(&weights, i)));
    // With a power of two, the high part is exact in floats.
    const float scale =
        largest > 0 ? (float)exp2(ceil(log2(largest / signed_range(job->bits).high))) : 1;
    const int integers = add_constant(job, weights, integer_type(job));
    *low = add_constant(job, weights, RT_FLOAT32);
    for (int64_t i = 0; i < rt_elements(&weights); i++) {
        double weight = rt_get_real(&weights, i), rounded = rint(weight / scale);
        rt_set_real(graph_tensor(job->graph, integers), i, rounded);
        rt_set_real(graph_tensor(job->graph, *low), i, weight - rounded * scale);
    }
    *high = add_conversion(job, ON_CORE, RT_OP_DEQUANTIZE, integers, scale,
                           add_value(job, whole, RT_FLOAT32, "high"));
}

static double scale_for(const widening *job, double magnitude) {
    return exp2(ceil(log2(2 * magnitude / signed_range(job->bits).high)));
}

static void widen_product(const widening *job, const node_repair *repair) {
    const int x = job->product->inputs[0], y = job->product->outputs[0];
    // The core narrows a sum to 25 bits, and the remainder must also hold its multiplier's error.
    const double step = scale_for(job, repair->wide_output),
                 fine_step = step / (job->bits == 8 ? 64 : 512);
    int high_weights, low_weights;
    cut_weights(job, &high_weights, &low_weights);
    const int high = add_rounding(job, ON_HOST, x, scale_for(job, repair->wide_input), x, "high");
    const int low =
        add_binary(job, ON_HOST, RT_BINARY_SUB, x, high, add_value(job, x, RT_FLOAT32, "low"));

    const int rough = add_rounding(job, ON_CORE, add_product(job, high, high_weights, true, "high"),
                                   step, y, "high");
    const int again = add_product(job, high, high_weights, true, "low");
    const int lost = add_rounding(
        job, ON_CORE,
        add_binary(job, ON_CORE, RT_BINARY_SUB, again, rough, add_value(job, y, RT_FLOAT32, "low")),
        fine_step, y, "low");
    const int first = add_product(job, low, job->product->inputs[1], false, "cross");
    const int second = add_product(job, high, low_weights, false, "crosses");
    const int crosses = add_binary(job, ON_CORE, RT_BINARY_ADD, second, first,
                                   add_value(job, y, RT_FLOAT32, "crosses"));

    const int small = add_binary(job, ON_HOST, RT_BINARY_ADD, lost, crosses,
                                 add_value(job, y, RT_FLOAT32, "rest"));
    add_binary(job, ON_HOST, RT_BINARY_ADD, rough, small, y);
}

const rt_graph *widen_products(arena *pool, const rt_graph *source,
                               const partition_options *options) {
    if (!options->repairs)
        return source;
    rt_graph *graph = graph_copy_values(pool, source);
    for (const rt_node *node = source->nodes; node < source->nodes + source->node_count; node++) {
        const node_repair *repair = node->origin_count ? &options->repairs[node->origins[0]] : NULL;
        if (repair && repair->wide_output > 0 && !repair->on_host && can_widen(source, node))
            widen_product(&(widening){pool, graph, node, options->activation_bits}, repair);
        else
            graph_add_node(pool, graph, node);
    }
    return graph;
}
