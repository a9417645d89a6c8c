#include "base/numbers.h"
#include "codegen/tiled/core/kinds.h"
#include "codegen/tiled/core/signature.h"
#include "codegen/tiled/schedule.h"
#include "codegen/tiled/tasks/memory_plan.h"
#include "codegen/tiled/tasks/ring.h"
#include "codegen/tiled/tasks/waits.h"
#include "tests/unit/unit.h"

static const core_config CORE = {.activation_bits = 16,
                                 .input_lanes = 16,
                                 .output_lanes = 16,
                                 .requant_lanes = 8,
                                 .depthwise_taps = 3,
                                 .bus_bits = 128,
                                 .address_bits = 32,
                                 .burst_beats = 16,
                                 .activation_elements = 65536,
                                 .weight_words = 512,
                                 .partial_words = 1024,
                                 .scaling_words = 128,
                                 .stream_elements = 1024,
                                 .pixel_lanes = 1,
                                 .dsp_products = 1,
                                 .ports = 1,
                                 .units = UNIT_ALL,
                                 .descriptor_format = 1};

static void dense_axes_merge_into_one_run(void **state) {
    (void)state;
    strided_copy copy =
        copy_of_stream(format_numbered(1), 5, (int64_t[]){3, 4, 8}, (int64_t[]){32, 8, 1}, 1);
    assert_int_equal(copy.run, 96);
    assert_int_equal(copy.axis_count, 0);
    copy = copy_of_stream(format_numbered(1), 5, (int64_t[]){3, 4, 8}, (int64_t[]){64, 16, 1}, 1);
    assert_int_equal(copy.run, 8);
    assert_int_equal(copy.axis_count, 1);
    assert_int_equal(copy.axes[0].size, 12);
}

enum { SPACE = 1024 };

static strided_copy random_copy(uint64_t *random, bool touched[SPACE]) {
    int64_t sizes[3], strides[3] = {24, 8, 1};
    for (int axis = 0; axis < 3; axis++) {
        sizes[axis] = random_between(random, 1, 4);
        strides[axis] *= random_between(random, 1, 2);
    }
    const int64_t address = random_between(random, 0, 60);
    for (int64_t i = 0; i < sizes[0] * sizes[1] * sizes[2]; i++)
        touched[address + i / sizes[2] / sizes[1] * strides[0] +
                i / sizes[2] % sizes[1] * strides[1] + i % sizes[2] * strides[2]] = true;
    return copy_of_stream(format_numbered(1), address, sizes, strides, 1);
}

// A missed overlap would let a load overtake the store that it depends on.
static void no_overlap_is_missed(void **state) {
    (void)state;
    uint64_t random = 1;
    int apart = 0;
    for (int trial = 0; trial < 20000; trial++) {
        bool first[SPACE] = {0}, second[SPACE] = {0}, shared = false;
        strided_copy a = random_copy(&random, first), b = random_copy(&random, second);
        for (int i = 0; i < SPACE; i++)
            shared |= first[i] && second[i];
        assert_true(copies_may_overlap(&a, &b) || !shared);
        apart += !copies_may_overlap(&a, &b);
    }
    assert_true(apart > 4000);
}

static void other_channels_of_the_same_pixels_do_not_overlap(void **state) {
    (void)state;
    const int64_t sizes[] = {7, 7, 16}, strides[] = {448, 64, 1};
    strided_copy low = copy_of_stream(format_numbered(1), 0, sizes, strides, 1),
                 high = copy_of_stream(format_numbered(1), 16, sizes, strides, 1);
    assert_false(copies_may_overlap(&low, &high));
}

static void a_ring_forgets_what_was_overwritten(void **state) {
    (void)state;
    arena pool = {0};
    ring memory = {.capacity = 10};
    for (int64_t i = 0; i < 3; i++)
        ring_add(&pool, &memory, &(ring_key){{i}}, 4);
    assert_int_equal(ring_find(&memory, &(ring_key){{0}}).size, 0);
    assert_int_equal(ring_find(&memory, &(ring_key){{1}}).place, 4);
    arena_release(&pool);
}

enum { RANDOM_TASKS = 400 };

// The places of two regions of a ring meet, counted round its capacity.
static bool regions_meet(region a, region b, int64_t capacity) {
    for (int64_t i = a.place; i < a.place + a.size; i++)
        if (((i - b.place) % capacity + capacity) % capacity < b.size)
            return true;
    return false;
}

