#include "ir/graph/word_writer.h"

#include "runtime/graph/words.h"

#include <string.h>

static void store_word(char *bytes, uint64_t word) {
    for (int i = 0; i < RT_WORD_BYTES; i++)
        bytes[i] = (char)(word >> 8 * i);
}

void words_put(text *out, int64_t word) {
    char bytes[RT_WORD_BYTES];
    store_word(bytes, (uint64_t)word);
    text_append(out, bytes, sizeof bytes);
}

void words_put_real(text *out, double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    words_put(out, bits);
}

void words_put_block(text *out, const void *bytes, size_t length) {
    words_put(out, (int64_t)length);
    if (length > 0)
        text_append(out, bytes, length);
    text_append(out, (char[RT_WORD_BYTES]){0}, -length % RT_WORD_BYTES);
}

// Room is made once, since weights can fill much of the machine's memory.
void words_begin(text *out, const char *magic, uint64_t format, size_t expected_bytes) {
    out->capacity = expected_bytes + 4096;
    out->bytes = arena_alloc(out->pool, out->capacity, 1);
    text_append(out, magic, RT_WORD_BYTES);
    words_put(out, (int64_t)format);
    words_put(out, 0);
    words_put(out, 0);
}

uint64_t words_seal(text *out) {
    uint64_t checksum = rt_checksum(out->bytes + RT_SEAL_BYTES, out->length - RT_SEAL_BYTES);
    store_word(out->bytes + 2 * RT_WORD_BYTES, out->length);
    store_word(out->bytes + 3 * RT_WORD_BYTES, checksum);
    return checksum;
}
