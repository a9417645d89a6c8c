#include "quant/accuracy/fingerprint.h"

#include "base/numbers.h"
#include "runtime/graph/words.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    rt_value *items;
    int count;
} constant_list;

static void list_constants(arena *pool, const rt_graph *graph, constant_list *list) {
    for (int v = 0; v < graph->value_count; v++)
        if (graph->values[v].tensor.data)
            *ARENA_PUSH(pool, list->items, list->count) = graph->values[v];
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (int i = 0; i < COUNT_OF(node->bodies); i++)
            if (node->bodies[i])
                list_constants(pool, node->bodies[i], list);
}

static uint64_t checksum_of_bytes(const void *bytes, size_t length) {
    uint64_t last_word = 0;
    size_t rest = length % RT_WORD_BYTES;
    memcpy(&last_word, (const char *)bytes + length - rest, rest);
    return rt_checksum_add(rt_checksum(bytes, length), last_word);
}

static uint64_t label_of(const rt_value *constant) {
    uint64_t sum = checksum_of_bytes(constant->name, strlen(constant->name));
    sum = rt_checksum_add(sum, constant->tensor.type);
    for (int axis = 0; axis < constant->tensor.rank; axis++)
        sum = rt_checksum_add(sum, (uint64_t)constant->tensor.dims[axis]);
    return sum;
}

static uint64_t contents_of(const rt_value *constant) {
    return checksum_of_bytes(constant->tensor.data, (size_t)rt_bytes(&constant->tensor));
}

static int compare_sums(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

fingerprint fingerprint_of(arena *pool, const rt_graph *graph) {
    constant_list constants = {0};
    list_constants(pool, graph, &constants);
    fingerprint print = {.labels = ARENA_NEW(pool, uint64_t, constants.count),
                         .contents = ARENA_NEW(pool, uint64_t, constants.count),
                         .count = constants.count};
    for (int i = 0; i < constants.count; i++) {
        print.labels[i] = label_of(&constants.items[i]);
        print.contents[i] = contents_of(&constants.items[i]);
    }
    qsort(print.labels, (size_t)print.count, sizeof(uint64_t), compare_sums);
    qsort(print.contents, (size_t)print.count, sizeof(uint64_t), compare_sums);
    return print;
}

static bool lists(const uint64_t *sums, int count, uint64_t sum) {
    return bsearch(&sum, sums, (size_t)count, sizeof sum, compare_sums) != NULL;
}

const char *fingerprint_find_change(const fingerprint *known, const rt_graph *graph) {
    arena scratch = {0};
    constant_list constants = {0};
    list_constants(&scratch, graph, &constants);
    const char *changed = NULL;
    for (int i = 0; i < constants.count && !changed; i++)
        if (lists(known->labels, known->count, label_of(&constants.items[i])) &&
            !lists(known->contents, known->count, contents_of(&constants.items[i])))
            changed = constants.items[i].name;
    arena_release(&scratch);
    return changed;
}
