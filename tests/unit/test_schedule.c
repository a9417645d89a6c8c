#include "base/numbers.h"
#include "codegen/tiled/memory_plan.h"
#include "codegen/tiled/schedule.h"
#include "codegen/tiled/tasks/ring.h"
#include "codegen/tiled/tiling/copy.h"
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
                                 .units = UNIT_ALL};

static void dense_axes_merge_into_one_run(void **state) {
    (void)state;
    strided_copy copy = copy_of_stream(5, (int64_t[]){3, 4, 8}, (int64_t[]){32, 8, 1});
    assert_int_equal(copy.run, 96);
    assert_int_equal(copy.axis_count, 0);
    copy = copy_of_stream(5, (int64_t[]){3, 4, 8}, (int64_t[]){64, 16, 1});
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
    return copy_of_stream(address, sizes, strides);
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
    strided_copy low = copy_of_stream(0, sizes, strides), high = copy_of_stream(16, sizes, strides);
    assert_false(copies_may_overlap(&low, &high));
}

static void a_load_waits_for_the_users_of_what_it_overwrites(void **state) {
    (void)state;
    arena pool = {0};
    ring buffer = {.capacity = 10};
    for (int64_t i = 0; i < 2; i++) {
        ring_add(&pool, &buffer, &(ring_key){{i}})->used_until = 7 + i;
        assert_int_equal(ring_extend(&buffer, 4), 0);
    }
    ring_add(&pool, &buffer, &(ring_key){{2}});
    assert_int_equal(ring_extend(&buffer, 2), 0);
    assert_int_equal(ring_extend(&buffer, 1), 7);
    assert_null(ring_find(&buffer, &(ring_key){{0}}));
    assert_non_null(ring_find(&buffer, &(ring_key){{1}}));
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
    assert_int_equal(plan_memory(&program, &CORE, offsets), 2 * 64 * 64 * 2);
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
    assert_false(schedule_program(&pool, &log, &program, &CORE, &result));
    assert_int_equal(log.errors, 1);
    arena_release(&pool);
}

static void a_core_needs_only_the_units_of_its_layers(void **state) {
    (void)state;
    arena pool = {0};
    layer_program program = chain(&pool, 2, 4, 4);
    assert_int_equal(schedule_units(&program), UNIT_VECTOR);
    program.layers[0].kind = LAYER_CONV;
    program.layers[1].kind = LAYER_DEPTHWISE;
    program.layers[1].side_op = SIDE_ADD;
    assert_int_equal(schedule_units(&program), UNIT_DEPTHWISE | UNIT_SIDE);
    arena_release(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_axes_merge_into_one_run),
        cmocka_unit_test(no_overlap_is_missed),
        cmocka_unit_test(other_channels_of_the_same_pixels_do_not_overlap),
        cmocka_unit_test(a_load_waits_for_the_users_of_what_it_overwrites),
        cmocka_unit_test(a_chain_needs_room_for_two_tensors),
        cmocka_unit_test(a_work_area_past_the_address_range_is_refused),
        cmocka_unit_test(a_core_needs_only_the_units_of_its_layers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
