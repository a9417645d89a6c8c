#include "codegen/tiled/tasks/sequence.h"

#include "base/numbers.h"
#include "codegen/tiled/encode/compute.h"
#include "codegen/tiled/encode/pack.h"
#include "codegen/tiled/memory_plan.h"

#include <math.h>

// A load waits for all the room that it fills, so large ones go in parts, which can start sooner.
enum { WEIGHT_LOAD_PARTS = 8 };

typedef struct {
    sequence *state;
    const layer_mapping *map;
    const tiling *plan;
    const core_config *core;
    tile part;
    int64_t item;
    // Every pixel tile takes the same constants in the same order, so the first one places them.
    bool places_constants;
    int first_piece, next_piece;
} tile_walk;

void sequence_begin_segment(sequence *state, arena *pool, const core_config *core) {
    state->lists = (queues){.pool = pool, .core = core};
    state->activations = (ring){.capacity = core->activation_elements};
    state->weights = (ring){.capacity = core->weight_words};
    state->scaling = (ring){.capacity = core->scaling_words};
    state->tables = (ring){.capacity = 2};
}

// The element address of the current image's part of a view.
static int64_t view_address(const tile_walk *walk, const layer_view *view) {
    int64_t address = view->offset + walk->state->buffer_offset_bytes[view->buffer] /
                                         (walk->core->activation_bits / 8);
    int64_t item = walk->item;
    for (int axis = view->rank - (view == &walk->map->layer->matrix ? 3 : 4); axis >= 0; axis--) {
        address += item % view->dims[axis] * view->strides[axis];
        item /= view->dims[axis];
    }
    return address;
}

static transfer read_of(const tile_walk *walk, core_queue queue, const layer_view *view) {
    return (transfer){.queue = queue,
                      .in_image = buffer_is_constant(&walk->state->program->buffers[view->buffer])};
}

// The element address in the image of the current tile's next constant.
static int64_t constant_address(tile_walk *walk, int target, int64_t beats) {
    sequence *state = walk->state;
    if (walk->places_constants) {
        *ARENA_PUSH(state->lists.pool, state->pieces, state->piece_count) =
            (image_piece){target, walk->map, *walk->plan, walk->part, state->image_bytes};
        state->image_bytes += beats * walk->core->bus_bits / 8;
    }
    return state->pieces[walk->next_piece++].offset_bytes / (walk->core->activation_bits / 8);
}

// Loads `words` words of `beats` beats each, which lie `pitch_beats` apart on chip.
static ring_entry *load_words(tile_walk *walk, ring *buffer, int target, int64_t address,
                              int64_t words, int64_t beats, int64_t pitch_beats) {
    queues *lists = &walk->state->lists;
    const ring_key key = {{address}};
    ring_entry *entry = ring_find(buffer, &key);
    if (entry)
        return entry;
    entry = ring_add(lists->pool, buffer, &key);
    const int64_t beat = core_beat_elements(walk->core);
    const int64_t most = divide_up(buffer->capacity, WEIGHT_LOAD_PARTS);
    for (int64_t done = 0; done < words; done += most) {
        const int64_t count = min64(most, words - done);
        const copy_axis axes[3] = {
            {1, 0, 0}, {count, beats * beat, pitch_beats * beat}, {beats * beat, 1, 1}};
        strided_copy copy = copy_of_box(address + done * beats * beat,
                                        (entry->place + done) * pitch_beats * beat, axes);
        queue_transfer(lists, &(transfer){QUEUE_WEIGHT, target, true, ring_extend(buffer, count)},
                       &copy);
    }
    entry->loaded_by = lists->counts[QUEUE_WEIGHT];
    return entry;
}

static ring_entry *load_matrix(tile_walk *walk, const tile_loops *loops) {
    const layer_view *matrix = &walk->map->layer->matrix;
    const tile *part = &walk->part;
    queues *lists = &walk->state->lists;
    ring *buffer = &walk->state->weights;
    const int64_t lanes = walk->core->output_lanes, word = lanes * walk->core->input_lanes;
    const int64_t row_stride = matrix->strides[matrix->rank - 2];
    const int64_t address =
        view_address(walk, matrix) + part->first[DEPTH] * row_stride + part->first[CHANNELS];
    const ring_key key = {{address, part->count[DEPTH], part->count[CHANNELS]}};
    ring_entry *entry = ring_find(buffer, &key);
    if (entry)
        return entry;
    entry = ring_add(lists->pool, buffer, &key);
    transfer kind = read_of(walk, QUEUE_WEIGHT, matrix);
    for (int64_t block = 0; block < loops->blocks; block++) {
        int64_t columns = block == loops->blocks - 1 ? loops->final_block_lanes : lanes;
        const copy_axis axes[3] = {
            {1, 0, 0}, {part->count[DEPTH], row_stride, lanes}, {columns, 1, 1}};
        strided_copy copy = copy_of_box(address + block * lanes,
                                        (entry->place + block * loops->steps) * word, axes);
        kind.after_compute = ring_extend(buffer, loops->steps);
        queue_transfer(lists, &kind, &copy);
    }
    entry->loaded_by = lists->counts[QUEUE_WEIGHT];
    return entry;
}

