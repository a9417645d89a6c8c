#include "codegen/target/core.h"

#include "base/text.h"

const core_parameter core_parameters[CORE_PARAMETER_COUNT] = {
#define PARAMETER(key, rank, fallback, least, most, why, ...)                                      \
    {.name = #key, .offset = offsetof(core_config, key), __VA_ARGS__},
#include "hw/core.def"
#undef PARAMETER
};

const char *const unit_names[] = {"depthwise", "vector",         "extremum", "index",     "side",
                                  "table",     "narrow_weights", "rows",     "transpose", "wide",
                                  "all",       "used",           NULL};
_Static_assert(UNIT_ALL == (1 << UNIT_COUNT) - 1, "each unit has a name");

const char *core_unit_list(arena *pool, unsigned units) {
    text list = {.pool = pool};
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (units >> unit & 1)
            text_print(&list, "%s%s", list.length ? ", " : "", unit_names[unit]);
    return text_string(&list);
}
