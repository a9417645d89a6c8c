#include "sim/simulation.h"

#include "ir/layers/transfer.h"
#include "sim/reference.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A core that is busy for this many times its estimate, and this much more, is in an endless loop.
enum { TIMEOUT_FACTOR = 200, TIMEOUT_BASE_CYCLES = 1000000, HOST_MEMORY_DOUBLINGS = 8 };

typedef struct {
    arena *pool;
    diag *log;
    const simulation *job;
    const layer_program *program;
    const rt_image *image;
    const rt_tensor *inputs;
    rt_tensor *outputs;
    reference model;

    sim_sequence *sequence;
    sim_platform *board;         // the sequence's
    uint64_t first_cycle;        // of the busy ones, when this sample began
    const uint8_t *inputs_given; // a work area with what the latest start had to work on
    simulation_totals totals;
    pass_checksums pass;      // of the core's latest start
    rt_image_segment segment; // that pass's
    bool *collected;          // for each of its outputs, whether the driver has made it readable
    int next, end;            // the layers that it has yet to complete
    int charged, charged_end; // the layers that cycles go to: one, or several that take turns
    harness_counts mark;      // the harness's counts when they were last charged
    bool differs;             // layer `next` does
} sample_run;

simulation_totals simulation_totals_start(arena *pool, const layer_program *program) {
    return (simulation_totals){.layers = ARENA_NEW(pool, layer_totals, program->layer_count),
                               .host_seconds = ARENA_NEW(pool, double, program->segment_count + 1)};
}

static void add_counts(harness_counts *sum, const harness_counts *to, const harness_counts *from) {
    sum->cycles += to->cycles - from->cycles;
    for (int code = 0; code < ACTIVITY_CODES; code++)
        sum->activity[code] += to->activity[code] - from->activity[code];
}

static void add_if_known(int64_t *sum, int64_t part) {
    *sum = *sum == O2R_UNKNOWN || part == O2R_UNKNOWN ? O2R_UNKNOWN : *sum + part;
}

void simulation_totals_add(simulation_totals *sum, const simulation_totals *part,
                           const layer_program *program) {
    for (int i = 0; i < program->layer_count; i++) {
        sum->layers[i].runs += part->layers[i].runs;
        add_counts(&sum->layers[i].counts, &part->layers[i].counts, &(harness_counts){0});
    }
    for (int i = 0; i <= program->segment_count; i++)
        sum->host_seconds[i] += part->host_seconds[i];
    sum->cycles += part->cycles;
    sum->read_bytes += part->read_bytes;
    sum->write_bytes += part->write_bytes;
    add_if_known(&sum->clipping.host_clipped, part->clipping.host_clipped);
    add_if_known(&sum->clipping.host_values, part->clipping.host_values);
    add_if_known(&sum->clipping.core_clipped, part->clipping.core_clipped);
    add_if_known(&sum->clipping.core_values, part->clipping.core_values);
}

static rt_transfer work_view(const sample_run *run, int layer) {
    return rt_image_layer_at(run->image, layer).output;
}

// The work area in the driver's own copy of device memory: the inputs as it meant them, whether or
// not it has flushed them to the core.
static const uint8_t *driver_work(const sample_run *run) {
    return (const uint8_t *)run->board->setup.device.address +
           rt_work_offset((int64_t)run->image->core.length);
}

static rt_image_transfer transfer_at(const sample_run *run, int index) {
    return rt_image_transfer_at(run->image, run->segment.first_transfer + index);
}

// State that stays on the device is as the core has it.
static const uint8_t *gather_inputs(const sample_run *run) {
    uint8_t *copy = NULL;
    for (int i = 0; i < run->segment.input_count; i++) {
        const rt_image_transfer input = transfer_at(run, i);
        if (!input.stays)
            continue;
        if (!copy)
            copy = arena_copy(run->pool, driver_work(run), (size_t)run->image->work_bytes, 1);
        int16_t *values = ARENA_NEW(run->pool, int16_t, rt_transfer_elements(&input.copy));
        rt_transfer_gather(&input.copy, run->board->bench->work, values);
        rt_transfer_scatter(&input.copy, values, copy);
    }
    return copy ? copy : driver_work(run);
}

static const char *layer_title(const sample_run *run, int layer) {
    return arena_format(run->pool, "layer %d '%s'", layer, run->program->layers[layer].name);
}

