// Turns a config file into settings.
#include "base/spelling.h"
#include "compiler/settings/config_schema.h"
#include "compiler/settings/settings.h"
#include "compiler/settings/values.h"
#include "samples/arrays.h"

#include <string.h>

typedef struct {
    arena *pool;
    diag *log;
    const char *path;
    const char *folder; // that paths in the file are relative to; "" for the working directory
    config_file file;
} config;

static name_list words_of(yaml_list list) {
    return (name_list){list.items, list.count};
}

static const char *resolve(const config *in, const char *path) {
    return path ? path_join(in->pool, in->folder, path) : NULL;
}

static const char *resolve_target(const config *in, const char *name) {
    int count = 0;
    const char **builtin = target_builtin_names(in->pool, &count);
    for (int i = 0; name && i < count; i++)
        if (strcmp(name, builtin[i]) == 0)
            return name;
    bool is_file = name && (strpbrk(name, "./") || path_exists(resolve(in, name)));
    return is_file ? resolve(in, name) : name;
}

static bool read_shape(const config *in, int line, yaml_list words, bool allow_unknown,
                       rt_tensor *shape) {
    const char *word = words.count ? join_words(in->pool, words_of(words), "x") : "scalar";
    const char *problem = parse_shape(word, allow_unknown, shape);
    return !problem ||
           diag_error(in->log, "%s:%d: '%s' is not a shape; %s", in->path, line, word, problem);
}

static bool read_shapes(const config *in, frontend_options *import) {
    const config_entry *entries = in->file.shapes.items;
    named_tensor *shapes = ARENA_NEW(in->pool, named_tensor, in->file.shapes.count);
    import->shapes = shapes;
    import->shape_count = in->file.shapes.count;
    bool ok = true;
    for (int i = 0; i < import->shape_count; i++) {
        shapes[i].name = entries[i].key.text;
        ok &= read_shape(in, entries[i].key.line, entries[i].words, false, &shapes[i].tensor);
    }
    return ok;
}

static bool read_constant(const config *in, const config_entry *entry, rt_tensor *tensor) {
    const char *word = join_words(in->pool, words_of(entry->words), ",");
    if (parse_numbers(in->pool, entry->words.count ? word : "[]", tensor))
        return true;
    if (word[0] && path_exists(resolve(in, word)))
        return array_load(in->pool, in->log, resolve(in, word), tensor);
    return diag_error(in->log, "%s:%d: '%s' is neither numbers nor a file (there is no '%s')",
                      in->path, entry->key.line, word, resolve(in, word));
}

static bool read_constants(const config *in, frontend_options *import) {
    const config_entry *entries = in->file.constants.items;
    named_tensor *constants = ARENA_NEW(in->pool, named_tensor, in->file.constants.count);
    import->constants = constants;
    import->constant_count = in->file.constants.count;
    bool ok = true;
    for (int i = 0; i < import->constant_count; i++) {
        constants[i].name = entries[i].key.text;
        ok &= read_constant(in, &entries[i], &constants[i].tensor);
    }
    return ok;
}

static bool read_states(const config *in, frontend_options *import) {
    const config_entry *entries = in->file.states.items;
    state_pair *states = ARENA_NEW(in->pool, state_pair, in->file.states.count);
    import->states = states;
    import->state_count = in->file.states.count;
    for (int i = 0; i < import->state_count; i++) {
        if (entries[i].words.count != 1)
            return diag_error(in->log, "%s:%d: state '%s' takes the name of one output", in->path,
                              entries[i].key.line, entries[i].key.text);
        states[i] = (state_pair){entries[i].key.text, words_of(entries[i].words).names[0]};
    }
    return true;
}

static name_list read_samples(const config *in) {
    const config_entry *entries = in->file.samples.items;
    name_list words = {0};
    for (int i = 0; i < in->file.samples.count; i++) {
        const char *name = entries[i].key.text;
        name_list paths = words_of(entries[i].words);
        for (int k = 0; k < paths.count; k++)
            *ARENA_PUSH(in->pool, words.names, words.count) = arena_format(
                in->pool, "%s%s%s", name ? name : "", name ? "=" : "", resolve(in, paths.names[k]));
    }
    return words;
}

