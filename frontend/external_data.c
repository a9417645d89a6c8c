#include "frontend/external_data.h"

#include "base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const char *location;
    int64_t offset, length; // the length is -1 if not given
} external_range;

static bool parse_count(const char *digits, int64_t *count) {
    char *end = NULL;
    errno = 0;
    *count = strtoll(digits, &end, 10);
    return !errno && end != digits && !*end && *count >= 0;
}

static bool parse_range(const Onnx__TensorProto *proto, external_range *range) {
    *range = (external_range){.location = "", .length = -1};
    bool ok = true;
    for (size_t i = 0; ok && i < proto->n_external_data; i++) {
        const char *key = or_empty(proto->external_data[i]->key);
        const char *value = or_empty(proto->external_data[i]->value);
        if (strcmp(key, "location") == 0)
            range->location = value;
        else if (strcmp(key, "offset") == 0)
            ok = parse_count(value, &range->offset);
        else if (strcmp(key, "length") == 0)
            ok = parse_count(value, &range->length);
    }
    return ok && *range->location;
}

static bool lies_in(const char *real_path, const char *folder) {
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder))
        return false;
    size_t length = strlen(real_folder);
    return strncmp(real_path, real_folder, length) == 0 &&
           (length == 1 || real_path[length] == '/');
}

// Download caches link the model and its weights to one other folder, so that one counts too.
static bool lies_beside_model(const tensor_reader *reader, const char *real_path) {
    char real_model[PATH_MAX];
    return lies_in(real_path, path_folder(reader->pool, reader->path)) ||
           (realpath(reader->path, real_model) &&
            lies_in(real_path, path_folder(reader->pool, real_model)));
}

static bool locate(const tensor_reader *reader, const char *location, char real_path[PATH_MAX]) {
    const char *path = path_join(reader->pool, path_folder(reader->pool, reader->path), location);
    bool climbs = *location == '/' || strstr(arena_format(reader->pool, "/%s/", location), "/../");
    if (!climbs && !realpath(path, real_path))
        return diag_error(reader->log,
                          "%s keeps its weights in '%s', which cannot be read: %s. Copy that file "
                          "into the model's folder",
                          reader->path, location, strerror(errno));
    if (climbs || !lies_beside_model(reader, real_path))
        return diag_error(reader->log,
                          "%s keeps its weights in '%s', which is outside the model's folder. Save "
                          "the model with its weights beside it",
                          reader->path, location);
    return true;
}

static bool read_range(const char *path, int64_t offset, void *data, size_t bytes) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    bool ok = fseeko(file, (off_t)offset, SEEK_SET) == 0 && fread(data, 1, bytes, file) == bytes;
    return fclose(file) == 0 && ok;
}

bool read_external_data(const tensor_reader *reader, const Onnx__TensorProto *proto,
                        rt_tensor *tensor) {
    const char *name = or_empty(proto->name);
    int64_t bytes = rt_bytes(tensor);
    external_range range;
    if (!parse_range(proto, &range))
        return diag_error(reader->log, "%s: tensor '%s' has no valid location, offset and length",
                          reader->path, name);
    // ONNX Runtime reads a length of 0 as none given.
    if (range.length > 0 && range.length != bytes)
        return diag_error(
            reader->log, "%s: tensor '%s' has %" PRId64 " external bytes, but %s %s needs %" PRId64,
            reader->path, name, range.length, rt_type_name(tensor->type),
            rt_shape_text(tensor).text, bytes);
    char path[PATH_MAX];
    if (!locate(reader, range.location, path))
        return false;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return diag_error(reader->log, "%s keeps its weights in '%s', which is not a regular file",
                          reader->path, range.location);
    if (range.offset > status.st_size - bytes)
        return diag_error(reader->log,
                          "'%s' has %" PRId64 " bytes, but tensor '%s' of %s needs %" PRId64
                          " from offset %" PRId64 ". It is truncated, a Git LFS pointer, or from "
                          "another export",
                          range.location, (int64_t)status.st_size, name, reader->path, bytes,
                          range.offset);
    tensor->data = arena_alloc(reader->pool, (size_t)bytes, 1);
    return read_range(path, range.offset, tensor->data, (size_t)bytes) ||
           diag_error(reader->log, "cannot read '%s': %s", path, strerror(errno));
}
