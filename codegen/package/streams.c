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
