// The Verilog of a streaming core: its top module, its memories and adders, and the library.
#pragma once

#include "codegen/package/streams.h"
#include "codegen/stream/model/design.h"

// `streams` has the ports' names and signs, and a summary of each stage.
bool emit_stream_rtl(arena *pool, diag *log, const stream_design *design,
                     const stream_interface *streams, const char *folder);
