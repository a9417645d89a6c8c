// Gives the layers their fixed numbers, and measures what that cost in accuracy.
#include "compiler/stages/compilation.h"

#include <assert.h>

static void warn(compilation *job, const char *message) {
    diag_warning(job->log, "%s", message);
    *ARENA_PUSH(job->pool, job->warnings.names, job->warnings.count) = message;
}

// Gives the number of nodes that were not pinned already.
static int pin_to_host(compilation *job, const quantize_result *result) {
    name_list *pinned = &job->settings.host_nodes;
    int before = pinned->count;
    const char **names = ARENA_NEW(job->pool, const char *, before + result->unreached_count);
    for (int i = 0; i < before; i++)
        names[i] = pinned->names[i];
    pinned->names = names;
    for (int i = 0; i < result->unreached_count; i++) {
        int origin = result->unreached_origins[i];
        if (job->parts.placements[origin].kind != PLACEMENT_HOST)
            pinned->names[pinned->count++] = job->model->origins[origin].name;
    }
    return pinned->count - before;
}

static bool quantize(compilation *job, quantize_result *result) {
    sample_source samples = job->samples ? samples_as_source(job->samples) : (sample_source){0};
    quantize_request request = {.model = job->model,
                                .graph = job->parts.host,
                                .program = job->parts.program,
                                .custom = rt_call_custom,
                                .custom_state = job->functions,
                                .samples = job->samples ? &samples : NULL,
                                .options = job->settings.quantize};
    *result = (quantize_result){0};
    return quantize_program(job->pool, job->log, &request, result);
}

// Layers that no sample reaches have no scales, so their nodes move to the host.
bool stage_quantize(compilation *job) {
    bool *unreached = ARENA_NEW(job->pool, bool, job->model->origin_count);
    quantize_result result;
    for (;;) {
        if (!quantize(job, &result))
            return false;
        if (result.unreached_count == 0)
            break;
        for (int i = 0; i < result.unreached_count; i++)
            unreached[result.unreached_origins[i]] = true;
        int added = pin_to_host(job, &result);
        assert(added > 0);
        job->unreached_nodes += added;
        if (!stage_partition(job))
            return false;
    }
    for (int i = 0; i < job->model->origin_count; i++)
        if (unreached[i] && job->parts.placements[i].kind == PLACEMENT_HOST)
            job->parts.placements[i].reason = "no calibration sample gave it any values";
    job->scales = result.scales;
    job->port_ranges = result.port_ranges;
    if (result.outlier_ratio > 0)
        warn(job, arena_format(job->pool,
                               "%s alone sets the ranges: in '%s' it is %.0f times as large as any "
                               "other sample, which leaves the others few integers. Check that it "
                               "was prepared as they were",
                               samples_label(job->samples, job->pool, result.outlier),
                               result.outlier_tensor, result.outlier_ratio));
    return true;
}

bool stage_analyse(compilation *job) {
    const layer_program *program = job->parts.program;
    if (!job->samples)
        return true;
    sample_source samples = samples_as_source(job->samples);
    analysis_request request = {.net = {job->parts.host, program, rt_call_custom, job->functions},
                                .source = job->model->graph,
                                .samples = &samples,
                                .quick = true};
    job->analysis = ARENA_NEW(job->pool, error_analysis, 1);
    if (!analyse_errors(job->pool, job->log, &request, job->analysis))
        return false;
    if (!analysis_is_poor(job->analysis, program))
        return true;
    enum { NAMED_LAYERS = 3 };
    int worst[NAMED_LAYERS];
    int count = analysis_worst_layers(job->analysis, program, worst, NAMED_LAYERS);
    const char *weakness = analysis_weakness(job->pool, job->analysis, job->model->output_names);
    warn(job, arena_format(job->pool, "accuracy is poor: %.1f dB of signal to noise%s%s",
                           job->analysis->headline_db, weakness ? ", but " : "",
                           weakness ? weakness : ""));
    for (int i = 0; i < count; i++)
        diag_note(job->log, "layer '%s' has %.1f dB on its own: %s", program->layers[worst[i]].name,
                  job->analysis->layers[worst[i]].own_sqnr_db,
                  analysis_advice(job->pool, job->analysis, program, worst[i]));
    return true;
}
