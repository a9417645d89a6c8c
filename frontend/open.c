#include "frontend/open.h"

#include "base/files.h"
#include "base/numbers.h"
#include "frontend/file.h"
#include "frontend/limits.h"
#include "frontend/tensor_data.h"
#include "frontend/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#define PYTORCH_ADVICE                                                                             \
    "is a PyTorch or TorchScript file, or another archive, not an ONNX model. Export it in "       \
    "Python:\n"                                                                                    \
    "    model = torch.jit.load(\"model.pt\")  # or build the module, and load_state_dict\n"       \
    "    example = torch.zeros(1, 3, 224, 224)  # the input's shape\n"                             \
    "    torch.onnx.export(model.eval(), (example,), \"model.onnx\", dynamo=False)\n"              \
    "For a .keras file: keras.saving.load_model(path).export(\"model.onnx\", format=\"onnx\")"
#define WEB_ADVICE "is a web page, not an ONNX model. Download the raw file"

// What people give in place of a model.
static const struct {
    size_t offset;
    const char *magic, *advice;
} other_formats[] = {
    {0, "version https://git-lfs",
     "is a Git LFS pointer, not the model itself. Fetch the model with `git lfs pull`"},
    {0, "PK\x03\x04", PYTORCH_ADVICE},
    {0, "\x80\x02", PYTORCH_ADVICE},
    {0, "\x80\x04", PYTORCH_ADVICE},
    {0, "\x89HDF",
     "is a Keras HDF5 file, not an ONNX model. Convert it:\n"
     "    python -m tf2onnx.convert --keras model.h5 --output model.onnx"},
    {4, "TFL3",
     "is a TensorFlow Lite file, not an ONNX model. Convert it:\n"
     "    python -m tf2onnx.convert --tflite model.tflite --output model.onnx"},
    {0, "\x1f\x8b", "is compressed with gzip. Unpack it first"},
    {0, "<!", WEB_ADVICE},
    {0, "<html", WEB_ADVICE},
};

static const char *other_format_advice(const char *bytes, size_t size) {
    for (int i = 0; i < COUNT_OF(other_formats); i++) {
        size_t offset = other_formats[i].offset;
        size_t length = strlen(other_formats[i].magic);
        if (size >= offset + length && memcmp(bytes + offset, other_formats[i].magic, length) == 0)
            return other_formats[i].advice;
    }
    return NULL;
}

static bool check_opset(diag *log, const char *path, int64_t opset) {
    if (opset < 0 || opset > NEWEST_OPSET)
        return diag_error(log,
                          "'%s' uses opset %" PRId64 ", and the newest that we know is %d. Export "
                          "it with an older one, or convert it with onnx.version_converter",
                          path, opset, NEWEST_OPSET);
    return true;
}

static bool index_model(arena *pool, diag *log, onnx_file *file) {
    const Onnx__ModelProto *model = file->model;
    if (!model->graph)
        return diag_error(log, "'%s' holds no graph: it is truncated, or is not an ONNX model",
                          file->path);
    if (model->ir_version < OLDEST_IR_VERSION)
        return diag_error(log,
                          "'%s' has IR version %" PRId64 ", and the oldest that we read is %d. "
                          "Export it again",
                          file->path, model->ir_version, OLDEST_IR_VERSION);
    if (!model->n_opset_import)
        return diag_error(log, "'%s' names no opset, so it may be truncated. Export it again",
                          file->path);
    int64_t opset = default_opset(model->opset_import, model->n_opset_import, 0);
    if (!check_opset(log, file->path, opset))
        return false;
    file->opset = (int)opset;
    for (size_t i = 0; i < model->n_functions; i++) {
        const Onnx__FunctionProto *function = model->functions[i];
        index_function(pool, file, (int)i);
        if (!check_opset(log, file->path,
                         default_opset(function->opset_import, function->n_opset_import, 0)))
            return false;
    }
    return true;
}

static void *unpack(arena *pool, diag *log, const char *path,
                    const ProtobufCMessageDescriptor *type, void *bytes, size_t size) {
    void *message = NULL;
    wire_status status = size ? wire_unpack(pool, type, bytes, size, &message) : WIRE_OK;
    if (!message)
        diag_report(log, DIAG_ERROR, "'%s' %s", path,
                    size ? wire_explain(pool, status) : "is empty. Download or export it again");
    return message;
}

onnx_file *frontend_parse(arena *pool, diag *log, const char *path, void *bytes, size_t size) {
    const char *advice = other_format_advice(bytes, size);
    if (advice) {
        diag_report(log, DIAG_ERROR, "'%s' %s", path, advice);
        return NULL;
    }
    onnx_file *file = ARENA_NEW(pool, onnx_file, 1);
    file->path = arena_format(pool, "%s", path);
    file->functions.pool = pool;
    file->model = unpack(pool, log, path, &onnx__model_proto__descriptor, bytes, size);
    return file->model && index_model(pool, log, file) ? file : NULL;
}

// The mapping is private, so the reader's few changes to it reach no file.
static bool map_message(diag *log, const char *path, file_bytes *contents) {
    if (!file_map(log, path, contents))
        return false;
    if (contents->length >= LIMIT_FILE_BYTES)
        return diag_error(
            log, "'%s' is past protobuf's limit of 2 GiB; save its weights as external data", path);
    if (contents->length &&
        mprotect((void *)contents->bytes, contents->length, PROT_READ | PROT_WRITE) != 0)
        return diag_error(log, "cannot read '%s': %s", path, strerror(errno));
    return true;
}

onnx_file *frontend_open(arena *pool, diag *log, const char *path) {
    file_bytes contents = {0};
    onnx_file *file = NULL;
    if (map_message(log, path, &contents))
        file = frontend_parse(pool, log, path, (void *)contents.bytes, contents.length);
    file_unmap(&contents);
    return file;
}

bool frontend_read_tensor(arena *pool, diag *log, const char *path, rt_tensor *tensor) {
    file_bytes contents = {0};
    const Onnx__TensorProto *proto = NULL;
    if (map_message(log, path, &contents))
        proto = unpack(pool, log, path, &onnx__tensor_proto__descriptor, (void *)contents.bytes,
                       contents.length);
    file_unmap(&contents);
    return proto && read_tensor(&(tensor_reader){pool, log, path}, proto, tensor);
}
