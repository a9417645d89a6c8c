#include "codegen/package/stream/header.h"

#include "codegen/package/names.h"
#include "codegen/package/stream/port.h"
#include "ir/partition/ends.h"
#include "runtime/kernels/dispatch.h"

#include <ctype.h>
#include <inttypes.h>

static const char *c_type(arena *pool, rt_type type) {
    if (rt_type_is_float(type))
        return type == RT_FLOAT64 ? "double" : "float";
    return type == RT_BOOL ? "uint8_t" : arena_format(pool, "%s_t", rt_type_name(type));
}

static void print_reals(text *out, const char *name, const double *values, int64_t count) {
    text_print(out, "    static const double %s[] = {", name);
    for (int64_t i = 0; i < count; i++)
        text_print(out, "%s%.17g", i == 0 ? "" : i % 4 ? ", " : ",\n        ", values[i]);
    text_print(out, "};\n");
}

static void print_quantize(text *out, const rt_graph *graph, const rt_node *node) {
    static const char *const roundings[] = {
        [RT_WHOLE_EVEN] = "rint(x)",           [RT_WHOLE_ODD] = "rint(x - 1) + 1",
        [RT_WHOLE_HALF_UP] = "floor(x + 0.5)", [RT_WHOLE_HALF_DOWN] = "ceil(x - 0.5)",
        [RT_WHOLE_FLOOR] = "floor(x)",         [RT_WHOLE_CEILING] = "ceil(x)"};
    const given_numbers numbers = numbers_of(graph, node);
    const int32_t lowered = unsigned_lowering(graph, node);
    text_line(out, "x = (float)(x / %.17g);", numbers.scale);
    text_line(out, "x = fmin(fmax(%s + %d, %d), %d);", roundings[node->attributes.function],
              numbers.zero_point + lowered, numbers.low + lowered, numbers.high + lowered);
}

static void print_thresholds(text *out, const rt_graph *graph, const rt_node *node) {
    const rt_tensor *thresholds = graph_tensor(graph, node->inputs[1]);
    text count = {.pool = out->pool};
    for (int64_t i = 0; i < rt_elements(thresholds); i++)
        text_print(&count, "%s(x >= %.17g)",
                   i == 0  ? ""
                   : i % 3 ? " + "
                           : " +\n            ",
                   (float)rt_get_real(thresholds, i));
    text_line(out, "x = (float)(%.17g * (%s) + %.17g);", node->attributes.alpha, count.bytes,
              node->attributes.beta);
}

// Each is rounded to float where the model's own arithmetic is.
static void print_conversion(text *out, const rt_graph *graph, const rt_node *node) {
    static const char signs[] = {
        [RT_BINARY_ADD] = '+', [RT_BINARY_SUB] = '-', [RT_BINARY_MUL] = '*', [RT_BINARY_DIV] = '/'};
    if (node->op == RT_OP_QUANTIZE) {
        print_quantize(out, graph, node);
    } else if (node->op == RT_OP_DEQUANTIZE) {
        const given_numbers numbers = numbers_of(graph, node);
        text_line(out, "x = (float)((x - %d) * %.17g);",
                  numbers.zero_point + unsigned_lowering(graph, node), numbers.scale);
    } else if (node->op == RT_OP_THRESHOLD) {
        print_thresholds(out, graph, node);
    } else if (node->op == RT_OP_UNARY) {
        text_line(out, "x = (float)(%.17g * x + %.17g);", node->attributes.alpha,
                  node->attributes.beta);
    } else if (node->op == RT_OP_BINARY) {
        const bool constant_first = graph_is_constant(graph, node->inputs[0]);
        const char *constant = arena_format(
            out->pool, "%.17g", rt_get_real(graph_tensor(graph, node->inputs[!constant_first]), 0));
        text_line(out, "x = (float)(%s %c %s);", constant_first ? constant : "x",
                  signs[node->attributes.function], constant_first ? "x" : constant);
    }
}

// The index in the tensor of the stream's element `e`.
static const char *index_text(arena *pool, const layer_transfer *order) {
    text index = {.pool = pool};
    int64_t inner = 1;
    text_print(&index, "%" PRId64, order->host_offset);
    for (int axis = order->device.rank - 1; axis >= 0; inner *= order->device.dims[axis--])
        text_print(&index, " + e / %" PRId64 " %% %" PRId64 " * %" PRId64, inner,
                   order->device.dims[axis], order->host_strides[axis]);
    return index.bytes;
}

static void print_packing(text *out, const rt_graph *graph, const stream_port *port,
                          const char *index) {
    const stream_wire *wire = port->wire;
    text_line(out, "double x = (double)values[%s];", index);
    for (int i = 0; i < port->conversion_count; i++)
        print_conversion(out, graph, port->conversions[i]);
    text_line(
        out, "x = isnan(x) ? 0 : rint((x - centres[e %% %" PRId64 "]) / scales[e %% %" PRId64 "]);",
        port->period, port->period);
    text_line(out, "x = fmin(fmax((x + %" PRId64 ") / %" PRId64 ", %" PRId64 "), %" PRId64 ");",
              port->zero_point - wire->base, wire->step, wire->least, wire->greatest);
    text_line(out, "for (int bit = 0; bit < %d; bit++, at++)", wire->bits);
    text_line(out, "    beats[at / 8] |= (uint8_t)(((uint32_t)(int32_t)x >> bit & 1) << at %% 8);");
}

