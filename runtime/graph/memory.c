#include "runtime/graph/memory.h"

#include <stdbool.h>
#include <stdint.h>

// Precedes every block. Free blocks are listed in address order, and none touches the top.
struct rt_heap_block {
    size_t bytes; // this header included
    rt_heap_block *next;
};

_Static_assert(sizeof(rt_heap_block) <= RT_ALIGNMENT, "a header takes one unit of alignment");

void rt_heap_start(rt_heap *heap, void *memory, size_t bytes) {
    size_t skip = (RT_ALIGNMENT - (uintptr_t)memory % RT_ALIGNMENT) % RT_ALIGNMENT;
    *heap = (rt_heap){0};
    if (memory && bytes > skip) {
        heap->base = (unsigned char *)memory + skip;
        heap->capacity_bytes = bytes - skip;
    }
}

static unsigned char *end_of(rt_heap_block *block) {
    return (unsigned char *)block + block->bytes;
}

static rt_heap_block *take_from_list(rt_heap *heap, size_t bytes) {
    rt_heap_block **link = &heap->free_list;
    while (*link && (*link)->bytes < bytes)
        link = &(*link)->next;
    rt_heap_block *block = *link;
    if (!block)
        return NULL;
    *link = block->next;
    if (block->bytes > bytes) {
        *link = (rt_heap_block *)((unsigned char *)block + bytes);
        **link = (rt_heap_block){.bytes = block->bytes - bytes, .next = block->next};
    }
    return block;
}

static rt_heap_block *take_from_top(rt_heap *heap, size_t bytes) {
    if (bytes > heap->capacity_bytes - heap->top_bytes)
        return NULL;
    rt_heap_block *block = (rt_heap_block *)(heap->base + heap->top_bytes);
    heap->top_bytes += bytes;
    if (heap->top_bytes > heap->peak_bytes)
        heap->peak_bytes = heap->top_bytes;
    return block;
}

static void *heap_allocate(void *state, size_t bytes) {
    if (bytes > SIZE_MAX - 2 * RT_ALIGNMENT)
        return NULL;
    size_t total = (bytes + 2 * RT_ALIGNMENT - 1) / RT_ALIGNMENT * RT_ALIGNMENT;
    rt_heap_block *block = take_from_list(state, total);
    if (!block)
        block = take_from_top(state, total);
    if (!block)
        return NULL;
    block->bytes = total;
    return (unsigned char *)block + RT_ALIGNMENT;
}

static void heap_release(void *state, void *memory) {
    rt_heap *heap = state;
    rt_heap_block *block = (rt_heap_block *)((unsigned char *)memory - RT_ALIGNMENT);
    rt_heap_block **link = &heap->free_list;
    while (*link && end_of(*link) < (unsigned char *)block)
        link = &(*link)->next;

    rt_heap_block *next = *link;
    if (next && next < block) {
        next->bytes += block->bytes;
        block = next;
        next = block->next;
    }
    if (next && end_of(block) == (unsigned char *)next) {
        block->bytes += next->bytes;
        next = next->next;
    }
    if (end_of(block) == heap->base + heap->top_bytes) {
        heap->top_bytes -= block->bytes;
        *link = NULL;
    } else {
        block->next = next;
        *link = block;
    }
}

rt_allocator rt_heap_allocator(rt_heap *heap) {
    return (rt_allocator){.allocate = heap_allocate, .release = heap_release, .state = heap};
}
