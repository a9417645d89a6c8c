// Restates nodes that the core cannot run as they stand, in terms of those that it can.
#pragma once

#include "ir/partition/placing.h"

// Changes `state->graph`, whose values keep their numbers. It comes before any node is placed.
void restate_for_core(placing *state);
