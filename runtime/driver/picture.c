#include "runtime/driver/picture.h"

#include <math.h>

// Along one axis, `count` outputs from `first` on show `length` pixels from `start` on.
typedef struct {
    int64_t first, count;
    double start, length;
    int32_t pixels;
} axis_map;

// The pixels `low` to `high` - 1 each weigh 1 - |position - centre| / radius.
typedef struct {
    int32_t low, high;
    double centre, steepness;
} footprint;

static bool is_channel_count(int64_t size) {
    return size == 1 || size == 3;
}

bool rt_find_picture_axes(const rt_tensor *input, rt_picture_layout layout, rt_picture_axes *axes) {
    int rank = input->rank;
    if (rank < 2)
        return false;
    for (int axis = 0; axis < rank - 3; axis++)
        if (input->dims[axis] != 1 && input->dims[axis] != RT_UNKNOWN)
            return false;
    if (rank == 2)
        *axes = (rt_picture_axes){-1, 0, 1};
    else if (layout != RT_LAYOUT_HWC && is_channel_count(input->dims[rank - 3]))
        *axes = (rt_picture_axes){rank - 3, rank - 2, rank - 1};
    else if (layout != RT_LAYOUT_CHW && is_channel_count(input->dims[rank - 1]))
        *axes = (rt_picture_axes){rank - 1, rank - 3, rank - 2};
    else
        return false;
    // A 1xN input is a vector of features, into which a picture must not be squeezed.
    return rank > 2 || input->dims[0] != 1;
}

// The whole frame is resized to `resized` pixels, and `size` of those are cut from the middle.
// torchvision's CenterCrop rounds half a pixel to the even side, as rint does.
static void crop_axis(axis_map *map, double resized) {
    double size = (double)map->count, spacing = map->pixels / resized;
    map->start = rint((resized - size) / 2) * spacing;
    map->length = size * spacing;
}

// As in torchvision's Resize, the axis with less to spare is rounded to whole pixels, and the
// other follows the aspect ratio, rounded down.
static void crop(axis_map *rows, axis_map *columns, double fraction) {
    bool rows_decide = rows->count * columns->pixels >= columns->count * rows->pixels;
    axis_map *tight = rows_decide ? rows : columns, *loose = rows_decide ? columns : rows;
    double resized = round((double)tight->count / (fraction > 0 ? fraction : 1));
    crop_axis(tight, resized);
    crop_axis(loose, floor(resized * loose->pixels / tight->pixels));
}

static void letterbox_axis(axis_map *map, double zoom) {
    int64_t size = map->count;
    map->count = (int64_t)fmin((double)size, fmax(1, round(map->pixels * zoom)));
    map->first = (size - map->count) / 2;
}

static void letterbox(axis_map *rows, axis_map *columns) {
    double zoom =
        fmin((double)rows->count / rows->pixels, (double)columns->count / columns->pixels);
    letterbox_axis(rows, zoom);
    letterbox_axis(columns, zoom);
}

static footprint find_footprint(const axis_map *map, rt_frame_filter filter, int64_t output) {
    double spacing = map->length / (double)map->count;
    double centre = map->start + ((double)(output - map->first) + 0.5) * spacing;
    if (filter == RT_FILTER_NEAREST)
        centre = fmin(floor(centre), map->pixels - 1) + 0.5;
    double radius = filter == RT_FILTER_ANTIALIAS ? fmax(1, spacing) : 1;
    return (footprint){.low = (int32_t)fmax(0, floor(centre - radius + 0.5)),
                       .high = (int32_t)fmin(map->pixels, floor(centre + radius + 0.5)),
                       .centre = centre,
                       .steepness = 1 / radius};
}

static double weight_of(const footprint *print, int32_t pixel) {
    return 1 - fabs(pixel + 0.5 - print->centre) * print->steepness;
}

static void blend(const rt_picture *frame, const footprint *rows, const footprint *columns,
                  double rgb[3]) {
    size_t pixel_bytes = frame->format == RT_PIXELS_GREY ? 1 : 3;
    size_t green = pixel_bytes / 2;
    size_t red = frame->format == RT_PIXELS_BGR ? 2 : 0;
    size_t blue = 2 * green - red;
    size_t stride = frame->stride_bytes ? frame->stride_bytes : pixel_bytes * (size_t)frame->width;
    double total = 0;
    rgb[0] = rgb[1] = rgb[2] = 0;
    for (int32_t y = rows->low; y < rows->high; y++) {
        for (int32_t x = columns->low; x < columns->high; x++) {
            const uint8_t *pixel = frame->pixels + (size_t)y * stride + (size_t)x * pixel_bytes;
            double weight = weight_of(rows, y) * weight_of(columns, x);
            rgb[0] += weight * pixel[red];
            rgb[1] += weight * pixel[green];
            rgb[2] += weight * pixel[blue];
            total += weight;
        }
    }
    for (int channel = 0; channel < 3; channel++)
        rgb[channel] /= total;
}

