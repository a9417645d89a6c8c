// A gate adds two products, of the input and of the hidden state. The one that is known early is
// stored, and joins the late one as its second operand. In a sequence the input is early, and all
// its steps are one layer. In a single step the state is, since it waits for no other layer.
//
// A layer waits about as long for the results of the one before it as a whole small layer takes. So
// the cells put work that nothing is waiting for between two layers that depend on each other.
#include "ir/lower/recurrent.h"

#include "ir/layers/pointwise.h"
#include "ir/lower/steps.h"
#include "ir/lower/storage.h"
#include "ir/partition/recurrence.h"

#include <math.h>

typedef enum { OF_INPUT, OF_HIDDEN } product_kind;

// ONNX has the update gate first. Here the reset gate is, so that it starts a buffer.
enum { GRU_RESET, GRU_UPDATE, GRU_CANDIDATE };

// One direction.
typedef struct {
    stepper run;
    const rt_node *node;
    int64_t direction, directions, gates, size;
    strip operands[2]; // by product_kind
    product_kind late;
    // A GRU's products are then LAYER_GATEs, which add as well. They need one minus the update
    // gate, which a sigmoid gives for the negated sum.
    bool uses_gates;
    strip early_sums;
    strip next_hidden, cell, next_cell;
} recurrence;

static const rt_tensor *operand_tensor(const recurrence *net, int input) {
    return shape_of(net->run.work, node_input(net->node, input));
}

// Of `count` gates from `first` on.
static ir_layer product(const recurrence *net, product_kind kind, strip input, int64_t first,
                        int64_t count) {
    arena *pool = net->run.work->pool;
    const rt_tensor *matrix = operand_tensor(net, RECURRENT_WEIGHTS + (int)kind);
    const rt_tensor *biases = operand_tensor(net, RECURRENT_BIAS);
    const int64_t rows = count * net->size;
    float *weights = ARENA_NEW(pool, float, rows *input.width);
    float *bias = ARENA_NEW(pool, float, rows);
    for (int64_t row = 0; row < rows; row++) {
        const int64_t gate = first + row / net->size;
        const bool is_swapped = net->node->op == RT_OP_GRU && gate != GRU_CANDIDATE;
        const int64_t source = (is_swapped ? !gate : gate) * net->size + row % net->size;
        const int64_t all = net->gates * net->size;
        const float sign = net->uses_gates && gate == GRU_UPDATE ? -1 : 1;
        for (int64_t i = 0; i < input.width; i++)
            weights[row * input.width + i] =
                sign *
                (float)rt_get_real(matrix, (net->direction * all + source) * input.width + i);
        if (biases)
            bias[row] =
                sign * (float)rt_get_real(biases, (2 * net->direction + kind) * all + source);
    }
    return step_product(&net->run, input, weights, bias, rows);
}

static strip gate_part(const recurrence *net, strip gates, int64_t first, int64_t count) {
    return strip_part(gates, first * net->size, count * net->size);
}

static ir_layer gate_sums(const recurrence *net, int64_t first, int64_t count) {
    return step_joined(&net->run, product(net, net->late, net->operands[net->late], first, count),
                       SIDE_ADD, gate_part(net, net->early_sums, first, count));
}

// ONNX's f, g and h are 0, 1 and 2.
static pointwise_operation activation(const recurrence *net, int which) {
    const rt_attributes *attributes = &net->node->attributes;
    if (attributes->activations.count == 0)
        return (pointwise_operation){.function = which == 0 && net->gates > 1 ? RT_UNARY_SIGMOID
                                                                              : RT_UNARY_TANH};
    const int64_t index = net->direction * attributes->activations.count / net->directions + which;
    const rt_reals *parameters = &attributes->activation_parameters;
    return (pointwise_operation){.function = attributes->activations.values[index],
                                 .alpha = parameters->count ? parameters->values[2 * index] : 0,
                                 .beta = parameters->count ? parameters->values[2 * index + 1] : 0};
}

static ir_layer activated(const recurrence *net, ir_layer layer, int which) {
    arena *pool = net->run.work->pool;
    const pointwise_operation operation = activation(net, which);
    const double clip = net->node->attributes.alpha;
    if (clip > 0 && which < 2) {
        layer.real.low = -clip;
        layer.real.high = clip;
    }
    if (operation.function == RT_UNARY_RELU) {
        layer.real.low = 0;
        return layer;
    }
    pointwise_function *function = ARENA_NEW(pool, pointwise_function, 1);
    *ARENA_PUSH(pool, function->operations, function->operation_count) = operation;
    layer.real.function = function;
    layer.shares_table = true;
    return layer;
}

static ir_layer plus(const recurrence *net, strip a, strip b) {
    return step_joined(&net->run, step_of(&net->run, a), SIDE_ADD, b);
}

