// The few lines that `compile` prints.
#include "codegen/backends.h"
#include "report/package.h"
#include "report/placement.h"
#include "report/state.h"

static void add_placement(table *lines, const compiled_model *job) {
    enum { NAMED_OPERATORS = 6 };
    arena *pool = job->pool;
    placement_summary summary = placement_summarise(pool, job->model, &job->parts);
    table_row(lines, "nodes", placement_counts_text(pool, &summary.total));
    text host = {.pool = pool};
    int kinds = 0;
    for (int i = 0; i < summary.operator_count; i++)
        if (summary.operators[i].placed[PLACEMENT_HOST] && kinds++ < NAMED_OPERATORS)
            text_print(&host, "%s%s", host.length ? ", " : "", summary.operators[i].op);
    if (kinds > NAMED_OPERATORS)
        text_print(&host, " and %d more", kinds - NAMED_OPERATORS);
    if (kinds)
        table_row(lines, "host", arena_format(pool, "%s (the report says why)", host.bytes));
    if (kinds || !job->plan.streams)
        table_row(lines, kinds ? "" : "host", placement_host_text(pool, &job->parts));
    table_row(lines, "work", placement_macs_text(pool, &summary));
}

static void add_hardware(table *lines, const compiled_model *job) {
    arena *pool = job->pool;
    const core_config *core = &job->core;
    resources used = estimate_core(&job->where, core).used;
    table_cell(lines, "core");
    table_cell(lines,
               "%s: %dx%dx%d multipliers at int%d; an estimated %s LUTs, %g DSPs, %g block RAMs",
               job->where.name, core->pixel_lanes, core->input_lanes, core->output_lanes,
               core->activation_bits, count_text(pool, (int64_t)used.amount[RESOURCE_LUTS]),
               used.amount[RESOURCE_DSPS], used.amount[RESOURCE_BLOCK_RAMS]);
    int wide = 0;
    for (int i = 0; i < job->parts.program->buffer_count; i++)
        wide += job->parts.program->buffers[i].is_wide;
    if (wide > 0)
        table_row(lines, "",
                  arena_format(pool, "16 bits for %d of its %d tensors", wide,
                               job->parts.program->buffer_count));
    bool has_chunks = false;
    for (int i = 0; i < job->parts.program->segment_count; i++)
        has_chunks |= job->parts.program->segments[i].chunk_rows != 0 &&
                      job->parts.program->segments[i].rows_seen == 0;
    double milliseconds = estimated_milliseconds(job);
    table_cell(lines, "speed");
    table_cell(lines, "an estimated %s cycles, %.*f ms at %g MHz%s, host time apart",
               count_text(pool, job->plan.estimated_cycles), milliseconds < 1 ? 3 : 1, milliseconds,
               job->where.clock_mhz, has_chunks ? ", counting one chunk of rows" : "");
    table_cell(lines, "memory");
    table_cell(lines, "%s contiguous: %s of program and weights, %s of activations",
               bytes_text(pool, package_device_bytes(&job->plan)),
               bytes_text(pool, job->plan.image_bytes), bytes_text(pool, job->plan.work_bytes));
}

static void add_states(table *lines, const compiled_model *job) {
    kept_state *states;
    const int count = report_states(job->pool, &job->parts, &states);
    for (int i = 0; i < count; i++)
        table_row(
            lines, i ? "" : "state",
            arena_format(job->pool, "'%s' takes '%s' (%s), and %s", states[i].input,
                         states[i].output, rt_shape_text(states[i].shape).text,
                         states[i].on_device ? "stays on the device" : "passes through the host"));
    if (count && job->parts.program->segment_count)
        table_row(lines, "",
                  arena_format(job->pool,
                               "%s of the weights and tables stay on chip; the speed is that of "
                               "runs after the first",
                               report_kept_constants(&job->parts, &job->plan)));
}

static void add_ports(table *lines, const char *heading, const stream_wire *wires, int count) {
    for (int i = 0; i < count; i++) {
        table_cell(lines, "%s", i ? "" : heading);
        table_cell(lines, "%s: %s of %lld x %d bits", wires[i].signal,
                   counted(lines->pool, wires[i].beats, "beat"), (long long)wires[i].lanes,
                   wires[i].bits);
    }
}

static void add_streaming_hardware(table *lines, const compiled_model *job) {
    arena *pool = job->pool;
    const stream_interface *streams = job->plan.streams;
    const double *used = streams->area.amount, clock_mhz = job->where.clock_mhz;
    table_cell(lines, "core");
    table_cell(lines, "%s: streaming; an estimated %s LUTs, %g DSPs, %g block RAMs",
               job->where.name, count_text(pool, (int64_t)used[RESOURCE_LUTS]), used[RESOURCE_DSPS],
               used[RESOURCE_BLOCK_RAMS]);
    table_cell(lines, "speed");
    table_cell(lines,
               "interval %s, latency %s: %s samples a second, each in %s, at an assumed %g MHz",
               count_text(pool, streams->interval), count_text(pool, streams->latency),
               count_text(pool, (int64_t)(1e6 * clock_mhz / (double)streams->interval)),
               duration_text(pool, (double)streams->latency / clock_mhz), clock_mhz);
    add_ports(lines, "in", streams->inputs, streams->input_count);
    add_ports(lines, "out", streams->outputs, streams->output_count);
}

static const char *accuracy_text(const compiled_model *job) {
    const error_analysis *analysis = job->analysis;
    if (job->parts.program->segment_count == 0)
        return "nothing is quantized";
    if (!analysis)
        return job->scales == SCALES_FROM_MODEL ? "not measured; the scales are the model's own"
                                                : "unknown: calibrated on noise";
    const char *figure =
        analysis->headline_db >= EXACT_DB
            ? "no error"
            : arena_format(job->pool, "%.1f dB signal to noise", analysis->headline_db);
    const char *place = "";
    if (analysis->headline_output < 0)
        place = " at the accelerator's outputs";
    else if (job->parts.host->output_count > 1)
        place = arena_format(job->pool, " at the worst output ('%s')",
                             job->model->output_names[analysis->headline_output]);
    return arena_format(job->pool, "%s%s, on %s of %s", figure, place,
                        count_text(job->pool, analysis->samples),
                        counted(job->pool, job->calibration_samples, "calibration sample"));
}

void report_print_summary(text *out, const compiled_model *job, const char *folder) {
    table lines = table_start(job->pool, "ll");
    add_placement(&lines, job);
    (job->plan.streams ? add_streaming_hardware : add_hardware)(&lines, job);
    add_states(&lines, job);
    table_row(&lines, "accuracy", accuracy_text(job));
    const char *weakness =
        job->analysis ? analysis_weakness(job->pool, job->analysis, job->model->output_names)
                      : NULL;
    if (weakness)
        table_row(&lines, "", arena_format(job->pool, "but %s", weakness));
    if (job->repair_summary)
        table_row(&lines, "repaired", job->repair_summary);
    table_row(&lines, "report", path_join(job->pool, folder, "report.html"));
    table_print(out, &lines, STYLE_PLAIN);
}
