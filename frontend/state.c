#include "frontend/state.h"

#include "base/spelling.h"
#include "ir/graph/state.h"

#include <string.h>

enum { MOST_STATE_BYTES = 1 << 30 };

static int find_state(const frontend_options *options, const char *input) {
    int found = 0;
    while (found < options->state_count && strcmp(options->states[found].input, input) != 0)
        found++;
    return found;
}

bool is_state_input(const frontend_options *options, const char *name) {
    return find_state(options, name) < options->state_count;
}

bool check_state_inputs(arena *pool, diag *log, const frontend_options *options,
                        const input_list *inputs) {
    const char **names = ARENA_NEW(pool, const char *, inputs->count);
    for (int i = 0; i < inputs->count; i++)
        names[i] = inputs->items[i].name;
    for (int i = 0; i < options->state_count; i++) {
        const char *name = options->states[i].input;
        const frontend_input *input = find_input(inputs, name);
        if (!input)
            return diag_error(log, "--state: the model has no input '%s'; %s", name,
                              inputs->count ? spelling_advice(pool, name, names, inputs->count)
                                            : "it has none");
        if (input->tensor.data)
            return diag_error(log, "input '%s' has both --const and --state; leave one out", name);
        if (find_state(options, name) < i)
            return diag_error(log, "--state is given twice for input '%s'", name);
    }
    return true;
}

// A size that is known only at run time is checked then.
static bool can_replace(const rt_tensor *after, const rt_tensor *before) {
    bool fits =
        after->type == before->type && (after->rank == RT_UNKNOWN || after->rank == before->rank);
    for (int axis = 0; fits && axis < after->rank; axis++)
        fits = after->dims[axis] == RT_UNKNOWN || after->dims[axis] == before->dims[axis];
    return fits;
}

static bool connect_state(arena *pool, diag *log, const state_pair *pair, ir_model *model) {
    const rt_graph *graph = model->graph;
    int input = 0, output = 0;
    while (strcmp(graph->values[graph->inputs[input]].name, pair->input) != 0)
        input++;
    while (output < graph->output_count && strcmp(model->output_names[output], pair->output) != 0)
        output++;
    if (output == graph->output_count)
        return diag_error(
            log, "--state: the model has no output '%s' for input '%s' to take; %s", pair->output,
            pair->input,
            spelling_advice(pool, pair->output, model->output_names, graph->output_count));
    const rt_tensor *before = graph_tensor(graph, graph->inputs[input]);
    const rt_tensor *after = graph_tensor(graph, graph->outputs[output]);
    if (!model->unsupported_count && !can_replace(after, before))
        return diag_error(log,
                          "--state: input '%s' is %s %s, but output '%s' is %s %s; a state must "
                          "keep its type and its shape",
                          pair->input, rt_type_name(before->type), rt_shape_text(before).text,
                          pair->output, rt_type_name(after->type), rt_shape_text(after).text);
    if (rt_elements(before) == 0)
        return diag_error(log, "--state: input '%s' has no elements, and a state cannot grow",
                          pair->input);
    if (graph->output_count == 1)
        return diag_error(log, "--state would leave the model no output; name another tensor "
                               "beside the states with --outputs");
    if (rt_bytes(before) > MOST_STATE_BYTES - rt_state_bytes(graph))
        return diag_error(log, "--state: with input '%s', the state is past the limit of 1 GiB",
                          pair->input);
    model_carry_state(pool, model, input, output);
    return true;
}

bool connect_states(arena *pool, diag *log, const frontend_options *options, ir_model *model) {
    for (int i = 0; i < options->state_count; i++)
        if (!connect_state(pool, log, &options->states[i], model))
            return false;
    return true;
}
