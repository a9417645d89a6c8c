#include "codegen/tiled/tasks/compute.h"

#include "base/numbers.h"
#include "codegen/tiled/tiling/cost.h"

static bool follows_a_sweep(const task_graph *graph) {
    for (int i = graph->counts[QUEUE_COMPUTE]; i-- > 0;)
        if (graph->tasks[QUEUE_COMPUTE][i].kind == TASK_SETUP)
            return graph->tasks[QUEUE_COMPUTE][i].setup.map->sweep != SWEEP_NONE;
    return false;
}

task *add_setup(task_graph *graph, const layer_mapping *map, const tiling *plan, int table_bank) {
    const bool is_relayed =
        core_relays_setup(map->core) && map->sweep == SWEEP_NONE && !follows_a_sweep(graph);
    task *added = graph_add(graph, QUEUE_COMPUTE, TASK_SETUP);
    added->setup = (setup_work){.map = map,
                                .tap_stride = (int32_t)tap_stride(map, plan),
                                .table_bank = table_bank,
                                .is_relayed = is_relayed};
    added->cycles = SETUP_CYCLES;
    return added;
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
    while (stretch.rows < left && filter_row_continues(&rows[stretch.rows], stretch.distance))
        stretch.rows++;
    return stretch;
}

static row_stretch stretch_at(const layer_mapping *map, const tile *part, const input_box *box,
                              int64_t done) {
    if (layer_has_filter(map->layer))
        return filter_stretch(map, part, box, done);
    int32_t weight = layer_has_sum_weight(map->layer) ? map->layer->fixed.sum_weight : 1;
    return (row_stretch){part->count[ROWS],
                         box->span[ROWS].origin,
                         box->span[ROWS].window_distance,
                         part->count[KERNEL_ROWS],
                         weight,
                         weight};
}

static tile_work walk_of(const layer_mapping *map, const tile *part, const input_box *box,
                         const tile_loops *loops, const row_stretch *stretch) {
    const input_span *columns = &box->span[COLUMNS];
    const int64_t *pitch = box->pitch, lanes = map->step_lanes;
    const int64_t block_inputs = map->mode != MODE_DENSE                      ? map->block_lanes
                                 : part->count[CHANNELS] > map->group_outputs ? part->count[DEPTH]
                                                                              : 0;
    const int64_t unbounded = field_range(map->on->format, TILE_X) / 2 / map->input_width;
    return (tile_work){
        .loops[LOOP_STEPS] = {loops->steps, lanes, 0},
        .loops[LOOP_KERNEL_COLUMNS] = {loops->column_passes,
                                       loops->columns_per_pass * columns->tap_distance *
                                           pitch[COLUMNS],
                                       0},
        .loops[LOOP_KERNEL_ROWS] = {stretch->taps, 0, box->span[ROWS].tap_distance * pitch[ROWS]},
        .loops[LOOP_BLOCKS] = {loops->blocks, block_inputs * pitch[CHANNELS], 0},
        .loops[LOOP_COLUMNS] = {part->count[COLUMNS], columns->window_distance * pitch[COLUMNS], 0},
        .loops[LOOP_ROWS] = {stretch->rows, 0, stretch->distance * pitch[ROWS]},
        .x = columns->origin * pitch[COLUMNS],
        .y = stretch->origin * pitch[ROWS],
        .x_limit = map->in_pixel_order ? pitch[ROWS] : unbounded,
        .y_limit = map->in_pixel_order ? box->elements : unbounded,
        .final_step_lanes = loops->run - (loops->steps - 1) * lanes,
        .channels = part->count[CHANNELS],
        .block_lanes = map->block_lanes,
        .final_block_lanes = loops->final_block_lanes,
        .first_weight = stretch->first_weight,
        .other_weight = stretch->other_weight,
        .adds_partial =
            part->first[KERNEL_ROWS] || part->first[KERNEL_COLUMNS] || part->first[DEPTH],
        .keeps_partial = !tile_ends_reduction(map, part),
    };
}

