#include "runtime/driver/image.h"

#include <limits.h>
#include <string.h>

_Static_assert((int)QUEUE_COUNT <= (int)RT_MOST_QUEUES, "an image must hold every queue");

static const int64_t offset_limit = INT64_C(1) << 40;

static int next_count(rt_words *words) {
    return (int)rt_next_between(words, 0, INT_MAX / 4);
}

static uint32_t next_register(rt_words *words) {
    return (uint32_t)rt_next_between(words, 0, UINT32_MAX);
}

static rt_table next_table(rt_words *words) {
    rt_table table = {.count = next_count(words)};
    table.records = rt_next_block(words);
    words->failed |= table.count > 0 && table.records.length < (size_t)table.count;
    return table;
}

static rt_words record_at(const rt_table *table, int index) {
    size_t size = table->records.length / (size_t)table->count;
    const uint8_t *start = table->records.bytes + (size_t)index * size;
    return (rt_words){.next = start, .end = start + size};
}

// Adds an axis's reach to `end`, unless that passes the limit.
static void extend(rt_words *words, int64_t *end, int64_t size, int64_t stride) {
    if (size > 1 && stride > (offset_limit - *end) / (size - 1))
        words->failed = true;
    else if (size > 1)
        *end += (size - 1) * stride;
}

static rt_transfer next_view(rt_words *words, const rt_image *image) {
    const int bits =
        image->has_widths ? (int)rt_next_between(words, 8, 16) : image->activation_bits;
    rt_transfer view = {.value_bits = bits, .storage_bits = bits};
    words->failed |= bits != 16 && bits != image->activation_bits;
    view.rank = (int)rt_next_between(words, 0, RT_TRANSFER_MAX_RANK);
    view.scale = rt_next_real(words);
    view.zero_point = (int32_t)rt_next_between(words, -(1 << 24), 1 << 24);
    int64_t host_end = view.host_offset = rt_next_between(words, 0, offset_limit);
    int64_t device_end = view.device_offset = rt_next_between(words, 0, offset_limit);
    int64_t elements = 1;
    for (int axis = 0; axis < RT_TRANSFER_MAX_RANK; axis++) {
        view.dims[axis] = rt_next_between(words, 0, offset_limit / elements);
        view.host_strides[axis] = rt_next_between(words, 0, offset_limit);
        view.device_strides[axis] = rt_next_between(words, 0, offset_limit);
        elements *= view.dims[axis] ? view.dims[axis] : 1;
        extend(words, &host_end, view.dims[axis], view.host_strides[axis]);
        extend(words, &device_end, view.dims[axis], view.device_strides[axis]);
    }
    int64_t capacity = image->work_bytes / (bits / 8);
    words->failed = words->failed || view.scale == 0 || rt_transfer_device_end(&view) > capacity;
    return view;
}

static rt_image_port next_port(rt_words *words, const rt_image *image) {
    rt_image_port port = {.scale = rt_next_real(words)};
    port.zero_point = (int32_t)rt_next_between(words, -(1 << 24), 1 << 24);
    rt_preprocessing *settings = &port.preprocessing;
    settings->resize = (rt_frame_resize)rt_next_between(words, 0, RT_RESIZE_NONE);
    settings->filter = (rt_frame_filter)rt_next_between(words, 0, RT_FILTER_NEAREST);
    settings->layout = (rt_picture_layout)rt_next_between(words, 0, RT_LAYOUT_HWC);
    settings->order = (rt_pixel_format)rt_next_between(words, 0, RT_PIXELS_BGR);
    settings->crop_fraction = rt_next_real(words);
    settings->pad_pixel = rt_next_real(words);
    settings->divisor = rt_next_real(words);
    for (int channel = 0; channel < 3; channel++) {
        settings->mean[channel] = rt_next_real(words);
        settings->deviation[channel] = rt_next_real(words);
    }
    port.converts = image->has_channels && rt_next_between(words, 0, 1);
    words->failed |= settings->crop_fraction < 0 || settings->crop_fraction > 1;
    return port;
}

