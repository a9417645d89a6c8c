#include "ir/graph/print.h"

#include "base/numbers.h"
#include "ir/graph/model.h"

#include <inttypes.h>

enum { MOST_ELEMENTS_SHOWN = 8 };

typedef struct {
    text *out;
    const rt_graph *graph;
    int *labels; // by value; counted from 1 in order of appearance, so dead values leave no gaps
    int label_count;
} printer;

static void start_line(text *out) {
    text_print(out, "%*s", 4 * out->indent, "");
}

static void print_value(printer *print, int value) {
    if (value == RT_NO_VALUE) {
        text_print(print->out, "_");
        return;
    }
    if (!print->labels[value])
        print->labels[value] = ++print->label_count;
    text_print(print->out, "%%%d", print->labels[value] - 1);
}

static void print_values(printer *print, const int *values, int count) {
    for (int i = 0; i < count; i++) {
        text_print(print->out, "%s", i ? ", " : "");
        print_value(print, values[i]);
    }
}

static void print_type(text *out, const rt_tensor *tensor) {
    text_print(out, " : %s %s", rt_type_name(tensor->type), rt_shape_text(tensor).text);
}

static void print_leaf(printer *print, const char *kind, int value) {
    const rt_tensor *tensor = graph_tensor(print->graph, value);
    start_line(print->out);
    print_value(print, value);
    text_print(print->out, " = %s", kind);
    if (!tensor->data || rt_elements(tensor) > MOST_ELEMENTS_SHOWN) {
        text_print(print->out, " '%s'", print->graph->values[value].name);
    } else {
        text_print(print->out, " [");
        for (int64_t i = 0; i < rt_elements(tensor); i++)
            text_print(print->out, "%s%.9g", i ? " " : "", rt_get_real(tensor, i));
        text_print(print->out, "]");
    }
    print_type(print->out, tensor);
    text_print(print->out, "\n");
}

static void print_new_constants(printer *print, const int *values, int count) {
    for (int i = 0; i < count; i++)
        if (graph_is_constant(print->graph, values[i]) && !print->labels[values[i]])
            print_leaf(print, "constant", values[i]);
}

static void print_FLAG(text *out, const char *name, bool value) {
    if (value)
        text_print(out, " %s", name);
}

static void print_INTEGER(text *out, const char *name, int64_t value) {
    if (value)
        text_print(out, " %s=%" PRId64, name, value);
}

static void print_REAL(text *out, const char *name, double value) {
    if (value != 0)
        text_print(out, " %s=%g", name, value);
}

static void print_INTEGERS(text *out, const char *name, rt_integers list) {
    for (int i = 0; i < list.count; i++)
        text_print(out, "%s%s%s%" PRId64, i ? "," : " ", i ? "" : name, i ? "" : "=",
                   list.values[i]);
}

static void print_REALS(text *out, const char *name, rt_reals list) {
    for (int i = 0; i < list.count; i++)
        text_print(out, "%s%s%s%g", i ? "," : " ", i ? "" : name, i ? "" : "=", list.values[i]);
}

static void print_TEXT(text *out, const char *name, const char *value) {
    if (value)
        text_print(out, " %s=%s", name, value);
}

static void print_attributes(text *out, const rt_attributes *attributes) {
#define RT_ATTRIBUTE(number, kind, name) print_##kind(out, #name, attributes->name);
#include "runtime/graph/attributes.def"
#undef RT_ATTRIBUTE
}

static void print_node(printer *print, const rt_node *node) {
    text *out = print->out;
    rt_attributes attributes = node->attributes;
    const char *function = node->op == RT_OP_UNARY    ? rt_unary_name(attributes.function)
                           : node->op == RT_OP_BINARY ? rt_binary_name(attributes.function)
                                                      : NULL;
    if (function)
        attributes.function = 0;
    print_new_constants(print, node->inputs, node->input_count);
    start_line(out);
    print_values(print, node->outputs, node->output_count);
    text_print(out, " = %s(", function ? function : rt_op_name(node->op));
    print_values(print, node->inputs, node->input_count);
    text_print(out, ")");
    print_attributes(out, &attributes);
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i] != RT_NO_VALUE)
            print_type(out, graph_tensor(print->graph, node->outputs[i]));
    text_print(out, " # %s\n", node->name);
    out->indent++;
    for (int i = 0; i < COUNT_OF(node->bodies); i++)
        if (node->bodies[i])
            graph_print(out, node->bodies[i]);
    out->indent--;
}

void graph_print(text *out, const rt_graph *graph) {
    arena scratch = {0};
    printer print = {out, graph, ARENA_NEW(&scratch, int, graph->value_count), 0};
    for (int i = 0; i < graph->input_count; i++)
        print_leaf(&print, "input", graph->inputs[i]);
    for (int i = 0; i < graph->node_count; i++)
        print_node(&print, &graph->nodes[i]);
    print_new_constants(&print, graph->outputs, graph->output_count);
    start_line(out);
    text_print(out, "return ");
    print_values(&print, graph->outputs, graph->output_count);
    text_print(out, "\n");
    arena_release(&scratch);
}
