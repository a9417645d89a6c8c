#include "frontend/attributes.h"

#include "frontend/emit.h"
#include "frontend/scope.h"
#include "frontend/tensor_data.h"

#include <inttypes.h>
#include <string.h>

#define ONNX_TYPE(NAME) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##NAME

static const struct {
    Onnx__AttributeProto__AttributeType type;
    const char *noun;
} kinds[] = {
    [RULE_FLAG] = {ONNX_TYPE(INT), "an integer"},
    [RULE_INTEGER] = {ONNX_TYPE(INT), "an integer"},
    [RULE_REAL] = {ONNX_TYPE(FLOAT), "a float"},
    [RULE_INTEGERS] = {ONNX_TYPE(INTS), "a list of integers"},
    [RULE_REALS] = {ONNX_TYPE(FLOATS), "a list of floats"},
    [RULE_TEXT] = {ONNX_TYPE(STRING), "a string"},
    [RULE_TEXTS] = {ONNX_TYPE(STRINGS), "a list of strings"},
    [RULE_TENSOR] = {ONNX_TYPE(TENSOR), "a tensor"},
    [RULE_SPARSE_TENSOR] = {ONNX_TYPE(SPARSE_TENSOR), "a sparse tensor"},
    [RULE_GRAPH] = {ONNX_TYPE(GRAPH), "a graph"},
};

const Onnx__AttributeProto *find_attribute(const attribute_list *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i].name, name) == 0)
            return list->items[i].value;
    return NULL;
}

int64_t integer_attribute(const node_import *node, const char *name, int64_t fallback) {
    const Onnx__AttributeProto *attribute = find_attribute(&node->given, name);
    return attribute ? attribute->i : fallback;
}

double real_attribute(const node_import *node, const char *name, double fallback) {
    const Onnx__AttributeProto *attribute = find_attribute(&node->given, name);
    return attribute ? attribute->f : fallback;
}

const char *bytes_as_string(node_import *node, ProtobufCBinaryData bytes) {
    if (!bytes.len)
        return "";
    if (memchr(bytes.data, 0, bytes.len))
        refuse(node, "a string attribute holds a NUL byte");
    return memcpy(arena_alloc(node->scope->import->scratch, bytes.len + 1, 1), bytes.data,
                  bytes.len);
}

// Inside a function, an attribute may stand for one of the call's, and is absent if that is.
void collect_attributes(node_import *node) {
    for (size_t i = 0; i < node->proto->n_attribute; i++) {
        const Onnx__AttributeProto *value = node->proto->attribute[i];
        const char *name = or_empty(value->name);
        if (*or_empty(value->ref_attr_name)) {
            value = find_attribute(&node->scope->arguments, value->ref_attr_name);
            if (value && value->g)
                refuse(node, "its attribute '%s' is a graph passed to a function", name);
        }
        if (value)
            *ARENA_PUSH(node->scope->import->scratch, node->given.items, node->given.count) =
                (named_attribute){name, value};
    }
}

static int tensor_constant(node_import *node, const Onnx__TensorProto *dense,
                           const Onnx__SparseTensorProto *sparse) {
    importer *import = node->scope->import;
    const char *problem =
        dense ? unsupported_constant_type(import->scratch, dense->data_type) : NULL;
    if (problem || (!dense && !sparse))
        refuse(node, "its tensor has %s", problem ? problem : "no contents");
    if (node->failure)
        return RT_NO_VALUE;
    tensor_reader reader = {import->pool, import->log, import->file->path};
    rt_tensor tensor = {0};
    if (dense ? read_tensor(&reader, dense, &tensor)
              : read_sparse_tensor(&reader, sparse, &tensor)) {
        const int constant = emit_constant(node, tensor);
        value_set_narrow_type(node->scope->graph, constant,
                              dense ? find_narrow_type(dense->data_type) : NULL);
        return constant;
    }
    diag_note(import->log, "that tensor is in node '%s'", node_name(node));
    import->stopped = true;
    refuse(node, "its tensor cannot be read");
    return RT_NO_VALUE;
}

// A count of RT_UNKNOWN makes a scalar.
static int copied_constant(node_import *node, rt_type type, const void *items, int64_t count) {
    rt_tensor tensor = {type, count != RT_UNKNOWN, {max64(count, 0)}, NULL};
    tensor.data = arena_copy(node->scope->import->pool, items, (size_t)rt_bytes(&tensor), 1);
    return emit_constant(node, tensor);
}

int attribute_constant(node_import *node, const Onnx__AttributeProto *attribute) {
    switch (attribute->type) {
    case ONNX_TYPE(INT):
        return copied_constant(node, RT_INT64, &attribute->i, RT_UNKNOWN);
    case ONNX_TYPE(FLOAT):
        return copied_constant(node, RT_FLOAT32, &attribute->f, RT_UNKNOWN);
    case ONNX_TYPE(INTS):
        return copied_constant(node, RT_INT64, attribute->ints, (int64_t)attribute->n_ints);
    case ONNX_TYPE(FLOATS):
        return copied_constant(node, RT_FLOAT32, attribute->floats, (int64_t)attribute->n_floats);
    case ONNX_TYPE(STRING):
        return copied_constant(node, RT_UINT8, attribute->s.data, (int64_t)attribute->s.len);
    case ONNX_TYPE(TENSOR):
        return tensor_constant(node, attribute->t, NULL);
    case ONNX_TYPE(SPARSE_TENSOR):
        return tensor_constant(node, NULL, attribute->sparse_tensor);
    default:
        refuse(node, "its attribute '%s' is not a number, a list of numbers, a string or a tensor",
               or_empty(attribute->name));
        return RT_NO_VALUE;
    }
}

