#include "codegen/tiled/tasks/sequence.h"

#include "base/numbers.h"
#include "codegen/tiled/tasks/compute.h"
#include "codegen/tiled/tasks/memory_plan.h"
#include "codegen/tiled/tiling/cost.h"

#include <math.h>
#include <string.h>

// A load waits for all the room that it fills, so large ones go in parts, which can start sooner.
enum { WEIGHT_LOAD_PARTS = 8, ACTIVATION_LOAD_PARTS = 6 };

static const region IN_IMAGE = {SPACE_IMAGE, 1, 0};

void sequence_begin_segment(sequence *state, arena *pool, const machine *on) {
    state->graph = (task_graph){.pool = pool, .on = on, .homes = state->homes};
    for (space in = 0; in < ON_CHIP_SPACES; in++) {
        const int64_t place = state->rings[in].next_place;
        state->rings[in] = ring_start(&on->core, in);
        // Constants go after those of earlier segments, so that all may stay for the next run.
        if (in == SPACE_WEIGHTS || in == SPACE_SCALING || in == SPACE_TABLES)
            state->rings[in].next_place = place;
    }
}

// The next place of a space whose contents are never looked for again.
static region next_place(const tile_walk *walk, space in) {
    return (region){in, 1, walk->state->rings[in].next_place++};
}

// The element address of the current batch item's part of a view.
static int64_t view_address(const tile_walk *walk, const layer_view *view) {
    int64_t address = view->offset + walk->step * view->strides[0], item = walk->item;
    for (int axis = view->rank - (view == &walk->map->layer->matrix ? 3 : 4); axis >= 0; axis--) {
        address += item % view->dims[axis] * view->strides[axis];
        item /= view->dims[axis];
    }
    return address * view_width(view) +
           walk->state->buffer_offset_bytes[view->buffer] / (walk->core->activation_bits / 8);
}

static region home_of(const tile_walk *walk, const layer_view *view) {
    return buffer_is_constant(&walk->state->program->buffers[view->buffer])
               ? IN_IMAGE
               : (region){SPACE_WORK, 1, view->buffer};
}

// Yields its number.
static int add_piece(const tile_walk *walk, int target, int64_t beats) {
    sequence *state = walk->state;
    *ARENA_PUSH(walk->graph->pool, state->pieces, state->piece_count) =
        (image_piece){target, walk->map, *walk->plan, walk->part, state->image_bytes};
    state->image_bytes += beats * core_beat_bits(walk->core) / 8;
    return state->piece_count - 1;
}

static int table_piece(const tile_walk *walk) {
    const ir_layer *layer = walk->map->layer;
    for (int i = 0; layer->shares_table && i < walk->state->piece_count; i++) {
        const image_piece *piece = &walk->state->pieces[i];
        if (piece->target == TARGET_TABLE && piece->map->layer->shares_table &&
            memcmp(piece->map->layer->fixed.scaling.table, layer->fixed.scaling.table,
                   TABLE_KNOTS * sizeof(int16_t)) == 0)
            return i;
    }
    return add_piece(walk, TARGET_TABLE, TABLE_BEATS);
}

// The element address in the core image of the current tile's next constant.
static int64_t constant_address(tile_walk *walk, int target, int64_t beats) {
    const sequence *state = walk->state;
    if (walk->next_piece == walk->piece_count) {
        const int piece =
            target == TARGET_TABLE ? table_piece(walk) : add_piece(walk, target, beats);
        *ARENA_PUSH(walk->graph->pool, walk->pieces, walk->piece_count) = piece;
    }
    return state->pieces[walk->pieces[walk->next_piece++]].offset_bytes /
           (walk->core->activation_bits / 8);
}

