#include "sim/simulation.h"

#include "ir/graph/host_context.h"
#include "ir/layers/evaluate/integer_model.h"
#include "ir/layers/transfer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// A core that is busy for this many times its estimate, and this much more, is in an endless loop.
enum { TIMEOUT_FACTOR = 200, TIMEOUT_BASE_CYCLES = 1000000, HOST_MEMORY_DOUBLINGS = 8 };

// One run of one layer. Checksums stand in for the values, which a large model has too many of.
typedef struct {
    int layer;
    uint64_t checksum;
} layer_run;

typedef struct {
    arena *pool;
    diag *log;
    const simulation *job;
    const layer_program *program;
    const rt_tensor *inputs;

    layer_run *runs; // in the integer model's order
    int run_count;
    int64_t estimated_cycles;
    rt_tensor *expected;

    sim_platform board;
    simulation_totals totals;
    int next, end;       // the runs that the core's current start has yet to complete
    int charged;         // the layer that cycles go to, or -1
    harness_counts mark; // the harness's counts when they were last charged
    bool differs;        // run `next` does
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
}

static rt_tensor keep(arena *pool, rt_tensor tensor) {
    tensor.data = arena_copy(pool, tensor.data, (size_t)rt_bytes(&tensor), 1);
    return tensor;
}

static bool run_integer_model(sample_run *run, const layer_observer *observer) {
    const rt_graph *graph = run->job->contents->graph;
    network net = {graph, run->program, rt_call_custom, (void *)run->job->functions};
    rt_context context = host_context_exact();
    run->expected = ARENA_NEW(run->pool, rt_tensor, graph->output_count);
    if (integer_model_run(&context, &net, observer, run->inputs, run->expected) != RT_OK)
        return diag_error(run->log, "node '%s' fails on %s: %s",
                          context.error.node ? context.error.node->name : "", run->job->label,
                          context.error.message);
    for (int i = 0; i < graph->output_count; i++) {
        rt_tensor made = run->expected[i];
        run->expected[i] = keep(run->pool, made);
        rt_release_tensor(&context, &made);
    }
    return true;
}

static void note_layer(void *state, int number, int16_t *const *buffers) {
    sample_run *run = state;
    *ARENA_PUSH(run->pool, run->runs, run->run_count) =
        (layer_run){number, layer_output_checksum(run->program, number, buffers)};
    run->estimated_cycles += rt_image_layer_at(&run->job->contents->image, number).estimated_cycles;
}

static rt_transfer work_view(const sample_run *run, int index) {
    return rt_image_layer_at(&run->job->contents->image, run->runs[index].layer).output;
}

static const char *layer_title(const sample_run *run, int index) {
    int number = run->runs[index].layer;
    return arena_format(run->pool, "layer %d '%s'", number, run->program->layers[number].name);
}

static void charge_cycles(sample_run *run) {
    const harness_counts *now = &run->board.bench->busy;
    if (run->charged >= 0)
        add_counts(&run->totals.layers[run->charged].counts, now, &run->mark);
    run->mark = *now;
}

// Waits for the next layer's bytes or, after a segment's last layer, for one byte too many.
static void watch_next_layer(sample_run *run) {
    harness *bench = run->board.bench;
    if (run->next == run->end) {
        bench->watch_bytes++;
        return;
    }
    charge_cycles(run);
    run->charged = run->runs[run->next].layer;
    run->totals.layers[run->charged].runs++;
    rt_transfer view = work_view(run, run->next);
    bench->watch_bytes += (uint64_t)(rt_transfer_elements(&view) * view.storage_bits / 8);
}

static void check_layers(harness *bench, void *state) {
    sample_run *run = state;
    while (!bench->failure[0] && bench->memory.stored_bytes >= bench->watch_bytes) {
        if (run->next == run->end) {
            harness_fail(bench, "the core wrote more bytes than its layers' outputs hold");
            return;
        }
        rt_transfer view = work_view(run, run->next);
        run->differs = rt_transfer_checksum(&view, bench->work) != run->runs[run->next].checksum;
        if (run->differs) {
            harness_fail(bench, "a layer differs");
            return;
        }
        run->next++;
        watch_next_layer(run);
    }
}

