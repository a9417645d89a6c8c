#include "ir/graph/print.h"
#include "tests/unit/unit.h"

#include "frontend/frontend.h"
#include "frontend/operators.h"

#include <string.h>

// y = vendor.Warp(x, mode="ab", gain=2), with x of shape 2x3; then z = Relu(y).
static const char model_bytes[] =
    "\x08\x08\x42\x02\x10\x0d\x3a\x5e"
    "\x0a\x32\x0a\x01x\x12\x01y\x22\x04Warp\x3a\x06vendor"
    "\x2a\x0d\x0a\x04mode\x22\x02"
    "ab\xa0\x01\x03"
    "\x2a\x0d\x0a\x04gain\x18\x02\xa0\x01\x02\x6a\x00"
    "\x0a\x0c\x0a\x01y\x12\x01z\x22\x04Relu"
    "\x5a\x13\x0a\x01x\x12\x0e\x0a\x0c\x08\x01\x12\x08\x0a\x02\x08\x02\x0a\x02\x08\x03"
    "\x62\x05\x0a\x01z\x1a\x00";

enum { MODEL_BYTES = sizeof model_bytes - 1 };

static ir_model *load(arena *pool, diag *log, const void *bytes, size_t size,
                      const frontend_options *options) {
    const onnx_file *file = frontend_parse(pool, log, "m", arena_copy(pool, bytes, size, 1), size);
    return file ? frontend_import(pool, log, file, options) : NULL;
}

static void a_custom_operator_gets_its_attributes_as_inputs(void **state) {
    (void)state;
    arena pool = {0};
    rt_tensor output = {RT_NO_TYPE, 2, {RT_UNKNOWN, 5}, NULL};
    custom_operator warp = {"vendor.Warp", NULL, "warp", &output, 1};
    frontend_options options = {.custom = &warp, .custom_count = 1};
    const ir_model *model =
        load(&pool, &(diag){.stream = stderr}, model_bytes, MODEL_BYTES, &options);
    assert_non_null(model);
    text dump = {.pool = &pool};
    graph_print(&dump, model->graph);
    assert_string_equal(text_string(&dump),
                        "%0 = input 'x' : float32 2x3\n"
                        "%1 = constant [2] : int64 scalar\n"
                        "%2 = constant [97 98] : uint8 2\n"
                        "%3 = custom(%0, %1, %2) symbol=warp : float32 2x5 # Warp_0\n"
                        "%4 = relu(%3) : float32 2x5 # Relu_1\n"
                        "return %4\n");
    arena_release(&pool);
}

static void a_damaged_file_is_read_or_refused_with_a_message(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 4000; trial++) {
        char bytes[MODEL_BYTES];
        memcpy(bytes, model_bytes, MODEL_BYTES);
        bool is_cut = trial < MODEL_BYTES;
        if (!is_cut)
            bytes[random_between(&seed, 0, MODEL_BYTES - 1)] = (char)random_next(&seed);
        arena pool = {0};
        diag log = {0};
        const ir_model *model = load(&pool, &log, bytes, is_cut ? (size_t)trial : MODEL_BYTES,
                                     &(frontend_options){.keep_unsupported = true});
        assert_int_equal(model == NULL, log.errors > 0);
        assert_false(is_cut && model);
        arena_release(&pool);
    }
}

static void every_row_of_the_table_can_be_found(void **state) {
    (void)state;
    for (const operator_domain *const *table = operator_domains; *table; table++)
        for (const onnx_operator *row = (*table)->rows; row < (*table)->rows + (*table)->row_count;
             row++)
            assert_ptr_equal(find_operator((*table)->names[0], row->name), row);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_custom_operator_gets_its_attributes_as_inputs),
        cmocka_unit_test(a_damaged_file_is_read_or_refused_with_a_message),
        cmocka_unit_test(every_row_of_the_table_can_be_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
