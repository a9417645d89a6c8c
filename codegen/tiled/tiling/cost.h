// How long a machine takes over each piece of work. The search adds these figures up in closed
// form, and the timeline plays them out; neither has any of its own.
#pragma once

#include "codegen/tiled/tiling/tile.h"

// How long the memory takes over one beat of a long burst.
double beat_cycles(const machine *on);

// How long it takes to load the whole activation buffer.
double buffer_fill_cycles(const machine *on);

// How long a copy keeps its channel busy: one of the bus, or if `on_chip`, of the scratchpad.
double read_cycles(const machine *on, const strided_copy *copy, bool on_chip);
double write_cycles(const machine *on, const strided_copy *copy, bool on_chip);

// The time that a store takes from the loads, which is none unless they share its channel.
double reading_lost_to(const machine *on, double writing_cycles, bool on_chip);

// How long the engine is busy with a tile, its descriptor included, and with a layer's setup.
double tile_cycles(const layer_mapping *map, const tile_loops *loops, int64_t pixels);
// The least time in which a tile's results can pass the output queue. Only a scratchpad empties it
// fast enough for that to count.
double queueing_cycles(const layer_mapping *map, const tile *part);
// How long the read channel takes to fetch the descriptors of a tile and of its store.
double fetch_cycles(const machine *on);
enum { SETUP_CYCLES = 3, RELAY_GAIN = 17 };

// From a load's last address, a tile's last step, or a tile's last result, to when others see that
// the load, the tile or its store has finished. `crowded` says that other loads share the channel.
double load_latency(const machine *on, bool crowded);
double tile_latency(const machine *on);
double store_latency(const machine *on);
enum { SCRATCH_LOAD_LATENCY = 13, SCRATCH_STORE_LATENCY = 22 };

// To fetch a segment's first descriptors, and at its end to raise the interrupt.
int64_t start_cycles(const machine *on);
