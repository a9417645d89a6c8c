// The file in which a package keeps its layers' real numbers, for `eval`.
#pragma once

#include "codegen/package/package.h"
#include "quant/accuracy/real_file.h"

#define PACKAGE_REALS "reals.bin"

bool stored_reals_write(staged_folder *out, const rt_graph *model, const layer_program *program);

// A package may lack the file, and the result's program is then NULL.
bool stored_reals_read(arena *pool, diag *log, const package *contents, real_numbers *result);
