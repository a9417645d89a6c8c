#include "report/evaluation.h"

#include "base/numbers.h"
#include "report/format/json.h"
#include "report/format/table.h"

#include <math.h>

static double share(int64_t part, int64_t whole) {
    return whole ? (double)part / (double)whole : 0;
}

// The largest share among the layers that write a graph output. Negative if the host computes it.
static double output_clipped_share(const evaluation *result, int output) {
    const rt_graph *graph = result->answers.graph;
    const layer_program *program = result->program;
    double most = -1;
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->op != RT_OP_SEGMENT)
            continue;
        const layer_segment *segment = &program->segments[node->attributes.index];
        for (int t = 0; t < segment->output_count; t++) {
            if (node->outputs[segment->outputs[t].port] != graph->outputs[output])
                continue;
            for (int i = segment->first_layer; i < segment->first_layer + segment->layer_count; i++)
                if (program->layers[i].output.buffer == segment->outputs[t].device.buffer)
                    most = fmax(most, result->errors.layers[i].clipped_share);
        }
    }
    return most;
}

// Detections may come in another order, so their values cannot be compared one by one.
static bool has_sqnr(const evaluation *result, int output) {
    return result->errors.outputs[output].compared > 0 &&
           result->answers.outputs[output].kind != OUTPUT_DETECTIONS;
}

// The buffers that the host writes, each once.
static int *input_buffers(const evaluation *result, int *count) {
    const layer_program *program = result->program;
    bool *listed = ARENA_NEW(result->pool, bool, program->buffer_count);
    int *buffers = ARENA_NEW(result->pool, int, program->buffer_count);
    *count = 0;
    for (int s = 0; s < program->segment_count; s++) {
        for (int i = 0; i < program->segments[s].input_count; i++) {
            int buffer = program->segments[s].inputs[i].device.buffer;
            if (!listed[buffer])
                buffers[(*count)++] = buffer;
            listed[buffer] = true;
        }
    }
    return buffers;
}

static const char *decibels_text(arena *pool, double decibels) {
    return decibels >= EXACT_DB ? "exact" : arena_format(pool, "%.1f dB", decibels);
}

static const char *clipped_text(arena *pool, double clipped) {
    if (clipped <= 0)
        return clipped < 0 ? "-" : "0";
    return clipped < 1e-5 ? "<0.001%" : arena_format(pool, "%.3f%%", 100 * clipped);
}

static void add_error_row(table *grid, const char *name, const char *kind,
                          const layer_error *error) {
    arena *pool = grid->pool;
    table_row(grid, printable(pool, name), kind, decibels_text(pool, error->sqnr_db),
              decibels_text(pool, error->own_sqnr_db), clipped_text(pool, error->clipped_share),
              error->own_sqnr_db >= EXACT_DB ? "" : error_cause_name(error->cause));
}

static void print_layers(text *out, const evaluation *result) {
    const layer_program *program = result->program;
    table grid = table_start(result->pool, "llrrrl");
    table_row(&grid, "layer", "kind", "SQNR", "on its own", "clipped", "main error");
    int count;
    const int *inputs = input_buffers(result, &count);
    for (int i = 0; i < count; i++)
        add_error_row(&grid, program->buffers[inputs[i]].name, "input",
                      &result->errors.inputs[inputs[i]]);
    for (int i = 0; i < program->layer_count && result->errors.has_layers; i++)
        add_error_row(&grid, program->layers[i].name, layer_kind_name(program->layers[i].kind),
                      &result->errors.layers[i]);
    table_print(out, &grid, STYLE_PLAIN);
    if (!result->errors.has_layers)
        text_line(out, "The layers have no figures: %s. Compile the model again to get them.",
                  result->why_no_layers);
    text_print(out, "\n");
}