int optional_constant(node_import *node, const char *name) {
    const Onnx__AttributeProto *attribute = find_attribute(&node->given, name);
    return attribute ? attribute_constant(node, attribute) : RT_NO_VALUE;
}

static bool rule_applies(const attribute_rule *rule, int opset) {
    return opset >= rule->since && (!rule->until || opset <= rule->until);
}

static void check_attribute(node_import *node, int index) {
    const named_attribute *given = &node->given.items[index];
    const attribute_rule *rule = node->row->rules;
    while (rule && rule->name &&
           !(rule_applies(rule, node->opset) && strcmp(rule->name, given->name) == 0))
        rule++;
    if (!rule || !rule->name) {
        refuse(node, "its attribute '%s' is not one that we know for %s in opset %d. %s",
               given->name, node->row->name, node->opset,
               node->row->limits ? node->row->limits : "`onnx2rtl coverage` lists those");
        return;
    }
    rule_kind kind = rule->choices ? RULE_TEXT : rule->kind;
    if (given->value->type != kinds[kind].type)
        refuse(node, "its attribute '%s' must be %s", given->name, kinds[kind].noun);
    if (find_attribute(&(attribute_list){node->given.items, index}, given->name))
        refuse(node, "it has the attribute '%s' twice", given->name);
}

static int64_t read_choice(node_import *node, const attribute_rule *rule,
                           const Onnx__AttributeProto *given) {
    const char *word = given ? bytes_as_string(node, given->s) : "";
    if (!*word && !rule->required)
        return rule->choices[0].value;
    text known = {.pool = node->scope->import->scratch};
    for (const attribute_choice *choice = rule->choices; choice->word; choice++)
        if (strcmp(choice->word, word) == 0)
            return choice->value;
    for (const attribute_choice *choice = rule->choices; choice->word; choice++)
        text_print(&known, "%s%s", known.length ? ", " : "", choice->word);
    refuse(node, "its %s is '%s', and must be one of: %s", rule->name, word, text_string(&known));
    return 0;
}

static int64_t read_integer(node_import *node, const attribute_rule *rule,
                            const Onnx__AttributeProto *given) {
    if (rule->choices)
        return read_choice(node, rule, given);
    if (!given)
        return (int64_t)rule->fallback;
    if (rule->fixed && given->i != (int64_t)rule->fallback)
        refuse(node, "its %s is %" PRId64 ", and only %g is supported. %s", rule->name, given->i,
               rule->fallback, or_empty(node->row->limits));
    if (rule->kind == RULE_FLAG && given->i != 0 && given->i != 1)
        refuse(node, "its %s is %" PRId64 ", and must be 0 or 1", rule->name, given->i);
    if (rule->positive && given->i <= 0)
        refuse(node, "its %s is %" PRId64 ", and must be positive", rule->name, given->i);
    return given->i;
}

static void read_into_field(node_import *node, const attribute_rule *rule,
                            const Onnx__AttributeProto *given) {
    bool is_integer = rule->kind == RULE_FLAG || rule->kind == RULE_INTEGER;
    int64_t integer = is_integer ? read_integer(node, rule, given) : 0;
    if (!rule->field)
        return;
    void *field = (char *)&node->attributes + rule->field - 1;
    if (rule->kind == RULE_FLAG)
        *(bool *)field = (integer != 0) != rule->negated;
    else if (rule->kind == RULE_INTEGER)
        *(int64_t *)field = integer;
    else if (rule->kind == RULE_REAL)
        *(double *)field = given ? given->f : (float)rule->fallback;
    else if (given)
        *(rt_integers *)field = (rt_integers){given->ints, (int)given->n_ints};
}

static void read_into_operand(node_import *node, const attribute_rule *rule,
                              const Onnx__AttributeProto *given) {
    if (node->proto->n_input > 1)
        refuse(node, "in opset %d, %s takes one input, and '%s' as an attribute", node->opset,
               node->row->name, rule->name);
    if (!given)
        return;
    node->inputs[rule->operand] =
        rule->kind == RULE_INTEGER ? INTEGERS(node, given->i) : attribute_constant(node, given);
    node->input_count = (int)max64(node->input_count, rule->operand + 1);
}

void apply_rules(node_import *node) {
    for (int i = 0; i < node->given.count && !node->failure; i++)
        check_attribute(node, i);
    node->attributes.function = node->row->function;
    for (const attribute_rule *rule = node->row->rules; rule && rule->name; rule++) {
        if (node->failure || !rule_applies(rule, node->opset))
            continue;
        const Onnx__AttributeProto *given = find_attribute(&node->given, rule->name);
        if (!given && rule->required)
            refuse(node, "it lacks the attribute '%s'", rule->name);
        else if (rule->operand)
            read_into_operand(node, rule, given);
        else
            read_into_field(node, rule, given);
    }
}
