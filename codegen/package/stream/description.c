#include "codegen/package/stream/description.h"

#include "codegen/package/names.h"
#include "codegen/package/stream/port.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum { STREAMS_FORMAT = 1, MOST_LANES = 1 << 24, MOST_FIELD_BITS = 17, MOST_INTEGER = 1 << 17 };

#define WIRE_FIELDS "{s:s, s:I, s:I, s:i, s:b, s:I, s:I, s:I, s:I}"

static json_t *wire_json(const stream_wire *wire) {
    return json_pack(WIRE_FIELDS, "signal", wire->signal, "beats", (json_int_t)wire->beats, "lanes",
                     (json_int_t)wire->lanes, "bits", wire->bits, "signed", wire->is_signed,
                     "least", (json_int_t)wire->least, "greatest", (json_int_t)wire->greatest,
                     "integer_base", (json_int_t)wire->base, "integer_step",
                     (json_int_t)wire->step);
}

static json_t *integers_json(const int64_t *values, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_integer(values[i]));
    return list;
}

static json_t *port_json(arena *pool, const package *contents, int index) {
    const stream_port port = stream_port_of(pool, contents, index);
    const rt_tensor *tensor = &port.tensor->tensor;
    const layer_view *order = &port.order.device;
    json_t *object = wire_json(port.wire), *scales = json_array(), *offsets = json_array();
    double gain, offset;
    stream_port_line(contents->graph, &port, &gain, &offset);
    for (int64_t i = 0; i < port.period; i++) {
        const double first =
            port.centres[i] + port.scales[i] * (double)(port.wire->base - port.zero_point);
        json_array_append_new(scales, json_real(gain * port.scales[i] * (double)port.wire->step));
        json_array_append_new(offsets, json_real(offset + gain * first));
    }
    json_object_update_new(object,
                           json_pack("{s:I, s:o?, s:b, s:s, s:o, s:{s:I, s:o, s:o}, s:o, s:o}",
                                     "beat_bytes", (json_int_t)stream_beat_bytes(port.wire),
                                     "tensor", json_string(port.tensor->name), "meets_host_nodes",
                                     !port.is_models_own, "type", rt_type_name(tensor->type),
                                     "shape", integers_json(tensor->dims, tensor->rank), "order",
                                     "first", (json_int_t)port.order.host_offset, "counts",
                                     integers_json(order->dims, order->rank), "strides",
                                     integers_json(port.order.host_strides, order->rank), "scales",
                                     scales, "offsets", offsets));
    return object;
}

bool streams_write(staged_folder *out, const package *contents) {
    const stream_interface *streams = contents->streams;
    json_t *inputs = json_array(), *outputs = json_array(), *layers = json_array();
    json_t *area = json_object();
    for (int i = 0; i < streams->input_count + streams->output_count; i++)
        json_array_append_new(i < streams->input_count ? inputs : outputs,
                              port_json(out->pool, contents, i));
    for (int i = 0; i < streams->layer_count; i++)
        json_array_append_new(layers, wire_json(&streams->layers[i]));
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        json_object_set_new(area, resource_key(kind), json_real(streams->area.amount[kind]));
    json_t *document = json_pack(
        "{s:i, s:I, s:I, s:o, s:o, s:o, s:o}", "format", STREAMS_FORMAT, "estimated_latency_cycles",
        (json_int_t)streams->latency, "estimated_interval_cycles", (json_int_t)streams->interval,
        "estimated_resources", area, "inputs", inputs, "outputs", outputs, "layers", layers);
    char *dump = json_dumps(document, JSON_INDENT(2));
    const char *file = arena_format(out->pool, "%s\n", dump);
    free(dump);
    json_decref(document);
    return staged_write(out, PACKAGE_STREAMS, file, strlen(file));
}

// The signal's name goes into Verilog, so it must be an identifier and nothing more.
static bool read_wire(arena *pool, json_t *object, stream_wire *wire) {
    json_int_t beats, lanes, least, greatest, base, step;
    int is_signed;
    if (json_unpack(object, WIRE_FIELDS, "signal", &wire->signal, "beats", &beats, "lanes", &lanes,
                    "bits", &wire->bits, "signed", &is_signed, "least", &least, "greatest",
                    &greatest, "integer_base", &base, "integer_step", &step) != 0)
        return false;
    *wire = (stream_wire){arena_format(pool, "%s", wire->signal),
                          lanes,
                          beats,
                          wire->bits,
                          is_signed,
                          base,
                          step,
                          least,
                          greatest};
    return is_c_identifier(wire->signal) && lanes > 0 && lanes <= MOST_LANES && beats > 0 &&
           beats <= MOST_LANES && wire->bits > 0 && wire->bits <= MOST_FIELD_BITS && step > 0 &&
           step <= MOST_INTEGER && base >= -MOST_INTEGER && base <= MOST_INTEGER;
}

static bool read_wires(arena *pool, const json_t *list, stream_wire **wires, int *count) {
    bool ok = json_array_size(list) > 0;
    for (size_t i = 0; ok && i < json_array_size(list); i++)
        ok = read_wire(pool, json_array_get(list, i), ARENA_PUSH(pool, *wires, *count));
    return ok;
}

stream_interface *streams_read(arena *pool, diag *log, const char *package_folder) {
    const char *path = path_join(pool, package_folder, PACKAGE_STREAMS);
    stream_interface *streams = ARENA_NEW(pool, stream_interface, 1);
    json_t *document = json_load_file(path, 0, NULL);
    streams->latency = json_integer_value(json_object_get(document, "estimated_latency_cycles"));
    streams->interval = json_integer_value(json_object_get(document, "estimated_interval_cycles"));
    for (int kind = 0; kind < RESOURCE_COUNT; kind++)
        streams->area.amount[kind] = json_number_value(
            json_object_get(json_object_get(document, "estimated_resources"), resource_key(kind)));
    const bool ok = json_integer_value(json_object_get(document, "format")) == STREAMS_FORMAT &&
                    streams->latency > 0 && streams->latency <= INT32_MAX &&
                    streams->interval > 0 && streams->interval <= INT32_MAX &&
                    read_wires(pool, json_object_get(document, "inputs"), &streams->inputs,
                               &streams->input_count) &&
                    read_wires(pool, json_object_get(document, "outputs"), &streams->outputs,
                               &streams->output_count) &&
                    read_wires(pool, json_object_get(document, "layers"), &streams->layers,
                               &streams->layer_count);
    json_decref(document);
    if (!ok)
        diag_report(log, DIAG_ERROR,
                    "%s is missing, damaged or of a newer format; compile the model again, or copy "
                    "the whole package",
                    path);
    return ok ? streams : NULL;
}

static bool carries(const stream_wire *wire, const layer_view *view) {
    return wire->lanes * wire->beats == view_elements(view);
}

bool streams_fit_program(const stream_interface *streams, const layer_program *program) {
    const layer_segment *segment = program->segments;
    bool fits = program->segment_count == 1 && !segment->chunk_rows &&
                streams->input_count == segment->input_count &&
                streams->output_count == segment->output_count &&
                streams->layer_count == program->layer_count;
    for (int i = 0; fits && i < streams->input_count; i++)
        fits = carries(&streams->inputs[i], &segment->inputs[i].device);
    for (int i = 0; fits && i < streams->output_count; i++)
        fits = carries(&streams->outputs[i], &segment->outputs[i].device);
    for (int i = 0; fits && i < streams->layer_count; i++)
        fits = carries(&streams->layers[i], &program->layers[i].output);
    return fits;
}
