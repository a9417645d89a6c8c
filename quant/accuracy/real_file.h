// The `real` numbers of a program's layers, as a file beside that of its integers. They say what
// each stored layer stands for, so they stay true however a later release would lower the model.
#pragma once

#include "base/diag.h"
#include "base/text.h"
#include "ir/layers/layer.h"
#include "quant/accuracy/fingerprint.h"

typedef struct {
    const layer_program *program; // with both `real` and `fixed` numbers
    fingerprint model;            // of the model that it was lowered from
} real_numbers;

// Writes the file to the empty `out`, the same bytes every time.
void real_file_write(const real_numbers *numbers, text *out);

// `integers` must be the program that the file was written for, as program_read gives it. The
// result borrows from it, and nothing from `bytes`. `path` is for messages.
bool real_file_read(arena *pool, diag *log, const char *path, const void *bytes, size_t length,
                    const layer_program *integers, real_numbers *result);
