// The copy between host tensors and the accelerator's buffers.
#include "runtime/driver/transfer.h"
#include "tests/unit/unit.h"

#include <math.h>

// Two channels of three pixels, from channels first to pixels that are padded to four channels.
static const rt_transfer to_channels_last = {.rank = 2,
                                             .dims = {3, 2},
                                             .host_strides = {1, 3},
                                             .device_offset = 1,
                                             .device_strides = {4, 1},
                                             .scale = 0.5,
                                             .zero_point = 10,
                                             .value_bits = 8,
                                             .storage_bits = 8};

static void numbers_round_and_saturate(void **state) {
    (void)state;
    assert_int_equal(rt_quantize(2.5, 1, 0, 16), 2);
    assert_int_equal(rt_quantize(3.5, 1, 0, 16), 4);
    assert_int_equal(rt_quantize(-0.76, 0.5, 1, 16), -1);
    assert_int_equal(rt_quantize(1e30, 1e-30, 0, 16), INT16_MAX);
    assert_int_equal(rt_quantize(-INFINITY, 1, 5, 8), INT8_MIN);
    assert_int_equal(rt_quantize(255, 1, -128, 8), INT8_MAX);
    assert_int_equal(rt_quantize(NAN, 1, -7, 8), -7);
}

static void a_copy_permutes_and_leaves_padding_alone(void **state) {
    (void)state;
    float values[6] = {0, 1, 2, -1, -2, 100}, back[6] = {0};
    int8_t buffer[12] = {0};
    rt_transfer_in(&to_channels_last, &(rt_tensor){RT_FLOAT32, 1, {6}, values}, 0, buffer);
    assert_memory_equal(buffer, ((int8_t[]){0, 10, 8, 0, 0, 12, 6, 0, 0, 14, 127, 0}), 12);
    assert_int_equal(rt_transfer_device_end(&to_channels_last), 11);
    rt_transfer_out(&to_channels_last, buffer, &(rt_tensor){RT_FLOAT32, 1, {6}, back}, 0);
    assert_memory_equal(back, ((float[]){0, 1, 2, -1, -2, 58.5F}), sizeof back);
}

static void a_last_chunk_stays_inside_its_tensor(void **state) {
    (void)state;
    int64_t values[11] = {[6] = 1, 2, 3, 4, 77};
    rt_tensor host = {RT_INT64, 1, {10}, values};
    int8_t buffer[12] = {0};
    rt_transfer_in(&to_channels_last, &host, 6, buffer);
    assert_memory_equal(buffer, ((int8_t[]){0, 12, 18, 0, 0, 14, 10, 0, 0, 16, 10, 0}), 12);
    buffer[1] = 17;
    rt_transfer_out(&to_channels_last, buffer, &host, 6);
    assert_memory_equal(values + 6, ((int64_t[]){4, 2, 3, 4, 77}), 5 * sizeof *values);
}

static void checksums_follow_values_and_places_but_not_storage(void **state) {
    (void)state;
    int16_t values[6] = {1, -2, 3, -4, 5, -6}, back[6];
    int8_t buffer[12] = {0};
    rt_transfer dense = {.rank = 1, .dims = {6}, .device_strides = {1}, .storage_bits = 16};
    rt_transfer_scatter(&to_channels_last, values, buffer);
    rt_transfer_gather(&to_channels_last, buffer, back);
    assert_memory_equal(back, values, sizeof values);
    uint64_t checksum = rt_transfer_checksum(&dense, values);
    assert_int_equal(rt_transfer_checksum(&to_channels_last, buffer), checksum);
    assert_int_equal(rt_transfer_first_difference(&to_channels_last, buffer, values, 0), -1);

    buffer[5] = 5;
    buffer[9] = 3;
    assert_int_not_equal(rt_transfer_checksum(&to_channels_last, buffer), checksum);
    assert_int_equal(rt_transfer_first_difference(&to_channels_last, buffer, values, 1), 2);
    assert_int_equal(rt_transfer_first_difference(&to_channels_last, buffer, values, 2), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_round_and_saturate),
        cmocka_unit_test(a_copy_permutes_and_leaves_padding_alone),
        cmocka_unit_test(a_last_chunk_stays_inside_its_tensor),
        cmocka_unit_test(checksums_follow_values_and_places_but_not_storage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
