#include "codegen/stream/model/adders.h"

#include "base/numbers.h"

#include <stdlib.h>

// The search for common pairs is quadratic, so a large matrix is searched a few inputs at a time.
enum { MOST_PAIRS = 300000, TABLE_SLOTS = 1 << 20, NODE_BITS = 24, SHIFT_BIAS = 64 };

// sign * 2^shift times the sum that a node stands for.
typedef struct {
    int node, shift, sign;
} term;

typedef struct {
    term *terms;
    int count;
} term_list;

// Two terms, whatever their common shift and sign.
typedef struct {
    uint64_t key;
    int uses, merit;
} pair;

typedef struct {
    arena *pool;
    adder_graph *graph;
    int outputs;
    term_list *lists; // of the inputs under search
    pair *table, *found;
} search;

static int lowest_digit(int64_t odd) {
    return 2 - (int)(odd & 3);
}

int signed_digits(int64_t weight) {
    int count = 0;
    for (; weight; weight /= 2) {
        count += (int)(weight & 1);
        weight -= weight & 1 ? lowest_digit(weight) : 0;
    }
    return count;
}

static term add_node(search *work, term first, term second, bool wants_positive) {
    if (first.shift > second.shift)
        return add_node(work, second, first, wants_positive);
    const adder_node *nodes = work->graph->nodes;
    const term terms[2] = {first, second};
    const int shift = second.shift - first.shift;
    const int signs[2] = {first.sign * nodes[first.node].sign,
                          second.sign * nodes[second.node].sign};
    // Inverted bits that overlap nothing cost an inverter each.
    const int above = shift + nodes[second.node].bits - nodes[first.node].bits;
    const bool inverts_first = shift < above;
    adder_node sum = {.sign = wants_positive && signs[0] != signs[1] ? 1 : signs[inverts_first]};
    for (int i = 0; i < 2; i++) {
        const adder_node *node = &nodes[terms[i].node];
        const bool inverted = signs[i] != sum.sign;
        const int64_t whole = INT64_C(1) << node->bits, weight = INT64_C(1) << (i * shift);
        sum.operands[i] = (adder_operand){terms[i].node, i * shift, inverted};
        sum.low += weight * (inverted ? whole - node->high : node->low);
        sum.high += weight * (inverted ? whole - node->low : node->high);
        sum.offset += weight * (terms[i].sign * node->offset + (inverted ? signs[i] * whole : 0));
        sum.level = (int)max64(sum.level, node->level + 1);
    }
    sum.bits = unsigned_bits(sum.high);
    *ARENA_PUSH(work->pool, work->graph->nodes, work->graph->node_count) = sum;
    work->graph->levels = (int)max64(work->graph->levels, sum.level);
    return (term){work->graph->node_count - 1, first.shift, 1};
}

static uint64_t key_of(term a, term b) {
    if (a.node > b.node || (a.node == b.node && a.shift > b.shift))
        return key_of(b, a);
    return ((uint64_t)a.node << NODE_BITS | (uint64_t)b.node) << 8 |
           (uint64_t)(b.shift - a.shift + SHIFT_BIAS) << 1 | (a.sign != b.sign);
}

static void terms_of(uint64_t key, term *a, term *b) {
    const int shift = (int)(key >> 1 & 127) - SHIFT_BIAS;
    *a = (term){(int)(key >> (NODE_BITS + 8)), shift < 0 ? -shift : 0, 1};
    *b = (term){(int)(key >> 8 & ((1 << NODE_BITS) - 1)), shift < 0 ? 0 : shift, key & 1 ? -1 : 1};
}

static int by_worth(const void *left, const void *right) {
    const pair *a = left, *b = right;
    return a->uses != b->uses     ? b->uses - a->uses
           : a->merit != b->merit ? b->merit - a->merit
                                  : (a->key > b->key) - (a->key < b->key);
}

// Operands that overlap most save most. Those of unlike levels would deepen the graph.
static int merit_of(const adder_node *nodes, uint64_t key) {
    term a, b;
    terms_of(key, &a, &b);
    const int64_t overlap =
        min64(a.shift + nodes[a.node].bits, b.shift + nodes[b.node].bits) - max64(a.shift, b.shift);
    return (int)overlap - 4 * abs(nodes[a.node].level - nodes[b.node].level);
}

// The pairs that come at least twice, best first.
static int count_pairs(search *work) {
    const adder_node *nodes = work->graph->nodes;
    int distinct = 0, count = 0;
    for (const term_list *list = work->lists; list < work->lists + work->outputs; list++)
        for (const term *a = list->terms; a < list->terms + list->count; a++)
            for (const term *b = list->terms; b < a && distinct < MOST_PAIRS; b++) {
                if (abs(nodes[a->node].level - nodes[b->node].level) > 1)
                    continue;
                const uint64_t key = key_of(*a, *b);
                uint64_t slot = key * 0x9e3779b97f4a7c15U >> 44;
                while (work->table[slot].uses && work->table[slot].key != key)
                    slot = (slot + 1) % TABLE_SLOTS;
                if (work->table[slot].uses++ == 0)
                    work->found[distinct++].key = slot;
                work->table[slot].key = key;
            }
    for (int i = 0; i < distinct; i++) {
        pair *entry = &work->table[work->found[i].key];
        if (entry->uses > 1)
            work->found[count++] = (pair){entry->key, entry->uses, merit_of(nodes, entry->key)};
        entry->uses = 0;
    }
    qsort(work->found, (size_t)count, sizeof(pair), by_worth);
    return count;
}

