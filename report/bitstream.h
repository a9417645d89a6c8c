// What `bitstream` made, and what to do with it.
#pragma once

#include "codegen/bitstream/flow.h"
#include "report/synthesis.h"

typedef struct {
    measured_core design; // the whole of it; the estimate is of the core alone
    bitstream_goal goal;
    const char *package_folder, *output;
    const char *loader_board; // as openFPGALoader names it; NULL for a Zynq
    bool is_built;            // it fits its device, and meets its timing
    double seconds;
} built_bitstream;

void bitstream_report_print(text *out, const built_bitstream *built);

// Says why a design was not built.
bool bitstream_report_check(diag *log, arena *pool, const built_bitstream *built);
