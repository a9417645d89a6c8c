#include "codegen/target/core_shape.h"

#include "base/numbers.h"
#include "base/text.h"

#include <string.h>

enum {
    MOST_OUTPUT_LANES = 128,
    MOST_ACTIVATION_ELEMENTS = 1 << 19,
    MOST_WEIGHT_WORDS = 4096,
    MOST_WEIGHTS = 1 << 20,
    MOST_STREAM_ELEMENTS = 1 << 16,
};

const char *const unit_names[] = {"depthwise", "vector",         "extremum", "index", "side",
                                  "table",     "narrow_weights", "all",      "used",  NULL};
_Static_assert(UNIT_ALL == (1 << UNIT_COUNT) - 1, "each unit has a name");

static int64_t least_channel_words(const core_config *core) {
    return 2 * core->output_lanes / core->requant_lanes;
}

static int64_t least_stream_elements(const core_config *core) {
    return 4 * max64((int64_t)core->burst_beats * core_beat_elements(core), core->output_lanes);
}

static int64_t most_weight_words(const core_config *core) {
    return min64(MOST_WEIGHT_WORDS, MOST_WEIGHTS / core->input_lanes / core->output_lanes);
}

static bool has_room_for_three_taps(const core_config *core) {
    return core_beat_elements(core) <= core->input_lanes;
}

static void default_to(int *field, int64_t value) {
    if (*field == 0)
        *field = (int)value;
}

static void fill_defaults(core_config *core) {
    default_to(&core->bus_bits, 64);
    default_to(&core->address_bits, 32);
    default_to(&core->burst_beats, 16);
    default_to(&core->input_lanes, core->output_lanes ? clamp64(core->output_lanes, 4, 16) : 8);
    default_to(&core->output_lanes, max64(core->input_lanes, core_beat_elements(core)));
    default_to(&core->requant_lanes,
               max64(2, min64(core->input_lanes / 2, core_beat_elements(core))));
    default_to(&core->depthwise_taps, has_room_for_three_taps(core) ? 3 : 1);
    default_to(&core->activation_elements, core->input_lanes < 8 ? 16384 : 65536);
    default_to(&core->weight_words, clamp64(most_weight_words(core), 16, 512));
    default_to(&core->partial_words, 1024);
    default_to(&core->scaling_words, 128);
    default_to(&core->stream_elements,
               max64((int64_t)128 * core_beat_elements(core), least_stream_elements(core)));
}

// The buffers keep their bits, and the array its DSP blocks.
static void narrow_to_8_bits(core_config *core, bool may_widen) {
    core->activation_bits = 8;
    core->paired = core->paired && core->output_lanes < MOST_OUTPUT_LANES;
    if (core->paired)
        core->output_lanes *= 2;
    else
        core->weight_words *= 2;
    if (may_widen)
        core->output_lanes = max64(core->output_lanes, core_beat_elements(core));
    core->weight_words = min64(core->weight_words, most_weight_words(core));
    core->activation_elements = min64(2 * core->activation_elements, MOST_ACTIVATION_ELEMENTS);
    core->stream_elements = min64(2 * core->stream_elements, MOST_STREAM_ELEMENTS);
    core->partial_words = max64(core->partial_words, least_channel_words(core));
    core->scaling_words = max64(core->scaling_words, least_channel_words(core));
    if (!has_room_for_three_taps(core))
        core->depthwise_taps = 1;
}

core_config core_from_shape(const core_config *shape, int activation_bits, unsigned units) {
    core_config core = *shape;
    default_to(&core.activation_bits, 16);
    fill_defaults(&core);
    if (activation_bits < core.activation_bits)
        narrow_to_8_bits(&core, shape->output_lanes == 0);
    core.paired =
        core.paired && core.activation_bits == 8 && core.output_lanes >= 2 * core.input_lanes;
    core.units |= units;
    if (core.units & UNIT_INDEX)
        core.units |= UNIT_EXTREMUM;
    if (core.units & UNIT_EXTREMUM)
        core.units |= UNIT_VECTOR;
    if (core.activation_bits == 8)
        core.units &= ~(unsigned)UNIT_NARROW_WEIGHTS;
    return core;
}

