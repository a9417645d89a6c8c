#include "codegen/tiled/core/area.h"

#include "base/numbers.h"
#include "codegen/tiled/core/machine.h"
#include "hw/registers.h"
#include "ir/layers/widths.h"

#include <math.h>

// A queue is read without a register, so it never lies in block RAM. Others may be kept out too.
typedef enum { RAM_PLAIN, RAM_LUTS, RAM_ULTRA } ram_kind;

// Identical RAMs of hw/rtl. Tests compare this list with what Yosys finds there.
typedef struct {
    int count, width, depth;
    int lane_bits; // each lane has its own write enable; 0 if words are written whole
    ram_kind kind;
} ram_group;

enum { ULTRA_WORDS = 4096, ULTRA_BITS = 72 };
enum { RAM_GROUPS = 21, TABLE_WORDS = 1024, BURSTS_IN_FLIGHT = 16, STAGED_BEATS = 8 };

enum { ROW_TOTAL_BITS = 64, ROW_CENTRE_BITS = 25, ROW_FACTOR_BITS = 23 };

static int has(const core_config *core, core_unit unit) {
    return (core->units & unit) != 0;
}

static int taps_of(const core_config *core) {
    return has(core, UNIT_DEPTHWISE) ? core->depthwise_taps : 1;
}

static int sum_bits(const core_config *core) {
    return has(core, UNIT_WIDE) ? WIDE_ACCUMULATOR_BITS : accumulator_bits(core->activation_bits);
}

static int log2_of(int power_of_two) {
    return __builtin_ctz((unsigned)power_of_two);
}

static ram_group element_ram(const core_config *core, int banks, int lanes, int elements) {
    int bits = core->activation_bits;
    return (ram_group){banks, lanes * bits, elements / lanes / banks, bits, RAM_PLAIN};
}

static void list_rams(const core_config *core, ram_group rams[RAM_GROUPS]) {
    const descriptor_format *format = format_numbered(core->descriptor_format);
    const int queues = format->facts[FORMAT_QUEUES];
    int bus = core_beat_bits(core);
    int beat = core_beat_elements(core);
    int burst_record = format->fields[TRANSFER_PLACE].bits + 2 * log2_of(beat) +
                       log2_of(core->burst_beats / core->ports);
    // The queues, the three loads, the buffer that a load fills, and two flags.
    int read_tag = queues + 3 + format->fields[TRANSFER_TARGET].bits + 2;
    ram_group stream = element_ram(core, 2, beat, core->stream_elements);
    stream.count *= 1 + has(core, UNIT_SIDE);
    ram_group activations = element_ram(core, taps_of(core) == 3 ? 4 : 2,
                                        max64(beat, core->input_lanes), core->activation_elements);
    activations.count *= core->pixel_lanes;
    activations.kind = core->ultra_ram ? RAM_ULTRA : RAM_PLAIN;
    const bool ultra_sums = core->ultra_ram && core->partial_words >= ULTRA_WORDS;
    const int joined_ports = core->ports > 1 ? core->ports : 0;
    const int scratchpads = core->scratch_bytes > 0;
    const ram_group all[RAM_GROUPS] = {
        activations,
        stream,
        {core_word_weights(core) / beat, bus, core->weight_words,
         has(core, UNIT_TRANSPOSE) * core->activation_bits, RAM_PLAIN},
        {1, core->requant_lanes * sum_bits(core), core->partial_words, 0,
         ultra_sums ? RAM_ULTRA : RAM_PLAIN},
        {divide_up(core->requant_lanes * format->facts[FORMAT_SCALING_BITS], bus), bus,
         core->scaling_words, 0, core->lut_scaling ? RAM_LUTS : RAM_PLAIN},
        {has(core, UNIT_TABLE) * 2 * core->requant_lanes, 16, TABLE_WORDS, 0, RAM_PLAIN},
        {has(core, UNIT_ROWS), ROW_TOTAL_BITS, format->facts[FORMAT_ROWS], 0, RAM_PLAIN},
        {has(core, UNIT_ROWS), ROW_CENTRE_BITS, format->facts[FORMAT_ROWS], 0, RAM_PLAIN},
        {has(core, UNIT_ROWS), ROW_FACTOR_BITS, format->facts[FORMAT_ROWS], 0, RAM_PLAIN},
        {queues, bus, format->facts[FORMAT_PREFETCH_BEATS], 0, RAM_LUTS},
        {1, burst_record + read_tag, BURSTS_IN_FLIGHT, 0, RAM_LUTS},
        {1, burst_record + 1, BURSTS_IN_FLIGHT, 0, RAM_LUTS},
        {1, 1, BURSTS_IN_FLIGHT, 0, RAM_LUTS},
        {1, bus + beat + 1, STAGED_BEATS, 0, RAM_LUTS},
        {1, 32, CORE_MOST_CLIP_LAYERS / 16, 0, RAM_LUTS},
        {joined_ports, bus + 2, BURSTS_IN_FLIGHT * core->burst_beats / 4, 0, RAM_LUTS},
        {joined_ports, bus + bus / 8 + 1, core->burst_beats, 0, RAM_LUTS},
        {joined_ports, 1, BURSTS_IN_FLIGHT / 2, 0, RAM_LUTS},
        {scratchpads, bus, core->scratch_bytes / (bus / 8), core->activation_bits,
         activations.kind},
        {scratchpads, burst_record + read_tag - queues, BURSTS_IN_FLIGHT, 0, RAM_LUTS},
        {scratchpads, 32 - log2_of(bus / 8), BURSTS_IN_FLIGHT, 0, RAM_LUTS},
    };
    for (int i = 0; i < RAM_GROUPS; i++)
        rams[i] = all[i];
}

