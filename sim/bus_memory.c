#include "sim/bus_memory.h"

#include <stddef.h>
#include <string.h>

enum { STALL_PHASE_CYCLES = 200 };

// SplitMix64.
uint64_t bus_random(uint64_t *state) {
    uint64_t value = *state += 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9U;
    value = (value ^ value >> 27) * 0x94d049bb133111ebU;
    return value ^ value >> 31;
}

// AXI orders nothing between a read and a write that are both outstanding. By default reads take
// their data as early as they may and writes land as late, which exposes a read that did not wait
// for a write. Odd stall seeds do the reverse, which exposes a write that did not wait for a read.
static bool writes_overtake(const bus_memory *memory) {
    return memory->stall_seed & 1;
}

static memory_burst *burst_at(burst_queue *queue, uint64_t number) {
    return &queue->bursts[number % MOST_OUTSTANDING_BURSTS];
}

static memory_burst *accept(bus_memory *memory, burst_queue *queue, const axi_request *request) {
    memory_burst *burst = burst_at(queue, queue->accepted);
    burst->offset = request->address - memory->address;
    burst->beats = request->length + 1;
    burst->beats_done = 0;
    burst->id = request->id;
    burst->response = (uint8_t)(queue->accepted == queue->faulty_burst ? queue->fault : AXI_OKAY);
    queue->accepted++;
    return burst;
}

static bool take_reads(bus_memory *memory, const master_pins *master, memory_pins *pins) {
    bool address_taken = master->ar.valid && pins->arready;
    bool beat_taken = master->rready && pins->rvalid;
    if (address_taken) {
        memory_burst *burst = accept(memory, &memory->reads, &master->ar);
        burst->due = memory->cycle + memory->timing.read_latency;
        memcpy(burst->data, memory->bytes + burst->offset,
               (size_t)burst->beats * (size_t)memory->beat_bytes);
    }
    if (beat_taken) {
        burst_at(&memory->reads, memory->reads.answered)->beats_done++;
        memory->reads.answered += pins->rlast;
        memory->is_within_burst = !pins->rlast;
        memory->read_bytes += (uint64_t)memory->beat_bytes;
        pins->rvalid = false;
    }
    return address_taken || beat_taken;
}

static void store(bus_memory *memory, const memory_burst *burst) {
    if (burst->response != AXI_OKAY)
        return;
    uint8_t *to = memory->bytes + burst->offset;
    const uint8_t *from = burst->data;
    for (int beat = 0; beat < burst->beats; beat++) {
        for (int lane = 0; lane < memory->beat_bytes; lane++, to++, from++) {
            if (burst->strobes[beat] >> lane & 1) {
                *to = *from;
                if (memory->copy)
                    memory->copy[to - memory->bytes] = *from;
                memory->stored_bytes++;
            }
        }
    }
}

static void pair_data_with_addresses(bus_memory *memory) {
    while (memory->early_head != memory->early_tail &&
           memory->filled_writes != memory->writes.accepted) {
        const axi_write_beat *beat = &memory->early[memory->early_head++ % MEMORY_EARLY_BEATS];
        memory_burst *burst = burst_at(&memory->writes, memory->filled_writes);
        memcpy(burst->data + (ptrdiff_t)burst->beats_done * memory->beat_bytes, beat->data,
               (size_t)memory->beat_bytes);
        burst->strobes[burst->beats_done++] = beat->strobes;
        if (burst->beats_done < burst->beats)
            continue;
        burst->due = memory->cycle + memory->timing.write_latency;
        memory->filled_writes++;
        if (writes_overtake(memory))
            store(memory, burst);
    }
}

