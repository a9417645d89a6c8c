// The file is read twice by the same code: once to measure, with nowhere to put things, then to
// build.
#include "runtime/graph/graph_file.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(int) == 4,
               "lists and constants are used where they lie");

typedef struct {
    const unsigned char *bytes;
    size_t length, position;
    unsigned char *memory; // NULL while measuring
    uint64_t memory_bytes;
    const char *fault; // the first; every read after it gives zeros
    size_t fault_position;
} reader;

static bool require(reader *in, bool condition, const char *fault) {
    if (!condition && !in->fault) {
        in->fault = fault;
        in->fault_position = in->position;
    }
    return !in->fault;
}

static const void *take(reader *in, uint64_t bytes) {
    if (!require(in, bytes <= in->length - in->position, "it ends early"))
        return NULL;
    in->position += (size_t)bytes;
    return in->bytes + in->position - bytes;
}

static const void *take_aligned(reader *in, uint64_t bytes) {
    take(in, (8 - in->position % 8) % 8);
    return take(in, bytes);
}

static void read_into(reader *in, void *value, size_t bytes) {
    const void *source = take(in, bytes);
    if (source)
        memcpy(value, source, bytes);
}

static int32_t read_int(reader *in) {
    int32_t value = 0;
    read_into(in, &value, sizeof value);
    return value;
}

// Each item takes at least a byte, which bounds the memory that a damaged count can ask for.
static int read_count(reader *in) {
    int32_t count = read_int(in);
    return require(in, count >= 0 && (size_t)count <= in->length - in->position,
                   "a count is too large")
               ? count
               : 0;
}

static void *reserve(reader *in, int count, size_t item_bytes) {
    void *room = in->memory ? in->memory + in->memory_bytes : NULL;
    in->memory_bytes += ((uint64_t)count * item_bytes + 7) / 8 * 8;
    return room;
}

static const char *read_text(reader *in) {
    int length = read_count(in);
    const char *text = take(in, (uint64_t)length + 1);
    return require(in, text && text[length] == '\0', "a name is not terminated") ? text : "";
}

static const void *read_list(reader *in, int *count, size_t item_bytes) {
    *count = read_count(in);
    const void *items = take_aligned(in, (uint64_t)*count * item_bytes);
    if (!items)
        *count = 0;
    return items;
}

static int *read_numbers(reader *in, int *count) {
    return (int *)read_list(in, count, sizeof(int));
}

static rt_tensor read_shape(reader *in) {
    int32_t type = read_int(in);
    rt_tensor tensor = {.type = type > 0 && type <= UINT8_MAX ? (rt_type)type : RT_NO_TYPE};
    tensor.rank = read_int(in);
    for (int axis = 0; axis < tensor.rank && axis < RT_MAX_RANK; axis++)
        read_into(in, &tensor.dims[axis], sizeof(int64_t));
    return require(in, rt_tensor_is_valid(&tensor), "a type or shape is not legal")
               ? tensor
               : (rt_tensor){0};
}

static rt_value read_value(reader *in) {
    rt_value value = {.name = read_text(in)};
    value.tensor = read_shape(in);
    if (read_int(in) && require(in, rt_shape_is_known(&value.tensor), "a constant has no shape"))
        value.tensor.data = (void *)take_aligned(in, (uint64_t)rt_bytes(&value.tensor));
    return value;
}

#define READ_FLAG(field) (field) = true
#define READ_INTEGER(field) read_into(in, &(field), 8)
#define READ_REAL READ_INTEGER
#define READ_INTEGERS(field) (field).values = read_list(in, &(field).count, 8)
#define READ_REALS READ_INTEGERS
#define READ_TEXT(field) (field) = read_text(in)

static void read_attributes(reader *in, rt_attributes *attributes) {
    for (int32_t number = read_int(in); number != 0; number = read_int(in)) {
        switch (number) {
#define RT_ATTRIBUTE(stored, kind, name)                                                           \
    case stored:                                                                                   \
        READ_##kind(attributes->name);                                                             \
        break;
#include "runtime/graph/attributes.def"
#undef RT_ATTRIBUTE
        default:
            require(in, false, "an attribute is unknown to this release");
        }
    }
}

static rt_graph *read_graph(reader *in, int depth);

static rt_node read_node(reader *in, int depth) {
    int32_t op = read_int(in);
    rt_node node = {.op = op > 0 && op <= UINT8_MAX ? (rt_op)op : (rt_op)0};
    require(in, rt_op_name(node.op), "an operator is unknown to this release");
    node.name = read_text(in);
    node.inputs = read_numbers(in, &node.input_count);
    node.outputs = read_numbers(in, &node.output_count);
    read_attributes(in, &node.attributes);

    int bodies = read_count(in);
    require(in, bodies == (node.op == RT_OP_IF ? 2 : node.op == RT_OP_LOOP),
            "a node has the wrong number of bodies");
    for (int i = 0; i < bodies && !in->fault; i++)
        node.bodies[i] = read_graph(in, depth + 1);

    int declared = read_count(in);
    if (declared &&
        require(in, declared == node.output_count, "a node declares the wrong number of outputs"))
        node.declared = reserve(in, declared, sizeof(rt_tensor));
    for (int i = 0; i < declared && !in->fault; i++) {
        rt_tensor shape = read_shape(in);
        if (node.declared)
            node.declared[i] = shape;
    }
    return node;
}

