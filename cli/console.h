// What commands print: their reports on standard output, and progress on a terminal.
#pragma once

#include "cli/command.h"
#include "compiler/compiler.h"

typedef struct {
    const invocation *call;
    const char *activity; // such as "simulating"
    double started_at, shown_at;
} console;

// A context whose callbacks print. Progress is a line with the share done and the time left; it
// shows nothing at first, or if standard error is no terminal.
compiler_context console_context(console *screen);
void console_clear_progress(const console *screen);

// Flushes, so that the text comes before any later message on standard error.
void console_print(const text *out);
void console_print_outputs(arena *pool, const written_outputs *outputs);
