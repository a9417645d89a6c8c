#include "compiler/verbs/range_watch.h"

#include <string.h>

#define SAME_PREPARATION                                                                           \
    "Prepare these samples as those of calibration were: pictures get the config file's "          \
    "'preprocessing', and arrays get none"

enum { FAINT_RATIO = 20 };

// A sample is out of range if it clips this share of a tensor, however many others do not.
static const double RUINED_SHARE = 0.2;

static double share_of(clip_count count) {
    return count.values ? (double)count.clipped / (double)count.values : 0;
}

// At 16 bits ranges have room to spare. At 8 bits they are chosen to clip a little.
static bool is_excessive(const layer_program *program, clip_count count) {
    if (program->activation_bits == 16)
        return share_of(count) > 0.005;
    return share_of(count) > 0.05 && count.clipped >= 8;
}

range_watch range_watch_start(arena *pool, const package *contents) {
    return (range_watch){.contents = contents, .total = clip_tally_start(pool, contents->program)};
}

void range_watch_add(range_watch *watch, int64_t sample, const clip_tally *clips) {
    const layer_program *program = watch->contents->program;
    for (int i = 0; i < program->layer_count; i++)
        clip_count_add(&watch->total.layers[i], clips->layers[i]);
    for (int i = 0; i < program->buffer_count; i++) {
        clip_count_add(&watch->total.inputs[i], clips->inputs[i]);
        double more = share_of(clips->inputs[i]) - share_of(watch->worst);
        if (is_excessive(program, clips->inputs[i]) &&
            (more > 0 || (more == 0 && sample < watch->worst_sample))) {
            watch->worst = clips->inputs[i];
            watch->worst_sample = sample;
            watch->worst_buffer = i;
        }
    }
}

static const char *describe_buffer(arena *pool, const package *contents, int buffer) {
    const char *name = contents->program->buffers[buffer].name;
    const rt_graph *graph = contents->graph;
    bool is_input = false;
    for (int i = 0; i < graph->input_count; i++)
        is_input |= strcmp(graph->values[graph->inputs[i]].name, name) == 0;
    return arena_format(pool, "%s '%s'", is_input ? "input" : "tensor", name);
}

// The first place is the cause, and the others mostly follow from it.
static const char *first_excess(arena *pool, const range_watch *watch, clip_count *count,
                                int *places) {
    const layer_program *program = watch->contents->program;
    const char *first = NULL;
    for (const layer_segment *segment = program->segments;
         segment < program->segments + program->segment_count; segment++) {
        for (int i = -segment->input_count; i < segment->layer_count; i++) {
            int buffer = i < 0 ? segment->inputs[i + segment->input_count].device.buffer : 0;
            int layer = segment->first_layer + i;
            clip_count here = i < 0 ? watch->total.inputs[buffer] : watch->total.layers[layer];
            if (!is_excessive(program, here) || (*places)++ > 0)
                continue;
            *count = here;
            first = i < 0 ? describe_buffer(pool, watch->contents, buffer)
                          : arena_format(pool, "the results of layer '%s'",
                                         program->layers[layer].name);
        }
    }
    return first;
}

void warn_of_clipping(arena *pool, diag *log, const range_watch *watch, const sample_set *samples) {
    const char *advice = watch->contents->calibrated
                             ? SAME_PREPARATION ". If they are typical, calibrate on their like"
                             : "The package was calibrated on noise; compile it with --calib";
    clip_count count = {0};
    int places = 0;
    const char *place = first_excess(pool, watch, &count, &places);
    if (place)
        diag_warning(log,
                     "%.3g%% of %s lay outside the calibrated range and were clipped%s, so "
                     "the outputs may be wrong. %s",
                     100 * share_of(count), place,
                     places > 1 ? arena_format(pool, ", the first of %d such tensors", places) : "",
                     advice);
    else if (share_of(watch->worst) > RUINED_SHARE)
        diag_warning(log,
                     "in %s, %.3g%% of %s lay outside the calibrated range and were clipped, "
                     "so its outputs may be wrong. %s",
                     samples_label(samples, pool, watch->worst_sample),
                     100 * share_of(watch->worst),
                     describe_buffer(pool, watch->contents, watch->worst_buffer), advice);
}

void warn_of_faint_inputs(diag *log, const package *contents, const sample_set *samples) {
    const rt_graph *graph = contents->graph;
    for (int i = 0; i < graph->input_count && i < contents->usual_peak_count; i++) {
        const rt_value *input = &graph->values[graph->inputs[i]];
        double peak = samples_peak(samples, i, 1), usual = contents->usual_peaks[i];
        // Wide integers are indices, and one small number among a few says nothing of their scale.
        bool measures =
            rt_type_is_float(input->tensor.type) || rt_type_bytes(input->tensor.type) < 4;
        if (measures && rt_elements(&input->tensor) * samples_count(samples) >= 4 && peak > 0 &&
            peak * FAINT_RATIO < usual)
            diag_warning(log,
                         "input '%s' uses only %.2g%% of its calibrated range: it reaches %.3g, "
                         "where calibration samples reached %.3g, so the outputs may be "
                         "wrong. " SAME_PREPARATION "%s",
                         input->name, 100 * peak / usual, peak, usual,
                         samples_hold_pictures(samples, i)
                             ? ". Pixels run from 0 to 255 with 'preprocessing: {divisor: 1}'"
                             : "");
    }
}
