// What to do about the worst layers of a package. Only what has been tried and has helped is
// offered.
#pragma once

#include "ir/graph/model.h"
#include "report/evaluation.h"

// Fills in the evaluation's worst layers, from its errors.
void advise_on_layers(const network *net, const ir_model *model, const sample_source *samples,
                      evaluation *result);
