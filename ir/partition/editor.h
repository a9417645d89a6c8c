// Copies the partitioner's graph node by node, and lets a pass put other nodes in place of some.
// What it leaves is an ordinary float graph, so any of it can still run on the host.
#pragma once

#include "ir/graph/builder.h"
#include "ir/partition/support.h"

typedef struct {
    placing *state; // its graph and its uses stay as they were until the pass ends
    graph_builder builder;
    const rt_node *node; // the one being copied
    int *origins;        // for new nodes: that one's, and those of the nodes that they replace too
    int origin_count;
    bool for_host; // new nodes have no origin, and stay on the host
} editor;

// False if it has added nothing that takes the node's place. Whatever nothing reads is dropped.
typedef bool edit_pass(editor *edit, void *context);

void edit_graph(placing *state, edit_pass *pass, void *context);

static inline rt_tensor edit_tensor(const editor *edit, int value) {
    return *graph_tensor(edit->builder.graph, value);
}

// The node that makes a value of the old graph. NULL if there is none, or if it has been sent to
// the host.
const rt_node *edit_producer(const editor *edit, int value);

// False unless the value is a constant of one element.
bool edit_scalar(const editor *edit, int value, double *number);

void edit_replaces(editor *edit, const rt_node *node);

// Yields the node's last output. Those before it have the numbers before that.
int edit_add(editor *edit, rt_op op, rt_attributes attributes, int outputs, int count, int *inputs);
#define EDIT(edit, op, attributes, ...)                                                            \
    edit_add(edit, op, attributes, 1, sizeof((int[]){__VA_ARGS__}) / sizeof(int),                  \
             (int[]){__VA_ARGS__})

// A node of the old graph under its own name, with another value for one of its inputs.
int edit_again(editor *edit, const rt_node *node, int input, int value);

int edit_binary(editor *edit, rt_binary function, int a, int b);
int edit_number(editor *edit, double number);
int edit_reshape(editor *edit, int value, rt_tensor shape);

// Makes the value one of the old graph's. It yields true, for the pass to return.
bool edit_finish_as(editor *edit, int value, int output);

// The same for the output of the node being copied.
static inline bool edit_finish(editor *edit, int value) {
    return edit_finish_as(edit, value, edit->node->outputs[0]);
}
