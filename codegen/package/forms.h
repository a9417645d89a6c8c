// The integer form of one scale that a port offers to programs, as its `_fixed` field.
#pragma once

#include "codegen/package/contents.h"

typedef struct {
    double scale; // 0 if the port has no such form
    int32_t zero_point;
    bool converts; // the core stores other integers, or none
} integer_form;

// Ports are the inputs, then the outputs.
integer_form port_integer_form(const package *contents, int port);
