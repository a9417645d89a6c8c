#include "frontend/attributes.h"
#include "frontend/emit.h"
#include "frontend/importers/importers.h"

#include <inttypes.h>
#include <strings.h>

typedef struct {
    const char *name;
    rt_unary function;
    int parameter_count;
    double defaults[2];
} gate_function;

static const gate_function gate_functions[] = {
    {"Relu", RT_UNARY_RELU, 0, {0}},
    {"Tanh", RT_UNARY_TANH, 0, {0}},
    {"Sigmoid", RT_UNARY_SIGMOID, 0, {0}},
    {"Affine", RT_UNARY_AFFINE, 2, {1, 0}},
    {"LeakyRelu", RT_UNARY_LEAKY_RELU, 1, {0.01}},
    {"ThresholdedRelu", RT_UNARY_THRESHOLDED_RELU, 1, {1}},
    {"ScaledTanh", RT_UNARY_SCALED_TANH, 2, {1, 1}},
    {"HardSigmoid", RT_UNARY_HARD_SIGMOID, 2, {0.2, 0.5}},
    {"Elu", RT_UNARY_ELU, 1, {1}},
    {"Softsign", RT_UNARY_SOFTSIGN, 0, {0}},
    {"Softplus", RT_UNARY_SOFTPLUS, 0, {0}},
};

static const gate_function *find_gate_function(node_import *node, const char *name) {
    for (int i = 0; i < COUNT_OF(gate_functions); i++)
        if (strcasecmp(gate_functions[i].name, name) == 0)
            return &gate_functions[i];
    refuse(node, "its activation '%s' is not one of ONNX's", name);
    return gate_functions;
}

// Each function takes the next alpha and the next beta, if it has such a parameter.
static void read_activations(node_import *node, const Onnx__AttributeProto *names) {
    arena *pool = node->scope->import->pool;
    int count = (int)names->n_strings;
    // An RNN's default list has two entries whatever its direction, and exporters copy that.
    if (node->row->op == RT_OP_RNN && node->attributes.direction != RT_BIDIRECTIONAL && count == 2)
        count = 1;
    int64_t *functions = ARENA_NEW(pool, int64_t, count);
    double *parameters = ARENA_NEW(pool, double, 2 * count);
    const Onnx__AttributeProto *lists[] = {find_attribute(&node->given, "activation_alpha"),
                                           find_attribute(&node->given, "activation_beta")};
    size_t taken[] = {0, 0};
    for (int i = 0; i < count; i++) {
        const gate_function *gate =
            find_gate_function(node, bytes_as_string(node, names->strings[i]));
        functions[i] = gate->function;
        for (int which = 0; which < gate->parameter_count && which < COUNT_OF(lists); which++) {
            bool is_given = lists[which] && taken[which] < lists[which]->n_floats;
            parameters[2 * i + which] =
                is_given ? lists[which]->floats[taken[which]++] : gate->defaults[which];
        }
    }
    node->attributes.activations = (rt_integers){functions, count};
    node->attributes.activation_parameters = (rt_reals){parameters, 2 * count};
}

void import_recurrent(node_import *node) {
    const Onnx__AttributeProto *activations = find_attribute(&node->given, "activations");
    if (activations)
        read_activations(node, activations);
    if (!(real_attribute(node, "clip", 1) > 0))
        refuse(node, "its clip must be positive");
    rt_tensor recurrence = tensor_of(node, node->inputs[2]);
    int64_t size = recurrence.rank == 3 ? recurrence.dims[2] : RT_UNKNOWN;
    int64_t stated = integer_attribute(node, "hidden_size", size);
    if (size != RT_UNKNOWN && stated != size)
        refuse_shapes(node, "its hidden_size is %" PRId64 ", and its weights are for %" PRId64,
                      stated, size);
    import_direct(node);
}
