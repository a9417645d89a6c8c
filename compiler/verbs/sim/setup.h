// What every kind of simulation starts from: a package's builds, and a sample's seeds.
#pragma once

#include "compiler/compiler.h"

typedef struct {
    const shim_calls *first_shim; // for the first sample, which alone may be traced
    const shim_calls *shim;       // for the others
    built_driver driver;
    const rt_custom_function *functions;
} sim_builds;

int sim_job_count(const sim_conditions *conditions);

bool sim_build(const compiler_context *context, const package *contents,
               const sim_conditions *conditions, int64_t sample_count, sim_builds *result);

// Each sample gets a core of its own, just powered up, so results do not depend on the jobs.
harness_options sim_options(const sim_conditions *conditions, int64_t sample);
