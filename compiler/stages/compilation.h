// The stages from a model file to a package. Each verb runs those that it needs, so that all of
// them make the same decisions.
#pragma once

#include "compiler/settings/settings.h"
#include "ir/lower/partition.h"
#include "quant/accuracy/analysis.h"
#include "samples/samples.h"

typedef enum {
    FOR_CALIBRATION, // there may be none
    FOR_RUNNING,     // every input needs one
    FOR_SHAPES,      // opened only if the model has symbolic sizes
} sample_purpose;

// Fill in the first group, leave the rest zero, and end with compilation_close.
typedef struct {
    arena *pool;
    diag *log;
    const char *model_path;
    settings settings;
    sample_purpose samples_are_for;

    target where;    // stage_target
    onnx_file *file; // stage_import, unless it is already set
    rt_preprocessing *preprocessing;
    sample_set *samples; // NULL if there are none
    ir_model *model;
    const node_repair *repairs; // one for each origin, or NULL; for the next three stages
    const char *repair_summary;
    double narrow_noise; // likewise, as in quant/request.h; stage_partition may give it a default
    int64_t left_out;    // 1 + a calibration sample that they are to skip, or 0
    partition parts;     // stage_partition
    rt_custom_function *functions; // stage_custom
    scale_origin scales;           // stage_quantize
    int64_t outlier;               // 1 + a sample that alone sets the ranges, or 0
    const interval *port_ranges;   // likewise; NULL if the model gave all its scales
    int unreached_nodes;           // which it moved to the host
    error_analysis *analysis;      // stage_analyse; NULL if there are no samples
    name_list warnings;            // those of the last two that belong in the report
    core_config core;              // stage_target; stage_schedule makes it the one for this model
    hardware_plan plan;            // stage_schedule
} compilation;

bool stage_target(compilation *job);
bool stage_import(compilation *job);
bool stage_partition(compilation *job);
bool stage_accept(compilation *job); // refuses, before calibration, what the back end cannot build
bool stage_custom(compilation *job);
bool stage_quantize(compilation *job);
bool stage_analyse(compilation *job);
bool stage_schedule(compilation *job);

// Whether the core has 8 bits, and can keep some tensors at 16.
bool compilation_may_widen(const compilation *job);

// To the log, and to the report.
void compilation_warn(compilation *job, const char *message);

// The calibration samples, of which there must be some, but for the one left out.
sample_source compilation_samples(compilation *job);

// Writes the package, but for its reports. The caller commits the folder.
bool compilation_write(compilation *job, staged_folder *out);

void compilation_close(compilation *job);
