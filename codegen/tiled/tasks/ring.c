#include "codegen/tiled/tasks/ring.h"

#include "base/numbers.h"

#include <assert.h>
#include <string.h>

// Bounds the search where tiles are tiny. A miss only costs a load.
enum { MOST_SEARCHED = 512 };

ring ring_start(const core_config *core, space in) {
    return (ring){.in = in, .capacity = space_capacity(core, in)};
}

void ring_forget(ring *memory) {
    memory->first_visible = memory->count;
}

region ring_find(const ring *memory, const ring_key *key) {
    const int64_t first = max64(memory->first_visible, memory->count - MOST_SEARCHED);
    const int64_t oldest_place = memory->next_place - memory->capacity;
    for (int i = memory->count - 1; i >= first && memory->entries[i].held.place >= oldest_place;
         i--)
        if (memcmp(&memory->entries[i].key, key, sizeof *key) == 0)
            return memory->entries[i].held;
    return (region){0};
}

const ring_key *ring_newest(const ring *memory) {
    return memory->count > memory->first_visible ? &memory->entries[memory->count - 1].key : NULL;
}

region ring_add(arena *pool, ring *memory, const ring_key *key, int64_t size) {
    assert(size > 0 && size <= memory->capacity);
    const region held = {memory->in, (int32_t)size, memory->next_place};
    *ARENA_PUSH(pool, memory->entries, memory->count) = (ring_entry){*key, held};
    memory->next_place += size;
    return held;
}
