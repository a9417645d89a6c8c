// The layer IR: what the accelerator runs, before tiling and for no particular core.
//
// Lowering fills in the structure and the `real` numbers. The quantizer adds the `fixed` numbers,
// which makes it the integer IR that the integer model evaluates and the scheduler tiles.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    VIEW_MAX_RANK = 10,
    NO_BUFFER = -1,
    // The offset and row strides of a computed weight matrix are multiples of this many elements.
    MATRIX_ROW_ALIGNMENT = 32,
    TABLE_KNOTS = 1024,
};

// A flat array of activations in external memory. real = scale * (integer - zero_point).
typedef struct {
    const char *name;
    int64_t elements;
    const float *constant; // NULL for a computed buffer
    bool holds_indices;    // an ArgMax or ArgMin result: its scale must be 1
    // From a model that arrived quantized, else 0: the values are whole multiples of this scale,
    // and their integers fit `given_bits` (8 or 16), signed. An unsigned model's zero point is
    // lowered to suit. The layers that write the buffer clamp to that range with `low` and `high`.
    double given_scale;
    int32_t given_zero_point;
    int given_bits;

    double scale;
    int32_t zero_point;
    const int16_t *fixed_constant;
    // Equalization, or NULL: element i is stored times boosts[i % boost_count]. The fixed numbers
    // of the layers on both sides allow for it, so only error analysis needs to know.
    const float *boosts;
    int64_t boost_count;
} layer_buffer;

// Strides count elements and are never negative. A stride of 0 broadcasts.
typedef struct {
    int buffer;
    int rank;
    int64_t offset;
    int64_t dims[VIEW_MAX_RANK];
    int64_t strides[VIEW_MAX_RANK];
} layer_view;

// How the window of each output position is reduced to one sum.
typedef enum {
    LAYER_CONV,      // weights are [out channel][kernel row][kernel column][channel in its group]
    LAYER_MATMUL,    // a 1x1 convolution whose weights are the computed `matrix`
    LAYER_DEPTHWISE, // weights are [channel][kernel row][kernel column]
    LAYER_SUM,       // every tap times one weight; a 1x1 window is a copy or an elementwise step
    LAYER_FILTER,    // each output row is a weighted sum of the input rows that its `rows` names
    LAYER_MAX,
    LAYER_MIN,
    LAYER_ARGMAX, // the tap's number, counted along kernel rows; no padding
    LAYER_ARGMIN,
} layer_kind;

// One spatial axis. Tap t of output i reads input i * stride + t * dilation - pad. Positions
// outside the input, on either side, read the padding value.
typedef struct {
    int64_t kernel, stride, dilation, pad;
} layer_window;

// Input rows start .. start + taps - 1, all inside the input. The first has its own weight.
typedef struct {
    int64_t start, taps;
    double first_weight, other_weight;
    int32_t fixed_first_weight, fixed_other_weight; // 18 bits, signed
} filter_row;

// How a second tensor of the output's shape joins the result. MUL is for LAYER_SUM alone.
typedef enum { SIDE_NONE, SIDE_ADD, SIDE_MUL, SIDE_MAX, SIDE_MIN } side_op;

// A chain of pointwise steps; ir/layers/pointwise.h evaluates it.
typedef struct pointwise_function pointwise_function;

// y = gain[c] * sum + bias[c];  y *= slope[c] if y < 0;  y = side_op(y, side_gain * side);
// y = clamp(y, low, high);  y = function(y).
typedef struct {
    const float *weights;
    // From a model that arrived quantized, else NULL: one for each output channel, whose weights
    // are whole multiples of it. The multiples may need 9 bits, if the model gave a zero point.
    const float *given_weight_scales;
    float *gain, *bias, *slope; // one for each output channel, or NULL for 1, 0 and 1
    double uniform_gain, uniform_bias, uniform_slope; // the same steps, on top, for all channels
    double pad_value;                                 // -infinity under MAX, infinity under MIN
    double side_gain;
    double low, high;
    const pointwise_function *function; // or NULL
} layer_real;

