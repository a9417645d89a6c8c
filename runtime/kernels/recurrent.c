// LSTM, GRU and RNN.
#include "runtime/kernels/kernel.h"

enum { INPUT, WEIGHTS, RECURRENCE, BIAS, LENGTHS, INITIAL_HIDDEN, INITIAL_CELL, PEEPHOLES };

typedef struct {
    int64_t gates, functions, directions;
    int64_t steps, batch, width, hidden;
} sizes;

static sizes sizes_of(const rt_call *call) {
    rt_op op = call->node->op;
    bool batch_first = call->node->attributes.batch_first;
    return (sizes){.gates = op == RT_OP_LSTM  ? 4
                            : op == RT_OP_GRU ? 3
                                              : 1,
                   .functions = op == RT_OP_LSTM  ? 3
                                : op == RT_OP_GRU ? 2
                                                  : 1,
                   .directions = call->node->attributes.direction == RT_BIDIRECTIONAL ? 2 : 1,
                   .steps = rt_dim(call->inputs[INPUT], batch_first ? 1 : 0),
                   .batch = rt_dim(call->inputs[INPUT], batch_first ? 0 : 1),
                   .width = rt_dim(call->inputs[INPUT], 2),
                   .hidden = rt_dim(call->inputs[RECURRENCE], 2)};
}

static bool check_activations(const rt_call *call, const sizes *size) {
    const rt_attributes *attributes = &call->node->attributes;
    int count = attributes->activations.count;
    if (count != 0 && count != size->functions * size->directions)
        return rt_reject(call, "there must be %d activations, not %d",
                         (int)(size->functions * size->directions), count);
    if (attributes->activation_parameters.count != 0 &&
        attributes->activation_parameters.count != 2 * count)
        return rt_reject(call, "each activation needs an alpha and a beta");
    for (int i = 0; i < count; i++)
        if (!rt_unary_name(attributes->activations.values[i]))
            return rt_reject(call, "there is no activation number %lld",
                             (long long)attributes->activations.values[i]);
    return true;
}

bool rt_recurrent_shape(const rt_call *call) {
    if (!rt_expect_float(call, INPUT, "X") || !rt_expect_rank(call, INPUT, "X", 3, 3) ||
        !rt_expect_rank(call, RECURRENCE, "R", 3, 3) ||
        !rt_expect_integer(call, LENGTHS, "sequence_lens") ||
        !rt_expect_range(call, "the direction", call->node->attributes.direction, 0,
                         RT_BIDIRECTIONAL))
        return false;
    sizes size = sizes_of(call);
    int64_t rows = rt_dim_product(size.gates, size.hidden);
    rt_tensor sequence = {.rank = 4,
                          .dims = {size.steps, size.directions, size.batch, size.hidden}};
    rt_tensor state = {.rank = 3, .dims = {size.directions, size.batch, size.hidden}};
    if (call->node->attributes.batch_first) {
        sequence =
            (rt_tensor){.rank = 4, .dims = {size.batch, size.steps, size.directions, size.hidden}};
        state = (rt_tensor){.rank = 3, .dims = {size.batch, size.directions, size.hidden}};
    }
    for (int i = 0; i < call->node->output_count; i++)
        rt_copy_shape(&call->outputs[i], i == 0 ? &sequence : &state);
    return check_activations(call, &size) &&
           rt_expect_shape(call, WEIGHTS, "W", 3, (int64_t[]){size.directions, rows, size.width}) &&
           rt_expect_shape(call, RECURRENCE, "R", 3,
                           (int64_t[]){size.directions, rows, size.hidden}) &&
           rt_expect_shape(call, BIAS, "B", 2,
                           (int64_t[]){size.directions, rt_dim_product(2, rows)}) &&
           rt_expect_shape(call, LENGTHS, "sequence_lens", 1, &size.batch) &&
           rt_expect_shape(call, INITIAL_HIDDEN, "initial_h", 3, state.dims) &&
           rt_expect_shape(call, INITIAL_CELL, "initial_c", 3, state.dims) &&
           rt_expect_shape(call, PEEPHOLES, "P", 2,
                           (int64_t[]){size.directions, rt_dim_product(3, size.hidden)});
}

// One direction of one sequence.
typedef struct {
    const rt_job *job;
    sizes size;
    int64_t direction;
    const float *recurrence; // this direction's
    float *from_inputs;      // X times W, for every step of every sequence
    float *from_state;       // the gates' share of the hidden state, with R's bias
    float *hidden, *cell;
} cell_state;

