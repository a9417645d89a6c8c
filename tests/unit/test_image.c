// Camera frames. Resampling is compared with Pillow's in tests/e2e/test_images.py.
#include "runtime/driver/picture.h"
#include "unit.h"

static void stride_and_format_do_not_change_the_result(void **state) {
    (void)state;
    enum { WIDTH = 7, HEIGHT = 5, STRIDE = 32 };
    uint8_t rgb[HEIGHT][WIDTH][3];
    uint8_t bgr[HEIGHT][STRIDE] = {{0}};
    uint64_t seed = 1;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < 3; c++)
                bgr[y][3 * x + 2 - c] = rgb[y][x][c] = (uint8_t)random_next(&seed);
    const rt_picture frames[] = {{&rgb[0][0][0], WIDTH, HEIGHT, 0, RT_PIXELS_RGB},
                                 {&bgr[0][0], WIDTH, HEIGHT, STRIDE, RT_PIXELS_BGR}};
    for (rt_frame_resize resize = RT_RESIZE_STRETCH; resize < RT_RESIZE_NONE; resize++) {
        float values[2][3 * 4 * 4];
        rt_error error;
        for (int i = 0; i < 2; i++)
            assert_true(rt_preprocess(&(rt_preprocessing){.resize = resize}, &frames[i],
                                      &(rt_tensor){RT_FLOAT32, 4, {1, 3, 4, 4}, values[i]},
                                      &error));
        assert_memory_equal(values[0], values[1], sizeof values[0]);
    }
}

static void a_grey_frame_is_letterboxed_into_integers(void **state) {
    (void)state;
    const uint8_t pixels[] = {0, 255};
    const rt_preprocessing settings = {
        .resize = RT_RESIZE_LETTERBOX, .pad_pixel = 114, .mean = {128}};
    int8_t values[6];
    rt_error error;
    assert_true(rt_preprocess(&settings, &(rt_picture){pixels, 2, 1, 0, RT_PIXELS_GREY},
                              &(rt_tensor){RT_INT8, 4, {1, 1, 3, 2}, values}, &error));
    assert_memory_equal(values, ((int8_t[]){-14, -14, -128, 127, -14, -14}), sizeof values);
}

static void bad_frames_and_inputs_are_refused(void **state) {
    (void)state;
    const uint8_t pixels[12] = {0};
    float values[16];
    const rt_preprocessing plain = {0};
    const rt_picture good = {pixels, 2, 2, 0, RT_PIXELS_RGB};
    const rt_tensor input = {RT_FLOAT32, 3, {1, 4, 4}, values};
    rt_error error;
    assert_true(rt_preprocess(&plain, &good, &input, &error));
    assert_false(
        rt_preprocess(&plain, &(rt_picture){pixels, 2, 2, 5, RT_PIXELS_RGB}, &input, &error));
    assert_false(
        rt_preprocess(&plain, &(rt_picture){pixels, 0, 2, 0, RT_PIXELS_RGB}, &input, &error));
    assert_false(
        rt_preprocess(&plain, &(rt_picture){NULL, 2, 2, 0, RT_PIXELS_RGB}, &input, &error));
    assert_false(
        rt_preprocess(&(rt_preprocessing){.resize = RT_RESIZE_NONE}, &good, &input, &error));
    assert_false(
        rt_preprocess(&plain, &good, &(rt_tensor){RT_FLOAT32, 2, {1, 16}, values}, &error));
    assert_false(
        rt_preprocess(&plain, &good, &(rt_tensor){RT_FLOAT32, 4, {2, 1, 2, 4}, values}, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stride_and_format_do_not_change_the_result),
        cmocka_unit_test(a_grey_frame_is_letterboxed_into_integers),
        cmocka_unit_test(bad_frames_and_inputs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
