// What `sim` measured, as tables and as sim.json.
#pragma once

#include "base/text.h"
#include "sim/simulation.h"
#include "sim/stream/traffic.h"

typedef struct {
    const package *contents;
    simulation_totals totals; // over all samples
    int64_t sample_count;
    uint64_t *sample_cycles;
    int64_t stall_seed;                            // negative for none
    double seconds;                                // on the wall, with the builds left out
    size_t host_bytes_declared, host_bytes_needed; // by the driver, and by the samples
    bool host_nodes_differ;                        // as in simulation_result, for any sample
    stream_timing timing;                          // of a streaming core
} sim_summary;

void sim_report_print(text *out, const sim_summary *summary);
void sim_report_warn(diag *log, const sim_summary *summary); // of what would fail on a board
const char *sim_report_json(arena *pool, const sim_summary *summary);
