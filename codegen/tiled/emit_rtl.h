// The rtl/ folder of a package, and the files that take it into a vendor's tools.
#pragma once

#include "codegen/boards/ports.h"
#include "codegen/target/target.h"

// Writes the Verilog, its file list and its IP-XACT into `folder`, which is created if need be. The
// bytes depend on `core` alone.
bool emit_rtl(arena *pool, diag *log, const core_config *core, const char *folder);

// Whether an image compiled for `core` runs on the Verilog of an earlier package. If not, says why.
bool rtl_accepts_images(arena *pool, diag *log, const char *package_folder,
                        const core_config *core);

// All that a package holds about hardware: rtl/ as above, target.yaml (which target_load_package
// reads) and integration/. `dram_bytes` sizes the device tree's buffer.
bool emit_hardware(arena *pool, diag *log, const target *where, const core_config *core,
                   int64_t dram_bytes, const char *package_folder);
