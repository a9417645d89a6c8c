// Rewrites Softmax, the normalizations and division into a few steps of one kind.
//
// Each step is a NORMALIZE node that only ir/lower/rows.h reads, with a meaning of its own: that of
// layer_norm, along `axis`. `function` is the centre, `index` the divisor, and `alpha` a gain. Its
// inputs are the values, [the divisor's rows] and [a mask]. A MATMUL may have an `index` too.
#pragma once

#include "ir/lower/rewriter.h"

void rewrite_rows(rewriter *re);
