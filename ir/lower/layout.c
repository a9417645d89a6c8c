#include "ir/lower/layout.h"

#include "base/numbers.h"

#include <string.h>

bool layout_append(layout *place, layout_part part) {
    layout_part *last = place->count ? &place->parts[place->count - 1] : NULL;
    if (part.size == 1)
        return true;
    if (last && last->stride == part.size * part.stride)
        *last = (layout_part){last->size * part.size, part.stride};
    else if (place->count < LAYOUT_MOST_PARTS)
        place->parts[place->count++] = part;
    else
        return false;
    return true;
}

layout layout_with_strides(layout place, int rank, const int64_t *dims, const int64_t *strides) {
    place.count = 0;
    for (int axis = 0; axis < rank; axis++)
        layout_append(&place, (layout_part){dims[axis], strides[axis]});
    return place;
}

// Reads a layout's parts from the outermost, in pieces.
typedef struct {
    const layout_part *next, *end;
    layout_part rest;
} part_reader;

static part_reader read_parts(const layout *place) {
    return (part_reader){place->parts, place->parts + place->count, {1, 0}};
}

static int64_t next_size(part_reader *reader) {
    if (reader->rest.size == 1 && reader->next < reader->end)
        reader->rest = *reader->next++;
    return reader->rest.size;
}

// `size` must divide next_size.
static layout_part take(part_reader *reader, int64_t size) {
    reader->rest.size /= size;
    return (layout_part){size, reader->rest.size * reader->rest.stride};
}

bool layout_split(const layout *place, int rank, const int64_t *dims, layout *axes) {
    part_reader reader = read_parts(place);
    for (int axis = 0; axis < rank; axis++) {
        axes[axis] = (layout){0};
        for (int64_t left = dims[axis], size = 0; left > 1; left /= size) {
            size = min64(left, next_size(&reader));
            if (size == 1 || left % size || reader.rest.size % size)
                return false;
            layout_append(&axes[axis], take(&reader, size));
        }
    }
    return true;
}

bool layout_join(layout *place, int rank, const layout *axes) {
    layout joined = *place;
    joined.count = 0;
    for (int axis = 0; axis < rank; axis++) {
        joined.offset += axes[axis].offset;
        for (int i = 0; i < axes[axis].count; i++)
            if (!layout_append(&joined, axes[axis].parts[i]))
                return false;
    }
    *place = joined;
    return true;
}

bool layout_strides(const layout *place, int rank, const int64_t *dims, int64_t *strides) {
    layout axes[RT_MAX_RANK];
    if (!layout_split(place, rank, dims, axes))
        return false;
    for (int axis = 0; axis < rank; axis++) {
        if (axes[axis].count > 1)
            return false;
        strides[axis] = axes[axis].parts[0].stride;
    }
    return true;
}

bool layout_slice(layout *place, const rt_tensor *shape, int axis, int64_t start, int64_t stride,
                  int64_t count) {
    layout axes[RT_MAX_RANK];
    if (count == shape->dims[axis])
        return true;
    if (!layout_split(place, shape->rank, shape->dims, axes))
        return false;
    const layout whole = axes[axis];
    const int64_t inner = shape->dims[axis] / whole.parts[0].size;
    layout *taken = &axes[axis];
    *taken = (layout){.offset = layout_index(&whole, start)};
    if (count > 1) {
        // Only the outermost of several parts can be cut.
        if (inner > 1 && (stride != 1 || start % inner || count % inner))
            return false;
        layout_append(taken, (layout_part){count / inner, whole.parts[0].stride * stride});
        for (int i = 1; i < whole.count; i++)
            layout_append(taken, whole.parts[i]);
    }
    return layout_join(place, shape->rank, axes);
}

bool layout_pair(const layout *a, const layout *b, layer_view *a_view, layer_view *b_view) {
    part_reader from_a = read_parts(a), from_b = read_parts(b);
    *a_view = (layer_view){.buffer = a->source, .offset = a->offset};
    *b_view = (layer_view){.buffer = b->source, .offset = b->offset};
    for (int axis = 0; next_size(&from_a) > 1; axis++) {
        const int64_t size = min64(next_size(&from_a), next_size(&from_b));
        if (axis == VIEW_MAX_RANK || from_a.rest.size % size || from_b.rest.size % size)
            return false;
        a_view->dims[axis] = b_view->dims[axis] = size;
        a_view->strides[axis] = take(&from_a, size).stride;
        b_view->strides[axis] = take(&from_b, size).stride;
        a_view->rank = b_view->rank = axis + 1;
    }
    return true;
}

int64_t layout_index(const layout *place, int64_t element) {
    int64_t index = place->offset;
    for (int i = place->count - 1; i >= 0; element /= place->parts[i--].size)
        index += element % place->parts[i].size * place->parts[i].stride;
    return index;
}

bool layout_equal(const layout *a, const layout *b) {
    return a->home == b->home && a->source == b->source && a->offset == b->offset &&
           a->count == b->count &&
           memcmp(a->parts, b->parts, (size_t)a->count * sizeof *a->parts) == 0;
}

// An axis that never moves has no place in memory, and goes outermost.
static int64_t outerness(const int64_t *strides, int axis, int inner) {
    return axis == inner ? 0 : strides[axis] ? strides[axis] : INT64_MAX;
}

void order_by_strides(int rank, const int64_t *strides, int inner, int *order) {
    for (int axis = 0; axis < rank; axis++) {
        int at = axis;
        for (; at && outerness(strides, order[at - 1], inner) < outerness(strides, axis, inner);
             at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

void layout_order(const layout *place, const rt_tensor *shape, int inner, int *order) {
    layout axes[RT_MAX_RANK];
    int64_t least[RT_MAX_RANK] = {0};
    const bool splits = layout_split(place, shape->rank, shape->dims, axes);
    for (int axis = 0; splits && axis < shape->rank; axis++)
        for (int i = 0; i < axes[axis].count; i++)
            if (axes[axis].parts[i].stride &&
                (!least[axis] || axes[axis].parts[i].stride < least[axis]))
                least[axis] = axes[axis].parts[i].stride;
    order_by_strides(shape->rank, least, inner, order);
}

int64_t dense_strides(int rank, const int64_t *dims, const int *order, int64_t *strides) {
    int64_t elements = 1;
    for (int i = rank - 1; i >= 0; elements *= dims[order[i--]])
        strides[order[i]] = elements;
    return elements;
}

int varying_axis(const rt_tensor *constant, const rt_tensor *shape) {
    int found = NO_AXIS;
    for (int axis = 0; axis < constant->rank; axis++)
        if (constant->dims[axis] > 1)
            found = found == NO_AXIS ? axis + shape->rank - constant->rank : SEVERAL_AXES;
    return found;
}

layout layout_sort(layout *axis) {
    const layout given = *axis;
    int64_t sizes[LAYOUT_MOST_PARTS] = {0}, strides[LAYOUT_MOST_PARTS] = {0};
    int order[LAYOUT_MOST_PARTS];
    for (int i = 0; i < given.count; i++) {
        sizes[i] = given.parts[i].size;
        strides[i] = given.parts[i].stride;
    }
    order_by_strides(given.count, strides, NO_AXIS, order);
    *axis = (layout){0};
    for (int i = 0; i < given.count; i++)
        layout_append(axis, given.parts[order[i]]);
    dense_strides(given.count, sizes, order, strides);
    return layout_with_strides((layout){0}, given.count, sizes, strides);
}
