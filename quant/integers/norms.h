// Gives a layer that normalizes its integers, as ir/layers/norm.h defines them.
#pragma once

#include "quant/integers/plan.h"

// False after an error.
bool fit_norm(layer_plan *plan);
