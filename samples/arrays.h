// Arrays in files (NumPy's .npy and .npz, and ONNX's .pb), or attached in the caller's memory.
#pragma once

#include "base/files.h"
#include "samples/npy.h"

// One array, of which only the header has been read.
typedef struct {
    const char *path;
    const char *member; // within an .npz file, without ".npy"; else NULL
    uint64_t member_index;
    npy_header header; // its tensor has data only if the array is attached
} array_ref;

typedef struct {
    array_ref *items;
    int count;
} array_list;

// Keeps the array that was last read at hand. Ready for use when zeroed.
typedef struct {
    const array_ref *array;
    FILE *file;
    struct zip *archive; // stays open for its other members, since opening reads the list of all
    arena pool;
    rt_tensor loaded; // a .pb file cannot be read in parts
} array_reader;

bool has_extension(const char *path, const char *extension); // in either case
bool is_array_file(const char *path);                        // by its extension, or attached

// The arrays of a file. Members of an .npz file that hold no numbers are left out.
bool arrays_find(arena *pool, diag *log, const char *path, array_list *found);

// "'x.npy'", or "array 'images' of 'x.npz'".
const char *array_label(arena *pool, const array_ref *array);

// Copies `count` elements, from number `first` on in row-major order, in the array's own type.
bool array_read(array_reader *reader, diag *log, const array_ref *array, int64_t first,
                int64_t count, void *elements);
void array_reader_close(array_reader *reader);

// The whole of a file that holds one array, in its own type and shape.
bool array_load(arena *pool, diag *log, const char *path, rt_tensor *tensor);

// Converts every element. Fails if `to` is of an integer type that cannot hold one of them.
bool array_convert(diag *log, const char *label, const rt_tensor *from, const rt_tensor *to);
