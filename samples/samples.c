#include "samples/samples.h"

#include "base/guard.h"
#include "base/numbers.h"
#include "base/quantile.h"
#include "samples/arrays.h"
#include "samples/files.h"
#include "samples/pictures.h"
#include "samples/shapes.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define SAMPLE_LIMIT_BYTES (INT64_C(1) << 32)

// An image file, or an array of one or more samples.
typedef struct {
    array_ref array;
    bool is_picture, stacked;
    int64_t first; // the number of its first sample
} source;

// The samples of one input.
typedef struct {
    sample_port port;
    source *sources;
    int source_count;
    int64_t count;
    bool stacked, warned;
    array_reader reader;
    float *peaks; // of each sample that has been read: its largest finite magnitude
} stream;

struct sample_set {
    arena *pool;
    diag *log;
    stream *streams;
    rt_tensor *tensors;
    int stream_count;
    int64_t count;
    bool stacked, finite_only;
    arena current; // holds the sample that was last read
};

sample_port *sample_ports_of(arena *pool, const rt_graph *graph,
                             const rt_preprocessing *preprocessing) {
    sample_port *ports = ARENA_NEW(pool, sample_port, graph->input_count);
    for (int i = 0; i < graph->input_count; i++) {
        const rt_value *input = &graph->values[graph->inputs[i]];
        ports[i] = (sample_port){.name = input->name, .tensor = input->tensor};
        if (preprocessing)
            ports[i].preprocessing = preprocessing[i];
    }
    return ports;
}

static void add_source(sample_set *set, stream *input, source added, const shape_match *match) {
    added.first = input->count;
    added.stacked = match->stacked;
    *ARENA_PUSH(set->pool, input->sources, input->source_count) = added;
    input->port.tensor = match->sample;
    input->count += match->count;
    input->stacked |= match->stacked || input->count > 1;
}

static bool add_picture(sample_set *set, stream *input, const char *path) {
    shape_match match = {.sample = input->port.tensor, .count = 1};
    rt_picture_axes axes;
    rt_picture frame;
    if (!rt_find_picture_axes(&match.sample, input->port.preprocessing.layout, &axes))
        return diag_error(set->log,
                          "'%s' is an image, but input '%s' is %s, not one image of 1 or 3 "
                          "channels; give it an array (.npy)",
                          path, input->port.name, rt_shape_text(&match.sample).text);
    if (!picture_measure(set->log, path, &frame))
        return false;
    for (int axis = 0; axis < match.sample.rank; axis++)
        if (match.sample.dims[axis] == RT_UNKNOWN)
            match.sample.dims[axis] = axis == axes.rows      ? frame.height
                                      : axis == axes.columns ? frame.width
                                                             : 1;
    add_source(set, input, (source){.array.path = path, .is_picture = true}, &match);
    return true;
}

static bool add_array(sample_set *set, stream *input, const array_ref *array) {
    const rt_tensor *wanted = &input->port.tensor;
    const rt_tensor *given = &array->header.tensor;
    shape_match match;
    if (!shape_matches(wanted, given, &match))
        return diag_error(set->log, "input '%s' takes %s, but %s is %s%s", input->port.name,
                          rt_shape_text(wanted).text, array_label(set->pool, array),
                          rt_shape_text(given).text, shape_advice(set->pool, wanted, given));
    if (match.count == 0)
        return diag_error(set->log, "%s is %s, a stack of no samples for input '%s'",
                          array_label(set->pool, array), rt_shape_text(given).text,
                          input->port.name);
    if (rt_bytes(&match.sample) > SAMPLE_LIMIT_BYTES)
        return diag_error(set->log, "a sample in %s is larger than the limit of 4 GiB",
                          array_label(set->pool, array));
    add_source(set, input, (source){.array = *array}, &match);
    return true;
}

