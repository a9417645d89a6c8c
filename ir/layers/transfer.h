// The layer IR's transfers, in the form that the runtime carries out.
#pragma once

#include "ir/layers/layer.h"
#include "runtime/driver/transfer.h"

_Static_assert((int)VIEW_MAX_RANK <= (int)RT_TRANSFER_MAX_RANK, "a view must fit a transfer");

static inline layer_view transfer_host_view(const layer_transfer *transfer) {
    layer_view view = transfer->device;
    view.offset = transfer->host_offset;
    for (int axis = 0; axis < view.rank; axis++)
        view.strides[axis] = transfer->host_strides[axis];
    return view;
}

// `storage_bits` is 16 in the integer model, and the buffer's width on the accelerator.
static inline rt_transfer transfer_resolve(const layer_program *program,
                                           const layer_transfer *transfer, int storage_bits) {
    const layer_buffer *buffer = &program->buffers[transfer->device.buffer];
    rt_transfer result = {
        .rank = transfer->device.rank,
        .host_offset = transfer->host_offset,
        .device_offset = transfer->device.offset,
        .scale = buffer->scale,
        .zero_point = buffer->zero_point,
        .value_bits = buffer_bits(program, transfer->device.buffer),
        .storage_bits = storage_bits,
        .channels = buffer->channels,
        .channel_count = buffer->period,
    };
    for (int axis = 0; axis < result.rank; axis++) {
        result.dims[axis] = transfer->device.dims[axis];
        result.host_strides[axis] = transfer->host_strides[axis];
        result.device_strides[axis] = transfer->device.strides[axis];
    }
    return result;
}

// A layer's output in the integer model's buffers.
static inline rt_transfer layer_output_view(const layer_program *program, int index) {
    return transfer_resolve(program, &(layer_transfer){.device = program->layers[index].output},
                            16);
}

static inline uint64_t layer_output_checksum(const layer_program *program, int index,
                                             int16_t *const *buffers) {
    rt_transfer view = layer_output_view(program, index);
    return rt_transfer_checksum(&view, buffers[program->layers[index].output.buffer]);
}

// The segment that holds a layer.
static inline int segment_of_layer(const layer_program *program, int index) {
    int segment = 0;
    while (index >= program->segments[segment].first_layer + program->segments[segment].layer_count)
        segment++;
    return segment;
}
