// The header of NumPy's .npy format.
#pragma once

#include "base/files.h"
#include "base/text.h"
#include "runtime/graph/tensor.h"

enum { NPY_HEADER_LIMIT_BYTES = 1 << 16 };

typedef struct {
    rt_tensor tensor; // without data
    bool swapped;     // of the other byte order than this machine's
    bool long_double; // such elements are read as float64
    bool fortran_order;
    size_t data_offset;
} npy_header;

// `start` is the beginning of a file of `file_length` bytes. Returns NULL, or what is wrong.
const char *npy_parse(arena *pool, file_bytes start, size_t file_length, npy_header *header);

// Copies elements out of the bytes of a file, in row-major order and this machine's byte order.
void npy_copy(const npy_header *header, const char *file, int64_t first, int64_t count,
              void *elements);

void npy_print_header(text *out, rt_type type, const int64_t *dims, int rank);