typedef enum { USE = 0, DEFINE = 1, OPTIONAL = 2 } value_role;

static void check_values(reader *in, const rt_graph *graph, bool *defined, const int *numbers,
                         int count, int role) {
    for (int i = 0; i < count; i++) {
        int value = numbers[i];
        if (value == RT_NO_VALUE && role & OPTIONAL)
            continue;
        if (!require(in, value >= 0 && value < graph->value_count,
                     "a value's number is out of range"))
            return;
        require(in, defined[value] != (role & DEFINE),
                "a value is defined twice, or used before it is defined");
        defined[value] = true;
    }
}

static void check_order(reader *in, const rt_graph *graph, bool *defined) {
    for (int v = 0; v < graph->value_count; v++)
        defined[v] = graph->values[v].tensor.data != NULL;
    check_values(in, graph, defined, graph->inputs, graph->input_count, DEFINE);
    for (int n = 0; n < graph->node_count; n++) {
        const rt_node *node = &graph->nodes[n];
        check_values(in, graph, defined, node->inputs, node->input_count, USE | OPTIONAL);
        check_values(in, graph, defined, node->outputs, node->output_count, DEFINE | OPTIONAL);
    }
    check_values(in, graph, defined, graph->outputs, graph->output_count, USE);
}

static rt_graph *read_graph(reader *in, int depth) {
    rt_graph *result = reserve(in, 1, sizeof *result);
    require(in, depth <= RT_MAX_NESTING, "bodies are nested too deeply");
    rt_graph graph = {.value_count = read_count(in)};
    graph.values = reserve(in, graph.value_count, sizeof *graph.values);
    bool *defined = reserve(in, graph.value_count, sizeof *defined);
    for (int v = 0; v < graph.value_count && !in->fault; v++) {
        rt_value value = read_value(in);
        if (graph.values)
            graph.values[v] = value;
    }
    graph.inputs = read_numbers(in, &graph.input_count);
    graph.outputs = read_numbers(in, &graph.output_count);
    graph.node_count = read_count(in);
    graph.nodes = reserve(in, graph.node_count, sizeof *graph.nodes);
    for (int n = 0; n < graph.node_count && !in->fault; n++) {
        rt_node node = read_node(in, depth);
        if (graph.nodes)
            graph.nodes[n] = node;
    }
    if (result && graph.values && graph.nodes && defined && !in->fault) {
        check_order(in, &graph, defined);
        *result = graph;
    }
    return result;
}

static reader read_file(const void *bytes, size_t length, void *memory) {
    reader in = {.bytes = bytes, .length = length, .memory = memory};
    require(&in, (uintptr_t)bytes % 8 == 0, "it is not aligned to 8 bytes in memory");
    const void *magic = take(&in, strlen(RT_GRAPH_MAGIC));
    require(&in, magic && memcmp(magic, RT_GRAPH_MAGIC, strlen(RT_GRAPH_MAGIC)) == 0,
            "it is not a graph file");
    // The format grows by new operators and attributes, so every version is read alike.
    int32_t version = read_int(&in);
    require(&in, version >= 1, "it has no version");
    require(&in, version <= RT_GRAPH_VERSION, "its format is newer than this release");
    read_graph(&in, 0);
    require(&in, in.position == length, "it goes on after the graph's end");
    require(&in, in.memory_bytes < SIZE_MAX / 2, "it is too large for this machine");
    return in;
}

size_t rt_graph_memory_bytes(const void *bytes, size_t length) {
    reader in = read_file(bytes, length, NULL);
    return in.fault ? 0 : (size_t)in.memory_bytes;
}

rt_graph *rt_graph_read(const void *bytes, size_t length, const rt_allocator *allocator,
                        rt_error *error) {
    reader in = read_file(bytes, length, NULL);
    if (!in.fault) {
        void *memory = allocator->allocate(allocator->state, (size_t)in.memory_bytes);
        if (!memory) {
            rt_set_error(error, RT_ERROR_MEMORY, "out of memory: the graph needs %zu bytes",
                         (size_t)in.memory_bytes);
            return NULL;
        }
        in = read_file(bytes, length, memory);
        if (!in.fault)
            return memory;
        if (allocator->release)
            allocator->release(allocator->state, memory);
    }
    rt_set_error(error, RT_ERROR_FORMAT, "the stored graph cannot be read: %s (at byte %zu)",
                 in.fault, in.fault_position);
    return NULL;
}
