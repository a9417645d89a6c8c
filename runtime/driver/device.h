// The core, at the level of its registers: one start at a time, each with a time-out.
#pragma once

#include "runtime/driver/image.h"

enum { RT_LAYERS_IN_A_WORD = 16 }; // of CLIP_LIMITS

// What a start needs to know of some layers. Decoding their records takes longer than all the rest
// of a small model's run, so the last start's is kept.
typedef struct {
    int first_layer, layer_count;
    int watched_layers; // the first ones, as far as the core has room for their clip limits
    int64_t watched_values;
    uint64_t estimated_cycles;
    rt_image_queue queues[RT_MOST_QUEUES];
    uint32_t clip_limits[CORE_MOST_CLIP_LAYERS / RT_LAYERS_IN_A_WORD];
} rt_layer_run;

typedef struct {
    o2r_platform *platform;
    const rt_image *image;
    o2r_memory memory;
    uint8_t *work;
    uint32_t timeout_ms;
    uint64_t deadline_us;
    o2r_counters counters; // each start that ends well adds to them
    o2r_clipping clipping; // and to the core's part of this
    rt_layer_run layers;   // of the last start
    bool hung;             // the last attempt to stop the core failed
    // A bit for each segment whose kept loads are on chip: now, and once this start has ended.
    uint64_t loaded_segments, loading;
} rt_device;

// Checks that the core can run the image, and copies the core image to device memory.
o2r_status rt_device_open(rt_device *device, const o2r_setup *setup, const rt_image *image);

// Makes sure that the core is the right one and is idle. Call it before writing the work area.
o2r_status rt_device_claim(rt_device *device);

// Starts one or more consecutive layers of one segment. If `mirrored`, results that stay in the
// core's scratchpad are written to the work area too.
void rt_device_start(rt_device *device, int first_layer, int layer_count, bool mirrored);

// Starts a whole segment, without loading again what its last run has left on chip.
void rt_device_start_segment(rt_device *device, int index, const rt_image_segment *segment);

// O2R_PENDING, unless `block` is set, until the core has ended.
o2r_status rt_device_finish(rt_device *device, bool block);

// Stops this device's run, if it has one. O2R_OK once the core has stopped, or O2R_ERROR_HUNG.
o2r_status rt_device_abort(rt_device *device);

// Cache upkeep for the part of the work area that a view covers.
o2r_status rt_device_flush(const rt_device *device, const rt_transfer *view);
o2r_status rt_device_invalidate(const rt_device *device, const rt_transfer *view);
