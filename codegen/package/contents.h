// A package in memory: what the writer is given, and what the reader gives back.
#pragma once

#include "codegen/package/custom.h"
#include "codegen/package/plan.h"
#include "codegen/target/target.h"
#include "ir/layers/interval.h"
#include "ir/layers/layer.h"
#include "runtime/driver/custom.h"
#include "runtime/driver/image.h"

// What a simulation must know of the core beside the image, whichever back end made it.
typedef struct {
    int burst_beats; // the longest burst that its bus port may make
    int multipliers; // MACs a clock, against which utilization is measured
} package_core;

typedef struct {
    const char *name; // passes package_name_is_valid
    bool calibrated;  // false if the scales came from noise
    const rt_graph *graph;
    const layer_program *program;
    const rt_preprocessing *preprocessing; // one for each input; NULL to write the defaults
    // For each input, if known: a magnitude that nine calibration samples in ten reached.
    const double *usual_peaks;
    int usual_peak_count;
    const interval *port_ranges; // for writing, or NULL: of the inputs, then the outputs
    custom_code custom;
    target where;
    const stream_interface *streams; // of a streaming core; else NULL

    // Set by package_read alone.
    package_core core;
    const char *folder;
    const char *weights_checksum;
    rt_image image;
    file_bytes image_file;
} package;

// What only writing needs.
typedef struct {
    const hardware_plan *plan;
    // One sample: the self-test's known input, which also sizes the driver's host memory.
    const rt_tensor *known_inputs;
    const rt_custom_function *functions; // from custom_code_load; or NULL
    // If not NULL, receives the integer model's outputs for that sample, with data in the pool.
    rt_tensor *known_outputs;
} package_parts;

// Whether the input is one picture, so that the driver takes camera frames for it.
bool package_takes_frames(const package *contents, int input);

// Reads a stored host graph into the pool. NULL, with `error` set, if it is damaged.
rt_graph *package_graph(arena *pool, const void *bytes, size_t length, rt_error *error);
