// A package: read, and run in the integer model. The input is its image and then its layers.bin,
// whose checksums are put right so that changes get past them; or, from a brace on, its manifest.
#include "base/numbers.h"
#include "codegen/package/manifest.h"
#include "codegen/package/package.h"
#include "codegen/tiled/choose.h"
#include "tests/fuzz/fuzz.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH_WORD = 2, CHECKSUM_WORD = 3, MOST_WORK = 1 << 20 };

static uint64_t seal(uint64_t *words, size_t length) {
    words[LENGTH_WORD] = length;
    words[CHECKSUM_WORD] = rt_checksum(words + CHECKSUM_WORD + 1, length - RT_SEAL_BYTES);
    return words[CHECKSUM_WORD];
}

static void write_binaries(arena *pool, uint64_t *image, size_t length) {
    size_t image_bytes =
        RT_WORD_BYTES * (size_t)clamp64((int64_t)(image[LENGTH_WORD] / RT_WORD_BYTES),
                                        RT_SEAL_BYTES / RT_WORD_BYTES,
                                        (int64_t)(length - RT_SEAL_BYTES) / RT_WORD_BYTES);
    uint64_t *layers = image + image_bytes / RT_WORD_BYTES;
    size_t layer_bytes = (length - image_bytes) / RT_WORD_BYTES * RT_WORD_BYTES;
    uint64_t checksum = seal(image, image_bytes);
    seal(layers, layer_bytes);
    fuzz_write("driver/net.img", image, image_bytes);
    fuzz_write(PACKAGE_LAYERS, layers, layer_bytes);
    const char *manifest = arena_format(
        pool,
        "{\"format\": 1, \"name\": \"net\", \"calibrated\": true, \"custom_sources\": [],"
        " \"custom_functions\": [], \"weights_checksum\": \"\", \"image_checksum\": \"%016" PRIx64
        "\", \"layers_checksum\": \"%s\"}",
        checksum, package_checksum_text(pool, (const char *)layers, layer_bytes));
    fuzz_write(PACKAGE_MANIFEST, manifest, strlen(manifest));
}

// A sound package may describe hours of work.
static bool is_quick(const layer_program *program) {
    double work = 0;
    for (int i = 0; i < program->buffer_count; i++)
        work += (double)program->buffers[i].elements;
    for (int i = 0; i < program->layer_count; i++) {
        const ir_layer *layer = &program->layers[i];
        work += ((double)view_elements(&layer->output) + (double)view_elements(&layer->input)) *
                (double)view_channels(&layer->input) * (double)layer->rows.kernel *
                (double)layer->columns.kernel;
    }
    return work <= MOST_WORK;
}

bool fuzz_one(arena *pool, diag *log, unsigned char *bytes, size_t length) {
    if (length < 2 * RT_SEAL_BYTES)
        return true;
    if (!path_exists("driver")) {
        target where;
        core_config core;
        text fixed = {.pool = pool};
        if (!folder_create(log, "driver") || !target_load(pool, log, DEFAULT_TARGET, &where) ||
            !largest_core(log, &where, 16, 0, &core))
            abort();
        target_print(&fixed, &where, &core);
        fuzz_write(TARGET_FILE, text_string(&fixed), fixed.length);
    }
    if (bytes[0] == '{')
        fuzz_write(PACKAGE_MANIFEST, bytes, length);
    else
        write_binaries(pool, (uint64_t *)bytes, length);
    package contents;
    if (!package_read(pool, log, ".", &contents))
        return false;
    if (is_quick(contents.program))
        fuzz_run(pool, &(network){.graph = contents.graph, .program = contents.program});
    package_close(&contents);
    return true;
}