static bool take_writes(bus_memory *memory, const master_pins *master, memory_pins *pins) {
    bool address_taken = master->aw.valid && pins->awready;
    bool beat_taken = master->w.valid && pins->wready;
    bool response_taken = master->bready && pins->bvalid;
    if (response_taken) {
        const memory_burst *burst = burst_at(&memory->writes, memory->writes.answered++);
        if (!writes_overtake(memory))
            store(memory, burst);
        pins->bvalid = false;
    }
    if (address_taken)
        accept(memory, &memory->writes, &master->aw);
    if (beat_taken) {
        memory->early[memory->early_tail++ % MEMORY_EARLY_BEATS] = master->w;
        memory->write_bytes += (uint64_t)memory->beat_bytes;
        memory->is_within_burst = !master->w.last;
    }
    if (address_taken || beat_taken)
        pair_data_with_addresses(memory);
    return address_taken || beat_taken || response_taken;
}

// One bit for each channel that stalls on the next cycle. The odds change in phases, so that runs
// meet a flowing bus, a stuttering one and a stopped one, in every mixture.
static unsigned draw_stalls(bus_memory *memory) {
    static const uint8_t odds[16] = {0,  0,  0,   0,   0,   0,   16,  16,
                                     64, 64, 128, 128, 128, 200, 240, 255};
    if (memory->hung || !memory->stall_seed)
        return memory->hung ? ~0U : 0;
    if (memory->cycle == 1)
        memory->random += memory->stall_seed;
    if (memory->cycle % STALL_PHASE_CYCLES == 1) {
        uint64_t draw = bus_random(&memory->random);
        for (int channel = 0; channel < CHANNEL_COUNT; channel++, draw >>= 4)
            memory->stall_odds[channel] = odds[draw & 15];
        // Once on, it stays on until an address is taken, so a core that waits is caught.
        memory->address_needs_data |= (draw & 3) == 0;
    }
    uint64_t draw = bus_random(&memory->random);
    unsigned stalls = 0;
    for (int channel = 0; channel < CHANNEL_COUNT; channel++, draw >>= 8)
        stalls |= (unsigned)((draw & 255) < memory->stall_odds[channel]) << channel;
    return stalls;
}

static void offer_noise(bus_memory *memory, memory_pins *pins) {
    uint64_t noise = bus_random(&memory->random);
    for (size_t at = 0; at < sizeof pins->rdata; at += sizeof noise)
        memcpy(pins->rdata + at, &noise, sizeof noise);
    pins->rlast = noise & 1;
    pins->rresp = noise & 2;
}

static void offer_read_beat(bus_memory *memory, memory_pins *pins, bool stalled) {
    const memory_burst *burst = burst_at(&memory->reads, memory->reads.answered);
    pins->rvalid =
        !stalled && memory->reads.answered != memory->reads.accepted && memory->cycle >= burst->due;
    if (pins->rvalid ? burst->response != AXI_OKAY : memory->stall_seed != 0)
        offer_noise(memory, pins);
    if (!pins->rvalid)
        return;
    const uint8_t *data = writes_overtake(memory) ? memory->bytes + burst->offset : burst->data;
    if (burst->response == AXI_OKAY)
        memcpy(pins->rdata, data + (ptrdiff_t)burst->beats_done * memory->beat_bytes,
               (size_t)memory->beat_bytes);
    pins->rid = burst->id;
    pins->rresp = burst->response;
    pins->rlast = burst->beats_done + 1 == burst->beats;
}

static void offer_response(bus_memory *memory, memory_pins *pins, bool stalled) {
    const memory_burst *burst = burst_at(&memory->writes, memory->writes.answered);
    pins->bvalid =
        !stalled && memory->writes.answered != memory->filled_writes && memory->cycle >= burst->due;
    pins->bid = pins->bvalid ? burst->id : 0;
    pins->bresp = pins->bvalid ? burst->response : memory->stall_seed ? AXI_SLVERR : AXI_OKAY;
}

static bool has_room(const bus_memory *memory, const burst_queue *queue) {
    return queue->accepted - queue->answered < (uint64_t)memory->timing.outstanding_bursts;
}