// Layers that take turns overlap, so they share their counts as their estimates do.
static void charge_cycles(sample_run *run) {
    const harness_counts *now = &run->board->bench->busy;
    int64_t estimates_left = 0;
    for (int i = run->charged; i < run->charged_end; i++)
        estimates_left += rt_image_layer_at(run->image, i).estimated_cycles + 1;
    for (int i = run->charged; i < run->charged_end; i++) {
        const int64_t estimate = rt_image_layer_at(run->image, i).estimated_cycles + 1;
        harness_counts reached = run->mark;
        for (int code = 0; code < ACTIVITY_CODES; code++) {
            const double left = (double)(now->activity[code] - run->mark.activity[code]);
            const uint64_t share =
                (uint64_t)llround(left * ((double)estimate / (double)estimates_left));
            reached.activity[code] += share;
            reached.cycles += share;
        }
        add_counts(&run->totals.layers[i].counts, &reached, &run->mark);
        run->mark = reached;
        estimates_left -= estimate;
    }
    run->mark = *now;
}

static bool runs_with_previous(const sample_run *run, int layer) {
    const rt_image_queue tiles = rt_image_layer_at(run->image, layer).queues[QUEUE_COMPUTE];
    return tiles.first == tiles.end;
}

// Waits for the bytes of the next layer and of those that take turns with it or, after a segment's
// last layer, for one byte too many.
static void watch_next_layer(sample_run *run) {
    harness *bench = run->board->bench;
    if (run->next == run->end) {
        bench->watch_bytes++;
        return;
    }
    if (runs_with_previous(run, run->next))
        return;
    charge_cycles(run);
    run->charged = run->charged_end = run->next;
    do {
        run->totals.layers[run->charged_end].runs++;
        rt_transfer view = work_view(run, run->charged_end++);
        bench->watch_bytes += (uint64_t)(rt_transfer_elements(&view) * view.storage_bits / 8);
    } while (run->charged_end < run->end && runs_with_previous(run, run->charged_end));
}

static void check_layers(harness *bench, void *state) {
    sample_run *run = state;
    while (!bench->failure[0] && bench->stored_bytes >= bench->watch_bytes) {
        if (run->next == run->end) {
            harness_fail(bench, "the core wrote more bytes than its layers' outputs hold");
            return;
        }
        rt_transfer view = work_view(run, run->next);
        run->differs = rt_transfer_checksum(&view, bench->results) !=
                       run->pass.layers[run->next - run->segment.first_layer];
        if (run->differs) {
            harness_fail(bench, "a layer differs");
            return;
        }
        run->next++;
        watch_next_layer(run);
    }
}

static rt_transfer output_view(const sample_run *run, int output) {
    return transfer_at(run, run->segment.input_count + output).copy;
}

static void note_invalidation(void *state, const uint8_t *address, size_t bytes) {
    const sample_run *run = state;
    int64_t first = address - driver_work(run);
    for (int i = 0; run->next == run->end && i < run->segment.output_count; i++) {
        rt_transfer view = output_view(run, i);
        const int64_t size = view.storage_bits / 8;
        run->collected[i] |= first <= view.device_offset * size &&
                             rt_transfer_device_end(&view) * size <= first + (int64_t)bytes;
    }
}

static void check_segment_ended(const sample_run *run) {
    if (run->next < run->end)
        harness_fail(run->board->bench, "the core finished without writing all of its results");
    for (int i = 0; i < run->segment.output_count; i++) {
        rt_transfer view = output_view(run, i);
        if (!run->collected[i] && rt_transfer_elements(&view) > 0 &&
            !transfer_at(run, run->segment.input_count + i).stays)
            harness_fail(run->board->bench,
                         "the driver did not invalidate its cache over the results of segment %d",
                         run->pass.segment);
    }
}

static bool registers_name(const sample_run *run, rt_image_segment segment) {
    rt_image_layer first = rt_image_layer_at(run->image, segment.first_layer);
    rt_image_layer last =
        rt_image_layer_at(run->image, segment.first_layer + segment.layer_count - 1);
    const uint32_t *written = run->board->written;
    if (written[rt_queue_register(QUEUE_WEIGHT, QUEUE_REG_PROGRESS) / 4] == segment.kept_loads)
        first.queues[QUEUE_WEIGHT].offset_bytes += segment.kept_loads_bytes;
    for (int queue = 0; queue < run->image->queue_count; queue++)
        if (written[rt_queue_register(queue, QUEUE_REG_OFFSET) / 4] !=
                first.queues[queue].offset_bytes ||
            written[rt_queue_register(queue, QUEUE_REG_END) / 4] != last.queues[queue].end)
            return false;
    return true;
}

