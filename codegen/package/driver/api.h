// The parts of a driver that depend on the model's inputs and outputs.
#pragma once

#include "codegen/package/contents.h"
#include "codegen/package/driver/template.h"

// The typed API, as fields for the templates.
const template_field *driver_api_fields(arena *pool, const package *contents,
                                        const rt_image *image);
