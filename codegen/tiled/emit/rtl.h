// The rtl/ folder of a package.
#pragma once

#include "base/diag.h"
#include "codegen/boards/ports.h"

// Writes the Verilog, its file list and its IP-XACT into `folder`, which is created if need be. The
// bytes depend on `core` alone, which has the newest descriptor format.
bool emit_rtl(arena *pool, diag *log, const core_config *core, const char *folder);
