// When two branches meet with different sizes, the fault lies upstream. This walks back along both
// to where they parted, and says what each node did to the size.
#pragma once

#include "frontend/import.h"

// Lines that trace a Concat's or a broadcast's unequal sizes back to their cause, or "".
const char *explain_mismatch(arena *pool, const ir_model *model, const rt_graph *graph,
                             const rt_node *failed);
