#include "ir/layers/kind.h"

#include "base/numbers.h"

const layer_traits layer_kinds[] = {
#define LAYER_KIND(number, id, word, evaluator, ...) [number] = {.name = (word), __VA_ARGS__},
#include "ir/layers/kinds.def"
#undef LAYER_KIND
};

const int layer_kind_count = COUNT_OF(layer_kinds);

enum {
#define LAYER_KIND(number, id, ...) ROW_OF_##id,
#include "ir/layers/kinds.def"
#undef LAYER_KIND
    ROW_COUNT
};

_Static_assert(ROW_COUNT == COUNT_OF(layer_kinds), "the kinds' numbers must leave no gap");
