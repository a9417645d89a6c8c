#include "frontend/scope.h"

#include "frontend/inputs.h"
#include "frontend/tensor_data.h"

graph_state *graph_state_new(importer *import) {
    graph_state *state = ARENA_NEW(import->scratch, graph_state, 1);
    state->builder.pool = import->pool;
    state->builder.graph = ARENA_NEW(import->pool, rt_graph, 1);
    // Every node may fold away, and C forbids even adding zero to a null pointer.
    state->builder.graph->nodes = ARENA_NEW(import->pool, rt_node, 0);
    return state;
}

scope scope_enter(importer *import, scope *parent, graph_state *graph,
                  const Onnx__GraphProto *proto) {
    name_map empty = {.pool = import->scratch};
    return (scope){
        .import = import,
        .parent = parent,
        .graph = graph,
        .proto = proto,
        .values = empty,
        .initializers = proto ? index_initializers(import->scratch, proto) : empty,
        .declarations = empty,
        .opset = parent ? parent->opset : import->file->opset,
        .prefix = parent ? parent->prefix : "",
        .arguments = parent ? parent->arguments : (attribute_list){0},
    };
}

static int add_value(scope *names, const char *name, rt_tensor tensor) {
    int value = graph_add_value(names->import->pool, names->graph->builder.graph, name, tensor);
    names_set(&names->values, name, value);
    return value;
}

int scope_add_input(scope *names, const char *name, rt_tensor tensor) {
    rt_graph *graph = names->graph->builder.graph;
    int value = add_value(names, name, tensor);
    if (!tensor.data)
        *ARENA_PUSH(names->import->pool, graph->inputs, graph->input_count) = value;
    return value;
}

static value_note read_note(const graph_state *graph, int value) {
    return value >= 0 && value < graph->note_count ? graph->notes[value] : (value_note){0};
}

static value_note *note_to_write(graph_state *graph, int value) {
    while (graph->note_count <= value)
        (void)ARENA_PUSH(graph->builder.pool, graph->notes, graph->note_count);
    return &graph->notes[value];
}

int value_blocker(const graph_state *graph, int value) {
    return read_note(graph, value).blocker - 1;
}

void value_set_blocker(graph_state *graph, int value, int origin) {
    if (origin != NO_ORIGIN && value != RT_NO_VALUE)
        note_to_write(graph, value)->blocker = origin + 1;
}

const value_list *value_sequence(const graph_state *graph, int value) {
    return read_note(graph, value).sequence;
}

void value_set_sequence(graph_state *graph, int value, const value_list *sequence) {
    note_to_write(graph, value)->sequence = sequence;
}

const narrow_type *value_narrow_type(const graph_state *graph, int value) {
    return read_note(graph, value).narrow;
}

void value_set_narrow_type(graph_state *graph, int value, const narrow_type *type) {
    if (type && value != RT_NO_VALUE)
        note_to_write(graph, value)->narrow = type;
}

// Initializers are read when first used, so that extraction reads only those that it needs.
static bool load_initializer(scope *names, const char *name, size_t index, int *value,
                             const char **problem) {
    importer *import = names->import;
    const Onnx__GraphProto *graph = names->proto;
    const Onnx__SparseTensorProto *sparse =
        index < graph->n_initializer ? NULL
                                     : graph->sparse_initializer[index - graph->n_initializer];
    const Onnx__TensorProto *proto = sparse ? sparse->values : graph->initializer[index];
    const char *type_problem = unsupported_constant_type(import->scratch, proto->data_type);
    if (type_problem) {
        *problem = arena_format(import->scratch, "has %s", type_problem);
        return false;
    }
    tensor_reader reader = {import->pool, import->log, import->file->path};
    rt_tensor tensor = {0};
    if (import->stopped || !(sparse ? read_sparse_tensor(&reader, sparse, &tensor)
                                    : read_tensor(&reader, proto, &tensor))) {
        import->stopped = true;
        *problem = "cannot be read";
        return false;
    }
    *value = add_value(names, name, tensor);
    value_set_narrow_type(names->graph, *value, find_narrow_type(proto->data_type));
    return true;
}

// A body is closed: it gets its own copy of a constant, and any other value as an input.
static int capture(scope *names, const char *name, int outer) {
    const graph_state *from = names->parent->graph;
    graph_state *body = names->graph;
    int inner = add_value(names, name, *graph_tensor(from->builder.graph, outer));
    value_set_blocker(body, inner, value_blocker(from, outer));
    value_set_narrow_type(body, inner, value_narrow_type(from, outer));
    if (!graph_is_constant(from->builder.graph, outer)) {
        *ARENA_PUSH(names->import->scratch, body->outer_values, body->outer_count) = outer;
        *ARENA_PUSH(names->import->scratch, body->inner_values, body->inner_count) = inner;
    }
    return inner;
}

bool scope_find(scope *names, const char *name, int *value, const char **problem) {
    int index = 0;
    if (names_get(&names->values, name, value))
        return true;
    if (names_get(&names->initializers, name, &index))
        return load_initializer(names, name, (size_t)index, value, problem);
    if (!names->parent) {
        *problem = "is not an input, an initializer or the output of any node";
        return false;
    }
    if (!scope_find(names->parent, name, value, problem))
        return false;
    if (names->graph == names->parent->graph || *value == RT_NO_VALUE)
        return true;
    if (value_sequence(names->parent->graph, *value)) {
        *problem = "is a sequence, which cannot enter a branch or a loop decided at run time";
        *value = RT_NO_VALUE;
        return false;
    }
    *value = capture(names, name, *value);
    return true;
}

static const Onnx__ValueInfoProto *declaration(const Onnx__GraphProto *graph, size_t index) {
    return index < graph->n_value_info ? graph->value_info[index]
                                       : graph->output[index - graph->n_value_info];
}

rt_tensor scope_declared(scope *names, const char *name) {
    const Onnx__GraphProto *graph = names->proto;
    if (graph && !names->declarations.count)
        for (size_t i = 0; i < graph->n_value_info + graph->n_output; i++)
            names_set(&names->declarations, or_empty(declaration(graph, i)->name), (int)i);
    int index = 0;
    frontend_input declared = {0};
    if (!graph || !names_get(&names->declarations, name, &index) ||
        read_declaration(names->import->scratch, declaration(graph, (size_t)index), &declared))
        return (rt_tensor){.type = RT_FLOAT32, .rank = RT_UNKNOWN};
    if (!names->import->symbols)
        return (rt_tensor){.type = declared.tensor.type, .rank = RT_UNKNOWN};
    fill_in_symbols(names->import->symbols, &declared);
    return declared.tensor;
}