static void print_unpacking(text *out, const rt_graph *graph, const stream_port *port,
                            const char *index) {
    const stream_wire *wire = port->wire;
    text_line(out, "int32_t field = 0;");
    text_line(out, "for (int bit = 0; bit < %d; bit++, at++)", wire->bits);
    text_line(out, "    field |= (int32_t)(beats[at / 8] >> at %% 8 & 1) << bit;");
    if (wire->is_signed)
        text_line(out, "field -= field >> %d << %d;", wire->bits - 1, wire->bits);
    text_line(out, "double x = (double)field * %" PRId64 " + %" PRId64 ";", wire->step,
              wire->base - port->zero_point);
    text_line(out, "x = (float)(centres[e %% %" PRId64 "] + scales[e %% %" PRId64 "] * x);",
              port->period, port->period);
    for (int i = 0; i < port->conversion_count; i++)
        print_conversion(out, graph, port->conversions[i]);
    text_line(out, "values[%s] = (%s)x;", index, c_type(out->pool, port->tensor->tensor.type));
}

static const char *capitals(arena *pool, const char *name) {
    char *copy = arena_format(pool, "%s", name);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return copy;
}

static void print_port(text *out, const package *contents, int index) {
    arena *pool = out->pool;
    const stream_port port = stream_port_of(pool, contents, index);
    const stream_wire *wire = port.wire;
    const int number = port.is_input ? index : index - contents->streams->input_count;
    const char *macro = capitals(pool, arena_format(pool, "%s_%s_%d", contents->name,
                                                    port.is_input ? "input" : "output", number));
    const char *type = c_type(pool, port.tensor->tensor.type);
    text_line(out, "\n// %s carries the tensor %s (%s, %s).", wire->signal,
              package_identifier(pool, port.tensor->name), rt_type_name(port.tensor->tensor.type),
              rt_shape_text(&port.tensor->tensor).text);
    if (!port.is_models_own)
        text_line(
            out,
            "// It is not the model's own %s: run the host's nodes %s. report.html lists them.",
            port.is_input ? "input" : "output", port.is_input ? "to make it" : "on it");
    text_line(out, "#define %s_VALUES %" PRId64, macro, rt_elements(&port.tensor->tensor));
    text_line(out, "#define %s_BEATS %" PRId64, macro, wire->beats);
    text_line(out, "#define %s_BEAT_BYTES %" PRId64, macro, stream_beat_bytes(wire));
    text_line(out, "#define %s_BYTES %" PRId64 "\n", macro, wire->beats * stream_beat_bytes(wire));
    text_line(out,
              port.is_input ? "static inline void %s_pack_%d(const %s *values, uint8_t *beats) {"
                            : "static inline void %s_unpack_%d(const uint8_t *beats, %s *values) {",
              contents->name, number, type);
    print_reals(out, "scales", port.scales, port.period);
    print_reals(out, "centres", port.centres, port.period);
    out->indent++;
    if (port.is_input)
        text_line(out, "memset(beats, 0, %s_BYTES);", macro);
    text_line(out, "for (int32_t e = 0; e < %" PRId64 "; e++) {", wire->beats * wire->lanes);
    out->indent++;
    text_line(out, "int32_t at = e / %" PRId64 " * %" PRId64 " + e %% %" PRId64 " * %d;",
              wire->lanes, 8 * stream_beat_bytes(wire), wire->lanes, wire->bits);
    (port.is_input ? print_packing : print_unpacking)(out, contents->graph, &port,
                                                      index_text(pool, &port.order));
    out->indent = 0;
    text_line(out, "    }\n}");
}

bool stream_header_write(staged_folder *out, const package *contents) {
    text file = {.pool = out->pool};
    const char *guard = capitals(out->pool, contents->name);
    text_line(
        &file,
        "// Packs tensors into the beats of this streaming core, and unpacks its results. Written "
        "by\n"
        "// onnx2rtl. Tensors are dense, in the model's own order. Beats follow one another in\n"
        "// memory, each with its lowest byte first, as a DMA engine takes them. Link with -lm.\n"
        "#ifndef %s_STREAMS_H\n#define %s_STREAMS_H\n\n"
        "#include <math.h>\n#include <stdint.h>\n#include <string.h>",
        guard, guard);
    for (int i = 0; i < contents->streams->input_count + contents->streams->output_count; i++)
        print_port(&file, contents, i);
    text_line(&file, "\n#endif");
    return staged_write(out, arena_format(out->pool, "driver/%s.h", contents->name), file.bytes,
                        file.length);
}
