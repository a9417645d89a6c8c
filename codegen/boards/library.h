// The handwritten Verilog under hw/rtl/, as it goes into packages.
#pragma once

#include "base/files.h"

// Appends the names of the files in one of its folders that have this extension.
void library_add_files(arena *pool, name_list *files, const char *folder, const char *extension);

void library_print_file(text *out, const char *name);

// The files that this Verilog instantiates or includes, and theirs in turn. Headers come first.
name_list library_files_for(arena *pool, const char *source);
