// State that stays on the device. Each has one buffer, which its segment reads and then replaces.
// That buffer is both an input and an output of the segment, so a model of the network that passes
// the state through the host, as any may, gets the same integers back.
#pragma once

#include "ir/lower/state.h"

// Finds the states that only one segment reads, and that it makes, and marks their nodes.
void find_carried_states(lowering *work);

// At the start and at the very end of a segment.
void place_carried_states(lowering *work);
void store_carried_states(lowering *work);
