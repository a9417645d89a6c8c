// LSTM, GRU and RNN, as a few layers for each step.
#pragma once

#include "ir/lower/state.h"

void lower_recurrent(lowering *work);
