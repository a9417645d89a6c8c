// Runs the samples through the lowered layers in real numbers, and records what the buffers hold.
#pragma once

#include "quant/quantizer.h"

// Each is one pass over the samples.
bool measure_ranges(quantizer *q, const sample_source *samples);
bool measure_distributions(quantizer *q, const sample_source *samples); // of the stored values

// Widens the ranges that measure_ranges found: see quant/lookups.h.
bool measure_rare_rows(quantizer *q, const sample_source *samples);

// Needs no samples.
bool measure_constants(quantizer *q);

// After measure_ranges.
void find_outlier(const quantizer *q, quantize_result *result);
