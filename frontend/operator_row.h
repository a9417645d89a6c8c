// What a row of the operator table says.
#pragma once

#include "runtime/graph/ops.h"

typedef struct node_import node_import;

typedef enum {
    RULE_FLAG, // an integer that is 0 or 1
    RULE_INTEGER,
    RULE_REAL,
    RULE_INTEGERS,
    RULE_REALS,
    RULE_TEXT,
    RULE_TEXTS,
    RULE_TENSOR,
    RULE_SPARSE_TENSOR,
    RULE_GRAPH,
} rule_kind;

typedef struct {
    const char *word;
    int value;
} attribute_choice;

// One ONNX attribute. Its value goes to a field of rt_attributes, or becomes an input, or else is
// left for the operator's importer to read.
typedef struct {
    const char *name;
    rule_kind kind;
    size_t field; // the offset in rt_attributes, plus 1; 0 for none
    int operand;  // the input that later opsets have in its place; 0 for none
    double fallback;
    const attribute_choice *choices; // makes it a string; the first is the default; ends with {0}
    int since, until;                // the opsets that have it; 0 for no bound
    bool required, positive;
    bool negated; // the field is the opposite of the attribute
    bool fixed;   // only the fallback is supported
} attribute_rule;

typedef struct {
    int least_inputs, most_inputs, most_outputs; // in the newest opset
} operator_arity;

typedef struct {
    const char *name;
    int since; // the first opset in which it is defined as at opset 6 or later
    operator_arity arity;
    void (*import)(node_import *node);
    rt_op op;
    int function;
    const attribute_rule *rules; // NULL, or ended by {0}
    const char *limits;
    int until;           // the last opset, if ONNX has withdrawn it
    int sequence_inputs; // how many of the first inputs may be sequences
    bool takes_labels;   // the first input may be an initializer of strings, which are numbered
} onnx_operator;
