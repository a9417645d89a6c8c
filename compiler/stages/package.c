// Fits the layers to a core, and writes the package.
#include "codegen/backends.h"
#include "compiler/stages/compilation.h"
#include "quant/noise.h"

// Until here, a segment whose rows are known only at run time has counted as one row and one start.
static void count_rows_seen(compilation *job) {
    const layer_program *program = job->parts.program;
    for (int i = 0; i < job->model->origin_count; i++) {
        int segment = job->parts.placements[i].segment;
        if (segment == NO_SEGMENT || program->segments[segment].rows_seen == 0)
            continue;
        int64_t more = job->model->origins[i].macs * (program->segments[segment].rows_seen - 1);
        job->model->origins[i].macs += more;
        job->parts.macs += more;
        job->parts.accelerated_macs += more;
        job->parts.further_row_macs += more;
    }
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        for (int i = segment->first_layer; i < segment->first_layer + segment->layer_count; i++)
            job->plan.estimated_cycles +=
                job->plan.layers[i].estimated_cycles * (segment_starts(segment) - 1);
    }
}

bool stage_schedule(compilation *job) {
    if (!backend_of(&job->where)
             ->plan(job->pool, job->log, &job->where, job->parts.program, &job->core, &job->plan))
        return false;
    count_rows_seen(job);
    partition *parts = &job->parts;
    if (job->plan.streams)
        return true;
    parts->on_host = measure_host_work(parts->host, parts->program, job->core.activation_bits);
    parts->host_dominates = host_work_dominates(&parts->on_host, job->plan.estimated_cycles);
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
                        .port_ranges = job->port_ranges,
                        .custom = job->settings.custom,
                        .where = job->where};
    contents.usual_peak_count = job->samples ? contents.graph->input_count : 0;
    double *peaks = ARENA_NEW(job->pool, double, contents.usual_peak_count);
    for (int i = 0; i < contents.usual_peak_count; i++)
        peaks[i] = samples_peak(job->samples, i, 0.1);
    contents.usual_peaks = peaks;
    sample_source samples =
        job->samples ? samples_as_source(job->samples) : noise_samples(job->pool, job->parts.host);
    package_parts parts = {.plan = &job->plan,
                           .known_inputs = samples.read(samples.state, 0),
                           .functions = job->functions};
    return parts.known_inputs && package_write(out, &contents, &parts) &&
           emit_hardware(job->pool, job->log, &job->where, &job->core, &job->plan,
                         package_device_bytes(&job->plan), out->path) &&
           settings_write(out, &job->settings, job->model);
}
