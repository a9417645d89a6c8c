// Fits the layers to a core, and writes the package.
#include "codegen/backends.h"
#include "compiler/stages/compilation.h"
#include "quant/noise.h"

bool stage_schedule(compilation *job) {
    if (!backend_of(&job->where)
             ->plan(job->pool, job->log, &job->where, job->parts.program, &job->core, &job->plan))
        return false;
    if (job->where.package_folder)
        target_warn_of_built_core(job->log, &job->where);
    warn_if_over_target(job->log, &job->where, &job->core, package_device_bytes(&job->plan));
    return true;
}

bool compilation_write(compilation *job, staged_folder *out) {
    package contents = {.name = job->settings.name,
                        .calibrated = job->scales != SCALES_FROM_NOISE,
                        .graph = job->parts.host,
                        .program = job->parts.program,
                        .preprocessing = job->preprocessing,
                        .custom = job->settings.custom,
                        .where = job->where};
    sample_source samples =
        job->samples ? samples_as_source(job->samples) : noise_samples(job->pool, job->parts.host);
    package_parts parts = {.plan = &job->plan,
                           .known_inputs = samples.read(samples.state, 0),
                           .functions = job->functions};
    return parts.known_inputs && package_write(out, &contents, &parts) &&
           emit_hardware(job->pool, job->log, &job->where, &job->core,
                         package_device_bytes(&job->plan), out->path) &&
           settings_write(out, &job->settings, job->model);
}
