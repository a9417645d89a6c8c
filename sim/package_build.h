// Builds a package's own RTL and its own driver for this machine, through the build cache.
//
// This is all that the simulator assumes of a package, and every release keeps to it: rtl/files.f
// and the top module's ports; driver/NAME.c, which with driver/runtime/ and driver/custom/ defines
// NAME_driver; and that driver/symbols.h does nothing but rename.
#pragma once

#include "codegen/package/package.h"
#include "sim/ship/pins.h"

// NULL on failure.
const shim_calls *package_build_core(arena *pool, diag *log, const package *contents, bool trace,
                                     int job_count);

typedef struct {
    const o2r_driver *calls;
    o2r_clipping (*clipping)(const void *model); // NULL for a driver from before NAME_clipping
} built_driver;

bool package_build_driver(arena *pool, diag *log, const package *contents, built_driver *result);
