#include "report/package.h"

#include "codegen/backends.h"
#include "report/format/page.h"
#include "report/placement.h"
#include "report/state.h"

#include <math.h>
#include <string.h>

static void put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value ? value : json_null());
}

static void put_integer(json_t *object, const char *key, int64_t value) {
    put(object, key, json_integer(value));
}

// Two decimals are enough, and hide last-bit differences between machines' matrix products.
static json_t *decibels_json(double decibels) {
    return json_real(round(100 * decibels) / 100);
}

static json_t *dims_json(const int64_t *dims, int rank) {
    json_t *list = rank == RT_UNKNOWN ? json_null() : json_array();
    for (int axis = 0; axis < rank; axis++)
        json_array_append_new(list,
                              dims[axis] == RT_UNKNOWN ? json_null() : json_integer(dims[axis]));
    return list;
}

static json_t *port_json(arena *pool, const char *name, const rt_tensor *tensor) {
    return json_pack("{so ss so}", "name", json_name(pool, name), "type",
                     rt_type_name(tensor->type), "shape", dims_json(tensor->dims, tensor->rank));
}

static void put_ports(json_t *report, const compiled_model *job) {
    const rt_graph *graph = job->parts.host;
    json_t *inputs = json_array();
    json_t *outputs = json_array();
    for (int i = 0; i < graph->input_count; i++) {
        const rt_value *input = &graph->values[graph->inputs[i]];
        json_array_append_new(inputs, port_json(job->pool, input->name, &input->tensor));
    }
    for (int i = 0; i < graph->output_count; i++) {
        json_t *port = port_json(job->pool, job->model->output_names[i],
                                 graph_tensor(graph, graph->outputs[i]));
        const output_error *error = job->analysis ? &job->analysis->outputs[i] : NULL;
        bool known = error && error->compared;
        put(port, "sqnr_db", known ? decibels_json(error->sqnr_db) : NULL);
        put(port, "median_sqnr_db", known ? decibels_json(error->median_db) : NULL);
        put(port, "worst_sample_sqnr_db", known ? decibels_json(error->worst_sample_db) : NULL);
        put(port, "worst_channel_sqnr_db", known ? decibels_json(error->worst_channel_db) : NULL);
        json_array_append_new(outputs, port);
    }
    put(report, "inputs", inputs);
    put(report, "outputs", outputs);
}

static void put_states(json_t *report, const compiled_model *job) {
    kept_state *states;
    json_t *list = json_array();
    for (int i = 0, count = report_states(job->pool, &job->parts, &states); i < count; i++) {
        json_t *state = port_json(job->pool, states[i].input, states[i].shape);
        put(state, "output", json_name(job->pool, states[i].output));
        put(state, "kept_on", json_string(states[i].on_device ? "device" : "host"));
        json_array_append_new(list, state);
    }
    put(report, "states", list);
    put(report, "constants_kept_on_chip",
        json_string(report_kept_constants(&job->parts, &job->plan)));
}

static json_t *resources_json(const resources *amounts, bool zero_is_unknown) {
    json_t *object = json_object();
    for (int kind = 0; kind < RESOURCE_COUNT; kind++) {
        double amount = amounts->amount[kind];
        json_t *number =
            kind == RESOURCE_BLOCK_RAMS ? json_real(amount) : json_integer(llround(amount));
        if (zero_is_unknown && amount == 0)
            json_decref(number);
        else
            put(object, resource_key(kind), number);
    }
    return object;
}

static json_t *core_json(const core_config *core) {
    json_t *object = json_object();
    for (int i = 0; i < CORE_PARAMETER_COUNT; i++)
        put_integer(object, core_parameters[i].name, core_value(core, i));
    put(object, "paired", json_boolean(core->paired));
    json_t *units = json_array();
    for (int bit = 0; bit < UNIT_COUNT; bit++)
        if (core->units & 1U << bit)
            json_array_append_new(units, json_string(unit_names[bit]));
    put(object, "units", units);
    return object;
}

static void put_streams(json_t *report, arena *pool, const stream_interface *streams) {
    json_t *stages = json_array();
    for (const stage_summary *stage = streams->stages;
         stage < streams->stages + streams->stage_count; stage++)
        json_array_append_new(
            stages, json_pack("{so ss sI sI so}", "name", json_name(pool, stage->name), "folding",
                              stage->folding, "steps", (json_int_t)stage->steps, "buffered_bits",
                              (json_int_t)stage->buffered_bits, "estimated_resources",
                              resources_json(&stage->area, false)));
    put_integer(report, "work_bytes", 0);
    put_integer(report, "estimated_latency_cycles", streams->latency);
    put_integer(report, "estimated_interval_cycles", streams->interval);
    put(report, "stages", stages);
}

