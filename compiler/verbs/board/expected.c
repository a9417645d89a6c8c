#include "compiler/verbs/board/expected.h"

#include "ir/graph/host_context.h"
#include "sim/reference.h"

bool run_integer_model(board_client *client, board_sample *sample, layer_observer observer) {
    const int count = client->net.graph->output_count;
    rt_tensor *outputs = ARENA_NEW(sample->pool, rt_tensor, count);
    rt_context context = host_context_exact();
    context.state = client->state;
    observer.clips = sample->clips;
    if (integer_model_run(&context, &client->net, &observer, sample->inputs, outputs) != RT_OK)
        return network_report_failure(client->link.context->log, &context, sample->label);
    for (int i = 0; i < count; i++)
        sample->outputs[i] = tensor_copy(sample->pool, outputs[i]);
    network_release_outputs(&context, &client->net, outputs);
    return true;
}