static void check_segment_ended(const sample_run *run) {
    if (run->next < run->end)
        harness_fail(run->board.bench, "the core finished without writing all of its results");
}

static void begin_segment(void *state) {
    sample_run *run = state;
    harness *bench = run->board.bench;
    check_segment_ended(run);
    if (run->end == run->run_count)
        harness_fail(bench, "the driver started the core more often than the integer model does");
    if (bench->failure[0])
        return;
    int segment = segment_of_layer(run->program, run->runs[run->next].layer);
    run->totals.host_seconds[segment] += sim_platform_take_host_seconds(&run->board);
    run->end = run->next + run->program->segments[segment].layer_count;
    bench->watch_bytes = bench->memory.stored_bytes;
    bench->watcher = check_layers;
    bench->watcher_context = run;
    watch_next_layer(run);
}

static void tell_progress(void *state) {
    const sample_run *run = state;
    double share = (double)run->board.bench->busy.cycles / (double)(run->estimated_cycles + 1);
    if (run->job->progress)
        run->job->progress(run->job->context, fmin(share, 0.99));
}

typedef struct {
    const sample_run *run;
    int seen;
} difference_search;

static const char *position_text(arena *pool, int rank, const int64_t *dims, int64_t place) {
    const char *rest = "]";
    for (int axis = rank - 1; axis >= 0; place /= dims[axis--])
        rest = arena_format(pool, "%s%" PRId64 "%s", axis ? ", " : "", place % dims[axis], rest);
    return arena_format(pool, "[%s", rest);
}

static void describe_difference(void *state, int number, int16_t *const *buffers) {
    difference_search *search = state;
    const sample_run *run = search->run;
    if (search->seen++ != run->next)
        return;
    rt_transfer ours = layer_output_view(run->program, number), theirs = work_view(run, run->next);
    int64_t elements = rt_transfer_elements(&ours), first = 0, wrong = 0;
    int16_t *expected = ARENA_NEW(run->pool, int16_t, 2 * elements), *actual = expected + elements;
    rt_transfer_gather(&ours, buffers[run->program->layers[number].output.buffer], expected);
    rt_transfer_gather(&theirs, run->board.bench->work, actual);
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
    const char *failure = run->board.bench->failure;
    if (run->differs) {
        difference_search search = {run, 0};
        run_integer_model(run,
                          &(layer_observer){.after_layer = describe_difference, .state = &search});
        return false;
    }
    return diag_error(
        run->log, "the simulation of %s failed%s: %s", run->job->label,
        run->next < run->end ? arena_format(run->pool, " in %s", layer_title(run, run->next)) : "",
        failure[0] ? failure : driver_message);
}

static bool check_output(const sample_run *run, int index, const o2r_tensor *result) {
    const rt_graph *graph = run->job->contents->graph;
    const rt_tensor *expected = &run->expected[index];
    const char *title = arena_format(
        run->pool,
        "the driver differs from the integer model on %s, though no layer does: output '%s'",
        run->job->label, rt_port_value(graph, graph->input_count + index)->name);
    rt_tensor actual = {(rt_type)result->type, result->rank, {0}, result->data};
    memcpy(actual.dims, result->dims, sizeof actual.dims);
    if (actual.type != expected->type || !rt_same_shape(&actual, expected))
        return diag_error(run->log, "%s is %s, not %s", title, rt_shape_text(&actual).text,
                          rt_shape_text(expected).text);
    size_t size = rt_type_bytes(actual.type);
    for (int64_t i = 0, elements = rt_elements(expected); i < elements; i++)
        if (memcmp((char *)actual.data + i * size, (char *)expected->data + i * size, size) != 0 &&
            !(isnan(rt_get_real(&actual, i)) && isnan(rt_get_real(expected, i))))
            return diag_error(
                run->log, "%s has %.9g at %s, not %.9g", title, rt_get_real(&actual, i),
                position_text(run->pool, actual.rank, actual.dims, i), rt_get_real(expected, i));
    run->expected[index] = keep(run->pool, actual);
    return true;
}

