// The right answers for a set of samples.
#pragma once

#include "base/files.h"
#include "runtime/graph/tensor.h"

// From an array file, or from text that lists class numbers.
bool labels_read(arena *pool, diag *log, const char *path, rt_tensor *labels);
