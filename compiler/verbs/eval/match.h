// Whether a model is the one that a package was compiled from, judged without lowering it.
#pragma once

#include "codegen/package/package.h"
#include "ir/graph/model.h"
#include "ir/layers/evaluate/network.h"
#include "quant/accuracy/fingerprint.h"

typedef struct {
    const package *contents;
    const network *net;       // the package's, with its custom operators
    const fingerprint *known; // the package's record of its model's constants, or NULL
    const ir_model *model;
} match_request;

// A model of another structure is an error. One that merely differs, as after retraining, gets a
// warning and sets `differs`.
bool match_model(arena *pool, diag *log, const match_request *request, bool *differs);
