// Reads a stored graph. ir/graph/writer.h writes one.
//
// Numbers are little-endian. `align` is zeros up to a multiple of 8 bytes from the start.
//   file      = "O2RGRAPH" u32(version) graph
//   graph     = u32(count) value...  numbers(inputs) numbers(outputs)  u32(count) node...
//   value     = text(name) shape u32(1 if constant) [align data]
//   node      = u32(op) text(name) numbers(inputs) numbers(outputs)  attribute... u32(0)
//               u32(count) graph...  u32(count) shape...
//   attribute = u32(number), then by kind: nothing for a flag, i64, f64, text, or for a list
//               u32(count) align and that many i64 or f64. Those at their default are left out.
//   shape     = u32(type) i32(rank) i64...
//   numbers   = u32(count) align i32...
//   text      = u32(length) bytes NUL
#pragma once

#include "runtime/graph/graph.h"
#include "runtime/graph/memory.h"

#define RT_GRAPH_MAGIC "O2RGRAPH"
enum { RT_GRAPH_VERSION = 1 };

// Checks everything, and gives a well-formed graph. Names and constants point into `bytes`, which
// must be aligned to 8 and outlive the graph. The rest is one block from the allocator, whose
// address is the result; NULL is a failure, with RT_ERROR_FORMAT or RT_ERROR_MEMORY.
rt_graph *rt_graph_read(const void *bytes, size_t length, const rt_allocator *allocator,
                        rt_error *error);

// The size of that block on this machine (no more on a 32-bit one), or 0 for a damaged file.
size_t rt_graph_memory_bytes(const void *bytes, size_t length);
