// Element types that are narrower than any of the IR's. They are widened, exactly, as they are
// read.
#pragma once

#include "runtime/graph/tensor.h"

typedef enum {
    SPECIALS_NONE,
    SPECIALS_IEEE,          // the top exponent holds infinities and NaNs
    SPECIALS_ALL_ONES,      // that one magnitude is NaN
    SPECIALS_NEGATIVE_ZERO, // is NaN
} special_values;

typedef struct {
    int number; // ONNX's
    int bits;
    rt_type wide;
    double lowest, highest;
    int fraction_bits, bias; // of a float
    special_values specials;
} narrow_type;

// NULL for any other type.
const narrow_type *find_narrow_type(int64_t number);

// Fills `wide` from elements that are packed from each byte's low bits up.
void widen_elements(const narrow_type *type, const uint8_t *packed, const rt_tensor *wide);
