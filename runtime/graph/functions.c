#include "runtime/graph/functions.h"

#include <math.h>

#define NAME_CASE(number, NAME, name)                                                              \
    case number:                                                                                   \
        return name;

const char *rt_unary_name(int64_t function) {
    switch (function) {
        RT_UNARY_FUNCTIONS(NAME_CASE)
    default:
        return NULL;
    }
}

const char *rt_binary_name(int64_t function) {
    switch (function) {
        RT_BINARY_FUNCTIONS(NAME_CASE)
    default:
        return NULL;
    }
}

// NaN passes through.
static double clip(double x, double low, double high) {
    double raised = x < low ? low : x;
    return raised > high ? high : raised;
}

static double sigmoid(double x) {
    return 1 / (1 + exp(-x));
}

static double softplus(double x) {
    return x > 0 ? x + log1p(exp(-x)) : log1p(exp(x));
}

static double elu(double x, double alpha) {
    return x < 0 ? alpha * expm1(x) : x;
}

static double shorten(double x, double fraction_bits, double least_exponent) {
    double step = exp2(fmax(logb(x), least_exponent) - fraction_bits);
    return isfinite(x) ? rint(x / step) * step : x;
}

double rt_unary_real(rt_unary function, double alpha, double beta, double x) {
    const double root_half = 0.70710678118654752;
    const double root_two_over_pi = 0.79788456080286536;
    // clang-format off
    switch (function) {
    case RT_UNARY_ABS: return fabs(x);
    case RT_UNARY_NEG: return -x;
    case RT_UNARY_SIGN: return x > 0 ? 1 : x < 0 ? -1 : x;
    case RT_UNARY_RELU: return x < 0 ? 0 : x;
    case RT_UNARY_CLIP: return clip(x, alpha, beta);
    case RT_UNARY_FLOOR: return floor(x);
    case RT_UNARY_CEIL: return ceil(x);
    case RT_UNARY_ROUND: return rint(x);
    case RT_UNARY_SHORTEN: return shorten(x, alpha, beta);
    case RT_UNARY_NOT: return x == 0;
    case RT_UNARY_RECIPROCAL: return 1 / x;
    case RT_UNARY_SQRT: return sqrt(x);
    case RT_UNARY_EXP: return exp(x);
    case RT_UNARY_LOG: return log(x);
    case RT_UNARY_EXPM1: return expm1(x);
    case RT_UNARY_LOG1P: return log1p(x);
    case RT_UNARY_ERF: return erf(x);
    case RT_UNARY_SIGMOID: return sigmoid(x);
    case RT_UNARY_TANH: return tanh(x);
    case RT_UNARY_LEAKY_RELU: return x < 0 ? alpha * x : x;
    case RT_UNARY_THRESHOLDED_RELU: return x > alpha ? x : 0;
    case RT_UNARY_ELU: return elu(x, alpha);
    case RT_UNARY_SELU: return beta * elu(x, alpha);
    case RT_UNARY_CELU: return x < 0 ? alpha * expm1(x / alpha) : x;
    case RT_UNARY_HARD_SIGMOID: return clip(alpha * x + beta, 0, 1);
    case RT_UNARY_HARD_SWISH: return x * clip(x / 6 + 0.5, 0, 1);
    case RT_UNARY_SOFTPLUS: return softplus(x);
    case RT_UNARY_SOFTSIGN: return x / (1 + fabs(x));
    case RT_UNARY_MISH: return x * tanh(softplus(x));
    case RT_UNARY_GELU: return 0.5 * x * erfc(-x * root_half);
    case RT_UNARY_GELU_TANH: return x * sigmoid(2 * root_two_over_pi * (x + 0.044715 * x * x * x));
    case RT_UNARY_SWISH: return x * sigmoid(alpha * x);
    case RT_UNARY_AFFINE: return alpha * x + beta;
    case RT_UNARY_SCALED_TANH: return alpha * tanh(beta * x);
    case RT_UNARY_SHRINK: return x < -alpha ? x + beta : x > alpha ? x - beta : 0;
    case RT_UNARY_SIN: return sin(x);
    case RT_UNARY_COS: return cos(x);
    case RT_UNARY_TAN: return tan(x);
    case RT_UNARY_ASIN: return asin(x);
    case RT_UNARY_ACOS: return acos(x);
    case RT_UNARY_ATAN: return atan(x);
    case RT_UNARY_SINH: return sinh(x);
    case RT_UNARY_COSH: return cosh(x);
    case RT_UNARY_ASINH: return asinh(x);
    case RT_UNARY_ACOSH: return acosh(x);
    case RT_UNARY_ATANH: return atanh(x);
    case RT_UNARY_IS_NAN: return isnan(x) != 0;
    case RT_UNARY_IS_INF: return isinf(x) && (x < 0 ? alpha : beta) != 0;
    }
    // clang-format on
    return NAN;
}

