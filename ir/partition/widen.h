// Products in double width, on a core that has only one.
//
// The host cuts the input into a high part and a low part, and the weights are cut likewise. The
// product of the high parts is taken twice: once rounded as usual, and once less that first result,
// which leaves the digits that rounding lost. The host adds those two to the two cross products.
// That makes four layers, and about 24 bits from a 16-bit core or 14 from an 8-bit one.
#pragma once

#include "ir/graph/model.h"
#include "ir/partition/placement.h"

// A convolution or a matrix product of floats, by constant weights.
bool can_widen(const rt_graph *graph, const rt_node *node);

// A copy of the graph with the repairs' wide products written out. The nodes that it adds for the
// host have no origin.
const rt_graph *widen_products(arena *pool, const rt_graph *source,
                               const partition_options *options);
