// Dense row-major tensors. At compile time the same struct holds what is known of one.
#pragma once

#include "runtime/graph/status.h"

#include <stddef.h>
#include <stdint.h>

enum {
    RT_MAX_RANK = 8,
    RT_UNKNOWN = -1, // a rank, dimension or count that is known only at run time
};

// No dimension, and no product of a tensor's nonzero dimensions, exceeds this.
#define RT_MAX_ELEMENTS (INT64_C(1) << 40)

// At compile time, marks one unknown element of an int64 tensor that is given to rt_infer as the
// `shape` of RESHAPE or EXPAND or as the `sizes` of RESIZE. That output dimension is then unknown.
#define RT_UNKNOWN_ELEMENT INT64_MIN

// Numbered as in ONNX's TensorProto.DataType. A bool is one byte, 0 or 1.
typedef enum {
    RT_NO_TYPE = 0,
    RT_FLOAT32 = 1,
    RT_UINT8 = 2,
    RT_INT8 = 3,
    RT_UINT16 = 4,
    RT_INT16 = 5,
    RT_INT32 = 6,
    RT_INT64 = 7,
    RT_BOOL = 9,
    RT_FLOAT16 = 10,
    RT_FLOAT64 = 11,
    RT_UINT32 = 12,
    RT_UINT64 = 13,
} rt_type;

typedef struct {
    rt_type type;
    int rank;                  // 0 for a scalar; may be RT_UNKNOWN at compile time
    int64_t dims[RT_MAX_RANK]; // may be 0; may be RT_UNKNOWN at compile time
    // Aligned for the type. NULL when the values are unknown, and perhaps when there are none.
    void *data;
} rt_tensor;

size_t rt_type_bytes(rt_type type);     // 0 for a number that is not one of the types above
const char *rt_type_name(rt_type type); // as NumPy spells it: "float32", "int64", "bool"
bool rt_type_is_float(rt_type type);
bool rt_type_is_integer(rt_type type); // false for bool

bool rt_shape_is_known(const rt_tensor *tensor);
bool rt_values_are_known(const rt_tensor *tensor); // a known shape, with data or no elements
bool rt_same_shape(const rt_tensor *a, const rt_tensor *b); // unknown equals unknown

// True if the type, the rank and the dimensions are legal, and within RT_MAX_ELEMENTS. Check a
// tensor from outside with this before anything else here sees it.
bool rt_tensor_is_valid(const rt_tensor *tensor);

// These three give RT_UNKNOWN if a dimension that they need is unknown.
int64_t rt_elements(const rt_tensor *tensor);
int64_t rt_elements_between(const rt_tensor *tensor, int first_axis, int end_axis);
int64_t rt_bytes(const rt_tensor *tensor);

// "1x3x?x224", "scalar" or "unknown shape". Use as `printf("%s", rt_shape_text(t).text)`.
typedef struct {
    char text[RT_MAX_RANK * 21 + 1];
} rt_shape_string;
rt_shape_string rt_shape_text(const rt_tensor *tensor);

// Elements of any type, by flat index. A real becomes an integer by truncating and saturating (NaN
// gives 0), an integer becomes a narrower one by wrapping, and anything nonzero becomes true.
double rt_get_real(const rt_tensor *tensor, int64_t index);
int64_t rt_get_integer(const rt_tensor *tensor, int64_t index);
void rt_set_real(const rt_tensor *tensor, int64_t index, double value);
void rt_set_integer(const rt_tensor *tensor, int64_t index, int64_t value);

// Converts every element, by the same rules, into a tensor with as many elements.
void rt_convert(const rt_tensor *from, const rt_tensor *to);

float rt_half_to_float(uint16_t half);
uint16_t rt_half_from_real(double value); // rounds to nearest, ties to even