// The gate times the values or, with `inverted`, one minus the gate.
static ir_layer gated(const recurrence *net, strip gate, bool inverted, strip values) {
    ir_layer layer = step_joined(&net->run, step_of(&net->run, gate), SIDE_MUL, values);
    layer.real.uniform_gain = inverted ? -1 : 1;
    layer.real.uniform_bias = inverted;
    return layer;
}

static void add_lstm_step(const recurrence *net) {
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    const stepper *run = &net->run;
    const bool coupled = net->node->attributes.couple_gates;
    const strip gates =
        step_make(run, activated(net, gate_sums(net, INPUT, coupled ? 2 : 3), 0), "gates");
    const strip candidate =
        step_make(run, activated(net, gate_sums(net, CANDIDATE, 1), 1), "candidate");
    const strip kept = step_make(
        run, gated(net, gate_part(net, gates, coupled ? INPUT : FORGET, 1), coupled, net->cell),
        "kept");
    const strip added =
        step_make(run, gated(net, gate_part(net, gates, INPUT, 1), false, candidate), "added");
    const strip shown = step_make(run, activated(net, plus(net, added, kept), 2), "shown");
    step_into(run, plus(net, added, kept), net->next_cell);
    step_into(run, gated(net, gate_part(net, gates, OUTPUT, 1), false, shown), net->next_hidden);
}

// The reset gate comes between the candidate's two products, so each is stored by itself.
static strip candidate_share(const recurrence *net, product_kind kind) {
    if (kind != net->late)
        return gate_part(net, net->early_sums, GRU_CANDIDATE, 1);
    return step_make(&net->run, product(net, kind, net->operands[kind], GRU_CANDIDATE, 1),
                     "candidate's sums");
}

static ir_layer gru_candidate(const recurrence *net, strip reset, const strip shares[2]) {
    const stepper *run = &net->run;
    ir_layer layer;
    if (!net->node->attributes.linear_before_reset)
        layer = product(net, OF_HIDDEN,
                        step_make(run, gated(net, reset, false, net->operands[OF_HIDDEN]), "reset"),
                        GRU_CANDIDATE, 1);
    else if (net->uses_gates)
        layer = step_gate(run, shares[OF_HIDDEN], reset);
    else
        layer = step_of(run, step_make(run, gated(net, reset, false, shares[OF_HIDDEN]), "reset"));
    return activated(net, step_joined(run, layer, SIDE_ADD, shares[OF_INPUT]), 1);
}

static void add_gru_step(const recurrence *net) {
    const stepper *run = &net->run;
    strip shares[2] = {candidate_share(net, OF_INPUT)};
    if (net->node->attributes.linear_before_reset)
        shares[OF_HIDDEN] = candidate_share(net, OF_HIDDEN);
    const strip gates = step_make(run, activated(net, gate_sums(net, GRU_RESET, 2), 0), "gates");
    const strip update = gate_part(net, gates, GRU_UPDATE, 1);
    const ir_layer last_of_candidate =
        gru_candidate(net, gate_part(net, gates, GRU_RESET, 1), shares);
    const strip kept =
        step_make(run, gated(net, update, net->uses_gates, net->operands[OF_HIDDEN]), "kept");
    const strip candidate = step_make(run, last_of_candidate, "candidate");
    const ir_layer added =
        net->uses_gates
            ? step_gate(run, update, candidate)
            : step_of(run, step_make(run, gated(net, update, true, candidate), "added"));
    step_into(run, step_joined(run, added, SIDE_ADD, kept), net->next_hidden);
}

static bool is_backward(const recurrence *net) {
    return net->direction == 1 || net->node->attributes.direction == RT_REVERSE;
}

// A state's shape is [directions, batch, size], or has the batch first.
static layout state_layout(const recurrence *net, strip state, int64_t directions) {
    const int64_t dims[] = {directions, net->run.batch, net->size};
    const int64_t strides[] = {net->size, state.item_stride, 1};
    const int first = net->node->attributes.batch_first;
    return layout_with_strides((layout){IN_BUFFER, state.buffer, state.offset, 0, {{0}}}, 3,
                               (int64_t[]){dims[first], dims[!first], dims[2]},
                               (int64_t[]){strides[first], strides[!first], 1});
}

static strip initial_state(const recurrence *net, int input) {
    lowering *work = net->run.work;
    const int value = node_input(net->node, input), first = net->node->attributes.batch_first;
    if (value == RT_NO_VALUE) {
        const strip zeros = strip_new(&net->run, "zeros", 1, net->size);
        work->program->buffers[zeros.buffer].constant =
            ARENA_NEW(work->pool, float, net->run.batch * net->size);
        return zeros;
    }
    const operand given = operand_of(work, value, shape_of(work, value), 2, true);
    return (strip){given.buffer,
                   given.offset + net->direction * given.strides[first],
                   net->size,
                   0,
                   given.strides[!first],
                   1};
}

