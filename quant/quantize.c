#include "quant/quantize.h"

#include "base/spelling.h"
#include "quant/calibrate.h"
#include "quant/channels/equalize.h"
#include "quant/channels/freedom.h"
#include "quant/integers/scaling.h"
#include "quant/noise.h"
#include "quant/pools.h"
#include "quant/scales.h"
#include "quant/shared_tables.h"
#include "quant/shares.h"
#include "quant/wide_buffers.h"
#include "quant/widths.h"

#include <stdlib.h>
#include <string.h>

#define DEFAULT_PERCENTILE 99.99

const char *const calibration_method_names[] = {"default", "minmax", "percentile", "mse", NULL};

static calibration_rule fill_rule(calibration_rule rule, calibration_rule defaults) {
    return (calibration_rule){
        .method = rule.method != CALIBRATE_DEFAULT ? rule.method : defaults.method,
        .percentile = rule.percentile > 0 ? rule.percentile : defaults.percentile,
        .headroom = rule.headroom > 0 ? rule.headroom : defaults.headroom,
    };
}

static void start_facts(quantizer *q) {
    const layer_program *program = q->program;
    calibration_rule rule =
        fill_rule(q->request->options.rule,
                  (calibration_rule){q->bits == 8 ? CALIBRATE_LEAST_SQUARES : CALIBRATE_MIN_MAX,
                                     DEFAULT_PERCENTILE, 0});
    q->buffers = ARENA_NEW(q->scratch, buffer_facts, program->buffer_count);
    q->layers = ARENA_NEW(q->scratch, layer_facts, program->layer_count);
    q->port_ranges = ARENA_NEW(q->pool, interval,
                               q->request->graph->input_count + q->request->graph->output_count);
    q->reached = ARENA_NEW(q->scratch, bool, program->segment_count);
    for (int i = 0; i < program->buffer_count; i++)
        q->buffers[i] = (buffer_facts){.rule = rule, .forced = NO_VALUES, .seen = NO_VALUES};
    for (int i = 0; i < program->layer_count; i++) {
        q->layers[i].extent.peak = INFINITY;
        q->has_row_unit |= layer_normalizes(&program->layers[i]);
    }
    for (int s = 0; s < program->segment_count; s++) {
        const layer_segment *segment = &program->segments[s];
        for (int i = 0; i < segment->input_count; i++)
            q->buffers[segment->inputs[i].device.buffer].from_host = true;
        for (int i = 0; i < segment->output_count; i++)
            q->buffers[segment->outputs[i].device.buffer].to_host = true;
    }
}

// Long lists of names help nobody.
static const char *suggest(const quantizer *q, const char *name, const char **names, int count) {
    const char *advice = spelling_advice(q->scratch, name, names, count);
    return count > 0 && strlen(advice) < 400 ? advice : "the HTML report lists them";
}

static bool apply_tensor_override(quantizer *q, const tensor_override *override) {
    const layer_program *program = q->program;
    const char **names = ARENA_NEW(q->scratch, const char *, program->buffer_count);
    bool found = false;
    for (int i = 0; i < program->buffer_count; i++) {
        names[i] = program->buffers[i].name;
        if (strcmp(names[i], override->name) != 0)
            continue;
        found = true;
        q->buffers[i].rule = fill_rule(override->rule, q->buffers[i].rule);
        if (override->has_range)
            q->buffers[i].forced = (interval){override->low, override->high};
    }
    return found ||
           diag_error(q->log,
                      "the config file sets tensor '%s', which is not one that the "
                      "accelerator stores; %s",
                      override->name, suggest(q, override->name, names, program->buffer_count));
}

static bool layer_answers_to(const quantizer *q, const ir_layer *layer, const char *name) {
    for (int i = 0; i < layer->origin_count && q->request->model; i++)
        if (strcmp(q->request->model->origins[layer->origins[i]].name, name) == 0)
            return true;
    return strcmp(layer->name, name) == 0;
}

static bool apply_layer_override(quantizer *q, const layer_override *override) {
    const layer_program *program = q->program;
    const char **names = ARENA_NEW(q->scratch, const char *, program->layer_count);
    int count = 0;
    bool found = false;
    for (int i = 0; i < program->layer_count; i++) {
        if (!layer_has_weights(&program->layers[i]))
            continue;
        names[count++] = program->layers[i].name;
        if (layer_answers_to(q, &program->layers[i], override->name)) {
            q->layers[i].weight_bits = override->weight_bits;
            found = true;
        }
    }
    return found || diag_error(q->log,
                               "the config file sets the weights of '%s', which is not a layer "
                               "with weights on the accelerator; %s",
                               override->name, suggest(q, override->name, names, count));
}

static bool apply_options(quantizer *q) {
    const quantize_options *options = &q->request->options;
    bool ok = true;
    for (int i = 0; i < options->tensor_count; i++)
        ok &= apply_tensor_override(q, &options->tensors[i]);
    for (int i = 0; i < options->layer_count; i++)
        ok &= apply_layer_override(q, &options->layers[i]);
    for (int i = 0; i < q->program->layer_count && ok; i++)
        if (requested_weight_bits(q, i) > q->bits)
            return diag_error(q->log, "int16 weights need int16 activations; use precision int16, "
                                      "and ask for int8 weights where you want them");
    return ok;
}

