// Strided copies between external memory and the core, as its DMA makes them.
#pragma once

#include "codegen/tiled/format/format.h"

typedef struct {
    int64_t size, stride, place_stride;
} copy_axis;

// Runs of consecutive elements, at `address` outside the core and at `place` inside it.
typedef struct {
    int64_t address, place, run;
    int axis_count;
    copy_axis axes[3]; // outermost first
} strided_copy;

// Visits the elements of a box in the order of its axes, with the longest runs and the fewest axes.
strided_copy copy_of_box(const descriptor_format *format, int64_t address, int64_t place,
                         const copy_axis axes[3]);

// The same for items of `width` elements each. The axes count items, and all else elements.
strided_copy copy_of_items(const descriptor_format *format, int64_t address, int64_t place,
                           const copy_axis axes[3], int width);

// The same for a stream, whose places simply count up.
strided_copy copy_of_stream(const descriptor_format *format, int64_t address,
                            const int64_t sizes[3], const int64_t strides[3], int width);

// The address after its last element.
int64_t copy_end(const strided_copy *copy);

// False only if the two share no element of external memory.
bool copies_may_overlap(const strided_copy *a, const strided_copy *b);
