// Lays a layer's constants out in the core image as the core's buffers take them.
#pragma once

#include "codegen/tiled/tiling/tile.h"

// Each fills zeroed bytes.
void pack_weights(const layer_mapping *map, const tiling *plan, const tile *part, uint8_t *bytes);
void pack_scaling(const layer_mapping *map, const tile *part, uint8_t *bytes);
void pack_table(const core_config *core, const int16_t *knots, uint8_t *bytes);
void pack_activations(const core_config *core, const int16_t *values, int64_t count,
                      uint8_t *bytes);
