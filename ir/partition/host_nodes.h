// Which nodes stay on the host, for their own sake or because of what their values are used for.
#pragma once

#include "ir/partition/placing.h"

// Fills `row_source`, and gives a reason to each node that cannot or should not be accelerated.
void find_host_nodes(placing *state);

// Why the user or a repair has put a node on the host, or NULL.
const char *chosen_host_reason(const placing *state, const rt_node *node);

// These give some of their input's values unchanged, so they may as well work on integers.
bool selects_values(const rt_node *node);
