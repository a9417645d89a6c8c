// What operators are written with. docs/adding-an-operator.md is the guide.
#pragma once

#include "runtime/graph/context.h"
#include "runtime/kernels/geometry.h"

#include <math.h>
#include <string.h>

// A kernel's view of a call. The shape rule has accepted it, and outputs of known shape have
// their memory. Unless it is a hook or a body, the kernel runs only if some output has elements.
typedef struct {
    rt_context *context;
    const rt_call *call;
    const rt_attributes *attributes;
    void *scratch; // a chain of blocks, released when the kernel returns
} rt_job;

// Several operators share a rule or a kernel.
// NOLINTBEGIN(readability-redundant-declaration)
#define RT_OP(number, NAME, name, least, most, outputs, shape, kernel)                             \
    bool shape(const rt_call *call);                                                               \
    bool kernel(rt_job *job);
#include "runtime/graph/ops.def"
#undef RT_OP
// NOLINTEND(readability-redundant-declaration)

static inline int64_t rt_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t rt_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t rt_clamp(int64_t value, int64_t low, int64_t high) {
    return rt_min(rt_max(value, low), high);
}

// Rounds up. For b > 0.
static inline int64_t rt_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b > 0);
}

// NULL for an input that is absent or, as exporters often write that, has no elements.
static inline const rt_tensor *rt_optional(const rt_call *call, int index) {
    const rt_tensor *tensor = rt_input(call, index);
    return tensor && rt_elements(tensor) != 0 ? tensor : NULL;
}

// Shape rules (shapes.c). Each output starts with the first input's type and an unknown rank.

#define rt_reject(call, ...) rt_fail((call)->error, RT_ERROR_SHAPE, __VA_ARGS__)
#define RT_SHAPE(tensor) rt_shape_text(tensor).text

// These accept an absent input, and an unknown rank. `what` names the input for the user.
bool rt_expect_float(const rt_call *call, int input, const char *what);
bool rt_expect_integer(const rt_call *call, int input, const char *what);
bool rt_expect_same_type(const rt_call *call, int input, int other);
bool rt_expect_rank(const rt_call *call, int input, const char *what, int least, int most);
bool rt_expect_single(const rt_call *call, int input, const char *what);
// `dims` may hold RT_UNKNOWN.
bool rt_expect_shape(const rt_call *call, int input, const char *what, int rank,
                     const int64_t *dims);
// The input broadcasts to `target` without enlarging it.
bool rt_expect_broadcast(const rt_call *call, int input, const char *what, const rt_tensor *target);
bool rt_expect_range(const rt_call *call, const char *what, int64_t value, int64_t low,
                     int64_t high);

// An axis made non-negative. rt_axis is for one that rt_check_axis has accepted.
bool rt_check_axis(const rt_call *call, int64_t axis, int rank, int *resolved);
static inline int rt_axis(int64_t axis, int rank) {
    return (int)(axis < 0 ? axis + rank : axis);
}

// A short integer operand. An absent one is known, and empty.
typedef struct {
    bool known;
    int count; // may be RT_UNKNOWN when the values are
    int64_t values[2 * RT_MAX_RANK];
} rt_list;

bool rt_read_list(const rt_call *call, int input, const char *what, rt_list *list);
// Makes known axes non-negative and refuses repeats. `listed` may be NULL.
bool rt_check_axes(const rt_call *call, rt_list *axes, int rank, bool listed[RT_MAX_RANK]);
// The same for the attribute `axes`.
bool rt_attribute_axes(const rt_call *call, int rank, rt_list *axes);
rt_list rt_first_axes(int count);
// Gives the first output the attribute `type`, or `fallback` if that is 0.
bool rt_attribute_type(const rt_call *call, rt_type fallback);

// RT_UNKNOWN if the rank is. The axis may be negative.
static inline int64_t rt_dim(const rt_tensor *tensor, int axis) {
    return tensor->rank == RT_UNKNOWN ? RT_UNKNOWN : tensor->dims[rt_axis(axis, tensor->rank)];
}

