#include "runtime/driver/transfer.h"

#include "runtime/graph/words.h"

#include <math.h>

enum { LONG_ROW = 16 };

// One run along the innermost axis.
typedef struct {
    int64_t count, host, host_stride, device, device_stride;
} transfer_row;

typedef struct {
    const rt_transfer *transfer;
    int inner_axis; // -1 for a scalar
    int64_t index[RT_TRANSFER_MAX_RANK];
    transfer_row row;
} row_walk;

static inline int32_t quantize(double real, double scale, int32_t zero_point, int value_bits,
                               int64_t *clipped) {
    double limit = (double)(INT32_C(1) << (value_bits - 1));
    double value = rint(real / scale) + zero_point;
    if (isnan(value))
        return zero_point;
    *clipped += value < -limit || value > limit - 1;
    return (int32_t)(value < -limit ? -limit : value > limit - 1 ? limit - 1 : value);
}

int32_t rt_quantize(double real, double scale, int32_t zero_point, int value_bits) {
    int64_t clipped = 0;
    return quantize(real, scale, zero_point, value_bits, &clipped);
}

// False if there are no elements. Rows follow the last long axis, since channels are often few.
static bool first_row(row_walk *walk, const rt_transfer *transfer, int64_t host_start) {
    *walk = (row_walk){
        .transfer = transfer,
        .inner_axis = -1,
        .row = {1, host_start + transfer->host_offset, 0, transfer->device_offset, 0},
    };
    for (int axis = 0; axis < transfer->rank; axis++) {
        if (transfer->dims[axis] == 0)
            return false;
        if (transfer->dims[axis] < walk->row.count && transfer->dims[axis] < LONG_ROW)
            continue;
        walk->inner_axis = axis;
        walk->row.count = transfer->dims[axis];
        walk->row.host_stride = transfer->host_strides[axis];
        walk->row.device_stride = transfer->device_strides[axis];
    }
    return true;
}

static bool next_row(row_walk *walk) {
    const rt_transfer *transfer = walk->transfer;
    for (int axis = transfer->rank - 1; axis >= 0; axis--) {
        if (axis == walk->inner_axis)
            continue;
        int64_t steps = walk->index[axis] + 1 < transfer->dims[axis] ? 1 : -walk->index[axis];
        walk->index[axis] += steps;
        walk->row.host += steps * transfer->host_strides[axis];
        walk->row.device += steps * transfer->device_strides[axis];
        if (steps == 1)
            return true;
    }
    return false;
}

static double host_value(const rt_tensor *host, int64_t index) {
    return host->type == RT_FLOAT32 ? ((const float *)host->data)[index] : rt_get_real(host, index);
}

static void set_host_value(const rt_tensor *host, int64_t index, double value) {
    if (host->type == RT_FLOAT32)
        ((float *)host->data)[index] = (float)value;
    else
        rt_set_real(host, index, rt_type_is_float(host->type) ? value : rint(value));
}

static int32_t row_value(const row_walk *walk, const void *buffer, int64_t element) {
    int64_t index = walk->row.device + element * walk->row.device_stride;
    return walk->transfer->storage_bits == 8 ? (int32_t)((const int8_t *)buffer)[index]
                                             : (int32_t)((const int16_t *)buffer)[index];
}

// real = centre + scale * (integer - zero_point)
typedef struct {
    double scale, centre;
} element_numbers;

static inline element_numbers numbers_at(const rt_transfer *transfer, int64_t device_index) {
    if (transfer->channel_count == 0)
        return (element_numbers){transfer->scale, 0};
    const rt_channel *channel =
        &transfer->channels[(device_index - transfer->channel_origin) % transfer->channel_count];
    return (element_numbers){transfer->scale / channel->boost, channel->centre};
}

static void store_integer(const rt_transfer *transfer, void *integers, int64_t index,
                          int32_t value) {
    if (transfer->storage_bits == 8)
        ((int8_t *)integers)[index] = (int8_t)value;
    else
        ((int16_t *)integers)[index] = (int16_t)value;
}

// Whether the host's integers are the buffer's, so that no arithmetic is needed.
static bool is_plain_copy(const rt_transfer *transfer, const rt_tensor *host) {
    return transfer->scale == 1 && transfer->zero_point == 0 && transfer->channel_count == 0 &&
           (host->type == RT_INT8 || (host->type == RT_INT16 && transfer->value_bits == 16));
}

int64_t rt_transfer_in(const rt_transfer *transfer, const rt_tensor *host, int64_t host_start,
                       void *buffer) {
    int64_t elements = rt_elements(host), clipped = 0;
    bool plain = is_plain_copy(transfer, host);
    row_walk walk;
    for (bool more = first_row(&walk, transfer, host_start); more; more = next_row(&walk)) {
        int64_t from = walk.row.host, to = walk.row.device;
        for (int64_t i = 0; i < walk.row.count; i++) {
            int32_t value = transfer->zero_point;
            if (from < elements && plain) {
                value = host->type == RT_INT8 ? (int32_t)((const int8_t *)host->data)[from]
                                              : (int32_t)((const int16_t *)host->data)[from];
            } else if (from < elements) {
                element_numbers numbers = numbers_at(transfer, to);
                value = quantize(host_value(host, from) - numbers.centre, numbers.scale, value,
                                 transfer->value_bits, &clipped);
            }
            store_integer(transfer, buffer, to, value);
            from += walk.row.host_stride;
            to += walk.row.device_stride;
        }
    }
    return clipped;
}

