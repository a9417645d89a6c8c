#include "quant/calibrate.h"

#include "base/numbers.h"
#include "ir/graph/host_context.h"
#include "ir/graph/state.h"
#include "ir/layers/evaluate/segment.h"
#include "ir/layers/views.h"
#include "quant/lookups.h"
#include "quant/moments.h"

typedef struct {
    quantizer *q;
    segment_buffers buffers;
    bool second_pass;
} calibration;

static bool record_run(interval *seen, const float *values, int64_t stride, int64_t count) {
    float low = INFINITY, high = -INFINITY, zero = 0;
    for (int64_t i = 0; i < count; i++) {
        float value = values[i * stride];
        zero += value * 0; // NaN for NaN and infinity
        low = value < low ? value : low;
        high = value > high ? value : high;
    }
    *seen = interval_join(*seen, (interval){low, high});
    return zero == 0;
}

static void record_channels(const buffer_facts *facts, const view_run *run, const float *values) {
    int64_t slot = run->offset % facts->period, step = run->stride % facts->period;
    for (int64_t i = 0; i < run->count; i++) {
        facts->channels[slot] = interval_with(facts->channels[slot], values[i * run->stride]);
        slot += slot + step < facts->period ? step : step - facts->period;
    }
}

// False if a value is not finite.
static bool record_range(buffer_facts *facts, const layer_view *view, const float *data) {
    bool finite = true;
    for (view_run run = view_first_run(view); run.count; view_next_run(&run)) {
        const float *values = data + run.offset;
        finite &= record_run(&facts->in_sample, values, run.stride, run.count);
        if (facts->period)
            record_channels(facts, &run, values);
        for (int64_t i = 0; i < run.count && facts->whole_numbers; i++)
            facts->whole_numbers = values[i * run.stride] == floorf(values[i * run.stride]);
    }
    return finite;
}

// Zero is always stored exactly, so it has no say in the choice of a range.
static void record_histogram(buffer_facts *facts, const layer_buffer *buffer,
                             const layer_view *view, const float *data) {
    const interval whole = facts->seen;
    const double bins_per_unit = HISTOGRAM_BINS / interval_span(whole);
    const rt_channel *channels = buffer->channels ? buffer->channels : &(rt_channel){1, 0};
    const int64_t period = max64(buffer->period, 1);
    for (view_run run = view_first_run(view); run.count; view_next_run(&run)) {
        int64_t slot = run.offset % period, step = run.stride % period;
        for (int64_t i = 0; i < run.count; i++) {
            double value =
                (data[run.offset + i * run.stride] - channels[slot].centre) * channels[slot].boost;
            int64_t bin = (int64_t)((value - whole.low) * bins_per_unit);
            facts->histogram[clamp64(bin, 0, HISTOGRAM_BINS - 1)] += value != 0;
            slot += slot + step < period ? step : step - period;
        }
    }
}

static void record_magnitudes(buffer_facts *facts, const layer_view *view, const float *data) {
    for (view_run run = view_first_run(view); run.count; view_next_run(&run))
        for (int64_t i = 0; i < run.count; i++) {
            const float value = data[run.offset + i * run.stride];
            facts->total_magnitude += fabsf(value);
            facts->nonzero_count += value != 0;
        }
}

static bool record_as(const calibration *run, int buffer, const layer_view *view) {
    buffer_facts *facts = &run->q->buffers[buffer];
    const float *data = run->buffers.real[view->buffer];
    if (!run->second_pass && run->q->request->narrow_noise > 0)
        record_magnitudes(facts, view, data);
    if (!run->second_pass)
        return record_range(facts, view, data);
    if (facts->histogram)
        record_histogram(facts, &run->q->program->buffers[buffer], view, data);
    return true;
}

static bool record(const calibration *run, const layer_view *view) {
    return run->q->buffers[view->buffer].pooled_by || record_as(run, view->buffer, view);
}

static void record_port(interval *range, const rt_tensor *tensor) {
    interval seen = NO_VALUES;
    if (tensor->type == RT_FLOAT32 && record_run(&seen, tensor->data, 1, rt_elements(tensor)))
        *range = interval_join(*range, seen);
}

