// Chooses the target, and places each node on it or on the host.
#include "codegen/backends.h"
#include "compiler/stages/compilation.h"

#include <math.h>

// For a network that normalizes. More would gain a few percent of its speed, and cost 10 dB.
static const double USUAL_NARROW_NOISE = 0.002;

static bool choose_architecture(compilation *job) {
    const settings *chosen = &job->settings;
    target *where = &job->where;
    if (chosen->has_architecture && chosen->core && chosen->architecture != where->architecture)
        return diag_error(
            job->log,
            "the core of %s is not of the architecture '%s'; use --target in place of --core",
            chosen->core, architecture_names[chosen->architecture]);
    where->architecture = chosen->has_architecture ? chosen->architecture : where->architecture;
    where->interval = chosen->interval;
    if (where->architecture == ARCHITECTURE_STREAM && chosen->import.state_count)
        return diag_error(job->log,
                          "a streaming core keeps nothing from one sample to the next, so it "
                          "cannot have --state; use the tiled core (--architecture tiled)");
    return !where->interval || where->architecture == ARCHITECTURE_STREAM ||
           diag_error(job->log, "only a streaming core has an interval; add --architecture stream");
}

bool stage_target(compilation *job) {
    settings *chosen = &job->settings;
    const char *name = chosen->target ? chosen->target : DEFAULT_TARGET;
    if (chosen->core ? !target_load_package(job->pool, job->log, chosen->core, &job->where)
                     : !target_load(job->pool, job->log, name, &job->where))
        return false;
    if (!choose_architecture(job))
        return false;
    int *bits = &chosen->quantize.activation_bits;
    if (!*bits)
        *bits = job->where.shape.activation_bits ? job->where.shape.activation_bits : 16;
    if (!backend_of(&job->where)->target_core(job->log, &job->where, *bits, &job->core))
        return false;
    if (chosen->quantize.narrow_sqnr > 0 && compilation_may_widen(job))
        job->narrow_noise = pow(10, -chosen->quantize.narrow_sqnr / 10);
    else if (chosen->quantize.narrow_sqnr > 0)
        diag_warning(job->log, "'narrow_sqnr' is ignored, because it needs --precision int8 and a "
                               "core that can have the unit 'wide'");
    return true;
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
    if (core->activation_bits == 8 && resources_stated(&job->where.budget))
        options.row_unit = options.transposer = OFFER_NONE;
    // A core that exists already gains no units.
    if (job->where.shape.activation_bits) {
        options.row_unit = options.row_unit == OFFER_BUILT ? OFFER_BUILT : OFFER_NONE;
        options.transposer = options.transposer == OFFER_BUILT ? OFFER_BUILT : OFFER_NONE;
    }
    return options;
}

bool compilation_may_widen(const compilation *job) {
    return job->core.activation_bits == 8 && options_for(job, &job->core).row_unit != OFFER_NONE;
}

// Eight bits are too few for what passes through Softmax and the normalizations of a deep network.
// If the core can have only one width, such a network gets its 8 bits in the weights alone.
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
    const bool mixes = compilation_may_widen(job);
    if (!mixes)
        widen_for_rows(job);
    partition_options options = options_for(job, &job->core);
    // Other networks leave their few row nodes to the host, which loses no precision on them.
    if (mixes && !partition_needs_row_unit(job->model, &options)) {
        options.row_unit = OFFER_NONE;
        options.transposer = options.transposer == OFFER_BUILT ? OFFER_BUILT : OFFER_NONE;
    } else if (mixes && job->narrow_noise == 0) {
        job->narrow_noise = USUAL_NARROW_NOISE;
    }
    return partition_model(job->pool, job->log, job->model, &options, &job->parts);
}

// Names the host's nodes that part a streaming core in two, or that leave it nothing to do.
static bool check_one_segment(const compilation *job) {
    enum { NAMED_NODES = 5 };
    const rt_graph *host = job->parts.host;
    const int segments = job->parts.program->segment_count;
    if (segments == 1)
        return true;
    text nodes = {.pool = job->pool};
    int passed = segments == 0, named = 0, last = -1;
    for (const rt_node *node = host->nodes; node < host->nodes + host->node_count; node++) {
        passed += node->op == RT_OP_SEGMENT;
        if (passed == 0 || passed == segments || node->origin_count == 0 ||
            node->origins[0] == last)
            continue;
        last = node->origins[0];
        if (job->parts.placements[last].kind >= PLACEMENT_HOST && named++ < NAMED_NODES)
            text_print(&nodes, "\n  %s: %s", model_describe_origin(job->pool, job->model, last),
                       job->parts.placements[last].reason);
    }
    return diag_error(
        job->log, "%s; use the tiled core (--architecture tiled)%s",
        segments
            ? "a streaming core has no processor, so it cannot run host nodes between its layers"
            : "a streaming core could run none of this model's nodes",
        text_string(&nodes));
}

bool stage_accept(compilation *job) {
    if (job->where.architecture == ARCHITECTURE_STREAM && !check_one_segment(job))
        return false;
    return backend_of(&job->where)->accepts(job->log, &job->where, &job->core, job->parts.program);
}
