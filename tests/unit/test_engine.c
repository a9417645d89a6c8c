// Random layers through the scheduler and the RTL, against the integer model, bit for bit.
//
//   test_engine                          the cores below
//   test_engine TARGET BITS FIRST COUNT  any target, and any seeds
#include "base/numbers.h"
#include "codegen/tiled/choose.h"
#include "codegen/tiled/emit/rtl.h"
#include "codegen/tiled/schedule.h"
#include "ir/layers/evaluate/fixed.h"
#include "sim/harness.h"
#include "sim/verilate.h"
#include "tests/unit/random_layers.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *target;
    int bits;
    long first_seed, seeds;
} core_case;

typedef struct {
    const core_config *core;
    layer_program program;
    hardware_plan plan;
    int16_t **buffers;
    long seed;
    int next_layer;
} trial;

static uint8_t *element_in(const trial *run, uint8_t *area, int buffer, int64_t index) {
    return area + run->plan.buffer_offset_bytes[buffer] +
           index * buffer_bits(&run->program, buffer) / 8;
}

// Of a layer and those that take turns with it, which are all counted with the first.
static uint64_t output_bytes(const trial *run, int index) {
    uint64_t bytes = 0;
    const planned_layer *layers = run->plan.layers;
    for (int i = index; i < run->program.layer_count &&
                        layers[i].end[QUEUE_COMPUTE] == layers[index].end[QUEUE_COMPUTE];
         i++)
        bytes += (uint64_t)view_elements(&run->program.layers[i].output) *
                 buffer_bits(&run->program, run->program.layers[i].output.buffer) / 8;
    return layers[index].first[QUEUE_COMPUTE] == layers[index].end[QUEUE_COMPUTE] ? 0 : bytes;
}

static void check_layer(harness *bench, void *context) {
    trial *run = context;
    const int index = run->next_layer++;
    const ir_layer *layer = &run->program.layers[index];
    evaluate_fixed_layer(layer, run->core->activation_bits, run->buffers);
    for (int64_t element = 0; element < view_elements(&layer->output); element++) {
        int64_t at = view_element_index(&layer->output, element);
        const uint8_t *bytes = element_in(run, bench->results, layer->output.buffer, at);
        int got = buffer_bits(&run->program, layer->output.buffer) == 8
                      ? (int8_t)bytes[0]
                      : (int16_t)(bytes[0] | bytes[1] << 8);
        int want = run->buffers[layer->output.buffer][at];
        if (got != want)
            fail_msg("seed %ld, layer %d of kind %d (%s): element %ld is %d, not %d", run->seed,
                     index, layer->kind, run->plan.layers[index].tiling, (long)element, got, want);
    }
    bench->watch_bytes = run->next_layer < run->program.layer_count
                             ? bench->watch_bytes + output_bytes(run, run->next_layer)
                             : UINT64_MAX;
}

static void fill_buffers(arena *pool, trial *run, harness *bench) {
    uint64_t random = (uint64_t)run->seed;
    run->buffers = ARENA_NEW(pool, int16_t *, run->program.buffer_count);
    for (int i = 0; i < run->program.buffer_count; i++) {
        const layer_buffer *buffer = &run->program.buffers[i];
        run->buffers[i] = buffer->fixed_constant ? (int16_t *)buffer->fixed_constant
                                                 : random_values(pool, &random, buffer->elements,
                                                                 buffer_bits(&run->program, i));
    }
    for (int i = 0; i < run->program.segments->input_count; i++) {
        int buffer = run->program.segments->inputs[i].device.buffer;
        for (int64_t at = 0; at < run->program.buffers[buffer].elements; at++)
            memcpy(element_in(run, bench->work, buffer, at), &run->buffers[buffer][at],
                   (size_t)buffer_bits(&run->program, buffer) / 8);
    }
}

static void run_layers(const trial *run, harness *bench, int first, int last) {
    if (!harness_start(bench, &run->plan.layers[first], &run->plan.layers[last]) ||
        !harness_wait(bench, 100000000))
        fail_msg("seed %ld: %s", run->seed, bench->failure);
    assert_int_equal(harness_read(bench, REG_FAULT), FAULT_NONE);
    assert_true(run->next_layer > last);
}

