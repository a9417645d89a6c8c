#include "codegen/tiled/tasks/graph.h"

#include "base/numbers.h"
#include "codegen/tiled/tiling/cost.h"

#include <assert.h>
#include <string.h>

int64_t space_capacity(const core_config *core, space which) {
    const int64_t capacities[ON_CHIP_SPACES] = {
        [SPACE_ACTIVATIONS] = core->activation_elements,
        [SPACE_WEIGHTS] = core->weight_words,
        [SPACE_SCALING] = core->scaling_words,
        [SPACE_TABLES] = TABLE_BANKS,
        [SPACE_SETUP] = 1,
    };
    return capacities[which];
}

task *graph_add(task_graph *graph, engine runner, task_kind kind) {
    *ARENA_PUSH(graph->pool, graph->order, graph->count) = (uint8_t)runner;
    task *added = ARENA_PUSH(graph->pool, graph->tasks[runner], graph->counts[runner]);
    added->kind = kind;
    added->layer = graph->layer;
    return added;
}

void task_reads(task *reader, region part) {
    if (part.size == 0)
        return;
    assert(reader->read_count < MOST_READS);
    reader->reads[reader->read_count++] = part;
}

int64_t task_read_place(const task *reader, space which) {
    for (int i = 0; i < reader->read_count; i++)
        if (reader->reads[i].in == which)
            return reader->reads[i].place;
    return 0;
}

// How much of the copy's outermost axis one descriptor can take, or 0 if the rest is too much.
static int64_t passes_per_descriptor(const descriptor_format *format, const strided_copy *copy) {
    const copy_axis *inner = &copy->axes[copy->axis_count - 1];
    if (copy->axis_count == 3 || inner->stride >= field_range(format, TRANSFER_INNER_JUMP))
        return 0;
    if (copy->axis_count == 1)
        return field_range(format, TRANSFER_LAST_INNER);
    return inner->size <= field_range(format, TRANSFER_LAST_INNER)
               ? field_range(format, TRANSFER_LAST_OUTER)
               : 0;
}

// A transfer's engine and its two ends.
typedef struct {
    task_graph *graph;
    engine runner;
    int target;
    region from, to;
    const buffer_home *home; // NULL unless the external end is in the scratchpad
} transfer_path;

// How many elements from this address on lie side by side, before a ring starts over.
static int64_t room_from(const transfer_path *path, int64_t address) {
    const buffer_home *home = path->home;
    return home ? home->elements - (address - home->address) % home->elements : INT64_MAX;
}

static void add_descriptor(const transfer_path *path, const strided_copy *copy) {
    task_graph *graph = path->graph;
    const buffer_home *home = path->home;
    task *added = graph_add(graph, path->runner, TASK_TRANSFER);
    added->transfer =
        (transfer_work){path->target, graph->counts[QUEUE_COMPUTE], *copy, .on_chip = home != NULL};
    if (home)
        added->transfer.shift =
            home->offset + home->elements - room_from(path, copy->address) - copy->address;
    task_reads(added, path->from);
    added->written = path->to;
    added->cycles = (float)(path->to.in == SPACE_WORK ? write_cycles : read_cycles)(graph->on, copy,
                                                                                    home != NULL);
}

// A ring ends where a burst does, so a cut there changes nothing for the core.
static void add_run(const transfer_path *path, strided_copy rest) {
    while (rest.run > 0) {
        strided_copy piece = rest;
        piece.run = min64(rest.run, room_from(path, rest.address));
        add_descriptor(path, &piece);
        rest.address += piece.run;
        rest.place += piece.run;
        rest.run -= piece.run;
    }
}

static void add_copy(const transfer_path *path, const strided_copy *copy) {
    if (copy->axis_count == 0) {
        add_run(path, *copy);
        return;
    }
    const copy_axis outer = copy->axes[0];
    const int64_t most = passes_per_descriptor(path->graph->on->format, copy);
    const int64_t reach = copy_end(copy) - (outer.size - 1) * outer.stride - copy->address;
    for (int64_t done = 0, passes = 0; done < outer.size; done += max64(passes, 1)) {
        strided_copy piece = *copy;
        piece.address += done * outer.stride;
        piece.place += done * outer.place_stride;
        const int64_t spare = room_from(path, piece.address) - reach;
        passes = spare < 0 ? 0 : min64(most, outer.size - done);
        if (passes) {
            passes = outer.stride ? min64(passes, spare / outer.stride + 1) : passes;
            piece.axes[0].size = passes;
            add_descriptor(path, &piece);
        } else {
            memmove(piece.axes, piece.axes + 1, (size_t)--piece.axis_count * sizeof *piece.axes);
            add_copy(path, &piece);
        }
    }
}

void graph_add_transfer(task_graph *graph, engine runner, int target, const strided_copy *copy,
                        region from, region to) {
    const region outside = to.in == SPACE_WORK ? to : from;
    const buffer_home *home = is_on_chip(graph, outside) ? &graph->homes[outside.place] : NULL;
    add_copy(&(transfer_path){graph, runner, target, from, to, home}, copy);
}
