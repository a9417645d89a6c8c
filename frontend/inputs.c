#include "frontend/inputs.h"

#include "base/spelling.h"
#include "base/text.h"
#include "frontend/limits.h"
#include "frontend/order.h"
#include "frontend/tensor_data.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

static bool is_within_limits(const rt_tensor *tensor) {
    return rt_tensor_is_valid(tensor) && rt_bytes(tensor) <= LIMIT_TENSOR_BYTES;
}

const char *read_declaration(arena *pool, const Onnx__ValueInfoProto *proto,
                             frontend_input *input) {
    *input = (frontend_input){.name = or_empty(proto->name), .tensor.rank = RT_UNKNOWN};
    if (!proto->type || proto->type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE)
        return "is not a tensor; sequences, maps and optional values are not supported";
    const Onnx__TypeProto__Tensor *type = proto->type->tensor_type;
    const char *problem = unsupported_type(pool, type->elem_type);
    if (problem)
        return arena_format(pool, "has %s", problem);
    if (type->shape && type->shape->n_dim > RT_MAX_RANK)
        return arena_format(pool, "has rank %zu; the limit is %d", type->shape->n_dim, RT_MAX_RANK);
    rt_tensor tensor = {.type = (rt_type)type->elem_type,
                        .rank = type->shape ? (int)type->shape->n_dim : RT_UNKNOWN};
    for (int axis = 0; type->shape && axis < tensor.rank; axis++) {
        const Onnx__TensorShapeProto__Dimension *dim = type->shape->dim[axis];
        bool is_number = dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
        tensor.dims[axis] = is_number && dim->dim_value >= 0 ? dim->dim_value : RT_UNKNOWN;
        if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM &&
            *dim->dim_param)
            input->symbols[axis] = dim->dim_param;
    }
    if (!is_within_limits(&tensor))
        return arena_format(pool, "has the shape %s, which is past the limit of %" PRId64 " bytes",
                            rt_shape_text(&tensor).text, LIMIT_TENSOR_BYTES);
    input->tensor = tensor;
    return NULL;
}

// Some exporters write "?", "-1" or "None" for every unknown size, equal or not.
static void define_symbol(input_list *inputs, const char *symbol, int64_t size) {
    if (symbol && isalpha((unsigned char)*symbol) && strcmp(symbol, "None") != 0 && size <= INT_MAX)
        names_set(&inputs->symbols, symbol, (int)size);
}

void fill_in_symbols(const name_map *symbols, frontend_input *input) {
    rt_tensor filled = input->tensor;
    for (int axis = 0; axis < filled.rank; axis++) {
        int size = 0;
        if (filled.dims[axis] == RT_UNKNOWN && input->symbols[axis] &&
            names_get(symbols, input->symbols[axis], &size))
            filled.dims[axis] = size;
    }
    if (is_within_limits(&filled))
        input->tensor = filled;
}

static void fill_in_all_symbols(input_list *inputs) {
    for (int i = 0; i < inputs->count; i++)
        fill_in_symbols(&inputs->symbols, &inputs->items[i]);
}

frontend_input *find_input(const input_list *inputs, const char *name) {
    for (int i = 0; i < inputs->count; i++)
        if (strcmp(inputs->items[i].name, name) == 0)
            return &inputs->items[i];
    return NULL;
}

static bool is_made_constant(const frontend_options *options, const char *name) {
    for (int i = 0; i < options->constant_count; i++)
        if (options->constants[i].name && strcmp(options->constants[i].name, name) == 0)
            return true;
    return false;
}

input_list declared_inputs(arena *pool, const onnx_file *file, const frontend_options *options) {
    const Onnx__GraphProto *graph = file->model->graph;
    name_map weights = index_initializers(pool, graph);
    input_list inputs = {.symbols.pool = pool};
    for (size_t i = 0; i < graph->n_input; i++) {
        const char *name = or_empty(graph->input[i]->name);
        if (!names_get(&weights, name, NULL) || is_made_constant(options, name))
            read_declaration(pool, graph->input[i], ARENA_PUSH(pool, inputs.items, inputs.count));
    }
    return inputs;
}

typedef struct {
    arena *pool;
    diag *log;
    const input_list *others;
    input_list *inputs;
} option_reader;

// `*input` stays NULL if the option is for an input outside the part that is imported.
static bool resolve_name(const option_reader *reader, const char *flag, const char *name,
                         frontend_input **input) {
    const char **names = ARENA_NEW(reader->pool, const char *, reader->inputs->count);
    int count = 0;
    for (int i = 0; i < reader->inputs->count; i++)
        if (!reader->inputs->items[i].tensor.data)
            names[count++] = reader->inputs->items[i].name;
    if (!name && count != 1)
        return diag_error(reader->log, "the model has %d inputs, so write %s NAME=...", count,
                          flag);
    name = name ? name : names[0];
    *input = find_input(reader->inputs, name);
    if (*input || find_input(reader->others, name))
        return true;
    return diag_error(reader->log, "%s: the model has no input '%s'; %s", flag, name,
                      count ? spelling_advice(reader->pool, name, names, count) : "it has none");
}

