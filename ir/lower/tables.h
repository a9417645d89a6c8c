// Finds nodes that together are a function of one value, and so one table.
#pragma once

#include "ir/lower/draft.h"

// Nodes that together are a function of one value.
typedef struct {
    int nodes[64];
    int count; // 0 if there is no such function
    bool branches, curved;
} pointwise_region;

// The largest that includes `head` or, if that is NULL, every reader of the value.
pointwise_region find_pointwise_region(const lowering *work, int value, const rt_node *head);
void fuse_table(lowering *work, draft *next, int value, const pointwise_region *region);
