// Only identifiers made from the model's names reach the C text, never the names themselves.
#include "codegen/package/driver/api.h"

#include "base/numbers.h"
#include "codegen/package/names.h"
#include "runtime/driver/ports.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

typedef struct {
    int index;         // among the inputs, or the outputs
    const char *field; // in the struct
    const char *elements_macro;
    const rt_tensor *tensor;
    const char *type, *fixed_type; // in C; the second is NULL if there is no integer form
    const char *channel_type;      // likewise, for the form with a scale for each channel
    bool takes_frames;
} api_port;

typedef struct {
    text macros, input_fields, output_fields;                // the header
    text bind_inputs, bind_outputs, take_results, operators; // the source
    text example_buffers, example_inputs, example_outputs, example_results;
} api_parts;

static const char *c_type(rt_type type) {
    static const char *const names[] = {
        [RT_FLOAT32] = "float",   [RT_UINT8] = "uint8_t",   [RT_INT8] = "int8_t",
        [RT_UINT16] = "uint16_t", [RT_INT16] = "int16_t",   [RT_INT32] = "int32_t",
        [RT_INT64] = "int64_t",   [RT_BOOL] = "uint8_t",    [RT_FLOAT16] = "uint16_t",
        [RT_FLOAT64] = "double",  [RT_UINT32] = "uint32_t", [RT_UINT64] = "uint64_t",
    };
    return names[type];
}

static const char *recased(arena *pool, const char *name, int (*change)(int)) {
    char *copy = arena_format(pool, "%s", name);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)change(*letter);
    return copy;
}

static bool ends_with(const char *string, const char *ending) {
    size_t length = strlen(string), tail = strlen(ending);
    return length >= tail && strcmp(string + length - tail, ending) == 0;
}

// Keywords of C and C++, lower-case macros of common headers, and our own suffixes.
static bool is_free_word(arena *pool, const char *word) {
    static const char taken[] =
        " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class "
        "co_await co_return co_yield compl complex concept const const_cast consteval constexpr "
        "constinit continue decltype default delete do double dynamic_cast else enum errno "
        "explicit export extern false float for friend goto i386 if imaginary inline int linux "
        "long mips mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq "
        "private protected public register reinterpret_cast requires restrict return short signed "
        "sizeof static static_assert static_cast stderr stdin stdout struct switch template this "
        "thread_local throw true try typedef typeid typename typeof typeof_unqual union unix "
        "unsigned using virtual void volatile while xor xor_eq ";
    static const char *const suffixes[] = {"_fixed", "_frame", "_shape", "_rank", "_t"};
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        if (ends_with(word, suffixes[i]))
            return false;
    return !strstr(taken, arena_format(pool, " %s ", word));
}

static const char *field_name(arena *pool, const char *name, const char *side,
                              const api_port *earlier, int index) {
    const char *word = recased(pool, package_identifier(pool, name), tolower);
    if (!isalpha((unsigned char)word[0]) || strncmp(word, "rt_", 3) == 0 ||
        strncmp(word, "o2r_", 4) == 0)
        word = arena_format(pool, "%s%s%s", side, word[0] ? "_" : "", word);
    for (;;) {
        bool usable = is_free_word(pool, word);
        for (int i = 0; usable && i < index; i++)
            usable = strcmp(earlier[i].field, word) != 0;
        if (usable)
            return word;
        word = arena_format(pool, "%s_%d", word, index);
    }
}

static api_port *list_ports(arena *pool, const package *contents, const rt_image *image,
                            bool inputs) {
    const rt_graph *graph = contents->graph;
    const char *side = inputs ? "input" : "output";
    int count = inputs ? graph->input_count : graph->output_count;
    api_port *ports = ARENA_NEW(pool, api_port, count);
    for (int i = 0; i < count; i++) {
        int number = inputs ? i : graph->input_count + i;
        const rt_value *value = rt_port_value(graph, number);
        const char *field = field_name(pool, value->name, side, ports, i);
        ports[i] = (api_port){
            .index = i,
            .field = field,
            .elements_macro =
                recased(pool, arena_format(pool, "%s_%s_%s_elements", contents->name, side, field),
                        toupper),
            .tensor = &value->tensor,
            .type = c_type(value->tensor.type),
            .takes_frames = inputs && package_takes_frames(contents, i),
        };
        const char *integer = c_type(image->activation_bits == 8 ? RT_INT8 : RT_INT16);
        ports[i].fixed_type = rt_image_port_at(image, number).scale != 0 ? integer : NULL;
        ports[i].channel_type = rt_port_has_channel_form(image, graph, number) ? integer : NULL;
    }
    return ports;
}

