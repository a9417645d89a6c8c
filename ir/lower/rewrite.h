// Restates the accelerator's nodes in terms of simpler ones, which fusion then puts together again.
#pragma once

#include "ir/lower/state.h"

// Fills `graph` and `segments`, in terms of the fewer operators that lowering knows.
void rewrite_for_lowering(lowering *work);
