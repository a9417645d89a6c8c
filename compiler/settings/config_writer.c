// Writes the settings that decided a package's lowering, as a config file.
#include "base/yaml.h"
#include "compiler/settings/config_schema.h"
#include "compiler/settings/settings.h"
#include "samples/npy.h"

#include <string.h>

// A key may be longer only after a question mark.
enum { LONGEST_PLAIN_KEY = 1000 };

static void print_entry(text *out, const char *name, const char *value) {
    const char *key = yaml_quoted(out->pool, name);
    text_line(out, strlen(key) > LONGEST_PLAIN_KEY ? "  ? %s\n  : %s" : "  %s: %s", key, value);
}

static void print_names(text *out, const char *key, const char *const *names, int count) {
    if (count)
        text_line(out, "%s:", key);
    for (int i = 0; i < count; i++)
        text_line(out, "  - %s", yaml_quoted(out->pool, names[i]));
}

static void print_shapes(text *out, const rt_graph *graph) {
    text_line(out, "shapes:");
    for (int i = 0; i < graph->input_count; i++) {
        const rt_value *input = &graph->values[graph->inputs[i]];
        // An input whose name YAML cannot hold takes its shape from the samples.
        if (strcmp(yaml_quoted(out->pool, input->name), "\"\"") != 0)
            print_entry(out, input->name, rt_shape_text(&input->tensor).text);
    }
    for (int i = 0; i < graph->node_count && graph->nodes[i].op == RT_OP_STATE_READ; i++)
        print_entry(out, graph->nodes[i].name, rt_shape_text(graph->nodes[i].declared).text);
}

static void print_states(text *out, const frontend_options *import) {
    if (import->state_count)
        text_line(out, "state:");
    for (int i = 0; i < import->state_count; i++)
        print_entry(out, import->states[i].input, yaml_quoted(out->pool, import->states[i].output));
}

static bool write_constants(staged_folder *folder, text *out, const frontend_options *import) {
    if (import->constant_count)
        text_line(out, "constants:");
    for (int i = 0; i < import->constant_count; i++) {
        const rt_tensor *tensor = &import->constants[i].tensor;
        const char *name = arena_format(out->pool, "constants/%d.npy", i);
        text file = {.pool = out->pool};
        npy_print_header(&file, tensor->type, tensor->dims, tensor->rank);
        text_append(&file, tensor->data, (size_t)rt_bytes(tensor));
        if (!staged_write(folder, name, file.bytes, file.length))
            return false;
        print_entry(out, import->constants[i].name, name);
    }
    return true;
}

static void print_operator(text *out, const custom_operator *custom) {
    text_line(out, "  - op: %s", yaml_quoted(out->pool, custom->op));
    if (custom->node)
        text_line(out, "    node: %s", yaml_quoted(out->pool, custom->node));
    text_line(out, "    function: %s", yaml_quoted(out->pool, custom->function));
    text_line(out, "    outputs:");
    for (int i = 0; i < custom->output_count; i++) {
        const rt_tensor *output = &custom->outputs[i];
        text_line(out, "      - shape: %s",
                  output->rank == RT_UNKNOWN ? "null"
                                             : yaml_quoted(out->pool, rt_shape_text(output).text));
        text_line(out, "        type: %s", output->type ? rt_type_name(output->type) : "null");
    }
}

bool settings_write(staged_folder *folder, const settings *used, const ir_model *model) {
    const frontend_options *import = &used->import;
    text out = {.pool = folder->pool};
    text_line(&out, "# How the model was cut and placed; 'onnx2rtl eval' reads this.");
    text_line(&out, "version: %d", CONFIG_VERSION);
    text_line(&out, "core: .");
    print_shapes(&out, model->graph);
    print_states(&out, import);
    print_names(&out, "inputs", import->inputs, import->input_count);
    print_names(&out, "outputs", import->outputs, import->output_count);
    print_names(&out, "host", used->host_nodes.names, used->host_nodes.count);
    if (import->custom_count)
        text_line(&out, "custom_operators:");
    for (int i = 0; i < import->custom_count; i++)
        print_operator(&out, &import->custom[i]);
    return write_constants(folder, &out, import) &&
           staged_write(folder, PACKAGE_SETTINGS, out.bytes, out.length);
}
