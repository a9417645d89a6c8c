// What a compilation reports: report.json, report.html and the summary on the terminal.
#pragma once

#include "compiler/stages/compilation.h"
#include "report/table.h"

enum { REPORT_FORMAT = 1 };

bool report_write(const compilation *job, staged_folder *out);
void report_print_summary(const compilation *job, const char *folder);

static inline double estimated_milliseconds(const compilation *job) {
    return (double)job->plan.estimated_cycles / job->where.clock_mhz / 1e3;
}
