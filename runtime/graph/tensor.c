#include "runtime/graph/tensor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t bytes;
    int64_t low; // an integer type's range
    uint64_t high;
} type_row;

static const type_row TYPES[] = {
    [RT_FLOAT16] = {"float16", 2, 0, 0},
    [RT_FLOAT32] = {"float32", 4, 0, 0},
    [RT_FLOAT64] = {"float64", 8, 0, 0},
    [RT_BOOL] = {"bool", 1, 0, 0},
    [RT_INT8] = {"int8", 1, INT8_MIN, INT8_MAX},
    [RT_INT16] = {"int16", 2, INT16_MIN, INT16_MAX},
    [RT_INT32] = {"int32", 4, INT32_MIN, INT32_MAX},
    [RT_INT64] = {"int64", 8, INT64_MIN, INT64_MAX},
    [RT_UINT8] = {"uint8", 1, 0, UINT8_MAX},
    [RT_UINT16] = {"uint16", 2, 0, UINT16_MAX},
    [RT_UINT32] = {"uint32", 4, 0, UINT32_MAX},
    [RT_UINT64] = {"uint64", 8, 0, UINT64_MAX},
};

static const type_row *row_of(rt_type type) {
    return &TYPES[(size_t)type < sizeof TYPES / sizeof *TYPES ? type : RT_NO_TYPE];
}

size_t rt_type_bytes(rt_type type) {
    return row_of(type)->bytes;
}

const char *rt_type_name(rt_type type) {
    return row_of(type)->name ? row_of(type)->name : "an unknown type";
}

bool rt_type_is_float(rt_type type) {
    return type == RT_FLOAT32 || type == RT_FLOAT16 || type == RT_FLOAT64;
}

bool rt_type_is_integer(rt_type type) {
    return row_of(type)->high != 0;
}

bool rt_shape_is_known(const rt_tensor *tensor) {
    return rt_elements(tensor) != RT_UNKNOWN;
}

bool rt_values_are_known(const rt_tensor *tensor) {
    int64_t elements = rt_elements(tensor);
    return elements == 0 || (elements > 0 && tensor->data);
}

bool rt_same_shape(const rt_tensor *a, const rt_tensor *b) {
    if (a->rank != b->rank)
        return false;
    return a->rank <= 0 || memcmp(a->dims, b->dims, (size_t)a->rank * sizeof *a->dims) == 0;
}

bool rt_tensor_is_valid(const rt_tensor *tensor) {
    if (!rt_type_bytes(tensor->type) || tensor->rank < RT_UNKNOWN || tensor->rank > RT_MAX_RANK)
        return false;
    int64_t product = 1;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t dim = tensor->dims[axis];
        if (dim < RT_UNKNOWN)
            return false;
        if (dim > 0 &&
            (__builtin_mul_overflow(product, dim, &product) || product > RT_MAX_ELEMENTS))
            return false;
    }
    return true;
}

int64_t rt_elements_between(const rt_tensor *tensor, int first_axis, int end_axis) {
    if (tensor->rank == RT_UNKNOWN)
        return RT_UNKNOWN;
    int64_t product = 1;
    for (int axis = first_axis; axis < end_axis; axis++) {
        if (tensor->dims[axis] == RT_UNKNOWN)
            return RT_UNKNOWN;
        product *= tensor->dims[axis];
    }
    return product;
}

int64_t rt_elements(const rt_tensor *tensor) {
    return rt_elements_between(tensor, 0, tensor->rank);
}

int64_t rt_bytes(const rt_tensor *tensor) {
    int64_t elements = rt_elements(tensor);
    return elements == RT_UNKNOWN ? RT_UNKNOWN : elements * (int64_t)rt_type_bytes(tensor->type);
}

rt_shape_string rt_shape_text(const rt_tensor *tensor) {
    if (tensor->rank == 0)
        return (rt_shape_string){"scalar"};
    if (tensor->rank < 0 || tensor->rank > RT_MAX_RANK)
        return (rt_shape_string){"unknown shape"};
    rt_shape_string result = {""};
    size_t length = 0;
    for (int axis = 0; axis < tensor->rank; axis++) {
        long long dim = tensor->dims[axis];
        char *end = result.text + length;
        size_t room = sizeof result.text - length;
        const char *separator = axis ? "x" : "";
        length += (size_t)(dim == RT_UNKNOWN ? snprintf(end, room, "%s?", separator)
                                             : snprintf(end, room, "%s%lld", separator, dim));
    }
    return result;
}