// Finds the segment that the queues' registers describe, and what its layers must give. Yields
// NULL, or what the driver has done wrong.
static const char *find_pass(sample_run *run) {
    for (int i = 0; i < run->image->segments.count; i++) {
        rt_image_segment segment = rt_image_segment_at(run->image, i);
        if (segment.layer_count > 0 && registers_name(run, segment)) {
            run->segment = segment;
            run->collected = ARENA_NEW(run->pool, bool, segment.output_count);
            run->pass = (pass_checksums){.segment = i};
            run->inputs_given = gather_inputs(run);
            return reference_follow(&run->model, &run->pass, run->inputs_given);
        }
    }
    return "the driver started the core on descriptors that are no whole segment";
}

static void begin_segment(void *state) {
    sample_run *run = state;
    harness *bench = run->board->bench;
    double host_seconds = sim_platform_take_host_seconds(run->board);
    check_segment_ended(run);
    const char *fault = bench->failure[0] ? NULL : find_pass(run);
    if (fault)
        harness_fail(bench, "%s", fault);
    if (bench->failure[0])
        return;
    sim_platform_take_host_seconds(run->board); // our checks are not the driver's time
    run->totals.host_seconds[run->pass.segment] += host_seconds;
    run->next = run->segment.first_layer;
    run->end = run->next + run->segment.layer_count;
    bench->watch_bytes = bench->stored_bytes;
    bench->watcher = check_layers;
    bench->watcher_context = run;
    watch_next_layer(run);
}

static void tell_progress(void *state) {
    const sample_run *run = state;
    double share = (double)(run->board->bench->busy.cycles - run->first_cycle) /
                   (double)(run->model.estimated_cycles + 1);
    if (run->job->progress)
        run->job->progress(run->job->context, fmin(share, 0.99));
}

static void describe_difference(void *state, int number, int16_t *const *buffers) {
    const sample_run *run = state;
    if (number != run->next)
        return;
    rt_transfer ours = layer_output_view(run->program, number), theirs = work_view(run, run->next);
    int64_t elements = rt_transfer_elements(&ours), first = 0, wrong = 0;
    int16_t *expected = ARENA_NEW(run->pool, int16_t, 2 * elements), *actual = expected + elements;
    rt_transfer_gather(&ours, buffers[run->program->layers[number].output.buffer], expected);
    rt_transfer_gather(&theirs, run->board->bench->results, actual);
    for (int64_t i = elements - 1; i >= 0; i--) {
        first = actual[i] != expected[i] ? i : first;
        wrong += actual[i] != expected[i];
    }
    diag_report(run->log, DIAG_ERROR,
                "the RTL differs from the integer model on %s, first in %s: element %s (batch, "
                "row, column, channel) is %d, not %d; %" PRId64 " of its %" PRId64
                " elements differ",
                run->job->label, layer_title(run, run->next),
                position_text(run->pool, ours.rank, ours.dims, first), actual[first],
                expected[first], wrong, elements);
}

static bool report_failure(sample_run *run, const char *driver_message) {
    const char *failure = run->board->bench->failure;
    if (run->differs) {
        pass_evaluate(run->job->contents, run->pass.segment, run->inputs_given,
                      &(layer_observer){.after_layer = describe_difference, .state = run});
        return false;
    }
    return diag_error(
        run->log, "the simulation of %s failed%s: %s", run->job->label,
        run->next < run->end ? arena_format(run->pool, " in %s", layer_title(run, run->next)) : "",
        failure[0] ? failure : driver_message);
}

// The limit is for each start. The driver may start segments that the model never reached.
static uint32_t timeout_ms(const sample_run *run) {
    double cycles = 0;
    for (int i = 0; i < run->program->layer_count; i++)
        cycles += (double)rt_image_layer_at(run->image, i).estimated_cycles;
    double most_cycles = TIMEOUT_FACTOR * cycles + TIMEOUT_BASE_CYCLES;
    return (uint32_t)fmin(1 + most_cycles / run->board->clock_mhz / 1e3, UINT32_MAX);
}

static o2r_status call_driver(sample_run *run, void **model, o2r_output *outputs) {
    const o2r_driver *driver = run->job->driver.calls;
    const rt_graph *graph = run->job->contents->graph;
    sim_platform *board = run->board;
    board->before_start = begin_segment;
    board->after_invalidate = note_invalidation;
    board->while_waiting = tell_progress;
    board->context = run;
    board->setup.timeout_ms = timeout_ms(run);
    o2r_input *inputs = ARENA_NEW(run->pool, o2r_input, graph->input_count + 1);
    for (int i = 0; i < graph->input_count; i++)
        inputs[i].values = run->inputs[i].data;

    o2r_status status = *model ? O2R_OK : driver->init(model, &board->setup);
    sim_platform_take_host_seconds(board);
    if (status == O2R_OK)
        status = driver->start(*model, inputs);
    if (status == O2R_OK)
        status = driver->wait(*model, outputs);
    run->totals.host_seconds[run->program->segment_count] = sim_platform_take_host_seconds(board);
    return status;
}

