// The compiler's record of one circular on-chip buffer: what is in it, and which tile must finish
// before a stretch of it may be overwritten.
#pragma once

#include "base/arena.h"

#include <stdint.h>

typedef struct {
    int64_t words[4];
} ring_key;

typedef struct {
    ring_key key;
    int64_t place;      // counts on without wrapping; the core ignores the upper bits
    int64_t loaded_by;  // how many of its queue's descriptors must finish for it to be there
    int64_t used_until; // how many COMPUTE descriptors must finish for it to be free
} ring_entry;

// A copy of this struct is a snapshot, good until an entry older than the copy is used again.
typedef struct {
    int64_t capacity, next_place;
    ring_entry *entries;
    int count;
    int oldest;        // the first entry that has not been overwritten
    int first_visible; // to ring_find
    int64_t free_after;
} ring;

// Keys need only be unique between one call of this and the next.
void ring_forget(ring *buffer);

ring_entry *ring_find(const ring *buffer, const ring_key *key);

// Starts an entry at the next free place, with no room yet. It moves when another is added.
ring_entry *ring_add(arena *pool, ring *buffer, const ring_key *key);

// Gives the newest entry more room, and returns how many COMPUTE descriptors a load must wait for.
int64_t ring_extend(ring *buffer, int64_t size);