static bool read_tensor(const config *in, const config_tensor *given, tensor_override *tensor) {
    const double *range = given->range.items;
    *tensor = (tensor_override){.name = given->key.text, .rule = given->rule};
    if (!range)
        return true;
    if (given->range.count != 2 || range[0] >= range[1])
        return diag_error(in->log, "%s:%d: the range of '%s' must be [low, high], low first",
                          in->path, given->key.line, tensor->name);
    if (given->rule.method || given->rule.percentile != 0 || given->rule.headroom != 0)
        return diag_error(in->log,
                          "%s:%d: '%s' has a range, so it takes no method, percentile or headroom",
                          in->path, given->key.line, tensor->name);
    tensor->has_range = true;
    tensor->low = range[0];
    tensor->high = range[1];
    return true;
}

static bool read_quantization(const config *in, quantize_options *options) {
    const config_file *file = &in->file;
    tensor_override *tensors = ARENA_NEW(in->pool, tensor_override, file->tensors.count);
    layer_override *layers = ARENA_NEW(in->pool, layer_override, file->layers.count);
    *options = (quantize_options){.activation_bits = precision_bits(file->precision),
                                  .weight_bits = precision_bits(file->weights),
                                  .rule = file->rule,
                                  .narrow_sqnr = file->narrow_sqnr,
                                  .tensors = tensors,
                                  .tensor_count = file->tensors.count,
                                  .layers = layers,
                                  .layer_count = file->layers.count};
    const config_layer *given = file->layers.items;
    for (int i = 0; i < file->layers.count; i++)
        layers[i] = (layer_override){given[i].key.text, precision_bits(given[i].weights)};
    bool ok = true;
    for (int i = 0; i < file->tensors.count; i++)
        ok &= read_tensor(in, (const config_tensor *)file->tensors.items + i, &tensors[i]);
    return ok;
}

static bool read_channel_values(const config *in, const char *key, yaml_list given,
                                double values[3], preprocessing_rule *rule) {
    if (!given.items)
        return true;
    if (given.count != 1 && given.count != 3)
        return diag_error(in->log, "%s: '%s' takes one number or three, not %d", in->path, key,
                          given.count);
    for (int channel = 0; channel < 3; channel++)
        values[channel] = ((const double *)given.items)[channel % given.count];
    if (given.count > rule->channel_values)
        rule->channel_values = given.count;
    return true;
}

static bool read_rule(const config *in, const config_preprocessing *given,
                      preprocessing_rule *rule) {
    *rule = (preprocessing_rule){.input = given->input, .settings = given->settings};
    rt_preprocessing *steps = &rule->settings;
    if (!read_channel_values(in, "mean", given->mean, steps->mean, rule) ||
        !read_channel_values(in, "std", given->deviation, steps->deviation, rule))
        return false;
    for (int channel = 0; given->deviation.items && channel < 3; channel++)
        if (steps->deviation[channel] <= 0)
            return diag_error(in->log, "%s: 'std' must be above 0", in->path);
    if (steps->crop_fraction != 0 && steps->resize != RT_RESIZE_CROP)
        return diag_error(in->log, "%s: 'crop_fraction' needs 'resize: crop'", in->path);
    if (steps->pad_pixel != 0 && steps->resize != RT_RESIZE_LETTERBOX)
        return diag_error(in->log, "%s: 'pad' needs 'resize: letterbox'", in->path);
    if (steps->divisor == 0 && (steps->mean[0] > 1 || steps->deviation[0] > 1))
        diag_warning(in->log,
                     "%s: 'mean' and 'std' look like pixel levels, but a floating-point input's "
                     "pixels are first divided by 255; say 'divisor: 1' or 'divisor: 255'",
                     in->path);
    return true;
}

static bool read_preprocessing(const config *in, settings *result) {
    const config_preprocessing *given = in->file.preprocessing.items;
    result->preprocessing_count = in->file.preprocessing.count;
    result->preprocessing = ARENA_NEW(in->pool, preprocessing_rule, result->preprocessing_count);
    bool ok = true;
    for (int i = 0; i < result->preprocessing_count; i++)
        ok &= read_rule(in, &given[i], &result->preprocessing[i]);
    return ok;
}