static void run_seed(const shim_calls *shim, const core_config *core, memory_timing memory,
                     long seed) {
    arena pool = {0};
    diag log = {.stream = stderr};
    const layer_program program = random_program(&pool, (uint64_t)seed, core->activation_bits,
                                                 core->units & UNIT_ROWS && seed % 4 == 1,
                                                 core->units & UNIT_WIDE && seed % 8 != 0);
    trial run = {core, program, .seed = seed};
    const machine on = machine_of(core, memory);
    assert_true(schedule_program(&pool, &log, &program, &on, &run.plan));
    harness *bench = harness_open(&log, shim,
                                  &(harness_options){.address_bits = core->address_bits,
                                                     .burst_beats = core->burst_beats,
                                                     .queue_count = run.plan.queue_count,
                                                     .image_bytes = run.plan.image_bytes,
                                                     .work_bytes = run.plan.work_bytes,
                                                     .timing = memory,
                                                     .stall_seed = seed % 3 ? (uint64_t)seed : 0,
                                                     .power_up_seed = (uint32_t)seed + 1});
    assert_non_null(bench);
    memcpy(bench->image, run.plan.image, (size_t)run.plan.image_bytes);
    fill_buffers(&pool, &run, bench);
    bench->watcher = check_layer;
    bench->watcher_context = &run;
    bench->watch_bytes = output_bytes(&run, 0);
    // Some programs run a layer at a time, as a package's self-test does.
    const int stride = seed % 5 ? run.program.layer_count : 1;
    for (int first = 0; first < run.program.layer_count; first += stride)
        run_layers(&run, bench, first, first + stride - 1);
    harness_close(bench);
    arena_release(&pool);
}

static void core_matches_the_integer_model(void **state) {
    const core_case *test = *state;
    arena pool = {0};
    diag log = {.stream = stderr};
    target where;
    core_config core;
    assert_true(target_load(&pool, &log, test->target, &where));
    assert_true(largest_core(&log, &where, test->bits, UNIT_ALL, &core));
    const char *folder = arena_format(&pool, "%s/engine_rtl", TEST_BINARY_DIR);
    assert_true(emit_rtl(&pool, &log, &core, folder));
    const shim_calls *shim = verilate(
        &pool, &log,
        &(rtl_source){.folder = folder, .file_list = RTL_FILE_LIST, .top = RTL_TOP_MODULE});
    assert_non_null(shim);
    for (long seed = test->first_seed; seed < test->first_seed + test->seeds; seed++)
        run_seed(shim, &core, where.memory, seed);
    arena_release(&pool);
}

int main(int count, char **arguments) {
    core_case cases[] = {
        {TEST_SOURCE_DIR "/e2e/targets/tiny.yaml", 16, 0, 120},
        {TEST_SOURCE_DIR "/e2e/targets/wide.yaml", 16, 1000, 120},
        {TEST_SOURCE_DIR "/e2e/targets/tiny.yaml", 8, 2000, 60},
        {TEST_SOURCE_DIR "/e2e/targets/wide.yaml", 8, 3000, 60},
        {TEST_SOURCE_DIR "/e2e/targets/pixels.yaml", 16, 4000, 120},
        {TEST_SOURCE_DIR "/e2e/targets/pixels.yaml", 8, 5000, 80},
        {TEST_SOURCE_DIR "/e2e/targets/halves.yaml", 8, 6000, 80},
    };
    if (count == 5)
        cases[0] = (core_case){arguments[1], (int)strtol(arguments[2], NULL, 10),
                               strtol(arguments[3], NULL, 10), strtol(arguments[4], NULL, 10)};
    struct CMUnitTest tests[COUNT_OF(cases)];
    for (int i = 0; i < COUNT_OF(cases); i++)
        tests[i] =
            (struct CMUnitTest)cmocka_unit_test_prestate(core_matches_the_integer_model, &cases[i]);
    return _cmocka_run_group_tests("engine", tests, count == 5 ? 1 : COUNT_OF(cases), NULL, NULL);
}
