#include "samples/arrays.h"

#include "base/attachments.h"
#include "base/numbers.h"
#include "frontend/frontend.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zip.h>

enum { LOADED_LIMIT_BYTES = 1 << 30 };

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

static const rt_tensor *attached_array(const char *path) {
    const attachment *given = attachment_find(path);
    return given ? given->array : NULL;
}

bool is_array_file(const char *path) {
    return attached_array(path) || has_extension(path, ".npy") || has_extension(path, ".npz") ||
           has_extension(path, ".pb");
}

const char *array_label(arena *pool, const array_ref *array) {
    if (array->member)
        return arena_format(pool, "array '%s' of '%s'", array->member, array->path);
    return arena_format(pool, "'%s'", array->path);
}

static zip_t *open_archive(diag *log, const char *path) {
    int code = 0;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t error;
        zip_error_init_with_code(&error, code);
        diag_report(log, DIAG_ERROR, "cannot read '%s' as an .npz file: %s", path,
                    zip_error_strerror(&error));
        zip_error_fini(&error);
    }
    return archive;
}

static const char *parse_member(arena *pool, zip_t *archive, const zip_stat_t *entry,
                                npy_header *header) {
    char start[NPY_HEADER_LIMIT_BYTES];
    zip_file_t *member = zip_fopen_index(archive, entry->index, 0);
    if (!member)
        return arena_format(pool, "cannot be read: %s", zip_strerror(archive));
    zip_int64_t got = zip_fread(member, start, sizeof start);
    zip_fclose(member);
    return got < 0 ? "is damaged"
                   : npy_parse(pool, (file_bytes){start, (size_t)got}, entry->size, header);
}

static bool find_members(arena *pool, diag *log, const char *path, array_list *found) {
    zip_t *archive = open_archive(log, path);
    if (!archive)
        return false;
    const char *complaint = NULL;
    bool damaged = false;
    zip_stat_t entry;
    for (zip_uint64_t i = 0; !damaged && zip_stat_index(archive, i, 0, &entry) == 0; i++) {
        if (!has_extension(entry.name, ".npy"))
            continue;
        int stem = (int)(strlen(entry.name) - strlen(".npy"));
        array_ref array = {.path = path,
                           .member = arena_format(pool, "%.*s", stem, entry.name),
                           .member_index = i};
        const char *problem = parse_member(pool, archive, &entry, &array.header);
        if (problem)
            complaint = arena_format(pool, "%s %s", array_label(pool, &array), problem);
        else
            *ARENA_PUSH(pool, found->items, found->count) = array;
        bool holds_no_numbers = array.header.data_offset && array.header.tensor.type == RT_NO_TYPE;
        damaged = problem && !holds_no_numbers;
    }
    zip_discard(archive);
    if (found->count && !damaged)
        return true;
    return complaint ? diag_error(log, "%s", complaint)
                     : diag_error(log, "'%s' holds no arrays", path);
}

static bool read_npy_header(arena *pool, diag *log, array_ref *array) {
    file_bytes file;
    if (!file_map(log, array->path, &file))
        return false;
    const char *problem = npy_parse(pool, file, file.length, &array->header);
    file_unmap(&file);
    return !problem || diag_error(log, "'%s' %s", array->path, problem);
}

static bool read_pb_header(diag *log, array_ref *array) {
    arena scratch = {0};
    bool ok = frontend_read_tensor(&scratch, log, array->path, &array->header.tensor);
    array->header.tensor.data = NULL;
    arena_release(&scratch);
    return ok;
}

bool arrays_find(arena *pool, diag *log, const char *path, array_list *found) {
    *found = (array_list){0};
    const rt_tensor *attached = attached_array(path);
    if (!attached && has_extension(path, ".npz"))
        return find_members(pool, log, path, found);
    array_ref *array = ARENA_PUSH(pool, found->items, found->count);
    array->path = path;
    if (attached) {
        array->header.tensor = *attached;
        return true;
    }
    return has_extension(path, ".pb") ? read_pb_header(log, array)
                                      : read_npy_header(pool, log, array);
}

// A compressed member cannot be read in parts, so it is unpacked once, to a temporary file.
static bool unpack_member(array_reader *reader, diag *log, const array_ref *array) {
    if (!reader->archive && !(reader->archive = open_archive(log, array->path)))
        return false;
    zip_file_t *member = zip_fopen_index(reader->archive, array->member_index, 0);
    reader->file = member ? tmpfile() : NULL;
    char block[1 << 16];
    zip_int64_t got = -1;
    while (reader->file && !ferror(reader->file) &&
           (got = zip_fread(member, block, sizeof block)) > 0)
        fwrite(block, 1, (size_t)got, reader->file);
    const char *problem = NULL;
    if (!member)
        problem = zip_strerror(reader->archive);
    else if (!reader->file || fflush(reader->file) != 0 || ferror(reader->file))
        problem = strerror(errno);
    else if (got < 0)
        problem = zip_file_strerror(member);
    if (problem)
        diag_report(log, DIAG_ERROR, "cannot unpack %s to a temporary file: %s",
                    array_label(&reader->pool, array), problem);
    if (member)
        zip_fclose(member);
    return !problem;
}

