// Runs other programs from an argument vector, which no shell reads. A program, and all that it
// starts, ends when this process does, in whatever way.
#pragma once

#include "base/arena.h"
#include "base/diag.h"

#include <sys/types.h>

typedef struct {
    const char *const *arguments; // ended by NULL; the first is looked up in PATH
    const char *folder;           // the working directory, or NULL for ours
    const char *install_hint;     // shown if it is missing, such as "sudo apt install verilator"

    // Results.
    const char *output; // standard output and standard error, as they came
    size_t output_length;
    int status; // the exit status, or 128 plus the signal that ended it

    pid_t id, warden;
    int lifeline;
    FILE *capture;
} process;

// False, with a message, only if the program could not be run: the caller judges `status`.
bool process_run(arena *pool, diag *log, process *child);

// Also fails unless the status is 0, and then shows the end of the output.
bool process_check(arena *pool, diag *log, process *child);

// The two halves of process_run, for running several programs at once.
bool process_start(diag *log, process *child);
bool process_wait(arena *pool, diag *log, process *child);
