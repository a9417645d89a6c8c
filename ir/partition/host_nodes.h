// Which nodes stay on the host, for their own sake or because of what their values are used for.
#pragma once

#include "ir/partition/placing.h"

// Fills `row_source`, and gives a reason to each node that cannot or should not be accelerated.
void find_host_nodes(placing *state);