// Against every pair of tasks: a tile follows the load of what it reads, and no later one; a load
// follows every earlier tile that read a place which it overwrites.
static void waits_follow_from_regions(void **state) {
    (void)state;
    arena pool = {0};
    const machine on = machine_of(&CORE, BENCHMARK_MEMORY);
    task_graph graph = {.pool = &pool, .on = &on};
    wait_history history = {0};
    ring memory = ring_start(&CORE, SPACE_WEIGHTS);
    uint64_t random = 1;
    int held_back = 0;
    for (int64_t i = 0; i < RANDOM_TASKS; i++) {
        const region loaded =
            ring_add(&pool, &memory, &(ring_key){{i}}, random_between(&random, 1, 200));
        graph_add(&graph, QUEUE_WEIGHT, TASK_TRANSFER)->written = loaded;
        const int64_t wanted = i - random_between(&random, 0, 3);
        const region found = ring_find(&memory, &(ring_key){{wanted}});
        task_reads(graph_add(&graph, QUEUE_COMPUTE, TASK_TILE), found.size ? found : loaded);
        derive_waits(&history, &graph);
        const task *tiles = graph.tasks[QUEUE_COMPUTE], *load = &graph.tasks[QUEUE_WEIGHT][i];
        assert_int_equal(tiles[i].after[QUEUE_WEIGHT], (found.size ? wanted : i) + 1);
        assert_true(load->after[QUEUE_COMPUTE] <= i);
        for (int k = load->after[QUEUE_COMPUTE]; k < i; k++)
            assert_false(regions_meet(loaded, tiles[k].reads[0], memory.capacity));
        held_back += load->after[QUEUE_COMPUTE] == i;
    }
    assert_in_range(held_back, 1, RANDOM_TASKS / 2);
    arena_release(&pool);
}

static void a_load_waits_for_the_last_store_that_it_overlaps(void **state) {
    (void)state;
    arena pool = {0};
    const machine on = machine_of(&CORE, BENCHMARK_MEMORY);
    task_graph graph = {.pool = &pool, .on = &on};
    const region work = {SPACE_WORK, 1, 0};
    for (int64_t i = 0; i < 4; i++)
        graph_add_transfer(&graph, QUEUE_STORE, 0, &(strided_copy){.address = 100 * i, .run = 100},
                           (region){0}, work);
    graph.layer = 1;
    graph_add_transfer(&graph, QUEUE_ACTIVATION, 0, &(strided_copy){.address = 50, .run = 150},
                       work, (region){SPACE_ACTIVATIONS, 150, 0});
    derive_waits(&(wait_history){0}, &graph);
    assert_int_equal(graph.tasks[QUEUE_ACTIVATION]->after[QUEUE_STORE], 2);
    arena_release(&pool);
}

// Copies of a tensor, each reading the one before.
static layer_program chain(arena *pool, int length, int64_t rows, int64_t channels) {
    static channel_scaling scaling = {.multiplier = 1, .negative_multiplier = 1};
    layer_program program = {.activation_bits = 16,
                             .buffer_count = length + 1,
                             .layer_count = length,
                             .segment_count = 1};
    program.buffers = ARENA_NEW(pool, layer_buffer, length + 1);
    program.layers = ARENA_NEW(pool, ir_layer, length);
    program.segments = ARENA_NEW(pool, layer_segment, 1);
    program.segments->layer_count = length;
    layer_view view = {.rank = 3, .dims = {rows, 1, channels}, .strides = {channels, channels, 1}};
    for (int i = 0; i <= length; i++)
        program.buffers[i].elements = rows * channels;
    for (int i = 0; i < length; i++) {
        program.layers[i] =
            (ir_layer){.name = "copy",
                       .kind = LAYER_SUM,
                       .input = view,
                       .groups = 1,
                       .rows = {1, 1, 1, 0},
                       .columns = {1, 1, 1, 0},
                       .fixed = {.sum_weight = 1, .channel_count = 1, .channels = &scaling}};
        view.buffer++;
        program.layers[i].output = view;
    }
    return program;
}

static void a_chain_needs_room_for_two_tensors(void **state) {
    (void)state;
    arena pool = {0};
    layer_program program = chain(&pool, 9, 64, 64);
    int64_t offsets[10];
    assert_int_equal(plan_memory(&program, &CORE, NULL, offsets), 2 * 64 * 64 * 2);
    for (int i = 0; i < 9; i++)
        assert_int_not_equal(offsets[i], offsets[i + 1]);
    arena_release(&pool);
}

