// A ring needs no waits of its own. Loads wait for stores by their addresses in the work area. And
// what a store overwrites was loaded for tiles that were ahead of its own in the engine.
#include "codegen/tiled/tasks/scratch_plan.h"

#include "base/numbers.h"
#include "codegen/tiled/tasks/memory_plan.h"
#include "codegen/tiled/tiling/cost.h"

#include <stdlib.h>

// What a schedule's transfers ask of one buffer. Addresses count elements of the work area.
typedef struct {
    int64_t stored_end; // the highest so far
    int64_t span;       // the most by which a transfer has started below that
    double cycles;      // that they would take of external memory
    // A second operand flows in while its tile's results flow out, so the two count as one
    // transfer.
    int32_t side_tile;
    int64_t side_start;
} demand;

// A buffer that bids for room.
typedef struct {
    int buffer;
    buffer_use alive;
    int64_t offset, elements;
    bool for_ring; // its weave was shaped for that, so it goes first
    double gain;   // for each element
} bid;

static int64_t elements_of(const core_config *core, int64_t bytes) {
    return bytes / (core->activation_bits / 8);
}

static int64_t whole_elements(const scratch_plan *plan, int buffer) {
    const core_config *core = &plan->on->core;
    return elements_of(core, buffer_bytes(&plan->program->buffers[buffer], core));
}

static int64_t capacity(const core_config *core) {
    return elements_of(core, core->scratch_bytes);
}

// A layer's input and its output should fit side by side.
static bool is_small(const scratch_plan *plan, int buffer) {
    return 2 * whole_elements(plan, buffer) <= capacity(&plan->on->core);
}

static bool is_used_only_by(const scratch_plan *plan, int buffer, int first, int count) {
    return plan->uses[buffer].first >= first && plan->uses[buffer].last < first + count;
}

static buffer_use *find_uses(arena *pool, const layer_program *program, bool any_may_stay) {
    static const buffer_use NONE = {-1, -1};
    buffer_use *uses = ARENA_NEW(pool, buffer_use, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        uses[i] = NONE;
    for (int i = 0; any_may_stay && i < program->layer_count; i++) {
        const layer_view *views[LAYER_MAX_VIEWS];
        for (int v = layer_views(&program->layers[i], views); v-- > 0;) {
            const layer_buffer *buffer = &program->buffers[views[v]->buffer];
            buffer_use *use = &uses[views[v]->buffer];
            if (!buffer_is_constant(buffer) && !buffer->holds_state)
                *use = (buffer_use){use->first < 0 ? i : use->first, i};
        }
    }
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        for (int i = 0; i < segment->input_count; i++)
            uses[segment->inputs[i].device.buffer] = NONE;
        for (int i = 0; i < segment->output_count; i++)
            uses[segment->outputs[i].device.buffer] = NONE;
    }
    return uses;
}

static void hope(scratch_plan *plan, int buffer, bool for_ring) {
    const bool stays = plan->uses[buffer].first >= 0 && (for_ring || is_small(plan, buffer));
    plan->homes[buffer].elements = stays ? whole_elements(plan, buffer) : 0;
    plan->homes[buffer].hopes_for_ring = for_ring;
}

scratch_plan scratch_plan_start(arena *pool, const layer_program *program, const machine *on,
                                const int64_t *offset_bytes) {
    scratch_plan plan = {program, on, ARENA_NEW(pool, buffer_home, program->buffer_count),
                         find_uses(pool, program, on->core.scratch_bytes > 0)};
    for (int i = 0; i < program->buffer_count; i++) {
        plan.homes[i].address = elements_of(&on->core, offset_bytes[i]);
        hope(&plan, i, false);
    }
    return plan;
}

bool scratch_plan_wants_ring(const scratch_plan *plan, int first, int count) {
    for (int i = first; i < first + count; i++) {
        const int buffer = plan->program->layers[i].output.buffer;
        if (is_used_only_by(plan, buffer, first, count) && !is_small(plan, buffer))
            return true;
    }
    return false;
}

void scratch_plan_hope_for_rings(scratch_plan *plan, int first, int count) {
    for (int i = first; i < first + count; i++) {
        const int buffer = plan->program->layers[i].output.buffer;
        if (is_used_only_by(plan, buffer, first, count))
            hope(plan, buffer, true);
    }
}

void scratch_plan_give_up_rings(scratch_plan *plan, int first, int count) {
    for (int i = first; i < first + count; i++)
        if (plan->homes[plan->program->layers[i].output.buffer].hopes_for_ring)
            hope(plan, plan->program->layers[i].output.buffer, false);
}

// Two elements share a place in a ring only if they lie its length apart. So with a length of
// `span`, no transfer reaches down to an element whose place a higher one has taken.
static void add_demands(const task_graph *before, const task_graph *graph, demand *demands) {
    int seen[ENGINE_COUNT] = {0};
    for (int i = before->count; i < graph->count; i++) {
        const engine runner = graph->order[i];
        const task *work = &graph->tasks[runner][before->counts[runner] + seen[runner]++];
        const bool stores = runner == QUEUE_STORE;
        const region outside = stores ? work->written : work->reads[0];
        if (work->kind != TASK_TRANSFER || outside.in != SPACE_WORK)
            continue;
        const strided_copy *copy = &work->transfer.copy;
        demand *asked = &demands[outside.place];
        int64_t lowest = copy->address;
        if (asked->side_tile == work->transfer.needed_by)
            lowest = min64(lowest, asked->side_start);
        if (runner == QUEUE_SIDE) {
            asked->side_tile = work->transfer.needed_by;
            asked->side_start = lowest;
        }
        if (stores)
            asked->stored_end = max64(asked->stored_end, copy_end(copy));
        asked->span = max64(asked->span, asked->stored_end - lowest);
        asked->cycles += (stores ? write_cycles : read_cycles)(graph->on, copy, false);
    }
}

