#include "codegen/target/resources.h"

#include <stddef.h>

const char *const family_names[] = {"xc7", "xcup", "ecp5", "ice40", NULL};

const char *resource_key(resource_kind kind) {
    static const char *const keys[] = {"luts", "flip_flops", "dsps", "block_rams", "urams"};
    return keys[kind];
}

const char *resource_label(resource_kind kind) {
    static const char *const labels[] = {"LUTs", "flip-flops", "DSPs", "block RAMs", "UltraRAMs"};
    return labels[kind];
}

bool resources_stated(const resources *limits) {
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        if (limits->amount[kind] > 0)
            return true;
    return false;
}

resource_kind resources_first_excess(const resources *used, const resources *limits) {
    int kind = 0;
    while (kind < RESOURCE_COUNT &&
           (limits->amount[kind] == 0 || used->amount[kind] <= limits->amount[kind]))
        kind++;
    return kind;
}