static bool read_type(const config *in, yaml_name name, rt_type *type) {
    name_list known = {0};
    for (rt_type candidate = RT_FLOAT32; candidate <= RT_UINT64; candidate++) {
        if (!rt_type_bytes(candidate))
            continue;
        *ARENA_PUSH(in->pool, known.names, known.count) = rt_type_name(candidate);
        if (strcmp(name.text, rt_type_name(candidate)) == 0) {
            *type = candidate;
            return true;
        }
    }
    return diag_error(in->log, "%s:%d: 'type' cannot be '%s'; %s", in->path, name.line, name.text,
                      spelling_advice(in->pool, name.text, known.names, known.count));
}

// What is not stated is taken from the node's first input.
static bool read_operator(const config *in, const config_operator *given, custom_operator *custom) {
    const config_output *stated = given->outputs.items;
    int count = given->outputs.count ? given->outputs.count : 1;
    rt_tensor *outputs = ARENA_NEW(in->pool, rt_tensor, count);
    *custom = (custom_operator){given->op.text, given->node, given->function, outputs, count};
    for (int i = 0; i < count; i++)
        outputs[i].rank = RT_UNKNOWN;
    for (int i = 0; i < given->outputs.count; i++) {
        if (stated[i].shape.items &&
            !read_shape(in, given->op.line, stated[i].shape, true, &outputs[i]))
            return false;
        if (stated[i].type.text && !read_type(in, stated[i].type, &outputs[i].type))
            return false;
        for (int axis = 1; axis < outputs[i].rank; axis++)
            if (outputs[i].dims[axis] == RT_UNKNOWN)
                return diag_error(in->log, "%s:%d: only an output's first size may be '?'",
                                  in->path, given->op.line);
    }
    return true;
}

static void add_once(arena *pool, name_list *list, const char *name) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->names[i], name) == 0)
            return;
    *ARENA_PUSH(pool, list->names, list->count) = name;
}

static bool read_operators(const config *in, settings *result) {
    const config_operator *given = in->file.custom_operators.items;
    int count = in->file.custom_operators.count;
    custom_operator *custom = ARENA_NEW(in->pool, custom_operator, count);
    result->import.custom = custom;
    result->import.custom_count = count;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        name_list sources = words_of(given[i].sources);
        for (int k = 0; k < sources.count; k++)
            add_once(in->pool, &result->custom.sources, resolve(in, sources.names[k]));
        add_once(in->pool, &result->custom.functions, given[i].function);
        ok &= read_operator(in, &given[i], &custom[i]);
    }
    return ok;
}

bool settings_read(arena *pool, diag *log, const char *path, settings *result) {
    config in = {.pool = pool,
                 .log = log,
                 .path = path,
                 .folder = strchr(path, '/') ? path_folder(pool, path) : "",
                 .file = {.min_sqnr = NAN, .architecture = -1, .precision = -1, .weights = -1}};
    const config_file *file = &in.file;
    bool ok = yaml_read_file(pool, log, path, config_fields, &in.file);
    if (file->version > CONFIG_VERSION)
        return diag_error(log, "%s is of version %d, and needs a newer onnx2rtl", path,
                          file->version);
    if (!ok)
        return false;
    if (file->target && file->core)
        return diag_error(log, "%s: give 'target' or 'core', not both", path);
    *result = (settings){.config_path = path,
                         .name = file->name,
                         .target = resolve_target(&in, file->target),
                         .core = resolve(&in, file->core),
                         .has_architecture = file->architecture >= 0,
                         .architecture = (target_architecture)file->architecture,
                         .interval = file->interval,
                         .import = {.inputs = file->inputs.items,
                                    .input_count = file->inputs.count,
                                    .outputs = file->outputs.items,
                                    .output_count = file->outputs.count},
                         .host_nodes = words_of(file->host),
                         .has_goal = !isnan(file->min_sqnr),
                         .goal_db = file->min_sqnr,
                         .samples = read_samples(&in)};
    ok &= read_shapes(&in, &result->import);
    ok &= read_constants(&in, &result->import);
    ok &= read_states(&in, &result->import);
    ok &= read_quantization(&in, &result->quantize);
    ok &= read_preprocessing(&in, result);
    ok &= read_operators(&in, result);
    return ok;
}
