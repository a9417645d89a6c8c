#include "codegen/tiled/encode/compute.h"

#include "base/numbers.h"
#include "codegen/tiled/tiling/search.h"

void queue_setup(queues *lists, const layer_mapping *map, const tiling *plan, int table_bank) {
    static const int joins[] = {[SIDE_NONE] = JOIN_NONE,
                                [SIDE_ADD] = JOIN_ADD,
                                [SIDE_MUL] = JOIN_MUL,
                                [SIDE_MAX] = JOIN_MAX,
                                [SIDE_MIN] = JOIN_MIN};
    const ir_layer *layer = map->layer;
    const layer_scaling *scaling = &layer->fixed.scaling;
    // With one tap a step, the buffer's second read fetches the next row, for unaligned runs.
    int64_t tap_stride = map->core->input_lanes;
    if (plan->several_taps) {
        input_box box = largest_input(map, plan, false);
        tap_stride = box.span[COLUMNS].tap_distance * box.pitch[COLUMNS];
    }
    command *order = queue_compute(lists);
    order->is_setup = true;
    order->after[QUEUE_COMPUTE] = lists->counts[QUEUE_COMPUTE] - 1;
    order->cycles = 3;
    uint8_t *bytes = order->bytes;
    field_set(bytes, SETUP_IS_SETUP, 1);
    field_set(bytes, SETUP_MODE, map->mode);
    field_set(bytes, SETUP_SEEK_MINIMUM, layer->kind == LAYER_MIN || layer->kind == LAYER_ARGMIN);
    field_set(bytes, SETUP_LAST_INDEX_WINS, layer->last_index_wins);
    field_set(bytes, SETUP_SPREAD, map->spread);
    field_set(bytes, SETUP_SHARED_SCALING, map->shared_scaling);
    field_set(bytes, SETUP_SIDE_OP, joins[layer->side_op]);
    field_set(bytes, SETUP_USE_TABLE, scaling->table != NULL);
    field_set(bytes, SETUP_TABLE_BANK, table_bank);
    field_set(bytes, SETUP_TAP_STRIDE, tap_stride);
    field_set_signed(bytes, SETUP_PAD_VALUE, layer->fixed.pad_value);
    field_set_signed(bytes, SETUP_SIDE_ZERO_POINT, scaling->side_zero_point);
    field_set_signed(bytes, SETUP_SIDE_MULTIPLIER, scaling->side_multiplier);
    field_set_signed(bytes, SETUP_OFFSET, scaling->offset);
    field_set(bytes, SETUP_SHIFT, scaling->shift);
    field_set_signed(bytes, SETUP_LOW, scaling->low);
    field_set_signed(bytes, SETUP_HIGH, scaling->high);
}

bool tile_ends_reduction(const layer_mapping *map, const tile *part) {
    for (int axis = KERNEL_ROWS; axis < TILE_AXES; axis++)
        if (part->first[axis] + part->count[axis] < tile_axis_end(map, part, axis))
            return false;
    return true;
}

// Output rows whose windows are alike and evenly spaced.
typedef struct {
    int64_t rows, origin, distance, taps;
    int32_t first_weight, other_weight;
} row_stretch;

static row_stretch filter_stretch(const layer_mapping *map, const tile *part, const input_box *box,
                                  int64_t done) {
    const filter_row *rows = &map->layer->filter[part->first[ROWS] + done];
    const int64_t first_tap = part->first[KERNEL_ROWS], left = part->count[ROWS] - done;
    row_stretch stretch = {
        .rows = 1,
        .origin = rows->start + first_tap - box->span[ROWS].first,
        .distance = left > 1 ? rows[1].start - rows[0].start : 0,
        .taps = min64(part->count[KERNEL_ROWS], rows->taps - first_tap),
        .first_weight = first_tap ? rows->fixed_other_weight : rows->fixed_first_weight,
        .other_weight = rows->fixed_other_weight,
    };
    for (const filter_row *next = rows + 1; stretch.rows < left; next++, stretch.rows++)
        if (next->start != next[-1].start + stretch.distance || next->taps != rows->taps ||
            next->fixed_first_weight != rows->fixed_first_weight ||
            next->fixed_other_weight != rows->fixed_other_weight)
            break;
    return stretch;
}

static row_stretch stretch_at(const layer_mapping *map, const tile *part, const input_box *box,
                              int64_t done) {
    if (map->layer->kind == LAYER_FILTER)
        return filter_stretch(map, part, box, done);
    int32_t weight = map->layer->kind == LAYER_SUM ? map->layer->fixed.sum_weight : 1;
    return (row_stretch){part->count[ROWS],
                         box->span[ROWS].origin,
                         box->span[ROWS].window_distance,
                         part->count[KERNEL_ROWS],
                         weight,
                         weight};
}

