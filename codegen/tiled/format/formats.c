#include "codegen/tiled/format/formats.h"

#include <assert.h>
#include <stddef.h>

#define TABLE "hw/descriptors/format1.def"
#define NAMED(suffix) format1##suffix
#include "codegen/tiled/format/expand.h"

#define TABLE "hw/descriptors/format2.def"
#define NAMED(suffix) format2##suffix
#include "codegen/tiled/format/expand.h"

const descriptor_format *format_numbered(int number) {
    static const descriptor_format *const formats[NEWEST_FORMAT] = {&format1, &format2};
    assert(number >= 1 && number <= NEWEST_FORMAT);
    return formats[number - 1];
}
