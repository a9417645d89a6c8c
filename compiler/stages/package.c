// Fits the layers to a core, and writes the package.
#include "codegen/tiled/emit_rtl.h"
#include "codegen/tiled/schedule.h"
#include "compiler/stages/compilation.h"
#include "quant/noise.h"

bool stage_schedule(compilation *job) {
    const layer_program *program = job->parts.program;
    int bits = job->settings.quantize.activation_bits;
    if (!target_choose_core(job->log, &job->where, bits, program, &job->core) ||
        !schedule_program(job->pool, job->log, program, &job->core, &job->plan))
        return false;
    target_warn_if_over(job->log, &job->where, &job->core, package_device_bytes(&job->plan));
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
