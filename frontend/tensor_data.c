#include "frontend/tensor_data.h"

#include "base/numbers.h"
#include "frontend/external_data.h"
#include "frontend/limits.h"
#include "frontend/narrow_types.h"

#include <inttypes.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "raw_data is used as it is stored");

const char *unsupported_type(arena *pool, int64_t data_type) {
    static const char *const names[] = {
        [8] = "string",  [14] = "complex64", [15] = "complex128", [16] = "bfloat16",
        [17] = "float8", [18] = "float8",    [19] = "float8",     [20] = "float8",
        [21] = "uint4",  [22] = "int4",      [23] = "float4",     [24] = "float8",
        [25] = "uint2",  [26] = "int2",
    };
    bool in_range = data_type >= 0 && data_type < COUNT_OF(names);
    if (in_range && rt_type_bytes((rt_type)data_type))
        return NULL;
    const char *name = in_range && names[data_type]
                           ? names[data_type]
                           : arena_format(pool, "number %" PRId64, data_type);
    return arena_format(pool,
                        "the element type %s, which is not supported (float16, float32, float64, "
                        "bool and integers of 8 to 64 bits are)",
                        name);
}

const char *unsupported_constant_type(arena *pool, int64_t data_type) {
    return find_narrow_type(data_type) ? NULL : unsupported_type(pool, data_type);
}

static bool read_shape(const tensor_reader *reader, const char *name, const int64_t *dims,
                       size_t rank, rt_tensor *tensor) {
    if (rank > RT_MAX_RANK)
        return diag_error(reader->log, "%s: tensor '%s' has rank %zu; the limit is %d",
                          reader->path, name, rank, RT_MAX_RANK);
    tensor->rank = (int)rank;
    for (size_t axis = 0; axis < rank; axis++) {
        if (dims[axis] < 0)
            return diag_error(reader->log, "%s: tensor '%s' has a dimension of %" PRId64,
                              reader->path, name, dims[axis]);
        tensor->dims[axis] = dims[axis];
    }
    if (!rt_tensor_is_valid(tensor) || rt_bytes(tensor) > LIMIT_TENSOR_BYTES)
        return diag_error(reader->log,
                          "%s: tensor '%s' of shape %s is past the limit of %" PRId64 " bytes",
                          reader->path, name, rt_shape_text(tensor).text, LIMIT_TENSOR_BYTES);
    return true;
}

// The repeated field that holds elements of this type, as a list.
static rt_tensor typed_field(const Onnx__TensorProto *proto, rt_type type) {
    switch (type) {
    case RT_FLOAT32:
        return (rt_tensor){RT_FLOAT32, 1, {(int64_t)proto->n_float_data}, proto->float_data};
    case RT_FLOAT64:
        return (rt_tensor){RT_FLOAT64, 1, {(int64_t)proto->n_double_data}, proto->double_data};
    case RT_INT64:
        return (rt_tensor){RT_INT64, 1, {(int64_t)proto->n_int64_data}, proto->int64_data};
    case RT_UINT32:
    case RT_UINT64:
        return (rt_tensor){RT_UINT64, 1, {(int64_t)proto->n_uint64_data}, proto->uint64_data};
    default:
        return (rt_tensor){RT_INT32, 1, {(int64_t)proto->n_int32_data}, proto->int32_data};
    }
}

static bool read_typed_data(const tensor_reader *reader, const Onnx__TensorProto *proto,
                            rt_tensor *tensor) {
    rt_tensor field = typed_field(proto, tensor->type);
    if (field.dims[0] != rt_elements(tensor))
        return diag_error(reader->log,
                          "%s: tensor '%s' holds %" PRId64
                          " values, but its shape %s needs %" PRId64
                          ". The file is damaged; export it again",
                          reader->path, or_empty(proto->name), field.dims[0],
                          rt_shape_text(tensor).text, rt_elements(tensor));
    if (field.type == tensor->type && field.data) {
        tensor->data = field.data;
        return true;
    }
    tensor->data = arena_alloc(reader->pool, (size_t)rt_bytes(tensor), 1);
    rt_tensor bits = *tensor;
    if (bits.type == RT_FLOAT16)
        bits.type = RT_UINT16;
    if (field.data)
        rt_convert(&field, &bits);
    return true;
}

static bool read_raw_data(const tensor_reader *reader, const Onnx__TensorProto *proto,
                          rt_tensor *tensor) {
    if (proto->raw_data.len != (size_t)rt_bytes(tensor))
        return diag_error(reader->log,
                          "%s: tensor '%s' holds %zu bytes, but %s %s needs %" PRId64
                          ". The file is damaged; export it again",
                          reader->path, or_empty(proto->name), proto->raw_data.len,
                          rt_type_name(tensor->type), rt_shape_text(tensor).text, rt_bytes(tensor));
    tensor->data = proto->raw_data.data;
    return true;
}

