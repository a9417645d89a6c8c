// The public header, and what becomes of a call that is abandoned.
#include "base/guard.h"
#include "compiler/libonnx2rtl.h"
#include "tests/unit/scratch_folder.h"
#include "tests/unit/unit.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/wait.h>

// y = x [[0.5, -0.25], [0.75, 1]]
static const unsigned char model_bytes[] = {
    8,   8,   58, 77,  10,  17,  10, 1,   120, 10,  1,   119, 18, 1,  121, 34, 6,  77,
    97,  116, 77, 117, 108, 18,  1,  103, 42,  27,  8,   2,   8,  2,  16,  1,  66, 1,
    119, 74,  16, 0,   0,   0,   63, 0,   0,   128, 190, 0,   0,  64, 63,  0,  0,  128,
    63,  90,  19, 10,  1,   120, 18, 14,  10,  12,  8,   1,   18, 8,  10,  2,  8,  1,
    10,  2,   8,  2,   98,  3,   10, 1,   121, 66,  4,   10,  0,  16, 17};
static const float rows[3][2] = {{1, 2}, {-2, 1}, {0.5F, -1}};
static const float products[3][2] = {{2, 1.75F}, {-0.25F, 1.5F}, {-0.5F, -1.125F}};

static const onnx2rtl_data model = {
    .name = "model.onnx", .bytes = model_bytes, .length = sizeof model_bytes};
static const onnx2rtl_data samples = {"rows",           rows, sizeof rows,
                                      ONNX2RTL_FLOAT32, 2,    (const int64_t[]){3, 2}};

static atomic_long allocations, failing_allocation;

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_calloc(size_t count, size_t bytes);
void *__wrap_calloc(size_t count, size_t bytes) {
    return ++allocations == failing_allocation ? NULL : __real_calloc(count, bytes);
}

// Only a build with the sanitizers has these.
__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);
// NOLINTEND(bugprone-reserved-identifier)

static onnx2rtl_status compile(onnx2rtl_session *session, const char *folder) {
    onnx2rtl_argument arguments[] = {
        {.data = &model}, {.flag = "calib", .data = &samples}, {.flag = "output", .value = folder}};
    return onnx2rtl_call(
        session,
        &(onnx2rtl_request){.verb = "compile", .arguments = arguments, .argument_count = 3});
}

static onnx2rtl_status run(onnx2rtl_session *session, const onnx2rtl_package *loaded,
                           onnx2rtl_argument argument) {
    return onnx2rtl_call(session, &(onnx2rtl_request){.verb = "run",
                                                      .arguments = &argument,
                                                      .argument_count = 1,
                                                      .package = loaded,
                                                      .keeps_outputs = true});
}

static int entries_in(const char *folder) {
    arena pool = {0};
    name_list list;
    assert_true(folder_list(&pool, &(diag){0}, folder, &list));
    arena_release(&pool);
    return list.count;
}

static void check_package(const char *folder) {
    onnx2rtl_package *loaded;
    onnx2rtl_session *session = onnx2rtl_create(NULL);
    assert_int_equal(onnx2rtl_load(session, folder, &loaded), ONNX2RTL_OK);
    onnx2rtl_destroy(session);
    session = onnx2rtl_create(NULL);
    assert_int_equal(run(session, loaded, (onnx2rtl_argument){"input", "x=rows", &samples}),
                     ONNX2RTL_OK);
    const onnx2rtl_result *result = onnx2rtl_last_result(session);
    assert_int_equal(result->output_count, 1);
    const onnx2rtl_data *y = &result->outputs[0].array;
    assert_string_equal(y->name, "y");
    assert_int_equal(y->length, sizeof products);
    assert_memory_equal(y->shape, samples.shape, 2 * sizeof *y->shape);
    for (int i = 0; i < 6; i++)
        assert_float_equal(((const float *)y->bytes)[i], products[i / 2][i % 2], 1e-3);
    onnx2rtl_destroy(session);
    onnx2rtl_unload(loaded);
}

static void *compile_on_its_own(void *folder) {
    onnx2rtl_session *session = onnx2rtl_create(NULL);
    bool ok = true;
    for (int i = 0; i < 3; i++)
        ok &= compile(session, folder) == ONNX2RTL_OK;
    onnx2rtl_destroy(session);
    return ok ? folder : NULL;
}

static void two_threads_compile_from_memory(void **state) {
    (void)state;
    pthread_t other;
    void *done;
    assert_int_equal(pthread_create(&other, NULL, compile_on_its_own, "first"), 0);
    assert_non_null(compile_on_its_own("second"));
    pthread_join(other, &done);
    assert_non_null(done);
    check_package("first");
    check_package("second");
}

