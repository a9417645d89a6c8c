#include "codegen/tiled/tiling/copy.h"

#include "base/numbers.h"
#include "codegen/tiled/encode/descriptor.h"

#include <math.h>
#include <stddef.h>

// Eight reads may be outstanding, and each takes 34 cycles to come back.
static const double READ_BURST_CYCLES = 34.0 / 8;
static const double WRITE_BURST_CYCLES = 2;
static const double DESCRIPTOR_CYCLES = 6;

strided_copy copy_of_box(int64_t address, int64_t place, const copy_axis axes[3]) {
    strided_copy copy = {.address = address, .place = place, .run = 1};
    copy_axis kept[3];
    int count = 0;
    for (int i = 2; i >= 0; i--) {
        copy_axis axis = axes[i];
        copy_axis *inner = count ? &kept[count - 1] : NULL;
        if (axis.size == 1)
            continue;
        if (!inner && axis.stride == copy.run && axis.place_stride == copy.run)
            copy.run *= axis.size;
        else if (inner && axis.stride == inner->size * inner->stride &&
                 axis.place_stride == inner->size * inner->place_stride &&
                 axis.size * inner->size <= 1 << TRANSFER_LAST_INNER_BITS)
            inner->size *= axis.size;
        else
            kept[count++] = axis;
    }
    while (count)
        copy.axes[copy.axis_count++] = kept[--count];
    return copy;
}

strided_copy copy_of_stream(int64_t address, const int64_t sizes[3], const int64_t strides[3]) {
    const copy_axis axes[3] = {{sizes[0], strides[0], sizes[1] * sizes[2]},
                               {sizes[1], strides[1], sizes[2]},
                               {sizes[2], strides[2], 1}};
    return copy_of_box(address, 0, axes);
}

// How many aligned units a run touches on average, if runs start at multiples of `alignment`.
static double units_touched(int64_t run, int64_t alignment, int64_t unit) {
    alignment = min64(alignment, unit);
    return 1 + (double)((run - 1) & -alignment) / (double)unit;
}

static double copy_cycles(const strided_copy *copy, const core_config *core, double burst_cycles) {
    const int64_t beat = core_beat_elements(core), burst = beat * core->burst_beats;
    int64_t runs = 1, starts = copy->address | burst;
    for (int i = 0; i < copy->axis_count; i++) {
        runs *= copy->axes[i].size;
        starts |= copy->axes[i].stride;
    }
    int64_t alignment = starts & -starts;
    double descriptors = copy->axis_count == 3 ? (double)copy->axes[0].size : 1;
    double beats = units_touched(copy->run, alignment, beat);
    double bursts = units_touched(copy->run, alignment, burst);
    return (double)runs * fmax(beats, bursts * burst_cycles) + descriptors * DESCRIPTOR_CYCLES;
}

double copy_read_cycles(const strided_copy *copy, const core_config *core) {
    return copy_cycles(copy, core, READ_BURST_CYCLES);
}

double copy_write_cycles(const strided_copy *copy, const core_config *core) {
    return copy_cycles(copy, core, WRITE_BURST_CYCLES);
}

static int64_t copy_end(const strided_copy *copy) {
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