static void put_hardware(json_t *report, const compiled_model *job) {
    const core_estimate size = estimate_planned_core(&job->where, &job->core, &job->plan);
    put(report, "target", json_name(job->pool, job->where.name));
    put(report, "architecture", json_string(architecture_names[job->where.architecture]));
    put(report, "clock_mhz", json_real(job->where.clock_mhz));
    put(report, "precision", json_sprintf("int%d", job->core.activation_bits));
    put_integer(report, "multipliers", size.multipliers);
    put_integer(report, "onchip_bits", size.onchip_bits);
    put_integer(report, "dram_bytes", package_device_bytes(&job->plan));
    put_integer(report, "image_bytes", job->plan.image_bytes);
    put_integer(report, "work_bytes", job->plan.work_bytes);
    put_integer(report, "estimated_cycles", job->plan.estimated_cycles);
    put(report, "estimated_milliseconds", json_real(estimated_milliseconds(job)));
    put(report, "estimated_resources", resources_json(&size.used, false));
    put(report, "device_resources", resources_json(&job->where.device, true));
    put(report, "core", core_json(&job->core));
    if (job->plan.streams)
        put_streams(report, job->pool, job->plan.streams);
}

static void put_accuracy(json_t *report, const compiled_model *job) {
    static const char *const origins[] = {[SCALES_FROM_SAMPLES] = "samples",
                                          [SCALES_FROM_NOISE] = "noise",
                                          [SCALES_FROM_MODEL] = "model"};
    bool from_noise = job->scales == SCALES_FROM_NOISE;
    put(report, "calibrated", json_boolean(!from_noise));
    put(report, "scales_from", json_string(origins[job->scales]));
    put_integer(report, "calibration_samples", job->calibration_samples);
    put(report, "sqnr_db", job->analysis ? decibels_json(job->analysis->headline_db) : NULL);
    json_t *warnings = json_array();
    if (from_noise)
        json_array_append_new(warnings, json_string("Calibrated on noise, so accuracy is unknown. "
                                                    "Compile again with --calib."));
    for (int i = 0; i < job->warnings.count; i++)
        json_array_append_new(warnings, json_name(job->pool, job->warnings.names[i]));
    if (job->unreached_nodes)
        json_array_append_new(warnings,
                              json_string("Some tensors were empty in every calibration sample, so "
                                          "the layers that read them run on the host."));
    put(report, "warnings", warnings);
}

static void put_repairs(json_t *report, const compiled_model *job) {
    json_t *list = json_array();
    for (int i = 0; job->repairs && i < job->model->origin_count; i++) {
        const node_repair *repair = &job->repairs[i];
        const char *change = repair->on_host            ? "host"
                             : repair->wide_output > 0  ? "double_width"
                             : repair->has_fine_weights ? "int16_weights"
                                                        : NULL;
        if (change)
            json_array_append_new(list, json_pack("{so ss}", "node",
                                                  json_name(job->pool, job->model->origins[i].name),
                                                  "change", change));
    }
    put(report, "repairs", list);
    put(report, "repair_summary",
        job->repair_summary ? json_name(job->pool, job->repair_summary) : NULL);
}

static void put_layer_error(json_t *row, const compiled_model *job, int index) {
    const layer_error *error = &job->analysis->layers[index];
    put(row, "sqnr_db", decibels_json(error->sqnr_db));
    put(row, "own_sqnr_db", decibels_json(error->own_sqnr_db));
    put(row, "clipped_share", json_real(error->clipped_share));
    put(row, "error_cause", json_string(error_cause_name(error->cause)));
}

static json_t *layer_json(const compiled_model *job, int segment, int index) {
    const ir_layer *layer = &job->parts.program->layers[index];
    const planned_layer *planned = &job->plan.layers[index];
    json_t *nodes = json_array();
    for (int i = 0; i < layer->origin_count; i++)
        json_array_append_new(nodes, json_integer(layer->origins[i]));
    json_t *row = json_object();
    put(row, "name", json_name(job->pool, layer->name));
    put(row, "kind", json_string(layer_kind_name(layer->kind)));
    put_integer(row, "segment", segment);
    put(row, "nodes", nodes);
    put(row, "input_shape", dims_json(layer->input.dims, layer->input.rank));
    put(row, "output_shape", dims_json(layer->output.dims, layer->output.rank));
    put_integer(row, "output_buffer", layer->output.buffer);
    put(row, "weight_bits", layer->fixed.weights ? json_integer(layer->fixed.weight_bits) : NULL);
    const layer_segment *whole = &job->parts.program->segments[segment];
    put_integer(row, "macs",
                whole->rows_seen ? layer->macs / whole->chunk_rows * whole->rows_seen
                                 : layer->macs);
    put_integer(row, "estimated_cycles", planned->estimated_cycles * segment_starts(whole));
    put(row, "tiling", json_name(job->pool, planned->tiling ? planned->tiling : ""));
    if (job->analysis)
        put_layer_error(row, job, index);
    return row;
}

