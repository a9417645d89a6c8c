// Self-contained HTML pages. The scripts in report/assets draw them from a JSON document.
#pragma once

#include "base/text.h"

#include <jansson.h>

// `document` is {"models": [...]}, each a report with its "graph", and perhaps a "matrix".
void page_print(text *out, const json_t *document);
