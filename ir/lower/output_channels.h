// A convolution's output channels can lie in any order, if its constants follow them.
#pragma once

#include "ir/lower/draft.h"

// Whether the current node's input is a tensor whose channels have only been shuffled. If so,
// `input` reads them as they lie, and `shuffle` gives each one's position among them.
bool find_shuffle(lowering *work, operand *input, layout *shuffle);

// Leaves the result of a closed depthwise draft shuffled like its input, for later weights to undo.
// Where a second operand or a concatenation fixes the order, copies the input instead and fails.
bool pass_shuffle_on(lowering *work, draft *next, const layout *shuffle);
void shuffle_constants(arena *pool, ir_layer *layer, const layout *shuffle);

// Makes one layer of the last two, which are phases of one transposed convolution, if they read the
// same windows and the later one's results lie right after the other's.
void join_last_layers(lowering *work);