// In an .npz file: the array of the input's name; else the only one that fits; else all that fit,
// if np.savez made up their names.
static bool add_members(sample_set *set, stream *input, const sample_file *file,
                        const array_list *members) {
    array_list fitting = {0};
    bool all_unnamed = true;
    text listing = {.pool = set->pool};
    for (int i = 0; i < members->count; i++) {
        const array_ref *array = &members->items[i];
        if (strcmp(array->member, input->port.name) == 0)
            return add_array(set, input, array);
    }
    for (int i = 0; i < members->count; i++) {
        const array_ref *array = &members->items[i];
        shape_match match;
        text_print(&listing, "%s'%s' (%s)", i ? ", " : "", array->member,
                   rt_shape_text(&array->header.tensor).text);
        if (members->count == 1 ||
            shape_matches(&input->port.tensor, &array->header.tensor, &match)) {
            *ARENA_PUSH(set->pool, fitting.items, fitting.count) = *array;
            all_unnamed &= strncmp(array->member, "arr_", strlen("arr_")) == 0;
        }
    }
    if (file->shared || fitting.count == 0 || (fitting.count > 1 && !all_unnamed))
        return diag_error(set->log,
                          "cannot tell which array of '%s' is for input '%s' (%s): it holds %s; "
                          "name one after the input",
                          file->path, input->port.name, rt_shape_text(&input->port.tensor).text,
                          text_string(&listing));
    for (int i = 0; i < fitting.count; i++)
        if (!add_array(set, input, &fitting.items[i]))
            return false;
    return true;
}

static bool add_file(sample_set *set, stream *input, const sample_file *file) {
    input->stacked |= file->from_folder;
    if (is_picture_file(file->path))
        return add_picture(set, input, file->path);
    array_list arrays;
    if (!arrays_find(set->pool, set->log, file->path, &arrays))
        return false;
    return arrays.items[0].member ? add_members(set, input, file, &arrays)
                                  : add_array(set, input, &arrays.items[0]);
}

// An input with a single sample keeps it while the others go through their stacks.
static bool agree_on_count(sample_set *set) {
    const stream *longest = set->streams;
    for (int i = 0; i < set->stream_count; i++) {
        set->stacked |= set->streams[i].stacked;
        if (set->streams[i].count > set->count) {
            longest = &set->streams[i];
            set->count = longest->count;
        }
    }
    for (int i = 0; i < set->stream_count; i++) {
        const stream *input = &set->streams[i];
        if (input->count != set->count && input->stacked)
            return diag_error(
                set->log,
                "input '%s' has %" PRId64 " samples of %s, but input '%s' has %" PRId64
                " of %s; give each as many, or just one",
                longest->port.name, longest->count, rt_shape_text(&longest->port.tensor).text,
                input->port.name, input->count, rt_shape_text(&input->port.tensor).text);
    }
    return true;
}

static void close_held(void *set, size_t unused) {
    (void)unused;
    samples_close(set);
}

sample_set *samples_open(arena *pool, diag *log, const sample_request *request) {
    const sample_file_list *files = sample_files_find(pool, log, request);
    if (!files)
        return NULL;
    sample_set *set = ARENA_NEW(pool, sample_set, 1);
    *set = (sample_set){.pool = pool,
                        .log = log,
                        .streams = ARENA_NEW(pool, stream, request->port_count),
                        .tensors = ARENA_NEW(pool, rt_tensor, request->port_count),
                        .stream_count = request->port_count,
                        .count = 1,
                        .finite_only = request->finite_only};
    for (int i = 0; i < set->stream_count; i++) {
        set->streams[i].port = request->ports[i];
        for (int k = 0; k < files[i].count; k++)
            if (!add_file(set, &set->streams[i], &files[i].items[k]))
                return NULL;
    }
    if (!agree_on_count(set))
        return NULL;
    guard_hold(close_held, set, 0);
    return set;
}

void samples_close(sample_set *set) {
    if (!set)
        return;
    guard_drop(set);
    for (int i = 0; i < set->stream_count; i++)
        array_reader_close(&set->streams[i].reader);
    arena_release(&set->current);
}

int64_t samples_count(const sample_set *set) {
    return set->count;
}

bool samples_are_stacked(const sample_set *set) {
    return set->stacked;
}

bool samples_hold_pictures(const sample_set *set, int port) {
    const stream *input = &set->streams[port];
    for (int i = 0; i < input->source_count; i++)
        if (input->sources[i].is_picture)
            return true;
    return false;
}

const rt_tensor *samples_shape(const sample_set *set, int port) {
    return &set->streams[port].port.tensor;
}

// Turns `index` into the sample's position within the source that holds it.
static const source *locate(const stream *input, int64_t *index) {
    *index = min64(*index, input->count - 1);
    int low = 0;
    for (int high = input->source_count; high - low > 1;) {
        int middle = low + (high - low) / 2;
        if (input->sources[middle].first <= *index)
            low = middle;
        else
            high = middle;
    }
    *index -= input->sources[low].first;
    return &input->sources[low];
}

