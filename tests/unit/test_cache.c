// The build cache, with a shell script for a compiler.
#include "sim/cache.h"
#include "tests/unit/unit.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    arena pool;
    const char *folder;
} fixture;

// Each build adds a line to ../builds.
static const char *build(fixture *test, const char *source, const char *script) {
    build_recipe recipe = {.product = "out"};
    *ARENA_PUSH(&test->pool, recipe.files, recipe.file_count) =
        (build_file){"deep/in", {source, strlen(source)}};
    tool_call_add(&test->pool, ARENA_PUSH(&test->pool, recipe.calls, recipe.call_count), "sh", "-c",
                  arena_format(&test->pool, "echo >>../builds; %s", script), NULL);
    return cache_build(&test->pool, &(diag){0}, &recipe);
}

static const char *contents(fixture *test, const char *path) {
    file_bytes file;
    assert_non_null(path);
    assert_true(
        file_read(&test->pool, &(diag){0}, path_join(&test->pool, test->folder, path), 99, &file));
    return file.bytes;
}

static int open_cache(void **state) {
    fixture *test = *state = calloc(1, sizeof *test);
    test->folder = mkdtemp(arena_format(&test->pool, "%s/a cache XXXXXX", TEST_BINARY_DIR));
    return test->folder ? setenv("ONNX2RTL_CACHE", test->folder, 1) : -1;
}

static int remove_cache(void **state) {
    fixture *test = *state;
    folder_remove(test->folder);
    arena_release(&test->pool);
    free(test);
    return 0;
}

static void builds_are_kept_by_content(void **state) {
    assert_string_equal(contents(*state, build(*state, "one", "cp deep/in out")), "one");
    assert_string_equal(contents(*state, build(*state, "two", "cp deep/in out")), "two");
    assert_string_equal(contents(*state, build(*state, "one", "cp deep/in out")), "one");
    assert_string_equal(contents(*state, "builds"), "\n\n");
    assert_string_equal(contents(*state, build(*state, "one", "rev deep/in >out")), "eno");
}

static void a_failed_build_is_not_kept(void **state) {
    const char *fails_once = "cp deep/in out; test $(wc -l <../builds) = 2";
    assert_null(build(*state, "one", fails_once));
    assert_string_equal(contents(*state, build(*state, "one", fails_once)), "one");
}

static void a_damaged_product_is_built_again(void **state) {
    const char *damaged[] = {"", "on", "one more", "One"};
    const char *product = build(*state, "one", "cp deep/in out");
    for (size_t i = 0; i < sizeof damaged / sizeof *damaged; i++) {
        assert_true(file_write(&(diag){0}, product, damaged[i], strlen(damaged[i])));
        assert_string_equal(contents(*state, build(*state, "one", "cp deep/in out")), "one");
    }
}

static void two_programs_build_once(void **state) {
    const char *slow = "printf o >>out; sleep 0.2; printf k >>out";
    pid_t other = fork();
    if (other == 0)
        _exit(build(*state, "", slow) == NULL);
    assert_string_equal(contents(*state, build(*state, "", slow)), "ok");
    int status;
    assert_int_equal(waitpid(other, &status, 0), other);
    assert_int_equal(status, 0);
    assert_string_equal(contents(*state, "builds"), "\n");
}

// The tool ignores SIGTERM, outlives the program that started it, and writes more; the next build
// must not see that.
static void an_interrupted_build_leaves_no_trace(void **state) {
    const char *interrupts_once = "trap '' TERM; printf o >>out; if test $(wc -l <../builds) = 1; "
                                  "then kill -KILL $PPID; sleep 0.2; fi; "
                                  "printf k >>\"$PWD/out\"";
    pid_t victim = fork();
    if (victim == 0)
        _exit(build(*state, "", interrupts_once) == NULL);
    int status;
    assert_int_equal(waitpid(victim, &status, 0), victim);
    assert_true(WIFSIGNALED(status));
    assert_string_equal(contents(*state, build(*state, "", interrupts_once)), "ok");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(builds_are_kept_by_content, open_cache, remove_cache),
        cmocka_unit_test_setup_teardown(a_failed_build_is_not_kept, open_cache, remove_cache),
        cmocka_unit_test_setup_teardown(a_damaged_product_is_built_again, open_cache, remove_cache),
        cmocka_unit_test_setup_teardown(two_programs_build_once, open_cache, remove_cache),
        cmocka_unit_test_setup_teardown(an_interrupted_build_leaves_no_trace, open_cache,
                                        remove_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