// Gives the data channels that a shared one leaves stalled. It turns between two bursts, if the
// other direction is waiting and this one has had its turn or has nothing to move.
static unsigned take_turns(bus_memory *memory, const master_pins *master, const memory_pins *pins,
                           bool moved_data) {
    const bool read_waits = memory->reads.answered != memory->reads.accepted &&
                            memory->cycle >= burst_at(&memory->reads, memory->reads.answered)->due;
    const bool write_waits = master->w.valid && !(memory->is_writing && moved_data);
    const bool own_waits = memory->is_writing ? write_waits : read_waits;
    if (!memory->is_within_burst && !pins->rvalid &&
        (memory->is_writing ? read_waits : write_waits) && (moved_data || !own_waits)) {
        memory->is_writing = !memory->is_writing;
        memory->turned_by = memory->cycle + (uint64_t)memory->timing.turn_cycles;
    }
    const unsigned reading = 1U << CHANNEL_R, writing = 1U << CHANNEL_W;
    return memory->cycle < memory->turned_by ? reading | writing
           : memory->is_writing              ? reading
                                             : writing;
}

// Gives 1 while a channel is still busy with its last beat. An idle cycle does nothing towards
// that.
static unsigned rest_after_beat(const bus_memory *memory, burst_queue *queue, bool moved_beat) {
    const int period = memory->timing.idle_one_in;
    if (moved_beat)
        queue->busy_cycles = memory->timing.beat_cycles;
    if (queue->busy_cycles > 0 && !(period && memory->cycle % (uint64_t)period == 0))
        queue->busy_cycles--;
    return queue->busy_cycles > 0;
}

bool bus_memory_tick(bus_memory *memory, const master_pins *master, memory_pins *pins) {
    if (master->aw.valid && pins->awready)
        memory->address_needs_data = false;
    const bool reads_beat = master->rready && pins->rvalid,
               writes_beat = master->w.valid && pins->wready;
    bool moved = take_reads(memory, master, pins);
    moved |= take_writes(memory, master, pins);
    memory->cycle++;

    unsigned stalls = draw_stalls(memory), early_beats = memory->early_tail - memory->early_head;
    if (memory->timing.idle_one_in && memory->cycle % (uint64_t)memory->timing.idle_one_in == 0)
        stalls = ~0U;
    if (memory->timing.turn_cycles)
        stalls |= take_turns(memory, master, pins, reads_beat || writes_beat);
    stalls |= rest_after_beat(memory, &memory->reads, reads_beat) << CHANNEL_R;
    stalls |= rest_after_beat(memory, &memory->writes, writes_beat) << CHANNEL_W;
    if (memory->address_needs_data && !master->w.valid && early_beats == 0)
        stalls |= 1U << CHANNEL_AW;
    pins->arready = !(stalls >> CHANNEL_AR & 1) && has_room(memory, &memory->reads);
    pins->awready = !(stalls >> CHANNEL_AW & 1) && has_room(memory, &memory->writes);
    pins->wready = !(stalls >> CHANNEL_W & 1) && early_beats < MEMORY_EARLY_BEATS;
    if (!pins->rvalid)
        offer_read_beat(memory, pins, stalls >> CHANNEL_R & 1);
    if (!pins->bvalid)
        offer_response(memory, pins, stalls >> CHANNEL_B & 1);
    return moved;
}

bool bus_memory_idle(const bus_memory *memory) {
    return memory->reads.answered == memory->reads.accepted &&
           memory->writes.answered == memory->writes.accepted &&
           memory->early_head == memory->early_tail;
}

void bus_memory_reset(bus_memory *memory, memory_pins *pins) {
    memory->reads.answered = memory->reads.accepted;
    memory->writes.answered = memory->filled_writes = memory->writes.accepted;
    memory->early_head = memory->early_tail;
    memory->is_within_burst = false;
    *pins = (memory_pins){0};
}