// The core finds a step's taps along x, so rows and columns change places.
static void turn_taps_down(tile_work *walk, const input_box *box, const tile_loops *loops) {
    const tile_work across = *walk;
    for (int i = LOOP_KERNEL_COLUMNS; i < LOOPS; i++) {
        const int from = i == LOOP_KERNEL_COLUMNS ? LOOP_KERNEL_ROWS
                         : i == LOOP_KERNEL_ROWS  ? LOOP_KERNEL_COLUMNS
                                                  : i;
        walk->loops[i].passes = across.loops[from].passes;
        walk->loops[i].x_stride = across.loops[from].y_stride;
        walk->loops[i].y_stride = across.loops[from].x_stride;
    }
    walk->loops[LOOP_KERNEL_COLUMNS].passes = (int32_t)loops->row_passes;
    walk->loops[LOOP_KERNEL_COLUMNS].x_stride *= (int32_t)loops->rows_per_pass;
    walk->x = across.y;
    walk->y = across.x;
    walk->x_limit = across.y_limit;
    walk->y_limit = (int32_t)(box->span[COLUMNS].count * box->pitch[COLUMNS]);
}

// The engine counts its own elements, of which a wide input or result takes two.
static void allow_for_widths(tile_work *walk, const layer_mapping *map) {
    const int width = map->input_width;
    for (int i = 0; i < LOOPS; i++) {
        walk->loops[i].x_stride *= width;
        walk->loops[i].y_stride *= width;
    }
    walk->x *= width;
    walk->y *= width;
    walk->x_limit *= width;
    walk->y_limit *= width;
    walk->final_step_lanes *= width;
    walk->channels *= map->result_width;
}

void add_tile(task_graph *graph, const layer_mapping *map, const tiling *plan, const tile *part) {
    const input_box box = tile_input(map, plan, part);
    tile_loops loops = loops_of_tile(map, plan, part);
    for (int64_t done = 0; done < part->count[ROWS];) {
        const row_stretch stretch = stretch_at(map, part, &box, done);
        task *added = graph_add(graph, QUEUE_COMPUTE, TASK_TILE);
        added->tile = walk_of(map, part, &box, &loops, &stretch);
        if (plan->taps == TAPS_DOWN)
            turn_taps_down(&added->tile, &box, &loops);
        allow_for_widths(&added->tile, map);
        loops.window_steps =
            divide_up(stretch.taps, loops.rows_per_pass) * loops.column_passes * loops.steps;
        added->cycles = (float)tile_cycles(map, &loops, stretch.rows * part->count[COLUMNS]);
        added->read_cycles = (float)fetch_cycles(map->on);
        done += stretch.rows;
    }
}

// Each pixel has a row of its own in Y, so that X runs along its channels and meets padding after
// them.
static void fold_rows(tile_work *walk, const input_box *box, const tile_loops *loops) {
    walk->loops[LOOP_BLOCKS].x_stride = (int32_t)loops->run;
    walk->loops[LOOP_COLUMNS].y_stride = walk->loops[LOOP_COLUMNS].x_stride;
    walk->loops[LOOP_COLUMNS].x_stride = 0;
    walk->x_limit = (int32_t)box->span[CHANNELS].count;
    walk->channels = (int32_t)loops->blocks * walk->block_lanes;
}

task *add_sweep(task_graph *graph, const row_sweep *sweep, const tiling *plan, const tile *part) {
    const layer_mapping *map = &sweep->map;
    const input_box box = tile_input(map, plan, part);
    const tile_loops loops = sweep_loops(sweep, plan, part);
    const row_stretch stretch = stretch_at(map, part, &box, 0);
    task *added = graph_add(graph, QUEUE_COMPUTE, TASK_TILE);
    added->tile = walk_of(map, part, &box, &loops, &stretch);
    if (sweep->folds)
        fold_rows(&added->tile, &box, &loops);
    allow_for_widths(&added->tile, map);
    added->cycles = (float)(tile_cycles(map, &loops, part->count[ROWS] * part->count[COLUMNS]) +
                            sweep_latency(map));
    added->read_cycles = (float)fetch_cycles(map->on);
    return added;
}
