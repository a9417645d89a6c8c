#include "codegen/tiled/core/signature.h"

#include "codegen/tiled/format/hash.h"

// The layout counts by how it differs from format 1's, so the first cores keep their signatures.
static const uint32_t FIRST_LAYOUT_HASH = 0xff784384;

uint32_t core_signature(const core_config *core, const descriptor_format *format) {
    uint32_t hash = hash_add(HASH_START, (uint32_t)format->facts[FORMAT_REVISION]);
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        if (core_parameters[i].in_signature &&
            core_parameters[i].since_format <= format->facts[FORMAT_REVISION])
            hash = hash_add(hash, (uint32_t)core_value(core, i));
    return hash ^ format_layout_hash(format) ^ FIRST_LAYOUT_HASH;
}
