// The layer IR: what the accelerator runs, before tiling and for no particular core.
//
// Lowering fills in the structure and the `real` numbers. The quantizer adds the `fixed` numbers,
// which makes it the integer IR that the integer model evaluates and the scheduler tiles.
#pragma once

#include "ir/layers/kind.h"
#include "runtime/driver/transfer.h"
#include "runtime/graph/ops.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    VIEW_MAX_RANK = 10,
    NO_BUFFER = -1,
    // A computed weight matrix has a stride of 1 along one of its two axes. Its offset and its
    // other strides are multiples of this many elements.
    MATRIX_ROW_ALIGNMENT = 32,
    TABLE_KNOTS = 1024,
    MOST_LOOP_LAYERS = 8,
    MASK_FLOOR = -128, // a mask's values lie from here to 0, and this one is stored as INT16_MIN
};

// A flat array of activations in external memory. real = scale * (integer - zero_point).
typedef struct {
    const char *name;
    int64_t elements;
    const float *constant; // NULL for a computed buffer
    bool holds_indices;    // an ArgMax or ArgMin result: its scale must be 1
    bool holds_state;      // it lasts from one run to the next; not stored
    // From a model that arrived quantized, else 0: the values are whole multiples of this scale,
    // which the model stores in `given_bits` (8 or 16), signed. An unsigned model's zero point is
    // lowered to suit. The layers that write the buffer clamp to the integers' range with `low` and
    // `high`, and round as the model does.
    double given_scale;
    int32_t given_zero_point, given_low, given_high;
    int given_bits;
    rt_whole given_rounding;
    bool is_two_valued; // an input that is only ever the least or the greatest; not stored

    bool is_wide; // it has 16 bits in a program of 8; ir/layers/widths.h has the rules
    double scale;
    int32_t zero_point;
    int true_bits; // enough to number the integers from its least to its greatest; 0 if unknown
    const int16_t *fixed_constant;
    // Or NULL and 0: element i has the numbers of channel i % period. The fixed numbers of the
    // layers on both sides allow for them, so only transfers and error analysis need to know.
    const rt_channel *channels;
    int64_t period;
} layer_buffer;

// Strides count elements and are never negative. A stride of 0 broadcasts.
typedef struct {
    int buffer;
    int rank;
    int64_t offset;
    int64_t dims[VIEW_MAX_RANK];
    int64_t strides[VIEW_MAX_RANK];
    bool is_wide; // in a layer's view: a copy of its buffer's
} layer_view;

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

// How a second tensor of the output's shape joins the result. MUL needs layer_has_sum_weight.
typedef enum { SIDE_NONE, SIDE_ADD, SIDE_MUL, SIDE_MAX, SIDE_MIN } side_op;

// The file of layers stores these numbers.
typedef enum { CENTRE_NONE, CENTRE_MAXIMUM, CENTRE_MEAN } norm_centre;
typedef enum { DIVISOR_NONE, DIVISOR_SUM, DIVISOR_ROOT } norm_divisor;

// Work across the channels of each position, its row. The row's sums lose their maximum or their
// mean, and are then divided by `epsilon` plus a sum, or by the root of `epsilon` plus a sum of
// squares. That comes before the gain, which is the same in all channels.
//
// Such a layer has no window, bias or slope. A second operand is a mask, which is added to the sums
// first, and drops those where it is MASK_FLOOR. A MATMUL can only lose its maximum, or be divided
// by its input's sum.
typedef struct {
    norm_centre centre;
    norm_divisor divisor;
    // The rows that the divisor is taken over, of any length. With a rank of 0, the layer's own.
    layer_view over;
    double epsilon;
    double sum_gain; // positive; on the sums, before all of this
} layer_norm;

// ir/layers/norm.h gives the meaning of these.
typedef struct {
    bool mean_of_input; // the mean is taken over the stored integers, since all channels are alike
    int32_t mean_factor, mean_shift;
    int64_t mean_start, divisor_start;
    int32_t gain, shift;
    int32_t zero; // in halves of a result
} norm_scaling;

// A chain of pointwise operations; ir/layers/pointwise.h evaluates it.
typedef struct pointwise_function pointwise_function;

