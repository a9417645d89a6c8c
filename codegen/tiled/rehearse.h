// Chooses among a layer's tilings by playing their tasks out, which sees what no closed form can.
#pragma once

#include "codegen/tiled/tasks/turns.h"
#include "codegen/tiled/tasks/waits.h"

// A segment as far as it has been scheduled. A copy is a snapshot to go back to.
typedef struct {
    sequence tasks;
    wait_history waits;
    int since[ENGINE_COUNT]; // where the tasks of the last layer or weave begin
} draft_schedule;

void draft_begin_segment(draft_schedule *draft, arena *pool, const machine *on);
void draft_add_layer(draft_schedule *draft, const layer_mapping *map, const tiling *plan);
void draft_add_weave(draft_schedule *draft, const layer_options *layers, int count,
                     const weave_plan *weave);

double tile_count(const layer_mapping *map, const tiling *plan);

// The tiling that does best after the draft's last layer.
const tiling *rehearse_layer(const draft_schedule *draft, const layer_options *layer);

// Cycles from the start of the draft's last layer. With no plan, the layers run one by one.
double rehearse_weave(const draft_schedule *draft, const layer_options *layers, int count,
                      const weave_plan *weave);

// Yields the cycles of the best plan that it finds.
double tune_weave_plan(const draft_schedule *draft, const layer_options *layers, int count,
                       weave_plan *weave);

// False if with the best plan that it finds, the weave is no faster than its layers one by one.
bool choose_weave_plan(const draft_schedule *draft, const layer_options *layers, int count,
                       weave_plan *weave);
