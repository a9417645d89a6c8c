// The layer IR as text.
#pragma once

#include "base/text.h"
#include "ir/layers/layer.h"

// One line for each transfer and layer; the same bytes on every run.
void program_print(text *out, const layer_program *program);