static const char *label_of(arena *pool, const stream *input, int64_t index) {
    const source *from = locate(input, &index);
    const char *label = array_label(pool, &from->array);
    return from->stacked ? arena_format(pool, "sample %" PRId64 " of %s", index, label) : label;
}

const char *samples_label(const sample_set *set, arena *pool, int64_t index) {
    for (int i = 0; i < set->stream_count; i++)
        if (set->streams[i].count == set->count)
            return label_of(pool, &set->streams[i], index);
    return "a model without inputs";
}

static int64_t first_not_finite(const rt_tensor *tensor) {
    int64_t count = rt_type_is_float(tensor->type) ? rt_elements(tensor) : 0;
    const float *floats = tensor->type == RT_FLOAT32 ? tensor->data : NULL;
    for (int64_t i = 0; i < count; i++)
        if (floats ? !isfinite(floats[i]) : !isfinite(rt_get_real(tensor, i)))
            return i;
    return -1;
}

static bool check_finite(sample_set *set, stream *input, const char *label,
                         const rt_tensor *tensor) {
    int64_t at = input->warned ? -1 : first_not_finite(tensor);
    if (at < 0)
        return true;
    diag_report(set->log, set->finite_only ? DIAG_ERROR : DIAG_WARNING,
                "%s gives input '%s' %s, at element %" PRId64 "%s", label, input->port.name,
                isnan(rt_get_real(tensor, at)) ? "a NaN" : "an infinity", at,
                set->finite_only ? "; mend or remove that sample" : "");
    input->warned = !set->finite_only;
    return !set->finite_only;
}

static bool read_sample(sample_set *set, stream *input, int64_t index, rt_tensor *tensor) {
    arena *pool = &set->current;
    const char *label = label_of(pool, input, index);
    const source *from = locate(input, &index);
    *tensor = input->port.tensor;
    tensor->data = arena_alloc(pool, (size_t)rt_bytes(tensor), 1);
    if (from->is_picture)
        return picture_read(set->log, from->array.path, &input->port.preprocessing, tensor);
    rt_tensor stored = *tensor;
    stored.type = from->array.header.tensor.type;
    if (stored.type != tensor->type)
        stored.data = arena_alloc(pool, (size_t)rt_bytes(&stored), 1);
    int64_t count = rt_elements(tensor);
    return array_read(&input->reader, set->log, &from->array, index * count, count, stored.data) &&
           (stored.type == tensor->type || array_convert(set->log, label, &stored, tensor)) &&
           check_finite(set, input, label, tensor);
}

static float peak_of(const rt_tensor *tensor) {
    const float *floats = tensor->type == RT_FLOAT32 ? tensor->data : NULL;
    float peak = 0;
    for (int64_t i = 0, count = rt_elements(tensor); i < count; i++) {
        float magnitude = fabsf(floats ? floats[i] : (float)rt_get_real(tensor, i));
        peak = magnitude > peak && magnitude < INFINITY ? magnitude : peak;
    }
    return peak;
}

const rt_tensor *samples_read(sample_set *set, int64_t index) {
    guard_check();
    arena_release(&set->current);
    for (int i = 0; i < set->stream_count; i++) {
        stream *input = &set->streams[i];
        if (!read_sample(set, input, index, &set->tensors[i]))
            return NULL;
        if (!input->peaks)
            input->peaks = ARENA_NEW(set->pool, float, input->count);
        float *peak = &input->peaks[min64(index, input->count - 1)];
        *peak = *peak > 0 ? *peak : peak_of(&set->tensors[i]);
    }
    return set->tensors;
}

double samples_peak(const sample_set *set, int port, double quantile) {
    const stream *input = &set->streams[port];
    arena scratch = {0};
    double *peaks = ARENA_NEW(&scratch, double, input->count);
    int64_t count = 0;
    for (int64_t i = 0; input->peaks && i < input->count; i++)
        if (input->peaks[i] > 0)
            peaks[count++] = input->peaks[i];
    double peak = count ? sorted_quantile(peaks, count, quantile) : 0;
    arena_release(&scratch);
    return peak;
}

static const rt_tensor *read_for_source(void *set, int64_t index) {
    return samples_read(set, index);
}

static const char *label_for_source(void *set, arena *pool, int64_t index) {
    return samples_label(set, pool, index);
}

sample_source samples_as_source(sample_set *set) {
    return (sample_source){set->count, read_for_source, label_for_source, set};
}
