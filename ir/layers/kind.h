// What passes need to know of a kind of layer. ir/layers/kinds.def is the table.
#pragma once

#include <stdbool.h>

typedef enum {
#define LAYER_KIND(number, id, ...) LAYER_##id = (number),
#include "ir/layers/kinds.def"
#undef LAYER_KIND
} layer_kind;

// How the taps in the window of an output position become one sum. This decides which fields of
// the layer are used, and how the quantizer bounds and scales the sum.
typedef enum {
    REDUCE_BY_WEIGHTS,    // each tap times its own constant, from `weights`
    REDUCE_BY_MATRIX,     // each tap times an element of the computed `matrix`
    REDUCE_BY_ONE_WEIGHT, // each tap times `sum_weight`
    REDUCE_BY_FILTER,     // `filter` gives each output row its taps and their weights
    REDUCE_TO_VALUE,      // the largest or smallest tap, unchanged
    REDUCE_TO_INDEX,      // that tap's number, counted along kernel rows; there is no padding
} layer_reduction;

typedef struct {
    const char *name; // in dumps and reports
    layer_reduction reduction;
    bool mixes_channels; // a sum takes in many input channels, and not only the output's own
    bool has_groups;     // `groups` may be more than 1
    bool seeks_minimum;  // for REDUCE_TO_VALUE and REDUCE_TO_INDEX
} layer_traits;

// Indexed by layer_kind.
extern const layer_traits layer_kinds[];
extern const int layer_kind_count;

static inline const char *layer_kind_name(layer_kind kind) {
    return layer_kinds[kind].name;
}