static bool run_layer(const calibration *run, int index, rt_error *error) {
    const ir_layer *layer = &run->q->program->layers[index];
    layer_facts *facts = &run->q->layers[index];
    segment_begin_layer(&run->buffers, index);
    layer_extent extent = evaluate_real_layer(layer, run->buffers.real);
    if (!isfinite(extent.peak) || !record(run, &layer->output))
        return rt_fail(error, RT_ERROR_VALUE,
                       "%s gives NaN or infinity, which integers cannot hold; check its weights "
                       "and the samples, or pin it to the host",
                       describe_layer(run->q, layer));
    if (run->q->buffers[layer->input.buffer].pooled_by)
        record_as(run, layer->input.buffer, &layer->output);
    facts->extent.peak = fmax(facts->extent.peak, extent.peak);
    facts->extent.clamped = interval_join(facts->extent.clamped, extent.clamped);
    if (facts->moments)
        moments_add(facts->moments, run->buffers.real[layer->input.buffer]);
    segment_end_layer(&run->buffers, index);
    return true;
}

static bool run_chunk(const calibration *run, const layer_segment *segment, rt_error *error) {
    for (int i = 0; i < segment->input_count; i++) {
        const layer_view *view = &segment->inputs[i].device;
        if (!record(run, view))
            return rt_fail(error, RT_ERROR_VALUE,
                           "tensor '%s' holds NaN or infinity, which integers cannot hold; check "
                           "the samples, or pin the nodes that read it to the host",
                           run->q->program->buffers[view->buffer].name);
    }
    for (int i = 0; i < segment->layer_count; i++)
        if (!run_layer(run, segment->first_layer + i, error))
            return false;
    return true;
}

static bool run_segment(void *state, const rt_call *call) {
    const calibration *run = state;
    const layer_segment *segment = segment_of(run->q->program, call);
    int64_t index = call->node->attributes.index;
    if (segment->chunk_rows)
        run->q->program->segments[index].rows_seen =
            max64(segment->rows_seen, call->inputs[0]->dims[0]);
    for (int64_t chunk = 0; chunk < segment_chunks(segment, call); chunk++) {
        run->q->reached[index] = true;
        segment_load(&run->buffers, call, chunk);
        if (!run_chunk(run, segment, call->error)) {
            segment_abandon(&run->buffers, segment);
            return false;
        }
        segment_store(&run->buffers, call, chunk);
    }
    return true;
}

static double magnitude_or_zero(interval range) {
    return interval_is_empty(range) ? 0 : interval_magnitude(range);
}

static void close_sample(buffer_facts *facts, int64_t sample) {
    interval latest = facts->in_sample;
    double magnitude = magnitude_or_zero(latest), widest = magnitude_or_zero(facts->seen);
    facts->second_widest = fmax(facts->second_widest, fmin(magnitude, widest));
    facts->widest_sample = magnitude > widest ? sample : facts->widest_sample;
    facts->runners_up =
        interval_join(facts->runners_up, (interval){fmax(facts->seen.low, latest.low),
                                                    fmin(facts->seen.high, latest.high)});
    facts->seen = interval_join(facts->seen, latest);
    facts->in_sample = NO_VALUES;
}

static bool run_samples(quantizer *q, const rt_graph *graph, const sample_source *samples,
                        bool second_pass) {
    const quantize_request *request = q->request;
    network net = {graph, q->program, request->custom, request->custom_state};
    calibration run = {q, segment_buffers_real(q->scratch, q->program), second_pass};
    rt_tensor *outputs = ARENA_NEW(q->scratch, rt_tensor, net.graph->output_count);
    const rt_state state = graph_new_state(q->scratch, net.graph);
    for (int64_t index = 0; index < samples->count; index++) {
        const rt_tensor *inputs = samples->read(samples->state, index);
        if (!inputs)
            return false;
        rt_context context = host_context_exact();
        context.state = state;
        if (network_run(&context, &net, run_segment, &run, inputs, outputs) != RT_OK)
            return network_report_failure(q->log, &context,
                                          samples->label(samples->state, q->scratch, index));
        for (int i = 0; i < net.graph->input_count && !second_pass; i++)
            record_port(&q->port_ranges[i], &inputs[i]);
        for (int i = 0; i < net.graph->output_count && !second_pass; i++)
            record_port(&q->port_ranges[net.graph->input_count + i], &outputs[i]);
        network_release_outputs(&context, &net, outputs);
        for (int i = 0; i < q->program->buffer_count && !second_pass; i++)
            close_sample(&q->buffers[i], index);
    }
    return true;
}