typedef struct {
    const char *key;
    int64_t value, least, most;
    const char *reason; // for a limit that depends on other keys
} size_rule;

static bool check_sizes(diag *log, const char *source, const size_rule *rules, int count) {
    bool ok = true;
    for (const size_rule *rule = rules; rule < rules + count; rule++)
        if (!is_power_of_two(rule->value) || rule->value < rule->least || rule->value > rule->most)
            ok = diag_error(log, "%s: %s is %lld; it must be a power of two from %lld to %lld%s",
                            source, rule->key, (long long)rule->value, (long long)rule->least,
                            (long long)rule->most, rule->reason);
    return ok;
}

// Each group's limits depend on the group before, so a group is judged only once that is sound.
bool core_check(diag *log, const char *source, const core_config *core) {
    const size_rule basics[] = {
        {"activation_bits", core->activation_bits, 8, 16, ""},
        {"input_lanes", core->input_lanes, 4, 64, ""},
        {"bus_bits", core->bus_bits, 32, 256, ""},
        {"burst_beats", core->burst_beats, 2, 64, ""},
    };
    if (!check_sizes(log, source, basics, COUNT_OF(basics)))
        return false;
    int beat = core_beat_elements(core);
    const size_rule lanes[] = {
        {"output_lanes", core->output_lanes, max64(core->input_lanes, beat), MOST_OUTPUT_LANES,
         " (at least input_lanes, and at least the elements of one beat of bus_bits)"},
        {"requant_lanes", core->requant_lanes, 2, min64(core->input_lanes, beat),
         " (at most input_lanes, and at most the elements of one beat of bus_bits)"},
    };
    if (!check_sizes(log, source, lanes, COUNT_OF(lanes)))
        return false;
    const char *two_rows = " (at least 2 x output_lanes / requant_lanes)";
    const size_rule buffers[] = {
        {"activation_elements", core->activation_elements, max64(1024, 64 * core->input_lanes),
         MOST_ACTIVATION_ELEMENTS, " (at least 64 x input_lanes)"},
        {"weight_words", core->weight_words, 16, most_weight_words(core),
         " (at most 2^20 weights, in words of input_lanes x output_lanes)"},
        {"partial_words", core->partial_words, least_channel_words(core), 4096, two_rows},
        {"scaling_words", core->scaling_words, least_channel_words(core), 1024, two_rows},
        {"stream_elements", core->stream_elements, least_stream_elements(core),
         MOST_STREAM_ELEMENTS, " (at least four bursts, and at least 4 x output_lanes)"},
    };
    bool ok = check_sizes(log, source, buffers, COUNT_OF(buffers));
    if (core->depthwise_taps != 1 && core->depthwise_taps != 3)
        ok = diag_error(log, "%s: depthwise_taps is %d; it must be 1 or 3", source,
                        core->depthwise_taps);
    if (core->depthwise_taps == 3 && !has_room_for_three_taps(core))
        ok = diag_error(log,
                        "%s: depthwise_taps is 3, which needs input_lanes of at least %d, the "
                        "elements of one beat of bus_bits; raise input_lanes or use 1",
                        source, beat);
    return ok;
}

void core_list_sizes(const core_config *core, core_parameter sizes[CORE_SIZE_COUNT]) {
#define SIZE(field) .name = #field, .value = core->field
    const core_parameter all[CORE_SIZE_COUNT] = {
        {SIZE(activation_bits)}, {SIZE(input_lanes)},    {SIZE(output_lanes)},
        {SIZE(requant_lanes)},   {SIZE(depthwise_taps)}, {SIZE(bus_bits)},
        {SIZE(address_bits)},    {SIZE(burst_beats)},    {SIZE(activation_elements)},
        {SIZE(weight_words)},    {SIZE(partial_words)},  {SIZE(scaling_words)},
        {SIZE(stream_elements)},
    };
#undef SIZE
    memcpy(sizes, all, sizeof all);
}

const char *core_unit_list(arena *pool, unsigned units) {
    text list = {.pool = pool};
    for (int unit = 0; unit < UNIT_COUNT; unit++)
        if (units >> unit & 1)
            text_print(&list, "%s%s", list.length ? ", " : "", unit_names[unit]);
    return text_string(&list);
}