static bool open_array(array_reader *reader, diag *log, const array_ref *array) {
    zip_t *kept = NULL;
    if (reader->array && strcmp(reader->array->path, array->path) == 0) {
        kept = reader->archive;
        reader->archive = NULL;
    }
    array_reader_close(reader);
    reader->archive = kept;
    if (array->member)
        return unpack_member(reader, log, array);
    if (has_extension(array->path, ".pb"))
        return frontend_read_tensor(&reader->pool, log, array->path, &reader->loaded);
    reader->file = fopen(array->path, "rb");
    return reader->file || diag_error(log, "cannot read '%s': %s", array->path, strerror(errno));
}

static bool is_unchanged(diag *log, const array_ref *array, const rt_tensor *now) {
    return (now->type == array->header.tensor.type && rt_same_shape(now, &array->header.tensor)) ||
           diag_error(log, "'%s' is damaged, or changed while it was being read", array->path);
}

// The file is mapped afresh each time, so that the pages of earlier samples do not stay resident.
static bool copy_from_file(array_reader *reader, diag *log, int64_t first, int64_t count,
                           void *elements) {
    const array_ref *array = reader->array;
    struct stat status = {0};
    fstat(fileno(reader->file), &status);
    size_t length = (size_t)status.st_size;
    char *bytes = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fileno(reader->file), 0);
    if (bytes == MAP_FAILED)
        return diag_error(log, "cannot read '%s': %s", array->path, strerror(errno));
    arena scratch = {0};
    npy_header header;
    if (npy_parse(&scratch, (file_bytes){bytes, length}, length, &header))
        header.tensor.type = RT_NO_TYPE;
    arena_release(&scratch);
    bool ok = is_unchanged(log, array, &header.tensor);
    if (ok)
        npy_copy(&header, bytes, first, count, elements);
    munmap(bytes, length);
    return ok;
}

static bool copy_elements(const rt_tensor *from, int64_t first, int64_t count, void *elements) {
    assert(from->data);
    size_t size = rt_type_bytes(from->type);
    memcpy(elements, (char *)from->data + (size_t)first * size, (size_t)count * size);
    return true;
}

bool array_read(array_reader *reader, diag *log, const array_ref *array, int64_t first,
                int64_t count, void *elements) {
    if (count == 0)
        return true;
    if (array->header.tensor.data)
        return copy_elements(&array->header.tensor, first, count, elements);
    if (reader->array != array && !open_array(reader, log, array))
        return false;
    reader->array = array;
    if (reader->file)
        return copy_from_file(reader, log, first, count, elements);
    return is_unchanged(log, array, &reader->loaded) &&
           copy_elements(&reader->loaded, first, count, elements);
}

void array_reader_close(array_reader *reader) {
    if (reader->file)
        fclose(reader->file);
    if (reader->archive)
        zip_discard(reader->archive);
    arena_release(&reader->pool);
    *reader = (array_reader){0};
}

bool array_load(arena *pool, diag *log, const char *path, rt_tensor *tensor) {
    array_list found;
    if (!arrays_find(pool, log, path, &found))
        return false;
    if (found.count != 1)
        return diag_error(log, "'%s' holds %d arrays, where one is needed", path, found.count);
    *tensor = found.items[0].header.tensor;
    if (rt_bytes(tensor) > LOADED_LIMIT_BYTES)
        return diag_error(log, "'%s' holds more than the limit of 1 GiB", path);
    tensor->data = arena_alloc(pool, (size_t)rt_bytes(tensor), 1);
    array_reader reader = {0};
    bool ok = array_read(&reader, log, &found.items[0], 0, rt_elements(tensor), tensor->data);
    array_reader_close(&reader);
    return ok;
}

bool array_convert(diag *log, const char *label, const rt_tensor *from, const rt_tensor *to) {
    rt_convert(from, to);
    if (from->type == to->type || rt_type_is_float(to->type))
        return true;
    for (int64_t i = 0, count = rt_elements(from); i < count; i++)
        if (rt_get_real(from, i) != rt_get_real(to, i))
            return diag_error(log, "%s holds %.9g, but the input's type is %s, which cannot", label,
                              rt_get_real(from, i), rt_type_name(to->type));
    return true;
}
