#include "codegen/package/checksums.h"

#include "ir/layers/evaluate/sums.h"
#include "runtime/graph/words.h"

#include <inttypes.h>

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
