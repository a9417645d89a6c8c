// Gives layers that have one function the same table. A core holds few tables at once, and a
// recurrence would otherwise load its gates' again at every step.
#pragma once

#include "quant/quantizer.h"

// Call it once ranges have been measured.
void share_tables(quantizer *q);
