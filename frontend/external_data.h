// Weights in a file beside the model. A model may come from anyone, so it may read only its folder.
#pragma once

#include "frontend/file.h"

// Gives `tensor`, whose shape is set, the data that `proto` keeps in another file.
bool read_external_data(const tensor_reader *reader, const Onnx__TensorProto *proto,
                        rt_tensor *tensor);
