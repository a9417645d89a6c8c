#include "codegen/tiled/tiling/cost.h"

#include "base/numbers.h"

#include <math.h>

// The core's own delays, as simulation shows them. The memory's come from the target.
enum {
    BURST_CYCLES = 2,      // from one request to the next
    LOAD_BURST_CYCLES = 3, // the same, where one load has the scratchpad to itself
    TURN_ROUND_CYCLES = 4, // from a burst's answer to the next request in its place
    TRANSFER_CYCLES = 4,   // to take up a transfer's descriptor, and one for each of its beats
    LOAD_DELAY = 10,
    ENGINE_DELAY = 33, // and a cycle for each row of DSPs, and for each further pixel's words
    STORE_DELAY = 21,
    START_DELAY = 45,
    PORTS_DELAY = 3, // through the queues that join two ports
};

// How many aligned units a run touches on average, if runs start at multiples of `alignment`.
static double units_touched(int64_t run, int64_t alignment, int64_t unit) {
    alignment = min64(alignment, unit);
    return 1 + (double)((run - 1) & -alignment) / (double)unit;
}

double beat_cycles(const machine *on) {
    const double period = on->memory.idle_one_in;
    return on->memory.beat_cycles * (period > 0 ? period / (period - 1) : 1);
}

double buffer_fill_cycles(const machine *on) {
    return beat_cycles(on) * on->core.activation_elements / core_beat_elements(&on->core);
}

// Two ports take turns, so a burst passes through its own at half the bus's speed.
static double ports_delay(const machine *on, double beats) {
    return on->core.ports > 1 ? PORTS_DELAY + beats * beat_cycles(on) : 0;
}

static int bursts_in_flight(const machine *on) {
    return (int)min64(MOST_OUTSTANDING_BURSTS,
                      (int64_t)on->core.ports * on->memory.outstanding_bursts);
}

// However short a burst is, it holds one of the memory's places until it is answered.
static double outside_run_cycles(const machine *on, double beats, double bursts, int latency) {
    const double held = latency + TURN_ROUND_CYCLES + beats / bursts * beat_cycles(on) +
                        ports_delay(on, beats / bursts);
    return fmax(beats * beat_cycles(on), bursts * fmax(BURST_CYCLES, held / bursts_in_flight(on)));
}

static double copy_cycles(const machine *on, const strided_copy *copy, bool on_chip, bool reads) {
    const int64_t beat = core_beat_elements(&on->core), burst = core_burst_elements(&on->core);
    int64_t runs = 1, starts = copy->address | burst;
    for (int i = 0; i < copy->axis_count; i++) {
        runs *= copy->axes[i].size;
        starts |= copy->axes[i].stride;
    }
    int64_t alignment = starts & -starts;
    double descriptors = copy->axis_count == 3 ? (double)copy->axes[0].size : 1;
    double beats = units_touched(copy->run, alignment, beat);
    double bursts = units_touched(copy->run, alignment, burst);
    const int latency = reads ? on->memory.read_latency : on->memory.write_latency;
    const double run = on_chip ? fmax(beats, bursts * (reads ? LOAD_BURST_CYCLES : BURST_CYCLES))
                               : outside_run_cycles(on, beats, bursts, latency);
    // On a shared channel, each burst of writes turns it from reading and back.
    const double turning = reads || on_chip ? 0 : bursts * 2 * on->memory.turn_cycles;
    return (double)runs * (run + turning) +
           descriptors * (TRANSFER_CYCLES + descriptor_beats(on, FORMAT_TRANSFER_BITS));
}

double read_cycles(const machine *on, const strided_copy *copy, bool on_chip) {
    return copy_cycles(on, copy, on_chip, true);
}

double write_cycles(const machine *on, const strided_copy *copy, bool on_chip) {
    return copy_cycles(on, copy, on_chip, false);
}

double reading_lost_to(const machine *on, double writing_cycles, bool on_chip) {
    return on->memory.turn_cycles && !on_chip ? writing_cycles : 0;
}

double fetch_cycles(const machine *on) {
    return beat_cycles(on) *
           (descriptor_beats(on, FORMAT_COMPUTE_BITS) + descriptor_beats(on, FORMAT_TRANSFER_BITS));
}

// A window takes its steps, or the requantizer's clocks if those are more.
static int64_t group_cycles(const layer_mapping *map, const tile_loops *loops, int64_t pixels) {
    int64_t words = divide_up(map->block_lanes, map->word_lanes);
    int64_t final_words = divide_up(loops->final_block_lanes, map->word_lanes);
    return (loops->blocks - 1) * max64(loops->window_steps, pixels * words) +
           max64(loops->window_steps, pixels * final_words);
}

double tile_cycles(const layer_mapping *map, const tile_loops *loops, int64_t pixels) {
    const int64_t lanes = map->core->pixel_lanes, rest = pixels % lanes;
    const int64_t start = descriptor_beats(map->on, FORMAT_COMPUTE_BITS) + 1 + lanes;
    const int64_t groups = pixels / lanes;
    return (double)(groups * group_cycles(map, loops, lanes) +
                    (rest ? group_cycles(map, loops, rest) : 0) + start);
}

// A crowded channel puts every load behind a full set of outstanding bursts.
double load_latency(const machine *on, bool crowded) {
    const double burst = (double)on->core.burst_beats / on->core.ports;
    return fmax(on->memory.read_latency + LOAD_DELAY + ports_delay(on, burst),
                crowded ? bursts_in_flight(on) * burst * beat_cycles(on) : 0);
}

double tile_latency(const machine *on) {
    const core_config *core = &on->core;
    const int words = (core->pixel_lanes - 1) * core->output_lanes / core->requant_lanes;
    const int rows = core->input_lanes / core->dsp_products;
    return ENGINE_DELAY + rows + words;
}

// A place is taken from its window's last step until its whole group of pixels has left.
double queueing_cycles(const layer_mapping *map, const tile *part) {
    const double channels = (double)part->count[CHANNELS];
    const double held =
        tile_latency(map->on) + channels * map->core->pixel_lanes / (double)map->word_lanes;
    return (double)(part->count[ROWS] * part->count[COLUMNS]) * channels * held /
           map->core->stream_elements;
}

double store_latency(const machine *on) {
    return on->memory.write_latency + STORE_DELAY + ports_delay(on, on->core.burst_beats / 2.0);
}

int64_t start_cycles(const machine *on) {
    return on->memory.read_latency + START_DELAY;
}
