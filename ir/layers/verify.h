// The layer IR's verifier.
#pragma once

#include "base/arena.h"
#include "ir/layers/layer.h"

// NULL if the program's structure keeps the rules of ir/layers/layer.h; else the first rule that it
// breaks, and where. Numbers are not read.
const char *program_verify(arena *pool, const layer_program *program);
