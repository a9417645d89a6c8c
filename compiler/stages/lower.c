// Chooses the target, and places each node on it or on the host.
#include "codegen/tiled/emit_rtl.h"
#include "compiler/stages/compilation.h"

bool stage_target(compilation *job) {
    settings *chosen = &job->settings;
    const char *name = chosen->target ? chosen->target : DEFAULT_TARGET;
    if (chosen->core ? !target_load_package(job->pool, job->log, chosen->core, &job->where)
                     : !target_load(job->pool, job->log, name, &job->where))
        return false;
    if (chosen->core && !rtl_accepts_images(job->pool, job->log, chosen->core, &job->where.shape))
        return false;
    int *bits = &chosen->quantize.activation_bits;
    if (!*bits)
        *bits = job->where.shape.activation_bits ? job->where.shape.activation_bits : 16;
    return true;
}

bool stage_partition(compilation *job) {
    core_config core;
    if (!target_core(job->log, &job->where, job->settings.quantize.activation_bits, 0, &core))
        return false;
    partition_options options = {.index_limit = core_index_limit(&core),
                                 .host_nodes = job->settings.host_nodes.names,
                                 .host_node_count = job->settings.host_nodes.count};
    return partition_model(job->pool, job->log, job->model, &options, &job->parts);
}

bool compilation_lower(compilation *job) {
    return stage_target(job) && stage_import(job) && stage_partition(job);
}
