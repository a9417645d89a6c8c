// Lays a layer's constants out in the core image as the core's buffers take them.
#pragma once

#include "codegen/tiled/tiling/tile.h"

// Each fills zeroed bytes.
void pack_weights(const layer_mapping *map, const tiling *plan, const tile *part, uint8_t *bytes);
// For each of a tile's channels, adds up the products of the packed weights that share a
// multiplier.
void add_pair_sums(const layer_mapping *map, const tiling *plan, const tile *part,
                   const uint8_t *bytes, int64_t *sums);
// `pair_sums` is NULL unless the layer pairs its products.
void pack_scaling(const layer_mapping *map, const tile *part, const int64_t *pair_sums,
                  uint8_t *bytes);
void pack_table(const core_config *core, const int16_t *knots, uint8_t *bytes);
void pack_activations(const int16_t *values, int64_t count, int bits, uint8_t *bytes);