// Counts where the pair comes and, if `shared` is not NULL, puts that term in its place.
static int replace_pair(const search *work, term a, term b, const term *shared) {
    int uses = 0;
    for (term_list *list = work->lists; list < work->lists + work->outputs; list++)
        for (int i = 0; i < list->count; i++)
            for (int k = 0; k < list->count && list->terms[i].node == a.node; k++) {
                term *first = &list->terms[i];
                const term second = list->terms[k];
                if (second.node != b.node || second.sign != first->sign * b.sign ||
                    second.shift - first->shift != b.shift - a.shift)
                    continue;
                uses++;
                if (!shared)
                    continue;
                *first = (term){shared->node, first->shift - a.shift, first->sign};
                list->terms[k] = list->terms[--list->count];
                i = 0;
                k = -1;
            }
    return uses;
}

// Each round takes the pairs that are still nearly as common as the best was.
static void share_pairs(search *work) {
    for (int count; (count = count_pairs(work)) > 0;) {
        const int least = (int)max64(2, work->found->uses - work->found->uses / 8);
        for (const pair *next = work->found; next < work->found + count && next->uses >= least;
             next++) {
            term a, b;
            terms_of(next->key, &a, &b);
            if (replace_pair(work, a, b, NULL) < least)
                continue;
            const term shared = add_node(work, a, b, false);
            replace_pair(work, a, b, &shared);
        }
    }
}

// Terms of one sign add with no inverter. `sign` is the one that is wanted, or 0.
static bool comes_first(const adder_node *nodes, term a, term b, int sign) {
    const adder_node *x = &nodes[a.node], *y = &nodes[b.node];
    if (x->level != y->level)
        return x->level < y->level;
    if (sign && a.sign * x->sign != b.sign * y->sign)
        return a.sign * x->sign == sign;
    return x->high << a.shift < y->high << b.shift;
}

static term take_first(const search *work, term_list *list, int sign) {
    int best = 0;
    for (int i = 1; i < list->count; i++)
        best = comes_first(work->graph->nodes, list->terms[i], list->terms[best], sign) ? i : best;
    const term taken = list->terms[best];
    list->terms[best] = list->terms[--list->count];
    return taken;
}

// The shallowest and smallest first, which keeps the tree low and its adders narrow.
static adder_output sum_terms(search *work, term_list *list) {
    if (list->count == 0)
        return (adder_output){.operand.node = -1};
    while (list->count > 1) {
        const term a = take_first(work, list, 0);
        const term b = take_first(work, list, a.sign * work->graph->nodes[a.node].sign);
        const term sum = add_node(work, a, b, list->count == 0);
        list->terms[list->count++] = sum;
    }
    const term last = list->terms[0];
    const adder_node *node = &work->graph->nodes[last.node];
    const bool inverted = last.sign * node->sign < 0;
    const int64_t ones = inverted ? (INT64_C(1) << node->bits) - 1 : 0;
    return (adder_output){{last.node, last.shift, inverted},
                          (last.sign * node->offset - ones) * (INT64_C(1) << last.shift)};
}

// Yields how many pairs the list has gained.
static int64_t add_digits(arena *pool, term_list *list, int input, int64_t weight) {
    int64_t pairs = 0;
    for (int shift = 0; weight; weight /= 2, shift++) {
        if (!(weight & 1))
            continue;
        pairs += list->count;
        *ARENA_PUSH(pool, list->terms, list->count) = (term){input, shift, lowest_digit(weight)};
        weight -= lowest_digit(weight);
    }
    return pairs;
}

adder_graph *adder_graph_build(arena *pool, const int16_t *weights, int outputs, int inputs,
                               int64_t top) {
    arena scratch = {0};
    adder_graph *graph = ARENA_NEW(pool, adder_graph, 1);
    search work = {pool,
                   graph,
                   outputs,
                   ARENA_NEW(&scratch, term_list, outputs),
                   ARENA_NEW(&scratch, pair, TABLE_SLOTS),
                   ARENA_NEW(&scratch, pair, MOST_PAIRS)};
    term_list *rest = ARENA_NEW(&scratch, term_list, outputs);
    for (; graph->input_count < inputs; graph->input_count++)
        *ARENA_PUSH(pool, graph->nodes, graph->node_count) =
            (adder_node){.high = top, .bits = unsigned_bits(top), .sign = 1};
    for (int input = 0; input < inputs;) {
        for (int64_t pairs = 0; input < inputs && pairs < MOST_PAIRS * 3 / 4; input++)
            for (int64_t i = 0; i < outputs; i++)
                pairs += add_digits(&scratch, &work.lists[i], input, weights[i * inputs + input]);
        share_pairs(&work);
        for (int i = 0; i < outputs; i++) {
            for (int k = 0; k < work.lists[i].count; k++)
                *ARENA_PUSH(&scratch, rest[i].terms, rest[i].count) = work.lists[i].terms[k];
            work.lists[i] = (term_list){0};
        }
    }
    graph->outputs = ARENA_NEW(pool, adder_output, outputs);
    for (int i = 0; i < outputs; i++)
        graph->outputs[i] = sum_terms(&work, &rest[i]);
    arena_release(&scratch);
    return graph;
}
