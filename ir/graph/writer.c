// runtime/graph/graph_file.h gives the format.
#include "ir/graph/writer.h"

#include "runtime/graph/graph_file.h"

#include <string.h>

typedef struct {
    text *out;
    size_t start; // of the file within `out`
} writer;

static void write_number(const writer *to, uint64_t value, size_t bytes) {
    unsigned char encoded[8];
    for (size_t i = 0; i < bytes; i++)
        encoded[i] = (unsigned char)(value >> 8 * i);
    text_append(to->out, encoded, bytes);
}

static void write_int(const writer *to, int value) {
    write_number(to, (uint32_t)value, 4);
}

static void align(const writer *to) {
    write_number(to, 0, (8 - (to->out->length - to->start) % 8) % 8);
}

static void write_text(const writer *to, const char *string) {
    write_int(to, (int)strlen(string));
    text_append(to->out, string, strlen(string) + 1);
}

static void write_shape(const writer *to, const rt_tensor *tensor) {
    write_int(to, (int)tensor->type);
    write_int(to, tensor->rank);
    for (int axis = 0; axis < tensor->rank; axis++)
        write_number(to, (uint64_t)tensor->dims[axis], 8);
}

static void write_value(const writer *to, const rt_value *value) {
    write_text(to, value->name);
    write_shape(to, &value->tensor);
    write_int(to, value->tensor.data != NULL);
    if (value->tensor.data) {
        align(to);
        text_append(to->out, value->tensor.data, (size_t)rt_bytes(&value->tensor));
    }
}

// Begins an attribute, unless it has its default.
static bool write_flag(const writer *to, int number, bool present) {
    if (present)
        write_int(to, number);
    return present;
}

static void write_scalar(const writer *to, int number, const void *field) {
    uint64_t bits = 0;
    memcpy(&bits, field, sizeof bits);
    if (write_flag(to, number, bits != 0))
        write_number(to, bits, 8);
}

static void write_list(const writer *to, int number, const void *values, int count) {
    if (write_flag(to, number, count != 0)) {
        write_int(to, count);
        align(to);
        text_append(to->out, values, (size_t)count * 8);
    }
}

static void write_optional_text(const writer *to, int number, const char *string) {
    if (string) {
        write_int(to, number);
        write_text(to, string);
    }
}

#define WRITE_FLAG(number, field) write_flag(to, number, field)
#define WRITE_INTEGER(number, field) write_scalar(to, number, &(field))
#define WRITE_REAL WRITE_INTEGER
#define WRITE_INTEGERS(number, field) write_list(to, number, (field).values, (field).count)
#define WRITE_REALS WRITE_INTEGERS
#define WRITE_TEXT(number, field) write_optional_text(to, number, field)

static void write_attributes(const writer *to, const rt_attributes *attributes) {
#define RT_ATTRIBUTE(number, kind, name) WRITE_##kind(number, attributes->name);
#include "runtime/graph/attributes.def"
#undef RT_ATTRIBUTE
    write_int(to, 0);
}

// `stored` maps each value to its number in the file plus one, or to 0 if it is left out.
static void write_values(const writer *to, const int *stored, const int *values, int count) {
    write_int(to, count);
    align(to);
    for (int i = 0; i < count; i++)
        write_int(to, values[i] == RT_NO_VALUE ? RT_NO_VALUE : stored[values[i]] - 1);
}

static void mark_values(int *stored, const int *values, int count) {
    for (int i = 0; i < count; i++)
        if (values[i] != RT_NO_VALUE)
            stored[values[i]] = 1;
}

static int number_values(const rt_graph *graph, int *stored) {
    mark_values(stored, graph->inputs, graph->input_count);
    mark_values(stored, graph->outputs, graph->output_count);
    for (int n = 0; n < graph->node_count; n++) {
        mark_values(stored, graph->nodes[n].inputs, graph->nodes[n].input_count);
        mark_values(stored, graph->nodes[n].outputs, graph->nodes[n].output_count);
    }
    int count = 0;
    for (int v = 0; v < graph->value_count; v++)
        if (stored[v])
            stored[v] = ++count;
    return count;
}

static void write_graph(const writer *to, const rt_graph *graph);

static void write_node(const writer *to, const int *stored, const rt_node *node) {
    write_int(to, (int)node->op);
    write_text(to, node->name);
    write_values(to, stored, node->inputs, node->input_count);
    write_values(to, stored, node->outputs, node->output_count);
    write_attributes(to, &node->attributes);
    int bodies = node->bodies[1] ? 2 : node->bodies[0] != NULL;
    write_int(to, bodies);
    for (int i = 0; i < bodies; i++)
        write_graph(to, node->bodies[i]);
    write_int(to, node->declared ? node->output_count : 0);
    for (int i = 0; node->declared && i < node->output_count; i++)
        write_shape(to, &node->declared[i]);
}

static void write_graph(const writer *to, const rt_graph *graph) {
    int *stored = ARENA_NEW(to->out->pool, int, graph->value_count);
    write_int(to, number_values(graph, stored));
    for (int v = 0; v < graph->value_count; v++)
        if (stored[v])
            write_value(to, &graph->values[v]);
    write_values(to, stored, graph->inputs, graph->input_count);
    write_values(to, stored, graph->outputs, graph->output_count);
    write_int(to, graph->node_count);
    for (int n = 0; n < graph->node_count; n++)
        write_node(to, stored, &graph->nodes[n]);
}

void graph_write(const rt_graph *graph, text *out) {
    writer to = {.out = out, .start = out->length};
    text_append(out, RT_GRAPH_MAGIC, strlen(RT_GRAPH_MAGIC));
    write_int(&to, RT_GRAPH_VERSION);
    write_graph(&to, graph);
}
