// The layer IR's verifier and printer.
#pragma once

#include "base/text.h"
#include "ir/layers/layer.h"

// NULL if the program's structure keeps the rules of ir/layers/layer.h; else the first rule that it
// breaks, and where. Numbers are not read.
const char *program_verify(arena *pool, const layer_program *program);

// One line for each transfer and layer; the same bytes on every run.
void program_print(text *out, const layer_program *program);
