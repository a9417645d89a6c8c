// Opens a stored package of any format up to today's.
#pragma once

#include "codegen/package/contents.h"

// Checks all that it reads. After success, end with package_close.
bool package_read(arena *pool, diag *log, const char *folder, package *result);
void package_close(package *contents); // harmless on a zeroed struct
