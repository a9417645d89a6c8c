#include "report/simulation.h"

#include "base/numbers.h"
#include "report/format/json.h"
#include "report/format/table.h"

#include <inttypes.h>

// The layers in a range, added up.
typedef struct {
    harness_counts counts;
    int64_t macs, estimated_cycles, runs;
} work_done;

static const struct {
    int code;
    const char *key, *heading;
} activities[] = {
    {ACTIVITY_COMPUTE, "compute_cycles", "computing"},
    {ACTIVITY_ACTIVATION_WAIT, "activation_wait_cycles", "input wait"},
    {ACTIVITY_WEIGHT_WAIT, "weight_wait_cycles", "weight wait"},
    {ACTIVITY_STORE_WAIT, "store_wait_cycles", "store wait"},
    {ACTIVITY_CONTROL, "control_cycles", "control"},
};

static work_done work_of(const sim_summary *summary, int first, int count) {
    work_done work = {0};
    for (int i = first; i < first + count; i++) {
        const layer_totals *totals = &summary->totals.layers[i];
        work.runs = totals->runs;
        work.macs += totals->runs * summary->contents->program->layers[i].macs;
        work.estimated_cycles +=
            totals->runs * rt_image_layer_at(&summary->contents->image, i).estimated_cycles;
        work.counts.cycles += totals->counts.cycles;
        for (int code = 0; code < ACTIVITY_CODES; code++)
            work.counts.activity[code] += totals->counts.activity[code];
    }
    return work;
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

// A streaming core works on several samples at once.
static double utilization(const sim_summary *summary, const work_done *work) {
    const double cycles = summary->contents->streams
                              ? (double)summary->timing.interval * (double)summary->sample_count
                              : (double)work->counts.cycles;
    return ratio((double)work->macs, cycles * summary->contents->core.multipliers);
}

static double milliseconds(const sim_summary *summary, uint64_t cycles) {
    return (double)cycles / summary->contents->where.clock_mhz / 1e3;
}

static double host_milliseconds(const sim_summary *summary, int first, int count) {
    double seconds = 0;
    for (int i = first; i < first + count; i++)
        seconds += summary->totals.host_seconds[i];
    return 1e3 * seconds;
}

static int64_t each(const sim_summary *summary, uint64_t total) {
    return ((int64_t)total + summary->sample_count / 2) / summary->sample_count;
}

// The end of a long name tells layers apart better than its start.
static const char *short_name(arena *pool, const char *name) {
    enum { MOST = 44 };
    const char *shown = printable(pool, name), *tail = shown;
    while (*tail)
        tail++;
    if (tail - shown <= MOST)
        return shown;
    for (tail -= MOST - 3; (*tail & 0xc0) == 0x80;)
        tail++;
    return arena_format(pool, "...%s", tail);
}

static void add_layer_row(table *grid, const sim_summary *summary, const char *number,
                          const char *name, work_done work) {
    table_cell(grid, "%s", number);
    table_cell(grid, "%s", name);
    table_cell(grid, "%s", count_text(grid->pool, each(summary, work.counts.cycles)));
    table_cell(grid, "%.1f%%", 100 * utilization(summary, &work));
    for (int i = 0; i < COUNT_OF(activities); i++)
        table_cell(grid, "%.0f%%",
                   100 * ratio((double)work.counts.activity[activities[i].code],
                               (double)work.counts.cycles));
}

static void print_layers(text *out, const sim_summary *summary) {
    arena *pool = out->pool;
    const layer_program *program = summary->contents->program;
    table grid = table_start(pool, "rlrrrrrrr");
    const char *headings[] = {"", "layer", "cycles", "utilization"};
    for (int i = 0; i < COUNT_OF(headings); i++)
        table_cell(&grid, "%s", headings[i]);
    for (int i = 0; i < COUNT_OF(activities); i++)
        table_cell(&grid, "%s", activities[i].heading);
    for (int i = 0; i < program->layer_count; i++)
        add_layer_row(&grid, summary, arena_format(pool, "%d", i),
                      short_name(pool, program->layers[i].name), work_of(summary, i, 1));
    add_layer_row(&grid, summary, "", "all", work_of(summary, 0, program->layer_count));
    table_print(out, &grid, STYLE_PLAIN);
    text_print(out, "\n");
}

static void print_segments(text *out, const sim_summary *summary) {
    arena *pool = out->pool;
    const layer_program *program = summary->contents->program;
    double samples = (double)summary->sample_count;
    table grid = table_start(pool, "lrrrrr");
    table_row(&grid, "segment", "host ms before", "layers", "starts", "cycles", "accelerator ms");
    for (int i = 0; i < program->segment_count; i++) {
        const layer_segment *segment = &program->segments[i];
        work_done work = work_of(summary, segment->first_layer, segment->layer_count);
        table_cell(&grid, "%d", i);
        table_cell(&grid, "%.3f", host_milliseconds(summary, i, 1) / samples);
        table_cell(&grid, "%d", segment->layer_count);
        table_cell(&grid, "%.4g", (double)work.runs / samples);
        table_cell(&grid, "%s", count_text(pool, each(summary, work.counts.cycles)));
        table_cell(&grid, "%.3f", milliseconds(summary, work.counts.cycles) / samples);
    }
    double after = host_milliseconds(summary, program->segment_count, 1) / samples;
    table_row(&grid, "end", arena_format(pool, "%.3f", after), "", "", "", "");
    table_print(out, &grid, STYLE_PLAIN);
    text_print(out, "\n");
}

static void print_streaming(text *out, const sim_summary *summary) {
    arena *pool = out->pool;
    const package *contents = summary->contents;
    const stream_timing *timing = &summary->timing;
    const double clock_mhz = contents->where.clock_mhz;
    table grid = table_start(pool, "rlrrr");
    table_row(&grid, "", "layer", "beats", "bits a beat", "cycles added");
    for (int i = 0; i < contents->program->layer_count; i++) {
        const stream_wire *wire = &contents->streams->layers[i];
        table_row(&grid, arena_format(pool, "%d", i),
                  short_name(pool, contents->program->layers[i].name),
                  count_text(pool, wire->beats),
                  arena_format(pool, "%" PRId64 " x %d", wire->lanes, wire->bits),
                  count_text(pool, each(summary, summary->totals.layers[i].counts.cycles)));
    }
    table_print(out, &grid, STYLE_PLAIN);
    text_print(out,
               "\nlatency      %s from an idle core: %s at an assumed %g MHz; at most %s with "
               "samples back to back\n",
               counted(pool, timing->latency, "cycle"),
               duration_text(pool, (double)timing->latency / clock_mhz), clock_mhz,
               count_text(pool, timing->loaded_latency));
    text_print(out, "interval     %s: %s samples a second\n",
               counted(pool, timing->interval, "cycle"),
               count_text(pool, (int64_t)(1e6 * clock_mhz / (double)timing->interval)));
    text_print(out, "simulation   %.1f s for %s%s\n", summary->seconds,
               counted(pool, summary->sample_count, "sample"),
               summary->stall_seed >= 0 ? " under random stalls; the two figures above are without"
                                        : "");
    text_print(out, "Every layer and output matches the integer model, bit for bit.\n");
}

void sim_report_print(text *out, const sim_summary *summary) {
    if (summary->contents->streams) {
        print_streaming(out, summary);
        return;
    }
    arena *pool = out->pool;
    const layer_program *program = summary->contents->program;
    const simulation_totals *totals = &summary->totals;
    work_done all = work_of(summary, 0, program->layer_count);
    double samples = (double)summary->sample_count;
    if (program->layer_count > 0)
        print_layers(out, summary);
    if (program->segment_count > 1)
        print_segments(out, summary);
    if (summary->sample_count > 1)
        text_print(out, "Figures are means over %s.\n",
                   counted(pool, summary->sample_count, "sample"));
    text_print(out, "accelerator  %s cycles%s: %.3f ms at an assumed %g MHz, %.1f%% utilization\n",
               count_text(pool, each(summary, totals->cycles)),
               summary->stall_seed >= 0 ? " under random stalls" : "",
               milliseconds(summary, totals->cycles) / samples, summary->contents->where.clock_mhz,
               100 * utilization(summary, &all));
    text_print(out, "host         %.3f ms on this machine's processor\n",
               host_milliseconds(summary, 0, program->segment_count + 1) / samples);
    text_print(out, "memory       %s read, %s written\n",
               bytes_text(pool, each(summary, totals->read_bytes)),
               bytes_text(pool, each(summary, totals->write_bytes)));
    text_print(out, "simulation   %.1f s in all, %s cycles a second\n", summary->seconds,
               count_text(pool, (int64_t)ratio((double)totals->cycles, summary->seconds)));
    text_print(out, "Every layer and output matches the integer model, bit for bit.\n");
}

static void set_integer(json_t *object, const char *key, uint64_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static json_t *with_work(json_t *object, const sim_summary *summary, const work_done *work) {
    set_integer(object, "cycles", work->counts.cycles);
    set_integer(object, "estimated_cycles", (uint64_t)work->estimated_cycles);
    set_integer(object, "macs", (uint64_t)work->macs);
    json_object_set_new(object, "utilization", json_real(utilization(summary, work)));
    json_object_set_new(object, "milliseconds",
                        json_real(milliseconds(summary, work->counts.cycles)));
    for (int i = 0; i < COUNT_OF(activities); i++)
        set_integer(object, activities[i].key, work->counts.activity[activities[i].code]);
    return object;
}

static void add_segment(arena *pool, json_t *segments, json_t *layers, const sim_summary *summary,
                        int index) {
    const layer_program *program = summary->contents->program;
    const layer_segment *segment = &program->segments[index];
    work_done work = work_of(summary, segment->first_layer, segment->layer_count);
    json_t *entry = json_pack("{s:I, s:f}", "starts", (json_int_t)work.runs, "host_milliseconds",
                              host_milliseconds(summary, index, 1));
    json_array_append_new(segments, with_work(entry, summary, &work));
    for (int i = segment->first_layer; i < segment->first_layer + segment->layer_count; i++) {
        work = work_of(summary, i, 1);
        entry = json_pack("{s:o, s:i}", "name", json_name(pool, program->layers[i].name), "segment",
                          index);
        json_array_append_new(layers, with_work(entry, summary, &work));
    }
}

static json_t *count_or_null(int64_t count) {
    return count == O2R_UNKNOWN ? json_null() : json_integer(count);
}

static json_t *clipping_json(const o2r_clipping *counts) {
    return json_pack("{s:o, s:o, s:o, s:o}", "host_clipped", count_or_null(counts->host_clipped),
                     "host_values", count_or_null(counts->host_values), "core_clipped",
                     count_or_null(counts->core_clipped), "core_values",
                     count_or_null(counts->core_values));
}

const char *sim_report_json(arena *pool, const sim_summary *summary) {
    const layer_program *program = summary->contents->program;
    const simulation_totals *totals = &summary->totals;
    json_t *segments = json_array(), *layers = json_array(), *samples = json_array();
    for (int i = 0; i < program->segment_count; i++)
        add_segment(pool, segments, layers, summary, i);
    for (int64_t i = 0; i < summary->sample_count; i++)
        json_array_append_new(samples, json_integer((json_int_t)summary->sample_cycles[i]));
    work_done all = work_of(summary, 0, program->layer_count);
    json_t *report = with_work(json_pack("{s:i}", "format", 1), summary, &all);
    json_object_update_new(
        report, json_pack("{s:f, s:I, s:I, s:f, s:o, s:f, s:f, s:I, s:o, s:o, s:o}", "clock_mhz",
                          summary->contents->where.clock_mhz, "dram_read_bytes",
                          (json_int_t)totals->read_bytes, "dram_write_bytes",
                          (json_int_t)totals->write_bytes, "host_milliseconds",
                          host_milliseconds(summary, 0, program->segment_count + 1), "stall_seed",
                          summary->stall_seed < 0 ? json_null() : json_integer(summary->stall_seed),
                          "simulation_seconds", summary->seconds, "cycles_per_second",
                          ratio((double)totals->cycles, summary->seconds), "samples",
                          (json_int_t)summary->sample_count, "sample_cycles", samples, "segments",
                          segments, "layers", layers));
    const target *where = &summary->contents->where;
    json_object_set_new(report, "memory",
                        json_pack("{s:i, s:i, s:i, s:i}", "ports", where->shape.ports,
                                  "read_latency", where->memory.read_latency, "write_latency",
                                  where->memory.write_latency, "idle_one_in",
                                  where->memory.idle_one_in));
    if (where->memory.beat_cycles > 1)
        json_object_set_new(json_object_get(report, "memory"), "beat_cycles",
                            json_integer(where->memory.beat_cycles));
    if (where->memory.turn_cycles)
        json_object_set_new(json_object_get(report, "memory"), "turn_cycles",
                            json_integer(where->memory.turn_cycles));
    if (summary->contents->streams)
        json_object_update_new(
            report, json_pack("{s:I, s:I, s:I, s:{s:i, s:i, s:i, s:i}}", "latency_cycles",
                              (json_int_t)summary->timing.latency, "loaded_latency_cycles",
                              (json_int_t)summary->timing.loaded_latency, "interval_cycles",
                              (json_int_t)summary->timing.interval, "memory", "ports", 0,
                              "read_latency", 0, "write_latency", 0, "idle_one_in", 0));
    json_object_set_new(report, "clipping", clipping_json(&totals->clipping));
    return json_text(pool, report);
}

void sim_report_warn(diag *log, const sim_summary *summary) {
    if (summary->host_nodes_differ)
        diag_warning(log,
                     "the package's own host kernels give other results than this program's, so "
                     "'run' may differ from a board; every layer was checked on the inputs that "
                     "the driver gave it. Compile the model again to get this program's kernels");
    if (summary->host_bytes_needed > summary->host_bytes_declared)
        diag_warning(log,
                     "these samples need more host memory than the %zu bytes in the driver's "
                     "header; %zu sufficed, so give the driver that much on a board",
                     summary->host_bytes_declared, summary->host_bytes_needed);
}
