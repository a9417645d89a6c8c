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

static partition_options options_for(const compilation *job, const core_config *core) {
    partition_options options = {.host_nodes = job->settings.host_nodes.names,
                                 .host_node_count = job->settings.host_nodes.count,
                                 .activation_bits = core->activation_bits,
                                 .multipliers = estimate_core(&job->where, core).multipliers,
                                 .repairs = job->repairs};
    backend_of(&job->where)->limits(core, &options);
    // A core that is yet to be sized may turn out smaller, and a built one can gain no unit.
    options.runs_gates &= !resources_stated(&job->where.budget) &&
                          (!job->where.package_folder || (core->units & UNIT_DEPTHWISE));
    // A core that exists already gains no units.
    if (job->where.shape.activation_bits) {
        options.row_unit = options.row_unit == OFFER_BUILT ? OFFER_BUILT : OFFER_NONE;
        options.transposer = options.transposer == OFFER_BUILT ? OFFER_BUILT : OFFER_NONE;
    }
    return options;
}

// Eight bits are too few for what passes through Softmax and the normalizations of a deep network,
// and a core has one width of activations. So such a network gets its 8 bits in the weights alone.
static void widen_for_rows(compilation *job) {
    core_config wide;
    quantize_options *numbers = &job->settings.quantize;
    if (job->core.activation_bits != 8 || job->where.shape.activation_bits ||
        numbers->weight_bits == 16 ||
        !backend_of(&job->where)->target_core(&(diag){0}, &job->where, 16, &wide))
        return;
    const partition_options options = options_for(job, &wide);
    if (options.row_unit == OFFER_NONE || !partition_needs_row_unit(job->model, &options))
        return;
    diag_note(job->log,
              "the weights have 8 bits, but the activations keep 16, because the core has to "
              "normalize or take a Softmax between products");
    job->core = wide;
    numbers->activation_bits = 16;
    numbers->weight_bits = 8;
}

bool stage_partition(compilation *job) {
    widen_for_rows(job);
    const partition_options options = options_for(job, &job->core);
    return partition_model(job->pool, job->log, job->model, &options, &job->parts);
}

bool stage_accept(compilation *job) {
    return backend_of(&job->where)->accepts(job->log, &job->where, &job->core, job->parts.program);
}
