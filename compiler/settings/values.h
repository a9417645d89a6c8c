// Values as users write them, in flags and in config files alike.
#pragma once

#include "base/files.h"
#include "runtime/graph/tensor.h"

extern const char *const precision_names[]; // ended by NULL

// For an index into precision_names, or 0 for -1.
int precision_bits(int index);

// "1x3x224x224", "1,3,224,224" or "scalar". "?" is RT_UNKNOWN, where that is allowed. Returns NULL,
// or what is wrong.
const char *parse_shape(const char *word, bool allow_unknown, rt_tensor *shape);

// "1,1,2.5" or "[1, 1, 2.5]", as a tensor of rank 1. False if it is anything else.
bool parse_numbers(arena *pool, const char *word, rt_tensor *numbers);

const char *join_words(arena *pool, name_list words, const char *separator);
