// What `sim` measured, as tables on standard output and as sim.json.
#pragma once

#include "sim/simulation.h"

typedef struct {
    const package *contents;
    simulation_totals totals; // over all samples
    int64_t sample_count;
    uint64_t *sample_cycles;
    int64_t stall_seed; // negative for none
    double seconds;     // on the wall, with the builds left out
} sim_summary;

void sim_report_print(arena *pool, const sim_summary *summary);
const char *sim_report_json(arena *pool, const sim_summary *summary);
