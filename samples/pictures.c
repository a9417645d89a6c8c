#include "samples/pictures.h"

#include "base/numbers.h"
#include "samples/arrays.h"

#include <stdlib.h>
#include <string.h>

#include <magick/api.h>

enum { LIMIT_MEGAPIXELS = 256 };

typedef Image *blob_reader(const ImageInfo *, const void *, size_t, ExceptionInfo *);

bool is_picture_file(const char *path) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".pgm"};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (has_extension(path, extensions[i]))
            return true;
    return false;
}

// GraphicsMagick also knows formats that run other programs or open other files.
static bool is_plain_format(const char *format) {
    static const char *const formats[] = {"PNG", "JPEG", "BMP", "PPM", "PGM", "GIF"};
    for (int i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(format, formats[i]) == 0)
            return true;
    return false;
}

static bool cannot_decode(diag *log, const char *path, const char *reason) {
    return diag_error(log, "cannot read the image '%s': %s", path, reason);
}

// libjpeg paints what is missing grey and only warns, as it does of harmless stray bytes.
static bool is_whole(diag *log, const char *path, const Image *decoded,
                     const ExceptionInfo *fault) {
    const char *reason = fault->reason ? fault->reason : "no reason given";
    if (!decoded || fault->severity >= ErrorException || strstr(reason, "remature end"))
        return diag_error(log, "cannot read the image '%s': it is damaged or cut short (%s)", path,
                          reason);
    // GraphicsMagick takes such a file's bytes for packed bits.
    if (decoded->depth == 1 && (!strcmp(decoded->magick, "PGM") || !strcmp(decoded->magick, "PPM")))
        return cannot_decode(log, path, "its maxval is 1; save it with a larger one, or as PNG");
    return true;
}

// The library gets bytes and never the name, in which it would find formats and frame numbers.
static Image *read_first_frame(diag *log, const char *path, blob_reader *read) {
    file_bytes file;
    if (!file_map(log, path, &file))
        return NULL;
    ExceptionInfo fault;
    GetExceptionInfo(&fault);
    InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, &fault);
    SetMagickResourceLimit(ThreadsResource, 1);
    ImageInfo *options = CloneImageInfo(NULL);
    options->subrange = 1;
    Image *decoded = NULL;
    bool ok = (file.length > 0 &&
               GetMagickFileFormat((const unsigned char *)file.bytes, file.length, options->magick,
                                   sizeof options->magick, &fault) &&
               is_plain_format(options->magick)) ||
              cannot_decode(log, path, "it holds no PNG, JPEG, BMP, PPM, PGM or GIF picture");
    if (ok) {
        decoded = read(options, file.bytes, file.length, &fault);
        ok = is_whole(log, path, decoded, &fault);
    }
    if (ok && read == BlobToImage && fault.severity == CorruptImageWarning)
        diag_warning(log, "the image '%s' may be damaged: %s", path, fault.reason);
    if (!ok && decoded)
        DestroyImageList(decoded);
    DestroyImageInfo(options);
    DestroyExceptionInfo(&fault);
    file_unmap(&file);
    return ok ? decoded : NULL;
}

static OrientationType orientation_of(const Image *decoded) {
    const ImageAttribute *tag = GetImageAttribute(decoded, "EXIF:Orientation");
    long number = tag && tag->value ? strtol(tag->value, NULL, 10) : 0;
    return number > TopLeftOrientation && number <= LeftBottomOrientation ? (OrientationType)number
                                                                          : TopLeftOrientation;
}

bool picture_measure(diag *log, const char *path, rt_picture *frame) {
    Image *header = read_first_frame(log, path, PingBlob);
    if (!header)
        return false;
    bool is_on_its_side = orientation_of(header) >= LeftTopOrientation;
    unsigned long width = is_on_its_side ? header->rows : header->columns;
    unsigned long height = is_on_its_side ? header->columns : header->rows;
    DestroyImageList(header);
    if (width < 1 || height < 1 || width > RT_MAX_FRAME_SIDE || height > RT_MAX_FRAME_SIDE ||
        width * height > (unsigned long)LIMIT_MEGAPIXELS << 20)
        return diag_error(log,
                          "the image '%s' is %lu by %lu pixels; the limits are 1 to %d a side, and "
                          "%d megapixels",
                          path, width, height, RT_MAX_FRAME_SIDE, LIMIT_MEGAPIXELS);
    *frame = (rt_picture){.width = (int32_t)width, .height = (int32_t)height};
    return true;
}

static uint8_t nearest_level(Quantum value) {
    return (uint8_t)((value * UINT64_C(255) + MaxRGB / 2) / MaxRGB);
}

static bool export_pixels(arena *pool, Image *from, rt_picture *frame) {
    uint8_t *level = arena_alloc(pool, from->columns * from->rows, 3);
    *frame = (rt_picture){
        .pixels = level, .width = (int32_t)from->columns, .height = (int32_t)from->rows};
    for (int32_t y = 0; y < frame->height; y++) {
        const PixelPacket *row = AcquireImagePixels(from, 0, y, from->columns, 1, &from->exception);
        if (!row)
            return false;
        for (int32_t x = 0; x < frame->width; x++) {
            *level++ = nearest_level(row[x].red);
            *level++ = nearest_level(row[x].green);
            *level++ = nearest_level(row[x].blue);
        }
    }
    return true;
}

// Of a PGM file whose maxval is not 255 or 65,535, GraphicsMagick gets only the indexes right.
static bool spread_greys(Image *decoded) {
    for (uint64_t i = 1; i < decoded->colors; i++) {
        PixelPacket *grey = &decoded->colormap[i];
        grey->red = grey->green = grey->blue = (Quantum)(i * MaxRGB / (decoded->colors - 1));
    }
    return SyncImage(decoded);
}

static bool export_upright(arena *pool, Image *decoded, rt_picture *frame) {
    if (decoded->storage_class == PseudoClass && strcmp(decoded->magick, "PGM") == 0 &&
        !spread_greys(decoded))
        return false;
    if (!TransformColorspace(decoded, RGBColorspace))
        return false;
    OrientationType orientation = orientation_of(decoded);
    Image *upright = orientation == TopLeftOrientation
                         ? ReferenceImage(decoded)
                         : AutoOrientImage(decoded, orientation, &decoded->exception);
    if (!upright)
        return false;
    bool ok = export_pixels(pool, upright, frame);
    DestroyImage(upright);
    return ok;
}

bool picture_read(diag *log, const char *path, const rt_preprocessing *settings,
                  const rt_tensor *input) {
    Image *decoded = read_first_frame(log, path, BlobToImage);
    if (!decoded)
        return false;
    arena scratch = {0};
    rt_picture frame;
    rt_error error = {0};
    bool ok = export_upright(&scratch, decoded, &frame) ||
              cannot_decode(log, path, "there is not enough memory");
    DestroyImageList(decoded);
    ok = ok && (rt_preprocess(settings, &frame, input, &error) ||
                diag_error(log, "'%s': %s", path, error.message));
    arena_release(&scratch);
    return ok;
}
