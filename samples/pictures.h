// Picture files, which GraphicsMagick decodes, checks and turns upright.
#pragma once

#include "base/diag.h"
#include "runtime/driver/picture.h"

bool is_picture_file(const char *path); // by its extension

// Reads the header alone, and checks the limits: `frame` gets the upright size, and no pixels.
bool picture_measure(diag *log, const char *path, rt_picture *frame);

// Decodes and preprocesses into the data of `input`. An alpha channel is dropped.
bool picture_read(diag *log, const char *path, const rt_preprocessing *settings,
                  const rt_tensor *input);
