// How a layer maps onto a core, and the geometry of one tile of it.
#pragma once

#include "codegen/tiled/core/machine.h"
#include "codegen/tiled/tiling/copy.h"
#include "ir/layers/layer.h"

enum { ROWS, COLUMNS, CHANNELS };

// The axes that a layer is tiled along: the output's three, then the reduction's.
enum { KERNEL_ROWS = 3, KERNEL_COLUMNS, DEPTH, TILE_AXES };

typedef struct {
    const ir_layer *layer;
    int index; // of the program's layer that this one is, or stands in for
    const machine *on;
    const core_config *core;   // the machine's
    int mode;                  // a MODE of hw/descriptors/codes.def
    int64_t extent[TILE_AXES]; // DEPTH is the input channels that one output reads
    int64_t batch;             // the product of the batch axes
    int64_t stretches;         // about how many descriptors its rows take: a filter's may differ
    int64_t input_size[3], input_stride[3];
    // Small groups run as fewer, larger ones, with zero weights between them.
    int64_t merged_groups;
    int64_t group_outputs; // of a merged group; 1 outside MODE_DENSE
    int64_t block_lanes;   // output channels that one window yields
    int64_t step_lanes;    // inputs that one step takes
    int64_t word_lanes;    // results that the requantizer takes in a clock
    // A wide input or result takes two of the core's elements. Tiles and boxes count it as one.
    int input_width, result_width;
    int order[3];        // of the input's axes in the activation buffer, outermost first
    bool in_pixel_order; // rows, columns, channels: what padding and weights need
    bool spread;         // the input is the same in all channels
    bool shared_scaling;
    bool narrow_weights;
    int sweep; // a SWEEP of hw/descriptors/codes.def
} layer_mapping;

// How the taps that one depthwise step reads lie in the window. They need banks of their own, so
// the pixels, or the rows, are spaced to suit.
typedef enum { ONE_TAP, TAPS_ACROSS, TAPS_DOWN } tap_direction;

typedef struct {
    int64_t size[TILE_AXES];
    bool channels_outer; // else pixels are the outer loop. The reduction is always innermost.
    bool loads_gaps;     // between one pixel's channels and the next's, for the sake of long runs
    tap_direction taps;
} tiling;

typedef struct {
    int64_t first[TILE_AXES], count[TILE_AXES];
} tile;

// The inputs that a tile reads along one axis. Only every `spacing`th one is loaded, and the other
// distances count those.
typedef struct {
    int64_t first, count, spacing;
    int64_t origin; // of the first window, from the first one loaded; negative in padding
    int64_t window_distance, tap_distance;
} input_span;

// A tile's input as it lies in the activation buffer.
typedef struct {
    input_span span[3];
    int64_t pitch[3];
    int64_t elements; // 0 if the tile reads padding alone
} input_box;

// The passes of a tile's loops over each window and block.
typedef struct {
    int64_t blocks, final_block_lanes;
    int64_t row_passes, rows_per_pass, column_passes, columns_per_pass;
    int64_t run, steps; // consecutive inputs in a pass, and the steps that take them
    int64_t window_steps;
    int64_t weight_words, scaling_words;
    int64_t output_words; // for one pixel
} tile_loops;

layer_mapping map_layer(const ir_layer *layer, const machine *on);

// How many of the layer's inputs the activation buffer holds.
static inline int64_t input_capacity(const layer_mapping *map) {
    return map->core->activation_elements / map->input_width;
}

// In the core's elements, from the start of the view's buffer.
static inline int64_t view_start(const layer_view *view) {
    return view->offset * view_width(view);
}

static inline bool uses_weights(const layer_mapping *map) {
    return layer_has_weights(map->layer) || layer_has_matrix(map->layer);
}

// Whether each multiplier gives two products. Their sums then hold the products of pairs of weights
// too, which the bias has to take out; so the weights must be constant.
static inline bool pairs_products(const layer_mapping *map) {
    return map->core->dsp_products == 2 && map->mode == MODE_DENSE && layer_has_weights(map->layer);
}

// Whether one descriptor can do both of a filter's rows, if they start `distance` apart.
static inline bool filter_row_continues(const filter_row *row, int64_t distance) {
    return row->start == row[-1].start + distance && row->taps == row[-1].taps &&
           row->fixed_first_weight == row[-1].fixed_first_weight &&
           row->fixed_other_weight == row[-1].fixed_other_weight;
}

// Moves the tile to its first or next place along an axis. False when there is no next one.
void tile_begin(const layer_mapping *map, const tiling *plan, tile *part, int axis);
bool tile_advance(const layer_mapping *map, const tiling *plan, tile *part, int axis);
int64_t tiles_along(const layer_mapping *map, const tiling *plan, int axis);
// The end of a reduction axis, which for a filter depends on the tile's rows.
int64_t tile_axis_end(const layer_mapping *map, const tile *part, int axis);

input_box tile_input(const layer_mapping *map, const tiling *plan, const tile *part);
// Bounds on any tile's spans. With `padded`, as if the padding were stored too.
input_box largest_input(const layer_mapping *map, const tiling *plan, bool padded);
// From one of a step's taps to the next, in the activation buffer's own elements.
int64_t tap_stride(const layer_mapping *map, const tiling *plan);
strided_copy input_copy(const layer_mapping *map, const tiling *plan, const input_box *box,
                        int64_t address, int64_t place);

tile_loops loops_of_tile(const layer_mapping *map, const tiling *plan, const tile *part);

int weight_bytes(const layer_mapping *map); // of one weight

// Bus beats in the core image. A depthwise word has only the rows that its taps use.
int64_t weight_word_beats(const layer_mapping *map);
int64_t scaling_word_beats(const machine *on);
enum { TABLE_BEATS = TABLE_KNOTS / 2, TABLE_BANKS = 2 };

// The tile's part of the output, or of the second operand. `address` is that of the batch item.
strided_copy tile_stream(const layer_mapping *map, const layer_view *view, const tile *part,
                         int64_t address);