static o2r_status call_driver(sample_run *run, void **model, o2r_output *outputs) {
    const o2r_driver *driver = run->job->driver;
    const rt_graph *graph = run->job->contents->graph;
    sim_platform *board = &run->board;
    board->before_start = begin_segment;
    board->while_waiting = tell_progress;
    board->context = run;
    double most_cycles = TIMEOUT_FACTOR * (double)run->estimated_cycles + TIMEOUT_BASE_CYCLES;
    board->setup.timeout_ms = (uint32_t)fmin(1 + most_cycles / board->clock_mhz / 1e3, UINT32_MAX);
    o2r_input *inputs = ARENA_NEW(run->pool, o2r_input, graph->input_count + 1);
    for (int i = 0; i < graph->input_count; i++)
        inputs[i].values = run->inputs[i].data;

    o2r_status status = driver->init(model, &board->setup);
    sim_platform_take_host_seconds(board);
    if (status == O2R_OK)
        status = driver->start(*model, inputs);
    if (status == O2R_OK)
        status = driver->wait(*model, outputs);
    run->totals.host_seconds[run->program->segment_count] = sim_platform_take_host_seconds(board);
    return status;
}

// Sets `wants_memory` in place of reporting that host memory ran out, unless it is NULL.
static bool run_on_core(sample_run *run, size_t host_bytes, bool *wants_memory) {
    const simulation *job = run->job;
    run->totals = simulation_totals_start(run->pool, run->program);
    run->next = run->end = 0;
    run->charged = -1;
    if (!sim_platform_open(&run->board, run->log, job->contents, job->shim, job->options,
                           host_bytes))
        return false;
    harness *bench = run->board.bench;
    int output_count = job->contents->graph->output_count;
    o2r_output *outputs = ARENA_NEW(run->pool, o2r_output, output_count + 1);
    void *model;
    o2r_status status = call_driver(run, &model, outputs);
    if (status == O2R_ERROR_HOST_MEMORY && wants_memory) {
        *wants_memory = true;
        return false;
    }
    if (status == O2R_OK)
        check_segment_ended(run);
    if (status == O2R_OK && run->end < run->run_count)
        harness_fail(bench, "the driver started the core less often than the integer model does");
    if (status != O2R_OK || bench->failure[0])
        return report_failure(run, model ? job->driver->message(model)
                                         : job->driver->status_text(status));
    charge_cycles(run);
    run->totals.cycles = bench->busy.cycles;
    run->totals.read_bytes = bench->memory.read_bytes;
    run->totals.write_bytes = bench->memory.write_bytes;
    for (int i = 0; i < output_count; i++)
        if (!check_output(run, i, &outputs[i].result))
            return false;
    return true;
}

bool simulate(arena *pool, diag *log, const simulation *job, const rt_tensor *inputs,
              simulation_result *result) {
    sample_run run = {
        .pool = pool, .log = log, .job = job, .program = job->contents->program, .inputs = inputs};
    layer_observer observer = {.after_layer = note_layer, .state = &run};
    if (!run_integer_model(&run, &observer))
        return false;
    for (int doublings = 0;; doublings++) {
        size_t host_bytes = (size_t)job->driver->host_bytes << doublings;
        bool wants_memory = false;
        bool done =
            run_on_core(&run, host_bytes, doublings < HOST_MEMORY_DOUBLINGS ? &wants_memory : NULL);
        sim_platform_close(&run.board);
        *result = (simulation_result){run.expected, run.totals, host_bytes};
        if (!wants_memory)
            return done;
    }
}
