#include "samples/results.h"

#include "samples/npy.h"

#include <inttypes.h>
#include <string.h>

static int64_t arrays_each(const results *out) {
    return out->folder_each ? out->sample_count : 1;
}

bool results_begin(results *out, arena *pool, diag *log, const char *destination,
                   const rt_graph *graph, const sample_set *samples) {
    *out = (results){.graph = graph,
                     .sample_count = samples_count(samples),
                     .stacked = samples_are_stacked(samples)};
    for (int i = 0; i < graph->output_count; i++)
        if (!rt_shape_is_known(&graph->values[graph->outputs[i]].tensor))
            out->folder_each = out->stacked;
    if (destination)
        return staged_begin(&out->folder, pool, log, destination, "results");
    out->folder.pool = pool;
    out->kept = ARENA_NEW(pool, kept_array, graph->output_count * arrays_each(out));
    return true;
}

// The shape of an output's file. Gives the rank.
static int file_shape(const results *out, const rt_tensor *tensor, int64_t dims[RT_MAX_RANK + 1]) {
    bool joins_stack = out->stacked && !out->folder_each;
    int rank = 0;
    if (joins_stack)
        dims[rank++] = out->sample_count;
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!(joins_stack && axis == 0 && tensor->dims[0] == 1))
            dims[rank++] = tensor->dims[axis];
    return rank;
}

static bool write_output(results *out, arena *scratch, int64_t sample, int index,
                         const rt_tensor *tensor) {
    int64_t dims[RT_MAX_RANK + 1];
    int rank = file_shape(out, tensor, dims);
    text header = {.pool = scratch};
    npy_print_header(&header, tensor->type, dims, rank);

    const char *name = arena_format(scratch, "output_%d.npy", index);
    if (out->folder_each)
        name = arena_format(scratch, "%" PRId64 "/%s", sample, name);
    size_t bytes = (size_t)rt_bytes(tensor);
    size_t position = out->folder_each ? 0 : (size_t)sample;
    return (position > 0 || staged_write_at(&out->folder, name, 0, header.bytes, header.length)) &&
           staged_write_at(&out->folder, name, header.length + position * bytes, tensor->data,
                           bytes);
}

static bool keep_output(results *out, int64_t sample, int index, const rt_tensor *tensor) {
    kept_array *array = &out->kept[index * arrays_each(out) + (out->folder_each ? sample : 0)];
    size_t bytes = (size_t)rt_bytes(tensor);
    if (!array->data) {
        size_t samples = out->folder_each ? 1 : (size_t)out->sample_count;
        array->rank = file_shape(out, tensor, array->dims);
        array->data = arena_alloc(out->folder.pool, samples, bytes);
        array->bytes = samples * bytes;
    }
    if (bytes > 0)
        memcpy(array->data + (out->folder_each ? 0 : (size_t)sample * bytes), tensor->data, bytes);
    return true;
}

bool results_add(results *out, int64_t sample, const rt_tensor *outputs) {
    arena scratch = {0};
    bool ok = true;
    for (int i = 0; ok && i < out->graph->output_count; i++)
        ok = out->kept ? keep_output(out, sample, i, &outputs[i])
                       : write_output(out, &scratch, sample, i, &outputs[i]);
    arena_release(&scratch);
    return ok;
}

bool results_add_file(results *out, const char *name, const char *contents) {
    return out->kept || staged_write(&out->folder, name, contents, strlen(contents));
}

bool results_commit(results *out) {
    return out->kept || staged_commit(&out->folder);
}

results_file *results_describe(const results *out, const rt_tensor *outputs,
                               const char *const *names) {
    arena *pool = out->folder.pool;
    const char *folder = out->folder.destination;
    if (folder && out->folder_each)
        folder =
            path_join(pool, folder, arena_format(pool, "{0..%" PRId64 "}", out->sample_count - 1));
    results_file *files = ARENA_NEW(pool, results_file, out->graph->output_count);
    for (int i = 0; i < out->graph->output_count; i++) {
        const rt_value *declared = &out->graph->values[out->graph->outputs[i]];
        int64_t dims[RT_MAX_RANK + 1];
        int rank = file_shape(out, &outputs[i], dims);
        text shape = {.pool = pool};
        for (int axis = 0; axis < rank; axis++)
            text_print(&shape, "%s%" PRId64, axis ? "x" : "", dims[axis]);
        files[i] = (results_file){
            .path = folder ? path_join(pool, folder, arena_format(pool, "output_%d.npy", i)) : NULL,
            .arrays = out->kept ? &out->kept[i * arrays_each(out)] : NULL,
            .array_count = out->kept ? arrays_each(out) : 0,
            .is_for_each_sample = out->folder_each,
            .name = arena_format(pool, "%s", names ? names[i] : declared->name),
            .type = outputs[i].type,
            .shape = arena_format(pool, "%s",
                                  out->folder_each ? rt_shape_text(&declared->tensor).text
                                  : rank           ? shape.bytes
                                                   : "scalar")};
    }
    return files;
}