// Loads `words` words of `beats` beats each, which lie `pitch_beats` apart on chip.
static region load_words(tile_walk *walk, space in, int target, int64_t words, int64_t beats,
                         int64_t pitch_beats) {
    ring *memory = &walk->state->rings[in];
    const int64_t address = constant_address(walk, target, words * beats);
    const ring_key key = {{address}};
    region held = ring_find(memory, &key);
    if (held.size)
        return held;
    held = ring_add(walk->graph->pool, memory, &key, words);
    const int64_t beat = core_beat_elements(walk->core);
    const int64_t most = divide_up(memory->capacity, WEIGHT_LOAD_PARTS);
    for (int64_t done = 0; done < words; done += most) {
        const region part = {in, (int32_t)min64(most, words - done), held.place + done};
        const copy_axis axes[3] = {
            {1, 0, 0}, {part.size, beats * beat, pitch_beats * beat}, {beats * beat, 1, 1}};
        strided_copy copy = copy_of_box(walk->graph->on->format, address + done * beats * beat,
                                        part.place * pitch_beats * beat, axes);
        graph_add_transfer(walk->graph, QUEUE_WEIGHT, target, &copy, IN_IMAGE, part);
    }
    return held;
}

// One block's words, from a matrix in which each output's weights are consecutive.
static void load_columns(tile_walk *walk, int64_t address, int64_t columns, region words) {
    const layer_view *matrix = &walk->map->layer->matrix;
    const column_layout places = column_places(walk->core);
    const int64_t depth = walk->part.count[DEPTH], step = walk->map->step_lanes;
    const copy_axis axes[3] = {
        {1, 0, 0}, {columns, view_channel_stride(matrix), places.output_stride}, {depth, 1, 1}};
    for (int64_t part = 0; part < min64(places.parts, words.size); part++) {
        const int64_t place =
            (words.place % walk->core->weight_words + part) * step + part * places.part_stride;
        const strided_copy copy = copy_of_box(walk->graph->on->format, address, place, axes);
        graph_add_transfer(walk->graph, QUEUE_WEIGHT, TARGET_WEIGHT_COLUMNS, &copy,
                           home_of(walk, matrix), words);
    }
}

static region load_matrix(tile_walk *walk, const tile_loops *loops) {
    const layer_view *matrix = &walk->map->layer->matrix;
    const tile *part = &walk->part;
    ring *memory = &walk->state->rings[SPACE_WEIGHTS];
    const int64_t lanes = walk->core->output_lanes, word = lanes * walk->core->input_lanes;
    const int64_t row_stride = matrix->strides[matrix->rank - 2];
    const int64_t address = view_address(walk, matrix) + part->first[DEPTH] * row_stride +
                            part->first[CHANNELS] * view_channel_stride(matrix);
    const ring_key key = {{[KEY_ADDRESS] = address,
                           [KEY_ROWS] = part->count[DEPTH],
                           [KEY_COLUMNS] = part->count[CHANNELS],
                           [KEY_LAYER] = walk->map->index}};
    region held = ring_find(memory, &key);
    if (held.size)
        return held;
    held = ring_add(walk->graph->pool, memory, &key, loops->blocks * loops->steps);
    for (int64_t block = 0; block < loops->blocks; block++) {
        const region words = {held.in, (int32_t)loops->steps, held.place + block * loops->steps};
        int64_t columns = block == loops->blocks - 1 ? loops->final_block_lanes : lanes;
        if (matrix_is_transposed(walk->map->layer)) {
            load_columns(walk, address + block * lanes * view_channel_stride(matrix), columns,
                         words);
            continue;
        }
        // Rows that fill their words follow one another. Otherwise the last word may be short.
        const int64_t depth = part->count[DEPTH], step = walk->map->step_lanes;
        for (int64_t done = 0; done < depth;) {
            const int64_t rows = step * lanes == word ? depth : min64(step, depth - done);
            const copy_axis axes[3] = {{(depth - done) / rows, rows * row_stride, word},
                                       {rows, row_stride, lanes},
                                       {columns, 1, 1}};
            strided_copy copy =
                copy_of_box(walk->graph->on->format, address + block * lanes + done * row_stride,
                            (words.place + done / step) * word, axes);
            graph_add_transfer(walk->graph, QUEUE_WEIGHT, TARGET_WEIGHTS, &copy,
                               home_of(walk, matrix), words);
            done += axes[0].size * rows;
        }
    }
    return held;
}

