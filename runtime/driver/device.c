#include "runtime/driver/device.h"

#include <string.h>

enum {
    // A reset raises no interrupt, so a sleeping driver looks at the core this often.
    SLEEP_SLICE_US = 20000,
    ABORT_PATIENCE_US = 10000,
    // The default time-out is this, plus a microsecond for each estimated cycle.
    BASE_TIMEOUT_US = 1000000,
};

static uint32_t get(const rt_device *device, uint32_t offset) {
    return device->platform->read_register(device->platform->context, offset);
}

static void set(const rt_device *device, uint32_t offset, uint32_t value) {
    device->platform->write_register(device->platform->context, offset, value);
}

static uint64_t now_us(const rt_device *device) {
    return device->platform->microseconds(device->platform->context);
}

static o2r_status check_core(const rt_device *device) {
    if (get(device, REG_IDENTITY) != CORE_IDENTITY_VALUE)
        return O2R_ERROR_NO_CORE;
    if (get(device, REG_SIGNATURE) != device->image->signature)
        return O2R_ERROR_OTHER_CORE;
    return device->image->units & ~get(device, REG_UNITS) ? O2R_ERROR_MISSING_UNIT : O2R_OK;
}

static bool memory_suits(const o2r_memory *memory, const rt_image *image, uint64_t bytes) {
    uint64_t top = UINT64_MAX >> (64 - image->address_bits);
    return bytes == 0 ||
           (memory->address && (uintptr_t)memory->address % RT_WORD_BYTES == 0 &&
            memory->bytes >= bytes && memory->bus_address % CORE_BASE_ALIGNMENT == 0 &&
            memory->bus_address <= top && bytes - 1 <= top - memory->bus_address);
}

o2r_status rt_device_open(rt_device *device, const o2r_setup *setup, const rt_image *image) {
    o2r_platform *platform = setup->platform;
    *device = (rt_device){.platform = platform,
                          .image = image,
                          .memory = setup->device,
                          .timeout_ms = setup->timeout_ms};
    int64_t image_bytes = (int64_t)image->core.length;
    uint64_t bytes = (uint64_t)rt_device_bytes(image_bytes, image->work_bytes);
    if (platform->user == device)
        platform->user = NULL; // a model set up again in mid-run
    // A run that nobody owns must end first, or its results could land on these weights.
    o2r_status status = platform->user ? check_core(device) : rt_device_claim(device);
    if (status != O2R_OK)
        return status;
    if (!memory_suits(&setup->device, image, bytes))
        return O2R_ERROR_DEVICE_MEMORY;
    if (bytes == 0)
        return O2R_OK;
    device->work = (uint8_t *)setup->device.address + rt_work_offset(image_bytes);
    memmove(setup->device.address, image->core.bytes, image->core.length);
    // The work area too, or a dirty line left by its last owner could land on the core's results.
    if (platform->flush &&
        platform->flush(platform->context, setup->device.address, (size_t)bytes) != 0)
        return O2R_ERROR_PLATFORM;
    return O2R_OK;
}

// The STATUS register, once the core is not busy, the deadline has passed, or at once.
static uint32_t await_idle(const rt_device *device, uint64_t deadline_us, bool block, bool *late) {
    const o2r_platform *platform = device->platform;
    for (;;) {
        // The clock is read first, so that a delay here cannot pass for a slow core.
        uint64_t time = now_us(device);
        uint32_t status = get(device, REG_STATUS);
        *late = time >= deadline_us;
        if (!(status & STATUS_BUSY) || *late || !block)
            return status;
        uint64_t left = deadline_us - time;
        if (platform->wait_for_interrupt)
            platform->wait_for_interrupt(platform->context,
                                         left < SLEEP_SLICE_US ? (uint32_t)left : SLEEP_SLICE_US);
    }
}

static o2r_status stop_core(rt_device *device) {
    bool late;
    set(device, REG_CONTROL, CONTROL_ABORT);
    uint32_t status = await_idle(device, now_us(device) + ABORT_PATIENCE_US, true, &late);
    set(device, REG_CONTROL, CONTROL_ACKNOWLEDGE);
    device->platform->user = NULL;
    device->hung = status & STATUS_BUSY;
    return device->hung ? O2R_ERROR_HUNG : O2R_OK;
}

o2r_status rt_device_abort(rt_device *device) {
    // Another model can have started only once the core had stopped.
    const void *user = device->platform->user;
    return user == device || (!user && device->hung) ? stop_core(device) : O2R_OK;
}