static void print_advice(text *out, const evaluation *result) {
    arena *pool = result->pool;
    const layer_program *program = result->program;
    int count;
    const int *inputs = input_buffers(result, &count);
    for (int i = 0; i < count; i++)
        if (result->errors.inputs[inputs[i]].cause == CAUSE_CLIPPING)
            text_print(
                out,
                "%s of input '%s' is clipped: these samples exceed those of calibration. Check "
                "that both were prepared alike.\n\n",
                clipped_text(pool, result->errors.inputs[inputs[i]].clipped_share),
                printable(pool, program->buffers[inputs[i]].name));
    const int *worst = result->worst;
    count = result->worst_count;
    if (count == 0)
        return;
    text_print(out, "Layers that add the most error:\n");
    for (int i = 0; i < count; i++)
        text_print(out, "  %s (%s): %s\n", printable(pool, program->layers[worst[i]].name),
                   decibels_text(pool, result->errors.layers[worst[i]].own_sqnr_db),
                   printable(pool, result->advice[i]));
    text_print(out, "\n");
}

static const char *agreement_text(arena *pool, const output_agreement *output) {
    if (output->decisions == 0)
        return "";
    return arena_format(pool, "%.2f%% %s", 100 * share(output->agreed, output->decisions),
                        output->kind == OUTPUT_MASK ? "of pixels" : "top-1");
}

static void print_outputs(text *out, const evaluation *result) {
    arena *pool = result->pool;
    const agreement *answers = &result->answers;
    table grid = table_start(pool, "lrrl");
    table_row(&grid, "output", "SQNR", "clipped", "agreement");
    for (int i = 0; i < answers->graph->output_count; i++)
        table_row(
            &grid, printable(pool, result->output_names[i]),
            has_sqnr(result, i) ? decibels_text(pool, result->errors.outputs[i].sqnr_db) : "-",
            clipped_text(pool, result->errors.has_layers ? output_clipped_share(result, i) : -1),
            agreement_text(pool, &answers->outputs[i]));
    table_print(out, &grid, STYLE_PLAIN);
    text_print(out, "\n");

    const detection_agreement *boxes = &answers->detections;
    if (boxes->boxes != NO_OUTPUT)
        text_print(out, "Detections: %s in float, %s in integers, %s matched (%.2f%%)%s\n",
                   count_text(pool, boxes->real), count_text(pool, boxes->fixed),
                   count_text(pool, boxes->matched), 100 * detections_agreed(boxes),
                   boxes->matched ? arena_format(pool, ", with a mean overlap of %.3f",
                                                 boxes->overlap / (double)boxes->matched)
                                  : "");
    if (answers->labelled_output != NO_OUTPUT) {
        const output_agreement *output = &answers->outputs[answers->labelled_output];
        text_print(out, "Accuracy: %.2f%% in float, %.2f%% in integers (%+.2f points)\n",
                   100 * share(output->real_correct, output->labelled),
                   100 * share(output->fixed_correct, output->labelled),
                   100 * share(output->fixed_correct - output->real_correct, output->labelled));
    }
}

void evaluation_print(text *out, const evaluation *result) {
    if (result->program->layer_count > 0)
        print_layers(out, result);
    print_advice(out, result);
    print_outputs(out, result);
    const char *weakness = analysis_weakness(result->pool, &result->errors, result->output_names);
    text_print(out, "Signal to noise: %s, over %s%s%s\n",
               result->errors.has_headline ? decibels_text(result->pool, result->errors.headline_db)
                                           : "not measured",
               counted(result->pool, result->errors.samples, "sample"), weakness ? ", but " : "",
               weakness ? printable(result->pool, weakness) : "");
}

static void put_real(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, json_real(value));
}

static json_t *real_or_null(bool is_known, double value) {
    return is_known ? json_real(value) : json_null();
}

