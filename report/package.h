// What a compilation reports: report.json, report.html and the summary on the terminal.
#pragma once

#include "codegen/package/package.h"
#include "ir/lower/partition.h"
#include "quant/accuracy/analysis.h"
#include "quant/quantize.h"
#include "report/format/table.h"

enum { REPORT_FORMAT = 1 };

typedef struct {
    arena *pool;
    const char *name;
    const ir_model *model;
    partition parts;
    scale_origin scales;
    int64_t calibration_samples;
    int unreached_nodes;            // moved to the host, since no sample gave them values
    const error_analysis *analysis; // NULL if there were no samples
    name_list warnings;             // about accuracy
    const node_repair *repairs;     // one for each origin, or NULL
    const char *repair_summary;     // what they changed and cost, or NULL
    target where;
    core_config core;
    hardware_plan plan;
} compiled_model;

bool report_write(const compiled_model *job, staged_folder *out);
void report_print_summary(text *out, const compiled_model *job, const char *folder);

static inline double estimated_milliseconds(const compiled_model *job) {
    return (double)job->plan.estimated_cycles / job->where.clock_mhz / 1e3;
}