static rt_image_segment next_segment(rt_words *words, const rt_image *image) {
    rt_image_segment segment = {.first_layer = next_count(words)};
    segment.layer_count = next_count(words);
    segment.first_transfer = next_count(words);
    segment.input_count = next_count(words);
    segment.output_count = next_count(words);
    segment.chunk_rows = rt_next_between(words, 0, INT32_MAX);
    if (image->has_lasting) {
        segment.kept_loads = next_register(words);
        segment.kept_loads_bytes = next_register(words);
    }
    words->failed |= segment.first_layer + segment.layer_count > image->layers.count ||
                     segment.first_transfer + segment.input_count + segment.output_count >
                         image->transfers.count;
    return segment;
}

static rt_image_transfer next_transfer(rt_words *words, const rt_image *image) {
    rt_image_transfer transfer = {.port = next_count(words)};
    transfer.copy = next_view(words, image);
    if (!image->has_channels)
        return transfer;
    int64_t stored = (int64_t)(image->channels.length / sizeof(rt_channel));
    int64_t first = rt_next_between(words, 0, stored);
    transfer.copy.channels = (const rt_channel *)(const void *)image->channels.bytes + first;
    transfer.copy.channel_count = rt_next_between(words, 0, stored - first);
    transfer.copy.channel_origin = rt_next_between(words, 0, transfer.copy.device_offset);
    transfer.stays = image->has_lasting && rt_next_between(words, 0, 1);
    return transfer;
}

static rt_image_layer next_layer(rt_words *words, const rt_image *image) {
    int64_t name = rt_next_between(words, 0, (int64_t)image->names.length - 1);
    rt_image_layer layer = {.name = (const char *)image->names.bytes + name};
    layer.estimated_cycles = rt_next_between(words, 0, offset_limit);
    for (int queue = 0; queue < image->queue_count; queue++) {
        layer.queues[queue].offset_bytes = next_register(words);
        layer.queues[queue].first = next_register(words);
        layer.queues[queue].end = next_register(words);
    }
    layer.output = next_view(words, image);
    if (image->has_clip_limits)
        layer.clip_limits = (uint32_t)rt_next_between(words, 0, CLIP_LIMITS_LOW | CLIP_LIMITS_HIGH);
    return layer;
}

rt_image_port rt_image_port_at(const rt_image *image, int index) {
    rt_words words = record_at(&image->ports, index);
    return next_port(&words, image);
}

rt_image_segment rt_image_segment_at(const rt_image *image, int index) {
    rt_words words = record_at(&image->segments, index);
    return next_segment(&words, image);
}

rt_image_transfer rt_image_transfer_at(const rt_image *image, int index) {
    rt_words words = record_at(&image->transfers, index);
    return next_transfer(&words, image);
}

rt_image_layer rt_image_layer_at(const rt_image *image, int index) {
    rt_words words = record_at(&image->layers, index);
    return next_layer(&words, image);
}

static bool records_are_sound(const rt_image *image) {
    const rt_table *tables[] = {&image->ports, &image->segments, &image->transfers, &image->layers};
    for (size_t kind = 0; kind < sizeof tables / sizeof *tables; kind++) {
        const rt_table *table = tables[kind];
        for (int index = 0; index < table->count; index++) {
            rt_words words = record_at(table, index);
            if (table == &image->ports)
                next_port(&words, image);
            else if (table == &image->segments)
                next_segment(&words, image);
            else if (table == &image->transfers)
                next_transfer(&words, image);
            else
                next_layer(&words, image);
            if (words.failed)
                return false;
        }
    }
    return true;
}

static void read_requirements(rt_words *words, rt_image *image) {
    image->signature = next_register(words);
    image->units = next_register(words);
    image->activation_bits = (int)rt_next_between(words, 8, 16);
    image->address_bits = (int)rt_next_between(words, 32, 64);
    image->work_bytes = next_register(words);
    image->host_bytes = rt_next_between(words, 0, offset_limit);
}

