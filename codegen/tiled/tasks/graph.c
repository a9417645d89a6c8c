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

static void add_descriptor(task_graph *graph, engine runner, int target, const strided_copy *copy,
                           region from, region to) {
    task *added = graph_add(graph, runner, TASK_TRANSFER);
    added->transfer = (transfer_work){target, graph->counts[QUEUE_COMPUTE], *copy};
    task_reads(added, from);
    added->written = to;
    added->cycles = (float)(to.in == SPACE_WORK ? write_cycles : read_cycles)(graph->on, copy);
}

void graph_add_transfer(task_graph *graph, engine runner, int target, const strided_copy *copy,
                        region from, region to) {
    if (copy->axis_count == 0) {
        add_descriptor(graph, runner, target, copy, from, to);
        return;
    }
    const copy_axis outer = copy->axes[0];
    const int64_t passes = passes_per_descriptor(graph->on->format, copy);
    for (int64_t done = 0; done < outer.size; done += max64(passes, 1)) {
        strided_copy piece = *copy;
        piece.address += done * outer.stride;
        piece.place += done * outer.place_stride;
        if (passes) {
            piece.axes[0].size = min64(passes, outer.size - done);
            add_descriptor(graph, runner, target, &piece, from, to);
        } else {
            memmove(piece.axes, piece.axes + 1, (size_t)--piece.axis_count * sizeof *piece.axes);
            graph_add_transfer(graph, runner, target, &piece, from, to);
        }
    }
}
