// The two kinds of design that a serial port may lead to. Each is checked against the integer
// model.
#pragma once

#include "compiler/verbs/board/link.h"
#include "ir/layers/evaluate/integer_model.h"

typedef struct {
    board_link link;
    const package *contents;
    network net;
    rt_state state;   // the integer model's
    bool was_rounded; // a result differed, as another C library's functions may make it
} board_client;

typedef struct {
    arena *pool; // for the outputs
    const char *label;
    const rt_tensor *inputs;
    const clip_tally *clips;
    rt_tensor *outputs;
    uint64_t cycles; // of a tiled core
} board_sample;

// Loads the firmware, unless the path is NULL, and runs the self-test.
bool firmware_prepare(board_client *client, const char *firmware_path);
bool firmware_run(board_client *client, board_sample *sample);

bool bridge_prepare(board_client *client); // runs the package's known sample
bool bridge_run(board_client *client, board_sample *sample);
