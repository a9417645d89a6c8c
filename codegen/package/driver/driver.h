// Writes driver/: the runtime's sources under the model's own prefix, and the generated files.
#pragma once

#include "codegen/package/contents.h"

// Leaves out the image and the known answer, which the last three arguments describe.
bool driver_write(staged_folder *out, const package *contents, const rt_image *image,
                  size_t image_bytes, size_t answer_bytes);
