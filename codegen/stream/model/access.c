#include "codegen/stream/model/access.h"

#include "base/numbers.h"

#include <stdlib.h>

enum { MOST_TAPS = 128 };

// A loop that runs from step to step.
typedef struct {
    int64_t count, stride, row_step, column_step;
} loop;

static bool continues(const loop *inner, const loop *outer) {
    return outer->stride == inner->count * inner->stride &&
           outer->row_step == inner->count * inner->row_step &&
           outer->column_step == inner->count * inner->column_step;
}

static int find_loops(const loop_nest *nest, const stream_operand *operand, loop *loops) {
    int count = 0;
    for (int axis = nest->count - 1; axis >= 0; axis--) {
        const int64_t spread = nest->spread[axis], placed = operand->padded ? spread : 0;
        const loop next = {nest->sizes[axis] / spread, operand->strides[axis] * spread,
                           operand->row_steps[axis] * placed, operand->column_steps[axis] * placed};
        if (count > 0 && continues(&loops[count - 1], &next))
            loops[count - 1].count *= next.count;
        else if (next.count > 1)
            loops[count++] = next;
    }
    return count;
}

// The largest part on whose boundaries every step starts alike. Under padding it is of one pixel.
static int64_t find_part_lanes(const loop_nest *nest, const stream_operand *operand,
                               int64_t elements) {
    int64_t lanes = elements;
    for (int axis = 0; axis < nest->count; axis++) {
        if (operand->padded && (operand->row_steps[axis] || operand->column_steps[axis]))
            lanes = gcd64(lanes, operand->strides[axis]);
        else if (nest->spread[axis] < nest->sizes[axis])
            lanes = gcd64(lanes, operand->strides[axis] * nest->spread[axis]);
    }
    return lanes;
}

static int find_tap(arena *pool, stream_access *access, access_tap wanted) {
    for (int i = access->tap_count - 1; i >= 0; i--)
        if (access->taps[i].part == wanted.part && access->taps[i].row == wanted.row &&
            access->taps[i].column == wanted.column)
            return i;
    *ARENA_PUSH(pool, access->taps, access->tap_count) = wanted;
    return access->tap_count - 1;
}

static bool find_picks(arena *pool, const loop_nest *nest, const stream_operand *operand,
                       stream_access *access) {
    access->pick_count = 1;
    for (int axis = 0; axis < nest->count; axis++)
        access->pick_count *= axis == nest->shared_axis ? 1 : nest->spread[axis];
    access->picks = ARENA_NEW(pool, int64_t, access->pick_count);
    for (int64_t pick = 0; pick < access->pick_count && access->tap_count <= MOST_TAPS; pick++) {
        int64_t element = operand->offset, row = operand->first_row;
        int64_t column = operand->first_column, rest = pick;
        for (int axis = nest->count - 1; axis >= 0; axis--) {
            const int64_t spread = axis == nest->shared_axis ? 1 : nest->spread[axis];
            element += rest % spread * operand->strides[axis];
            row += rest % spread * operand->row_steps[axis];
            column += rest % spread * operand->column_steps[axis];
            rest /= spread;
        }
        const int64_t part = divide_down(element, access->part_lanes);
        const access_tap tap = {part, operand->padded ? row : 0, operand->padded ? column : 0};
        access->picks[pick] = (find_tap(pool, access, tap) - part) * access->part_lanes + element;
    }
    return access->tap_count <= MOST_TAPS;
}

// What each loop adds when it advances and the loops from `first` up to it start again.
static void find_jumps(const loop *loops, int count, int first, int64_t *jumps) {
    int64_t travelled = 0;
    for (int level = 0; level <= count; level++) {
        jumps[level] = level < first ? 0 : loops[level].stride - travelled;
        travelled += level < first ? 0 : (loops[level].count - 1) * loops[level].stride;
    }
}

// Parts are given back as the outer loops advance: as many of those as never turn back.
static int find_releases(const loop *loops, stream_access *access) {
    for (int first = 0;; first++) {
        find_jumps(loops, access->levels, first, access->releases);
        bool forwards = true;
        for (int level = 0; level <= access->levels; level++)
            forwards &= access->releases[level] >= 0;
        if (forwards)
            return first;
    }
}