// ITU-R BT.601, arranged so that a grey pixel keeps its exact level.
static double luma(const double rgb[3]) {
    return rgb[1] + 0.299 * (rgb[0] - rgb[1]) + 0.114 * (rgb[2] - rgb[1]);
}

static void store_pixel(const rt_preprocessing *settings, const rt_tensor *input,
                        const rt_picture_axes *axes, int64_t index, const double rgb[3]) {
    bool is_float = rt_type_is_float(input->type);
    double divisor = settings->divisor != 0 ? settings->divisor : is_float ? 255 : 1;
    int channels = axes->channels < 0 ? 1 : (int)input->dims[axes->channels];
    int64_t stride = rt_elements_between(input, axes->channels + 1, input->rank);
    for (int channel = 0; channel < channels; channel++) {
        double pixel = rgb[settings->order == RT_PIXELS_BGR ? 2 - channel : channel];
        double value = (channels == 1 ? luma(rgb) : pixel) / divisor - settings->mean[channel];
        if (settings->deviation[channel] != 0)
            value /= settings->deviation[channel];
        rt_set_real(input, index + channel * stride, is_float ? value : round(value));
    }
}

static bool check_frame(const rt_picture *frame, rt_error *error) {
    if (!frame->pixels || (unsigned)frame->format > RT_PIXELS_GREY)
        return rt_fail(error, RT_ERROR_VALUE, "the frame has no pixels, or an unknown format");
    if (frame->width < 1 || frame->height < 1 || frame->width > RT_MAX_FRAME_SIDE ||
        frame->height > RT_MAX_FRAME_SIDE)
        return rt_fail(error, RT_ERROR_SHAPE, "an image's width and height must be 1 to %d",
                       RT_MAX_FRAME_SIDE);
    size_t row_bytes = (size_t)frame->width * (frame->format == RT_PIXELS_GREY ? 1 : 3);
    return frame->stride_bytes == 0 || frame->stride_bytes >= row_bytes ||
           rt_fail(error, RT_ERROR_SHAPE, "the frame's stride is shorter than a row");
}

static bool is_shown(const axis_map *map, int64_t output) {
    return output >= map->first && output < map->first + map->count;
}

bool rt_preprocess(const rt_preprocessing *settings, const rt_picture *frame,
                   const rt_tensor *input, rt_error *error) {
    rt_picture_axes axes;
    if (!check_frame(frame, error))
        return false;
    if (!rt_shape_is_known(input) || !rt_find_picture_axes(input, settings->layout, &axes))
        return rt_fail(error, RT_ERROR_SHAPE, "%s is not the shape of one image of 1 or 3 channels",
                       rt_shape_text(input).text);
    int64_t height = input->dims[axes.rows];
    int64_t width = input->dims[axes.columns];
    if (settings->resize == RT_RESIZE_NONE && (frame->height != height || frame->width != width))
        return rt_fail(error, RT_ERROR_SHAPE,
                       "the image is %ld high and %ld wide, the input is %s, and resizing is off",
                       (long)frame->height, (long)frame->width, rt_shape_text(input).text);

    axis_map rows = {.count = height, .length = frame->height, .pixels = frame->height};
    axis_map columns = {.count = width, .length = frame->width, .pixels = frame->width};
    if (settings->resize == RT_RESIZE_CROP)
        crop(&rows, &columns, settings->crop_fraction);
    else if (settings->resize == RT_RESIZE_LETTERBOX)
        letterbox(&rows, &columns);
    int64_t pixel_stride = rt_elements_between(input, axes.columns + 1, input->rank);
    for (int64_t y = 0; y < height; y++) {
        for (int64_t x = 0; x < width; x++) {
            double rgb[3] = {settings->pad_pixel, settings->pad_pixel, settings->pad_pixel};
            if (is_shown(&rows, y) && is_shown(&columns, x)) {
                footprint down = find_footprint(&rows, settings->filter, y);
                footprint across = find_footprint(&columns, settings->filter, x);
                blend(frame, &down, &across, rgb);
            }
            store_pixel(settings, input, &axes, (y * width + x) * pixel_stride, rgb);
        }
    }
    return true;
}
