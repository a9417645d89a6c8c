// What other folders use of a package, the folder of a compiled model. docs/package.md gives its
// formats.
#pragma once

#include "codegen/package/checksums.h"
#include "codegen/package/names.h"
#include "codegen/package/read.h"
#include "codegen/package/write.h"
