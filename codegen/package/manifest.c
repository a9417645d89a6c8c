#include "codegen/package/manifest.h"

#include "codegen/package/checksums.h"
#include "codegen/package/names.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { MANIFEST_LIMIT_BYTES = 1 << 20, AXI_BURST_LIMIT_BEATS = 256 };

bool manifest_write(staged_folder *out, const package *contents, const hardware_plan *plan,
                    file_checksums checksums) {
    json_t *sources = json_array(), *functions = json_array();
    const custom_code *code = &contents->custom;
    for (int i = 0; i < code->sources.count; i++)
        json_array_append_new(sources, json_string(path_name(out->pool, code->sources.names[i])));
    for (int i = 0; i < code->functions.count; i++)
        json_array_append_new(functions, json_string(code->functions.names[i]));
    json_t *manifest = json_pack(
        "{s:i, s:s, s:s, s:b, s:o, s:o, s:{s:i, s:i}, s:s, s:s, s:s}", "format", PACKAGE_FORMAT,
        "compiler", "onnx2rtl " ONNX2RTL_VERSION, "name", contents->name, "calibrated",
        contents->calibrated, "custom_sources", sources, "custom_functions", functions, "core",
        "burst_beats", plan->burst_beats, "multipliers", plan->multipliers, "weights_checksum",
        package_weights_checksum(out->pool, contents->program), "layers_checksum", checksums.layers,
        "image_checksum", checksums.image);
    json_t *peaks = json_array();
    for (int i = 0; i < contents->usual_peak_count; i++)
        json_array_append_new(peaks, json_real(contents->usual_peaks[i]));
    json_object_set_new(manifest, "usual_peaks", peaks);
    char *dump = json_dumps(manifest, JSON_INDENT(2));
    const char *file = arena_format(out->pool, "%s\n", dump);
    free(dump);
    json_decref(manifest);
    return staged_write(out, PACKAGE_MANIFEST, file, strlen(file));
}

bool package_file_error(arena *pool, diag *log, const package *contents, const char *name,
                        const char *fault) {
    return diag_error(log, "%s %s; compile the model again, or copy the whole package",
                      path_join(pool, contents->folder, name), fault);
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

static void read_peaks(arena *pool, const json_t *array, package *result) {
    double *peaks = ARENA_NEW(pool, double, json_array_size(array));
    for (size_t i = 0; i < json_array_size(array); i++)
        peaks[i] = json_number_value(json_array_get(array, i));
    result->usual_peaks = peaks;
    result->usual_peak_count = (int)json_array_size(array);
}

// Of a manifest in today's format.
static bool read_fields(arena *pool, json_t *manifest, package *result, file_checksums *checksums) {
    const char *name, *image, *layers, *weights;
    json_t *sources, *functions;
    package_core *core = &result->core;
    int calibrated;
    if (json_unpack(manifest, "{s:s, s:b, s:o, s:o, s:{s:i, s:i}, s:s, s:s, s:s}", "name", &name,
                    "calibrated", &calibrated, "custom_sources", &sources, "custom_functions",
                    &functions, "core", "burst_beats", &core->burst_beats, "multipliers",
                    &core->multipliers, "image_checksum", &image, "layers_checksum", &layers,
                    "weights_checksum", &weights) != 0)
        return false;
    result->name = arena_format(pool, "%s", name);
    result->calibrated = calibrated;
    read_peaks(pool, json_object_get(manifest, "usual_peaks"), result);
    result->weights_checksum = arena_format(pool, "%s", weights);
    *checksums =
        (file_checksums){arena_format(pool, "%s", image), arena_format(pool, "%s", layers)};
    return package_name_is_valid(name) && core->multipliers > 0 && core->burst_beats > 0 &&
           core->burst_beats <= AXI_BURST_LIMIT_BEATS &&
           read_names(pool, sources, path_join(pool, result->folder, "driver/custom"),
                      &result->custom.sources) &&
           read_names(pool, functions, NULL, &result->custom.functions);
}

// Brings a manifest of an earlier format up to today's. In format 1 the core was always a plain
// array of input by output lanes, and only the target described it.
static void upgrade(json_t *manifest, json_int_t format, const target *where) {
    const core_config *shape = &where->shape;
    if (format < 2)
        json_object_set_new(manifest, "core",
                            json_pack("{s:i, s:i}", "burst_beats", shape->burst_beats,
                                      "multipliers", shape->input_lanes * shape->output_lanes));
}

static bool read_any_format(arena *pool, diag *log, json_t *manifest, package *result,
                            file_checksums *checksums) {
    static const char wrong[] = "lacks a field, or has a wrong one";
    json_int_t format = json_integer_value(json_object_get(manifest, "format"));
    if (format < 1)
        return package_file_error(pool, log, result, PACKAGE_MANIFEST, wrong);
    if (format > PACKAGE_FORMAT)
        return diag_error(log,
                          "%s is a package of format %lld, newer than this onnx2rtl reads (%d); "
                          "update onnx2rtl, or compile the model again",
                          result->folder, (long long)format, PACKAGE_FORMAT);
    if (!target_load_package(pool, log, result->folder, &result->where))
        return false;
    upgrade(manifest, format, &result->where);
    return read_fields(pool, manifest, result, checksums)
               ? custom_code_check(pool, log, &result->custom)
               : package_file_error(pool, log, result, PACKAGE_MANIFEST, wrong);
}

bool manifest_read(arena *pool, diag *log, package *result, file_checksums *checksums) {
    const char *folder = result->folder, *path = path_join(pool, folder, PACKAGE_MANIFEST);
    if (!path_exists(path))
        return diag_error(log,
                          "%s is not a package: %s; make one with 'onnx2rtl compile MODEL.onnx -o "
                          "DIR'",
                          folder,
                          path_is_folder(folder) ? "it has no " PACKAGE_MANIFEST
                          : path_exists(folder)  ? "it is a file"
                                                 : "there is no such folder");
    file_bytes file;
    if (!file_read(pool, log, path, MANIFEST_LIMIT_BYTES, &file))
        return false;
    json_t *manifest = json_loadb(file.bytes, file.length, 0, NULL);
    bool done = manifest ? read_any_format(pool, log, manifest, result, checksums)
                         : package_file_error(pool, log, result, PACKAGE_MANIFEST, "is not JSON");
    json_decref(manifest);
    return done;
}