static bool read_data(const tensor_reader *reader, const Onnx__TensorProto *proto,
                      rt_tensor *tensor) {
    if (proto->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        return read_external_data(reader, proto, tensor);
    return proto->raw_data.len ? read_raw_data(reader, proto, tensor)
                               : read_typed_data(reader, proto, tensor);
}

static bool read_narrow_data(const tensor_reader *reader, const Onnx__TensorProto *proto,
                             const narrow_type *type, rt_tensor *tensor) {
    const int word_bits = (int)max64(type->bits, 8);
    rt_tensor packed = {word_bits == 8 ? RT_UINT8 : RT_UINT16,
                        1,
                        {divide_up(rt_elements(tensor) * type->bits, word_bits)},
                        NULL};
    if (!read_data(reader, proto, &packed))
        return false;
    tensor->data = arena_alloc(reader->pool, (size_t)rt_bytes(tensor), 1);
    widen_elements(type, packed.data, tensor);
    return true;
}

bool read_tensor(const tensor_reader *reader, const Onnx__TensorProto *proto, rt_tensor *tensor) {
    const char *name = or_empty(proto->name);
    const narrow_type *narrow = find_narrow_type(proto->data_type);
    const char *problem = unsupported_constant_type(reader->pool, proto->data_type);
    if (problem)
        return diag_error(reader->log, "%s: tensor '%s' has %s", reader->path, name, problem);
    if (proto->segment)
        return diag_error(reader->log,
                          "%s: tensor '%s' is stored in segments, which we do not read",
                          reader->path, name);
    *tensor = (rt_tensor){.type = narrow ? narrow->wide : (rt_type)proto->data_type};
    if (!read_shape(reader, name, proto->dims, proto->n_dims, tensor))
        return false;
    if (!(narrow ? read_narrow_data(reader, proto, narrow, tensor)
                 : read_data(reader, proto, tensor)))
        return false;
    if (tensor->type == RT_BOOL)
        for (int64_t i = 0; i < rt_elements(tensor); i++)
            ((uint8_t *)tensor->data)[i] = ((uint8_t *)tensor->data)[i] != 0;
    return true;
}

// Indices are flat, or have one coordinate for each axis. -1 if outside the tensor.
static int64_t sparse_position(const rt_tensor *indices, int64_t entry, const rt_tensor *dense) {
    if (indices->rank == 1) {
        int64_t position = rt_get_integer(indices, entry);
        return position < rt_elements(dense) ? position : -1;
    }
    int64_t position = 0;
    for (int axis = 0; axis < dense->rank; axis++) {
        int64_t coordinate = rt_get_integer(indices, entry * dense->rank + axis);
        if (coordinate < 0 || coordinate >= dense->dims[axis])
            return -1;
        position = position * dense->dims[axis] + coordinate;
    }
    return position;
}

bool read_sparse_tensor(const tensor_reader *reader, const Onnx__SparseTensorProto *proto,
                        rt_tensor *tensor) {
    if (!proto->values || !proto->indices)
        return diag_error(reader->log, "%s: a sparse tensor lacks values or indices", reader->path);
    const char *name = or_empty(proto->values->name);
    rt_tensor values = {0};
    rt_tensor indices = {0};
    if (!read_tensor(reader, proto->values, &values) ||
        !read_tensor(reader, proto->indices, &indices))
        return false;
    *tensor = (rt_tensor){.type = values.type};
    if (!read_shape(reader, name, proto->dims, proto->n_dims, tensor))
        return false;
    int64_t count = rt_elements(&values);
    bool fits = rt_elements(&indices) == count * (indices.rank == 1 ? 1 : tensor->rank);
    tensor->data = arena_alloc(reader->pool, (size_t)rt_bytes(tensor), 1);
    for (int64_t entry = 0; fits && entry < count; entry++) {
        int64_t position = sparse_position(&indices, entry, tensor);
        fits = position >= 0;
        if (fits && rt_type_is_float(values.type))
            rt_set_real(tensor, position, rt_get_real(&values, entry));
        else if (fits)
            rt_set_integer(tensor, position, rt_get_integer(&values, entry));
    }
    return fits || diag_error(reader->log, "%s: the indices of sparse tensor '%s' do not fit %s",
                              reader->path, name, rt_shape_text(tensor).text);
}