static ring_entry *load_weights(tile_walk *walk, const tile_loops *loops) {
    const layer_mapping *map = walk->map;
    if (!uses_weights(map))
        return NULL;
    if (map->layer->kind == LAYER_MATMUL)
        return load_matrix(walk, loops);
    const int target = map->narrow_weights ? TARGET_NARROW_WEIGHTS : TARGET_WEIGHTS;
    const int64_t beats = weight_word_beats(map);
    const int64_t pitch_beats = map->mode == MODE_DEPTHWISE
                                    ? beats / walk->core->depthwise_taps * walk->core->input_lanes
                                    : beats;
    return load_words(walk, &walk->state->weights, target,
                      constant_address(walk, target, loops->weight_words * beats),
                      loops->weight_words, beats, pitch_beats);
}

static ring_entry *load_activations(tile_walk *walk) {
    const input_box box = tile_input(walk->map, walk->plan, &walk->part);
    if (box.elements == 0)
        return NULL;
    queues *lists = &walk->state->lists;
    ring *buffer = &walk->state->activations;
    const layer_view *input = &walk->map->layer->input;
    strided_copy copy = input_copy(walk->map, &box, view_address(walk, input), buffer->next_place);
    const ring_key key = {
        {copy.address, box.span[ROWS].count, box.span[COLUMNS].count, box.span[CHANNELS].count}};
    ring_entry *entry = ring_find(buffer, &key);
    if (entry)
        return entry;
    entry = ring_add(lists->pool, buffer, &key);
    transfer kind = read_of(walk, QUEUE_ACTIVATION, input);
    kind.after_compute = ring_extend(buffer, round_up(box.elements, walk->core->input_lanes));
    queue_transfer(lists, &kind, &copy);
    entry->loaded_by = lists->counts[QUEUE_ACTIVATION];
    return entry;
}

// Queues the tile's second operand and its store, and slows its descriptors down to their pace.
static void queue_streams(tile_walk *walk, int first_compute) {
    queues *lists = &walk->state->lists;
    const ir_layer *layer = walk->map->layer;
    const int computes = lists->counts[QUEUE_COMPUTE];
    strided_copy copy =
        tile_stream(&layer->output, &walk->part, view_address(walk, &layer->output));
    queue_transfer(lists, &(transfer){.queue = QUEUE_STORE, .after_compute = computes}, &copy);
    const double store_cycles = copy_write_cycles(&copy, walk->core);
    double side_cycles = 0, engine_cycles = 0;
    int32_t side_after = 0;
    if (layer->side_op != SIDE_NONE) {
        const transfer kind = read_of(walk, QUEUE_SIDE, &layer->side);
        copy = tile_stream(&layer->side, &walk->part, view_address(walk, &layer->side));
        queue_transfer(lists, &kind, &copy);
        side_cycles = copy_read_cycles(&copy, walk->core);
        side_after = lists->commands[QUEUE_SIDE][lists->counts[QUEUE_SIDE] - 1].after[QUEUE_STORE];
    }
    command *orders = lists->commands[QUEUE_COMPUTE];
    for (int i = first_compute; i < computes; i++)
        engine_cycles += orders[i].cycles;
    for (int i = first_compute; i < computes; i++) {
        double share = orders[i].cycles / engine_cycles;
        orders[i].cycles = (float)(share * fmax(engine_cycles, fmax(store_cycles, side_cycles)));
        orders[i].side_cycles = (float)(share * side_cycles);
        orders[i].after[QUEUE_STORE] = side_after;
    }
}

// Makes the descriptors from `first_compute` on wait for an entry, and keeps it until they finish.
static void depend_on(queues *lists, ring_entry *entry, core_queue loader, int first_compute) {
    if (!entry)
        return;
    entry->used_until = lists->counts[QUEUE_COMPUTE];
    for (int i = first_compute; i < lists->counts[QUEUE_COMPUTE]; i++) {
        int32_t *after = &lists->commands[QUEUE_COMPUTE][i].after[loader];
        *after = (int32_t)max64(*after, entry->loaded_by);
    }
}