static json_t *layers_json(const compiled_model *job) {
    const layer_program *program = job->parts.program;
    json_t *layers = json_array();
    for (int segment = 0; segment < program->segment_count; segment++)
        for (int i = 0; i < program->segments[segment].layer_count; i++)
            json_array_append_new(
                layers, layer_json(job, segment, program->segments[segment].first_layer + i));
    return layers;
}

typedef struct {
    bool used;
    int first, last;
} lifetime;

static void touch(lifetime *lifetimes, const layer_view *view, int layer_index) {
    lifetime *span = &lifetimes[view->buffer];
    if (!span->used || layer_index < span->first)
        span->first = layer_index;
    if (!span->used || layer_index > span->last)
        span->last = layer_index;
    span->used = true;
}

// The layers from a buffer's first use to its last.
static lifetime *find_lifetimes(arena *pool, const layer_program *program) {
    lifetime *lifetimes = ARENA_NEW(pool, lifetime, program->buffer_count);
    for (int i = 0; i < program->layer_count; i++) {
        const ir_layer *layer = &program->layers[i];
        touch(lifetimes, &layer->input, i);
        touch(lifetimes, &layer->output, i);
        if (layer->side_op != SIDE_NONE)
            touch(lifetimes, &layer->side, i);
        if (layer->kind == LAYER_MATMUL)
            touch(lifetimes, &layer->matrix, i);
    }
    for (int i = 0; i < program->segment_count; i++) {
        const layer_segment *segment = &program->segments[i];
        for (int k = 0; k < segment->input_count; k++)
            touch(lifetimes, &segment->inputs[k].device, segment->first_layer);
        for (int k = 0; k < segment->output_count; k++)
            touch(lifetimes, &segment->outputs[k].device,
                  segment->first_layer + segment->layer_count - 1);
    }
    return lifetimes;
}

static json_t *buffers_json(const compiled_model *job) {
    const layer_program *program = job->parts.program;
    const lifetime *lifetimes = find_lifetimes(job->pool, program);
    json_t *buffers = json_array();
    for (int i = 0; i < program->buffer_count; i++) {
        const layer_buffer *buffer = &program->buffers[i];
        json_t *row = json_object();
        put(row, "name", json_name(job->pool, buffer->name));
        put(row, "scale", json_real(buffer->scale));
        put_integer(row, "zero_point", buffer->zero_point);
        put_integer(row, "scaled_channels", buffer->period);
        put(row, "area", json_string(buffer->constant ? "image" : "work"));
        put_integer(row, "offset_bytes", job->plan.buffer_offset_bytes[i]);
        const int bits = buffer->is_wide ? 16 : job->core.activation_bits;
        put_integer(row, "bytes", buffer->elements * bits / 8);
        put_integer(row, "bits", bits);
        put_integer(row, "scratch_bytes", job->plan.scratch_bytes ? job->plan.scratch_bytes[i] : 0);
        put(row, "first_layer", lifetimes[i].used ? json_integer(lifetimes[i].first) : NULL);
        put(row, "last_layer", lifetimes[i].used ? json_integer(lifetimes[i].last) : NULL);
        json_array_append_new(buffers, row);
    }
    return buffers;
}

bool report_write(const compiled_model *job, staged_folder *out) {
    placement_summary summary = placement_summarise(job->pool, job->model, &job->parts);
    json_t *report = json_pack("{si ss ss}", "format", REPORT_FORMAT, "compiler",
                               "onnx2rtl " ONNX2RTL_VERSION, "name", job->name);
    put_hardware(report, job);
    put_accuracy(report, job);
    put_repairs(report, job);
    put_ports(report, job);
    put_states(report, job);
    json_object_update_new(report, placement_json(job->pool, &summary));
    put_integer(report, "macs_at_one_row", job->parts.macs - job->parts.further_row_macs);
    put(report, "layers", layers_json(job));
    put(report, "buffers", buffers_json(job));
    const char *json = json_text(job->pool, json_incref(report));

    put(report, "graph", placement_graph_json(job->pool, &summary));
    json_t *document = json_pack("{s[o]}", "models", report);
    text page = {.pool = job->pool};
    page_print(&page, document);
    json_decref(document);
    return staged_write(out, "report.json", json, strlen(json)) &&
           staged_write(out, "report.html", page.bytes, page.length);
}
