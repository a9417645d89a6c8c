// Lowers the steps of ir/lower/rewrite_rows.h, to one layer each.
#pragma once

#include "ir/lower/state.h"

void lower_row_step(lowering *work);
