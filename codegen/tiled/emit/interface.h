// What the compiler and the RTL must agree on.
#pragma once

#include "base/text.h"

// The text of o2r_interface.vh: registers, unit bits and the newest descriptor format, as Verilog
// macros.
void emit_interface_header(text *out);