static double optional(const cell_state *state, int input, int64_t index) {
    const rt_tensor *tensor = rt_input(state->job->call, input);
    return tensor ? rt_get_real(tensor, index) : 0;
}

static double apply(const cell_state *state, int which, double x) {
    const rt_attributes *attributes = state->job->attributes;
    int64_t index = state->direction * state->size.functions + which;
    if (attributes->activations.count == 0)
        return which == 0 && state->size.gates > 1 ? rt_unary_real(RT_UNARY_SIGMOID, 0, 0, x)
                                                   : tanh(x);
    const double *parameters = attributes->activation_parameters.count
                                   ? attributes->activation_parameters.values + 2 * index
                                   : (const double[]){0, 0};
    return rt_unary_real((rt_unary)attributes->activations.values[index], parameters[0],
                         parameters[1], x);
}

static double activate(const cell_state *state, int which, double x) {
    double clip = state->job->attributes->alpha;
    return apply(state, which, clip > 0 ? rt_unary_real(RT_UNARY_CLIP, -clip, clip, x) : x);
}

static void multiply_state(const cell_state *state, const float *vector, int64_t first_gate,
                           int64_t gates) {
    int64_t hidden = state->size.hidden;
    int64_t first = first_gate * hidden;
    int64_t bias = (2 * state->direction + 1) * state->size.gates * hidden;
    for (int64_t i = first; i < first + gates * hidden; i++)
        state->from_state[i] = (float)optional(state, BIAS, bias + i);
    rt_multiply(state->job, &(rt_gemm){.m = gates * hidden,
                                       .n = 1,
                                       .k = hidden,
                                       .a = state->recurrence + first * hidden,
                                       .a_stride = hidden,
                                       .b = vector,
                                       .b_stride = 1,
                                       .c = state->from_state + first,
                                       .c_stride = 1,
                                       .accumulate = true});
}

static double gate_sum(const cell_state *state, const float *from_input, int gate, int64_t i) {
    int64_t at = gate * state->size.hidden + i;
    return (double)from_input[at] + state->from_state[at];
}

// ONNX orders the gates input, output, forget, cell.
static void lstm_step(const cell_state *state, const float *from_input) {
    int64_t hidden = state->size.hidden;
    multiply_state(state, state->hidden, 0, 4);
    for (int64_t i = 0; i < hidden; i++) {
        int64_t peephole = state->direction * 3 * hidden + i;
        double cell = state->cell[i];
        double input = activate(state, 0,
                                gate_sum(state, from_input, 0, i) +
                                    optional(state, PEEPHOLES, peephole) * cell);
        double forget =
            state->job->attributes->couple_gates
                ? 1 - input
                : activate(state, 0,
                           gate_sum(state, from_input, 2, i) +
                               optional(state, PEEPHOLES, peephole + 2 * hidden) * cell);
        cell = forget * cell + input * activate(state, 1, gate_sum(state, from_input, 3, i));
        double output = activate(state, 0,
                                 gate_sum(state, from_input, 1, i) +
                                     optional(state, PEEPHOLES, peephole + hidden) * cell);
        state->cell[i] = (float)cell;
        state->hidden[i] = (float)(output * apply(state, 2, cell));
    }
}

// The gates are update, reset, candidate. `cell` is working room.
static void gru_step(const cell_state *state, const float *from_input) {
    int64_t hidden = state->size.hidden;
    bool reset_last = state->job->attributes->linear_before_reset;
    multiply_state(state, state->hidden, 0, reset_last ? 3 : 2);
    for (int64_t i = 0; i < hidden; i++) {
        float reset = (float)activate(state, 0, gate_sum(state, from_input, 1, i));
        if (reset_last)
            state->from_state[2 * hidden + i] *= reset;
        else
            state->cell[i] = reset * state->hidden[i];
    }
    if (!reset_last)
        multiply_state(state, state->cell, 2, 1);
    for (int64_t i = 0; i < hidden; i++) {
        double update = activate(state, 0, gate_sum(state, from_input, 0, i));
        double candidate = activate(state, 1, gate_sum(state, from_input, 2, i));
        state->hidden[i] = (float)((1 - update) * candidate + update * state->hidden[i]);
    }
}

