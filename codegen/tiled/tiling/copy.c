#include "codegen/tiled/tiling/copy.h"

#include "base/numbers.h"

#include <stddef.h>

strided_copy copy_of_items(const descriptor_format *format, int64_t address, int64_t place,
                           const copy_axis axes[3], int width) {
    strided_copy copy = {.address = address, .place = place, .run = width};
    copy_axis kept[3];
    int count = 0;
    for (int i = 2; i >= 0; i--) {
        const copy_axis axis = {axes[i].size, axes[i].stride * width, axes[i].place_stride * width};
        copy_axis *inner = count ? &kept[count - 1] : NULL;
        if (axis.size == 1)
            continue;
        if (!inner && axis.stride == copy.run && axis.place_stride == copy.run)
            copy.run *= axis.size;
        else if (inner && axis.stride == inner->size * inner->stride &&
                 axis.place_stride == inner->size * inner->place_stride &&
                 axis.size * inner->size <= field_range(format, TRANSFER_LAST_INNER))
            inner->size *= axis.size;
        else
            kept[count++] = axis;
    }
    while (count)
        copy.axes[copy.axis_count++] = kept[--count];
    return copy;
}

strided_copy copy_of_box(const descriptor_format *format, int64_t address, int64_t place,
                         const copy_axis axes[3]) {
    return copy_of_items(format, address, place, axes, 1);
}

strided_copy copy_of_stream(const descriptor_format *format, int64_t address,
                            const int64_t sizes[3], const int64_t strides[3], int width) {
    const copy_axis axes[3] = {{sizes[0], strides[0], sizes[1] * sizes[2]},
                               {sizes[1], strides[1], sizes[2]},
                               {sizes[2], strides[2], 1}};
    return copy_of_items(format, address, 0, axes, width);
}

int64_t copy_end(const strided_copy *copy) {
    int64_t end = copy->address + copy->run;
    for (int i = 0; i < copy->axis_count; i++)
        end += (copy->axes[i].size - 1) * copy->axes[i].stride;
    return end;
}

static int64_t common_period(const strided_copy *copy, int64_t period) {
    for (int i = 0; i < copy->axis_count; i++)
        period = gcd64(period, copy->axes[i].stride);
    return period;
}

bool copies_may_overlap(const strided_copy *a, const strided_copy *b) {
    if (copy_end(a) <= b->address || copy_end(b) <= a->address)
        return false;
    // Different channels of the same pixels interleave without touching.
    int64_t period = common_period(a, common_period(b, 0));
    if (period == 0)
        return true;
    int64_t lead = ((b->address - a->address) % period + period) % period;
    return lead < a->run || lead + b->run > period;
}
