// Requests and replies over a board's serial port.
#pragma once

#include "base/diag.h"
#include "base/text.h"
#include "compiler/compiler.h"
#include "runtime/serial/frames.h"
#include "runtime/serial/protocol.h"

typedef struct {
    const compiler_context *context; // which is shown the board's lines of text
    const char *port;
    double patience_seconds; // with any one silence

    int descriptor;
    int failure; // the errno with which the port last failed, or 0
    frame_line line;
    text outgoing;
    uint8_t incoming[4096];
    size_t next, end; // within `incoming`
    uint8_t *reply;
    size_t reply_room;
} board_link;

// Set the first three fields. End with link_close if this succeeds.
bool link_open(board_link *link, size_t longest_reply);
void link_close(board_link *link);

// The reply lasts until the next request, and is aligned for any type.
bool link_ask(board_link *link, uint8_t kind, rt_block request, rt_block *reply);

typedef struct {
    int role; // such as SERIAL_IS_LOADER
    uint64_t model;
} board_identity;

// Passes over whatever an earlier client left unread.
bool link_identify(board_link *link, board_identity *identity);