// What each step reads of the states that the steps make. In a sequence, the initial state is put
// just before the first of those.
static strip previous_states(const recurrence *net, strip made, int input) {
    const strip initial = initial_state(net, input);
    if (net->run.steps == 1)
        return initial;
    stepper once = net->run;
    once.steps = 1;
    step_into(&once, step_of(&once, initial),
              strip_later(made, is_backward(net) ? net->run.steps : -1));
    return strip_later(made, is_backward(net) ? 1 : -1);
}

static void add_direction(recurrence *net, strip hidden, strip cells) {
    const rt_op op = net->node->op;
    net->uses_gates = op == RT_OP_GRU && net->run.work->state->options->runs_gates &&
                      net->run.batch == 1 && activation(net, 0).function == RT_UNARY_SIGMOID;
    net->next_hidden = gate_part(net, hidden, net->direction, 1);
    net->operands[OF_HIDDEN] = previous_states(net, net->next_hidden, RECURRENT_HIDDEN);
    if (op == RT_OP_LSTM) {
        net->next_cell = gate_part(net, cells, net->direction, 1);
        net->cell = previous_states(net, net->next_cell, RECURRENT_CELL);
    }
    const product_kind early = net->late == OF_INPUT ? OF_HIDDEN : OF_INPUT;
    const bool resets_early =
        op == RT_OP_GRU && early == OF_HIDDEN && !net->node->attributes.linear_before_reset;
    net->early_sums = step_make(
        &net->run, product(net, early, net->operands[early], 0, net->gates - resets_early), "sums");
    steps_begin(&net->run);
    if (op == RT_OP_LSTM)
        add_lstm_step(net);
    else if (op == RT_OP_GRU)
        add_gru_step(net);
    else
        step_into(&net->run, activated(net, gate_sums(net, 0, 1), 0), net->next_hidden);
    steps_end(&net->run, is_backward(net));
}

// Both directions lie side by side, as the next layer of a stack reads them. A sequence has room
// for an initial state at each end.
static strip new_states(const recurrence *net, const char *role) {
    const int64_t spare = net->run.steps > 1;
    return strip_later(
        strip_new(&net->run, role, net->run.steps + 2 * spare, net->directions * net->size), spare);
}

static void place_sequence(const recurrence *net, strip hidden) {
    const rt_tensor *shape = shape_of(net->run.work, net->node->outputs[0]);
    const operand by_step = {
        hidden.buffer, hidden.offset, {hidden.step_stride, net->size, hidden.item_stride, 1}};
    const operand by_item = {
        hidden.buffer, hidden.offset, {hidden.item_stride, hidden.step_stride, net->size, 1}};
    set_layout(net->run.work, net->node->outputs[0],
               operand_layout(net->node->attributes.batch_first ? &by_item : &by_step, shape));
}

// The two directions end at opposite ends, which no view can join.
static void place_final_state(const recurrence *net, int output, strip states) {
    lowering *work = net->run.work;
    const int value = output < net->node->output_count ? net->node->outputs[output] : RT_NO_VALUE;
    if (value == RT_NO_VALUE || (!work->uses[value].reader_count && !work->values[value].exported))
        return;
    const int64_t last = net->node->attributes.direction == RT_REVERSE ? 0 : net->run.steps - 1;
    strip final = strip_later(states, last);
    if (net->directions == 2 && last > 0) {
        stepper once = net->run;
        once.steps = 1;
        const strip both = strip_new(&once, "final", 1, 2 * net->size);
        for (int direction = 0; direction < 2; direction++)
            step_into(&once,
                      step_of(&once, gate_part(net, direction ? states : final, direction, 1)),
                      gate_part(net, both, direction, 1));
        final = both;
    }
    set_layout(work, value, state_layout(net, final, net->directions));
}

void lower_recurrent(lowering *work) {
    const rt_node *node = work->node;
    const rt_tensor *shape = shape_of(work, node->inputs[RECURRENT_INPUT]);
    const rt_tensor *matrix = shape_of(work, node->inputs[RECURRENT_RECURRENCE]);
    const int step_axis = node->attributes.batch_first;
    const operand input = operand_of(work, node->inputs[RECURRENT_INPUT], shape, 2, true);
    recurrence net = {.run = {work, shape->dims[step_axis], shape->dims[!step_axis], -1},
                      .node = node,
                      .directions = matrix->dims[0],
                      .gates = matrix->dims[1] / matrix->dims[2],
                      .size = matrix->dims[2],
                      .operands[OF_INPUT] = {input.buffer, input.offset, shape->dims[2],
                                             input.strides[step_axis], input.strides[!step_axis],
                                             1},
                      .late = shape->dims[step_axis] > 1 ? OF_HIDDEN : OF_INPUT};
    const strip hidden = new_states(&net, NULL);
    const strip cells = node->op == RT_OP_LSTM ? new_states(&net, "cell") : hidden;
    for (; net.direction < net.directions; net.direction++)
        add_direction(&net, hidden, cells);
    place_sequence(&net, hidden);
    place_final_state(&net, 1, hidden);
    place_final_state(&net, 2, cells);
}
