// Turns the words of a command line into a request's arguments.
#pragma once

#include "base/diag.h"
#include "compiler/libonnx2rtl.h"

typedef enum { PARSED_REQUEST, PARSED_HELP, PARSED_BADLY } parse_outcome;

// `argv` begins with the verb's name.
parse_outcome parse_arguments(arena *pool, diag *log, const onnx2rtl_verb *verb, int argc,
                              char **argv, onnx2rtl_request *request);
