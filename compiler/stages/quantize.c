// Gives the layers their fixed numbers, and measures what that cost in accuracy.
#include "compiler/stages/compilation.h"

#include <assert.h>

void compilation_warn(compilation *job, const char *message) {
    diag_warning(job->log, "%s", message);
    *ARENA_PUSH(job->pool, job->warnings.names, job->warnings.count) = message;
}

static int64_t number_in_set(const compilation *job, int64_t index) {
    return index + (job->left_out && index >= job->left_out - 1);
}

static const rt_tensor *read_sample(void *state, int64_t index) {
    const compilation *job = state;
    return samples_read(job->samples, number_in_set(job, index));
}

static const char *label_sample(void *state, arena *pool, int64_t index) {
    const compilation *job = state;
    return samples_label(job->samples, pool, number_in_set(job, index));
}

sample_source compilation_samples(compilation *job) {
    return (sample_source){samples_count(job->samples) - (job->left_out > 0), read_sample,
                           label_sample, job};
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
    sample_source samples = job->samples ? compilation_samples(job) : (sample_source){0};
    quantize_request request = {.model = job->model,
                                .graph = job->parts.host,
                                .program = job->parts.program,
                                .custom = rt_call_custom,
                                .custom_state = job->functions,
                                .samples = job->samples ? &samples : NULL,
                                .repairs = job->repairs,
                                .settles_ties = job->parts.settles_ties,
                                .prefers_shifts = job->where.architecture == ARCHITECTURE_STREAM,
                                .narrow_noise = job->narrow_noise,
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
    job->outlier = result.outlier_ratio > 0 ? 1 + result.outlier : 0;
    if (job->outlier)
        compilation_warn(
            job, arena_format(job->pool,
                              "%s alone sets the ranges: in '%s' it is %.0f times as large as any "
                              "other sample, which leaves the others few integers",
                              samples_label(job->samples, job->pool, result.outlier),
                              result.outlier_tensor, result.outlier_ratio));
    return true;
}

static bool has_given_scales(const layer_program *program) {
    bool any = false;
    for (int i = 0; i < program->buffer_count; i++)
        any |= program->buffers[i].given_scale > 0;
    return any;
}

// The layers' real numbers are the reference, unless the model rounds where they do not.
bool stage_analyse(compilation *job) {
    const layer_program *program = job->parts.program;
    if (!job->samples)
        return true;
    sample_source samples = compilation_samples(job);
    analysis_request request = {.net = {job->parts.host, program, rt_call_custom, job->functions},
                                .model = has_given_scales(program) ? job->model->graph : NULL,
                                .source = job->model->graph,
                                .samples = &samples,
                                .quick = true};
    job->analysis = ARENA_NEW(job->pool, error_analysis, 1);
    return analyse_errors(job->pool, job->log, &request, job->analysis);
}
