// Runs the integer model on the known input. That gives the file that runtime/driver/known_answer.c
// reads, and shows how much host memory the driver needs.
#pragma once

#include "base/text.h"
#include "codegen/package/contents.h"

// What the integer model made of the known input, as the parts of runtime/driver/known_answer.h.
typedef struct {
    text inputs, outputs, passes;
    int64_t host_bytes;
} known_answer;

// `stored` is the host graph's file. The parts go in `pool`, and known outputs in `results`.
bool answer_record(arena *pool, arena *results, diag *log, const package *contents,
                   const package_parts *parts, const text *stored, known_answer *answer);
void answer_write(text *out, const known_answer *answer, uint64_t image_checksum);
