// Memory that is released all at once. One arena owns a compilation.
#pragma once

#include <stdarg.h>
#include <stddef.h>

typedef struct arena_block arena_block;

// Ready for use when zeroed.
typedef struct {
    arena_block *blocks;
    char *next;
    size_t left;
} arena;

// Zeroed and aligned for any type. If memory runs out, the call is abandoned: see base/guard.h.
void *arena_alloc(arena *pool, size_t count, size_t item_bytes);
void *arena_copy(arena *pool, const void *items, size_t count, size_t item_bytes);
char *arena_format(arena *pool, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(arena *pool, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void arena_release(arena *pool);

// Room for one more item in an array of `count` items that only this function has allocated.
void *arena_grow(arena *pool, void *items, size_t count, size_t item_bytes);

#define ARENA_NEW(pool, type, count) ((type *)arena_alloc(pool, (size_t)(count), sizeof(type)))

// Appends a zeroed item to a pointer-and-count pair, and yields its address. Items may move.
#define ARENA_PUSH(pool, items, count)                                                             \
    ((items) = arena_grow(pool, items, (size_t)(count), sizeof *(items)), &(items)[(count)++])
