// How much the host has to do in one inference.
#pragma once

#include "ir/layers/layer.h"
#include "runtime/graph/graph.h"

enum {
    OPERATIONS_IN_A_CONVERSION = 4, // of one element that crosses
    // At most this part of a model's MACs goes to the host to save round trips.
    SPARED_MACS_DIVISOR = 200,
    // And at most this part for accuracy, unless the user sets a goal.
    MOVABLE_MACS_DIVISOR = 3,
};

// A size that is known only at run time counts as 1, a Loop as one trip, and an If as its heavier
// branch.
typedef struct {
    // Of its nodes: one for each MAC or plain operation on an element, and more for functions.
    int64_t operations;
    int64_t crossing_values, crossing_bytes; // between it and the core, in both directions
} host_work;

host_work measure_host_work(const rt_graph *host, const layer_program *program,
                            int activation_bits);

// A guess: a board's processor does about one such operation in each clock of the core.
bool host_work_dominates(const host_work *work, int64_t core_cycles);
