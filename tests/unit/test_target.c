#include "base/files.h"
#include "base/numbers.h"
#include "codegen/backends.h"
#include "codegen/tiled/choose.h"
#include "codegen/tiled/core/area.h"
#include "codegen/tiled/core/machine.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#define PATH TEST_BINARY_DIR "/test_target.yaml"

typedef struct {
    arena pool;
    diag log;
    char *messages;
    size_t length;
    target where;
} fixture;

static int set_up(void **state) {
    fixture *f = calloc(1, sizeof *f);
    *state = f;
    return !f || !(f->log.stream = open_memstream(&f->messages, &f->length));
}

static int tear_down(void **state) {
    fixture *f = *state;
    fclose(f->log.stream);
    free(f->messages);
    arena_release(&f->pool);
    free(f);
    return 0;
}

static bool load(fixture *f, const char *contents) {
    assert_true(file_write(&f->log, PATH, contents, strlen(contents)));
    return target_load(&f->pool, &f->log, PATH, &f->where);
}

static core_config core_at(fixture *f, int bits, unsigned units) {
    core_config core;
    assert_true(largest_core(&f->log, &f->where, bits, units, &core));
    return core;
}

static const char *printed(fixture *f, const core_config *core) {
    text out = {.pool = &f->pool};
    target_print(&out, &f->where, core);
    return text_string(&out);
}

// The rest of a device is for the interconnect and for routing.
static void builtins_fit_their_devices_at_both_precisions(void **state) {
    fixture *f = *state;
    int count = 0;
    const char **names = target_builtin_names(&f->pool, &count);
    assert_true(count >= 5);
    for (int i = 0; i < count; i++) {
        assert_true(target_load(&f->pool, &f->log, names[i], &f->where));
        if (f->where.architecture != ARCHITECTURE_TILED)
            continue;
        for (int kind = 0; kind < RESOURCE_COUNT; kind++)
            f->where.device.amount[kind] *= kind == RESOURCE_LUTS ? 0.7 : 0.95;
        for (int bits = 8; bits <= 16; bits += 8) {
            core_config core = core_at(f, bits, UNIT_ALL);
            warn_if_over_target(&f->log, &f->where, &core, 0);
        }
    }
    assert_int_equal(f->log.warnings, 0);
}

static void bench256_keeps_to_its_limits(void **state) {
    fixture *f = *state;
    assert_true(target_load(&f->pool, &f->log, "bench256", &f->where));
    for (int bits = 8; bits <= 16; bits += 8) {
        core_config core = core_at(f, bits, UNIT_ALL);
        resources used = core_estimate_resources(&core, FAMILY_XC7);
        assert_int_equal(core_multipliers(&core), 512);
        assert_int_equal(core_beat_bits(&core), 128);
        assert_true(core_onchip_bits(&core) <= 4 << 20);
        assert_true(used.amount[RESOURCE_DSPS] <= 340 && used.amount[RESOURCE_LUTS] <= 32000 &&
                    used.amount[RESOURCE_BLOCK_RAMS] <= 140);
    }
    assert_int_equal(core_at(f, 16, 0).units, 0);
    assert_int_equal(core_at(f, 16, UNIT_INDEX).units, UNIT_INDEX | UNIT_EXTREMUM | UNIT_VECTOR);
}

static void area_estimates_are_near_what_yosys_counted(void **state) {
    fixture *f = *state;
    static const struct {
        const char *target;
        int bits;
        unsigned units;
        resources counted; // from docs/benchmarks.md
    } cores[] = {
        {"bench256",
         16,
         UNIT_DEPTHWISE | UNIT_VECTOR | UNIT_SIDE | UNIT_TABLE,
         {{27241, 26296, 296, 135, 0}}},
        {"bench256", 16, UNIT_ALL, {{31035, 29449, 306, 137, 0}}},
        {"kv260", 8, UNIT_ALL, {{80310, 78368, 1170, 114, 56}}},
    };
    for (int i = 0; i < COUNT_OF(cores); i++) {
        assert_true(target_load(&f->pool, &f->log, cores[i].target, &f->where));
        core_config core = core_at(f, cores[i].bits, cores[i].units);
        resources estimated = core_estimate_resources(&core, f->where.family);
        for (int kind = 0; kind < RESOURCE_COUNT; kind++) {
            const double counted = cores[i].counted.amount[kind];
            assert_in_range(100 * estimated.amount[kind], 94 * counted, 106 * counted);
        }
    }
}

static void defaults_are_legal_for_any_array_and_bus(void **state) {
    fixture *f = *state;
    for (int lanes = 4; lanes <= 64; lanes *= 2) {
        for (int bus = 32; bus <= 256; bus *= 2) {
            assert_true(
                load(f, arena_format(&f->pool,
                                     "family: %s\ninput_lanes: %d\nbus_bits: %d\nburst_beats: 64",
                                     bus == 128 ? "xc7" : "ecp5", lanes, bus)));
            assert_int_equal(core_at(f, 16, 0).input_lanes, lanes);
            assert_int_equal(core_at(f, 8, 0).input_lanes, lanes);
        }
    }
}

static void a_target_extends_a_builtin(void **state) {
    fixture *f = *state;
    assert_true(load(f, "\xef\xbb\xbfinput_lanes: 4\r\nextends: pynq-z2\r\nunits: [side]\r\n"));
    core_config core = core_at(f, 16, 0);
    assert_int_equal(core_multipliers(&core), 4 * 16);
    assert_int_equal(core.requant_lanes, 2);
    assert_int_equal(core.units, UNIT_SIDE);
    assert_string_equal(f->where.name, "test_target");
    assert_string_equal(f->where.part, "xc7z020clg400-1");
}

