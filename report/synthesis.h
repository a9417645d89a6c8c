// What `synth` measured, as a table or as JSON.
#pragma once

#include "codegen/boards/synthesis.h"

typedef struct {
    target where;
    resources estimated;
    synthesis_result measured;
} measured_core;

void synthesis_report_print(text *out, const measured_core *core);
void synthesis_report_print_json(text *out, const measured_core *core);

// Fails if the core does not fit its device, and warns if it misses its clock.
bool synthesis_report_check(diag *log, const measured_core *core);
