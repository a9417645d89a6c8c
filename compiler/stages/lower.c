// Chooses the target, and places each node on it or on the host.
#include "codegen/backends.h"
#include "compiler/stages/compilation.h"

bool stage_target(compilation *job) {
    settings *chosen = &job->settings;
    const char *name = chosen->target ? chosen->target : DEFAULT_TARGET;
    if (chosen->core ? !target_load_package(job->pool, job->log, chosen->core, &job->where)
                     : !target_load(job->pool, job->log, name, &job->where))
        return false;
    int *bits = &chosen->quantize.activation_bits;
    if (!*bits)
        *bits = job->where.shape.activation_bits ? job->where.shape.activation_bits : 16;
    return backend_of(&job->where)->target_core(job->log, &job->where, *bits, &job->core);
}

bool stage_partition(compilation *job) {
    partition_options options = {.host_nodes = job->settings.host_nodes.names,
                                 .host_node_count = job->settings.host_nodes.count,
                                 .activation_bits = job->core.activation_bits,
                                 .multipliers = estimate_core(&job->where, &job->core).multipliers,
                                 .repairs = job->repairs};
    backend_of(&job->where)->limits(&job->core, &options);
    // A core that is yet to be sized may turn out smaller, and a built one can gain no unit.
    options.runs_gates &= !resources_stated(&job->where.budget) &&
                          (!job->where.package_folder || (job->core.units & UNIT_DEPTHWISE));
    return partition_model(job->pool, job->log, job->model, &options, &job->parts);
}

bool stage_accept(compilation *job) {
    return backend_of(&job->where)->accepts(job->log, &job->where, &job->core, job->parts.program);
}
