#include "samples/labels.h"

#include "samples/arrays.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LABELS_LIMIT_BYTES = 1 << 30 };

static bool read_text_labels(arena *pool, diag *log, const char *path, rt_tensor *labels) {
    file_bytes file;
    if (!file_read(pool, log, path, LABELS_LIMIT_BYTES, &file))
        return false;
    int64_t *values = NULL;
    int64_t count = 0;
    const char *next = file.bytes + (strncmp(file.bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    while ((next += strspn(next, " \t\r\n,;")) < file.bytes + file.length) {
        char *end;
        double value = strtod(next, &end);
        if (end == next || value != floor(value) || fabs(value) > INT32_MAX)
            return diag_error(log,
                              "label %" PRId64
                              " of '%s' is not a class number; give an array file, "
                              "or text with one number for each sample",
                              count + 1, path);
        *ARENA_PUSH(pool, values, count) = (int64_t)value;
        next = end;
    }
    *labels = (rt_tensor){.type = RT_INT64, .rank = 1, .dims = {count}, .data = values};
    return true;
}

bool labels_read(arena *pool, diag *log, const char *path, rt_tensor *labels) {
    return is_array_file(path) ? array_load(pool, log, path, labels)
                               : read_text_labels(pool, log, path, labels);
}
