#pragma once

#include <time.h>

// Since an arbitrary moment, so only differences mean anything.
static inline double wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