int64_t core_onchip_bits(const core_config *core) {
    ram_group rams[RAM_GROUPS];
    list_rams(core, rams);
    int64_t bits = 0;
    for (int i = 0; i < RAM_GROUPS; i++)
        bits += (int64_t)rams[i].count * rams[i].width * rams[i].depth;
    return bits;
}

// The 18-kbit blocks that one RAM takes, in the aspect that needs fewest.
static int64_t small_blocks(const ram_group *ram) {
    static const int widths[] = {36, 18, 9, 4, 2, 1}; // at depths of 512, 1,024, ...
    int64_t fewest = INT64_MAX;
    for (int i = 0; i < COUNT_OF(widths); i++) {
        int64_t layers = divide_up(ram->depth, 512 << i);
        // Write enables come a byte at a time, and a byte has nine bits.
        int lane_bits = ram->lane_bits ? ram->lane_bits : ram->width;
        bool by_bytes = widths[i] >= 9 && (ram->lane_bits || layers > 1);
        int64_t width = ram->width / lane_bits * round_up(lane_bits, by_bytes ? 9 : 1);
        fewest = min64(fewest, divide_up(width * layers, widths[i]));
    }
    return fewest;
}

// Yosys weighs a small block as 128, and LUT RAM by the word and bit, with its read multiplexer.
static void add_ram(const ram_group *ram, fpga_family family, resources *used) {
    static const struct {
        int depth;
        double weight, luts; // of one bit of width, at that depth
    } lut_rams[] = {[FAMILY_XC7] = {64, 8.0 / 3, 4.0 / 3},
                    [FAMILY_XCUP] = {64, 16.0 / 7, 8.0 / 7},
                    [FAMILY_ECP5] = {16, 1, 1.5}};
    double columns = ram->width * fmax(0.5, (double)ram->depth / lut_rams[family].depth);
    double selects = fmax(0, columns - ram->width) / 2;
    double blocks = (double)small_blocks(ram);
    // UltraRAM's write enables are those of block RAM.
    const int64_t bits =
        ram->lane_bits ? ram->width / ram->lane_bits * round_up(ram->lane_bits, 9) : ram->width;
    if (ram->kind == RAM_ULTRA && family == FAMILY_XCUP)
        used->amount[RESOURCE_URAMS] +=
            (double)(ram->count * divide_up(bits, ULTRA_BITS) * divide_up(ram->depth, ULTRA_WORDS));
    else if (ram->kind == RAM_LUTS || columns * lut_rams[family].weight + selects < 128 * blocks)
        used->amount[RESOURCE_LUTS] += ram->count * (columns * lut_rams[family].luts + selects);
    else
        used->amount[RESOURCE_BLOCK_RAMS] += ram->count * blocks / (family == FAMILY_ECP5 ? 1 : 2);
}

static int count_dsps(const core_config *core, fpga_family family) {
    // A requantizer's two products have a factor of 25 bits, which takes two of an ECP5's blocks.
    int wide = family == FAMILY_ECP5 ? 2 : 1;
    int lane = wide * (1 + has(core, UNIT_SIDE)) + has(core, UNIT_TABLE);
    int rows = has(core, UNIT_ROWS) * (wide * core_wide_lanes(core) + 2);
    // An array of two products to a DSP has one more column, for the products of pairs of inputs.
    int columns = core->output_lanes / (core->paired ? 2 : 1) + core->dsp_products - 1;
    int pixel = columns * core->input_lanes / core->dsp_products;
    // Such an array also multiplies for the vector unit.
    if (core->dsp_products == 1)
        pixel += has(core, UNIT_VECTOR) * core->input_lanes;
    return pixel * core->pixel_lanes + lane * core->requant_lanes + rows;
}

