// The runtime allocates nothing itself: all its memory comes from its caller, through this.
#pragma once

#include <stddef.h>

enum { RT_ALIGNMENT = 16 };

typedef struct {
    // Aligned for any type and not zeroed, or NULL when memory has run out. `bytes` is never 0.
    void *(*allocate)(void *state, size_t bytes);
    void (*release)(void *state, void *block); // NULL for an arena; `block` is never NULL
    void *state;
} rt_allocator;

typedef struct rt_heap_block rt_heap_block;

// A first-fit heap in one block of the caller's. Its layout is the same on 32 and 64 bits.
typedef struct {
    unsigned char *base;
    size_t capacity_bytes;
    size_t top_bytes;  // everything from here on is free
    size_t peak_bytes; // the smallest capacity that would have served every request so far
    rt_heap_block *free_list;
} rt_heap;

// Up to RT_ALIGNMENT - 1 bytes of an unaligned block go unused. Starting again frees everything.
void rt_heap_start(rt_heap *heap, void *memory, size_t bytes);
rt_allocator rt_heap_allocator(rt_heap *heap);
