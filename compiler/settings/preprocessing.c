// Gives each input its preprocessing rule.
#include "base/spelling.h"
#include "compiler/settings/settings.h"

#include <string.h>

static bool check_rule(diag *log, const char *path, const preprocessing_rule *rule,
                       const frontend_input *input) {
    rt_picture_axes axes;
    if (!rt_find_picture_axes(&input->tensor, rule->settings.layout, &axes))
        return diag_error(log,
                          "%s: cannot preprocess input '%s': %s is not one image of 1 or 3 "
                          "channels%s",
                          path, input->name, rt_shape_text(&input->tensor).text,
                          rule->settings.layout ? " in that layout" : "");
    bool is_grey = axes.channels < 0 || input->tensor.dims[axes.channels] == 1;
    return !is_grey || rule->channel_values < 3 ||
           diag_error(log, "%s: input '%s' has one channel, so 'mean' and 'std' take one number",
                      path, input->name);
}

// The rule without a name is for the remaining inputs that are images, and must suit at least one.
static bool apply_general_rule(diag *log, const char *path, const preprocessing_rule *rule,
                               const frontend_input *inputs, int count, const bool *named,
                               rt_preprocessing *result) {
    int applied = 0;
    for (int i = 0; i < count; i++) {
        rt_picture_axes axes;
        if (named[i] ||
            (count > 1 && !rt_find_picture_axes(&inputs[i].tensor, rule->settings.layout, &axes)))
            continue;
        if (!check_rule(log, path, rule, &inputs[i]))
            return false;
        result[i] = rule->settings;
        applied++;
    }
    return applied || diag_error(log, "%s: 'preprocessing' finds no input that is an image", path);
}

rt_preprocessing *settings_preprocessing(arena *pool, diag *log, const settings *chosen,
                                         const frontend_input *inputs, int count) {
    rt_preprocessing *result = ARENA_NEW(pool, rt_preprocessing, count);
    bool *named = ARENA_NEW(pool, bool, count);
    const char **names = ARENA_NEW(pool, const char *, count);
    for (int i = 0; i < count; i++)
        names[i] = inputs[i].name;
    const char *path = chosen->config_path;
    const preprocessing_rule *general = NULL;
    bool ok = true;
    for (int k = 0; ok && k < chosen->preprocessing_count; k++) {
        const preprocessing_rule *rule = &chosen->preprocessing[k];
        const char *name = rule->input.text;
        int i = 0;
        while (name && i < count && strcmp(names[i], name) != 0)
            i++;
        if (!name) {
            ok = !general || diag_error(log, "%s: two preprocessing rules have no 'input'", path);
            general = rule;
        } else if (i == count) {
            ok = diag_error(log, "%s:%d: the model has no input '%s'; %s", path, rule->input.line,
                            name, spelling_advice(pool, name, names, count));
        } else if (named[i]) {
            ok = diag_error(log, "%s:%d: input '%s' has a preprocessing rule already", path,
                            rule->input.line, name);
        } else {
            ok = check_rule(log, path, rule, &inputs[i]);
            named[i] = true;
            result[i] = rule->settings;
        }
    }
    ok = ok && (!general || apply_general_rule(log, path, general, inputs, count, named, result));
    return ok ? result : NULL;
}