// Each block of channels fills the first row of a word.
static region load_gate(tile_walk *walk, const tile_loops *loops) {
    const layer_view *matrix = &walk->map->layer->matrix;
    const int64_t lanes = walk->map->block_lanes, word = core_word_weights(walk->core);
    const int64_t address = view_address(walk, matrix) + walk->part.first[CHANNELS];
    const region held = ring_add(walk->graph->pool, &walk->state->rings[SPACE_WEIGHTS],
                                 &(ring_key){{address, 0, 0, 1}}, loops->blocks);
    const int64_t channels = walk->part.count[CHANNELS];
    for (int64_t done = 0; done < channels;) {
        const int64_t run = min64(lanes, channels - done);
        const copy_axis axes[3] = {{1, 0, 0}, {(channels - done) / run, lanes, word}, {run, 1, 1}};
        strided_copy copy = copy_of_box(walk->graph->on->format, address + done,
                                        (held.place + done / lanes) * word, axes);
        graph_add_transfer(walk->graph, QUEUE_WEIGHT, TARGET_WEIGHTS, &copy, home_of(walk, matrix),
                           held);
        done += axes[1].size * run;
    }
    return held;
}

static region load_weights(tile_walk *walk, const tile_loops *loops) {
    const layer_mapping *map = walk->map;
    if (!uses_weights(map))
        return (region){0};
    if (map->layer->kind == LAYER_GATE)
        return load_gate(walk, loops);
    if (layer_has_matrix(map->layer))
        return load_matrix(walk, loops);
    const int target = map->narrow_weights ? TARGET_NARROW_WEIGHTS : TARGET_WEIGHTS;
    const int64_t beats = weight_word_beats(map);
    const int64_t pitch_beats = map->mode == MODE_DEPTHWISE
                                    ? beats / walk->core->depthwise_taps * walk->core->input_lanes
                                    : beats;
    return load_words(walk, SPACE_WEIGHTS, target, loops->weight_words, beats, pitch_beats);
}

static region load_scaling(tile_walk *walk, int64_t words) {
    const int64_t beats = scaling_word_beats(walk->graph->on);
    // A power of two, so that the core finds a word and a slice of it without dividing.
    int64_t pitch_beats = 1;
    while (pitch_beats < beats)
        pitch_beats *= 2;
    return load_words(walk, SPACE_SCALING, TARGET_SCALING, words, beats, pitch_beats);
}

// Cuts the copy's outermost axis, whose places rise.
static void load_in_parts(tile_walk *walk, const strided_copy *copy, region whole) {
    const copy_axis outer = copy->axis_count ? copy->axes[0] : (copy_axis){1, 0, whole.size};
    const int64_t most =
        divide_up(walk->core->activation_elements / ACTIVATION_LOAD_PARTS, outer.place_stride);
    const int64_t passes = divide_up(outer.size, divide_up(outer.size, most));
    for (int64_t done = 0; done < outer.size; done += passes) {
        strided_copy part = *copy;
        part.address += done * outer.stride;
        part.place += done * outer.place_stride;
        part.axes[0].size = min64(passes, outer.size - done);
        const int64_t size = done + passes < outer.size ? passes * outer.place_stride
                                                        : whole.place + whole.size - part.place;
        graph_add_transfer(walk->graph, QUEUE_ACTIVATION, 0, &part,
                           home_of(walk, &walk->map->layer->input),
                           (region){whole.in, (int32_t)size, part.place});
    }
}

