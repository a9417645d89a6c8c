#include "codegen/tiled/tiling/cost.h"

#include "base/numbers.h"

#include <math.h>

// The core's own delays, as simulation shows them. The memory's come from the target.
enum {
    TURN_ROUND_CYCLES = 2, // from a burst's answer to the next request in its place
    TRANSFER_CYCLES = 6,   // to take up a transfer's descriptor
    LOAD_DELAY = 10,
    ENGINE_DELAY = 32, // and a cycle for each row of the array
    STORE_DELAY = 21,
    START_DELAY = 78,
};

// How many aligned units a run touches on average, if runs start at multiples of `alignment`.
static double units_touched(int64_t run, int64_t alignment, int64_t unit) {
    alignment = min64(alignment, unit);
    return 1 + (double)((run - 1) & -alignment) / (double)unit;
}

// However short a burst is, it holds one of the memory's places until it is answered.
static double copy_cycles(const machine *on, const strided_copy *copy, int latency) {
    const double burst_cycles = fmax(TURN_ROUND_CYCLES, (double)(latency + TURN_ROUND_CYCLES) /
                                                            on->memory.outstanding_bursts);
    const int64_t beat = core_beat_elements(&on->core), burst = beat * on->core.burst_beats;
    int64_t runs = 1, starts = copy->address | burst;
    for (int i = 0; i < copy->axis_count; i++) {
        runs *= copy->axes[i].size;
        starts |= copy->axes[i].stride;
    }
    int64_t alignment = starts & -starts;
    double descriptors = copy->axis_count == 3 ? (double)copy->axes[0].size : 1;
    double beats = units_touched(copy->run, alignment, beat);
    double bursts = units_touched(copy->run, alignment, burst);
    return (double)runs * fmax(beats, bursts * burst_cycles) + descriptors * TRANSFER_CYCLES;
}

double read_cycles(const machine *on, const strided_copy *copy) {
    return copy_cycles(on, copy, on->memory.read_latency);
}

double write_cycles(const machine *on, const strided_copy *copy) {
    return copy_cycles(on, copy, on->memory.write_latency);
}

double tile_cycles(const layer_mapping *map, const tile_loops *loops, int64_t pixels) {
    const int64_t fetch_cycles =
        map->on->format->facts[FORMAT_COMPUTE_BITS] / map->core->bus_bits + 2;
    int64_t words = divide_up(map->block_lanes, map->core->requant_lanes);
    int64_t final_words = divide_up(loops->final_block_lanes, map->core->requant_lanes);
    int64_t pixel_cycles = (loops->blocks - 1) * max64(loops->window_steps, words) +
                           max64(loops->window_steps, final_words);
    return (double)(pixels * pixel_cycles + fetch_cycles);
}

// A crowded channel puts every load behind a full set of outstanding bursts.
double load_latency(const machine *on, bool crowded) {
    return (double)max64(on->memory.read_latency + LOAD_DELAY,
                         crowded ? on->memory.outstanding_bursts * on->core.burst_beats : 0);
}

double tile_latency(const machine *on) {
    return ENGINE_DELAY + on->core.input_lanes;
}

double store_latency(const machine *on) {
    return on->memory.write_latency + STORE_DELAY;
}

int64_t start_cycles(const machine *on) {
    return on->memory.read_latency + START_DELAY;
}
