// What the verbs share.
#pragma once

#include "compiler/compiler.h"

void context_progress(const compiler_context *context, double samples_done, int64_t sample_count);
void context_show(const compiler_context *context, const char *lines);

// Samples for the package's inputs, preprocessed as its driver would. NULL after an error.
sample_set *open_package_samples(const compiler_context *context, const package *contents,
                                 name_list words, bool finite_only);
