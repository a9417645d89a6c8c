#include "compiler/library/request.h"

#include "base/numbers.h"
#include "base/spelling.h"

#include <inttypes.h>
#include <string.h>

#define COMMAND(name) extern const command name##_command;
#include "compiler/commands/commands.def"
#undef COMMAND

static const command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "compiler/commands/commands.def"
#undef COMMAND
};

bool onnx2rtl_describe(int index, onnx2rtl_verb *verb) {
    if (index < 0 || index >= COUNT_OF(commands))
        return false;
    const command *row = commands[index];
    *verb = (onnx2rtl_verb){.name = row->name,
                            .operands = row->operands,
                            .least_operands = row->least_operands,
                            .most_operands = row->most_operands,
                            .summary = row->summary,
                            .details = row->details,
                            .flags = row->flags,
                            .flag_count = flag_count(row)};
    return true;
}

static bool find_command(invocation *call, const char *word) {
    const char *names[COUNT_OF(commands)];
    for (int i = 0; i < COUNT_OF(commands); i++) {
        call->command = commands[i];
        names[i] = commands[i]->name;
        if (strcmp(word, names[i]) == 0)
            return true;
    }
    return diag_error(call->log, "unknown command '%s'; %s", word,
                      spelling_advice(call->pool, word, names, COUNT_OF(commands)));
}

// -1 after an error.
static int find_flag(const invocation *call, const char *word) {
    int count = flag_count(call->command);
    for (int i = 0; i < count; i++)
        if (strcmp(word, call->command->flags[i].name) == 0)
            return i;
    const char **names = ARENA_NEW(call->pool, const char *, count);
    for (int i = 0; i < count; i++)
        names[i] = call->command->flags[i].name;
    usage_error(call, "%s has no flag '%s'; %s", call->command->name, word,
                spelling_advice(call->pool, word, names, count));
    return -1;
}

static bool read_array(const invocation *call, const onnx2rtl_data *data, rt_tensor *array) {
    if (data->rank < 0 || data->rank > RT_MAX_RANK || (data->rank > 0 && !data->shape))
        return diag_error(call->log, "'%s' needs a shape of at most %d axes", data->name,
                          RT_MAX_RANK);
    *array = (rt_tensor){.type = (rt_type)data->type, .rank = data->rank};
    for (int axis = 0; axis < data->rank; axis++)
        array->dims[axis] = data->shape[axis];
    if (!rt_tensor_is_valid(array) || !rt_shape_is_known(array))
        return diag_error(call->log,
                          "'%s' has an unknown type, a negative size or more than 2^40 elements",
                          data->name);
    array->data = (void *)data->bytes;
    return (size_t)rt_bytes(array) == data->length ||
           diag_error(call->log, "'%s' has %zu bytes, but a %s array of %s has %" PRId64,
                      data->name, data->length, rt_shape_text(array).text,
                      rt_type_name(array->type), rt_bytes(array));
}

static bool attach(const invocation *call, const onnx2rtl_data *data, attachment_list *list) {
    if (!data->name || (!data->bytes && data->length > 0))
        return diag_error(call->log, "data needs a name and bytes");
    attachment *added = ARENA_PUSH(call->pool, list->items, list->count);
    added->name = data->name;
    if (data->type == ONNX2RTL_FILE) {
        added->bytes = data->bytes;
        added->length = data->length;
        return true;
    }
    rt_tensor *array = ARENA_NEW(call->pool, rt_tensor, 1);
    added->array = array;
    return read_array(call, data, array);
}

static bool add_argument(invocation *call, const onnx2rtl_argument *argument) {
    const char *value = argument->value || !argument->data ? argument->value : argument->data->name;
    int index = argument->flag ? find_flag(call, argument->flag) : 0;
    if (index < 0)
        return false;
    bool is_switch = argument->flag && !call->command->flags[index].value;
    if (is_switch && value)
        return diag_error(call->log, "--%s takes no value", argument->flag);
    if (!is_switch && !value)
        return argument->flag ? diag_error(call->log, "--%s needs a value", argument->flag)
                              : diag_error(call->log, "an operand needs a value");
    name_list *list = argument->flag ? &call->values[index] : &call->operands;
    *ARENA_PUSH(call->pool, list->names, list->count) = value ? value : "";
    return true;
}

static exit_status unexpected_operand(const invocation *call, const char *word) {
    for (int i = 0; i < flag_count(call->command) && path_exists(word); i++) {
        const flag *option = &call->command->flags[i];
        if (option->value && strcmp(option->value, "[NAME=]PATH") == 0)
            return usage_error(call, "unexpected argument '%s'; samples go after --%s", word,
                               option->name);
    }
    return usage_error(call, "unexpected argument '%s'", word);
}

static exit_status check_counts(const invocation *call) {
    const command *chosen = call->command;
    if (call->operands.count < chosen->least_operands)
        return usage_error(call, "%s is missing", chosen->operands);
    if (call->operands.count > chosen->most_operands)
        return unexpected_operand(call, call->operands.names[chosen->most_operands]);
    for (int i = 0; i < flag_count(chosen); i++) {
        const flag *option = &chosen->flags[i];
        bool is_waived =
            call->keeps_outputs && chosen->gives_arrays && strcmp(option->name, "output") == 0;
        if (option->required && !is_waived && call->values[i].count == 0)
            return usage_error(call, "--%s is missing: %s", option->name, option->help);
        if (!option->repeats && option->value && call->values[i].count > 1)
            return usage_error(call, "--%s is given more than once", option->name);
    }
    return STATUS_OK;
}

exit_status request_read(const onnx2rtl_request *request, invocation *call, attachment_list *data) {
    if (!find_command(call, request->verb ? request->verb : ""))
        return STATUS_USAGE;
    call->values = ARENA_NEW(call->pool, name_list, flag_count(call->command));
    if (call->loaded)
        *ARENA_PUSH(call->pool, call->operands.names, call->operands.count) = call->loaded->folder;
    for (size_t i = 0; i < request->argument_count; i++) {
        const onnx2rtl_argument *argument = &request->arguments[i];
        if ((argument->data && !attach(call, argument->data, data)) ||
            !add_argument(call, argument))
            return STATUS_USAGE;
    }
    const char *repeated = attachments_sort(data);
    if (repeated)
        return usage_error(call, "two pieces of data are named '%s'", repeated);
    return check_counts(call);
}
