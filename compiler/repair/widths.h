// The mildest repair of an 8-bit program, on a core that can keep tensors at 16 bits.
#pragma once

#include "compiler/stages/compilation.h"

// `job` is `start` quantized and analysed. Yields the narrow_noise with which to do that again, or
// 0 if the job needs no more wide tensors or gains too little from them.
double search_narrow_noise(const compilation *start, const compilation *job);
