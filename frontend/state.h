// --state: the outputs that are the next sample's inputs.
#pragma once

#include "base/diag.h"
#include "frontend/inputs.h"
#include "ir/graph/model.h"

bool is_state_input(const frontend_options *options, const char *name);

// Before the import, so that a wrong name is not taken for an input that lacks samples.
bool check_state_inputs(arena *pool, diag *log, const frontend_options *options,
                        const input_list *inputs);

// Joins each such output to its input, and takes both from the model's ports.
bool connect_states(arena *pool, diag *log, const frontend_options *options, ir_model *model);
