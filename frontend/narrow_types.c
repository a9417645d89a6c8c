#include "frontend/narrow_types.h"

#include "base/numbers.h"

#include <math.h>

static const narrow_type types[] = {
    {16, 16, RT_FLOAT32, -0x1.fep127, 0x1.fep127, 7, 127, SPECIALS_IEEE}, // bfloat16
    {17, 8, RT_FLOAT32, -448, 448, 3, 7, SPECIALS_ALL_ONES},              // float8e4m3fn
    {18, 8, RT_FLOAT32, -240, 240, 3, 8, SPECIALS_NEGATIVE_ZERO},         // float8e4m3fnuz
    {19, 8, RT_FLOAT32, -57344, 57344, 2, 15, SPECIALS_IEEE},             // float8e5m2
    {20, 8, RT_FLOAT32, -57344, 57344, 2, 16, SPECIALS_NEGATIVE_ZERO},    // float8e5m2fnuz
    {21, 4, RT_UINT8, 0, 15, 0, 0, SPECIALS_NONE},                        // uint4
    {22, 4, RT_INT8, -8, 7, 0, 0, SPECIALS_NONE},                         // int4
    {23, 4, RT_FLOAT32, -6, 6, 1, 1, SPECIALS_NONE},                      // float4e2m1
    {24, 8, RT_FLOAT32, 0x1p-127, 0x1p127, 0, 127, SPECIALS_ALL_ONES},    // float8e8m0
    {25, 2, RT_UINT8, 0, 3, 0, 0, SPECIALS_NONE},                         // uint2
    {26, 2, RT_INT8, -2, 1, 0, 0, SPECIALS_NONE},                         // int2
};

const narrow_type *find_narrow_type(int64_t number) {
    for (int i = 0; i < COUNT_OF(types); i++)
        if (types[i].number == number)
            return &types[i];
    return NULL;
}

static double decode_float(const narrow_type *type, int code) {
    const int sign_bit = 1 << (type->bits - (type->lowest < 0)), size = code % sign_bit;
    const int exponent = size >> type->fraction_bits, one = 1 << type->fraction_bits;
    const bool is_normal = exponent > 0 || type->fraction_bits == 0;
    double value = ldexp(size % one + (is_normal ? one : 0),
                         exponent + !is_normal - type->bias - type->fraction_bits);
    if (value > type->highest)
        value = type->specials == SPECIALS_IEEE && size % one == 0 ? INFINITY : NAN;
    if (type->specials == SPECIALS_NEGATIVE_ZERO && code == sign_bit)
        return NAN;
    return code & sign_bit ? -value : value;
}

void widen_elements(const narrow_type *type, const uint8_t *packed, const rt_tensor *wide) {
    for (int64_t i = 0, count = rt_elements(wide); i < count; i++) {
        const uint8_t *byte = packed + i * type->bits / 8;
        const int code = type->bits == 16 ? byte[0] | byte[1] << 8
                                          : byte[0] >> i * type->bits % 8 & ((1 << type->bits) - 1);
        if (type->wide == RT_FLOAT32)
            rt_set_real(wide, i, decode_float(type, code));
        else
            rt_set_integer(wide, i, code > type->highest ? code - (1 << type->bits) : code);
    }
}
