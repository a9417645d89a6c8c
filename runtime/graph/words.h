// The container of a package's binary files: little-endian 64-bit words, after a sealed header.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The header's words: magic, format, the file's length in bytes, the checksum of all that follows.
enum { RT_WORD_BYTES = 8, RT_SEAL_BYTES = 4 * RT_WORD_BYTES };

typedef enum { RT_SEAL_GOOD, RT_SEAL_DAMAGED, RT_SEAL_NEWER } rt_seal;

typedef struct {
    const uint8_t *bytes;
    size_t length;
} rt_block;

// A read past the end gives zeros and sets `failed`, as does a value out of range.
typedef struct {
    const uint8_t *next, *end;
    bool failed;
} rt_words;

// Bytes past the file's stated length are allowed, as in a flash partition, and are left out of
// `body`. `magic` has eight characters.
rt_seal rt_open_sealed(const void *bytes, size_t length, const char *magic, uint64_t newest_format,
                       rt_words *body, uint64_t *checksum);

// The format of a file that rt_open_sealed has found good.
int rt_sealed_format(const void *bytes);

uint64_t rt_next_word(rt_words *words);
int64_t rt_next_between(rt_words *words, int64_t low, int64_t high); // `low` after a failure
double rt_next_real(rt_words *words);                                // finite
// A length, then that many bytes, padded to a word.
rt_block rt_next_block(rt_words *words);

// Each addition is one to one, so a change to any single word always shows.
static inline uint64_t rt_checksum_add(uint64_t sum, uint64_t word) {
    sum = (sum ^ word) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return sum ^ sum >> 32;
}

// The next block, to be read as words.
static inline rt_words rt_next_part(rt_words *words) {
    rt_block block = rt_next_block(words);
    return (rt_words){block.bytes, block.bytes + block.length, words->failed};
}

uint64_t rt_checksum(const void *bytes, size_t length); // of whole words