static void a_work_area_past_the_address_range_is_refused(void **state) {
    (void)state;
    arena pool = {0};
    diag log = {0};
    layer_program program = chain(&pool, 1, 1 << 15, 1 << 14);
    hardware_plan result;
    const machine on = machine_of(&CORE, BENCHMARK_MEMORY);
    assert_false(schedule_check_work_area(&log, &program, &on));
    assert_false(schedule_program(&pool, &log, &program, &on, &result));
    assert_int_equal(log.errors, 2);
    arena_release(&pool);
}

static void a_core_needs_only_the_units_of_its_layers(void **state) {
    (void)state;
    arena pool = {0};
    layer_program program = chain(&pool, 2, 4, 4);
    assert_int_equal(units_needed(&program), UNIT_VECTOR);
    program.layers[0].kind = LAYER_CONV;
    program.layers[1].kind = LAYER_DEPTHWISE;
    program.layers[1].side_op = SIDE_ADD;
    assert_int_equal(units_needed(&program), UNIT_DEPTHWISE | UNIT_SIDE);
    arena_release(&pool);
}

// Format 1, with two fields of one width in each other's places.
static descriptor_format shuffled_format(void) {
    descriptor_format format = *format_numbered(1);
    const int first = format.fields[TRANSFER_AFTER_COMPUTE].position;
    format.fields[TRANSFER_AFTER_COMPUTE].position = format.fields[TRANSFER_AFTER_STORE].position;
    format.fields[TRANSFER_AFTER_STORE].position = first;
    return format;
}

static int64_t field_of(const descriptor_format *format, const uint8_t *bytes, field which) {
    int64_t value = 0;
    for (int bit = 0, at = format->fields[which].position; bit < format->fields[which].bits;
         bit++, at++)
        value |= (int64_t)(bytes[at / 8] >> at % 8 & 1) << bit;
    return value;
}

static void the_table_places_each_field(void **state) {
    (void)state;
    arena pool = {0};
    const layer_program program = chain(&pool, 2, 4, 4);
    const descriptor_format format = shuffled_format();
    hardware_plan plan;
    assert_true(schedule_program(&pool, &(diag){0}, &program,
                                 &(machine){CORE, &format, BENCHMARK_MEMORY}, &plan));
    const uint8_t *second_load = plan.image + plan.layers[1].offset_bytes[QUEUE_ACTIVATION];
    assert_int_equal(field_of(&format, second_load, TRANSFER_AFTER_STORE),
                     plan.layers[0].end[QUEUE_STORE]);
    assert_int_equal(field_of(format_numbered(1), second_load, TRANSFER_AFTER_STORE), 0);
    arena_release(&pool);
}

static void the_signature_covers_the_layout(void **state) {
    (void)state;
    const uint32_t released = 0x574b721c; // what bench256's first bitstreams hold
    assert_int_equal(core_signature(&CORE, format_numbered(1)), released);
    descriptor_format format = shuffled_format();
    assert_int_not_equal(core_signature(&CORE, &format), released);
    for (field which = 0; which < FIELD_COUNT; which++) {
        format = *format_numbered(NEWEST_FORMAT);
        const uint32_t before = core_signature(&CORE, &format);
        format.fields[which].bits++;
        assert_int_not_equal(core_signature(&CORE, &format), before);
    }
}

static void slower_memory_is_estimated_slower(void **state) {
    (void)state;
    arena pool = {0};
    const layer_program program = chain(&pool, 3, 4, 4);
    hardware_plan fast, slow;
    machine on = machine_of(&CORE, BENCHMARK_MEMORY);
    assert_true(schedule_program(&pool, &(diag){0}, &program, &on, &fast));
    on.memory.write_latency += 100;
    assert_true(schedule_program(&pool, &(diag){0}, &program, &on, &slow));
    assert_true(slow.estimated_cycles >= fast.estimated_cycles + 300);
    arena_release(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_axes_merge_into_one_run),
        cmocka_unit_test(no_overlap_is_missed),
        cmocka_unit_test(other_channels_of_the_same_pixels_do_not_overlap),
        cmocka_unit_test(a_ring_forgets_what_was_overwritten),
        cmocka_unit_test(waits_follow_from_regions),
        cmocka_unit_test(a_load_waits_for_the_last_store_that_it_overlaps),
        cmocka_unit_test(the_table_places_each_field),
        cmocka_unit_test(the_signature_covers_the_layout),
        cmocka_unit_test(slower_memory_is_estimated_slower),
        cmocka_unit_test(a_chain_needs_room_for_two_tensors),
        cmocka_unit_test(a_work_area_past_the_address_range_is_refused),
        cmocka_unit_test(a_core_needs_only_the_units_of_its_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
