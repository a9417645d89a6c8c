// The top module, which gives o2r_core its parameters.
#pragma once

#include "base/diag.h"
#include "base/text.h"
#include "codegen/target/core.h"

void print_top(text *out, const core_config *core);

// Whether a package's Verilog is of this core. If not, says why.
bool check_package_top(diag *log, const char *package_folder, const core_config *core);