// What each part of a 16-bit core takes of LUTs, or of flip-flops, apart from its RAMs.
typedef struct {
    double control, bus_bit, output_lane, requant_lane;
    double side, table;                 // for each requantizer lane
    double vector, extremum, depthwise; // for each input lane of each pixel lane, with three taps
    double fast_depthwise; // in its place with two products to a DSP, whose adders choose the taps
    double multiplier[3];  // by family: on xc7 alone does Yosys put the adders in the DSPs
    double unpairing;      // for each multiplier that shares a DSP
    double further_input, further_output; // for each such lane, in the pixel lanes after the first
    double fast_dsp[3];    // by family: for each DSP of two products, in place of `multiplier`
    double joined_bit;     // for each bit of two ports
    double rows, row_lane; // once, and for each requantizer lane
    double transposed_bit; // for each bit of the bus
    double scratch, scratch_bit; // once, and for each bit of the bus
    // Once, for each input lane of each pixel lane, and for each lane of wide results.
    double wide, wide_input, wide_lane;
    double ecp5_factor; // on all but the multipliers
} logic_costs;

// Fits to Yosys 0.23. docs/boards.md gives their range and error.
static const logic_costs lut_costs = {
    .control = 3000,
    .bus_bit = 17,
    .requant_lane = 770,
    .side = 380,
    .table = 57,
    .vector = 40,
    .extremum = 47,
    .depthwise = 146,
    .fast_depthwise = 75,
    .multiplier = {2, 33, 19},
    .unpairing = 16,
    .further_input = 110,
    .further_output = 70,
    .fast_dsp = {18, 18, 80},
    .joined_bit = 2,
    .rows = 1200,
    .row_lane = 170,
    .transposed_bit = 5,
    .scratch = 500,
    .scratch_bit = 3.3,
    .wide = 400,
    .wide_input = 58,
    .wide_lane = 205,
    .ecp5_factor = 1.53,
};
static const logic_costs flip_flop_costs = {
    .control = 4600,
    .bus_bit = 9,
    .output_lane = 25,
    .requant_lane = 636,
    .side = 288,
    .table = 183,
    .vector = 21,
    .depthwise = 174,
    .fast_depthwise = 174,
    .multiplier = {8, 92, 98},
    .unpairing = 13,
    .further_input = 100,
    .further_output = 96,
    .fast_dsp = {8, 18, 180},
    .joined_bit = 8,
    .rows = 1300,
    .row_lane = 150,
    .scratch = 850,
    .scratch_bit = 5.3,
    .wide_input = 95,
    .wide_lane = 150,
    .ecp5_factor = 1.23,
};

static double count_logic(const core_config *core, fpga_family family, const logic_costs *cost) {
    double width = core->activation_bits == 8 ? 2.0 / 3 : 1; // sums of 32 bits, not 48
    double requant_lane = cost->requant_lane + has(core, UNIT_SIDE) * cost->side +
                          has(core, UNIT_TABLE) * cost->table;
    double rows = has(core, UNIT_ROWS) * (cost->rows + core_wide_lanes(core) * cost->row_lane);
    double wide = has(core, UNIT_WIDE) *
                  (cost->wide + core->pixel_lanes * core->input_lanes * cost->wide_input +
                   core_wide_lanes(core) * cost->wide_lane);
    double depthwise = has(core, UNIT_DEPTHWISE) * (core->depthwise_taps == 2 ? 0.5 : 1) *
                       (core->dsp_products == 2 ? cost->fast_depthwise : cost->depthwise);
    double pixel_lane =
        core->input_lanes *
            (has(core, UNIT_VECTOR) * cost->vector + has(core, UNIT_EXTREMUM) * cost->extremum) +
        core_depthwise_lanes(core) * depthwise + core->output_lanes * cost->output_lane;
    double further =
        core->input_lanes * cost->further_input + core->output_lanes * cost->further_output;
    double lanes = core->requant_lanes * requant_lane + core->pixel_lanes * pixel_lane +
                   (core->pixel_lanes - 1) * further;
    double bus_bit = cost->bus_bit + (core->ports - 1) * cost->joined_bit +
                     has(core, UNIT_TRANSPOSE) * cost->transposed_bit;
    double scratch =
        core->scratch_bytes ? cost->scratch + core_beat_bits(core) * cost->scratch_bit : 0;
    double around_array =
        cost->control + scratch + rows + wide + core_beat_bits(core) * bus_bit + width * lanes;
    double multiplier = core->dsp_products == 2
                            ? width * cost->fast_dsp[family] / 2
                            : width * cost->multiplier[family] + core->paired * cost->unpairing;
    return round(around_array * (family == FAMILY_ECP5 ? cost->ecp5_factor : 1) +
                 core_multipliers(core) * multiplier);
}

resources core_estimate_resources(const core_config *core, fpga_family family) {
    resources used = {{
        [RESOURCE_LUTS] = count_logic(core, family, &lut_costs),
        [RESOURCE_FLIP_FLOPS] = count_logic(core, family, &flip_flop_costs),
        [RESOURCE_DSPS] = count_dsps(core, family),
    }};
    ram_group rams[RAM_GROUPS];
    list_rams(core, rams);
    for (int i = 0; i < RAM_GROUPS; i++)
        add_ram(&rams[i], family, &used);
    used.amount[RESOURCE_LUTS] = round(used.amount[RESOURCE_LUTS]);
    return used;
}
