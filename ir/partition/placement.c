#include "ir/partition/placement.h"

const char *placement_name(placement_kind kind) {
    static const char *const names[] = {"folded", "fused", "accelerator", "host", "unsupported"};
    return names[kind];
}

void place_origins(node_placement *placements, const rt_node *node, node_placement place) {
    for (int i = 0; i < node->origin_count; i++) {
        node_placement *known = &placements[node->origins[i]];
        if (!known->reason || place.kind > known->kind)
            *known = place;
    }
}