// y = gain[c] * sum + bias[c];  y *= slope[c] if y < 0;  y = side_op(y, side_gain * side);
// y = clamp(y, low, high);  y = function(y).
typedef struct {
    const float *weights;
    // From a model that arrived quantized, else NULL: one for each output channel, whose weights
    // are whole multiples of it. The multiples may need 9 bits, if the model gave a zero point.
    const float *given_weight_scales;
    float *gain, *bias, *slope; // one for each output channel, or NULL for 1, 0 and 1
    double uniform_gain, uniform_bias, uniform_slope; // the same, on top, for all channels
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

// If the bits that the layer's shift drops all equal a parity, the result's last bit takes it. With
// the offset's rounding half, less one for odd, that sends an exact tie to that parity.
typedef enum { TIES_UNSETTLED, TIES_TO_EVEN, TIES_TO_ODD } tie_rule;

// The requantizer's settings for a whole layer.
typedef struct {
    int32_t side_zero_point; // 16 bits, signed
    int32_t side_multiplier; // 25 bits, signed
    int64_t offset;          // 44 bits, signed: the output's zero point, and the rounding half
    int32_t shift;           // 0 to 31
    tie_rule ties;           // unsettled if `shift` is 0
    int32_t low, high;       // 16 bits, signed
    const int16_t *table;    // TABLE_KNOTS values, or NULL
    // Whether a result that `low` or `high` changes has been clipped. It has not if the model
    // itself has that bound, or if the table's function is flat from there on.
    bool low_clips, high_clips;
    // Each channel has one multiplier for both signs, and its other one is for the second operand.
    bool side_by_channel;
} layer_scaling;

// Sums are taken over stored integers, zero points and all; the bias takes the zero point out.
typedef struct {
    int16_t *weights;
    int weight_bits; // 8 or 16: the range of `weights`, and their size in external memory
    // Enough for each channel's weights once their common factor is out; 0 if unknown. With 1, they
    // take two values: -1 and 1, or 0 and one of those.
    int true_weight_bits;
    int32_t sum_weight; // if layer_has_sum_weight: 18 bits, signed
    int32_t pad_value;
    int64_t channel_count; // of `channels`: the output's channels, or 1 if they are all alike
    channel_scaling *channels;
    layer_scaling scaling;
    norm_scaling norm; // if layer_normalizes
} layer_fixed;

// Consecutive layers whose first batch axis counts steps. All of them take one step, in order,
// before any takes the next, so a step may read what any of them has written at an earlier one.
typedef struct {
    int layer_count; // on the loop's first layer; 0 on any other
    bool runs_backward;
} layer_loop;

// `input`, `output` and `side` have one rank, at least 3: [batch..., rows, columns, channels], with
// the same batch sizes. Any strides are legal. Channels of stride 1 are the fast case, for reading
// and for writing. A layer, or one step of it in a loop, never reads an element that it writes.
typedef struct {
    const char *name;
    int *origins; // the ONNX nodes whose work it does
    int origin_count;
    int64_t macs; // counted as the model counts them

    layer_kind kind;
    layer_view input, output;
    layer_view side;            // when side_op is not SIDE_NONE
    layer_view matrix;          // if layer_has_matrix: [batch..., terms, outputs]
    layer_window rows, columns; // {1, 1, 1, 0} where there is no window
    int64_t groups;             // 1 unless its kind has groups
    filter_row *filter;         // if layer_has_filter: one for each output row
    bool last_index_wins;       // if layer_gives_indices: on ties
    side_op side_op;
    layer_norm norm;
    layer_loop loop;
    bool shares_table; // it is best given the table of others with its function; not stored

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
    bool stays; // it is of state that a driver leaves on the device; stored in the image alone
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
    int64_t rows_seen; // the most that a calibration sample gave it; for reports, and not stored
} layer_segment;

typedef struct {
    int activation_bits; // 8 or 16; set by the quantizer
    bool streams;        // its model has state, so it runs again and again; not stored
    layer_buffer *buffers;
    int buffer_count;
    ir_layer *layers;
    int layer_count;
    layer_segment *segments;
    int segment_count;
} layer_program;

// How often one inference is expected to start the core for the segment.
static inline int64_t segment_starts(const layer_segment *segment) {
    return segment->rows_seen ? (segment->rows_seen - 1) / segment->chunk_rows + 1 : 1;
}

static inline int buffer_bits(const layer_program *program, int buffer) {
    return program->buffers[buffer].is_wide ? 16 : program->activation_bits;
}

// How many of the program's own elements one of a view's takes.
static inline int view_width(const layer_view *view) {
    return view->is_wide ? 2 : 1;
}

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

static inline int64_t view_channel_stride(const layer_view *view) {
    return view->strides[view->rank - 1];
}

static inline const layer_traits *layer_traits_of(const ir_layer *layer) {
    return &layer_kinds[layer->kind];
}

static inline bool layer_has_weights(const ir_layer *layer) {
    return layer_traits_of(layer)->reduction == REDUCE_BY_WEIGHTS;
}

static inline bool layer_has_matrix(const ir_layer *layer) {
    return layer_traits_of(layer)->reduction == REDUCE_BY_MATRIX;
}

static inline bool layer_has_sum_weight(const ir_layer *layer) {
    return layer_traits_of(layer)->reduction == REDUCE_BY_ONE_WEIGHT;
}

static inline bool layer_has_filter(const ir_layer *layer) {
    return layer_traits_of(layer)->reduction == REDUCE_BY_FILTER;
}

static inline bool layer_picks_value(const ir_layer *layer) {
    return layer_traits_of(layer)->reduction == REDUCE_TO_VALUE;
}

static inline bool layer_gives_indices(const ir_layer *layer) {
    return layer_traits_of(layer)->reduction == REDUCE_TO_INDEX;
}

static inline bool layer_mixes_channels(const ir_layer *layer) {
    return layer_traits_of(layer)->mixes_channels;
}

static inline bool layer_seeks_minimum(const ir_layer *layer) {
    return layer_traits_of(layer)->seeks_minimum;
}

static inline bool layer_normalizes(const ir_layer *layer) {
    return layer->norm.centre != CENTRE_NONE || layer->norm.divisor != DIVISOR_NONE;
}

static inline bool layer_has_divisor_view(const ir_layer *layer) {
    return layer->norm.over.rank > 0;
}

// Whether each output's weights are consecutive, so that the core has to load them by columns.
static inline bool matrix_is_transposed(const ir_layer *layer) {
    return layer_has_matrix(layer) && view_channel_stride(&layer->matrix) != 1;
}

static inline int64_t layer_taps(const ir_layer *layer) {
    return layer->rows.kernel * layer->columns.kernel;
}

// The terms in one sum of a layer with weights or a matrix.
static inline int64_t layer_depth(const ir_layer *layer) {
    if (!layer_mixes_channels(layer))
        return layer_taps(layer);
    return layer_taps(layer) * (view_channels(&layer->input) / layer->groups);
}

static inline int64_t tap_position(const layer_window *window, int64_t output, int64_t tap) {
    return output * window->stride + tap * window->dilation - window->pad;
}

static inline bool layer_reads_padding(const ir_layer *layer) {
    const layer_window *rows = &layer->rows;
    const layer_window *columns = &layer->columns;
    int64_t last_row = tap_position(rows, view_rows(&layer->output) - 1, rows->kernel - 1);
    int64_t last_column =
        tap_position(columns, view_columns(&layer->output) - 1, columns->kernel - 1);
    return !layer_has_filter(layer) &&
           (rows->pad > 0 || columns->pad > 0 || last_row >= view_rows(&layer->input) ||
            last_column >= view_columns(&layer->input));
}

enum { LAYER_MAX_VIEWS = 5 };

// The output comes first. Yields how many there are.
static inline int layer_views(const ir_layer *layer, const layer_view *views[LAYER_MAX_VIEWS]) {
    int count = 0;
    views[count++] = &layer->output;
    views[count++] = &layer->input;
    if (layer->side_op != SIDE_NONE)
        views[count++] = &layer->side;
    if (layer_has_matrix(layer))
        views[count++] = &layer->matrix;
    if (layer_has_divisor_view(layer))
        views[count++] = &layer->norm.over;
    return count;
}

static inline rt_channel buffer_channel(const layer_buffer *buffer, int64_t element) {
    return buffer->channels ? buffer->channels[element % buffer->period] : (rt_channel){1, 0};
}

// An element of the buffer that one of a layer's channels reads or writes. A buffer's period is
// such that all of them have the same numbers.
static inline int64_t view_channel_element(const layer_view *view, int64_t channel) {
    return view->offset + channel * view_channel_stride(view);
}

static inline rt_channel view_channel(const layer_program *program, const layer_view *view,
                                      int64_t channel) {
    return buffer_channel(&program->buffers[view->buffer], view_channel_element(view, channel));
}

// The real number that an element's integer stands for.
static inline double buffer_real(const layer_buffer *buffer, int64_t element, int32_t integer) {
    rt_channel channel = buffer_channel(buffer, element);
    return channel.centre + buffer->scale / channel.boost * (integer - buffer->zero_point);
}

static inline int32_t buffer_integer(const layer_buffer *buffer, int64_t element, double real,
                                     int bits) {
    rt_channel channel = buffer_channel(buffer, element);
    return rt_quantize(real - channel.centre, buffer->scale / channel.boost, buffer->zero_point,
                       bits);
}
