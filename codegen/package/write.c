#include "codegen/package/internal.h"

#include "ir/graph/writer.h"
#include "ir/layers/evaluate/sums.h"
#include "ir/layers/file.h"

#include <assert.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

int64_t package_device_bytes(const hardware_plan *plan) {
    return rt_device_bytes(plan->image_bytes, plan->work_bytes);
}

bool package_takes_frames(const package *contents, int input) {
    rt_picture_axes axes;
    return rt_find_picture_axes(
        &rt_port_value(contents->graph, input)->tensor,
        contents->preprocessing ? contents->preprocessing[input].layout : RT_LAYOUT_AUTO, &axes);
}

const char *package_checksum_text(arena *pool, const char *bytes, size_t length) {
    uint64_t sum = rt_checksum(bytes, length);
    for (size_t at = length - length % RT_WORD_BYTES; at < length; at++)
        sum = rt_checksum_add(sum, (uint8_t)bytes[at]);
    return arena_format(pool, "%016" PRIx64, sum);
}

const char *package_weights_checksum(arena *pool, const layer_program *program) {
    uint64_t sum = 0;
    for (int i = 0; i < program->layer_count; i++) {
        const ir_layer *layer = &program->layers[i];
        if (!layer_has_weights(layer))
            continue;
        size_t count = (size_t)(layer_depth(layer) * view_channels(&layer->output));
        sum = rt_checksum_add(sum, rt_checksum(layer->real.weights, count * sizeof(float)));
    }
    return arena_format(pool, "%016" PRIx64, sum);
}

static bool write_layers(staged_folder *out, const package *contents, json_t *manifest) {
    arena scratch = {0};
    text file = {.pool = &scratch};
    program_write(contents->program, &file);
    json_object_set_new(manifest, "layers_checksum",
                        json_string(package_checksum_text(&scratch, file.bytes, file.length)));
    bool done = staged_write(out, PACKAGE_LAYERS, file.bytes, file.length);
    arena_release(&scratch);
    return done;
}

static bool write_driver(staged_folder *out, arena *scratch, const package *contents,
                         const package_parts *parts, json_t *manifest) {
    text graph = {.pool = scratch}, image_file = graph, answer_file = graph;
    known_answer answer;
    graph_write(contents->graph, &graph);
    if (!answer_record(scratch, out->pool, out->log, contents, parts, &graph, &answer))
        return false;
    image_write(&image_file, contents, parts->plan, &graph, answer.host_bytes);
    rt_image image;
    if (rt_image_open(&image, image_file.bytes, image_file.length) != O2R_OK ||
        !rt_image_fits_graph(&image, contents->graph))
        return diag_error(out->log, "the model is past the limits of the image format: 4 GiB each "
                                    "of weights and of activations, and finite nonzero scales");
    answer_write(&answer_file, &answer, image.checksum);
    json_object_set_new(manifest, "image_checksum", json_sprintf("%016" PRIx64, image.checksum));
    return staged_write(out, arena_format(scratch, "driver/%s.img", contents->name),
                        image_file.bytes, image_file.length) &&
           staged_write(out, arena_format(scratch, "driver/%s.test", contents->name),
                        answer_file.bytes, answer_file.length) &&
           driver_write(out, contents, &image, image_file.length, answer_file.length);
}

static json_t *start_manifest(arena *pool, const package *contents) {
    json_t *sources = json_array(), *functions = json_array();
    const custom_code *code = &contents->custom;
    for (int i = 0; i < code->sources.count; i++)
        json_array_append_new(sources, json_string(path_name(pool, code->sources.names[i])));
    for (int i = 0; i < code->functions.count; i++)
        json_array_append_new(functions, json_string(code->functions.names[i]));
    return json_pack("{s:i, s:s, s:s, s:b, s:o, s:o, s:s}", "format", PACKAGE_FORMAT, "compiler",
                     "onnx2rtl " ONNX2RTL_VERSION, "name", contents->name, "calibrated",
                     contents->calibrated, "custom_sources", sources, "custom_functions", functions,
                     "weights_checksum", package_weights_checksum(pool, contents->program));
}

static bool write_manifest(staged_folder *out, const json_t *manifest) {
    char *dump = json_dumps(manifest, JSON_INDENT(2));
    const char *file = arena_format(out->pool, "%s\n", dump);
    free(dump);
    return staged_write(out, PACKAGE_MANIFEST, file, strlen(file));
}

bool package_write(staged_folder *out, const package *given, const package_parts *parts) {
    assert(package_name_is_valid(given->name));
    package contents = *given;
    if (!custom_code_check(out->pool, out->log, &contents.custom))
        return false;
    arena scratch = {0};
    json_t *manifest = start_manifest(&scratch, &contents);
    bool done = write_layers(out, &contents, manifest) &&
                write_driver(out, &scratch, &contents, parts, manifest) &&
                write_manifest(out, manifest);
    json_decref(manifest);
    arena_release(&scratch);
    return done;
}
