// The scalar functions behind the UNARY and BINARY operators. Their numbers are stored in files.
#pragma once

#include "runtime/graph/tensor.h"

// X(number, NAME, "name"). The parameters are the node's `alpha` (a) and `beta` (b), which have no
// defaults. The output has the input's type, but IS_NAN and IS_INF give bool.
#define RT_UNARY_FUNCTIONS(X)                                                                      \
    X(1, ABS, "abs")                                                                               \
    X(2, NEG, "neg")                                                                               \
    X(3, SIGN, "sign")                                                                             \
    X(4, RELU, "relu")                                                                             \
    X(5, CLIP, "clip") /* min(max(x, a), b); either may be infinite */                             \
    X(6, FLOOR, "floor")                                                                           \
    X(7, CEIL, "ceil")                                                                             \
    X(8, ROUND, "round") /* ties to even */                                                        \
    X(9, NOT, "not")     /* logical on bool, bitwise on integers */                                \
    X(10, RECIPROCAL, "reciprocal")                                                                \
    X(11, SQRT, "sqrt")                                                                            \
    X(12, EXP, "exp")                                                                              \
    X(13, LOG, "log")                                                                              \
    X(14, ERF, "erf")                                                                              \
    X(15, SIGMOID, "sigmoid")                                                                      \
    X(16, TANH, "tanh")                                                                            \
    X(17, LEAKY_RELU, "leaky_relu")             /* x < 0 ? a * x : x */                            \
    X(18, THRESHOLDED_RELU, "thresholded_relu") /* x > a ? x : 0 */                                \
    X(19, ELU, "elu")                           /* x < 0 ? a * (exp(x) - 1) : x */                 \
    X(20, SELU, "selu")                         /* b * elu(x, a) */                                \
    X(21, CELU, "celu")                         /* x < 0 ? a * (exp(x / a) - 1) : x */             \
    X(22, HARD_SIGMOID, "hard_sigmoid")         /* clip(a * x + b, 0, 1) */                        \
    X(23, HARD_SWISH, "hard_swish")             /* x * clip(x / 6 + 0.5, 0, 1) */                  \
    X(24, SOFTPLUS, "softplus")                                                                    \
    X(25, SOFTSIGN, "softsign")                                                                    \
    X(26, MISH, "mish")                                                                            \
    X(27, GELU, "gelu")                                                                            \
    X(28, GELU_TANH, "gelu_tanh")                                                                  \
    X(29, SWISH, "swish")             /* x * sigmoid(a * x) */                                     \
    X(30, AFFINE, "affine")           /* a * x + b */                                              \
    X(31, SCALED_TANH, "scaled_tanh") /* a * tanh(b * x) */                                        \
    X(32, SHRINK, "shrink")           /* x < -a ? x + b : x > a ? x - b : 0 */                     \
    X(33, SIN, "sin")                                                                              \
    X(34, COS, "cos")                                                                              \
    X(35, TAN, "tan")                                                                              \
    X(36, ASIN, "asin")                                                                            \
    X(37, ACOS, "acos")                                                                            \
    X(38, ATAN, "atan")                                                                            \
    X(39, SINH, "sinh")                                                                            \
    X(40, COSH, "cosh")                                                                            \
    X(41, ASINH, "asinh")                                                                          \
    X(42, ACOSH, "acosh")                                                                          \
    X(43, ATANH, "atanh")                                                                          \
    X(44, IS_NAN, "is_nan")                                                                        \
    X(45, IS_INF, "is_inf") /* -infinity counts if a != 0, +infinity if b != 0 */                  \
    X(55, EXPM1, "expm1")                                                                          \
    X(56, LOG1P, "log1p")                                                                          \
    X(60, SHORTEN, "shorten") /* the nearest float with a bits of fraction and least exponent b */

// Both inputs have one type (but POW's exponent has any), which is the output's; EQUAL to
// GREATER_EQUAL give bool. Integers wrap, and an integer divided by zero is RT_ERROR_VALUE.
#define RT_BINARY_FUNCTIONS(X)                                                                     \
    X(1, ADD, "add")                                                                               \
    X(2, SUB, "sub")                                                                               \
    X(3, MUL, "mul")                                                                               \
    X(4, DIV, "div") /* integers truncate */                                                       \
    X(5, POW, "pow")                                                                               \
    X(6, MIN, "min") /* MIN and MAX pass NaN on */                                                 \
    X(7, MAX, "max")                                                                               \
    X(8, MOD, "mod")      /* has the divisor's sign */                                             \
    X(9, FMOD, "fmod")    /* has the dividend's sign */                                            \
    X(10, PRELU, "prelu") /* x < 0 ? x * y : x */                                                  \
    X(11, EQUAL, "equal")                                                                          \
    X(12, LESS, "less")                                                                            \
    X(13, LESS_EQUAL, "less_equal")                                                                \
    X(14, GREATER, "greater")                                                                      \
    X(15, GREATER_EQUAL, "greater_equal")                                                          \
    X(16, AND, "and") /* from here on, for bool and integers only: bitwise */                      \
    X(17, OR, "or")                                                                                \
    X(18, XOR, "xor")                                                                              \
    X(19, SHIFT_LEFT, "shift_left")                                                                \
    X(20, SHIFT_RIGHT, "shift_right")

#define RT_UNARY_ENUMERATOR(number, NAME, name) RT_UNARY_##NAME = (number),
#define RT_BINARY_ENUMERATOR(number, NAME, name) RT_BINARY_##NAME = (number),
typedef enum { RT_UNARY_FUNCTIONS(RT_UNARY_ENUMERATOR) } rt_unary;
typedef enum { RT_BINARY_FUNCTIONS(RT_BINARY_ENUMERATOR) } rt_binary;

// NULL for a number that is not listed.
const char *rt_unary_name(int64_t function);
const char *rt_binary_name(int64_t function);

// Exactly what the kernels compute for floating-point elements, before rounding to their type.
double rt_unary_real(rt_unary function, double alpha, double beta, double x);
double rt_binary_real(rt_binary function, double x, double y);

// Wraps. Division by zero gives 0.
int64_t rt_binary_integer(rt_binary function, rt_type type, int64_t x, int64_t y);
