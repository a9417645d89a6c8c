#include "samples/pictures.h"

#include "base/numbers.h"
#include "samples/arrays.h"

#include <stb_image.h>

enum { LIMIT_MEGAPIXELS = 256 };

bool is_picture_file(const char *path) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".pgm"};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (has_extension(path, extensions[i]))
            return true;
    return false;
}

static bool cannot_decode(diag *log, const char *path) {
    const char *reason = stbi_failure_reason();
    return diag_error(log, "cannot read the image '%s': %s", path,
                      reason && reason[0] ? reason : "it is damaged or cut short");
}

bool picture_measure(diag *log, const char *path, rt_picture *frame) {
    int width = 0;
    int height = 0;
    int channels = 0;
    if (!stbi_info(path, &width, &height, &channels))
        return cannot_decode(log, path);
    // A BMP file that is stored from the top down has a negative height.
    int64_t rows = max64(height, -(int64_t)height);
    if (width < 1 || rows < 1 || width > RT_MAX_FRAME_SIDE || rows > RT_MAX_FRAME_SIDE ||
        width * rows > (int64_t)LIMIT_MEGAPIXELS << 20)
        return diag_error(log,
                          "the image '%s' is %d by %d pixels; the limits are 1 to %d a side, and "
                          "%d megapixels",
                          path, width, height, RT_MAX_FRAME_SIDE, LIMIT_MEGAPIXELS);
    *frame = (rt_picture){.width = width, .height = (int32_t)rows};
    return true;
}

bool picture_read(diag *log, const char *path, const rt_preprocessing *settings,
                  const rt_tensor *input) {
    int width = 0;
    int height = 0;
    int channels = 0;
    uint8_t *pixels = stbi_load(path, &width, &height, &channels, STBI_rgb);
    if (!pixels)
        return cannot_decode(log, path);
    rt_picture frame = {.pixels = pixels, .width = width, .height = height};
    rt_error error = {0};
    bool ok = rt_preprocess(settings, &frame, input, &error);
    stbi_image_free(pixels);
    return ok || diag_error(log, "'%s': %s", path, error.message);
}
