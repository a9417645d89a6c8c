// Fourier transforms, their windows, and mel filters.
#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/phrases.h"

#include <inttypes.h>
#include <math.h>

// Past this, a filter bank's weights and work outgrow what the accelerator saves.
enum { LONGEST_FILTERED_FRAME = 1024 };

static const double TURN = 6.28318530717958647692;

static int one_number(node_import *node, int value, rt_type type, const char *what) {
    const rt_tensor tensor = tensor_of(node, value);
    if (rt_shape_is_known(&tensor) && rt_elements(&tensor) != 1)
        refuse_shapes(node, "%s must be one number", what);
    return emit_cast(node, EMIT(node, RT_OP_SQUEEZE, NULL, value), type);
}

// The first term, less the second times cos(angle), plus the third times cos(2 angle).
static void import_cosine_window(node_import *node, double first, double second, double third) {
    const int size = one_number(node, node->inputs[0], RT_FLOAT64, "its size");
    const int period =
        emit_with_number(node, RT_BINARY_SUB, size, !integer_attribute(node, "periodic", 1));
    const int angles = emit_binary(node, RT_BINARY_DIV,
                                   emit_scaled(node, emit_positions(node, size), TURN), period);
    const int once = emit_scaled(node, emit_function(node, RT_UNARY_COS, angles), -second);
    const int twice = emit_function(node, RT_UNARY_COS, emit_scaled(node, angles, 2));
    const int sum = emit_sum(node, once, emit_scaled(node, twice, third));
    node->outputs[0] = emit_cast(node, emit_with_number(node, RT_BINARY_ADD, sum, first),
                                 (rt_type)node->attributes.type);
}

void import_hann_window(node_import *node) {
    import_cosine_window(node, 0.5, 0.5, 0);
}

void import_blackman_window(node_import *node) {
    import_cosine_window(node, 0.42, 0.5, 0.08);
}

void import_hamming_window(node_import *node) {
    const bool is_rounded = node->opset >= 29;
    import_cosine_window(node, real_attribute(node, "alpha", is_rounded ? 0.54 : 25.0 / 46),
                         real_attribute(node, "beta", is_rounded ? 0.46 : 21.0 / 46), 0);
}

// The mel scale is this, times a factor that cancels out.
static int log_pitch(node_import *node, int hertz) {
    return emit_function(node, RT_UNARY_LOG1P, emit_with_number(node, RT_BINARY_DIV, hertz, 700));
}

// The bins at which the triangles start, peak and end: two more than there are triangles.
static int mel_corners(node_import *node, int count, int length) {
    const int rate = one_number(node, node->inputs[2], RT_FLOAT64, "its sample_rate");
    const int low =
        log_pitch(node, one_number(node, node->inputs[3], RT_FLOAT64, "its lower edge"));
    const int high =
        log_pitch(node, one_number(node, node->inputs[4], RT_FLOAT64, "its upper edge"));
    count = emit_with_number(node, RT_BINARY_ADD, count, 2);
    const int step =
        emit_binary(node, RT_BINARY_DIV, emit_binary(node, RT_BINARY_SUB, high, low), count);
    const int pitches =
        emit_sum(node, emit_binary(node, RT_BINARY_MUL, emit_positions(node, count), step), low);
    const int hertz = emit_scaled(node, emit_function(node, RT_UNARY_EXPM1, pitches), 700);
    const int scaled =
        emit_binary(node, RT_BINARY_MUL, hertz, emit_with_number(node, RT_BINARY_ADD, length, 1));
    return emit_function(node, RT_UNARY_FLOOR, emit_binary(node, RT_BINARY_DIV, scaled, rate));
}

// 0 at `foot` and 1 at `peak`. If those are equal it is infinite, and the other side decides.
static int slope(node_import *node, int bins, int foot, int peak, double direction) {
    const int width =
        emit_function(node, RT_UNARY_ABS, emit_binary(node, RT_BINARY_SUB, peak, foot));
    const int distance = emit_scaled(node, emit_binary(node, RT_BINARY_SUB, bins, peak), direction);
    return emit_with_number(node, RT_BINARY_ADD, emit_binary(node, RT_BINARY_DIV, distance, width),
                            1);
}

void import_mel_weights(node_import *node) {
    const int count = one_number(node, node->inputs[0], RT_FLOAT64, "its num_mel_bins");
    const int length = one_number(node, node->inputs[1], RT_FLOAT64, "its dft_length");
    const int corners = mel_corners(node, count, length);
    const int half = emit_function(node, RT_UNARY_FLOOR, emit_scaled(node, length, 0.5));
    const int bins = emit_new_axis(
        node, emit_positions(node, emit_with_number(node, RT_BINARY_ADD, half, 1)), 1);
    const int peaks = emit_part(node, corners, 0, 1, -1);
    const int rising = slope(node, bins, emit_part(node, corners, 0, 0, -2), peaks, 1);
    const int falling = slope(node, bins, emit_part(node, corners, 0, 2, INT64_MAX), peaks, -1);
    const int sides =
        emit_function(node, RT_UNARY_RELU, emit_binary(node, RT_BINARY_MIN, rising, falling));
    const int is_peak = emit_binary(node, RT_BINARY_EQUAL, bins, peaks);
    node->outputs[0] =
        emit_cast(node, emit_where(node, is_peak, emit_scalar_like(node, sides, 1), sides),
                  (rt_type)node->attributes.type);
}