static bool has_own_scale(const layer_buffer *buffer) {
    return buffer->constant || buffer->holds_indices || buffer->given_scale > 0;
}

// Sixteen bits can afford the worst case of a sum of quantized values, but not of a sum of such
// sums.
static bool needs_calibration(const quantizer *q) {
    const layer_program *program = q->program;
    bool all_given = true, may_bound = q->bits == 16 && !q->request->samples;
    for (int i = 0; i < program->buffer_count; i++)
        all_given &= has_own_scale(&program->buffers[i]);
    for (const layer_segment *segment = program->segments;
         segment < program->segments + program->segment_count; segment++)
        for (int i = 0; i < segment->input_count; i++)
            may_bound &= has_own_scale(&program->buffers[segment->inputs[i].device.buffer]);
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        may_bound &= has_own_scale(&program->buffers[layer->input.buffer]) ||
                     !(layer_has_weights(layer) || layer_has_matrix(layer) || layer->real.function);
    return !all_given && !may_bound;
}

// A model that takes roots or logarithms of its input gets a second try, with positive noise.
static bool measure_noise(quantizer *q, sample_source *noise) {
    diag_warning(q->log, "no calibration samples were given, so scales come from seeded noise and "
                         "accuracy is unknown; pass typical inputs with --calib");
    quantizer quiet = *q;
    quiet.log = &(diag){0};
    *noise = noise_samples(q->scratch, q->request->graph);
    q->sample_count = noise->count;
    if (measure_ranges(&quiet, noise))
        return true;
    *noise = positive_noise_samples(q->scratch, q->request->graph);
    return measure_ranges(q, noise);
}

static void list_unreached(const quantizer *q, quantize_result *result) {
    for (int s = 0; s < q->program->segment_count; s++) {
        const layer_segment *segment = &q->program->segments[s];
        if (q->reached[s] || segment->layer_count == 0)
            continue;
        const ir_layer *first = &q->program->layers[segment->first_layer];
        diag_warning(q->log,
                     "tensor '%s' is empty in every calibration sample, so no scales can be found "
                     "for the %d layers from %s on, and they will run on the host; to accelerate "
                     "them, give a sample that reaches them",
                     q->program->buffers[first->input.buffer].name, segment->layer_count,
                     describe_layer(q, first));
        for (const ir_layer *layer = first; layer < first + segment->layer_count; layer++)
            for (int i = 0; i < layer->origin_count; i++)
                *ARENA_PUSH(q->pool, result->unreached_origins, result->unreached_count) =
                    layer->origins[i];
    }
}

static bool calibrate(quantizer *q, quantize_result *result) {
    sample_source samples = {0};
    if (q->origin == SCALES_FROM_NOISE) {
        if (!measure_noise(q, &samples))
            return false;
    } else {
        samples = *q->request->samples;
        find_channels(q);
        if (q->bits == 8)
            find_pooled_buffers(q);
        if (!measure_ranges(q, &samples))
            return false;
        find_outlier(q, result);
        // Eight bits have no room to spare for what is rare.
        if (q->bits == 16 && !measure_rare_rows(q, &samples))
            return false;
    }
    list_unreached(q, result);
    if (result->unreached_count > 0)
        return true;
    share_tables(q);
    allow_for_whole_shares(q);
    choose_wide_buffers(q);
    if (q->origin == SCALES_FROM_SAMPLES)
        equalize(q);
    result->port_ranges = q->port_ranges;
    return measure_distributions(q, &samples);
}

static bool run_passes(quantizer *q, quantize_result *result) {
    start_facts(q);
    if (!apply_options(q) || !measure_constants(q) ||
        (q->origin != SCALES_FROM_MODEL && !calibrate(q, result)))
        return false;
    if (result->unreached_count > 0)
        return true;
    if (q->origin == SCALES_FROM_MODEL)
        choose_wide_buffers(q);
    assign_scales(q);
    bool ok = true;
    for (int i = 0; i < q->program->layer_count; i++)
        ok &= assign_layer_numbers(q, i);
    if (ok)
        record_true_widths(q);
    return ok;
}

bool quantize_program(arena *pool, diag *log, const quantize_request *request,
                      quantize_result *result) {
    arena scratch = {0};
    quantizer q = {
        .pool = pool,
        .scratch = &scratch,
        .log = log,
        .request = request,
        .program = request->program,
        .bits = request->options.activation_bits ? request->options.activation_bits : 16,
        .origin = request->samples ? SCALES_FROM_SAMPLES : SCALES_FROM_NOISE,
    };
    if (!needs_calibration(&q))
        q.origin = SCALES_FROM_MODEL;
    q.program->activation_bits = q.bits;
    *result = (quantize_result){.scales = q.origin};
    bool ok = run_passes(&q, result);
    arena_release(&scratch);
    return ok;
}