static void take_shape(input_list *inputs, frontend_input *input, const rt_tensor *shape) {
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t declared = axis < input->tensor.rank ? input->tensor.dims[axis] : RT_UNKNOWN;
        if (declared != RT_UNKNOWN && declared != shape->dims[axis])
            inputs->resized = true;
        define_symbol(inputs, input->symbols[axis], shape->dims[axis]);
        input->tensor.dims[axis] = shape->dims[axis];
    }
    input->tensor.rank = shape->rank;
}

static bool apply_shape(const option_reader *reader, frontend_input *input, rt_tensor shape) {
    shape.type = input->tensor.type;
    if (input->tensor.rank != RT_UNKNOWN && input->tensor.rank != shape.rank)
        return diag_error(
            reader->log, "input '%s' has the shape %s, of rank %d, and cannot take %s", input->name,
            rt_shape_text(&input->tensor).text, input->tensor.rank, rt_shape_text(&shape).text);
    if (!is_within_limits(&shape))
        return diag_error(reader->log,
                          "the shape %s for input '%s' is past the limit of %" PRId64 " bytes",
                          rt_shape_text(&shape).text, input->name, LIMIT_TENSOR_BYTES);
    take_shape(reader->inputs, input, &shape);
    return true;
}

static bool fits_declaration(const rt_tensor *declared, const rt_tensor *shape) {
    bool fits = declared->rank == RT_UNKNOWN || declared->rank == shape->rank;
    for (int axis = 0; fits && axis < declared->rank; axis++)
        fits = declared->dims[axis] == RT_UNKNOWN || declared->dims[axis] == shape->dims[axis];
    return fits;
}

static bool apply_constant(const option_reader *reader, frontend_input *input,
                           const rt_tensor *values) {
    rt_tensor constant = *values;
    if (values->rank <= 1 && rt_elements(values) == rt_elements(&input->tensor))
        constant = input->tensor;
    if (!fits_declaration(&input->tensor, &constant))
        return diag_error(reader->log, "--const: input '%s' has the shape %s, and is given %s",
                          input->name, rt_shape_text(&input->tensor).text,
                          rt_shape_text(values).text);
    constant.type = input->tensor.type;
    constant.data = arena_alloc(reader->pool, (size_t)rt_bytes(&constant), 1);
    rt_convert(values, &constant);
    for (int64_t i = 0; i < rt_elements(values) && !rt_type_is_float(constant.type); i++)
        if (rt_get_real(values, i) != rt_get_real(&constant, i))
            return diag_error(reader->log, "--const: input '%s' is %s, which cannot hold %g",
                              input->name, rt_type_name(constant.type), rt_get_real(values, i));
    take_shape(reader->inputs, input, &constant);
    input->tensor = constant;
    return true;
}

bool apply_input_options(arena *pool, diag *log, const frontend_options *options,
                         const input_list *others, input_list *inputs) {
    option_reader reader = {pool, log, others, inputs};
    for (int i = 0; i < options->constant_count; i++) {
        frontend_input *input = NULL;
        if (!resolve_name(&reader, "--const", options->constants[i].name, &input) ||
            (input && !apply_constant(&reader, input, &options->constants[i].tensor)))
            return false;
    }
    for (int i = 0; i < options->shape_count; i++) {
        frontend_input *input = NULL;
        if (!resolve_name(&reader, "--shape", options->shapes[i].name, &input))
            return false;
        if (input && input->tensor.data)
            return diag_error(log, "input '%s' has both --const and --shape; leave one out",
                              input->name);
        if (input && !apply_shape(&reader, input, options->shapes[i].tensor))
            return false;
    }
    fill_in_all_symbols(inputs);
    return true;
}

void default_first_dimensions(diag *log, input_list *inputs) {
    for (int i = 0; i < inputs->count; i++) {
        frontend_input *input = &inputs->items[i];
        if (input->tensor.rank < 1 || input->tensor.dims[0] != RT_UNKNOWN)
            continue;
        input->tensor.dims[0] = 1;
        define_symbol(inputs, input->symbols[0], 1);
        diag_note(log,
                  "the first dimension of input '%s' is %s, and is taken as 1; --shape sets it",
                  input->name, input->symbols[0] ? input->symbols[0] : "not declared");
    }
    fill_in_all_symbols(inputs);
}

static const char *shape_with_symbols(arena *pool, const frontend_input *input) {
    text out = {.pool = pool};
    for (int axis = 0; axis < input->tensor.rank; axis++) {
        text_print(&out, "%s", axis ? "x" : "");
        if (input->tensor.dims[axis] != RT_UNKNOWN)
            text_print(&out, "%" PRId64, input->tensor.dims[axis]);
        else
            text_print(&out, "<%s>", input->symbols[axis] ? input->symbols[axis] : "size");
    }
    return out.length ? text_string(&out) : "<shape>";
}

bool check_shapes_known(arena *pool, diag *log, const char *path, const input_list *inputs) {
    bool ok = true;
    for (int i = 0; i < inputs->count; i++) {
        const frontend_input *input = &inputs->items[i];
        if (!rt_shape_is_known(&input->tensor))
            ok = diag_error(log,
                            "%s: the size of input '%s' is not fixed. Give it as --shape %s=%s, or "
                            "give samples",
                            path, input->name, input->name, shape_with_symbols(pool, input));
    }
    return ok;
}