static inline bool rt_dims_differ(int64_t a, int64_t b) {
    return a != b && a != RT_UNKNOWN && b != RT_UNKNOWN;
}

// Unknown if either is. Too large a product is capped, at a size that rt_infer refuses.
int64_t rt_dim_product(int64_t a, int64_t b);

// Whether one tensor could have both shapes.
bool rt_shapes_agree(const rt_tensor *a, const rt_tensor *b);
void rt_copy_shape(rt_tensor *to, const rt_tensor *from);
bool rt_set_rank(const rt_call *call, rt_tensor *tensor, int rank); // with unknown dimensions
// Enlarges `shape` to take `other` too; false, with no message, if they do not broadcast.
bool rt_broadcast(rt_tensor *shape, const rt_tensor *other);

// Kernels (elements.c).

// These return NULL when memory has run out, with the error set.
void *rt_scratch(rt_job *job, int64_t count, size_t item_bytes);
const float *rt_floats(rt_job *job, const rt_tensor *tensor); // converts other types
// Where to compute an output in float32; rt_store_floats then converts it if need be.
float *rt_float_room(rt_job *job, const rt_tensor *output);
void rt_store_floats(const rt_tensor *output, float *values);

// Through the context's hook. Sizes may be 0.
void rt_multiply(const rt_job *job, const rt_gemm *gemm);

// Between tensors of one type.
void rt_copy_elements(const rt_tensor *to, int64_t to_index, const rt_tensor *from,
                      int64_t from_index, int64_t from_step, int64_t count);

void rt_load_reals(const rt_tensor *tensor, int64_t index, int64_t stride, int64_t count,
                   double *values);
void rt_store_reals(const rt_tensor *tensor, int64_t index, int64_t stride, int64_t count,
                    const double *values);

// Orders elements of any type as their values do, with NaN above everything.
uint64_t rt_order_key(const rt_tensor *tensor, int64_t index);

// A tensor seen as `count` lines along one axis, each of `length` elements `stride` apart.
typedef struct {
    int64_t count, length, stride;
} rt_lines;

rt_lines rt_lines_along(const rt_tensor *tensor, int64_t axis);

static inline int64_t rt_line_start(const rt_lines *lines, int64_t line) {
    return line / lines->stride * lines->stride * lines->length + line % lines->stride;
}

rt_view rt_dense_view(const rt_tensor *tensor);
rt_view rt_broadcast_view(const rt_tensor *tensor, const rt_tensor *target);
void rt_copy_view(const rt_tensor *to, const rt_tensor *from, const rt_view *view);

enum { RT_WALK_VIEWS = 3, RT_RUN_LENGTH = 256 };

// Walks views of the same dimensions together, in runs of at most RT_RUN_LENGTH elements:
//     for (rt_walk_start(&walk, views, 2); walk.length; rt_walk_next(&walk))
typedef struct {
    int64_t position, length; // this run, counted in row-major order
    int64_t offsets[RT_WALK_VIEWS], steps[RT_WALK_VIEWS];

    int rank;
    int64_t dims[RT_VIEW_MAX_RANK], index[RT_VIEW_MAX_RANK];
    int64_t strides[RT_VIEW_MAX_RANK][RT_WALK_VIEWS];
} rt_walk;

void rt_walk_start(rt_walk *walk, const rt_view *views, int view_count);
void rt_walk_next(rt_walk *walk);

// Walks up to RT_WALK_VIEWS tensors broadcast to `target`. NULL ones stay at offset 0.
void rt_walk_broadcast(rt_walk *walk, const rt_tensor *target, const rt_tensor *a,
                       const rt_tensor *b, const rt_tensor *c);

static inline int64_t rt_walk_at(const rt_walk *walk, int view, int64_t i) {
    return walk->offsets[view] + i * walk->steps[view];
}

// Windows (window.c).

// Sets the first output from the input's batch, these channels and the window.
bool rt_window_shape(const rt_call *call, int64_t channels);
// The resolved window, with leading axes of size 1 added to make three.
rt_window rt_window_3d(const rt_call *call);
