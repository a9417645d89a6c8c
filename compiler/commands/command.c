#include "compiler/commands/command.h"

#include "base/spelling.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int flag_count(const command *chosen) {
    int count = 0;
    while (chosen->flags[count].name)
        count++;
    return count;
}

name_list flag_values(const invocation *call, const char *name) {
    int count = flag_count(call->command);
    int index = 0;
    while (index < count && strcmp(call->command->flags[index].name, name) != 0)
        index++;
    assert(index < count);
    return call->values[index];
}

const char *flag_value(const invocation *call, const char *name) {
    name_list values = flag_values(call, name);
    return values.count ? values.names[0] : NULL;
}

bool flag_given(const invocation *call, const char *name) {
    return flag_values(call, name).count > 0;
}

bool flag_integer(const invocation *call, const char *name, int64_t least, int64_t most,
                  int64_t *value) {
    const char *word = flag_value(call, name);
    if (!word)
        return true;
    char *end = NULL;
    errno = 0;
    *value = strtoll(word, &end, 10);
    return (end != word && !*end && !errno && *value >= least && *value <= most) ||
           diag_error(call->log,
                      "--%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'", name,
                      least, most, word);
}

bool flag_real(const invocation *call, const char *name, double *value) {
    const char *word = flag_value(call, name);
    if (!word)
        return true;
    char *end = NULL;
    *value = strtod(word, &end);
    return (end != word && !*end && isfinite(*value)) ||
           diag_error(call->log, "--%s must be a number, not '%s'", name, word);
}

bool flag_choice(const invocation *call, const char *name, const char *const *choices, int *index) {
    const char *word = flag_value(call, name);
    if (!word)
        return true;
    int count = 0;
    for (; choices[count]; count++) {
        if (strcmp(word, choices[count]) == 0) {
            *index = count;
            return true;
        }
    }
    return diag_error(call->log, "--%s cannot be '%s'; %s", name, word,
                      spelling_advice(call->pool, word, choices, count));
}

exit_status usage_error(const invocation *call, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_report(call->log, DIAG_ERROR, "%s", arena_vformat(call->pool, format, arguments));
    va_end(arguments);
    return STATUS_USAGE;
}

void command_print(const invocation *call, const text *out) {
    call->print(call->context->state, text_string(out));
}

void command_report(const invocation *call, const text *plain, const text *json) {
    call->result->json = text_string(json);
    command_print(call, flag_given(call, "json") ? json : plain);
}

void command_give_outputs(const invocation *call, const written_outputs *outputs) {
    call->result->outputs = *outputs;
    if (!flag_given(call, "output"))
        return;
    table grid = table_start(call->pool, "llll");
    for (const results_file *file = outputs->files; file < outputs->files + outputs->count; file++)
        table_row(&grid, file->path, file->name, rt_type_name(file->type), file->shape);
    text out = {.pool = call->pool};
    table_print(&out, &grid, STYLE_PLAIN);
    command_print(call, &out);
}

bool command_open_package(const invocation *call, package *contents) {
    if (!call->loaded)
        return package_read(call->pool, call->log, call->operands.names[0], contents);
    *contents = *call->loaded;
    return true;
}

void command_close_package(const invocation *call, package *contents) {
    if (!call->loaded)
        package_close(contents);
}
