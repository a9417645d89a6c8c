#include "sim/harness.h"

#include "base/numbers.h"
#include "runtime/driver/image.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { RESET_CYCLES = 16, REGISTER_PATIENCE_CYCLES = 1000 };

void harness_fail(harness *bench, const char *format, ...) {
    if (bench->failure[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(bench->failure, sizeof bench->failure, format, arguments);
    va_end(arguments);
}

static bool master_offers(const harness *bench) {
    const master_pins *master = bench->pins.master;
    for (int port = 0; port < bench->shim->ports; port++)
        if (master[port].ar.valid || master[port].aw.valid || master[port].w.valid)
            return true;
    return false;
}

bool harness_bus_idle(const harness *bench) {
    for (int port = 0; port < bench->shim->ports; port++)
        if (!bus_memory_idle(&bench->memory[port]))
            return false;
    return true;
}

static void count_cycle(harness *bench) {
    if (!bench->pins.irq) {
        // The core is already idle in the clock before its interrupt.
        int activity = bench->pins.activity % ACTIVITY_CODES;
        bench->busy.cycles++;
        bench->busy.activity[activity == ACTIVITY_IDLE ? ACTIVITY_CONTROL : activity]++;
        return;
    }
    bench->running = false;
    if (!harness_bus_idle(bench) || master_offers(bench))
        harness_fail(bench, "cycle %" PRIu64 ": the core signalled done with transfers outstanding",
                     bench->cycle);
}

static void note_scratch_store(harness *bench) {
    const scratch_pins *beat = &bench->pins.scratch;
    for (uint32_t lane = 0; lane < PINS_BEAT_BYTES; lane++) {
        if (!(beat->strobes >> lane & 1))
            continue;
        if ((uint64_t)beat->offset + lane >= bench->checkers->limits.work.bytes) {
            harness_fail(bench, "cycle %" PRIu64 ": a store on chip lies outside the work area",
                         bench->cycle);
            return;
        }
        bench->results[beat->offset + lane] = beat->data[lane];
        bench->scratch_stored_bytes++;
    }
}

static bool tick(harness *bench) {
    if (bench->failure[0])
        return false;
    core_pins *pins = &bench->pins;
    bench->shim->cycle(bench->core, pins);
    bench->cycle++;
    if (pins->assertion) {
        harness_fail(bench, "cycle %" PRIu64 ": %s", bench->cycle, pins->assertion);
        return false;
    }
    bool moved = pins->scratch.valid;
    if (moved)
        note_scratch_store(bench);
    bench->stored_bytes = bench->scratch_stored_bytes;
    for (int port = 0; port < bench->shim->ports; port++) {
        bus_memory *memory = &bench->memory[port];
        if (!bus_check(&bench->checkers[port], &pins->master[port], &pins->memory[port])) {
            harness_fail(bench, "cycle %" PRIu64 ": AXI rule broken: %s", bench->cycle,
                         bench->checkers[port].violation);
            return false;
        }
        moved |= bus_memory_tick(memory, &pins->master[port], &pins->memory[port]) || memory->hung;
        bench->stored_bytes += memory->stored_bytes;
    }
    if (moved || pins->activity == ACTIVITY_COMPUTE)
        bench->last_progress = bench->cycle;
    if (bench->running)
        count_cycle(bench);
    if (bench->watcher && bench->stored_bytes >= bench->watch_bytes)
        bench->watcher(bench, bench->watcher_context);
    return !bench->failure[0];
}

bool harness_tick(harness *bench, uint64_t cycles) {
    while (cycles-- > 0 && tick(bench)) {
    }
    return !bench->failure[0];
}

bool harness_reset(harness *bench) {
    core_pins *pins = &bench->pins;
    for (int port = 0; port < bench->shim->ports; port++) {
        bus_memory_reset(&bench->memory[port], &pins->memory[port]);
        bench->checkers[port] = (bus_checker){.limits = bench->checkers[port].limits};
    }
    bench->running = false;
    pins->host = (host_pins){0};
    pins->aresetn = 0;
    for (int cycle = 0; cycle < RESET_CYCLES; cycle++, bench->cycle++)
        bench->shim->cycle(bench->core, pins);
    if (master_offers(bench) || pins->registers.rvalid || pins->registers.bvalid || pins->irq)
        harness_fail(bench, "AXI rule broken: a VALID signal or the interrupt is high in reset");
    pins->aresetn = 1;
    return harness_tick(bench, 1);
}

// Whether the host moves on this cycle. Under stalls it dawdles on every channel.
static bool host_willing(harness *bench) {
    return !bench->memory->stall_seed || (bus_random(&bench->host_random) & 1);
}

// Offers one beat on a channel, holding VALID until it is taken.
static void offer(harness *bench, uint8_t *valid, bool taken) {
    *valid = !taken && (*valid || host_willing(bench));
}

static bool check_answer(harness *bench, bool asked, bool was_valid, bool valid, int response) {
    if (valid && !asked)
        harness_fail(bench, "AXI rule broken: the register port answered before it was asked");
    if (was_valid && !valid)
        harness_fail(bench, "AXI rule broken: the register port withdrew its answer");
    if (valid && response != AXI_OKAY)
        harness_fail(bench, "the register port answered with an error");
    return !bench->failure[0];
}

bool harness_write(harness *bench, uint32_t offset, uint32_t value) {
    host_pins *host = &bench->pins.host;
    const register_pins *port = &bench->pins.registers;
    *host = (host_pins){.address = (uint8_t)offset, .wdata = value};
    bool address_taken = false, data_taken = false, answered = false;
    for (int cycle = 0; cycle < REGISTER_PATIENCE_CYCLES; cycle++) {
        bool asked = address_taken && data_taken;
        offer(bench, &host->awvalid, address_taken);
        offer(bench, &host->wvalid, data_taken);
        host->bready = host_willing(bench);
        if (!tick(bench) || !check_answer(bench, asked, answered, port->bvalid, port->bresp))
            return false;
        address_taken |= host->awvalid && port->awready;
        data_taken |= host->wvalid && port->wready;
        // By its response the write has taken effect, so an earlier run's interrupt has fallen.
        if (port->bvalid && !answered && offset == REG_CONTROL && (value & CONTROL_START))
            bench->running = true;
        answered = port->bvalid;
        if (answered && host->bready) {
            host->bready = false;
            bench->last_progress = bench->cycle;
            return true;
        }
    }
    harness_fail(bench, "the core did not answer a write of register 0x%02x", offset);
    return false;
}

uint32_t harness_read(harness *bench, uint32_t offset) {
    host_pins *host = &bench->pins.host;
    const register_pins *port = &bench->pins.registers;
    *host = (host_pins){.address = (uint8_t)offset};
    bool asked = false, answered = false;
    uint32_t value = 0;
    for (int cycle = 0; cycle < REGISTER_PATIENCE_CYCLES; cycle++) {
        offer(bench, &host->arvalid, asked);
        host->rready = host_willing(bench);
        if (!tick(bench) || !check_answer(bench, asked, answered, port->rvalid, port->rresp))
            return 0;
        if (answered && port->rdata != value)
            harness_fail(bench, "AXI rule broken: register 0x%02x changed before RREADY", offset);
        asked |= host->arvalid && port->arready;
        answered = port->rvalid;
        value = port->rdata;
        if (answered && host->rready) {
            host->rready = false;
            return value;
        }
    }
    harness_fail(bench, "the core did not answer a read of register 0x%02x", offset);
    return 0;
}

static void report_standstill(harness *bench) {
    static const char *const names[RT_MOST_QUEUES] = {
#define QUEUE(name, number, meaning) [number] = #name,
#include "hw/registers_expand.h"
    };
    char queues[RT_MOST_QUEUES * 32] = "";
    size_t length = 0;
    uint64_t since = bench->last_progress;
    for (int queue = 0; queue < bench->queue_count; queue++)
        length +=
            (size_t)snprintf(queues + length, sizeof queues - length, " %s %" PRIu32,
                             names[queue] ? names[queue] : "?",
                             harness_read(bench, rt_queue_register(queue, QUEUE_REG_PROGRESS)));
    harness_fail(bench,
                 "the core stopped making progress at cycle %" PRIu64 "; its queues are at%s",
                 since, queues);
}

bool harness_wait(harness *bench, uint64_t most_cycles) {
    while (most_cycles-- > 0 && tick(bench) && !bench->pins.irq)
        if (bench->cycle - bench->last_progress > HARNESS_PATIENCE_CYCLES)
            report_standstill(bench);
    return bench->pins.irq && !bench->failure[0];
}

bool harness_start(harness *bench, const planned_layer *first, const planned_layer *last) {
    harness_write(bench, REG_INTERRUPT_ENABLE, 1);
    harness_write(bench, REG_IMAGE_BASE_LOW, (uint32_t)bench->image_address);
    harness_write(bench, REG_IMAGE_BASE_HIGH, (uint32_t)(bench->image_address >> 32));
    harness_write(bench, REG_WORK_BASE_LOW, (uint32_t)bench->work_address);
    harness_write(bench, REG_WORK_BASE_HIGH, (uint32_t)(bench->work_address >> 32));
    harness_write(bench, REG_IMAGE_BYTES, (uint32_t)bench->checkers->limits.image.bytes);
    harness_write(bench, REG_WORK_BYTES, (uint32_t)bench->checkers->limits.work.bytes);
    for (int queue = 0; queue < bench->queue_count; queue++) {
        harness_write(bench, rt_queue_register(queue, QUEUE_REG_OFFSET),
                      first->offset_bytes[queue]);
        harness_write(bench, rt_queue_register(queue, QUEUE_REG_PROGRESS), first->first[queue]);
        harness_write(bench, rt_queue_register(queue, QUEUE_REG_END), last->end[queue]);
    }
    return harness_write(bench, REG_CONTROL, CONTROL_START);
}

// The work area straddles the top address bit, so that every run carries through all of them.
static void place_memory(harness *bench, const harness_options *options, uint64_t image_span,
                         uint64_t work_span) {
    uint64_t middle = (uint64_t)1 << (options->address_bits - 1);
    uint64_t below = image_span + CORE_BASE_ALIGNMENT;
    bench->image_address = below <= middle ? middle - below : 0;
    bench->work_address = bench->image_address + image_span;
    bench->work = bench->image + image_span;
    uint8_t *copy = bench->shim->has_scratchpad ? bench->work + work_span : NULL;
    bench->results = copy ? copy + image_span : bench->work;
    bench->host_random = options->stall_seed;
    for (int port = 0; port < bench->shim->ports; port++) {
        bus_memory *memory = &bench->memory[port];
        memory->bytes = bench->image;
        memory->copy = copy;
        memory->address = bench->image_address;
        memory->beat_bytes = bench->shim->beat_bytes;
        memory->timing = options->timing;
        memory->stall_seed = options->stall_seed;
        memory->random = (uint64_t)port << 32;
        bench->checkers[port].limits = (bus_limits){
            .beat_bytes = bench->shim->beat_bytes,
            .burst_beats = options->burst_beats,
            .protection = options->protection,
            .image = {bench->image_address, (uint64_t)options->image_bytes},
            .work = {bench->work_address, (uint64_t)options->work_bytes},
        };
    }
}

harness *harness_open(diag *log, const shim_calls *shim, const harness_options *options) {
    size_t image_span = (size_t)round_up(options->image_bytes, CORE_BASE_ALIGNMENT);
    size_t work_span = (size_t)round_up(options->work_bytes + 1, CORE_BASE_ALIGNMENT);
    harness *bench =
        calloc(1, sizeof *bench + (image_span + work_span) * (shim->has_scratchpad ? 2 : 1));
    if (!bench) {
        diag_report(log, DIAG_ERROR, "no room for %zu bytes of simulated memory",
                    image_span + work_span);
        return NULL;
    }
    bench->shim = shim;
    bench->queue_count = options->queue_count;
    bench->image = (uint8_t *)(bench + 1);
    place_memory(bench, options, image_span, work_span);
    uint64_t state = options->power_up_seed;
    for (size_t at = 0; at < work_span; at += sizeof state) {
        uint64_t noise = bus_random(&state);
        memcpy(bench->work + at, &noise, sizeof noise);
    }

    // To Verilator, a seed of 0 means an unrepeatable one.
    int seed = (int)(options->power_up_seed % INT32_MAX) + 1;
    uint64_t period_ps = (uint64_t)(1e6 / (options->clock_mhz > 0 ? options->clock_mhz : 100));
    bench->core = shim->create(seed, options->trace_path, period_ps);
    if (!bench->core) {
        diag_report(log, DIAG_ERROR, "cannot write the trace %s", options->trace_path);
        free(bench);
        return NULL;
    }
    harness_reset(bench);
    return bench;
}

void harness_close(harness *bench) {
    if (bench)
        bench->shim->destroy(bench->core);
    free(bench);
}
