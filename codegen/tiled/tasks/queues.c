#include "codegen/tiled/tasks/queues.h"

#include "base/numbers.h"

#include <string.h>

enum {
    MOST_PASSES = 1 << TRANSFER_LAST_INNER_BITS,
    // A load waits for all but this many stores unexamined: they ended long before it is due.
    STORES_EXAMINED = 96,
};

static int32_t stores_needed(const queues *lists, const strided_copy *read) {
    const int floor = (int)max64(0, lists->earlier_stores - STORES_EXAMINED);
    int needed = lists->earlier_stores;
    while (needed > floor && !copies_may_overlap(&lists->stored[needed - 1], read))
        needed--;
    return needed;
}

static void encode_copy(const strided_copy *copy, uint8_t *bytes) {
    const copy_axis single = {.size = 1};
    const copy_axis *inner = copy->axis_count > 0 ? &copy->axes[copy->axis_count - 1] : &single;
    const copy_axis *outer = copy->axis_count > 1 ? &copy->axes[0] : &single;
    // An image too large to address is refused once its size is known.
    field_set_wrapped(bytes, TRANSFER_ADDRESS, copy->address);
    field_set(bytes, TRANSFER_RUN, copy->run);
    field_set(bytes, TRANSFER_LAST_INNER, inner->size - 1);
    field_set(bytes, TRANSFER_LAST_OUTER, outer->size - 1);
    field_set_wrapped(bytes, TRANSFER_INNER_JUMP, inner->stride);
    field_set_wrapped(bytes, TRANSFER_OUTER_JUMP,
                      outer->stride - (inner->size - 1) * inner->stride);
    field_set_wrapped(bytes, TRANSFER_PLACE, copy->place);
    field_set_wrapped(bytes, TRANSFER_PLACE_INNER_JUMP, inner->place_stride);
    field_set_wrapped(bytes, TRANSFER_PLACE_OUTER_JUMP,
                      outer->place_stride - (inner->size - 1) * inner->place_stride);
}

static void queue_descriptor(queues *lists, const transfer *kind, const strided_copy *copy) {
    const core_queue queue = kind->queue;
    command *order = ARENA_PUSH(lists->pool, lists->commands[queue], lists->counts[queue]);
    field_set(order->bytes, TRANSFER_TARGET, kind->target);
    field_set(order->bytes, TRANSFER_IN_IMAGE, kind->in_image);
    encode_copy(copy, order->bytes);
    order->needed_by = lists->counts[QUEUE_COMPUTE];
    field_set_wrapped(order->bytes, TRANSFER_NEEDED_BY, order->needed_by);
    order->after[QUEUE_COMPUTE] = (int32_t)kind->after_compute;
    if (queue == QUEUE_STORE) {
        int earlier = lists->counts[queue] - 1;
        *ARENA_PUSH(lists->pool, lists->stored, earlier) = *copy;
        order->cycles = (float)copy_write_cycles(copy, lists->core);
    } else {
        order->after[QUEUE_STORE] = kind->in_image ? 0 : stores_needed(lists, copy);
        order->cycles = (float)copy_read_cycles(copy, lists->core);
    }
}

// How much of the copy's outermost axis one descriptor can take, or 0 if the rest is too much.
static int64_t passes_per_descriptor(const strided_copy *copy) {
    const copy_axis *inner = &copy->axes[copy->axis_count - 1];
    if (copy->axis_count == 3 || inner->stride >> TRANSFER_INNER_JUMP_BITS)
        return 0;
    return copy->axis_count == 1 || inner->size <= MOST_PASSES ? MOST_PASSES : 0;
}

void queue_transfer(queues *lists, const transfer *kind, const strided_copy *copy) {
    if (copy->axis_count == 0) {
        queue_descriptor(lists, kind, copy);
        return;
    }
    const copy_axis outer = copy->axes[0];
    const int64_t passes = passes_per_descriptor(copy);
    for (int64_t done = 0; done < outer.size; done += max64(passes, 1)) {
        strided_copy piece = *copy;
        piece.address += done * outer.stride;
        piece.place += done * outer.place_stride;
        if (passes) {
            piece.axes[0].size = min64(passes, outer.size - done);
            queue_descriptor(lists, kind, &piece);
        } else {
            memmove(piece.axes, piece.axes + 1, (size_t)--piece.axis_count * sizeof *piece.axes);
            queue_transfer(lists, kind, &piece);
        }
    }
}

command *queue_compute(queues *lists) {
    return ARENA_PUSH(lists->pool, lists->commands[QUEUE_COMPUTE], lists->counts[QUEUE_COMPUTE]);
}

void command_encode(core_queue queue, const command *order, uint8_t *bytes) {
    memcpy(bytes, order->bytes, (size_t)descriptor_bytes(queue));
    if (queue == QUEUE_COMPUTE && !order->is_setup) {
        field_set(bytes, TILE_AFTER_ACTIVATION, order->after[QUEUE_ACTIVATION]);
        field_set(bytes, TILE_AFTER_WEIGHT, order->after[QUEUE_WEIGHT]);
    } else if (queue != QUEUE_COMPUTE && queue != QUEUE_STORE) {
        field_set(bytes, TRANSFER_AFTER_COMPUTE, order->after[QUEUE_COMPUTE]);
        field_set(bytes, TRANSFER_AFTER_STORE, order->after[QUEUE_STORE]);
    }
    descriptor_seal(bytes, descriptor_bytes(queue));
}