// How many of a box's first rows the newest load ended with, if that was the same layer's.
static int64_t rows_on_chip(const tile_walk *walk, const input_box *box, const ring_key *key) {
    const ring *memory = &walk->state->rings[SPACE_ACTIVATIONS];
    const ring_key *newest = ring_newest(memory);
    const input_span *rows = &box->span[ROWS];
    const int64_t stride = rows->spacing * walk->map->input_stride[ROWS] * walk->map->input_width;
    if (!newest || walk->map->order[0] != ROWS || stride == 0 ||
        memcmp(&newest->words[KEY_COLUMNS], &key->words[KEY_COLUMNS],
               (KEY_WORDS - KEY_COLUMNS) * sizeof *key->words) != 0)
        return 0;
    const int64_t distance = key->words[KEY_ADDRESS] - newest->words[KEY_ADDRESS];
    const int64_t shared = newest->words[KEY_ROWS] - distance / stride;
    return distance >= 0 && distance % stride == 0 && shared > 0 && shared <= rows->count ? shared
                                                                                          : 0;
}

static region load_activations(tile_walk *walk) {
    input_box box = tile_input(walk->map, walk->plan, &walk->part);
    if (box.elements == 0)
        return (region){0};
    ring *memory = &walk->state->rings[SPACE_ACTIVATIONS];
    const int64_t address = view_address(walk, &walk->map->layer->input);
    const strided_copy whole = input_copy(walk->map, walk->plan, &box, address, 0);
    // A divisor's view may start where the input does, and yet hold other elements.
    const ring_key key = {
        {[KEY_ADDRESS] = whole.address,
         [KEY_ROWS] = box.span[ROWS].count,
         [KEY_COLUMNS] = box.span[COLUMNS].count,
         [KEY_CHANNELS] = box.span[CHANNELS].count,
         [KEY_LAYER] = walk->reads_divisor ? ~walk->map->index : walk->map->index}};
    region held = ring_find(memory, &key);
    if (held.size)
        return held;
    const int64_t width = walk->map->input_width;
    const int64_t shared = rows_on_chip(walk, &box, &key), kept = shared * box.pitch[ROWS] * width;
    memory->next_place = shared ? memory->next_place - kept
                                : round_up(memory->next_place, core_depthwise_lanes(walk->core));
    held = ring_add(walk->graph->pool, memory, &key, box.elements * width);
    box.span[ROWS].first += shared * box.span[ROWS].spacing;
    box.span[ROWS].count -= shared;
    if (box.span[ROWS].count > 0) {
        const region fresh = {held.in, (int32_t)(held.size - kept), held.place + kept};
        const strided_copy copy = input_copy(walk->map, walk->plan, &box, address, fresh.place);
        load_in_parts(walk, &copy, fresh);
    }
    return held;
}

// A tile's second operand or its results, on their way between the engine and external memory.
typedef struct {
    region place;
    double cycles;
    bool on_chip;
} stream;

static stream load_side(tile_walk *walk) {
    const layer_view *side = &walk->map->layer->side;
    const strided_copy copy = tile_stream(walk->map, side, &walk->part, view_address(walk, side));
    const bool on_chip = is_on_chip(walk->graph, home_of(walk, side));
    const stream operand = {next_place(walk, SPACE_SIDE),
                            read_cycles(walk->graph->on, &copy, on_chip), on_chip};
    graph_add_transfer(walk->graph, QUEUE_SIDE, 0, &copy, home_of(walk, side), operand.place);
    return operand;
}

static stream store_results(tile_walk *walk) {
    const layer_view *output = &walk->map->layer->output;
    const strided_copy copy =
        tile_stream(walk->map, output, &walk->part, view_address(walk, output));
    const bool on_chip = is_on_chip(walk->graph, home_of(walk, output));
    stream results = {next_place(walk, SPACE_RESULTS),
                      write_cycles(walk->graph->on, &copy, on_chip), on_chip};
    if (on_chip)
        results.cycles = fmax(results.cycles, queueing_cycles(walk->map, &walk->part));
    graph_add_transfer(walk->graph, QUEUE_STORE, 0, &copy, results.place, home_of(walk, output));
    return results;
}

