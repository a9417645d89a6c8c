#include "compiler/verbs/support.h"

void context_progress(const compiler_context *context, double samples_done, int64_t sample_count) {
    if (context->progress)
        context->progress(context->state, samples_done, sample_count);
}

void context_show(const compiler_context *context, const char *lines) {
    if (context->show)
        context->show(context->state, lines);
}

sample_set *open_package_samples(const compiler_context *context, const package *contents,
                                 name_list words, bool finite_only) {
    sample_request request = {
        .ports = sample_ports_of(context->pool, contents->graph, contents->preprocessing),
        .port_count = contents->graph->input_count,
        .words = words,
        .flag = "--input",
        .finite_only = finite_only};
    return samples_open(context->pool, context->log, &request);
}
