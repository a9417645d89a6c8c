#include "codegen/tiled/core/shape.h"

#include "base/numbers.h"
#include "codegen/tiled/core/machine.h"

#include <limits.h>

enum { RANKS = 3, MOST_OUTPUT_LANES = 128, MOST_STREAM_ELEMENTS = 1 << 16 };

// A buffer can be as large as the descriptors can address.
static int64_t most_of(const core_config *core, field address) {
    return field_range(format_numbered(core->descriptor_format), address);
}

static int64_t least_channel_words(const core_config *core) {
    return 2 * core->output_lanes / core->requant_lanes;
}

static int64_t least_stream_elements(const core_config *core) {
    return 4 * max64(core_burst_elements(core), (int64_t)core->output_lanes * core->pixel_lanes);
}

static int64_t most_weight_words(const core_config *core) {
    return min64(most_of(core, TILE_WEIGHT_WORD),
                 most_of(core, TRANSFER_PLACE) / core->input_lanes / core->output_lanes);
}

static int most_taps(const core_config *core) {
    if (core_beat_elements(core) > core_depthwise_lanes(core))
        return 1;
    return (int)min64(3, core->input_lanes / core->dsp_products);
}

static void fill_defaults(core_config *core) {
    for (int rank = 0; rank < RANKS; rank++) {
        const int64_t beat = rank ? core_beat_elements(core) : 0;
#define PARAMETER(name, its_rank, fallback, ...)                                                   \
    if ((its_rank) == rank && core->name == 0)                                                     \
        core->name = (int)(fallback);
#include "hw/core.def"
#undef PARAMETER
    }
}

// A core that is to take wide tensors needs a step's worth of them in a beat. Input lanes become
// pixel lanes, if that brings it about.
static void halve_input_lanes(core_config *core) {
    if (core->paired || core->dsp_products != 2 || !(core->units & UNIT_WIDE) ||
        core_beat_elements(core) != core->input_lanes || core->input_lanes < 16 ||
        core->pixel_lanes > 1 || core->activation_elements < 128 * core->input_lanes)
        return;
    core->input_lanes /= 2;
    core->pixel_lanes *= 2;
    core->activation_elements /= 2;
    core->weight_words *= 2;
}

// The buffers keep their bits. A paired array gains a second product for each DSP block, or, if it
// has that already, twice the blocks and a requantizer to match.
static void narrow_to_8_bits(core_config *core, bool may_widen) {
    core->activation_bits = 8;
    core->paired = core->paired && core->output_lanes < MOST_OUTPUT_LANES;
    halve_input_lanes(core);
    // Rather than leave a row of weights short of a beat, pixel lanes become output lanes.
    const bool trades =
        !core->paired && core->pixel_lanes > 1 && core->output_lanes < core_beat_elements(core);
    if (trades) {
        core->pixel_lanes /= 2;
        core->activation_elements *= 2;
    }
    if (core->paired && core->dsp_products == 2) {
        core->requant_lanes *= 2;
        core->scaling_words /= 2;
        // The partial sums grow, at the scratchpad's cost.
        if (core->scratch_bytes > LEAST_SCRATCH_BYTES)
            core->scratch_bytes /= 2;
    }
    if (core->paired || trades)
        core->output_lanes *= 2;
    else
        core->weight_words *= 2;
    if (may_widen)
        core->output_lanes = max64(core->output_lanes, core_beat_elements(core));
    core->weight_words = min64(core->weight_words, most_weight_words(core));
    core->activation_elements = min64(2 * core->activation_elements, most_of(core, TILE_BASE));
    core->stream_elements = min64(2 * core->stream_elements, MOST_STREAM_ELEMENTS);
    core->partial_words = max64(core->partial_words, least_channel_words(core));
    core->scaling_words = max64(core->scaling_words, least_channel_words(core));
    if (most_taps(core) == 1)
        core->depthwise_taps = 1;
}

// A beat must hold a step's wide inputs, and the queues and the scaling a block's wide results.
static bool can_take_wide(const core_config *core) {
    const int halves = core_wide_lanes(core) < core->requant_lanes ? 2 : 1;
    return core->dsp_products == 2 && core_beat_elements(core) >= 2 * core->input_lanes &&
           core->stream_elements >= 16 * core->output_lanes &&
           core->scaling_words >= halves * least_channel_words(core);
}

core_config core_from_shape(const core_config *shape, int activation_bits, unsigned units) {
    core_config core = *shape;
    if (!core.descriptor_format)
        core.descriptor_format = NEWEST_FORMAT;
    fill_defaults(&core);
    if (activation_bits < core.activation_bits)
        narrow_to_8_bits(&core, shape->output_lanes == 0);
    core.paired = core.paired && core.dsp_products == 1 && core.activation_bits == 8 &&
                  core.output_lanes >= 2 * core.input_lanes;
    core.units |= units;
    const unsigned for_attention = UNIT_ROWS | UNIT_TRANSPOSE;
    if (core.descriptor_format < 2 || (core.activation_bits == 8 && !can_take_wide(&core)))
        core.units &= ~(for_attention | UNIT_WIDE);
    if (core.activation_bits == 16)
        core.units &= ~(unsigned)UNIT_WIDE;
    else if (core.units & for_attention)
        core.units |= UNIT_WIDE;
    if (column_places(&core).end > most_of(&core, TRANSFER_PLACE))
        core.units &= ~(unsigned)UNIT_TRANSPOSE;
    if (core.units & (UNIT_INDEX | UNIT_ROWS))
        core.units |= UNIT_EXTREMUM;
    if (core.units & (UNIT_EXTREMUM | UNIT_WIDE))
        core.units |= UNIT_VECTOR;
    if (core.activation_bits == 8)
        core.units &= ~(unsigned)UNIT_NARROW_WEIGHTS;
    return core;
}

static bool check_parameter(diag *log, const char *source, const core_config *core, int parameter,
                            int64_t least, int64_t most, const char *why) {
    const core_parameter *row = &core_parameters[parameter];
    const int value = core_value(core, parameter);
    return (value >= least && value <= most &&
            (row->any_number || value == 0 || is_power_of_two(value))) ||
           diag_error(log, "%s: %s is %d; it must be %sfrom %lld to %lld%s", source, row->name,
                      value, row->any_number ? "" : "a power of two ", (long long)least,
                      (long long)most, why);
}

// A rank's limits depend on the ranks before, so it is judged only once those are sound.
bool core_check(diag *log, const char *source, const core_config *core) {
    bool ok = true;
    for (int rank = 0; rank < RANKS; rank++) {
        if (!ok)
            return false;
        const int64_t beat = rank ? core_beat_elements(core) : 0;
#define PARAMETER(name, its_rank, fallback, least, most, why, ...)                                 \
    if ((its_rank) == rank)                                                                        \
        ok &= check_parameter(log, source, core, PARAMETER_##name, least, most, why);
#include "hw/core.def"
#undef PARAMETER
    }
    if (core->depthwise_taps > 3)
        return diag_error(log, "%s: depthwise_taps is %d; it must be from 1 to 3", source,
                          core->depthwise_taps);
    if (core->depthwise_taps > most_taps(core))
        return diag_error(
            log,
            "%s: depthwise_taps is %d, which needs input_lanes of at least %d, %s; "
            "raise input_lanes or use 1",
            source, core->depthwise_taps,
            core->dsp_products == 2 ? 2 * core->depthwise_taps : core_beat_elements(core),
            core->dsp_products == 2 ? "two for each tap" : "the elements of one beat of bus_bits");
    return ok;
}
