// The C files and functions that a user gives for custom operators.
#pragma once

#include "base/files.h"

// sim/custom_code.h builds and loads these.
typedef struct {
    name_list sources;   // paths of .c files, and of the .h files that they include
    name_list functions; // the operators' C symbols
} custom_code;

// Drops repeats and NULLs. Then checks that the names are fit for C and for a makefile, and that no
// two files share one.
bool custom_code_check(arena *pool, diag *log, custom_code *code);

// What a custom operator's function is called within a package's library.
const char *custom_symbol(arena *pool, const char *package_name, const char *function);
