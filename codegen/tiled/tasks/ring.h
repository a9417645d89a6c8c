// What one circular memory on chip holds, so that what is still there is not loaded again.
#pragma once

#include "codegen/tiled/tasks/graph.h"

enum { KEY_ADDRESS, KEY_ROWS, KEY_COLUMNS, KEY_CHANNELS, KEY_LAYER, KEY_WORDS };

typedef struct {
    int64_t words[KEY_WORDS];
} ring_key;

typedef struct {
    ring_key key;
    region held;
} ring_entry;

// A copy of this struct is a snapshot to go back to.
typedef struct {
    space in;
    int64_t capacity, next_place;
    ring_entry *entries;
    int count;
    int first_visible; // to ring_find
} ring;

ring ring_start(const core_config *core, space in);

// Keys need only be unique between one call of this and the next.
void ring_forget(ring *memory);

// Empty if the key's data was never there, or has been overwritten.
region ring_find(const ring *memory, const ring_key *key);

// The key of what ends at `next_place`, or NULL if that is forgotten.
const ring_key *ring_newest(const ring *memory);

// Takes the next `size` places.
region ring_add(arena *pool, ring *memory, const ring_key *key, int64_t size);
