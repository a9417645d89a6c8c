// What the fuzz targets share. Each defines fuzz_one, and runs in a scratch folder.
#pragma once

#include "ir/layers/evaluate/network.h"

// `bytes` is an aligned copy that may be changed. Returning false without having reported an error
// is a finding.
bool fuzz_one(arena *pool, diag *log, unsigned char *bytes, size_t length);

void fuzz_write(const char *path, const void *bytes, size_t length);

// Runs on small numbers, if the inputs are small, until a budget of memory requests is spent. A
// network without a program runs in floating point.
void fuzz_run(arena *pool, const network *net);
