#include "frontend/labels.h"

#include "frontend/attributes.h"
#include "frontend/phrases.h"

enum { MOST_LABELS_SHOWN = 20 };

int emit_label_numbers(node_import *node, const ProtobufCBinaryData *labels, size_t count) {
    importer *import = node->scope->import;
    text list = {.pool = import->scratch};
    for (size_t i = 0; i < count && i < MOST_LABELS_SHOWN; i++)
        text_print(&list, "%s%zu is '%s'", i ? ", " : "", i, bytes_as_string(node, labels[i]));
    if (count > MOST_LABELS_SHOWN)
        text_print(&list, ", and so on in the model's order");
    diag_note(import->log, "%s: its labels are text, so it gives their numbers: %s",
              model_describe_origin(import->scratch, import->model, node->origin),
              text_string(&list));
    return emit_positions(node, emit_index(node, (int64_t)count));
}

int emit_numbers_for_strings(node_import *node, const char *name) {
    const Onnx__GraphProto *graph = node->scope->proto;
    int index = 0;
    if (!names_get(&node->scope->initializers, name, &index) ||
        (size_t)index >= graph->n_initializer)
        return RT_NO_VALUE;
    const Onnx__TensorProto *tensor = graph->initializer[index];
    if (tensor->data_type != ONNX__TENSOR_PROTO__DATA_TYPE__STRING || tensor->n_dims != 1)
        return RT_NO_VALUE;
    return emit_label_numbers(node, tensor->string_data, tensor->n_string_data);
}
