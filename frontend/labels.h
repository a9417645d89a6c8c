// Tensors hold no text, so classes that are named by strings are numbered instead.
#pragma once

#include "frontend/import.h"

// The int64 list 0, 1, ... for these labels, with a note that says which number is which.
int emit_label_numbers(node_import *node, const ProtobufCBinaryData *labels, size_t count);
// The same for an initializer, or RT_NO_VALUE if `name` is not a list of strings.
int emit_numbers_for_strings(node_import *node, const char *name);