static void rnn_step(const cell_state *state, const float *from_input) {
    multiply_state(state, state->hidden, 0, 1);
    for (int64_t i = 0; i < state->size.hidden; i++)
        state->hidden[i] = (float)activate(state, 0, gate_sum(state, from_input, 0, i));
}

static void store_vector(const cell_state *state, int output, int64_t row, const float *vector) {
    const rt_call *call = state->job->call;
    for (int64_t i = 0; output < call->node->output_count && i < state->size.hidden; i++)
        rt_set_real(&call->outputs[output], row * state->size.hidden + i, vector[i]);
}

static bool run_sequence(const cell_state *state, int64_t item) {
    const rt_call *call = state->job->call;
    const sizes *size = &state->size;
    const rt_tensor *lengths = rt_input(call, LENGTHS);
    bool batch_first = call->node->attributes.batch_first;
    bool backward = state->direction == 1 || call->node->attributes.direction == RT_REVERSE;
    int64_t length = lengths ? rt_get_integer(lengths, item) : size->steps;
    if (length < 0 || length > size->steps)
        return rt_fail(call->error, RT_ERROR_VALUE,
                       "a sequence length must be from 0 to %lld, not %lld", (long long)size->steps,
                       (long long)length);
    int64_t state_row = batch_first ? item * size->directions + state->direction
                                    : state->direction * size->batch + item;
    for (int64_t i = 0; i < size->hidden; i++) {
        state->hidden[i] = (float)optional(state, INITIAL_HIDDEN, state_row * size->hidden + i);
        state->cell[i] = (float)optional(state, INITIAL_CELL, state_row * size->hidden + i);
    }
    for (int64_t done = 0; done < length; done++) {
        int64_t frame = backward ? length - 1 - done : done;
        int64_t row = batch_first ? item * size->steps + frame : frame * size->batch + item;
        const float *from_input = state->from_inputs + row * size->gates * size->hidden;
        (size->gates == 4 ? lstm_step : size->gates == 3 ? gru_step : rnn_step)(state, from_input);
        store_vector(state, 0,
                     batch_first ? row * size->directions + state->direction
                                 : frame * size->directions * size->batch + state_row,
                     state->hidden);
    }
    if (length > 0) { // an empty sequence leaves zeros, as in ONNX Runtime
        store_vector(state, 1, state_row, state->hidden);
        store_vector(state, 2, state_row, state->cell);
    }
    return true;
}

static void multiply_inputs(const cell_state *state, const float *x, const float *weights) {
    const sizes *size = &state->size;
    int64_t rows = size->gates * size->hidden;
    for (int64_t i = 0; i < size->steps * size->batch * rows; i++)
        state->from_inputs[i] =
            (float)optional(state, BIAS, 2 * state->direction * rows + i % rows);
    rt_multiply(state->job, &(rt_gemm){.m = size->steps * size->batch,
                                       .n = rows,
                                       .k = size->width,
                                       .a = x,
                                       .a_stride = size->width,
                                       .b = weights + state->direction * rows * size->width,
                                       .b_stride = size->width,
                                       .transpose_b = true,
                                       .c = state->from_inputs,
                                       .c_stride = rows,
                                       .accumulate = true});
}

bool rt_recurrent_kernel(rt_job *job) {
    const rt_call *call = job->call;
    sizes size = sizes_of(call);
    int64_t rows = size.gates * size.hidden;
    const float *x = rt_floats(job, call->inputs[INPUT]);
    const float *weights = rt_floats(job, call->inputs[WEIGHTS]);
    const float *recurrence = rt_floats(job, call->inputs[RECURRENCE]);
    float *room =
        rt_scratch(job, (size.steps * size.batch + 1) * rows + 2 * size.hidden, sizeof(float));
    if (!x || !weights || !recurrence || !room)
        return false;
    for (int i = 0; i < call->node->output_count; i++)
        memset(call->outputs[i].data, 0, (size_t)rt_bytes(&call->outputs[i]));
    cell_state state = {.job = job,
                        .size = size,
                        .hidden = room,
                        .cell = room + size.hidden,
                        .from_state = room + 2 * size.hidden,
                        .from_inputs = room + 2 * size.hidden + rows};
    for (; state.direction < size.directions; state.direction++) {
        state.recurrence = recurrence + state.direction * rows * size.hidden;
        multiply_inputs(&state, x, weights);
        for (int64_t item = 0; item < size.batch; item++)
            if (!run_sequence(&state, item))
                return false;
    }
    return true;
}