float rt_half_to_float(uint16_t half) {
    int exponent = half >> 10 & 31;
    int fraction = half & 1023;
    float magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = (float)fraction * 0x1p-24F;
    else if (exponent < 31)
        magnitude = (float)(fraction + 1024) * 0x1p-25F * (float)(1 << exponent);
    return half >> 15 ? -magnitude : magnitude;
}

uint16_t rt_half_from_real(double value) {
    int sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return (uint16_t)(sign | 0x7e00);
    if (magnitude >= 65520)
        return (uint16_t)(sign | 0x7c00);
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    // The leading one, and a carry from rounding, add themselves to the exponent field.
    int significand = (int)rint(ldexp(magnitude, 10 - exponent));
    return (uint16_t)(sign | (((exponent + 14) << 10) + significand));
}

// A uint64 above INT64_MAX comes back as its bit pattern.
static int64_t saturate(rt_type type, double value) {
    const type_row *row = row_of(type);
    if (isnan(value))
        return 0;
    if (value <= (double)row->low)
        return row->low;
    if (value >= (double)row->high)
        return (int64_t)row->high;
    return value < 0 ? (int64_t)value : (int64_t)(uint64_t)value;
}

double rt_get_real(const rt_tensor *tensor, int64_t index) {
    switch (tensor->type) {
    case RT_FLOAT32:
        return ((const float *)tensor->data)[index];
    case RT_FLOAT64:
        return ((const double *)tensor->data)[index];
    case RT_FLOAT16:
        return rt_half_to_float(((const uint16_t *)tensor->data)[index]);
    case RT_UINT64:
        return (double)((const uint64_t *)tensor->data)[index];
    default:
        return (double)rt_get_integer(tensor, index);
    }
}

int64_t rt_get_integer(const rt_tensor *tensor, int64_t index) {
    switch (tensor->type) {
    case RT_INT64:
    case RT_UINT64:
        return ((const int64_t *)tensor->data)[index];
    case RT_INT32:
        return ((const int32_t *)tensor->data)[index];
    case RT_UINT32:
        return ((const uint32_t *)tensor->data)[index];
    case RT_INT16:
        return ((const int16_t *)tensor->data)[index];
    case RT_UINT16:
        return ((const uint16_t *)tensor->data)[index];
    case RT_INT8:
        return ((const int8_t *)tensor->data)[index];
    case RT_UINT8:
        return ((const uint8_t *)tensor->data)[index];
    case RT_BOOL:
        return ((const uint8_t *)tensor->data)[index] != 0;
    default:
        return rt_type_is_float(tensor->type) ? saturate(RT_INT64, rt_get_real(tensor, index)) : 0;
    }
}

void rt_set_real(const rt_tensor *tensor, int64_t index, double value) {
    if (tensor->type == RT_FLOAT32)
        ((float *)tensor->data)[index] = (float)value;
    else if (tensor->type == RT_FLOAT64)
        ((double *)tensor->data)[index] = value;
    else if (tensor->type == RT_FLOAT16)
        ((uint16_t *)tensor->data)[index] = rt_half_from_real(value);
    else
        rt_set_integer(tensor, index,
                       tensor->type == RT_BOOL ? value != 0 : saturate(tensor->type, value));
}

void rt_set_integer(const rt_tensor *tensor, int64_t index, int64_t value) {
    size_t bytes = rt_type_bytes(tensor->type);
    if (rt_type_is_float(tensor->type))
        rt_set_real(tensor, index, (double)value);
    else if (bytes == 8)
        ((int64_t *)tensor->data)[index] = value;
    else if (bytes == 4)
        ((uint32_t *)tensor->data)[index] = (uint32_t)value;
    else if (bytes == 2)
        ((uint16_t *)tensor->data)[index] = (uint16_t)value;
    else
        ((uint8_t *)tensor->data)[index] = (uint8_t)(tensor->type == RT_BOOL ? value != 0 : value);
}

void rt_convert(const rt_tensor *from, const rt_tensor *to) {
    int64_t count = rt_elements(from);
    if (count <= 0)
        return;
    if (from->type == to->type) {
        memmove(to->data, from->data, (size_t)rt_bytes(from));
    } else if (rt_type_is_float(from->type) || rt_type_is_float(to->type)) {
        for (int64_t i = 0; i < count; i++)
            rt_set_real(to, i, rt_get_real(from, i));
    } else {
        for (int64_t i = 0; i < count; i++)
            rt_set_integer(to, i, rt_get_integer(from, i));
    }
}