static void sequence_tile(tile_walk *walk, ring_entry *table, ring_entry *shared_scaling) {
    queues *lists = &walk->state->lists;
    const tile_loops loops = loops_of_tile(walk->map, walk->plan, &walk->part);
    const bool ends = tile_ends_reduction(walk->map, &walk->part);
    ring_entry *scaling = shared_scaling;
    ring_entry *weights = load_weights(walk, &loops);
    if (ends && !scaling) {
        const int64_t beats = scaling_word_beats(walk->core);
        scaling = load_words(walk, &walk->state->scaling, TARGET_SCALING,
                             constant_address(walk, TARGET_SCALING, loops.scaling_words * beats),
                             loops.scaling_words, beats, beats);
    }
    ring_entry *activations = load_activations(walk);
    const tile_places places = {activations ? activations->place : 0, weights ? weights->place : 0,
                                scaling ? scaling->place : 0};
    const int first_compute = lists->counts[QUEUE_COMPUTE];
    queue_tile(lists, walk->map, walk->plan, &walk->part, &places);
    depend_on(lists, activations, QUEUE_ACTIVATION, first_compute);
    depend_on(lists, weights, QUEUE_WEIGHT, first_compute);
    depend_on(lists, scaling, QUEUE_WEIGHT, first_compute);
    depend_on(lists, table, QUEUE_WEIGHT, first_compute);
    if (ends)
        queue_streams(walk, first_compute);
}

// Steps through axes `last` down to `first` like an odometer. False once it has gone full circle.
static bool next_tile(tile_walk *walk, int first, int last) {
    for (int axis = last; axis >= first; axis--) {
        if (tile_advance(walk->map, walk->plan, &walk->part, axis))
            return true;
        tile_begin(walk->map, walk->plan, &walk->part, axis);
    }
    return false;
}

static bool next_pixels(tile_walk *walk) {
    bool more = next_tile(walk, ROWS, COLUMNS);
    if (!more) {
        walk->item = (walk->item + 1) % walk->map->batch;
        more = walk->item != 0;
    }
    walk->places_constants = !more;
    if (more)
        walk->next_piece = walk->first_piece;
    else
        walk->next_piece = walk->first_piece = walk->state->piece_count;
    return more;
}

static bool next_outputs(tile_walk *walk) {
    if (walk->plan->channels_outer)
        return next_pixels(walk) || next_tile(walk, CHANNELS, CHANNELS);
    return next_tile(walk, CHANNELS, CHANNELS) || next_pixels(walk);
}

static ring_entry *load_once(tile_walk *walk, ring *buffer, int target, int64_t beats) {
    return load_words(walk, buffer, target, constant_address(walk, target, beats), 1, beats, beats);
}

void sequence_layer(sequence *state, const layer_mapping *map, const tiling *plan) {
    tile_walk walk = {
        state, map, plan, map->core, .places_constants = true, .next_piece = state->piece_count};
    state->lists.earlier_stores = state->lists.counts[QUEUE_STORE];
    ring_forget(&state->activations);
    ring_forget(&state->weights);
    ring_entry *table = NULL, *scaling = NULL;
    if (map->layer->fixed.scaling.table)
        table = load_once(&walk, &state->tables, TARGET_TABLE, TABLE_BEATS);
    if (map->shared_scaling)
        scaling = load_once(&walk, &state->scaling, TARGET_SCALING, scaling_word_beats(map->core));
    walk.first_piece = state->piece_count;
    queue_setup(&state->lists, map, plan, table ? (int)(table->place % 2) : 0);
    for (int axis = ROWS; axis <= CHANNELS; axis++)
        tile_begin(map, plan, &walk.part, axis);
    do {
        for (int axis = KERNEL_ROWS; axis < TILE_AXES; axis++)
            tile_begin(map, plan, &walk.part, axis);
        do
            sequence_tile(&walk, table, scaling);
        while (next_tile(&walk, KERNEL_ROWS, DEPTH));
    } while (next_outputs(&walk));
}

void pack_piece(const image_piece *piece, uint8_t *image) {
    const layer_mapping *map = piece->map;
    uint8_t *bytes = image + piece->offset_bytes;
    if (piece->target == TARGET_TABLE)
        pack_table(map->core, map->layer->fixed.scaling.table, bytes);
    else if (piece->target == TARGET_SCALING)
        pack_scaling(map, &piece->part, bytes);
    else
        pack_weights(map, &piece->plan, &piece->part, bytes);
}
