// How far each channel of a buffer must reach.
//
// A few samples say little of one channel: it may have been quiet by chance, and would then clip.
// So the weights decide how the channels compare, and the samples only fix one common factor.
#pragma once

#include "quant/quantizer.h"

typedef struct {
    double centre; // 0 unless the channel lies far from zero
    double seen;   // the farthest that a sample took it from there
    // How far it would go if its layer drove it as hard as it drove any channel.
    double natural;
    // How far it could go before it swayed a reader more than any channel did. A finer scale than
    // this needs would gain that reader little.
    double allowed;
} channel_reach;

// After measure_ranges. An array for each buffer, of its period, or of one item if that is 0.
channel_reach **find_reaches(const quantizer *q);
