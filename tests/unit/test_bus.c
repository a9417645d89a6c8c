// The simulator's AXI checker and memory model, with a master played by hand.
#include "base/numbers.h"
#include "sim/bus_checker.h"
#include "sim/bus_memory.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

enum { BEAT = 8, LIMIT = 16, IMAGE = 0x10000, WORK = 0x12000, AREA = 0x2000 };

#define REQUEST(at, beats)                                                                         \
    { .address = (at), .valid = 1, .length = (beats)-1, .size = 3, .burst = 1, .cache = 3 }
#define BEAT_OF(value, is_last)                                                                    \
    { .data = {value}, .strobes = 0xff, .valid = 1, .last = (is_last) }

static const memory_pins ready = {.arready = 1, .awready = 1, .wready = 1}, stalled = {0};

static bus_checker fresh_checker(void) {
    return (bus_checker){.limits = {.beat_bytes = BEAT,
                                    .burst_beats = LIMIT,
                                    .image = {IMAGE, AREA - 4 * BEAT},
                                    .work = {WORK, AREA}}};
}

static void assert_says(const bus_checker *checker, const char *words) {
    if (!strstr(checker->violation, words))
        fail_msg("'%s' does not say '%s'", checker->violation, words);
}

static void each_bad_request_is_caught(void **state) {
    (void)state;
    static const struct {
        master_pins pins;
        const char *says;
    } cases[] = {
        {{.ar = REQUEST(IMAGE + 4096 - BEAT, 2)}, "4 KiB"},
        {{.aw = REQUEST(WORK + 4096 - BEAT, 2)}, "4 KiB"},
        {{.ar = REQUEST(IMAGE, LIMIT + 1)}, "burst limit"},
        {{.ar = REQUEST(IMAGE + 4, 1)}, "aligned"},
        {{.ar = REQUEST(IMAGE - BEAT, 1)}, "outside the image"},
        {{.ar = REQUEST(IMAGE + AREA - 5 * BEAT, 2)}, "outside the image"},
        {{.aw = REQUEST(IMAGE, 1)}, "outside the work area"},
        {{.aw = REQUEST(WORK + AREA, 1)}, "outside the work area"},
        {{.ar = {.address = IMAGE, .valid = 1, .size = 3, .burst = 1, .cache = 1}}, "AxCACHE"},
        {{.ar = {.address = IMAGE, .valid = 1, .size = 2, .burst = 1, .cache = 3}}, "as wide"},
        {{.ar = {.address = IMAGE, .valid = 1, .size = 3, .burst = 2, .cache = 3}}, "INCR"},
        {{.aw = {.address = WORK, .valid = 1, .size = 3, .burst = 1, .cache = 3, .protection = 2}},
         "AxPROT"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        bus_checker checker = fresh_checker();
        assert_false(bus_check(&checker, &cases[i].pins, &stalled));
        assert_says(&checker, cases[i].says);
    }
}

static void each_unsteady_channel_is_caught(void **state) {
    (void)state;
    static const struct {
        master_pins first, second;
        const char *says;
    } cases[] = {
        {{.ar = REQUEST(IMAGE, 1)}, {.rready = 1}, "ARVALID fell"},
        {{.aw = REQUEST(WORK, 1)}, {.rready = 1}, "AWVALID fell"},
        {{.w = BEAT_OF(1, 1)}, {.rready = 1}, "WVALID fell"},
        {{.ar = REQUEST(IMAGE, 1)}, {.ar = REQUEST(IMAGE, 2)}, "AR channel changed"},
        {{.aw = REQUEST(WORK, 1)}, {.aw = REQUEST(WORK + BEAT, 1)}, "AW channel changed"},
        {{.w = BEAT_OF(1, 1)}, {.w = BEAT_OF(2, 1)}, "W channel changed"},
        {{.w = BEAT_OF(1, 0)}, {.w = BEAT_OF(1, 1)}, "W channel changed"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        bus_checker waiting = fresh_checker(), taken = fresh_checker();
        assert_true(bus_check(&waiting, &cases[i].first, &stalled));
        assert_true(bus_check(&waiting, &cases[i].first, &stalled));
        assert_false(bus_check(&waiting, &cases[i].second, &stalled));
        assert_says(&waiting, cases[i].says);
        assert_true(bus_check(&taken, &cases[i].first, &ready));
        assert_true(bus_check(&taken, &cases[i].second, &ready));
    }
}

// A burst of three beats, whose address comes on cycle `address_cycle`, and WLAST on `last_beat`.
static bool write_passes(int address_cycle, int last_beat) {
    bus_checker checker = fresh_checker();
    for (int cycle = 0; cycle < 8; cycle++) {
        master_pins pins = {.aw = REQUEST(WORK, 3), .w = BEAT_OF(0, cycle == last_beat)};
        pins.aw.valid = cycle == address_cycle;
        pins.w.valid = cycle >= 1 && cycle <= last_beat;
        if (!bus_check(&checker, &pins, &ready)) {
            assert_says(&checker, "WLAST");
            return false;
        }
    }
    return true;
}

static void wlast_is_matched_whichever_channel_leads(void **state) {
    (void)state;
    for (int address_cycle = 0; address_cycle < 8; address_cycle++)
        for (int last_beat = 1; last_beat < 7; last_beat++)
            assert_int_equal(write_passes(address_cycle, last_beat), last_beat == 3);
}

typedef struct {
    bus_memory memory;
    memory_pins pins;
    uint8_t bytes[AREA];
} test_memory;

static test_memory *open_memory(uint64_t stall_seed) {
    test_memory *bus = calloc(1, sizeof *bus);
    assert_non_null(bus);
    bus->memory = (bus_memory){bus->bytes, WORK, BEAT, BENCHMARK_MEMORY, .stall_seed = stall_seed};
    for (int i = 0; i < AREA; i++)
        bus->bytes[i] = (uint8_t)(i / BEAT);
    bus_memory_tick(&bus->memory, &(master_pins){0}, &bus->pins);
    return bus;
}

static void reads_have_the_benchmark_timing(void **state) {
    (void)state;
    test_memory *bus = open_memory(0);
    int asked = 0, beats = 0;
    for (int cycle = 0; cycle < 200; cycle++) {
        master_pins master = {.ar = REQUEST(WORK + asked * 8 * BEAT, 8), .rready = 1};
        master.ar.valid = asked < 12;
        // Eight bursts are taken at once, and the ninth when the first has been answered.
        if (cycle <= 40)
            assert_int_equal(bus->pins.arready, cycle < 8 || cycle == 40);
        assert_int_equal(bus->pins.rvalid, cycle >= 32 && cycle < 32 + 12 * 8);
        if (bus->pins.rvalid) {
            assert_int_equal(bus->pins.rdata[0], beats);
            assert_int_equal(bus->pins.rlast, ++beats % 8 == 0);
        }
        asked += master.ar.valid && bus->pins.arready;
        bus_memory_tick(&bus->memory, &master, &bus->pins);
    }
    assert_int_equal(bus->memory.read_bytes, 12 * 8 * BEAT);
    assert_true(bus_memory_idle(&bus->memory));
    free(bus);
}

static void writes_have_the_benchmark_timing(void **state) {
    (void)state;
    test_memory *bus = open_memory(0);
    for (int cycle = 0; cycle < 20; cycle++) {
        master_pins master = {.aw = REQUEST(WORK, 4), .w = BEAT_OF(99, cycle == 3), .bready = 1};
        master.aw.valid = cycle == 0;
        master.w.valid = cycle < 4;
        master.w.strobes = 0x3;
        assert_true(bus->pins.awready && bus->pins.wready);
        assert_int_equal(bus->pins.bvalid, cycle == 3 + 8);
        bus_memory_tick(&bus->memory, &master, &bus->pins);
    }
    assert_memory_equal(bus->bytes + 3 * BEAT, ((uint8_t[]){99, 0, 3, 3, 3, 3, 3, 3, 4}), 9);
    assert_int_equal(bus->memory.stored_bytes, 4 * 2);
    assert_int_equal(bus->memory.write_bytes, 4 * BEAT);
    free(bus);
}

// Under stalls every channel waits at times, and answers hold until they are taken.
static void stalls_touch_every_channel_and_keep_the_rules(void **state) {
    (void)state;
    test_memory *bus = open_memory(2);
    const bus_memory *memory = &bus->memory;
    uint64_t random = 1;
    int waits[CHANNEL_COUNT] = {0};
    for (int cycle = 0; cycle < 20000; cycle++) {
        const memory_pins was = bus->pins;
        master_pins master = {REQUEST(WORK + 5 * BEAT, 1), REQUEST(WORK, 1), BEAT_OF(0, 1),
                              random_next(&random) & 1, random_next(&random) & 1};
        const burst_queue *reads = &memory->reads, *writes = &memory->writes;
        waits[CHANNEL_AR] += !was.arready && reads->accepted == reads->answered + 1;
        waits[CHANNEL_AW] += !was.awready && writes->accepted == writes->answered;
        waits[CHANNEL_W] += !was.wready && memory->early_head == memory->early_tail;
        waits[CHANNEL_R] +=
            !was.rvalid && reads->accepted > reads->answered &&
            reads->bursts[reads->answered % MOST_OUTSTANDING_BURSTS].due < memory->cycle;
        waits[CHANNEL_B] +=
            !was.bvalid && memory->filled_writes > writes->answered &&
            writes->bursts[writes->answered % MOST_OUTSTANDING_BURSTS].due < memory->cycle;
        assert_true(!was.rvalid || (was.rdata[0] == 5 && was.rlast && was.rresp == AXI_OKAY));
        assert_true(!was.bvalid || was.bresp == AXI_OKAY);
        bus_memory_tick(&bus->memory, &master, &bus->pins);
        assert_true(!was.rvalid || master.rready || bus->pins.rvalid);
        assert_true(!was.bvalid || master.bready || bus->pins.bvalid);
    }
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        assert_in_range(waits[channel], 1, 15000);
    free(bus);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bad_request_is_caught),
        cmocka_unit_test(each_unsteady_channel_is_caught),
        cmocka_unit_test(wlast_is_matched_whichever_channel_leads),
        cmocka_unit_test(reads_have_the_benchmark_timing),
        cmocka_unit_test(writes_have_the_benchmark_timing),
        cmocka_unit_test(stalls_touch_every_channel_and_keep_the_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
