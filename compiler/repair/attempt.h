// One try at placing and quantizing a model, in memory of its own and with no messages.
#pragma once

#include "compiler/stages/compilation.h"

typedef struct {
    arena pool;
    diag log;
    compilation job;
    double grade_db; // -INFINITY if it could not be compiled
} attempt;

// `start` has passed stage_custom, and is not changed. The attempt is freed by attempt_discard.
attempt *attempt_run(const compilation *start, const node_repair *repairs);
// The same for a job that has been through stage_analyse, which the attempt borrows from.
attempt *attempt_of(const compilation *job);
void attempt_discard(attempt *tried); // NULL is allowed