static double floored_remainder(double x, double y) {
    double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

double rt_binary_real(rt_binary function, double x, double y) {
    // clang-format off
    switch (function) {
    case RT_BINARY_ADD: return x + y;
    case RT_BINARY_SUB: return x - y;
    case RT_BINARY_MUL: return x * y;
    case RT_BINARY_DIV: return x / y;
    case RT_BINARY_POW: return y == 2 ? x * x : pow(x, y);
    case RT_BINARY_MIN: return x < y || isnan(x) ? x : y;
    case RT_BINARY_MAX: return x > y || isnan(x) ? x : y;
    case RT_BINARY_MOD: return floored_remainder(x, y);
    case RT_BINARY_FMOD: return fmod(x, y);
    case RT_BINARY_PRELU: return x < 0 ? x * y : x;
    case RT_BINARY_EQUAL: return x == y;
    case RT_BINARY_LESS: return x < y;
    case RT_BINARY_LESS_EQUAL: return x <= y;
    case RT_BINARY_GREATER: return x > y;
    case RT_BINARY_GREATER_EQUAL: return x >= y;
    default: return NAN;
    }
    // clang-format on
}

static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1)
        return 0;
    uint64_t result = 1;
    uint64_t square = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, square *= square)
        if (bits & 1)
            result *= square;
    return (int64_t)result;
}

static int64_t integer_division(rt_binary function, bool is_unsigned, int64_t x, int64_t y) {
    bool quotient = function == RT_BINARY_DIV;
    if (is_unsigned)
        return (int64_t)(quotient ? (uint64_t)x / (uint64_t)y : (uint64_t)x % (uint64_t)y);
    if (y == -1) // INT64_MIN / -1 would trap
        return quotient ? (int64_t)(0 - (uint64_t)x) : 0;
    if (quotient)
        return x / y;
    int64_t rest = x % y;
    return function == RT_BINARY_MOD && rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

int64_t rt_binary_integer(rt_binary function, rt_type type, int64_t x, int64_t y) {
    bool is_unsigned = type == RT_UINT64; // narrower unsigned types fit in an int64
    uint64_t a = (uint64_t)x;
    uint64_t b = (uint64_t)y;
    bool less = is_unsigned ? a < b : x < y;
    bool negative = !is_unsigned && x < 0;
    // clang-format off
    switch (function) {
    case RT_BINARY_ADD: return (int64_t)(a + b);
    case RT_BINARY_SUB: return (int64_t)(a - b);
    case RT_BINARY_MUL: return (int64_t)(a * b);
    case RT_BINARY_DIV:
    case RT_BINARY_MOD:
    case RT_BINARY_FMOD: return y ? integer_division(function, is_unsigned, x, y) : 0;
    case RT_BINARY_POW: return integer_power(x, y);
    case RT_BINARY_MIN: return less ? x : y;
    case RT_BINARY_MAX: return less ? y : x;
    case RT_BINARY_PRELU: return negative ? (int64_t)(a * b) : x;
    case RT_BINARY_EQUAL: return x == y;
    case RT_BINARY_LESS: return less;
    case RT_BINARY_LESS_EQUAL: return less || x == y;
    case RT_BINARY_GREATER: return !less && x != y;
    case RT_BINARY_GREATER_EQUAL: return !less;
    case RT_BINARY_AND: return x & y;
    case RT_BINARY_OR: return x | y;
    case RT_BINARY_XOR: return x ^ y;
    case RT_BINARY_SHIFT_LEFT: return b < 64 ? (int64_t)(a << b) : 0;
    case RT_BINARY_SHIFT_RIGHT: return b >= 64 ? -negative : negative ? x >> b : (int64_t)(a >> b);
    }
    // clang-format on
    return 0;
}
