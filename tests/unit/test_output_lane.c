// o2r_output_lane under Icarus, against ir/layers/requantize.h. Whole layers seldom reach the ends
// of the fields' ranges, so these stimuli seek them out.
#include "base/process.h"
#include "codegen/tiled/choose.h"
#include "codegen/tiled/emit/rtl.h"
#include "codegen/tiled/format/formats.h"
#include "ir/layers/requantize.h"
#include "tests/unit/scratch_folder.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum {
    COUNT = 5000,
#define FORMAT(name, value) NEWEST_##name = (value),
#define FIELD(owner, name, bits)
#include NEWEST_FORMAT_TABLE
    SETUP_BYTES = NEWEST_COMPUTE_BITS / 8,
    SCALING_BYTES = NEWEST_SCALING_BITS / 8,
};

typedef struct {
    uint8_t setup[SETUP_BYTES], scaling[SCALING_BYTES];
    int64_t sum, side;
} stimulus;

// Of any length up to `bits`, and often the largest or smallest of its length.
static int64_t signed_value(uint64_t *random, int bits) {
    const int length = (int)min64(bits, random_between(random, 1, bits + bits / 3));
    const int64_t top = ((int64_t)1 << (length - 1)) - 1;
    const int64_t kind = random_between(random, 0, 5);
    return kind == 0 ? top : kind == 1 ? -top - 1 : random_between(random, -top - 1, top);
}

static void write_hex(FILE *file, const void *bytes, size_t size) {
    while (size--)
        fprintf(file, "%02x", ((const uint8_t *)bytes)[size]);
    fputc('\n', file);
}

static int32_t draw(uint64_t *random, int bits, const int16_t *knots, stimulus *out) {
    static const int joins[] = {[SIDE_NONE] = JOIN_NONE,
                                [SIDE_ADD] = JOIN_ADD,
                                [SIDE_MUL] = JOIN_MUL,
                                [SIDE_MAX] = JOIN_MAX,
                                [SIDE_MIN] = JOIN_MIN};
    const descriptor_format *format = format_numbered(NEWEST_FORMAT);
    const side_op op = (side_op)random_between(random, SIDE_NONE, SIDE_MIN);
    const int sum_bits = accumulator_bits(bits) - 1;
    *out = (stimulus){0};
    out->sum = signed_value(random, sum_bits);
    out->side = signed_value(random, bits);
    channel_scaling channel;
    channel.bias = signed_value(random, sum_bits);
    channel.multiplier = (int32_t)signed_value(random, MULTIPLIER_BITS);
    channel.negative_multiplier = (int32_t)signed_value(random, MULTIPLIER_BITS);
    channel.shift = (int32_t)random_between(random, 0, sum_bits);
    layer_scaling scaling = {.table = random_between(random, 0, 2) ? NULL : knots};
    scaling.side_zero_point =
        (int32_t)signed_value(random, format->fields[SETUP_SIDE_ZERO_POINT].bits);
    scaling.side_multiplier =
        (int32_t)signed_value(random, format->fields[SETUP_SIDE_MULTIPLIER].bits);
    scaling.offset = signed_value(random, format->fields[SETUP_OFFSET].bits);
    scaling.shift = (int32_t)random_between(random, 0, 31);
    if (!random_between(random, 0, 3)) {
        scaling.shift = (int32_t)random_between(random, 1, 4); // so that ties are common
        scaling.ties = random_between(random, 0, 1) ? TIES_TO_EVEN : TIES_TO_ODD;
    }
    scaling.high = scaling.table ? TABLE_INPUT_MAX : (1 << (bits - 1)) - 1;
    scaling.low = scaling.table ? INT16_MIN : -scaling.high - 1;
    if (!random_between(random, 0, 3)) {
        scaling.low = (int32_t)random_between(random, scaling.low, scaling.high);
        scaling.high = (int32_t)random_between(random, scaling.low, scaling.high);
    }

    field_set_signed((record){format, out->scaling}, SCALING_BIAS, channel.bias);
    field_set_signed((record){format, out->scaling}, SCALING_MULTIPLIER, channel.multiplier);
    field_set_signed((record){format, out->scaling}, SCALING_NEGATIVE_MULTIPLIER,
                     channel.negative_multiplier);
    field_set((record){format, out->scaling}, SCALING_SHIFT, channel.shift);
    field_set((record){format, out->setup}, SETUP_SIDE_OP, joins[op]);
    field_set((record){format, out->setup}, SETUP_TABLE_BANK, 1);
    field_set((record){format, out->setup}, SETUP_USE_TABLE, scaling.table != NULL);
    field_set_signed((record){format, out->setup}, SETUP_SIDE_ZERO_POINT, scaling.side_zero_point);
    field_set_signed((record){format, out->setup}, SETUP_SIDE_MULTIPLIER, scaling.side_multiplier);
    field_set_signed((record){format, out->setup}, SETUP_OFFSET, scaling.offset);
    field_set((record){format, out->setup}, SETUP_SHIFT, scaling.shift);
    field_set((record){format, out->setup}, SETUP_TIES, scaling.ties);
    field_set_signed((record){format, out->setup}, SETUP_LOW, scaling.low);
    field_set_signed((record){format, out->setup}, SETUP_HIGH, scaling.high);
    return requantize(out->sum, &channel, &scaling, op, (int32_t)out->side, bits);
}

