// Quantizes a model, mends it if the samples show too much error, and tells of what is left.
#pragma once

#include "compiler/stages/compilation.h"

// In place of stage_quantize and stage_analyse. It may partition the model again.
bool quantize_accurately(compilation *job);
