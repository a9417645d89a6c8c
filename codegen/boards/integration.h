// The text of each file that takes a core into a vendor's tools or an operating system.
#pragma once

#include "base/files.h"
#include "codegen/boards/ports.h"
#include "codegen/target/target.h"

#define LITEX_COMPONENT "onnx2rtl_litex.py"

// IEEE 1685-2009, the edition that Vivado reads. It lies beside the Verilog files.
void print_ipxact(text *out, const core_config *core, name_list verilog_files);
void print_stream_ipxact(text *out, stream_buses buses, name_list verilog_files);

void print_clock_constraint(text *out, const target *where); // XDC, LPF or PCF
// For a Xilinx family. A tiled core has no streams.
void print_vivado_script(text *out, const target *where, const core_config *core,
                         stream_buses streams);
void print_device_tree(text *out, const target *where, const core_config *core,
                       int64_t dram_bytes); // for a target with a processor

// A copy of an ASCII name.
const char *upper_case(arena *pool, const char *name);
