// Verilator includes this file everywhere, so that what the RTL prints goes through the shim.
#pragma once

int shim_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define VL_PRINTF shim_print