static void add_buffer(api_parts *parts, const api_port *port, bool input) {
    text *fields = input ? &parts->input_fields : &parts->output_fields;
    text *binding = input ? &parts->bind_inputs : &parts->bind_outputs;
    const char *side = input ? "input" : "output", *constness = input ? "const " : "";
    int64_t elements = rt_elements(port->tensor);
    text_line(&parts->macros, "#define %s %" PRId64, port->elements_macro, elements);
    text_line(fields, "%s%s *%s; // %s, %s", constness, port->type, port->field,
              rt_type_name(port->tensor->type), rt_shape_text(port->tensor).text);
    text_line(binding, "ports[%d].values = %ss->%s;", port->index, side, port->field);
    if (port->fixed_type) {
        text_line(fields, "%s%s *%s_fixed;", constness, port->fixed_type, port->field);
        text_line(binding, "ports[%d].fixed = %ss->%s_fixed;", port->index, side, port->field);
    }
    text_line(&parts->example_buffers, "static %s %s_%s[%s];", port->type, side, port->field,
              elements ? port->elements_macro : "1");
    text_line(input ? &parts->example_inputs : &parts->example_outputs, "%ss.%s = %s_%s;", side,
              port->field, side, port->field);
}

static void add_input(api_parts *parts, const api_port *port) {
    add_buffer(parts, port, true);
    if (port->takes_frames) {
        text_line(&parts->input_fields, "const o2r_frame *%s_frame;", port->field);
        text_line(&parts->bind_inputs, "ports[%d].frame = inputs->%s_frame;", port->index,
                  port->field);
    }
    text_line(&parts->example_inputs,
              "if (argc > %d && !load(argv[%d], input_%s, sizeof *input_%s * %s))", port->index + 1,
              port->index + 1, port->field, port->field, port->elements_macro);
    text_line(&parts->example_inputs, "    return 1;");
}

static void add_run_time_output(api_parts *parts, const api_port *port) {
    const char *field = port->field;
    int rank = port->tensor->rank, index = port->index;
    text_line(&parts->output_fields, "const %s *%s; // %s, %s: set by the driver", port->type,
              field, rt_type_name(port->tensor->type), rt_shape_text(port->tensor).text);
    text_line(&parts->output_fields, "int64_t %s_shape[%d];", field, rank < 0 ? RT_MAX_RANK : rank);
    text_line(&parts->output_fields, "int32_t %s_rank;", field);
    text *out = &parts->take_results;
    text_line(out, "outputs->%s = ports[%d].result.data;", field, index);
    text_line(out, "outputs->%s_rank = ports[%d].result.rank;", field, index);
    text_line(out, "memcpy(outputs->%s_shape, ports[%d].result.dims, sizeof outputs->%s_shape);",
              field, index, field);
}

static void add_output(api_parts *parts, const api_port *port) {
    const char *field = port->field, *count = port->elements_macro;
    if (rt_shape_is_known(port->tensor)) {
        add_buffer(parts, port, false);
    } else {
        add_run_time_output(parts, port);
        count = arena_format(parts->macros.pool, "count(outputs.%s_shape, outputs.%s_rank)", field,
                             field);
    }
    text_line(&parts->example_results, "SHOW(\"%s\", outputs.%s, %s);", field, field, count);
}