static void encode_loops(const layer_mapping *map, const tile *part, const input_box *box,
                         const tile_loops *loops, const row_stretch *stretch, uint8_t *bytes) {
    const input_span *columns = &box->span[COLUMNS];
    const int64_t block_inputs = map->mode != MODE_DENSE                      ? map->block_lanes
                                 : part->count[CHANNELS] > map->group_outputs ? part->count[DEPTH]
                                                                              : 0;
    const struct {
        int64_t passes, x_stride, y_stride;
        field last, x_jump, y_jump; // FIELD_COUNT where the core knows the jump
    } nest[] = {
        {loops->steps, map->core->input_lanes, 0, TILE_LAST_STEP, FIELD_COUNT, FIELD_COUNT},
        {loops->column_passes,
         loops->columns_per_pass * columns->tap_distance * box->pitch[COLUMNS], 0,
         TILE_LAST_KERNEL_COLUMN, TILE_X_KERNEL_COLUMN_JUMP, FIELD_COUNT},
        {stretch->taps, 0, box->span[ROWS].tap_distance * box->pitch[ROWS], TILE_LAST_KERNEL_ROW,
         TILE_X_KERNEL_ROW_JUMP, TILE_Y_KERNEL_ROW_JUMP},
        {loops->blocks, block_inputs * box->pitch[CHANNELS], 0, TILE_LAST_BLOCK, TILE_X_BLOCK_JUMP,
         TILE_Y_BLOCK_JUMP},
        {part->count[COLUMNS], columns->window_distance * box->pitch[COLUMNS], 0, TILE_LAST_COLUMN,
         TILE_X_COLUMN_JUMP, TILE_Y_COLUMN_JUMP},
        {stretch->rows, 0, stretch->distance * box->pitch[ROWS], TILE_LAST_ROW, TILE_X_ROW_JUMP,
         TILE_Y_ROW_JUMP},
    };
    int64_t x_travelled = 0, y_travelled = 0;
    for (int i = 0; i < COUNT_OF(nest); i++) {
        field_set(bytes, nest[i].last, nest[i].passes - 1);
        if (nest[i].x_jump != FIELD_COUNT)
            field_set_wrapped(bytes, nest[i].x_jump, nest[i].x_stride - x_travelled);
        if (nest[i].y_jump != FIELD_COUNT)
            field_set_wrapped(bytes, nest[i].y_jump, nest[i].y_stride - y_travelled);
        x_travelled += (nest[i].passes - 1) * nest[i].x_stride;
        y_travelled += (nest[i].passes - 1) * nest[i].y_stride;
    }
    field_set(bytes, TILE_FINAL_STEP_LANES,
              loops->run - (loops->steps - 1) * map->core->input_lanes);
    field_set(bytes, TILE_BLOCK_LANES, map->block_lanes);
    field_set(bytes, TILE_FINAL_BLOCK_LANES, loops->final_block_lanes);
}

static void encode_bounds(const layer_mapping *map, const input_box *box,
                          const row_stretch *stretch, uint8_t *bytes) {
    const int64_t unbounded = 1 << (TILE_X_BITS - 1);
    field_set_signed(bytes, TILE_X, box->span[COLUMNS].origin * box->pitch[COLUMNS]);
    field_set_signed(bytes, TILE_Y, stretch->origin * box->pitch[ROWS]);
    field_set(bytes, TILE_X_LIMIT, map->in_pixel_order ? box->pitch[ROWS] : unbounded);
    field_set(bytes, TILE_Y_LIMIT, map->in_pixel_order ? box->elements : unbounded);
}

void queue_tile(queues *lists, const layer_mapping *map, const tiling *plan, const tile *part,
                const tile_places *places) {
    const input_box box = tile_input(map, plan, part);
    tile_loops loops = loops_of_tile(map, plan, part);
    const bool begins =
        !part->first[KERNEL_ROWS] && !part->first[KERNEL_COLUMNS] && !part->first[DEPTH];
    const bool ends = tile_ends_reduction(map, part);
    for (int64_t done = 0; done < part->count[ROWS];) {
        const row_stretch stretch = stretch_at(map, part, &box, done);
        command *order = queue_compute(lists);
        encode_loops(map, part, &box, &loops, &stretch, order->bytes);
        encode_bounds(map, &box, &stretch, order->bytes);
        field_set(order->bytes, TILE_ADD_PARTIAL, !begins);
        field_set(order->bytes, TILE_KEEP_PARTIAL, !ends);
        field_set_wrapped(order->bytes, TILE_BASE, places->activations);
        field_set_wrapped(order->bytes, TILE_WEIGHT_WORD, places->weight_word);
        field_set_wrapped(order->bytes, TILE_SCALING_WORD, places->scaling_word);
        field_set_signed(order->bytes, TILE_FIRST_WEIGHT, stretch.first_weight);
        field_set_signed(order->bytes, TILE_OTHER_WEIGHT, stretch.other_weight);
        loops.window_steps = stretch.taps * loops.column_passes * loops.steps;
        order->cycles = (float)tile_engine_cycles(map, &loops, stretch.rows * part->count[COLUMNS]);
        done += stretch.rows;
    }
}
