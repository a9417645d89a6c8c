// Reads a package's image: all that the driver knows about a model. Nothing is copied or allocated;
// records are decoded when they are asked for. codegen/package/image.c writes it.
#pragma once

#include "hw/registers.h"
#include "runtime/driver/picture.h"
#include "runtime/driver/transfer.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/words.h"
#include "runtime/onnx2rtl.h"

#define RT_IMAGE_MAGIC "O2RIMAGE"
enum {
    RT_IMAGE_FORMAT = 2,
    RT_MOST_QUEUES = 8, // as many as the register map has room for
};

// Records of one size, which a later format may enlarge with fields at their end.
typedef struct {
    rt_block records;
    int count;
} rt_table;

typedef struct {
    uint64_t checksum;
    uint32_t signature, units;
    int activation_bits, address_bits;
    int queue_count;      // of the core that the image is for, which may be of an earlier release
    bool has_clip_limits; // its layers say which of their limits clip
    bool has_channels;    // its transfers may have numbers for each channel
    bool has_lasting;     // it says what lasts between runs: state, and constants on chip
    bool has_widths;      // each view says how many bits its integers have
    int64_t work_bytes, host_bytes;
    rt_table ports, segments, transfers, layers; // ports: the inputs, then the outputs
    rt_block names, graph, core;                 // `core` is copied to device memory
    rt_block channels;                           // an array of rt_channel
} rt_image;

typedef struct {
    double scale; // of the integer form; 0 if there is none
    int32_t zero_point;
    bool converts; // that form is not what the core stores, so the driver goes by way of floats
    rt_preprocessing preprocessing;
} rt_image_port;

// Its transfers are its inputs, then its outputs.
typedef struct {
    int first_layer, layer_count;
    int first_transfer, input_count, output_count;
    int64_t chunk_rows;
    // The first so many descriptors of its WEIGHT queue load what then stays on chip.
    uint32_t kept_loads, kept_loads_bytes;
} rt_image_segment;

// Device offsets count from the start of the work area.
typedef struct {
    int port;
    rt_transfer copy;
    bool stays; // it is state, which the driver leaves on the device
} rt_image_transfer;

// A layer's part of one queue: the values for that queue's registers.
typedef struct {
    uint32_t offset_bytes, first, end;
} rt_image_queue;

typedef struct {
    const char *name;
    rt_image_queue queues[RT_MOST_QUEUES];
    int64_t estimated_cycles;
    rt_transfer output;   // where its result lies
    uint32_t clip_limits; // its two bits of CLIP_LIMITS
} rt_image_layer;

// Reads an image of any format up to RT_IMAGE_FORMAT, and checks the seal and every record. `bytes`
// must outlive `image`.
o2r_status rt_image_open(rt_image *image, const void *bytes, size_t length);

// Whether the image's tables suit its graph, once that has been read.
bool rt_image_fits_graph(const rt_image *image, const rt_graph *graph);

rt_image_port rt_image_port_at(const rt_image *image, int index);
rt_image_segment rt_image_segment_at(const rt_image *image, int index);
rt_image_transfer rt_image_transfer_at(const rt_image *image, int index);
rt_image_layer rt_image_layer_at(const rt_image *image, int index);

static inline const rt_value *rt_port_value(const rt_graph *graph, int port) {
    int output = port - graph->input_count;
    return &graph->values[output < 0 ? graph->inputs[port] : graph->outputs[output]];
}

// A hash of the names, types and shapes in a driver's typed API.
uint64_t rt_image_interface(const rt_image *image, const rt_graph *graph);

// The offset of one of a queue's registers, such as QUEUE_REG_END.
static inline uint32_t rt_queue_register(int queue, uint32_t which) {
    return CORE_QUEUE_BLOCK + (uint32_t)queue * CORE_QUEUE_BLOCK_BYTES + which;
}

// The work area follows the core image in device memory.
static inline int64_t rt_work_offset(int64_t core_image_bytes) {
    return (core_image_bytes + CORE_BASE_ALIGNMENT - 1) / CORE_BASE_ALIGNMENT * CORE_BASE_ALIGNMENT;
}

// Whole pages, so that several models can lie one after another.
static inline int64_t rt_device_bytes(int64_t core_image_bytes, int64_t work_bytes) {
    return rt_work_offset(rt_work_offset(core_image_bytes) + work_bytes);
}
