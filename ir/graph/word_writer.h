// Writes the files that runtime/graph/words.h reads.
#pragma once

#include "base/text.h"

#include <stdint.h>

void words_begin(text *out, const char *magic, uint64_t format, size_t expected_bytes);
void words_put(text *out, int64_t word);
void words_put_real(text *out, double value);
void words_put_block(text *out, const void *bytes, size_t length);
uint64_t words_seal(text *out); // gives the checksum
