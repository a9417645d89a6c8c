// Writes a package's folder.
#pragma once

#include "codegen/package/contents.h"

// The contiguous memory that the driver asks for: the report's dram_bytes.
int64_t package_device_bytes(const hardware_plan *plan);

// Writes everything but the reports and the hardware. The caller commits the folder.
bool package_write(staged_folder *out, const package *contents, const package_parts *parts);
