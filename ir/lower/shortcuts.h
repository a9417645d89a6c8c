// Changes to the rewritten graph that save layers, before any is made.
#pragma once

#include "ir/lower/state.h"

// Needs `exported`, and leaves `uses` true of the graph that results.
void take_shortcuts(lowering *work);