static void write_stimuli(int bits, int32_t expected[COUNT]) {
    uint64_t random = (uint64_t)bits;
    int16_t knots[TABLE_KNOTS];
    FILE *file = fopen("knots.hex", "w");
    assert_non_null(file);
    for (int i = 0; i < TABLE_KNOTS; i++) // none may round up past the largest activation
        knots[i] = (int16_t)min64(signed_value(&random, 16), bits == 8 ? 127 * 256 : INT16_MAX);
    for (int i = 0; i < TABLE_KNOTS; i += 2)
        write_hex(file, &knots[i], 2 * sizeof *knots);
    fclose(file);
    file = fopen("stimuli.hex", "w");
    assert_non_null(file);
    for (int i = 0; i < COUNT; i++) {
        stimulus next;
        expected[i] = draw(&random, bits, knots, &next);
        fprintf(file, "%016llx%016llx", (unsigned long long)next.side,
                (unsigned long long)next.sum);
        write_hex(file, &next, sizeof next.setup + sizeof next.scaling);
    }
    fclose(file);
}

static void check_lane(scratch_folder *test, int bits) {
    arena *pool = &test->pool;
    target where;
    core_config core;
    assert_true(target_load(pool, &test->log, "bench256", &where));
    assert_true(largest_core(&test->log, &where, bits, UNIT_ALL, &core));
    assert_true(emit_rtl(pool, &test->log, &core, "."));
    int32_t expected[COUNT];
    write_stimuli(bits, expected);

    const char *bench = TEST_SOURCE_DIR "/rtl/output_lane_bench.v";
    process build = {.arguments =
                         (const char *[]){"iverilog", "-s", "output_lane_bench",
                                          arena_format(pool, "-Poutput_lane_bench.BITS=%d", bits),
                                          arena_format(pool, "-Poutput_lane_bench.COUNT=%d", COUNT),
                                          "-f", RTL_FILE_LIST, bench, NULL}};
    process run = {.arguments = (const char *[]){"vvp", "a.out", NULL}};
    diag log = {.stream = stderr};
    assert_true(process_check(pool, &log, &build));
    assert_true(process_check(pool, &log, &run));
    const char *line = run.output;
    for (int i = 0; i < COUNT; i++) {
        char *end = NULL;
        const long result = strtol(line, &end, 10);
        if (end == line || result != expected[i])
            fail_msg("stimulus %d gives %.12s, not %d", i, line, expected[i]);
        line = end;
    }
}

static void lane_matches_c_at_16_bits(void **state) {
    check_lane(*state, 16);
}

static void lane_matches_c_at_8_bits(void **state) {
    check_lane(*state, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCRATCH_TEST(lane_matches_c_at_16_bits),
                                       SCRATCH_TEST(lane_matches_c_at_8_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