void import_dft(node_import *node) {
    int axis = node->inputs[2];
    if (node->opset < 20 && axis != RT_NO_VALUE)
        refuse(node, "in opset %d, its axis is an attribute", node->opset);
    if (node->opset < 20)
        axis = emit_index(node, integer_attribute(node, "axis", 1));
    node->outputs[0] =
        EMIT(node, RT_OP_FOURIER, &node->attributes, node->inputs[0], node->inputs[1], axis);
}

// Two filters for each bin, which give its real and its imaginary part.
static int fourier_filters(node_import *node, int64_t bins, int64_t parts, int64_t frame,
                           rt_type type) {
    const int filters = emit_zeros(node, (rt_tensor){type, 3, {2 * bins, parts, frame}, NULL});
    const rt_tensor tensor = tensor_of(node, filters);
    for (int64_t i = 0; tensor.data && i < rt_elements(&tensor); i++) {
        const int64_t filter = i / (parts * frame), part = i / frame % parts;
        // Exact zeros, since a filter of rounding errors alone would get a scale of its own.
        const int64_t quarters = 4 * (filter / 2) * (i % frame) + (filter % 2 - part + 4) * frame;
        const bool is_zero = quarters % (2 * frame) == frame;
        rt_set_real(&tensor, i,
                    is_zero ? 0
                            : cos(TURN * (double)(quarters % (4 * frame)) / (double)(4 * frame)));
    }
    return filters;
}

// As a strided convolution, the transform runs on the accelerator.
static int filtered_frames(node_import *node, int signal, int window, int64_t frame, int64_t step) {
    const int64_t bins = node->attributes.one_sided ? frame / 2 + 1 : frame;
    int filters = fourier_filters(node, bins, length_of(node, signal, 2), frame,
                                  tensor_of(node, signal).type);
    if (window != RT_NO_VALUE)
        filters = emit_binary(node, RT_BINARY_MUL, filters, window);
    const rt_integers strides = {arena_copy(node->scope->import->pool, &step, 1, sizeof step), 1};
    const int spectra = EMIT(node, RT_OP_CONV, ATTRIBUTES(.strides = strides),
                             PERMUTED(node, signal, 0, 2, 1), filters);
    return RESHAPED(node, PERMUTED(node, spectra, 0, 2, 1), 0, 0, bins, 2);
}

static int transformed_frames(node_import *node, int signal, int window, int frame, int step) {
    const int room = emit_binary(node, RT_BINARY_SUB, emit_length(node, signal, 1), frame);
    const int starts = EMIT(node, RT_OP_RANGE, NULL, emit_index(node, 0),
                            emit_with_number(node, RT_BINARY_ADD, room, 1), step);
    const int places = emit_sum(node, emit_new_axis(node, starts, 1), emit_positions(node, frame));
    int frames = EMIT(node, RT_OP_GATHER, ATTRIBUTES(.axis = 1), signal, places);
    if (window != RT_NO_VALUE)
        frames = emit_binary(node, RT_BINARY_MUL, frames, emit_new_axis(node, window, 1));
    return EMIT(node, RT_OP_FOURIER, &node->attributes, frames);
}

static int64_t positive_or_unknown(node_import *node, int value, const char *what) {
    const rt_tensor tensor = tensor_of(node, value);
    if (!tensor.data || node->failure)
        return RT_UNKNOWN;
    if (rt_get_integer(&tensor, 0) <= 0)
        refuse(node, "%s must be positive", what);
    return rt_get_integer(&tensor, 0);
}

// PyTorch's older exporter leaves the last axis off a real signal.
void import_stft(node_import *node) {
    const int window = node->inputs[2];
    int signal = node->inputs[0];
    expect_float(node, signal, "its signal");
    expect_rank(node, signal, "its signal", 2, 3);
    if (known_rank(node, signal) == 2)
        signal = emit_new_axis(node, signal, 2);
    const int step = one_number(node, node->inputs[1], RT_INT64, "its frame_step");
    const int frame = node->inputs[3] != RT_NO_VALUE
                          ? one_number(node, node->inputs[3], RT_INT64, "its frame_length")
                      : window != RT_NO_VALUE ? emit_length(node, window, 0)
                                              : emit_length(node, signal, 1);
    const int64_t known_step = positive_or_unknown(node, step, "its frame_step");
    const int64_t known_frame = positive_or_unknown(node, frame, "its frame_length");
    const int64_t samples = length_of(node, signal, 1), parts = length_of(node, signal, 2);
    EXPECT_SHAPE(node, window, "its window", known_frame);
    if (samples != RT_UNKNOWN && known_frame > samples)
        refuse_shapes(node, "its frames, of %" PRId64 " samples, are longer than its signal",
                      known_frame);
    const bool is_fixed = known_step > 0 && known_frame > 0 && (parts == 1 || parts == 2) &&
                          (window == RT_NO_VALUE || tensor_of(node, window).data);
    node->outputs[0] = is_fixed && known_frame <= LONGEST_FILTERED_FRAME &&
                               tensor_of(node, signal).type != RT_FLOAT64
                           ? filtered_frames(node, signal, window, known_frame, known_step)
                           : transformed_frames(node, signal, window, frame, step);
}
