// The integer IR as a file. It holds the structure and the `fixed` numbers, and no `real` ones.
#pragma once

#include "base/diag.h"
#include "base/text.h"
#include "ir/layers/layer.h"
#include "runtime/graph/graph.h"

// Writes the file to the empty `out`, the same bytes every time.
void program_write(const layer_program *program, text *out);

// Checks everything that the integer model relies on, the fit to `graph`'s segment nodes included.
// The result borrows nothing from `bytes`. `path` is for messages. NULL after an error.
layer_program *program_read(arena *pool, diag *log, const char *path, const void *bytes,
                            size_t length, const rt_graph *graph);