static demand *demands_of(arena *pool, const scratch_plan *plan, const task_graph *graphs) {
    demand *demands = ARENA_NEW(pool, demand, plan->program->buffer_count);
    for (int s = 0; s < plan->program->segment_count; s++)
        add_demands(&(task_graph){0}, &graphs[s], demands);
    return demands;
}

double scratch_plan_ring_share(const task_graph *before, const task_graph *graph,
                               const layer_program *program) {
    if (!graph->on->core.scratch_bytes)
        return 0;
    arena scratch = {0};
    demand *demands = ARENA_NEW(&scratch, demand, program->buffer_count);
    add_demands(before, graph, demands);
    int64_t elements = 0;
    for (int i = 0; i < program->buffer_count; i++)
        elements += graph->homes[i].hopes_for_ring ? demands[i].span : 0;
    arena_release(&scratch);
    return (double)elements / (double)capacity(&graph->on->core);
}

// The layers of a weave or a loop count as one, as they do in the work area.
static bid bid_of(const scratch_plan *plan, int buffer, const demand *asked,
                  const bool *joins_previous) {
    const core_config *core = &plan->on->core;
    bid made = {buffer, plan->uses[buffer], .elements = whole_elements(plan, buffer),
                .for_ring = plan->homes[buffer].hopes_for_ring};
    while (joins_previous[made.alive.first])
        made.alive.first--;
    while (joins_previous[made.alive.last])
        made.alive.last--;
    if (made.for_ring)
        made.elements =
            round_up(max64(1, asked->span), elements_of(core, buffer_alignment_bytes(core)));
    const memory_timing *memory = &plan->on->memory;
    made.gain =
        (asked->cycles + memory->read_latency + memory->write_latency) / (double)made.elements;
    return made;
}

static int by_priority(const void *left, const void *right) {
    const bid *a = left, *b = right;
    if (a->for_ring != b->for_ring)
        return b->for_ring - a->for_ring;
    return a->gain != b->gain ? (a->gain < b->gain) - (a->gain > b->gain) : a->buffer - b->buffer;
}

// `placed` is in address order. Takes the lowest gap that is free for long enough, if there is one.
static int place_among(bid *placed, int count, bid next, int64_t room) {
    for (const bid *other = placed; other < placed + count; other++)
        if (other->alive.first <= next.alive.last && next.alive.first <= other->alive.last &&
            other->offset < next.offset + next.elements)
            next.offset = max64(next.offset, other->offset + other->elements);
    if (next.offset + next.elements > room)
        return count;
    int at = count;
    for (; at && placed[at - 1].offset > next.offset; at--)
        placed[at] = placed[at - 1];
    placed[at] = next;
    return count + 1;
}

void scratch_plan_settle(scratch_plan *plan, const task_graph *graphs, const bool *joins_previous) {
    arena scratch = {0};
    const int buffers = plan->program->buffer_count;
    const demand *demands = demands_of(&scratch, plan, graphs);
    bid *bids = ARENA_NEW(&scratch, bid, buffers), *placed = ARENA_NEW(&scratch, bid, buffers);
    int bid_count = 0, placed_count = 0;
    for (int i = 0; i < buffers; i++) {
        if (plan->uses[i].first >= 0)
            bids[bid_count++] = bid_of(plan, i, &demands[i], joins_previous);
        plan->homes[i] = (buffer_home){.address = plan->homes[i].address};
    }
    qsort(bids, (size_t)bid_count, sizeof *bids, by_priority);
    for (int i = 0; i < bid_count; i++)
        placed_count = place_among(placed, placed_count, bids[i], capacity(&plan->on->core));
    for (const bid *won = placed; won < placed + placed_count; won++) {
        plan->homes[won->buffer].offset = won->offset;
        plan->homes[won->buffer].elements = won->elements;
    }
    arena_release(&scratch);
}

static bool is_ring(const scratch_plan *plan, int buffer) {
    const int64_t elements = plan->homes[buffer].elements;
    return 0 < elements && elements < whole_elements(plan, buffer);
}

bool scratch_plan_has_ring(const scratch_plan *plan, int first, int count) {
    for (int i = first; i < first + count; i++)
        if (is_ring(plan, plan->program->layers[i].output.buffer))
            return true;
    return false;
}

bool scratch_plan_holds(const scratch_plan *plan, const task_graph *graphs) {
    arena scratch = {0};
    const demand *demands = demands_of(&scratch, plan, graphs);
    bool holds = true;
    for (int i = 0; i < plan->program->buffer_count; i++)
        holds &= !is_ring(plan, i) || demands[i].span <= plan->homes[i].elements;
    arena_release(&scratch);
    return holds;
}
