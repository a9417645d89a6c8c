// Compiles a Fashion-MNIST classifier with libonnx2rtl, then runs and simulates it on one image.
//
//     cc classify.c $(pkg-config --cflags --libs onnx2rtl) -o classify
//     ./classify model.onnx TARGET image.raw PACKAGE
//
// The image is 28x28 floats. It also serves for calibration, where a real program would give more.
#include <libonnx2rtl.h>
#include <stdio.h>

static bool show_message(void *state, const onnx2rtl_message *message) {
    (void)state;
    fprintf(stderr, "%s\n", message->text);
    return true;
}

static bool classify(onnx2rtl_session *session, const char *verb, const onnx2rtl_package *package,
                     const onnx2rtl_data *image) {
    onnx2rtl_argument input = {.flag = "input", .data = image};
    onnx2rtl_request request = {.verb = verb,
                                .arguments = &input,
                                .argument_count = 1,
                                .package = package,
                                .keeps_outputs = true};
    if (onnx2rtl_call(session, &request) != ONNX2RTL_OK)
        return false;
    const onnx2rtl_result *result = onnx2rtl_last_result(session);
    const onnx2rtl_data *logits = &result->outputs[0].array;
    printf("%s:", verb);
    for (size_t i = 0; i < logits->length / sizeof(float); i++)
        printf(" %.9g", ((const float *)logits->bytes)[i]);
    printf("\n%s", result->json ? result->json : "");
    return true;
}

int main(int argc, char **argv) {
    float pixels[28 * 28];
    FILE *file = argc == 5 ? fopen(argv[3], "rb") : NULL;
    bool ok = file && fread(pixels, sizeof pixels, 1, file) == 1;
    if (file)
        fclose(file);
    if (!ok) {
        fputs("usage: classify MODEL.onnx TARGET IMAGE.raw PACKAGE\n", stderr);
        return 2;
    }
    const int64_t shape[] = {1, 1, 28, 28};
    onnx2rtl_data image = {"image", pixels, sizeof pixels, ONNX2RTL_FLOAT32, 4, shape};
    onnx2rtl_argument arguments[] = {{.value = argv[1]},
                                     {.flag = "target", .value = argv[2]},
                                     {.flag = "calib", .data = &image},
                                     {.flag = "output", .value = argv[4]}};
    onnx2rtl_request compile = {.verb = "compile", .arguments = arguments, .argument_count = 4};

    onnx2rtl_session *session = onnx2rtl_create(&(onnx2rtl_callbacks){.message = show_message});
    onnx2rtl_package *package = NULL;
    ok = session && onnx2rtl_call(session, &compile) == ONNX2RTL_OK &&
         onnx2rtl_load(session, argv[4], &package) == ONNX2RTL_OK &&
         classify(session, "run", package, &image) && classify(session, "sim", package, &image);
    onnx2rtl_unload(package);
    onnx2rtl_destroy(session);
    return ok ? 0 : 1;
}