static void clear_facts(quantizer *q) {
    for (int i = 0; i < q->program->buffer_count; i++) {
        buffer_facts *facts = &q->buffers[i];
        facts->in_sample = facts->runners_up = NO_VALUES;
        facts->whole_numbers = facts->from_host;
        if (!q->program->buffers[i].constant) {
            facts->seen = NO_VALUES;
            facts->total_magnitude = 0;
            facts->nonzero_count = 0;
        }
        facts->channels = ARENA_NEW(q->scratch, interval, facts->period);
        for (int64_t c = 0; c < facts->period; c++)
            facts->channels[c] = NO_VALUES;
    }
    for (int i = 0; i < q->program->layer_count; i++)
        q->layers[i].extent = (layer_extent){.clamped = NO_VALUES};
    for (int i = 0; i < q->request->graph->input_count + q->request->graph->output_count; i++)
        q->port_ranges[i] = NO_VALUES;
}

bool measure_constants(quantizer *q) {
    for (int i = 0; i < q->program->buffer_count; i++) {
        const layer_buffer *buffer = &q->program->buffers[i];
        if (!buffer->constant)
            continue;
        q->buffers[i].seen = (interval){0, 0};
        record_magnitudes(&q->buffers[i],
                          &(layer_view){.rank = 1, .dims = {buffer->elements}, .strides = {1}},
                          buffer->constant);
        if (!record_run(&q->buffers[i].seen, buffer->constant, 1, buffer->elements))
            return diag_error(q->log,
                              "constant '%s' holds NaN or infinity, which integers cannot hold; "
                              "pin the nodes that read it to the host",
                              buffer->name);
    }
    return true;
}

bool measure_ranges(quantizer *q, const sample_source *samples) {
    clear_facts(q);
    q->sample_count = samples->count;
    return run_samples(q, q->request->graph, samples, false);
}

bool measure_rare_rows(quantizer *q, const sample_source *samples) {
    const rare_row_probe probe = probe_rare_rows(q->scratch, q->request->graph, samples);
    quantizer quiet = *q;
    quiet.log = &(diag){0};
    // A row on which the model fails is one that its users never choose.
    return run_samples(&quiet, probe.graph, &probe.samples, false) || measure_ranges(q, samples);
}

// How many times as large as any other sample one is in a buffer, if that is too much for chance.
static double outlier_ratio(const quantizer *q, int buffer) {
    enum { LEAST_RATIO = 16, LEAST_VALUES = 32 };
    const buffer_facts *facts = &q->buffers[buffer];
    double ratio =
        facts->second_widest > 0 ? magnitude_or_zero(facts->seen) / facts->second_widest : 0;
    bool enough = q->program->buffers[buffer].elements * q->sample_count >= LEAST_VALUES;
    return enough && ratio >= LEAST_RATIO ? ratio : 0;
}

// It must stand out in the first tensor that the core gets, or in most of them.
void find_outlier(const quantizer *q, quantize_result *result) {
    const layer_program *program = q->program;
    int first = 0, count = 0;
    while (first < program->buffer_count && outlier_ratio(q, first) == 0)
        first++;
    for (int i = first; i < program->buffer_count; i++)
        count += outlier_ratio(q, i) > 0 &&
                 q->buffers[i].widest_sample == q->buffers[first].widest_sample;
    if (count == 0 || (!q->buffers[first].from_host && 2 * count < program->buffer_count))
        return;
    result->outlier = q->buffers[first].widest_sample;
    result->outlier_ratio = outlier_ratio(q, first);
    result->outlier_tensor = program->buffers[first].name;
}

bool measure_distributions(quantizer *q, const sample_source *samples) {
    bool wanted = false;
    for (int i = 0; i < q->program->buffer_count; i++) {
        const layer_buffer *buffer = &q->program->buffers[i];
        buffer_facts *facts = &q->buffers[i];
        if (buffer->channels)
            facts->seen = interval_with(facts->seen, 0);
        if (facts->rule.method != CALIBRATE_MIN_MAX && !buffer->constant &&
            interval_span(facts->seen) > 0) {
            facts->histogram = ARENA_NEW(q->scratch, int64_t, HISTOGRAM_BINS);
            wanted = true;
        }
    }
    // Noise says nothing of real inputs, and 16-bit weights leave no error worth mending.
    for (int i = 0; i < q->program->layer_count && q->origin == SCALES_FROM_SAMPLES; i++) {
        const ir_layer *layer = &q->program->layers[i];
        if (layer_has_weights(layer) && requested_weight_bits(q, i) == 8) {
            q->layers[i].moments = moments_start(q->scratch, q->program, layer, samples->count);
            wanted = true;
        }
    }
    return !wanted || run_samples(q, q->request->graph, samples, true);
}
