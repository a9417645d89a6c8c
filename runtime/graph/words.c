#include "runtime/graph/words.h"

#include <math.h>
#include <string.h>

static inline uint64_t word_at(const uint8_t *b) {
    return (uint64_t)b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
           (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 |
           (uint64_t)b[7] << 56;
}

uint64_t rt_checksum(const void *bytes, size_t length) {
    uint64_t sum = 0;
    for (size_t at = 0; at + RT_WORD_BYTES <= length; at += RT_WORD_BYTES)
        sum = rt_checksum_add(sum, word_at((const uint8_t *)bytes + at));
    return sum;
}

rt_seal rt_open_sealed(const void *bytes, size_t length, const char *magic, uint64_t newest_format,
                       rt_words *body, uint64_t *checksum) {
    const uint8_t *start = bytes;
    if (length < RT_SEAL_BYTES || memcmp(start, magic, RT_WORD_BYTES) != 0)
        return RT_SEAL_DAMAGED;
    *body = (rt_words){.next = start + RT_WORD_BYTES, .end = start + length};
    uint64_t format = rt_next_word(body), stated = rt_next_word(body);
    *checksum = rt_next_word(body);
    if (format > newest_format)
        return RT_SEAL_NEWER;
    if (format == 0 || stated < RT_SEAL_BYTES || stated > length || stated % RT_WORD_BYTES != 0 ||
        rt_checksum(body->next, (size_t)stated - RT_SEAL_BYTES) != *checksum)
        return RT_SEAL_DAMAGED;
    body->end = start + stated;
    return RT_SEAL_GOOD;
}

int rt_sealed_format(const void *bytes) {
    return (int)word_at((const uint8_t *)bytes + RT_WORD_BYTES);
}

uint64_t rt_next_word(rt_words *words) {
    words->failed |= words->end - words->next < RT_WORD_BYTES;
    if (words->failed)
        return 0;
    words->next += RT_WORD_BYTES;
    return word_at(words->next - RT_WORD_BYTES);
}

int64_t rt_next_between(rt_words *words, int64_t low, int64_t high) {
    int64_t value = (int64_t)rt_next_word(words);
    words->failed |= value < low || value > high;
    return words->failed ? low : value;
}

double rt_next_real(rt_words *words) {
    uint64_t bits = rt_next_word(words);
    double value;
    memcpy(&value, &bits, sizeof value);
    words->failed |= !isfinite(value);
    return words->failed ? 0 : value;
}

rt_block rt_next_block(rt_words *words) {
    uint64_t length = rt_next_word(words);
    words->failed |= length > (size_t)(words->end - words->next) / RT_WORD_BYTES * RT_WORD_BYTES;
    rt_block block = {words->next, words->failed ? 0 : (size_t)length};
    words->next += (block.length + RT_WORD_BYTES - 1) / RT_WORD_BYTES * RT_WORD_BYTES;
    return block;
}
