#include "sim/bus_checker.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { BURST_INCR = 1, CACHE_MODIFIABLE = 2, PAGE_BYTES = 4096 };

#define VIOLATION(checker, ...)                                                                    \
    (snprintf((checker)->violation, sizeof(checker)->violation, __VA_ARGS__), false)

static bool same_request(const axi_request *a, const axi_request *b) {
    return a->address == b->address && a->id == b->id && a->length == b->length &&
           a->size == b->size && a->burst == b->burst && a->lock == b->lock &&
           a->cache == b->cache && a->protection == b->protection && a->quality == b->quality;
}

// A range's last beat may be partly outside it.
static bool contains(const bus_range *range, uint64_t address, uint64_t bytes, uint64_t beat) {
    uint64_t span = (range->bytes + beat - 1) / beat * beat;
    return address >= range->address && bytes <= span && address - range->address <= span - bytes;
}

static const char *request_fault(const bus_limits *limits, const axi_request *request, bool write) {
    uint64_t beat = (uint64_t)limits->beat_bytes, bytes = (request->length + 1U) * beat;
    if (request->burst != BURST_INCR || request->lock)
        return "is not a plain INCR burst";
    if (1U << request->size != beat)
        return "is not as wide as the bus";
    if (request->address % beat)
        return "is not aligned to the bus";
    if (request->length >= limits->burst_beats)
        return "is longer than the burst limit";
    if (request->address % PAGE_BYTES + bytes > PAGE_BYTES)
        return "crosses a 4 KiB boundary";
    if (!(request->cache & CACHE_MODIFIABLE))
        return "does not set AxCACHE[1]";
    if (request->protection != limits->protection)
        return "has another AxPROT than the target's axi_protection";
    if (contains(&limits->work, request->address, bytes, beat))
        return NULL;
    if (write)
        return "is outside the work area";
    return contains(&limits->image, request->address, bytes, beat)
               ? NULL
               : "is outside the image and the work area";
}

static bool check_request(bus_checker *checker, axi_request *held, const axi_request *request,
                          bool ready, bool write) {
    const char *channel = write ? "AW" : "AR";
    if (held->valid && !request->valid)
        return VIOLATION(checker, "%sVALID fell before %sREADY", channel, channel);
    if (held->valid && !same_request(held, request))
        return VIOLATION(checker, "the %s channel changed before %sREADY", channel, channel);
    const char *fault = held->valid ? NULL : request_fault(&checker->limits, request, write);
    if (fault)
        return VIOLATION(checker, "a %s of %d beats at 0x%" PRIx64 " %s", write ? "write" : "read",
                         request->length + 1, request->address, fault);
    *held = *request;
    held->valid = !ready;
    return true;
}

static bool check_beat(bus_checker *checker, const axi_write_beat *beat, bool ready) {
    axi_write_beat *held = &checker->held.w;
    if (held->valid && !beat->valid)
        return VIOLATION(checker, "WVALID fell before WREADY");
    if (held->valid && (held->strobes != beat->strobes || held->last != beat->last ||
                        memcmp(held->data, beat->data, (size_t)checker->limits.beat_bytes) != 0))
        return VIOLATION(checker, "the W channel changed before WREADY");
    *held = *beat;
    held->valid = !ready;
    return true;
}

static void push_length(burst_lengths *queue, int beats) {
    queue->beats[queue->tail++ % CHECKER_BURSTS] = (uint16_t)beats;
}

static bool match_write_lengths(bus_checker *checker) {
    burst_lengths *addressed = &checker->addressed, *written = &checker->written;
    while (addressed->head != addressed->tail && written->head != written->tail) {
        int expected = addressed->beats[addressed->head++ % CHECKER_BURSTS];
        int actual = written->beats[written->head++ % CHECKER_BURSTS];
        if (actual != expected)
            return VIOLATION(checker, "WLAST came on beat %d of a burst of %d", actual, expected);
    }
    int longest = addressed->head != addressed->tail
                      ? addressed->beats[addressed->head % CHECKER_BURSTS]
                      : checker->limits.burst_beats;
    if (checker->open_beats >= longest)
        return VIOLATION(checker, "WLAST did not come by beat %d", longest);
    return true;
}

bool bus_check(bus_checker *checker, const master_pins *master, const memory_pins *memory) {
    master_pins *held = &checker->held;
    if ((master->ar.valid || held->ar.valid) &&
        !check_request(checker, &held->ar, &master->ar, memory->arready, false))
        return false;
    if ((master->aw.valid || held->aw.valid) &&
        !check_request(checker, &held->aw, &master->aw, memory->awready, true))
        return false;
    if ((master->w.valid || held->w.valid) && !check_beat(checker, &master->w, memory->wready))
        return false;

    bool address_taken = master->aw.valid && memory->awready;
    bool beat_taken = master->w.valid && memory->wready;
    if (address_taken)
        push_length(&checker->addressed, master->aw.length + 1);
    checker->open_beats += beat_taken;
    if (beat_taken && master->w.last) {
        push_length(&checker->written, checker->open_beats);
        checker->open_beats = 0;
    }
    return !(address_taken || beat_taken) || match_write_lengths(checker);
}
