// The help, from the library's descriptions of its verbs.
#pragma once

#include "base/arena.h"
#include "compiler/libonnx2rtl.h"

#include <stdio.h>

void print_overview(FILE *stream);
void print_help(arena *pool, const onnx2rtl_verb *chosen);
void print_usage_reminder(const onnx2rtl_verb *chosen); // after an error
