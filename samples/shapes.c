#include "samples/shapes.h"

#include <string.h>

// Lines up the last `axes` axes of the two.
static bool match_last_axes(rt_tensor *sample, const rt_tensor *array, int axes) {
    for (int back = 1; back <= axes; back++) {
        int64_t *size = &sample->dims[sample->rank - back];
        if (*size == RT_UNKNOWN)
            *size = array->dims[array->rank - back];
        if (*size != array->dims[array->rank - back])
            return false;
    }
    return true;
}

bool shape_matches(const rt_tensor *input, const rt_tensor *array, shape_match *match) {
    *match = (shape_match){.sample = *input, .count = 1};
    rt_tensor *sample = &match->sample;
    if (input->rank == RT_UNKNOWN) {
        *sample = *array;
        sample->type = input->type;
        return true;
    }
    if (input->rank > 0 && input->dims[0] == RT_UNKNOWN)
        sample->dims[0] = 1;
    bool has_unit_batch = input->rank > 0 && sample->dims[0] == 1;
    int extra_axes = array->rank - input->rank;
    if (extra_axes == 1 || (extra_axes == 0 && has_unit_batch)) {
        match->count = array->dims[0];
        match->stacked = extra_axes == 1 || match->count != 1;
        return match_last_axes(sample, array, array->rank - 1);
    }
    return (extra_axes == 0 || (extra_axes == -1 && has_unit_batch)) &&
           match_last_axes(sample, array, array->rank);
}

static bool matches_after_move(const rt_tensor *input, rt_tensor array, int from, int to) {
    int64_t moved = array.dims[from];
    int direction = from < to ? 1 : -1;
    for (int axis = from; axis != to; axis += direction)
        array.dims[axis] = array.dims[axis + direction];
    array.dims[to] = moved;
    shape_match match;
    return shape_matches(input, &array, &match);
}

const char *shape_advice(arena *pool, const rt_tensor *input, const rt_tensor *array) {
    int last = array->rank - 1;
    int channels = array->rank - input->rank + 1;
    if (input->rank >= 3 && channels >= 0 && channels < last) {
        if (matches_after_move(input, *array, last, channels))
            return arena_format(pool,
                                "; the array looks channels-last, and np.moveaxis(x, -1, %d) "
                                "would make it fit",
                                channels);
        if (matches_after_move(input, *array, channels, last))
            return arena_format(pool,
                                "; the model takes channels last, and np.moveaxis(x, %d, -1) "
                                "would make the array fit",
                                channels);
    }
    int64_t elements = rt_elements(input);
    if (elements > 1 && array->rank > 0 &&
        (elements == rt_elements(array) || elements == rt_elements_between(array, 1, array->rank)))
        return "; the number of elements fits, so reshape it if their order is right";
    return "";
}
