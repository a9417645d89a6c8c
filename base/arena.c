#include "base/arena.h"

#include "base/guard.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>

// The first block is small, since many arenas hold only a few strings.
enum { FIRST_BLOCK_BYTES = 1 << 12, BLOCK_BYTES = 1 << 16, FIRST_CAPACITY = 4 };

struct arena_block {
    arena_block *older;
    max_align_t bytes[];
};

static char *add_block(arena *pool, size_t bytes) {
    arena_block *block = guard_allocate(sizeof *block + bytes, true);
    if (!block)
        guard_out_of_memory();
    block->older = pool->blocks;
    pool->blocks = block;
    return (char *)block->bytes;
}

void *arena_alloc(arena *pool, size_t count, size_t item_bytes) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > (size_t)-1 / 2)
        guard_out_of_memory();
    if (bytes > BLOCK_BYTES / 4)
        return add_block(pool, bytes);
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!pool->next || bytes > pool->left) {
        pool->left = pool->next || bytes > FIRST_BLOCK_BYTES ? BLOCK_BYTES : FIRST_BLOCK_BYTES;
        pool->next = add_block(pool, pool->left);
    }
    char *start = pool->next;
    pool->next += bytes;
    pool->left -= bytes;
    return start;
}

void *arena_copy(arena *pool, const void *items, size_t count, size_t item_bytes) {
    void *copy = arena_alloc(pool, count, item_bytes);
    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

void *arena_grow(arena *pool, void *items, size_t count, size_t item_bytes) {
    // The capacity is never stored: it is the next power of two.
    if (count == 0)
        return arena_alloc(pool, FIRST_CAPACITY, item_bytes);
    if (count >= FIRST_CAPACITY && (count & (count - 1)) == 0)
        return memcpy(arena_alloc(pool, 2 * count, item_bytes), items, count * item_bytes);
    memset((char *)items + count * item_bytes, 0, item_bytes);
    return items;
}

char *arena_vformat(arena *pool, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *string = arena_alloc(pool, bytes, 1);
    vsnprintf(string, bytes, format, arguments);
    return string;
}

char *arena_format(arena *pool, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vformat(pool, format, arguments);
    va_end(arguments);
    return string;
}

void arena_release(arena *pool) {
    while (pool->blocks) {
        arena_block *older = pool->blocks->older;
        guard_free(pool->blocks);
        pool->blocks = older;
    }
    *pool = (arena){0};
}
