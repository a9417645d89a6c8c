#pragma once

#include "compiler/verbs/board/client.h"

// Sets the sample's outputs to the integer model's. `observer` has no clips of its own.
bool run_integer_model(board_client *client, board_sample *sample, layer_observer observer);
