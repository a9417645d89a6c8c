// Groups the accelerator's nodes into as few segments as their dependences allow.
//
// Nodes run in stages, each as early as it can: even stages on the host, odd ones on the
// accelerator. A region is a connected set of accelerator nodes within a stage.
#pragma once

#include "ir/partition/placing.h"

// Sends work that is not worth a round trip to the host too, and groups the rest into segments.
void form_segments(placing *state);