// The requantizer's settings for one output channel; ir/layers/requantize.h gives their meaning.
typedef struct {
    int64_t bias;                            // as wide as the accumulator
    int32_t multiplier, negative_multiplier; // 18 bits, signed
    int32_t shift;                           // 0 to 47
} channel_scaling;

// The requantizer's settings for a whole layer.
typedef struct {
    int32_t side_zero_point; // 16 bits, signed
    int32_t side_multiplier; // 25 bits, signed
    int64_t offset;          // 44 bits, signed: the output's zero point, and the rounding half
    int32_t shift;           // 0 to 31
    int32_t low, high;       // 16 bits, signed
    const int16_t *table;    // TABLE_KNOTS values, or NULL
} layer_scaling;

// Sums are taken over stored integers, zero points and all; the bias takes the zero point out.
typedef struct {
    int16_t *weights;
    int weight_bits;    // 8 or 16: the range of `weights`, and their size in external memory
    int32_t sum_weight; // LAYER_SUM: 18 bits, signed
    int32_t pad_value;
    int64_t channel_count; // of `channels`: the output's channels, or 1 if they are all alike
    channel_scaling *channels;
    layer_scaling scaling;
} layer_fixed;

// `input`, `output` and `side` have one rank, at least 3: [batch..., rows, columns, channels], with
// the same batch sizes. Any strides are legal. Channels of stride 1 are the fast case, for reading
// and for writing. A layer never reads a buffer element that it writes.
typedef struct {
    const char *name;
    int *origins; // the ONNX nodes whose work it does
    int origin_count;
    int64_t macs; // counted as the model counts them

    layer_kind kind;
    layer_view input, output;
    layer_view side;   // when side_op is not SIDE_NONE
    layer_view matrix; // LAYER_MATMUL: [batch..., input channels, output channels (stride 1)]
    layer_window rows, columns; // {1, 1, 1, 0} where there is no window
    int64_t groups;             // LAYER_CONV; 1 elsewhere
    filter_row *filter;         // LAYER_FILTER: one for each output row
    bool last_index_wins;       // LAYER_ARGMAX and LAYER_ARGMIN, on ties
    side_op side_op;

    layer_real real;
    layer_fixed fixed;
} ir_layer;

// A strided copy between a dense host tensor and a buffer, which the driver makes as it converts
// numbers. A final Concat is several of these, each with its own buffer's scale.
typedef struct {
    int port; // which input or output of the segment's node in the host graph
    layer_view device;
    int64_t host_offset;
    int64_t host_strides[VIEW_MAX_RANK];
} layer_transfer;

// The layers that run from one start of the core. Nothing stays in a computed buffer from one
// segment to the next.
typedef struct {
    int first_layer, layer_count;
    layer_transfer *inputs, *outputs;
    int input_count, output_count;
    // When not 0, the first axis of every port is known only at run time, and the segment runs
    // once for each chunk of this many rows.
    int64_t chunk_rows;
} layer_segment;

typedef struct {
    int activation_bits; // 8 or 16; set by the quantizer
    layer_buffer *buffers;
    int buffer_count;
    ir_layer *layers;
    int layer_count;
    layer_segment *segments;
    int segment_count;
} layer_program;

static inline int64_t view_rows(const layer_view *view) {
    return view->dims[view->rank - 3];
}

static inline int64_t view_columns(const layer_view *view) {
    return view->dims[view->rank - 2];
}

static inline int64_t view_channels(const layer_view *view) {
    return view->dims[view->rank - 1];
}

static inline int64_t view_elements(const layer_view *view) {
    int64_t elements = 1;
    for (int axis = 0; axis < view->rank; axis++)
        elements *= view->dims[axis];
    return elements;
}