// Ties a tile's tasks to its streams, and slows them down to the pace of the slower one.
static void join_streams(const machine *on, task *tiles, int count, stream side, stream results) {
    double engine_cycles = 0;
    for (int i = 0; i < count; i++)
        engine_cycles += tiles[i].cycles;
    for (task *work = tiles; work < tiles + count; work++) {
        const double share = work->cycles / engine_cycles;
        work->cycles = (float)(share * fmax(engine_cycles, fmax(results.cycles, side.cycles)));
        *(side.on_chip ? &work->scratch_cycles : &work->read_cycles) +=
            (float)(share * side.cycles);
        const double lost = reading_lost_to(on, results.cycles, results.on_chip);
        work->read_cycles += (float)(share * lost);
        if (lost > 0)
            work->cycles = fmaxf(work->cycles, work->read_cycles);
        task_reads(work, side.place);
        work->written = results.place;
    }
}

static void sequence_tile(tile_walk *walk) {
    task_graph *graph = walk->graph;
    const tile_loops loops = loops_of_tile(walk->map, walk->plan, &walk->part);
    const bool ends = tile_ends_reduction(walk->map, &walk->part);
    const region weights = load_weights(walk, &loops);
    const region scaling = ends && !walk->map->shared_scaling
                               ? load_scaling(walk, loops.scaling_words)
                               : walk->shared_scaling;
    const region operands[] = {walk->setup, walk->table, weights, scaling, load_activations(walk)};
    const int first_side = graph->counts[QUEUE_SIDE], first_tile = graph->counts[QUEUE_COMPUTE];
    const stream side = ends && walk->map->layer->side_op ? load_side(walk) : (stream){0};
    add_tile(graph, walk->map, walk->plan, &walk->part);
    task *tiles = &graph->tasks[QUEUE_COMPUTE][first_tile];
    const int count = graph->counts[QUEUE_COMPUTE] - first_tile;
    for (int i = 0; i < count; i++)
        for (int k = 0; k < COUNT_OF(operands); k++)
            task_reads(&tiles[i], operands[k]);
    // The second operand need not be whole until the tile ends.
    for (int i = first_side; i < graph->counts[QUEUE_SIDE]; i++)
        graph->tasks[QUEUE_SIDE][i].transfer.needed_by = first_tile + count;
    if (ends)
        join_streams(graph->on, tiles, count, side,
                     walk->map->sweep > SWEEP_APPLY ? (stream){0} : store_results(walk));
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
    if (more)
        walk->next_piece = walk->first_piece;
    else
        walk->next_piece = walk->first_piece = walk->piece_count;
    return more;
}

static bool next_outputs(tile_walk *walk) {
    if (walk->plan->channels_outer)
        return next_pixels(walk) || next_tile(walk, CHANNELS, CHANNELS);
    return next_tile(walk, CHANNELS, CHANNELS) || next_pixels(walk);
}

void sequence_forget(sequence *state) {
    for (space in = 0; in < ON_CHIP_SPACES; in++)
        if (in != SPACE_TABLES)
            ring_forget(&state->rings[in]);
}

tile_walk walk_begin(sequence *state, const layer_mapping *map, const tiling *plan) {
    tile_walk walk = {
        .state = state, .map = map, .plan = plan, .core = map->core, .graph = &state->graph};
    for (int axis = ROWS; axis <= CHANNELS; axis++)
        tile_begin(map, plan, &walk.part, axis);
    if (layer_normalizes(map->layer)) {
        walk.sweeps = ARENA_NEW(state->graph.pool, row_sweep, MOST_SWEEPS);
        walk.sweep_count = list_sweeps(map, walk.sweeps);
    }
    return walk;
}

static task *set_up(tile_walk *walk) {
    walk->setup = next_place(walk, SPACE_SETUP);
    const int table_bank = (int)(walk->table.place % walk->state->rings[SPACE_TABLES].capacity);
    task *setup = add_setup(walk->graph, walk->map, walk->plan, table_bank);
    setup->written = walk->setup;
    setup->setup.resumes = walk->started;
    walk->started = true;
    return setup;
}

