// The 32-bit hash behind SIGNATURE. Released cores hold its results, so it never changes.
#pragma once

#include <stdint.h>

static const uint32_t HASH_START = 2166136261U;

static inline uint32_t hash_add(uint32_t hash, uint32_t word) {
    hash = (hash ^ word) * 16777619U;
    return hash ^ hash >> 15;
}
