#include "samples/npy.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, PREFIX_BYTES = MAGIC_BYTES + 4, HEADER_ALIGNMENT = 64 };

static const char native_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

static const struct {
    const char *code;
    rt_type type;
} type_codes[] = {
    {"f2", RT_FLOAT16}, {"f4", RT_FLOAT32}, {"f8", RT_FLOAT64}, {"b1", RT_BOOL},
    {"i1", RT_INT8},    {"i2", RT_INT16},   {"i4", RT_INT32},   {"i8", RT_INT64},
    {"u1", RT_UINT8},   {"u2", RT_UINT16},  {"u4", RT_UINT32},  {"u8", RT_UINT64},
};

static size_t stored_bytes(const npy_header *header) {
    return header->long_double ? sizeof(long double) : rt_type_bytes(header->tensor.type);
}

// The header is a Python dictionary. Gives the text of a key's value, or "".
static const char *value_of(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static const char *parse_type(arena *pool, const char *value, npy_header *header) {
    char order = 0;
    char code[8] = "";
    if (sscanf(value, "%*['\"]%c%7[^'\"]", &order, code) != 2)
        return "holds records, not plain numbers";
    header->swapped = (order == '<' || order == '>') && order != native_order;
    header->long_double = strcmp(code, "f16") == 0 && sizeof(long double) == 16;
    header->tensor.type = header->long_double ? RT_FLOAT64 : RT_NO_TYPE;
    for (int i = 0; i < COUNT_OF(type_codes); i++)
        if (strcmp(code, type_codes[i].code) == 0)
            header->tensor.type = type_codes[i].type;
    if (header->tensor.type != RT_NO_TYPE)
        return NULL;
    if (code[0] == 'O')
        return "holds pickled Python objects; save one numeric array, as np.stack(samples) gives";
    return arena_format(pool, "has the type '%c%s', which is not a type of real numbers", order,
                        code);
}

static const char *parse_shape(arena *pool, const char *value, rt_tensor *tensor) {
    if (*value++ != '(')
        return "has a damaged header";
    for (value += strspn(value, " "); *value != ')'; value += strspn(value, "L, ")) {
        char *end = NULL;
        int64_t size = strtoll(value, &end, 10);
        if (end == value || size < 0)
            return "has a damaged header";
        if (tensor->rank == RT_MAX_RANK)
            return arena_format(pool, "has more than the limit of %d axes", RT_MAX_RANK);
        tensor->dims[tensor->rank++] = size;
        value = end;
    }
    return rt_tensor_is_valid(tensor) ? NULL : "has more than the limit of 2^40 elements";
}

const char *npy_parse(arena *pool, file_bytes start, size_t file_length, npy_header *header) {
    const unsigned char *bytes = (const unsigned char *)start.bytes;
    *header = (npy_header){0};
    if (start.length == 0)
        return "is empty";
    if (start.length < PREFIX_BYTES + 2 || memcmp(bytes, magic, MAGIC_BYTES) != 0)
        return "is not a NumPy .npy file; np.save writes one";
    int version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return arena_format(pool, "is of .npy version %d, and versions 1 to 3 are known", version);
    size_t begin = version == 1 ? PREFIX_BYTES : PREFIX_BYTES + 2;
    size_t length = 0;
    for (size_t at = begin; at > MAGIC_BYTES + 2; at--)
        length = length << 8 | bytes[at - 1];
    header->data_offset = begin + length;
    if (header->data_offset > start.length || length > NPY_HEADER_LIMIT_BYTES)
        return "has a damaged header";

    const char *dictionary = arena_format(pool, "%.*s", (int)length, start.bytes + begin);
    const char *order = value_of(dictionary, "fortran_order");
    header->fortran_order = strncmp(order, "True", strlen("True")) == 0;
    if (!header->fortran_order && strncmp(order, "False", strlen("False")) != 0)
        return "has a damaged header";
    const char *problem = parse_type(pool, value_of(dictionary, "descr"), header);
    if (!problem)
        problem = parse_shape(pool, value_of(dictionary, "shape"), &header->tensor);
    if (problem)
        return problem;
    size_t needed =
        header->data_offset + (size_t)rt_elements(&header->tensor) * stored_bytes(header);
    if (file_length >= needed)
        return NULL;
    return arena_format(pool, "is cut short: it has %zu bytes, and a %s array needs %zu",
                        file_length, rt_shape_text(&header->tensor).text, needed);
}

static int64_t column_major_index(const rt_tensor *tensor, int64_t row_major_index) {
    int64_t index = 0;
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        index = index * tensor->dims[axis] + row_major_index % tensor->dims[axis];
        row_major_index /= tensor->dims[axis];
    }
    return index;
}

void npy_copy(const npy_header *header, const char *file, int64_t first, int64_t count,
              void *elements) {
    size_t size = stored_bytes(header);
    const char *data = file + header->data_offset;
    if (!header->swapped && !header->fortran_order && !header->long_double) {
        memcpy(elements, data + (size_t)first * size, (size_t)count * size);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        int64_t index = first + i;
        if (header->fortran_order)
            index = column_major_index(&header->tensor, index);
        union {
            long double real;
            char bytes[sizeof(long double)];
        } element = {0};
        for (size_t at = 0; at < size; at++)
            element.bytes[header->swapped ? size - 1 - at : at] = data[(size_t)index * size + at];
        if (header->long_double)
            ((double *)elements)[i] = (double)element.real;
        else
            memcpy((char *)elements + (size_t)i * size, element.bytes, size);
    }
}

void npy_print_header(text *out, rt_type type, const int64_t *dims, int rank) {
    text dictionary = {.pool = out->pool};
    for (int i = 0; i < COUNT_OF(type_codes); i++)
        if (type_codes[i].type == type)
            text_print(&dictionary, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                       rt_type_bytes(type) == 1 ? '|' : native_order, type_codes[i].code);
    for (int axis = 0; axis < rank; axis++)
        text_print(&dictionary, "%s%" PRId64, axis ? ", " : "", dims[axis]);
    text_print(&dictionary, "%s), }", rank == 1 ? "," : "");
    int length = (int)round_up(PREFIX_BYTES + (int64_t)dictionary.length + 1, HEADER_ALIGNMENT) -
                 PREFIX_BYTES;
    const unsigned char version_and_length[] = {1, 0, length & 0xff, length >> 8};
    text_append(out, magic, MAGIC_BYTES);
    text_append(out, version_and_length, sizeof version_and_length);
    text_print(out, "%-*s\n", length - 1, dictionary.bytes);
}
