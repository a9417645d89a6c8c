// Where each output element comes from. The kernels and the accelerator's lowering share these.
//
// Each takes a call that rt_infer has accepted, whose input shapes are known, as are the values of
// the operands that decide geometry (starts, pads, axes, scales and so on). None reads
// call->outputs, which may be NULL, and none then fails.
#pragma once

#include "runtime/graph/graph.h"

enum { RT_MAX_SPATIAL = 3, RT_VIEW_MAX_RANK = 2 * RT_MAX_RANK };

// CONV and POOL: tap t of output i reads input i * stride + t * dilation - pad_begin. Under
// `ceil_mode` the last window may pass pad_end, and `count_include_pad` does not count that part.
// CONV_TRANSPOSE: tap t of input i adds to output i * stride + t * dilation - pad_begin, and the
// pads may be negative.
typedef struct {
    int64_t input, output;
    int64_t kernel, stride, dilation, pad_begin, pad_end;
} rt_window_axis;

typedef struct {
    int rank; // of the spatial axes
    rt_window_axis axes[RT_MAX_SPATIAL];
    int64_t groups; // at least 1
} rt_window;

bool rt_resolve_window(const rt_call *call, rt_window *window);

// Walking `dims` in row-major order visits the input's elements in the output's order. These are
// the output's own dimensions, but that TILE, DEPTH_TO_SPACE and SPACE_TO_DEPTH split them
// further. Strides count elements; they are 0 to repeat, and negative in a backward SLICE.
typedef struct {
    int rank;
    int64_t offset;
    int64_t dims[RT_VIEW_MAX_RANK];
    int64_t strides[RT_VIEW_MAX_RANK];
} rt_view;

// For operators that rt_op_is_view accepts. `output` is 0 except in a SPLIT.
bool rt_resolve_view(const rt_call *call, int output, rt_view *view);

// For every axis of a SLICE's input: output i is input start + i * stride.
typedef struct {
    int64_t start, stride, count;
} rt_slice_axis;

bool rt_resolve_slice(const rt_call *call, rt_slice_axis axes[RT_MAX_RANK]);

// For every axis of a PAD's input.
typedef struct {
    int64_t input, begin, end;
} rt_pad_axis;

bool rt_resolve_pad(const rt_call *call, rt_pad_axis axes[RT_MAX_RANK]);

// The input position that an output position copies, or -1 for the constant.
int64_t rt_pad_source(const rt_pad_axis *axis, rt_padding mode, int64_t position);

// Which axes of its input a REDUCE or ARG_REDUCE reduces. Only the input's rank need be known.
bool rt_resolve_reduction(const rt_call *call, bool reduced[RT_MAX_RANK]);

// RESIZE is separable: it filters along one axis after another.
typedef struct {
    int64_t input, output;
    float scale, roi_start, roi_end;
    float unrounded;  // the output's length before rounding down, where a scale gave it; else 0
    bool unchanged;   // every output is the input at the same position
    int64_t max_taps; // 1 for nearest; at most 2 for linear without `antialias`
} rt_resize_axis;

bool rt_resolve_resize(const rt_call *call, rt_resize_axis axes[RT_MAX_RANK]);

// Output `position` is the sum of weights[t] * input[*first + t]. Returns the number of taps, all
// inside the input; 0 means the extrapolation value. `weights` has room for axis->max_taps.
int64_t rt_resize_taps(const rt_attributes *attributes, const rt_resize_axis *axis,
                       int64_t position, int64_t *first, double *weights);