void rt_transfer_out(const rt_transfer *transfer, const void *buffer, const rt_tensor *host,
                     int64_t host_start) {
    int64_t elements = rt_elements(host);
    row_walk walk;
    for (bool more = first_row(&walk, transfer, host_start); more; more = next_row(&walk)) {
        for (int64_t i = 0; i < walk.row.count; i++) {
            int64_t to = walk.row.host + i * walk.row.host_stride;
            double value = row_value(&walk, buffer, i);
            element_numbers numbers =
                numbers_at(transfer, walk.row.device + i * walk.row.device_stride);
            if (to < elements)
                set_host_value(host, to,
                               numbers.centre + numbers.scale * (value - transfer->zero_point));
        }
    }
}

void rt_transfer_numbers(const rt_transfer *transfer, double *scales, double *offsets) {
    row_walk walk;
    for (bool more = first_row(&walk, transfer, 0); more; more = next_row(&walk)) {
        for (int64_t i = 0; i < walk.row.count; i++) {
            int64_t at = walk.row.host + i * walk.row.host_stride;
            element_numbers numbers =
                numbers_at(transfer, walk.row.device + i * walk.row.device_stride);
            scales[at] = numbers.scale;
            offsets[at] = numbers.centre - numbers.scale * transfer->zero_point;
        }
    }
}

void rt_transfer_requantize(const rt_transfer *transfer, const rt_tensor *host, void *integers) {
    row_walk walk;
    for (bool more = first_row(&walk, transfer, 0); more; more = next_row(&walk)) {
        for (int64_t i = 0; i < walk.row.count; i++) {
            int64_t at = walk.row.host + i * walk.row.host_stride;
            element_numbers numbers =
                numbers_at(transfer, walk.row.device + i * walk.row.device_stride);
            store_integer(transfer, integers, at,
                          rt_quantize(host_value(host, at) - numbers.centre, numbers.scale,
                                      transfer->zero_point, transfer->value_bits));
        }
    }
}

rt_transfer rt_transfer_unscaled(rt_transfer transfer) {
    transfer.scale = 1;
    transfer.zero_point = 0;
    transfer.channel_count = 0;
    return transfer;
}

int64_t rt_transfer_elements(const rt_transfer *transfer) {
    int64_t elements = 1;
    for (int axis = 0; axis < transfer->rank; axis++)
        elements *= transfer->dims[axis];
    return elements;
}

static rt_transfer with_dense_host(const rt_transfer *transfer) {
    rt_transfer dense = rt_transfer_unscaled(*transfer);
    int64_t stride = 1;
    dense.host_offset = 0;
    for (int axis = dense.rank - 1; axis >= 0; axis--) {
        dense.host_strides[axis] = stride;
        stride *= dense.dims[axis];
    }
    return dense;
}

void rt_transfer_gather(const rt_transfer *transfer, const void *buffer, int16_t *values) {
    rt_transfer dense = with_dense_host(transfer);
    rt_tensor host = {RT_INT16, 1, {rt_transfer_elements(transfer)}, values};
    rt_transfer_out(&dense, buffer, &host, 0);
}

void rt_transfer_scatter(const rt_transfer *transfer, const int16_t *values, void *buffer) {
    rt_transfer dense = with_dense_host(transfer);
    rt_tensor host = {RT_INT16, 1, {rt_transfer_elements(transfer)}, (void *)values};
    rt_transfer_in(&dense, &host, 0, buffer);
}

uint64_t rt_transfer_checksum(const rt_transfer *transfer, const void *buffer) {
    rt_transfer dense = with_dense_host(transfer);
    uint64_t sum = 0;
    row_walk walk;
    for (bool more = first_row(&walk, &dense, 0); more; more = next_row(&walk)) {
        for (int64_t i = 0; i < walk.row.count; i++) {
            int64_t place = walk.row.host + i * walk.row.host_stride;
            int32_t value = row_value(&walk, buffer, i);
            sum += rt_checksum_add(rt_checksum_add(0, (uint64_t)place), (uint16_t)value);
        }
    }
    return sum;
}

int64_t rt_transfer_first_difference(const rt_transfer *transfer, const void *buffer,
                                     const int16_t *values, int32_t slack) {
    rt_transfer dense = with_dense_host(transfer);
    int64_t first = -1;
    row_walk walk;
    for (bool more = first_row(&walk, &dense, 0); more; more = next_row(&walk)) {
        for (int64_t i = 0; i < walk.row.count; i++) {
            int64_t place = walk.row.host + i * walk.row.host_stride;
            int32_t gap = row_value(&walk, buffer, i) - values[place];
            if ((gap > slack || gap < -slack) && (first < 0 || place < first))
                first = place;
        }
    }
    return first;
}

int64_t rt_transfer_device_end(const rt_transfer *transfer) {
    int64_t end = transfer->device_offset + 1;
    for (int axis = 0; axis < transfer->rank; axis++)
        end += (transfer->dims[axis] - 1) * transfer->device_strides[axis];
    return rt_transfer_elements(transfer) ? end : transfer->device_offset;
}