static void only_a_file_that_knows_pixel_lanes_resizes_a_core_that_has_them(void **state) {
    fixture *f = *state;
    assert_true(load(f, "extends: kv260\nbus_bits: 256"));
    core_config core = core_at(f, 8, 0);
    assert_true(core.paired && core.ports == 1 && !core.ultra_ram);
    assert_int_equal(core_multipliers(&core), 512);
    assert_true(load(f, "extends: kv260\npixel_lanes: 2\nweight_words: 256"));
    core = core_at(f, 16, 0);
    assert_true(core.dsp_products == 2 && core.ports == 2 && core.weight_words == 256);
    assert_int_equal(core_multipliers(&core), 512);
}

static void a_printed_target_reads_back_as_the_same_core(void **state) {
    fixture *f = *state;
    assert_true(load(
        f, "extends: kv260\nname: \"a \\\"b\\\": [c]\\n\\u00e9 \\x7f\\x85\\U0001f600\"\n"
           "clock_mhz: 142.857\nmemory: {write_latency: 9}\nunits: used\nbudget: {dsps: 100}"));
    const char *name = f->where.name;
    core_config core = core_at(f, 8, UNIT_TABLE);
    const char *first = printed(f, &core);
    assert_true(load(f, first));
    assert_string_equal(f->where.name, name);
    core = core_at(f, 8, 0);
    assert_string_equal(printed(f, &core), first);
}

static void mistakes_are_named(void **state) {
    static const char *const cases[][2] = {
        {"input_lanes: 12", "input_lanes is 12; it must be a power of two from 4 to 64"},
        {"input_lanes: 0", "'input_lanes' must be"},
        {"input_lanes: 16\noutput_lanes: 8", "output_lanes is 8"},
        {"output_lanes: 8\nbus_bits: 256", "output_lanes is 8"},
        {"requant_lanes: 8", "requant_lanes is 8; it must be a power of two from 2 to 4"},
        {"bus_bits: 512", "bus_bits is 512"},
        {"bus_bits: 8", "bus_bits is 8"},
        {"activation_bits: 128", "activation_bits is 128"},
        {"address_bits: 31", "from 32 to 64"},
        {"burst_beats: 256", "burst_beats is 256"},
        {"input_lanes: 16777216\noutput_lanes: 16777216", "input_lanes is"},
        {"depthwise_taps: 4", "must be from 1 to 3"},
        {"input_lanes: 4\ndsp_products: 2\ndepthwise_taps: 3", "at least 6, two for each tap"},
        {"pixel_lanes: 3", "pixel_lanes is 3; it must be a power of two from 1 to 8"},
        {"ports: 2\nbus_bits: 256", "two need bus_bits of at most 128"},
        {"extends: ultra96\nultra_ram: 1", "'device' lists no urams"},
        {"memory: {idle_one_in: 1}", "would never answer"},
        {"depthwise_taps: 3\nbus_bits: 256", "needs input_lanes of at least 16"},
        {"input_lanes: 32\nactivation_elements: 1024", "from 2048"},
        {"input_lanes: 32\nweight_words: 2048", "to 1024"},
        {"partial_words: 2", "partial_words is 2"},
        {"scaling_words: 2048", "scaling_words is 2048"},
        {"stream_elements: 128", "from 256"},
        {"\ninput_lane: 8", ":2: unknown key 'input_lane'; did you mean 'input_lanes'?"},
        {"extends: pynqz2", "did you mean 'pynq-z2'?"},
        {"units: [tables]", "did you mean 'table'?"},
        {"part: \"x} [exit]\"", "only letters"},
        {"extends: pynq-z2\nfamily: ecp5", "needs family xc7"},
        {"register_address: 0x43c00100", "multiple of 0x10000"},
        {"memory: {read_latency: 0}", "'read_latency' must be"},
        {"memory: {outstanding_bursts: 17}", "from 1 to 16"},
        {"version: 3", "version"},
        {"budget: {dsps: 9}", "no core fits the budget"},
        {"budget: {dsps: 900}\nweight_words: 100", "weight_words is 100"},
    };
    fixture *f = *state;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        size_t earlier = f->length;
        core_config core;
        assert_false(load(f, cases[i][0]) && largest_core(&f->log, &f->where, 16, 0, &core));
        fflush(f->log.stream);
        if (!strstr(f->messages + earlier, cases[i][1]))
            fail_msg("'%s' gave: %s", cases[i][0], f->messages + earlier);
    }
}

static void a_budget_keeps_stated_sizes(void **state) {
    fixture *f = *state;
    assert_true(load(f, "extends: ultra96\nbudget: {dsps: 100, block_rams: 60}\ninput_lanes: 4"));
    core_config core = core_at(f, 16, 0);
    assert_int_equal(core.input_lanes, 4);
    assert_int_equal(core_multipliers(&core), 128);
    assert_int_equal(core.bus_bits, 128);
    assert_int_equal(core.units, UNIT_ALL & ~UNIT_WIDE);
    assert_true(core_estimate_resources(&core, FAMILY_XCUP).amount[RESOURCE_BLOCK_RAMS] <= 60);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(builtins_fit_their_devices_at_both_precisions),
        TEST(bench256_keeps_to_its_limits),
        TEST(area_estimates_are_near_what_yosys_counted),
        TEST(defaults_are_legal_for_any_array_and_bus),
        TEST(a_target_extends_a_builtin),
        TEST(only_a_file_that_knows_pixel_lanes_resizes_a_core_that_has_them),
        TEST(a_printed_target_reads_back_as_the_same_core),
        TEST(mistakes_are_named),
        TEST(a_budget_keeps_stated_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
