#include "codegen/package/streams.h"

int stream_order(const layer_view *view, int order[VIEW_MAX_RANK]) {
    int count = 0;
    for (int axis = 0; axis < view->rank; axis++) {
        if (view->dims[axis] == 1)
            continue;
        int at = count++;
        for (; at > 0 && view->strides[order[at - 1]] < view->strides[axis]; at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    return count;
}

layer_transfer transfer_in_stream_order(const layer_transfer *transfer) {
    int order[VIEW_MAX_RANK];
    layer_transfer result = *transfer;
    result.device.rank = stream_order(&transfer->device, order);
    for (int i = 0; i < result.device.rank; i++) {
        result.device.dims[i] = transfer->device.dims[order[i]];
        result.device.strides[i] = transfer->device.strides[order[i]];
        result.host_strides[i] = transfer->host_strides[order[i]];
    }
    return result;
}

void stream_pack_beat(const stream_wire *wire, const int16_t *integers, uint8_t *beat) {
    for (int64_t at = 0; at < wire->lanes * wire->bits; at++) {
        const int64_t field = (integers[at / wire->bits] - wire->base) / wire->step;
        beat[at / 8] =
            (uint8_t)((beat[at / 8] & ~(1 << at % 8)) | (field >> at % wire->bits & 1) << at % 8);
    }
}

int64_t stream_beat_integer(const stream_wire *wire, const uint8_t *beat, int64_t lane) {
    int64_t field = 0;
    for (int64_t bit = 0, at = lane * wire->bits; bit < wire->bits; bit++, at++)
        field |= (int64_t)(beat[at / 8] >> at % 8 & 1) << bit;
    return wire->base +
           wire->step * (field - (wire->is_signed ? field >> (wire->bits - 1) << wire->bits : 0));
}
