// From the partial shape in a target file to a legal core.
#pragma once

#include "base/diag.h"
#include "codegen/target/core.h"

// Fills the zero fields of a target's shape, and converts its 16-bit sizes to this precision.
// `shape->paired` allows pairing; the result pairs only if it can.
core_config core_from_shape(const core_config *shape, int activation_bits, unsigned units);

// Whether today's Verilog can be built in this shape. Reports every limit of hw/core.def that the
// core breaks, each after `source` and a colon.
bool core_check(diag *log, const char *source, const core_config *core);
