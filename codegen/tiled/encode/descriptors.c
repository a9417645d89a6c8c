#include "codegen/tiled/encode/descriptors.h"

#include "ir/layers/norm.h"

#include <stddef.h>

int descriptor_bytes(const machine *on, engine runner) {
    const format_fact bits = runner == QUEUE_COMPUTE ? FORMAT_COMPUTE_BITS : FORMAT_TRANSFER_BITS;
    return descriptor_beats(on, bits) * core_beat_bits(&on->core) / 8;
}

static void encode_transfer(record out, const core_config *core, const task *work) {
    const strided_copy *copy = &work->transfer.copy;
    const copy_axis single = {.size = 1};
    const copy_axis *inner = copy->axis_count > 0 ? &copy->axes[copy->axis_count - 1] : &single;
    const copy_axis *outer = copy->axis_count > 1 ? &copy->axes[0] : &single;
    field_set(out, TRANSFER_TARGET, work->transfer.target);
    field_set(out, TRANSFER_IN_IMAGE, work->reads[0].in == SPACE_IMAGE);
    field_set_wrapped(out, TRANSFER_NEEDED_BY, work->transfer.needed_by);
    field_set(out, TRANSFER_ADDRESS, copy->address);
    field_set(out, TRANSFER_RUN, copy->run);
    field_set(out, TRANSFER_LAST_INNER, inner->size - 1);
    field_set(out, TRANSFER_LAST_OUTER, outer->size - 1);
    field_set_wrapped(out, TRANSFER_INNER_JUMP, inner->stride);
    field_set_wrapped(out, TRANSFER_OUTER_JUMP, outer->stride - (inner->size - 1) * inner->stride);
    field_set_wrapped(out, TRANSFER_PLACE, copy->place);
    field_set_wrapped(out, TRANSFER_PLACE_INNER_JUMP, inner->place_stride);
    field_set_wrapped(out, TRANSFER_PLACE_OUTER_JUMP,
                      outer->place_stride - (inner->size - 1) * inner->place_stride);
    field_set(out, TRANSFER_AFTER_STORE, work->after[QUEUE_STORE]);
    field_set(out, TRANSFER_ON_CHIP, work->transfer.on_chip);
    field_set_wrapped(out, TRANSFER_SHIFT, work->transfer.shift * (core->activation_bits / 8));
    // The stream between a store and the tile that feeds it keeps their edge.
    if (work->written.in != SPACE_WORK)
        field_set(out, TRANSFER_AFTER_COMPUTE, work->after[QUEUE_COMPUTE]);
}

// In a sweep, the requantizer's own SHIFT is fixed, and the field holds the rows'.
static void encode_sweep(record out, const setup_work *setup) {
    const ir_layer *layer = setup->map->layer;
    const norm_scaling *norm = &layer->fixed.norm;
    const int sweep = setup->map->sweep;
    const bool centres = sweep == SWEEP_MAXIMUM || sweep == SWEEP_MEAN;
    const bool divides = layer->norm.divisor != DIVISOR_NONE;
    const int32_t factors[] = {[SWEEP_APPLY] = norm->gain,
                               [SWEEP_MAXIMUM] = 1,
                               [SWEEP_MEAN] = norm->mean_factor,
                               [SWEEP_SUM] = NORM_SUM_FACTOR,
                               [SWEEP_SQUARES] = 0};
    const int64_t start = centres ? norm->mean_start : norm->divisor_start;
    field_set(out, SETUP_SWEEP, sweep);
    field_set(out, SETUP_SHIFT, divides ? 0 : norm->shift);
    field_set(out, SETUP_ROW_CONTINUES, setup->continues);
    field_set(out, SETUP_ROW_CENTRED, !centres && layer->norm.centre != CENTRE_NONE);
    field_set(out, SETUP_ROW_SCALED, sweep == SWEEP_APPLY && divides);
    field_set_signed(out, SETUP_ROW_FACTOR, factors[sweep]);
    field_set_signed(out, SETUP_ROW_ZERO, norm->zero);
    field_set_wrapped(out, SETUP_ROW_START_LOW, start);
    field_set_signed(out, SETUP_ROW_START_HIGH,
                     start >> out.format->fields[SETUP_ROW_START_LOW].bits);
    field_set_signed(out, SETUP_ROW_GAIN, norm->gain);
    field_set_signed(out, SETUP_ROW_SHIFT,
                     sweep == SWEEP_MAXIMUM ? 0
                     : centres              ? norm->mean_shift
                                            : norm->shift);
}

