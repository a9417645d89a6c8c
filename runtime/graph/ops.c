#include "runtime/graph/ops.h"

const char *rt_op_name(rt_op op) {
    switch (op) {
#define RT_OP(number, NAME, name, ...)                                                             \
    case number:                                                                                   \
        return #name;
#include "runtime/graph/ops.def"
#undef RT_OP
    }
    return NULL;
}
