// From 8-bit pixels to a model's input: the same code for image files and for camera frames.
#pragma once

#include "runtime/graph/tensor.h"

// Packages store the numbers of these enums, so they never change.
typedef enum { RT_PIXELS_RGB = 0, RT_PIXELS_BGR = 1, RT_PIXELS_GREY = 2 } rt_pixel_format;

typedef enum {
    RT_RESIZE_STRETCH = 0,   // fills the input, and changes the aspect ratio
    RT_RESIZE_CROP = 1,      // fills the input with the middle of the frame
    RT_RESIZE_LETTERBOX = 2, // centres the whole frame, and pads the rest
    RT_RESIZE_NONE = 3,      // refuses a frame of another size
} rt_frame_resize;

typedef enum {
    RT_FILTER_ANTIALIAS = 0, // bilinear, widened when shrinking, as in Pillow and torchvision
    RT_FILTER_BILINEAR = 1,  // as in OpenCV
    RT_FILTER_NEAREST = 2,
} rt_frame_filter;

typedef enum { RT_LAYOUT_AUTO = 0, RT_LAYOUT_CHW = 1, RT_LAYOUT_HWC = 2 } rt_picture_layout;

enum { RT_MAX_FRAME_SIDE = 1 << 15 };

typedef struct {
    const uint8_t *pixels;
    int32_t width, height;
    size_t stride_bytes; // from one row to the next; 0 if rows are packed
    rt_pixel_format format;
} rt_picture;

// value = (pixel / divisor - mean[channel]) / deviation[channel]. All zeros give the defaults.
typedef struct {
    rt_frame_resize resize;
    rt_frame_filter filter;
    rt_picture_layout layout;
    rt_pixel_format order; // of a three-channel input: RGB or BGR
    double crop_fraction;  // the share of the largest possible crop that is kept; 0 means 1
    double pad_pixel;      // the letterbox's grey level, 0 to 255
    double divisor;        // 0 means 255 for a floating-point input, and 1 for an integer one
    double mean[3];        // in the input's channel order
    double deviation[3];   // 0 means 1
} rt_preprocessing;

typedef struct {
    int channels, rows, columns; // channels is -1 for an input of rank 2
} rt_picture_axes;

// False unless the input holds one image of 1 or 3 channels. Dimensions may be unknown.
bool rt_find_picture_axes(const rt_tensor *input, rt_picture_layout layout, rt_picture_axes *axes);

// Fills the data of `input`, which may be of any type.
bool rt_preprocess(const rt_preprocessing *settings, const rt_picture *frame,
                   const rt_tensor *input, rt_error *error);