// A setup's only edge is to the tiles before it, and the core always lets those drain.
static void encode_setup(record out, const setup_work *setup) {
    static const int joins[] = {[SIDE_NONE] = JOIN_NONE,
                                [SIDE_ADD] = JOIN_ADD,
                                [SIDE_MUL] = JOIN_MUL,
                                [SIDE_MAX] = JOIN_MAX,
                                [SIDE_MIN] = JOIN_MIN};
    const layer_mapping *map = setup->map;
    const ir_layer *layer = map->layer;
    const layer_scaling *scaling = &layer->fixed.scaling;
    field_set(out, SETUP_IS_SETUP, 1);
    field_set(out, SETUP_MODE, map->mode);
    field_set(out, SETUP_SEEK_MINIMUM, layer_seeks_minimum(layer));
    field_set(out, SETUP_LAST_INDEX_WINS, layer->last_index_wins);
    field_set(out, SETUP_SPREAD, map->spread);
    field_set(out, SETUP_SHARED_SCALING, map->shared_scaling);
    field_set(out, SETUP_SIDE_OP, joins[layer->side_op]);
    field_set(out, SETUP_USE_TABLE, scaling->table != NULL);
    field_set(out, SETUP_TABLE_BANK, setup->table_bank);
    field_set(out, SETUP_TAP_STRIDE, setup->tap_stride);
    field_set_signed(out, SETUP_PAD_VALUE, layer->fixed.pad_value);
    field_set_signed(out, SETUP_SIDE_ZERO_POINT, scaling->side_zero_point);
    field_set_signed(out, SETUP_SIDE_MULTIPLIER, scaling->side_multiplier);
    field_set_signed(out, SETUP_OFFSET, scaling->offset);
    if (map->sweep == SWEEP_NONE)
        field_set(out, SETUP_SHIFT, scaling->shift);
    else
        encode_sweep(out, setup);
    field_set(out, SETUP_SIDE_BY_CHANNEL, scaling->side_by_channel);
    field_set(out, SETUP_TIES, scaling->ties);
    field_set_signed(out, SETUP_LOW, scaling->low);
    field_set_signed(out, SETUP_HIGH, scaling->high);
    field_set(out, SETUP_RESUMES, setup->resumes);
    field_set_wrapped(out, SETUP_SLOT, map->index);
    field_set(out, SETUP_HALF_STEPS, map->step_lanes < map->core->input_lanes);
    field_set(out, SETUP_WIDE_INPUT, map->input_width > 1);
    field_set(out, SETUP_WIDE_RESULTS, map->result_width > 1);
    field_set(out, SETUP_HALF_WORDS, map->word_lanes < map->core->requant_lanes);
}

// A jump undoes what the loops inside have travelled, and takes one stride.
static void encode_loops(record out, const tile_work *walk) {
    static const struct {
        field last, x_jump, y_jump; // FIELD_COUNT where the core knows the jump
    } fields[LOOPS] = {
        [LOOP_STEPS] = {TILE_LAST_STEP, FIELD_COUNT, FIELD_COUNT},
        [LOOP_KERNEL_COLUMNS] = {TILE_LAST_KERNEL_COLUMN, TILE_X_KERNEL_COLUMN_JUMP, FIELD_COUNT},
        [LOOP_KERNEL_ROWS] = {TILE_LAST_KERNEL_ROW, TILE_X_KERNEL_ROW_JUMP, TILE_Y_KERNEL_ROW_JUMP},
        [LOOP_BLOCKS] = {TILE_LAST_BLOCK, TILE_X_BLOCK_JUMP, TILE_Y_BLOCK_JUMP},
        [LOOP_COLUMNS] = {TILE_LAST_COLUMN, TILE_X_COLUMN_JUMP, TILE_Y_COLUMN_JUMP},
        [LOOP_ROWS] = {TILE_LAST_ROW, TILE_X_ROW_JUMP, TILE_Y_ROW_JUMP},
    };
    int64_t x_travelled = 0, y_travelled = 0;
    for (int i = 0; i < LOOPS; i++) {
        const int64_t last = walk->loops[i].passes - 1;
        if (i == LOOP_COLUMNS && out.format->facts[FORMAT_OWN_PIXEL_LOOPS])
            x_travelled = y_travelled = 0;
        field_set(out, fields[i].last, last);
        if (fields[i].x_jump != FIELD_COUNT)
            field_set_wrapped(out, fields[i].x_jump, walk->loops[i].x_stride - x_travelled);
        if (fields[i].y_jump != FIELD_COUNT)
            field_set_wrapped(out, fields[i].y_jump, walk->loops[i].y_stride - y_travelled);
        x_travelled += last * walk->loops[i].x_stride;
        y_travelled += last * walk->loops[i].y_stride;
    }
}

// A tile's edge to its second operand is kept by the stream between them.
static void encode_tile(record out, const task *work) {
    const tile_work *walk = &work->tile;
    encode_loops(out, walk);
    field_set(out, TILE_ADD_PARTIAL, walk->adds_partial);
    field_set(out, TILE_KEEP_PARTIAL, walk->keeps_partial);
    field_set(out, TILE_AFTER_ACTIVATION, work->after[QUEUE_ACTIVATION]);
    field_set(out, TILE_AFTER_WEIGHT, work->after[QUEUE_WEIGHT]);
    field_set(out, TILE_FINAL_STEP_LANES, walk->final_step_lanes);
    field_set_wrapped(out, TILE_CHANNELS, walk->channels);
    field_set(out, TILE_BLOCK_LANES, walk->block_lanes);
    field_set(out, TILE_FINAL_BLOCK_LANES, walk->final_block_lanes);
    field_set_signed(out, TILE_X, walk->x);
    field_set_signed(out, TILE_Y, walk->y);
    field_set(out, TILE_X_LIMIT, walk->x_limit);
    field_set(out, TILE_Y_LIMIT, walk->y_limit);
    field_set_wrapped(out, TILE_BASE, task_read_place(work, SPACE_ACTIVATIONS));
    field_set_wrapped(out, TILE_WEIGHT_WORD, task_read_place(work, SPACE_WEIGHTS));
    field_set_wrapped(out, TILE_SCALING_WORD, task_read_place(work, SPACE_SCALING));
    field_set_signed(out, TILE_FIRST_WEIGHT, walk->first_weight);
    field_set_signed(out, TILE_OTHER_WEIGHT, walk->other_weight);
}

void encode_task(const machine *on, engine runner, const task *work, uint8_t *bytes) {
    const record out = {on->format, bytes};
    if (work->kind == TASK_TRANSFER)
        encode_transfer(out, &on->core, work);
    else if (work->kind == TASK_SETUP)
        encode_setup(out, &work->setup);
    else
        encode_tile(out, work);
    descriptor_seal(out, descriptor_bytes(on, runner));
}
