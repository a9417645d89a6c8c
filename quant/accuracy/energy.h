// Signal and noise, added up value by value.
#pragma once

#include "ir/layers/interval.h"

#include <math.h>

#define EXACT_DB 200.0 // stands for no error at all

// Sums of squares.
typedef struct {
    double signal, noise;
} energy;

static inline double decibels(energy sums) {
    if (sums.noise == 0)
        return EXACT_DB;
    double ratio = 10 * log10(sums.signal / sums.noise);
    return isnan(ratio) ? -EXACT_DB : interval_clamp(interval_around_zero(EXACT_DB), ratio);
}

static inline void add_pair(energy *sums, double wanted, double got) {
    sums->signal += wanted * wanted;
    sums->noise += (wanted - got) * (wanted - got);
}