// `error` is NULL if it is not known.
static json_t *error_json(arena *pool, const char *name, const layer_error *error) {
    if (!error)
        return json_pack("{s:o, s:n, s:n, s:n, s:n}", "name", json_name(pool, name), "sqnr_db",
                         "own_sqnr_db", "clipped_share", "error_cause");
    json_t *row = json_pack("{s:o, s:f, s:f, s:f, s:s}", "name", json_name(pool, name), "sqnr_db",
                            error->sqnr_db, "own_sqnr_db", error->own_sqnr_db, "clipped_share",
                            error->clipped_share, "error_cause", error_cause_name(error->cause));
    put_real(row, "signal_energy", error->total.signal);
    put_real(row, "noise_energy", error->total.noise);
    put_real(row, "own_signal_energy", error->own.signal);
    put_real(row, "own_noise_energy", error->own.noise);
    return row;
}

static json_t *output_json(const evaluation *result, int index) {
    const output_agreement *output = &result->answers.outputs[index];
    json_t *row = json_pack("{s:o}", "name", json_name(result->pool, result->output_names[index]));
    double clipped = output_clipped_share(result, index);
    const output_error *error = &result->errors.outputs[index];
    if (has_sqnr(result, index)) {
        put_real(row, "sqnr_db", error->sqnr_db);
        put_real(row, "signal_energy", error->pooled.signal);
        put_real(row, "noise_energy", error->pooled.noise);
        put_real(row, "median_sqnr_db", error->median_db);
        put_real(row, "worst_sample_sqnr_db", error->worst_sample_db);
        put_real(row, "worst_channel_sqnr_db", error->worst_channel_db);
    }
    if (clipped >= 0)
        json_object_set_new(row, "clipped_share", real_or_null(result->errors.has_layers, clipped));
    if (output->decisions > 0)
        put_real(row, output->kind == OUTPUT_MASK ? "pixel_agreement" : "top1_agreement",
                 share(output->agreed, output->decisions));
    if (index == result->answers.labelled_output) {
        put_real(row, "float_accuracy", share(output->real_correct, output->labelled));
        put_real(row, "integer_accuracy", share(output->fixed_correct, output->labelled));
    }
    return row;
}

static json_t *detections_json(const detection_agreement *boxes) {
    if (boxes->boxes == NO_OUTPUT)
        return json_null();
    return json_pack("{s:I, s:I, s:I, s:f, s:f}", "float", (json_int_t)boxes->real, "integer",
                     (json_int_t)boxes->fixed, "matched", (json_int_t)boxes->matched, "agreement",
                     detections_agreed(boxes), "mean_overlap",
                     boxes->overlap / (double)max64(1, boxes->matched));
}

static json_t *worst_json(const evaluation *result) {
    const int *worst = result->worst;
    json_t *list = json_array();
    for (int i = 0; i < result->worst_count; i++) {
        json_array_append_new(
            list, json_pack("{s:i, s:o, s:o}", "layer", worst[i], "name",
                            json_name(result->pool, result->program->layers[worst[i]].name),
                            "advice", json_name(result->pool, result->advice[i])));
    }
    return list;
}

void evaluation_print_json(text *out, const evaluation *result) {
    arena *pool = result->pool;
    const layer_program *program = result->program;
    json_t *outputs = json_array();
    json_t *inputs = json_array();
    json_t *layers = json_array();
    for (int i = 0; i < result->answers.graph->output_count; i++)
        json_array_append_new(outputs, output_json(result, i));
    int count;
    const int *buffers = input_buffers(result, &count);
    for (int i = 0; i < count; i++)
        json_array_append_new(inputs, error_json(pool, program->buffers[buffers[i]].name,
                                                 &result->errors.inputs[buffers[i]]));
    for (int i = 0; i < program->layer_count; i++)
        json_array_append_new(
            layers, error_json(pool, program->layers[i].name,
                               result->errors.has_layers ? &result->errors.layers[i] : NULL));
    json_t *all = json_pack(
        "{s:I, s:o, s:o, s:o, s:o, s:o, s:o}", "samples", (json_int_t)result->errors.samples,
        "sqnr_db", real_or_null(result->errors.has_headline, result->errors.headline_db), "outputs",
        outputs, "detections", detections_json(&result->answers.detections), "worst_layers",
        worst_json(result), "inputs", inputs, "layers", layers);
    text_print(out, "%s", json_text(pool, all));
}