// These come last, and give way to a port of the same name, so that no other field moves.
static void add_channel_forms(api_parts *parts, const api_port *ports, int count, bool input) {
    arena *pool = parts->macros.pool;
    for (const api_port *port = ports; port < ports + count; port++) {
        if (!port->channel_type)
            continue;
        const char *field = arena_format(pool, "%s_by_channel", port->field);
        for (int i = 0; i < count; i++)
            if (strcmp(ports[i].field, field) == 0)
                field = arena_format(pool, "%s_", field);
        text_line(input ? &parts->input_fields : &parts->output_fields, "%s%s *%s;",
                  input ? "const " : "", port->channel_type, field);
        text_line(input ? &parts->bind_inputs : &parts->bind_outputs, "by_channel[%d] = %s->%s;",
                  port->index, input ? "inputs" : "outputs", field);
    }
}

static void add_operators(text *out, const package *contents) {
    const name_list *functions = &contents->custom.functions;
    for (int i = 0; i < functions->count; i++)
        text_line(out, "o2r_operator %s;",
                  custom_symbol(out->pool, contents->name, functions->names[i]));
    text_line(out, "static const rt_custom_function o2r_functions[] = {");
    for (int i = 0; i < functions->count; i++)
        text_line(out, "    {\"%s\", %s},", functions->names[i],
                  custom_symbol(out->pool, contents->name, functions->names[i]));
    text_line(out, "    {NULL, NULL},\n};");
}

// Without its last newline, which the template has.
static const char *lines(const text *part) {
    return arena_format(part->pool, "%.*s", (int)max64((int64_t)part->length - 1, 0),
                        text_string(part));
}

static api_parts make_parts(arena *pool, const package *contents, const rt_image *image) {
    const rt_graph *graph = contents->graph;
    text top = {.pool = pool}, inner = {.pool = pool, .indent = 1};
    api_parts parts = {top, inner, inner, inner, inner, inner, top, top, inner, inner, inner};
    const api_port *inputs = list_ports(pool, contents, image, true);
    const api_port *outputs = list_ports(pool, contents, image, false);
    for (int i = 0; i < graph->input_count; i++)
        add_input(&parts, &inputs[i]);
    for (int i = 0; i < graph->output_count; i++)
        add_output(&parts, &outputs[i]);
    add_channel_forms(&parts, inputs, graph->input_count, true);
    add_channel_forms(&parts, outputs, graph->output_count, false);
    if (graph->input_count == 0)
        text_line(&parts.input_fields, "char none;");
    if (graph->output_count == 0)
        text_line(&parts.output_fields, "char none;");
    add_operators(&parts.operators, contents);
    return parts;
}

const template_field *driver_api_fields(arena *pool, const package *contents,
                                        const rt_image *image) {
    api_parts parts = make_parts(pool, contents, image);
    const rt_graph *graph = contents->graph;
    int64_t device_bytes = rt_device_bytes((int64_t)image->core.length, image->work_bytes);
    const template_field fields[] = {
        {"name", contents->name},
        {"NAME", recased(pool, contents->name, toupper)},
        {"version", ONNX2RTL_VERSION},
        {"calibrated", contents->calibrated ? "1" : "0"},
        {"calibration", contents->calibrated
                            ? "The scales were calibrated on samples."
                            : "WARNING: the scales were calibrated on noise, so the accuracy is "
                              "unknown. Compile with --calib."},
        {"host_bytes", arena_format(pool, "%" PRId64, image->host_bytes)},
        {"device_bytes", arena_format(pool, "%" PRId64, device_bytes)},
        {"interface", arena_format(pool, "0x%016" PRIx64, rt_image_interface(image, graph))},
        {"input_count", arena_format(pool, "%d", graph->input_count)},
        {"output_count", arena_format(pool, "%d", graph->output_count)},
        {"macros", lines(&parts.macros)},
        {"input_fields", lines(&parts.input_fields)},
        {"output_fields", lines(&parts.output_fields)},
        {"bind_inputs", lines(&parts.bind_inputs)},
        {"bind_outputs", lines(&parts.bind_outputs)},
        {"take_results", lines(&parts.take_results)},
        {"operators", lines(&parts.operators)},
        {"example_buffers", lines(&parts.example_buffers)},
        {"example_inputs", lines(&parts.example_inputs)},
        {"example_outputs", lines(&parts.example_outputs)},
        {"example_results", lines(&parts.example_results)},
        {0},
    };
    return arena_copy(pool, fields, COUNT_OF(fields), sizeof *fields);
}
