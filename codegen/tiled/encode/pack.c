#include "codegen/tiled/encode/pack.h"

#include "base/numbers.h"

#include <assert.h>

static void put(uint8_t *bytes, int64_t index, int size, int16_t value) {
    assert(size == 2 || (value >= INT8_MIN && value <= INT8_MAX));
    bytes[index * size] = (uint8_t)value;
    if (size == 2)
        bytes[index * size + 1] = (uint8_t)((uint16_t)value >> 8);
}

// The weights of one input channel at one tap, for `lanes` output channels from `output` on.
static void pack_row(const layer_mapping *map, int64_t output, int64_t lanes, int64_t tap,
                     int64_t channel, uint8_t *row) {
    const int size = weight_bytes(map);
    const int64_t inputs = map->extent[DEPTH] / map->merged_groups;
    const int64_t filter_length = map->extent[KERNEL_ROWS] * map->extent[KERNEL_COLUMNS] * inputs;
    int64_t lane = 0;
    if (map->merged_groups > 1) {
        int64_t outputs = map->group_outputs / map->merged_groups;
        lane = channel / inputs * outputs;
        lanes = min64(lanes, lane + outputs);
        channel %= inputs;
    }
    const int16_t *weights = map->layer->fixed.weights + tap * inputs + channel;
    for (; lane < lanes; lane++)
        put(row, lane, size, weights[(output + lane) * filter_length]);
}

// The words of one pass over some taps, which start at a row and a column of the tile's kernel. The
// words' rows follow the pass's inputs in order.
static void pack_pass(const layer_mapping *map, const tile *part, const tile_loops *loops,
                      int64_t first_channel, int64_t row, int64_t column, uint8_t *bytes) {
    const int64_t row_bytes = (int64_t)map->core->output_lanes * weight_bytes(map);
    const int64_t lanes = min64(map->block_lanes, part->count[CHANNELS] - first_channel);
    const int64_t end_row = min64(row + loops->rows_per_pass, part->count[KERNEL_ROWS]);
    const int64_t end_column = min64(column + loops->columns_per_pass, part->count[KERNEL_COLUMNS]);
    for (int64_t y = row; y < end_row; y++)
        for (int64_t x = column; x < end_column; x++) {
            const int64_t tap = (part->first[KERNEL_ROWS] + y) * map->extent[KERNEL_COLUMNS] +
                                part->first[KERNEL_COLUMNS] + x;
            for (int64_t i = 0; i < part->count[DEPTH]; i++, bytes += row_bytes)
                pack_row(map, part->first[CHANNELS] + first_channel, lanes, tap,
                         part->first[DEPTH] + i, bytes);
        }
}

void pack_weights(const layer_mapping *map, const tiling *plan, const tile *part, uint8_t *bytes) {
    const tile_loops loops = loops_of_tile(map, plan, part);
    const int64_t pass_bytes = loops.steps * weight_word_beats(map) * core_beat_bits(map->core) / 8;
    const int64_t rows = loops.row_passes, columns = loops.column_passes;
    const bool down = plan->taps == TAPS_DOWN;
    for (int64_t done = 0; done < part->count[CHANNELS]; done += map->block_lanes)
        for (int64_t pass = 0; pass < rows * columns; pass++, bytes += pass_bytes)
            pack_pass(map, part, &loops, done,
                      (down ? pass % rows : pass / columns) * loops.rows_per_pass,
                      (down ? pass / rows : pass % columns) * loops.columns_per_pass, bytes);
}

static int32_t get(const uint8_t *bytes, int64_t index, int size) {
    return size == 1 ? (int8_t)bytes[index]
                     : (int16_t)(bytes[2 * index] | bytes[2 * index + 1] << 8);
}

void add_pair_sums(const layer_mapping *map, const tiling *plan, const tile *part,
                   const uint8_t *bytes, int64_t *sums) {
    const int64_t words = loops_of_tile(map, plan, part).window_steps;
    const int64_t half = core_word_weights(map->core) / 2;
    const int size = weight_bytes(map);
    for (int64_t done = 0; done < part->count[CHANNELS]; done += map->block_lanes) {
        const int64_t lanes = min64(map->block_lanes, part->count[CHANNELS] - done);
        for (int64_t word = 0; word < words; word++, bytes += 2 * half * size)
            for (int64_t row = 0; row < half; row += map->core->output_lanes)
                for (int64_t lane = 0; lane < lanes; lane++)
                    sums[done + lane] +=
                        (int64_t)get(bytes, row + lane, size) * get(bytes, half + row + lane, size);
    }
}

// The core's sums wrap round, so the bias may too.
static void pack_channel(const descriptor_format *format, const channel_scaling *channel,
                         int64_t excess, uint8_t *word, int64_t lane) {
    const record out = {format, word + lane * format->facts[FORMAT_SCALING_BITS] / 8};
    assert(2 * (channel->bias < 0 ? ~channel->bias : channel->bias) <
           field_range(format, SCALING_BIAS));
    field_set_wrapped(out, SCALING_BIAS, channel->bias - excess);
    field_set_signed(out, SCALING_MULTIPLIER, channel->multiplier);
    field_set_signed(out, SCALING_NEGATIVE_MULTIPLIER, channel->negative_multiplier);
    field_set(out, SCALING_SHIFT, channel->shift);
}

void pack_scaling(const layer_mapping *map, const tile *part, const int64_t *pair_sums,
                  uint8_t *bytes) {
    const int64_t lanes = map->word_lanes;
    const int64_t word_bytes = scaling_word_beats(map->on) * core_beat_bits(map->core) / 8;
    const int64_t block_words = divide_up(map->block_lanes, lanes);
    const channel_scaling *channels = map->layer->fixed.channels;
    if (map->shared_scaling) {
        for (int lane = 0; lane < lanes; lane++)
            pack_channel(map->on->format, channels, 0, bytes, lane);
        return;
    }
    for (int64_t i = 0; i < part->count[CHANNELS]; i++) {
        int64_t block = i / map->block_lanes, lane = i % map->block_lanes;
        uint8_t *word = bytes + (block * block_words + lane / lanes) * word_bytes;
        const int64_t channel =
            map->layer->fixed.channel_count == 1 ? 0 : part->first[CHANNELS] + i;
        pack_channel(map->on->format, &channels[channel], pair_sums ? pair_sums[i] : 0, word,
                     lane % lanes);
    }
}

void pack_table(const core_config *core, const int16_t *knots, uint8_t *bytes) {
    for (int knot = 0; knot < TABLE_KNOTS; knot++)
        put(bytes + knot / 2 * core_beat_bits(core) / 8, knot % 2, 2, knots[knot]);
}

void pack_activations(const int16_t *values, int64_t count, int bits, uint8_t *bytes) {
    for (int64_t i = 0; i < count; i++)
        put(bytes, i, bits / 8, values[i]);
}
