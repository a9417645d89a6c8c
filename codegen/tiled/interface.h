// What the compiler and the RTL must agree on.
#pragma once

#include "base/text.h"
#include "codegen/target/core.h"

// The text of o2r_interface.vh: registers, descriptor fields and unit bits as Verilog macros.
void emit_interface_header(text *out);

// Covers everything that an image depends on, except the optional units.
uint32_t core_signature(const core_config *core);