o2r_status rt_device_claim(rt_device *device) {
    if (device->platform->user)
        return O2R_ERROR_BUSY;
    // The FPGA may have been given another core since the last run.
    o2r_status status = check_core(device);
    // A run that nobody owns was left by a hung bus, or by a program that died.
    if (status == O2R_OK && get(device, REG_STATUS) & STATUS_BUSY)
        status = stop_core(device);
    return status;
}

static void set_address(const rt_device *device, uint32_t low, uint32_t high, uint64_t address) {
    set(device, low, (uint32_t)address);
    set(device, high, (uint32_t)(address >> 32));
}

static void describe_layers(rt_device *device, int first_layer, int layer_count) {
    rt_layer_run *run = &device->layers;
    uint32_t room = device->image->has_clip_limits ? get(device, REG_CLIP_LAYERS) : 0;
    int watched = room < CORE_MOST_CLIP_LAYERS ? (int)room : CORE_MOST_CLIP_LAYERS;
    watched = layer_count < watched ? layer_count : watched;
    if (run->first_layer == first_layer && run->layer_count == layer_count &&
        run->watched_layers == watched)
        return;
    *run = (rt_layer_run){first_layer, layer_count, .watched_layers = watched};
    for (int i = 0; i < layer_count; i++) {
        rt_image_layer layer = rt_image_layer_at(device->image, first_layer + i);
        run->estimated_cycles += (uint64_t)layer.estimated_cycles;
        for (int queue = 0; queue < device->image->queue_count; queue++) {
            if (i == 0)
                run->queues[queue] = layer.queues[queue];
            run->queues[queue].end = layer.queues[queue].end;
        }
        if (i >= watched)
            continue;
        run->watched_values += rt_transfer_elements(&layer.output);
        run->clip_limits[i / RT_LAYERS_IN_A_WORD] |= layer.clip_limits
                                                     << 2 * (i % RT_LAYERS_IN_A_WORD);
    }
}

// Every driver of every release names its image before it starts the core, and a reset or a new
// bitstream clears the name. So the memories on chip are as this model left them if it is
// unchanged.
static bool was_last_to_run(const rt_device *device) {
    uint64_t base = device->memory.bus_address;
    return get(device, REG_IMAGE_BASE_LOW) == (uint32_t)base &&
           get(device, REG_IMAGE_BASE_HIGH) == (uint32_t)(base >> 32) &&
           get(device, REG_IMAGE_BYTES) == device->image->core.length;
}

// A reset at any time from here on leaves IMAGE_BYTES 0, so that the core can fetch no descriptor
// and rt_device_finish can tell.
static void name_image(rt_device *device) {
    if (device->loaded_segments && was_last_to_run(device))
        return;
    device->loaded_segments = 0;
    set(device, REG_IMAGE_BYTES, (uint32_t)device->image->core.length);
    set_address(device, REG_IMAGE_BASE_LOW, REG_IMAGE_BASE_HIGH, device->memory.bus_address);
}

// `skipped` is NULL, or the segment whose kept loads need not be made.
static void start_layers(rt_device *device, int first_layer, int layer_count,
                         const rt_image_segment *skipped, uint32_t control) {
    const rt_image *image = device->image;
    uint64_t base = device->memory.bus_address;
    set_address(device, REG_WORK_BASE_LOW, REG_WORK_BASE_HIGH,
                base + (uint64_t)rt_work_offset((int64_t)image->core.length));
    set(device, REG_WORK_BYTES, (uint32_t)image->work_bytes);
    set(device, REG_INTERRUPT_ENABLE, device->platform->wait_for_interrupt != NULL);

    describe_layers(device, first_layer, layer_count);
    const rt_layer_run *run = &device->layers;
    for (int queue = 0; queue < image->queue_count; queue++) {
        rt_image_queue part = run->queues[queue];
        if (skipped && queue == QUEUE_WEIGHT) {
            part.offset_bytes += skipped->kept_loads_bytes;
            part.first += skipped->kept_loads;
        }
        set(device, rt_queue_register(queue, QUEUE_REG_OFFSET), part.offset_bytes);
        set(device, rt_queue_register(queue, QUEUE_REG_PROGRESS), part.first);
        set(device, rt_queue_register(queue, QUEUE_REG_END), part.end);
    }
    for (int word = 0; word * RT_LAYERS_IN_A_WORD < run->watched_layers; word++)
        set(device, REG_CLIP_LIMITS, run->clip_limits[word]);
    uint64_t patience_us = BASE_TIMEOUT_US + run->estimated_cycles;
    device->platform->user = device;
    set(device, REG_CONTROL, CONTROL_START | control);
    device->deadline_us =
        now_us(device) + (device->timeout_ms ? (uint64_t)device->timeout_ms * 1000 : patience_us);
}

