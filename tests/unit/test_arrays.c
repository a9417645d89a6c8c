// Arrays in .npz files.
#include "base/text.h"
#include "samples/arrays.h"
#include "tests/unit/scratch_folder.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <unistd.h>
#include <zip.h>

// Member i holds one byte, 'a' + i.
static void save_archive(arena *pool, const char *path, int count) {
    zip_t *archive = zip_open(path, ZIP_CREATE, NULL);
    const char *header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1,), }\n";
    for (int i = 0; i < count; i++) {
        text npy = {.pool = pool};
        text_print(&npy, "\x93NUMPY\1%c%c%c%s%c", 0, (int)strlen(header), 0, header, 'a' + i);
        zip_source_t *contents = zip_source_buffer(archive, npy.bytes, npy.length, 0);
        assert_int_equal(zip_file_add(archive, arena_format(pool, "arr_%d.npy", i), contents, 0),
                         i);
    }
    assert_int_equal(zip_close(archive), 0);
}

// Opening it for each member would take time in the square of their number.
static void an_archive_is_opened_once_for_all_its_members(void **state) {
    scratch_folder *test = *state;
    save_archive(&test->pool, "stack.npz", 3);
    array_list found;
    assert_true(arrays_find(&test->pool, &test->log, "stack.npz", &found));
    assert_int_equal(found.count, 3);
    array_reader reader = {0};
    for (int i = 0; i < found.count; i++) {
        char value = 0;
        assert_true(array_read(&reader, &test->log, &found.items[i], 0, 1, &value));
        assert_int_equal(value, 'a' + i);
        unlink("stack.npz");
    }
    array_reader_close(&reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_archive_is_opened_once_for_all_its_members),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
