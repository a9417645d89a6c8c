// What the accelerator needs of an LSTM, a GRU or an RNN.
#pragma once

#include "ir/partition/placing.h"

enum {
    RECURRENT_INPUT,
    RECURRENT_WEIGHTS,
    RECURRENT_RECURRENCE,
    RECURRENT_BIAS,
    RECURRENT_LENGTHS,
    RECURRENT_HIDDEN,
    RECURRENT_CELL,
    RECURRENT_PEEPHOLES
};

static inline bool is_recurrent(rt_op op) {
    return op == RT_OP_LSTM || op == RT_OP_GRU || op == RT_OP_RNN;
}

// NULL if the accelerator can run the node; else why not.
const char *recurrence_refusal(const placing *state, const rt_node *node);
