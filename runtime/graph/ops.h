// The operators of the float IR and their attributes. runtime/graph/ops.def defines each operator.
// Every number here is stored in files, and never changes.
#pragma once

#include "runtime/graph/functions.h"
#include "runtime/graph/tensor.h"

enum { RT_MANY = 1 << 20 }; // the most inputs or outputs of a node

typedef enum {
#define RT_OP(number, NAME, ...) RT_OP_##NAME = (number),
#include "runtime/graph/ops.def"
#undef RT_OP
} rt_op;

typedef enum {
    RT_REDUCE_SUM = 1,
    RT_REDUCE_MEAN = 2,
    RT_REDUCE_MAX = 3,
    RT_REDUCE_MIN = 4,
    RT_REDUCE_PRODUCT = 5,
    RT_REDUCE_L1 = 6,
    RT_REDUCE_L2 = 7,
    RT_REDUCE_SUM_SQUARE = 8,
    RT_REDUCE_LOG_SUM = 9,
    RT_REDUCE_LOG_SUM_EXP = 10,
} rt_reduction;

// How QUANTIZE makes a number whole. The first four take the nearest, and differ only at a tie.
typedef enum {
    RT_WHOLE_EVEN = 0,
    RT_WHOLE_ODD = 1,
    RT_WHOLE_HALF_UP = 2,
    RT_WHOLE_HALF_DOWN = 3,
    RT_WHOLE_FLOOR = 4,
    RT_WHOLE_CEILING = 5,
} rt_whole;

typedef enum { RT_SOFTMAX_PLAIN = 0, RT_SOFTMAX_LOG = 1, RT_SOFTMAX_HARD = 2 } rt_softmax;

typedef enum {
    RT_AUTO_PAD_NONE = 0,
    RT_AUTO_PAD_SAME_UPPER = 1,
    RT_AUTO_PAD_SAME_LOWER = 2,
    RT_AUTO_PAD_VALID = 3,
} rt_auto_pad;

typedef enum {
    RT_PAD_CONSTANT = 0,
    RT_PAD_REFLECT = 1,
    RT_PAD_EDGE = 2,
    RT_PAD_WRAP = 3,
} rt_padding;

typedef enum { RT_RESIZE_NEAREST = 0, RT_RESIZE_LINEAR = 1, RT_RESIZE_CUBIC = 2 } rt_interpolation;

typedef enum {
    RT_COORDINATES_HALF_PIXEL = 0,
    RT_COORDINATES_HALF_PIXEL_SYMMETRIC = 1,
    RT_COORDINATES_PYTORCH_HALF_PIXEL = 2,
    RT_COORDINATES_ALIGN_CORNERS = 3,
    RT_COORDINATES_ASYMMETRIC = 4,
    RT_COORDINATES_TF_HALF_PIXEL_FOR_NN = 5,
    RT_COORDINATES_TF_CROP_AND_RESIZE = 6,
    // Aligns the corners of an output of length scale * input, unrounded, as ONNX defines it from
    // opset 19. PyTorch and ONNX Runtime round first, which is RT_COORDINATES_ALIGN_CORNERS.
    RT_COORDINATES_ALIGN_UNROUNDED = 7,
} rt_coordinates;

typedef enum {
    RT_ROUND_PREFER_FLOOR = 0,
    RT_ROUND_PREFER_CEIL = 1,
    RT_ROUND_FLOOR = 2,
    RT_ROUND_CEIL = 3,
    RT_ROUND_LEGACY = 4, // down when enlarging, up when shrinking
} rt_rounding;

typedef enum {
    RT_ASPECT_STRETCH = 0,
    RT_ASPECT_NOT_LARGER = 1,
    RT_ASPECT_NOT_SMALLER = 2,
} rt_aspect;

typedef enum { RT_FORWARD = 0, RT_REVERSE = 1, RT_BIDIRECTIONAL = 2 } rt_direction;

typedef struct {
    const int64_t *values;
    int count;
} rt_integers;

typedef struct {
    const double *values;
    int count;
} rt_reals;

#define RT_FIELD_FLAG bool
#define RT_FIELD_INTEGER int64_t
#define RT_FIELD_REAL double
#define RT_FIELD_INTEGERS rt_integers
#define RT_FIELD_REALS rt_reals
#define RT_FIELD_TEXT const char *

// One struct serves every operator, which leaves the fields that it does not read at zero. Shape
// rules check the values, so an importer may copy them in unchecked.
typedef struct {
#define RT_ATTRIBUTE(number, kind, name) RT_FIELD_##kind name;
#include "runtime/graph/attributes.def"
#undef RT_ATTRIBUTE
} rt_attributes;

const char *rt_op_name(rt_op op); // "conv_transpose"; NULL for a number that is no operator