bool access_plan(arena *pool, const loop_nest *nest, const stream_operand *operand,
                 int64_t elements, stream_access *result) {
    loop loops[MOST_AXES + 1] = {0};
    *result = (stream_access){.part_lanes = find_part_lanes(nest, operand, elements),
                              .levels = find_loops(nest, operand, loops)};
    result->sample_parts = elements / result->part_lanes;
    if (!find_picks(pool, nest, operand, result))
        return false;
    result->first_kept = result->first_needed = result->taps->part;
    for (int i = 0; i < result->tap_count; i++) {
        result->first_kept = min64(result->first_kept, result->taps[i].part);
        result->first_needed = max64(result->first_needed, result->taps[i].part);
    }
    const int levels = result->levels;
    result->in_order = !operand->padded && result->tap_count == 1 && result->first_kept == 0 &&
                       (levels == 0 ? result->sample_parts == 1
                                    : levels == 1 && loops->count == result->sample_parts &&
                                          loops->stride == result->part_lanes);
    // Where the next sample only continues the outermost loop, that loop needs no counter.
    loops[levels] = (loop){1, elements, 0, 0};
    if (levels > 0 && !operand->padded && continues(&loops[levels - 1], &loops[levels]))
        loops[--result->levels].count = 1;
    int64_t rows = 0, columns = 0;
    for (int level = 0; level <= result->levels; level++) {
        loops[level].stride /= result->part_lanes;
        result->counts[level] = loops[level].count;
        result->row_jumps[level] = loops[level].row_step - rows;
        result->column_jumps[level] = loops[level].column_step - columns;
        rows += (loops[level].count - 1) * loops[level].row_step;
        columns += (loops[level].count - 1) * loops[level].column_step;
    }
    find_jumps(loops, result->levels, 0, result->jumps);
    const int first_releasing = find_releases(loops, result);
    for (int level = 0; level <= result->levels; level++)
        result->span = max64(result->span, result->releases[level]);
    result->span += result->first_needed - result->first_kept;
    for (int level = 0; level < first_releasing; level++)
        result->span += (loops[level].count - 1) * loops[level].stride;
    return true;
}

buffer_word word_between(int64_t writer_lanes, const stream_access *access) {
    const int64_t common = gcd64(writer_lanes, access->part_lanes);
    return (buffer_word){writer_lanes / common * access->part_lanes, access->part_lanes / common,
                         writer_lanes / common};
}

access_walk access_begin(const stream_access *access) {
    return (access_walk){
        .access = access, .needed = access->first_needed, .kept = access->first_kept};
}

void access_step(access_walk *walk) {
    const stream_access *access = walk->access;
    int level = 0;
    while (level < access->levels && ++walk->indices[level] == access->counts[level])
        walk->indices[level++] = 0;
    walk->needed += access->jumps[level];
    walk->kept += access->releases[level];
}

int64_t access_waits_for(const access_walk *walk) {
    return clamp64(walk->needed, 0, walk->access->sample_parts - 1);
}

int access_count_bits(const stream_access *access, const stream_operand *operand, int64_t parts) {
    int64_t longest = llabs(access->first_needed) + llabs(access->first_kept);
    int64_t extent = longest;
    for (int level = 0; level <= access->levels; level++) {
        longest = max64(longest, llabs(access->jumps[level]));
        extent += llabs(access->jumps[level]);
    }
    const int64_t reach =
        operand->depth * parts + (operand->padded ? extent + 2 * access->sample_parts : longest);
    return signed_bits(-reach, reach);
}

int access_position_bits(const stream_stage *stage, const stream_operand *operand) {
    int64_t row = operand->first_row, column = operand->first_column;
    for (int axis = 0; axis < stage->axis_count; axis++) {
        row += (stage->counts[axis] - 1) * operand->row_steps[axis];
        column += (stage->counts[axis] - 1) * operand->column_steps[axis];
    }
    return unsigned_bits(max64(max64(row, operand->rows) + llabs(operand->first_row),
                               max64(column, operand->columns) + llabs(operand->first_column)));
}