void rt_device_start(rt_device *device, int first_layer, int layer_count, bool mirrored) {
    device->loaded_segments = device->loading = 0;
    name_image(device);
    start_layers(device, first_layer, layer_count, NULL, mirrored ? CONTROL_MIRROR : 0);
}

void rt_device_start_segment(rt_device *device, int index, const rt_image_segment *segment) {
    name_image(device);
    uint64_t own = segment->kept_loads && index < 64 ? UINT64_C(1) << index : 0;
    bool is_loaded = device->loaded_segments & own;
    // A run that does not end well may have loaded anything.
    device->loading = device->loaded_segments | own;
    device->loaded_segments = 0;
    start_layers(device, segment->first_layer, segment->layer_count, is_loaded ? segment : NULL, 0);
}

static o2r_status status_of_fault(uint32_t fault) {
    switch (fault) {
    case FAULT_NONE:
        return O2R_OK;
    case FAULT_READ:
        return O2R_ERROR_BUS_READ;
    case FAULT_WRITE:
        return O2R_ERROR_BUS_WRITE;
    case FAULT_DESCRIPTOR:
        return O2R_ERROR_DESCRIPTOR;
    case FAULT_RANGE:
        return O2R_ERROR_RANGE;
    case FAULT_ABORTED:
        return O2R_ERROR_ABORTED;
    default:
        return O2R_ERROR_NO_CORE;
    }
}

static void add_counters(rt_device *device) {
    o2r_counters *sums = &device->counters;
    sums->starts++;
    sums->cycles += get(device, REG_CYCLES_LOW);
    sums->cycles += (uint64_t)get(device, REG_CYCLES_HIGH) << 32;
    sums->compute_cycles += get(device, REG_COMPUTE_CYCLES);
    sums->activation_wait_cycles += get(device, REG_ACTIVATION_WAIT_CYCLES);
    sums->weight_wait_cycles += get(device, REG_WEIGHT_WAIT_CYCLES);
    sums->store_wait_cycles += get(device, REG_STORE_WAIT_CYCLES);

    o2r_clipping *clipping = &device->clipping;
    if (!device->layers.watched_layers || clipping->core_values == O2R_UNKNOWN) {
        clipping->core_clipped = clipping->core_values = O2R_UNKNOWN;
        return;
    }
    clipping->core_clipped += get(device, REG_CLIPPED);
    clipping->core_values += device->layers.watched_values;
}

o2r_status rt_device_finish(rt_device *device, bool block) {
    bool late;
    uint32_t status = await_idle(device, device->deadline_us, block, &late);
    if (status & STATUS_BUSY && !late)
        return O2R_PENDING;
    if (status & STATUS_BUSY)
        return stop_core(device) == O2R_OK ? O2R_ERROR_TIMEOUT : O2R_ERROR_HUNG;
    device->platform->user = NULL;
    if (!(status & STATUS_DONE))
        return O2R_ERROR_RESET;
    o2r_status result = status_of_fault(get(device, REG_FAULT));
    if (result == O2R_OK)
        add_counters(device);
    // After a reset the core may have finished with nothing to do, or have forgotten its fault.
    if (get(device, REG_IMAGE_BYTES) != device->image->core.length)
        result = O2R_ERROR_RESET;
    if (result == O2R_OK)
        device->loaded_segments = device->loading;
    set(device, REG_CONTROL, CONTROL_ACKNOWLEDGE);
    return result;
}

static o2r_status keep_cache(const rt_device *device, const rt_transfer *view,
                             int (*keep)(void *context, void *address, size_t bytes)) {
    size_t size = (size_t)view->storage_bits / 8;
    size_t start = (size_t)view->device_offset * size / RT_CACHE_SPAN_BYTES * RT_CACHE_SPAN_BYTES;
    size_t end = ((size_t)rt_transfer_device_end(view) * size + RT_CACHE_SPAN_BYTES - 1) /
                 RT_CACHE_SPAN_BYTES * RT_CACHE_SPAN_BYTES;
    if (!keep || end == start)
        return O2R_OK;
    return keep(device->platform->context, device->work + start, end - start) == 0
               ? O2R_OK
               : O2R_ERROR_PLATFORM;
}

o2r_status rt_device_flush(const rt_device *device, const rt_transfer *view) {
    return keep_cache(device, view, device->platform->flush);
}

o2r_status rt_device_invalidate(const rt_device *device, const rt_transfer *view) {
    return keep_cache(device, view, device->platform->invalidate);
}
