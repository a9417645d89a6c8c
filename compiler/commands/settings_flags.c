#include "compiler/commands/settings_flags.h"

#include "compiler/settings/values.h"
#include "samples/arrays.h"
#include "samples/pictures.h"

#include <string.h>

// Copies the list, leaving out any entry of the same name.
static void override_tensor(arena *pool, const named_tensor **list, int *count,
                            named_tensor added) {
    named_tensor *kept = ARENA_NEW(pool, named_tensor, *count + 1);
    int kept_count = 0;
    for (int i = 0; i < *count; i++)
        if (!(*list)[i].name || !added.name || strcmp((*list)[i].name, added.name) != 0)
            kept[kept_count++] = (*list)[i];
    kept[kept_count] = added;
    *list = kept;
    *count = kept_count + 1;
}

static const char *name_before(arena *pool, const char *word, const char *equals) {
    return equals ? arena_format(pool, "%.*s", (int)(equals - word), word) : NULL;
}

static exit_status apply_shape(const invocation *call, const char *word, frontend_options *import) {
    const char *equals = strrchr(word, '=');
    named_tensor shape = {.name = name_before(call->pool, word, equals)};
    const char *problem = parse_shape(equals ? equals + 1 : word, false, &shape.tensor);
    if (problem)
        return usage_error(call, "--shape %s is not a shape; %s", word, problem);
    override_tensor(call->pool, &import->shapes, &import->shape_count, shape);
    return STATUS_OK;
}

// Names and paths may both hold '=', so the cut is at the first one that a value follows.
static exit_status apply_constant(const invocation *call, const char *word,
                                  frontend_options *import) {
    if (!strchr(word, '='))
        return usage_error(call, "--const %s has no name; write NAME=1,2,3 or NAME=FILE", word);
    for (const char *equals = strchr(word, '='); equals; equals = strchr(equals + 1, '=')) {
        named_tensor constant = {.name = name_before(call->pool, word, equals)};
        if (!parse_numbers(call->pool, equals + 1, &constant.tensor)) {
            if (!path_exists(equals + 1))
                continue;
            if (!array_load(call->pool, call->log, equals + 1, &constant.tensor))
                return STATUS_FAILED;
        }
        override_tensor(call->pool, &import->constants, &import->constant_count, constant);
        return STATUS_OK;
    }
    return status_of(
        diag_error(call->log, "--const %s: '%s' is neither a file nor numbers separated by commas",
                   word, strchr(word, '=') + 1));
}

static exit_status apply_cut(const invocation *call, const char *flag_name,
                             const char *const **tensors, int *count) {
    name_list names = {0};
    char *rest = NULL;
    char *all = (char *)join_words(call->pool, flag_values(call, flag_name), ",");
    for (char *name = *all ? strtok_r(all, ",", &rest) : NULL; name;
         name = strtok_r(NULL, ",", &rest))
        *ARENA_PUSH(call->pool, names.names, names.count) = name + strspn(name, " ");
    if (names.count == 0)
        return STATUS_OK;
    *tensors = names.names;
    *count = names.count;
    if (is_array_file(names.names[0]) || is_picture_file(names.names[0]))
        return usage_error(call,
                           "--%s takes the names of tensors; 'run' takes samples with --input, and "
                           "'compile' with --calib",
                           flag_name);
    return STATUS_OK;
}

static exit_status apply_states(const invocation *call, frontend_options *import) {
    const name_list words = flag_values(call, "state");
    state_pair *states = ARENA_NEW(call->pool, state_pair, words.count);
    for (int i = 0; i < words.count; i++) {
        const char *word = words.names[i], *equals = strchr(word, '=');
        if (!equals || equals == word || !equals[1])
            return usage_error(call, "--state %s needs an input and an output; write IN=OUT", word);
        states[i] = (state_pair){name_before(call->pool, word, equals), equals + 1};
    }
    if (words.count) {
        import->states = states;
        import->state_count = words.count;
    }
    return STATUS_OK;
}

static exit_status apply_model_flags(const invocation *call, frontend_options *import) {
    exit_status status = apply_states(call, import);
    name_list shapes = flag_values(call, "shape");
    for (int i = 0; i < shapes.count && status == STATUS_OK; i++)
        status = apply_shape(call, shapes.names[i], import);
    name_list constants = flag_values(call, "const");
    for (int i = 0; i < constants.count && status == STATUS_OK; i++)
        status = apply_constant(call, constants.names[i], import);
    if (status == STATUS_OK)
        status = apply_cut(call, "inputs", &import->inputs, &import->input_count);
    if (status == STATUS_OK)
        status = apply_cut(call, "outputs", &import->outputs, &import->output_count);
    return status;
}

bool flag_precision(const invocation *call, const char *flag_name, int *bits) {
    int index = -1;
    if (!flag_choice(call, flag_name, precision_names, &index))
        return false;
    if (index >= 0)
        *bits = precision_bits(index);
    return true;
}

static exit_status apply_target_flags(const invocation *call, settings *result) {
    if (flag_given(call, "target") && flag_given(call, "core"))
        return usage_error(call, "give --target or --core, not both: a core has its own target");
    if (flag_given(call, "target") || flag_given(call, "core")) {
        result->target = flag_value(call, "target");
        result->core = flag_value(call, "core");
    }
    if (flag_given(call, "host"))
        result->host_nodes = flag_values(call, "host");
    int architecture = (int)result->architecture;
    if (!flag_choice(call, "architecture", architecture_names, &architecture))
        return STATUS_USAGE;
    result->architecture = (target_architecture)architecture;
    result->has_architecture |= flag_given(call, "architecture");
    return flag_precision(call, "precision", &result->quantize.activation_bits) ? STATUS_OK
                                                                                : STATUS_USAGE;
}

static exit_status apply_compile_flags(const invocation *call, settings *result) {
    if (flag_given(call, "calib"))
        result->samples = flag_values(call, "calib");
    if (flag_given(call, "name"))
        result->name = flag_value(call, "name");
    int method = (int)result->quantize.rule.method;
    bool ok = flag_choice(call, "calib-method", calibration_method_names, &method) &&
              flag_precision(call, "weights", &result->quantize.weight_bits) &&
              flag_integer(call, "interval", 1, MOST_INTERVAL, &result->interval) &&
              flag_real(call, "min-sqnr", &result->goal_db);
    result->has_goal |= flag_given(call, "min-sqnr");
    result->quantize.rule.method = (calibration_method)method;
    return ok ? STATUS_OK : STATUS_USAGE;
}

exit_status settings_from_flags(const invocation *call, flag_groups groups, settings *result) {
    *result = (settings){0};
    const char *config = flag_value(call, "config");
    if (config && !settings_read(call->pool, call->log, config, result))
        return STATUS_FAILED;
    exit_status status = apply_model_flags(call, &result->import);
    if (status == STATUS_OK && groups >= WITH_TARGET_FLAGS)
        status = apply_target_flags(call, result);
    if (status == STATUS_OK && groups >= WITH_COMPILE_FLAGS)
        status = apply_compile_flags(call, result);
    return status;
}
