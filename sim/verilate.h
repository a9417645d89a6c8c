// Turns a folder of Verilog into a simulation, through the build cache.
#pragma once

#include "base/arena.h"
#include "base/diag.h"
#include "sim/ship/pins.h"

typedef struct {
    const char *folder;            // its .v, .vh, .sv, .svh and .f files make the cache's key
    const char *file_list;         // within the folder; NULL to take every .v file there
    const char *top;               // a module with the ports of o2r_core
    const char *const *parameters; // for the top, such as "BUS_BITS=64", ended by NULL; or NULL
    bool trace;                    // a separate, slower build
    int job_count;                 // compilers to run at once; 0 means 1
    // For a streaming core: a module called `top` that holds it, in place of one in the folder.
    const char *bench;
} rtl_source;

// NULL on failure.
const shim_calls *verilate(arena *pool, diag *log, const rtl_source *source);
const stream_shim_calls *verilate_bench(arena *pool, diag *log, const rtl_source *source);
