#include "ir/lower/tables.h"

#include "ir/layers/pointwise.h"
#include "ir/lower/draft.h"

// Member 0 is the function's argument. Each other is a node's output, and its bit stands for both.
typedef struct {
    int value, node;
    uint64_t ancestors; // itself included
    uint64_t readers;
    int uses; // by members
} member;

typedef struct {
    const lowering *work;
    member members[POINTWISE_MOST_OPERATIONS + 1];
    int count;
} search;

static int member_of(const search *found, int value) {
    for (int i = 0; i < found->count; i++)
        if (found->members[i].value == value)
            return i;
    return POINTWISE_CONSTANT;
}

static bool can_join(const search *found, int index) {
    const lowering *work = found->work;
    const rt_node *node = &work->graph.nodes[index];
    if ((node->op != RT_OP_UNARY && node->op != RT_OP_BINARY) || work->absorbed[index] ||
        node < work->node || work->segments[index] != work->segment)
        return false;
    for (int i = 0; i < node->input_count; i++) {
        const rt_tensor *input = shape_of(work, node->inputs[i]);
        if (member_of(found, node->inputs[i]) == POINTWISE_CONSTANT &&
            !(input->data && rt_elements(input) == 1))
            return false;
    }
    return node == work->node ||
           rt_same_shape(shape_of(work, node->outputs[0]), shape_of(work, found->members[0].value));
}

// The earliest node after the last member's that needs only members, or NO_NODE.
static int next_member(const search *found) {
    enum { MOST_READERS = 16 };
    const int after = found->members[found->count - 1].node;
    int earliest = NO_NODE;
    for (int i = 0; i < found->count; i++) {
        const value_uses *uses = &found->work->uses[found->members[i].value];
        for (int r = 0; r < uses->reader_count && r < MOST_READERS; r++) {
            const int reader = uses->readers[r];
            if (reader > after && (earliest == NO_NODE || reader < earliest) &&
                can_join(found, reader))
                earliest = reader;
        }
    }
    return earliest;
}

static void add_member(search *found, int index) {
    const rt_node *node = &found->work->graph.nodes[index];
    const uint64_t bit = UINT64_C(1) << found->count;
    member added = {.value = node->outputs[0], .node = index, .ancestors = bit};
    for (int i = 0; i < node->input_count; i++) {
        const int source = member_of(found, node->inputs[i]);
        if (source == POINTWISE_CONSTANT)
            continue;
        added.ancestors |= found->members[source].ancestors;
        found->members[source].readers |= bit;
        found->members[source].uses++;
    }
    found->members[found->count++] = added;
}

// Whether nothing but the function that ends at `last` needs the values along the way.
static bool is_closed(const search *found, int last, bool keeps_argument) {
    const uint64_t inside = found->members[last].ancestors;
    for (int i = keeps_argument ? 1 : 0; i < last; i++) {
        const member *current = &found->members[i];
        if ((inside >> i & 1) &&
            (current->readers & ~inside || found->work->values[current->value].exported ||
             current->uses < found->work->uses[current->value].reader_count))
            return false;
    }
    return !keeps_argument || (inside & 2);
}

static bool is_curved(const rt_node *node) {
    const int64_t function = node->attributes.function;
    if (node->op == RT_OP_BINARY)
        return function == RT_BINARY_DIV || function == RT_BINARY_POW;
    return function >= RT_UNARY_RECIPROCAL && function != RT_UNARY_LEAKY_RELU &&
           function != RT_UNARY_HARD_SIGMOID && function != RT_UNARY_AFFINE;
}

pointwise_region find_pointwise_region(const lowering *work, int value, const rt_node *head) {
    search found = {work, {{.value = value, .node = NO_NODE, .ancestors = 1}}, 1};
    pointwise_region region = {0};
    int next = head ? (int)(head - work->graph.nodes) : next_member(&found);
    if (head && !can_join(&found, next))
        return region;
    for (; next != NO_NODE && found.count <= POINTWISE_MOST_OPERATIONS; next = next_member(&found))
        add_member(&found, next);
    int last = found.count - 1;
    while (last > 0 && !is_closed(&found, last, head != NULL))
        last--;
    int argument_uses = 0;
    for (int i = 1; i <= last; i++) {
        if (!(found.members[last].ancestors >> i & 1))
            continue;
        const rt_node *node = &work->graph.nodes[found.members[i].node];
        region.nodes[region.count++] = found.members[i].node;
        region.curved |= is_curved(node);
        argument_uses += (node->inputs[0] == value) + (node_input(node, 1) == value);
    }
    region.branches = argument_uses > 1;
    return region;
}

void fuse_table(lowering *work, draft *next, int value, const pointwise_region *region) {
    pointwise_function *function = ARENA_NEW(work->pool, pointwise_function, 1);
    search made = {work, {{.value = value}}, 1};
    for (int i = 0; i < region->count; i++) {
        const rt_node *node = &work->graph.nodes[region->nodes[i]];
        pointwise_operation operation = {node->op == RT_OP_BINARY,
                                         node->attributes.function,
                                         node->attributes.alpha,
                                         node->attributes.beta,
                                         {0}};
        for (int n = 0; n < node->input_count; n++) {
            operation.operands[n] = member_of(&made, node->inputs[n]);
            if (operation.operands[n] == POINTWISE_CONSTANT)
                operation.alpha = rt_get_real(shape_of(work, node->inputs[n]), 0);
        }
        *ARENA_PUSH(work->pool, function->operations, function->operation_count) = operation;
        made.members[made.count++].value = node->outputs[0];
        absorb(work, next, node);
    }
    next->layer.real.function = function;
}
