// A task waits for the writers of what it reads, and for the readers of what it overwrites on chip.
//
// A store overwrites external memory too, but never has to wait for that. The memory plan reuses a
// buffer only after its last reader's layer, whose loads fed tiles that were ahead of the store's
// own tile in the engine. But nothing orders the writes of two ports, so there a layer's stores
// wait for those of earlier layers.
#include "codegen/tiled/tasks/waits.h"

#include "base/numbers.h"

#include <assert.h>

// A load waits for all but this many stores unexamined: they ended long before it is due.
enum { STORES_EXAMINED = 96 };

static void wait_for(task *waiter, engine other, int32_t count) {
    if (count > waiter->after[other])
        waiter->after[other] = count;
}

// A layer never reads an element that it writes, so the stores of its own turn are not examined.
static void read_work_area(const wait_history *history, const task_graph *graph, task *load) {
    const task *stores = graph->tasks[QUEUE_STORE];
    const int floor = (int)max64(0, history->earlier_stores - STORES_EXAMINED);
    int needed = history->earlier_stores;
    while (needed > floor &&
           !copies_may_overlap(&stores[needed - 1].transfer.copy, &load->transfer.copy))
        needed--;
    wait_for(load, QUEUE_STORE, needed);
}

// The first region that ends after a place. Most reads are of the newest.
static int region_holding(const space_history *memory, int64_t place) {
    int low = memory->oldest, high = memory->count - 1;
    if (memory->regions[high].place <= place)
        return high;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (memory->regions[middle].end > place)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// An engine's own writes reach its later tasks through its pipeline, with no wait.
static void read_on_chip(space_history *memory, region part, task *reader, engine runner,
                         int32_t number) {
    assert(memory->count > 0 && memory->regions[memory->oldest].place <= part.place);
    for (int i = region_holding(memory, part.place);
         i < memory->count && memory->regions[i].place < part.place + part.size; i++) {
        written_region *source = &memory->regions[i];
        if (source->writer != runner)
            wait_for(reader, source->writer, source->written_by);
        source->read_until[runner] = number;
    }
}

static void write_on_chip(arena *pool, space_history *memory, int64_t capacity, task *writer,
                          engine runner, int32_t number) {
    const int64_t place = writer->written.place, end = place + writer->written.size;
    // Several tasks in a row may fill one region between them.
    if (memory->count == 0 || memory->regions[memory->count - 1].place != place)
        *ARENA_PUSH(pool, memory->regions, memory->count) =
            (written_region){.place = place, .end = end, .writer = runner};
    memory->regions[memory->count - 1].written_by = number;
    for (; capacity && memory->regions[memory->oldest].place < end - capacity; memory->oldest++) {
        const written_region *lost = &memory->regions[memory->oldest];
        for (engine reader = 0; reader < QUEUE_COUNT; reader++)
            memory->free_after[reader] =
                (int32_t)max64(memory->free_after[reader], lost->read_until[reader]);
        // What is left of it may still be read.
        if (lost->end > end - capacity)
            break;
    }
    for (engine reader = 0; reader < QUEUE_COUNT; reader++)
        wait_for(writer, reader, memory->free_after[reader]);
}

void derive_waits(wait_history *history, task_graph *graph) {
    for (; history->seen < graph->count; history->seen++) {
        const engine runner = graph->order[history->seen];
        task *next = &graph->tasks[runner][history->seen_of[runner]];
        if (next->layer != history->layer || next->kind == TASK_SETUP) {
            history->layer = next->layer;
            history->earlier_stores = history->seen_of[QUEUE_STORE];
        }
        const int32_t number = ++history->seen_of[runner];
        for (const region *part = next->reads; part < next->reads + next->read_count; part++) {
            if (part->in == SPACE_WORK)
                read_work_area(history, graph, next);
            else if (part->in < ON_CHIP_SPACES)
                read_on_chip(&history->spaces[part->in], *part, next, runner, number);
        }
        const space to = next->written.in;
        if (to == SPACE_WORK && graph->on->core.ports > 1)
            wait_for(next, QUEUE_STORE, history->earlier_stores);
        if (next->written.size && to < ON_CHIP_SPACES)
            write_on_chip(graph->pool, &history->spaces[to], space_capacity(&graph->on->core, to),
                          next, runner, number);
    }
}
