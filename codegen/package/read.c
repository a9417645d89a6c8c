#include "codegen/package/read.h"

#include "codegen/package/checksums.h"
#include "codegen/package/manifest.h"
#include "codegen/package/stream/description.h"
#include "ir/layers/file.h"
#include "ir/layers/transfer.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    arena *pool;
    diag *log;
    package *result;
    file_checksums checksums;
} reader;

static bool damaged(const reader *in, const char *name, const char *fault) {
    return package_file_error(in->pool, in->log, in->result, name, fault);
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
    if (strcmp(arena_format(in->pool, "%016" PRIx64, image->checksum), in->checksums.image) != 0)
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

static bool same_sizes(rt_transfer ours, rt_transfer theirs) {
    return ours.rank == theirs.rank && memcmp(ours.dims, theirs.dims, sizeof ours.dims) == 0;
}

static bool segment_matches_image(const layer_program *program, const rt_image *image, int index) {
    const layer_segment *ours = &program->segments[index];
    rt_image_segment theirs = rt_image_segment_at(image, index);
    bool same = ours->first_layer == theirs.first_layer &&
                ours->layer_count == theirs.layer_count && ours->input_count == theirs.input_count;
    for (int i = 0; same && i < ours->input_count; i++)
        same = same_sizes(transfer_resolve(program, &ours->inputs[i], 16),
                          rt_image_transfer_at(image, theirs.first_transfer + i).copy);
    return same;
}

// The simulator finds a segment's inputs and a layer's output through the image, and takes them to
// be the layer IR's.
static bool layers_match_image(const layer_program *program, const rt_image *image) {
    bool same = program->layer_count == image->layers.count &&
                program->segment_count == image->segments.count &&
                program->activation_bits == image->activation_bits;
    for (int i = 0; same && i < program->segment_count; i++)
        same = segment_matches_image(program, image, i);
    for (int i = 0; same && i < program->layer_count; i++)
        same = same_sizes(layer_output_view(program, i), rt_image_layer_at(image, i).output);
    return same;
}

static bool read_layers(const reader *in) {
    package *result = in->result;
    const char *path = path_join(in->pool, result->folder, PACKAGE_LAYERS);
    file_bytes file = {0};
    if (!file_map(in->log, path, &file))
        return false;
    if (strcmp(package_checksum_text(in->pool, file.bytes, file.length), in->checksums.layers) != 0)
        damaged(in, PACKAGE_LAYERS, "is damaged, or from another compile");
    else
        result->program =
            program_read(in->pool, in->log, path, file.bytes, file.length, result->graph);
    file_unmap(&file);
    return result->program && (layers_match_image(result->program, &result->image) ||
                               damaged(in, PACKAGE_LAYERS, "does not match the image"));
}

static bool read_streams(const reader *in) {
    package *result = in->result;
    if (result->where.architecture != ARCHITECTURE_STREAM)
        return true;
    result->streams = streams_read(in->pool, in->log, result->folder);
    return result->streams && (streams_fit_program(result->streams, result->program) ||
                               damaged(in, PACKAGE_STREAMS, "does not match the layers"));
}

bool package_read(arena *pool, diag *log, const char *folder, package *result) {
    *result = (package){.folder = folder};
    reader in = {.pool = pool, .log = log, .result = result};
    if (manifest_read(pool, log, result, &in.checksums) && read_image(&in) && read_layers(&in) &&
        read_streams(&in))
        return true;
    package_close(result);
    return false;
}

void package_close(package *contents) {
    file_unmap(&contents->image_file);
    contents->image_file = (file_bytes){0};
}
