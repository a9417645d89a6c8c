// Checks a node's attributes against its row's rules, and reads them.
#pragma once

#include "frontend/import.h"

void collect_attributes(node_import *node);
void apply_rules(node_import *node);
const Onnx__AttributeProto *find_attribute(const attribute_list *list, const char *name);
int64_t integer_attribute(const node_import *node, const char *name, int64_t fallback);
double real_attribute(const node_import *node, const char *name, double fallback);
const char *bytes_as_string(node_import *node, ProtobufCBinaryData bytes);
// As a constant: a scalar, a list, a tensor, or a string as uint8.
int attribute_constant(node_import *node, const Onnx__AttributeProto *attribute);
int optional_constant(node_import *node, const char *name); // RT_NO_VALUE if it is absent
