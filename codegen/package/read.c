#include "codegen/package/internal.h"

#include "ir/layers/file.h"
#include "ir/layers/transfer.h"
#include "runtime/graph/graph_file.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

enum { MANIFEST_LIMIT_BYTES = 1 << 20 };

typedef struct {
    arena *pool;
    diag *log;
    package *result;
    const char *image_checksum, *layers_checksum;
} reader;

static bool damaged(const reader *in, const char *name, const char *fault) {
    return diag_error(in->log, "%s %s; compile the model again, or copy the whole package",
                      path_join(in->pool, in->result->folder, name), fault);
}

static void *allocate_in_arena(void *pool, size_t bytes) {
    return arena_alloc(pool, bytes, 1);
}

rt_graph *package_graph(arena *pool, const void *bytes, size_t length, rt_error *error) {
    return rt_graph_read(bytes, length, &(rt_allocator){allocate_in_arena, NULL, pool}, error);
}

// With a `folder`, the items are file names in it.
static bool read_names(arena *pool, const json_t *array, const char *folder, name_list *list) {
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *name = json_string_value(json_array_get(array, i));
        if (!name || strchr(name, '/'))
            return false;
        *ARENA_PUSH(pool, list->names, list->count) =
            folder ? path_join(pool, folder, name) : arena_format(pool, "%s", name);
    }
    return json_is_array(array);
}

static bool read_fields(reader *in, json_t *manifest) {
    package *result = in->result;
    json_int_t format = json_integer_value(json_object_get(manifest, "format"));
    if (format > PACKAGE_FORMAT)
        return diag_error(in->log,
                          "%s is a package of format %lld, newer than this onnx2rtl reads (%d); "
                          "update onnx2rtl, or compile the model again",
                          result->folder, (long long)format, PACKAGE_FORMAT);
    const char *name, *image, *layers, *weights;
    json_t *sources, *functions;
    int calibrated;
    if (format < 1 ||
        json_unpack(manifest, "{s:s, s:b, s:o, s:o, s:s, s:s, s:s}", "name", &name, "calibrated",
                    &calibrated, "custom_sources", &sources, "custom_functions", &functions,
                    "image_checksum", &image, "layers_checksum", &layers, "weights_checksum",
                    &weights) != 0 ||
        !package_name_is_valid(name) ||
        !read_names(in->pool, sources, path_join(in->pool, result->folder, "driver/custom"),
                    &result->custom.sources) ||
        !read_names(in->pool, functions, NULL, &result->custom.functions))
        return damaged(in, PACKAGE_MANIFEST, "lacks a field, or has a wrong one");
    result->name = arena_format(in->pool, "%s", name);
    result->calibrated = calibrated;
    result->weights_checksum = arena_format(in->pool, "%s", weights);
    in->image_checksum = arena_format(in->pool, "%s", image);
    in->layers_checksum = arena_format(in->pool, "%s", layers);
    return custom_code_check(in->pool, in->log, &result->custom);
}

static bool read_manifest(reader *in) {
    const char *folder = in->result->folder, *path = path_join(in->pool, folder, PACKAGE_MANIFEST);
    if (!path_exists(path))
        return diag_error(in->log,
                          "%s is not a package: %s; make one with 'onnx2rtl compile MODEL.onnx -o "
                          "DIR'",
                          folder,
                          path_is_folder(folder) ? "it has no " PACKAGE_MANIFEST
                          : path_exists(folder)  ? "it is a file"
                                                 : "there is no such folder");
    file_bytes file;
    if (!file_read(in->pool, in->log, path, MANIFEST_LIMIT_BYTES, &file))
        return false;
    json_t *manifest = json_loadb(file.bytes, file.length, 0, NULL);
    bool done = manifest ? read_fields(in, manifest) : damaged(in, PACKAGE_MANIFEST, "is not JSON");
    json_decref(manifest);
    return done;
}

static bool read_image(const reader *in) {
    package *result = in->result;
    rt_image *image = &result->image;
    const char *name = arena_format(in->pool, "driver/%s.img", result->name);
    if (!file_map(in->log, path_join(in->pool, result->folder, name), &result->image_file))
        return false;
    o2r_status status = rt_image_open(image, result->image_file.bytes, result->image_file.length);
    if (status != O2R_OK)
        return damaged(in, name,
                       status == O2R_ERROR_IMAGE_NEWER ? "is of a newer format" : "is damaged");
    if (strcmp(arena_format(in->pool, "%016" PRIx64, image->checksum), in->image_checksum) != 0)
        return damaged(in, name, "is from another compile than " PACKAGE_MANIFEST);
    rt_error error = {0};
    result->graph = package_graph(in->pool, image->graph.bytes, image->graph.length, &error);
    if (!result->graph || !rt_image_fits_graph(image, result->graph))
        return damaged(in, name, "holds an unsound host graph");
    rt_preprocessing *settings = ARENA_NEW(in->pool, rt_preprocessing, result->graph->input_count);
    for (int i = 0; i < result->graph->input_count; i++)
        settings[i] = rt_image_port_at(image, i).preprocessing;
    result->preprocessing = settings;
    return true;
}

// The simulator finds a layer's output through the image, and compares it with the layer IR's.
static bool layers_match_image(const layer_program *program, const rt_image *image) {
    if (program->layer_count != image->layers.count ||
        program->segment_count != image->segments.count ||
        program->activation_bits != image->activation_bits)
        return false;
    for (int i = 0; i < program->layer_count; i++) {
        rt_transfer ours = layer_output_view(program, i);
        rt_transfer theirs = rt_image_layer_at(image, i).output;
        if (ours.rank != theirs.rank || memcmp(ours.dims, theirs.dims, sizeof ours.dims) != 0)
            return false;
    }
    return true;
}

static bool read_layers(const reader *in) {
    package *result = in->result;
    const char *path = path_join(in->pool, result->folder, PACKAGE_LAYERS);
    file_bytes file = {0};
    if (!file_map(in->log, path, &file))
        return false;
    if (strcmp(package_checksum_text(in->pool, file.bytes, file.length), in->layers_checksum) != 0)
        damaged(in, PACKAGE_LAYERS, "is damaged, or from another compile");
    else
        result->program =
            program_read(in->pool, in->log, path, file.bytes, file.length, result->graph);
    file_unmap(&file);
    return result->program && (layers_match_image(result->program, &result->image) ||
                               damaged(in, PACKAGE_LAYERS, "does not match the image"));
}

bool package_read(arena *pool, diag *log, const char *folder, package *result) {
    *result = (package){.folder = folder};
    reader in = {.pool = pool, .log = log, .result = result};
    if (read_manifest(&in) && read_image(&in) && read_layers(&in) &&
        target_load_package(pool, log, folder, &result->where)) {
        result->core = result->where.shape;
        return true;
    }
    package_close(result);
    return false;
}

void package_close(package *contents) {
    file_unmap(&contents->image_file);
    contents->image_file = (file_bytes){0};
}