static void bad_requests_are_explained(void **state) {
    (void)state;
    const struct {
        onnx2rtl_argument argument;
        const char *words;
    } cases[] = {
        {{.flag = "inptu", .value = "x"}, "did you mean 'input'"},
        {{.flag = "input"}, "--input needs a value"},
        {{.flag = "prepare", .value = "1"}, "takes no value"},
        {{"input", NULL, &(onnx2rtl_data){"short", rows, 4, ONNX2RTL_FLOAT32, 2, samples.shape}},
         "'short' has 4 bytes"},
        {{"input", NULL, &(onnx2rtl_data){"odd", rows, 24, (onnx2rtl_type)8, 2, samples.shape}},
         "unknown type"},
        {{"input", NULL, &(onnx2rtl_data){"deep", rows, 24, ONNX2RTL_FLOAT32, 9, samples.shape}},
         "at most 8 axes"},
        {{"input", NULL, &(onnx2rtl_data){.length = 1}}, "needs a name"},
    };
    onnx2rtl_session *session = onnx2rtl_create(NULL);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_int_equal(run(session, NULL, cases[i].argument), ONNX2RTL_USAGE);
        assert_non_null(strstr(onnx2rtl_last_result(session)->error, cases[i].words));
    }
    onnx2rtl_package *loaded;
    assert_int_equal(onnx2rtl_load(session, "absent", &loaded), ONNX2RTL_FAILED);
    assert_null(loaded);
    assert_non_null(strstr(onnx2rtl_last_result(session)->error, "absent"));
    onnx2rtl_destroy(session);
}

static bool count_down(void *left, const char *activity, double done, int64_t total) {
    (void)activity, (void)done, (void)total;
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD); // no process has been started
    return --*(int *)left != 0;
}

static void a_callback_cancels_at_every_stage(void **state) {
    (void)state;
    int left, stage = 0;
    onnx2rtl_session *session =
        onnx2rtl_create(&(onnx2rtl_callbacks){.progress = count_down, .state = &left});
    for (left = ++stage; compile(session, "out") == ONNX2RTL_CANCELLED; left = ++stage)
        assert_int_equal(entries_in("."), 0);
    assert_true(stage > 5 && left > 0);
    onnx2rtl_cancel(session);
    assert_int_equal(compile(session, "out"), ONNX2RTL_CANCELLED);
    onnx2rtl_destroy(session);
    check_package("out");
}

// What jansson and libyaml hold at that moment is lost, so leaks are not counted here.
static void memory_may_run_out_anywhere(void **state) {
    (void)state;
    enum { TRIALS = 60 };
    onnx2rtl_session *session = onnx2rtl_create(NULL);
    allocations = 0;
    assert_int_equal(compile(session, "out"), ONNX2RTL_OK);
    const long needed = allocations;
    const int descriptors = entries_in("/proc/self/fd");
    if (__lsan_disable)
        __lsan_disable();
    for (long i = 0; i < TRIALS; i++) {
        allocations = 0;
        failing_allocation = 1 + i * (needed - 1) / TRIALS;
        assert_int_equal(compile(session, "out"), ONNX2RTL_OUT_OF_MEMORY);
        failing_allocation = 0;
        assert_string_equal(onnx2rtl_last_result(session)->error, "out of memory");
        assert_int_equal(entries_in("."), 1);
    }
    if (__lsan_enable)
        __lsan_enable();
    assert_int_equal(entries_in("/proc/self/fd"), descriptors);
    onnx2rtl_destroy(session);
    check_package("out");
}

static void count_release(void *count, size_t unused) {
    (void)unused;
    ++*(int *)count;
}

static void *break_an_assertion(void *counts) {
    int *released = counts;
    guard_hold(count_release, &released[0], 0);
    guard_hold(count_release, &released[1], 0);
    guard_drop(&released[0]);
    assert(released[0] == 7);
    return NULL;
}

static void a_failed_assertion_ends_only_the_call(void **state) {
    (void)state;
    guard owner = {.lock = PTHREAD_MUTEX_INITIALIZER};
    int released[2] = {0};
    assert_false(guard_run(&owner, break_an_assertion, released));
    assert_int_equal(owner.state, GUARD_BUG);
    assert_non_null(strstr(owner.bug, "released[0] == 7"));
    assert_true(released[0] == 0 && released[1] == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(two_threads_compile_from_memory),
        SCRATCH_TEST(bad_requests_are_explained),
        SCRATCH_TEST(a_callback_cancels_at_every_stage),
        SCRATCH_TEST(memory_may_run_out_anywhere),
        cmocka_unit_test(a_failed_assertion_ends_only_the_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
