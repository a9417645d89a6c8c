#include "codegen/package/write.h"

#include "codegen/package/answer.h"
#include "codegen/package/checksums.h"
#include "codegen/package/driver/driver.h"
#include "codegen/package/image.h"
#include "codegen/package/manifest.h"
#include "codegen/package/names.h"
#include "codegen/package/stream/description.h"
#include "codegen/package/stream/header.h"
#include "ir/graph/writer.h"
#include "ir/layers/file.h"

#include <assert.h>
#include <inttypes.h>

int64_t package_device_bytes(const hardware_plan *plan) {
    return plan->streams ? 0 : rt_device_bytes(plan->image_bytes, plan->work_bytes);
}

static bool write_layers(staged_folder *out, const package *contents, const char **checksum) {
    arena scratch = {0};
    text file = {.pool = &scratch};
    program_write(contents->program, &file);
    *checksum = package_checksum_text(out->pool, file.bytes, file.length);
    bool done = staged_write(out, PACKAGE_LAYERS, file.bytes, file.length);
    arena_release(&scratch);
    return done;
}

static bool write_driver(staged_folder *out, arena *scratch, const package *contents,
                         const package_parts *parts, const char **checksum) {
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
    *checksum = arena_format(out->pool, "%016" PRIx64, image.checksum);
    return staged_write(out, arena_format(scratch, "driver/%s.img", contents->name),
                        image_file.bytes, image_file.length) &&
           staged_write(out, arena_format(scratch, "driver/%s.test", contents->name),
                        answer_file.bytes, answer_file.length) &&
           (contents->streams
                ? streams_write(out, contents) && stream_header_write(out, contents)
                : driver_write(out, contents, &image, image_file.length, answer_file.length));
}

bool package_write(staged_folder *out, const package *given, const package_parts *parts) {
    assert(package_name_is_valid(given->name));
    package contents = *given;
    contents.streams = parts->plan->streams;
    if (!custom_code_check(out->pool, out->log, &contents.custom))
        return false;
    arena scratch = {0};
    file_checksums checksums = {0};
    bool done = write_layers(out, &contents, &checksums.layers) &&
                write_driver(out, &scratch, &contents, parts, &checksums.image) &&
                manifest_write(out, &contents, parts->plan, checksums);
    arena_release(&scratch);
    return done;
}
