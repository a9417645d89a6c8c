#include "codegen/tiled/tasks/ring.h"

#include "base/numbers.h"

#include <assert.h>
#include <string.h>

// Bounds the search where tiles are tiny. A miss only costs a load.
enum { MOST_SEARCHED = 512 };

void ring_forget(ring *buffer) {
    buffer->first_visible = buffer->count;
}

ring_entry *ring_find(const ring *buffer, const ring_key *key) {
    int64_t first =
        max64(max64(buffer->oldest, buffer->first_visible), buffer->count - MOST_SEARCHED);
    for (int i = buffer->count - 1; i >= first; i--)
        if (memcmp(&buffer->entries[i].key, key, sizeof *key) == 0)
            return &buffer->entries[i];
    return NULL;
}

ring_entry *ring_add(arena *pool, ring *buffer, const ring_key *key) {
    ring_entry *entry = ARENA_PUSH(pool, buffer->entries, buffer->count);
    *entry = (ring_entry){.key = *key, .place = buffer->next_place};
    return entry;
}

int64_t ring_extend(ring *buffer, int64_t size) {
    buffer->next_place += size;
    assert(buffer->next_place - buffer->entries[buffer->count - 1].place <= buffer->capacity);
    while (buffer->entries[buffer->oldest].place < buffer->next_place - buffer->capacity)
        buffer->free_after =
            max64(buffer->free_after, buffer->entries[buffer->oldest++].used_until);
    return buffer->free_after;
}