typedef struct {
    uint64_t read_bytes, write_bytes;
} bus_traffic;

static bus_traffic traffic_so_far(const harness *bench) {
    bus_traffic sum = {0};
    for (int port = 0; port < bench->shim->ports; port++) {
        sum.read_bytes += bench->memory[port].read_bytes;
        sum.write_bytes += bench->memory[port].write_bytes;
    }
    return sum;
}

// Sets `wants_memory` in place of reporting that host memory ran out, unless it is NULL.
static bool run_on_core(sample_run *run, bool *wants_memory) {
    const simulation *job = run->job;
    run->totals = simulation_totals_start(run->pool, run->program);
    run->next = run->end = 0;
    run->segment = (rt_image_segment){0};
    run->charged = run->charged_end = 0;
    reference_rewind(&run->model);
    if (!run->board->bench && !sim_platform_open(run->board, run->log, job->contents, job->shim,
                                                 job->options, run->sequence->host_bytes))
        return false;
    harness *bench = run->board->bench;
    int output_count = job->contents->graph->output_count;
    o2r_output *outputs = ARENA_NEW(run->pool, o2r_output, output_count + 1);
    run->mark = bench->busy;
    run->first_cycle = bench->busy.cycles;
    const bus_traffic before = traffic_so_far(bench);
    o2r_status status = call_driver(run, &run->sequence->model, outputs);
    void *model = run->sequence->model;
    if (status == O2R_ERROR_HOST_MEMORY && wants_memory) {
        *wants_memory = true;
        return false;
    }
    if (status == O2R_OK)
        check_segment_ended(run);
    const char *fault = status == O2R_OK ? reference_end(&run->model) : NULL;
    if (fault)
        harness_fail(bench, "%s", fault);
    if (status != O2R_OK || bench->failure[0])
        return report_failure(run, model ? job->driver.calls->message(model)
                                         : job->driver.calls->status_text(status));
    charge_cycles(run);
    run->totals.cycles = bench->busy.cycles - run->first_cycle;
    run->totals.read_bytes = traffic_so_far(bench).read_bytes - before.read_bytes;
    run->totals.write_bytes = traffic_so_far(bench).write_bytes - before.write_bytes;
    run->totals.clipping = job->driver.clipping
                               ? job->driver.clipping(model)
                               : (o2r_clipping){O2R_UNKNOWN, O2R_UNKNOWN, O2R_UNKNOWN, O2R_UNKNOWN};
    for (int i = 0; i < output_count; i++)
        if (!reference_check_output(&run->model, i, &outputs[i].result, &run->outputs[i]))
            return false;
    return true;
}

bool simulate(arena *pool, diag *log, const simulation *job, const rt_tensor *inputs,
              simulation_result *result) {
    const package *contents = job->contents;
    sim_sequence alone = {0}, *sequence = job->sequence ? job->sequence : &alone;
    sample_run run = {.sequence = sequence,
                      .board = &sequence->board,
                      .pool = pool,
                      .log = log,
                      .job = job,
                      .program = contents->program,
                      .image = &contents->image,
                      .inputs = inputs,
                      .outputs = ARENA_NEW(pool, rt_tensor, contents->graph->output_count),
                      .model = {.pool = pool,
                                .log = log,
                                .contents = contents,
                                .label = job->label,
                                .state = sequence->state}};
    if (!reference_run(&run.model, job->functions, inputs))
        return false;
    // A sequence cannot begin again in the middle, so only its first sample can get more memory.
    const bool is_first = !sequence->model;
    for (int doublings = 0;; doublings++) {
        if (is_first)
            sequence->host_bytes = (size_t)job->driver.calls->host_bytes << doublings;
        bool wants_memory = false;
        bool done =
            run_on_core(&run, is_first && doublings < HOST_MEMORY_DOUBLINGS ? &wants_memory : NULL);
        if (!done || !job->sequence) {
            sim_platform_close(run.board);
            sequence->model = NULL;
        }
        *result = (simulation_result){run.outputs, run.totals, sequence->host_bytes,
                                      run.model.departed, run.model.clips};
        if (!wants_memory)
            return done;
    }
}