// All that differs between the formats is settled here.
static void read_header(rt_words *words, int format, rt_image *image) {
    enum { FORMAT_1_QUEUES = 5 };
    image->has_clip_limits = image->has_channels = image->has_lasting = image->has_widths =
        format > 1;
    if (format == 1) {
        read_requirements(words, image);
        image->queue_count = FORMAT_1_QUEUES;
        return;
    }
    rt_words header = rt_next_part(words);
    read_requirements(&header, image);
    image->queue_count = (int)rt_next_between(&header, 0, RT_MOST_QUEUES);
    words->failed |= header.failed;
}

o2r_status rt_image_open(rt_image *image, const void *bytes, size_t length) {
    rt_words words;
    rt_seal seal =
        rt_open_sealed(bytes, length, RT_IMAGE_MAGIC, RT_IMAGE_FORMAT, &words, &image->checksum);
    if (seal != RT_SEAL_GOOD)
        return seal == RT_SEAL_NEWER ? O2R_ERROR_IMAGE_NEWER : O2R_ERROR_IMAGE_DAMAGED;
    read_header(&words, rt_sealed_format(bytes), image);
    image->ports = next_table(&words);
    image->segments = next_table(&words);
    image->transfers = next_table(&words);
    image->layers = next_table(&words);
    image->names = rt_next_block(&words);
    image->channels = image->has_channels ? rt_next_block(&words) : (rt_block){0};
    image->graph = rt_next_block(&words);
    image->core = rt_next_block(&words);
    const rt_block *names = &image->names;
    bool sound = !words.failed && image->activation_bits % 8 == 0 &&
                 (uint64_t)image->core.length >> 32 == 0 &&
                 (names->length == 0 || names->bytes[names->length - 1] == 0) &&
                 records_are_sound(image);
    return sound ? O2R_OK : O2R_ERROR_IMAGE_DAMAGED;
}

static bool segment_fits_node(const rt_image *image, const rt_node *node) {
    if (node->attributes.index < 0 || node->attributes.index >= image->segments.count)
        return false;
    rt_image_segment segment = rt_image_segment_at(image, (int)node->attributes.index);
    if (segment.chunk_rows && (node->input_count == 0 || node->inputs[0] == RT_NO_VALUE))
        return false;
    for (int i = 0; i < segment.input_count + segment.output_count; i++) {
        int port = rt_image_transfer_at(image, segment.first_transfer + i).port;
        if (i < segment.input_count ? port >= node->input_count || node->inputs[port] == RT_NO_VALUE
                                    : port >= node->output_count)
            return false;
    }
    return true;
}

bool rt_image_fits_graph(const rt_image *image, const rt_graph *graph) {
    if (image->ports.count != graph->input_count + graph->output_count)
        return false;
    for (int i = 0; i < graph->input_count; i++)
        if (!rt_shape_is_known(&graph->values[graph->inputs[i]].tensor))
            return false;
    for (int i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].op == RT_OP_SEGMENT && !segment_fits_node(image, &graph->nodes[i]))
            return false;
    return true;
}

uint64_t rt_image_interface(const rt_image *image, const rt_graph *graph) {
    uint64_t sum = rt_checksum_add(0, (uint64_t)graph->input_count);
    for (int port = 0; port < image->ports.count; port++) {
        const rt_value *value = rt_port_value(graph, port);
        bool is_real = value->tensor.type == RT_FLOAT32;
        for (const char *letter = value->name; *letter; letter++)
            sum = rt_checksum_add(sum, (uint8_t)*letter);
        sum = rt_checksum_add(sum, is_real ? (uint64_t)image->activation_bits : 0);
        sum = rt_checksum_add(sum, (uint64_t)value->tensor.type);
        sum = rt_checksum_add(sum, (uint64_t)value->tensor.rank);
        for (int axis = 0; axis < value->tensor.rank; axis++)
            sum = rt_checksum_add(sum, (uint64_t)value->tensor.dims[axis]);
    }
    return sum;
}
