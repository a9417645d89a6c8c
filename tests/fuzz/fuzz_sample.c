// A sample file. The first byte picks its extension, and the second the input that it is for.
#include "base/numbers.h"
#include "samples/samples.h"
#include "tests/fuzz/fuzz.h"

enum { MOST_SAMPLES = 4 };

bool fuzz_one(arena *pool, diag *log, unsigned char *bytes, size_t length) {
    const char *paths[] = {"sample.npy", "sample.npz", "sample.pb", "sample.png", "sample.jpg"};
    const sample_port ports[] = {
        {"x", {RT_FLOAT32, 4, {1, 3, 4, 4}, NULL}, {0}},
        {"x", {RT_UINT8, 4, {RT_UNKNOWN, 4, 4, 3}, NULL}, {.resize = RT_RESIZE_LETTERBOX}},
        {"x", {RT_INT64, 4, {1, 3, RT_UNKNOWN, 4}, NULL}, {.resize = RT_RESIZE_CROP}},
    };
    if (length < 2)
        return true;
    const char **path = &paths[bytes[0] % COUNT_OF(paths)];
    fuzz_write(*path, bytes + 2, length - 2);
    sample_request request = {.ports = &ports[bytes[1] % COUNT_OF(ports)],
                              .port_count = 1,
                              .words = {path, 1},
                              .flag = "--input"};
    sample_set *set = samples_open(pool, log, &request);
    bool read = set != NULL;
    for (int64_t i = 0; read && i < min64(samples_count(set), MOST_SAMPLES); i++)
        read = samples_read(set, i) != NULL;
    samples_close(set);
    return read;
}