static void sweep_part(tile_walk *walk, const row_sweep *sweep) {
    task_graph *graph = walk->graph;
    set_up(walk)->setup.continues = walk->part.first[CHANNELS] > 0;
    if (layer_has_matrix(&sweep->layer)) {
        do
            sequence_tile(walk);
        while (next_tile(walk, DEPTH, DEPTH));
        return;
    }
    const region scaling =
        walk->map->shared_scaling
            ? walk->shared_scaling
            : load_scaling(walk, sweep_loops(sweep, walk->plan, &walk->part).scaling_words);
    const region operands[] = {walk->setup, scaling, load_activations(walk)};
    const int first_side = graph->counts[QUEUE_SIDE];
    const stream side = walk->map->layer->side_op ? load_side(walk) : (stream){0};
    task *work = add_sweep(graph, sweep, walk->plan, &walk->part);
    for (int k = 0; k < COUNT_OF(operands); k++)
        task_reads(work, operands[k]);
    for (int i = first_side; i < graph->counts[QUEUE_SIDE]; i++)
        graph->tasks[QUEUE_SIDE][i].transfer.needed_by = graph->counts[QUEUE_COMPUTE];
    join_streams(walk->graph->on, work, 1, side, (stream){0});
}

// A sweep borrows the layer's walk, so its constants take their turns among the layer's.
static void sweep_rows(tile_walk *walk, const row_sweep *sweep) {
    const tiling plan = sweep_tiling(sweep, walk->map, walk->plan);
    tile_walk own = *walk;
    own.map = &sweep->map;
    own.plan = &plan;
    own.reads_divisor = !sweep->reads_input;
    for (int axis = CHANNELS; axis < TILE_AXES; axis++)
        tile_begin(own.map, &plan, &own.part, axis);
    if (own.map->shared_scaling)
        own.shared_scaling = load_scaling(&own, 1);
    do
        sweep_part(&own, sweep);
    while (tile_advance(own.map, &plan, &own.part, CHANNELS));
    walk->started = true;
    walk->pieces = own.pieces;
    walk->piece_count = own.piece_count;
    walk->next_piece = own.next_piece;
}

// The sweeps' constants may have taken the place of the layer's.
static void gather_rows(tile_walk *walk) {
    for (int i = 0; i < walk->sweep_count; i++)
        sweep_rows(walk, &walk->sweeps[i]);
    if (walk->map->shared_scaling)
        walk->shared_scaling = load_scaling(walk, 1);
    set_up(walk);
}

// The constants of the whole layer are its first pieces. They are loaded again if need be.
static void take_turn(tile_walk *walk) {
    const layer_mapping *map = walk->map;
    const int resumed_piece = walk->next_piece;
    walk->graph->layer = map->index;
    walk->next_piece = 0;
    if (map->layer->fixed.scaling.table)
        walk->table = load_words(walk, SPACE_TABLES, TARGET_TABLE, 1, TABLE_BEATS, TABLE_BEATS);
    if (map->shared_scaling && !walk->sweep_count)
        walk->shared_scaling = load_scaling(walk, 1);
    if (walk->started)
        walk->next_piece = resumed_piece;
    else
        walk->first_piece = walk->layer_pieces = walk->next_piece;
    if (!walk->sweep_count)
        set_up(walk);
}

void walk_take_step(tile_walk *walk, int64_t step) {
    walk->step = step;
    walk->finished = false;
    walk->next_piece = walk->first_piece = walk->layer_pieces;
    take_turn(walk);
}

void walk_on(tile_walk *walk) {
    if (!walk->started || walk->graph->layer != walk->map->index)
        take_turn(walk);
    if (walk->sweep_count && walk->part.first[CHANNELS] == 0)
        gather_rows(walk);
    for (int axis = KERNEL_ROWS; axis < TILE_AXES; axis++)
        tile_begin(walk->map, walk->plan, &walk->part, axis);
    do
        sequence_tile(walk);
    while (next_tile(walk, KERNEL_ROWS, DEPTH));
    walk->finished = !next_outputs(walk);
}

void sequence_layer(sequence *state, const layer_mapping *map, const tiling *plan) {
    sequence_forget(state);
    for (tile_walk walk = walk_begin(state, map, plan); !walk.finished;)
        walk_on(&walk);
}
