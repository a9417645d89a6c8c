// The copy between a dense host tensor and a buffer of the accelerator: it permutes and converts
// numbers, and nothing else. The driver and the integer model both use it.
#pragma once

#include "runtime/graph/tensor.h"

enum {
    RT_TRANSFER_MAX_RANK = 10,
    RT_CACHE_SPAN_BYTES = 256, // the unit of cache upkeep: a multiple of any processor's line
};

// How one channel departs from its buffer's numbers:
// real = centre + scale / boost * (integer - zero_point). Packages store this layout.
typedef struct {
    double boost, centre;
} rt_channel;

// Offsets and strides count elements. real = scale * (integer - zero_point).
typedef struct {
    int rank;
    int64_t dims[RT_TRANSFER_MAX_RANK];
    int64_t host_offset, host_strides[RT_TRANSFER_MAX_RANK];
    int64_t device_offset, device_strides[RT_TRANSFER_MAX_RANK];
    double scale;
    int32_t zero_point;
    int value_bits;   // 8 or 16: the range to saturate to
    int storage_bits; // 8 or 16: the size of a buffer element
    // If the count is not 0, element i of the buffer has the numbers of channel
    // (i - channel_origin) % channel_count.
    const rt_channel *channels;
    int64_t channel_count, channel_origin;
} rt_transfer;

// Rounds to nearest with ties to even, and saturates. NaN becomes the zero point.
int32_t rt_quantize(double real, double scale, int32_t zero_point, int value_bits);

// `host` has any type; an integer one is rounded to nearest when written. `host_start` is added to
// every host index: it is a chunk's first element, or 0. Indices past the tensor's end, as in a
// last chunk that is not full, read as the zero point and are not written. The copy in yields how
// many values it had to saturate.
int64_t rt_transfer_in(const rt_transfer *transfer, const rt_tensor *host, int64_t host_start,
                       void *buffer);
void rt_transfer_out(const rt_transfer *transfer, const void *buffer, const rt_tensor *host,
                     int64_t host_start);

// For each element of the host tensor that the transfer reaches: real = offset + scale * integer.
void rt_transfer_numbers(const rt_transfer *transfer, double *scales, double *offsets);
// The integers that those elements of `host` stand for, in an array of the host's layout.
void rt_transfer_requantize(const rt_transfer *transfer, const rt_tensor *host, void *integers);

// The same transfer for a host tensor of the buffer's own integers, which pass unchanged.
rt_transfer rt_transfer_unscaled(rt_transfer transfer);

// Copy the view's integers out to a dense int16 array in the view's order, and back.
void rt_transfer_gather(const rt_transfer *transfer, const void *buffer, int16_t *values);
void rt_transfer_scatter(const rt_transfer *transfer, const int16_t *values, void *buffer);

int64_t rt_transfer_elements(const rt_transfer *transfer);

// Of the integers and their places in the view, whatever the strides and the storage.
uint64_t rt_transfer_checksum(const rt_transfer *transfer, const void *buffer);

// The first place in the view's order where the buffer is more than `slack` from `values`, or -1.
int64_t rt_transfer_first_difference(const rt_transfer *transfer, const void *buffer,
                                     const int16_t *values, int32_t slack);

// One past the last element of the buffer that the view reaches.
int64_t rt_transfer_device_end(const rt_transfer *transfer);
