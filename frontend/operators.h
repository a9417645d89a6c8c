// The operator tables: what is imported, what is refused, and what the manual lists.
#pragma once

#include "frontend/tables/domains.h"

extern const operator_domain *const operator_domains[]; // the default domain first; ends with NULL

const onnx_operator *find_operator(const char *domain, const char *name);

// Why an operator that we know of is not supported, or NULL.
const char *left_out_reason(const char *domain, const char *name);
