// Prints for the library: reports on standard output, and messages and progress on standard error.
#pragma once

#include "base/diag.h"
#include "compiler/libonnx2rtl.h"

typedef struct {
    diag *log;
    double started_at, shown_at;
    bool shows_progress; // at this moment
} console;

// Progress is a line with the share done and the time left. It shows nothing at first, or if
// standard error is no terminal.
onnx2rtl_callbacks console_callbacks(console *screen);
void console_clear_progress(console *screen);
