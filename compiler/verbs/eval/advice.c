#include "compiler/verbs/eval/advice.h"

#include "base/numbers.h"
#include "quant/accuracy/trial.h"

enum { MOST_SAMPLES = 8, LEAST_GAIN_DB = 1 };

typedef struct {
    arena *pool;
    const layer_program *program;
    const ir_model *model;
    const trial_bench *bench;
    double base_db;
} adviser;

static bool reads_buffer(const ir_layer *layer, int buffer) {
    const layer_view *views[LAYER_MAX_VIEWS];
    bool reads = false;
    for (int v = layer_views(layer, views); v-- > 1;)
        reads |= views[v]->buffer == buffer;
    return reads;
}

// A layer's result is still rounded if a reader stays on the core, so its readers are tried too.
static double try_on_host(const adviser *job, int index, bool with_readers, text *flags) {
    const layer_program *program = job->program;
    bool *in_integers = ARENA_NEW(job->pool, bool, program->layer_count);
    for (int i = 0; i < program->layer_count; i++) {
        const ir_layer *layer = &program->layers[i];
        in_integers[i] = i != index && !(with_readers &&
                                         reads_buffer(layer, program->layers[index].output.buffer));
        for (int o = 0; !in_integers[i] && o < layer->origin_count; o++)
            if (layer->origins[o] < job->model->origin_count)
                text_print(flags, " '%s'", job->model->origins[layer->origins[o]].name);
    }
    return trial_grade(job->bench, in_integers) - job->base_db;
}

static const char *remedy_for(const adviser *job, int index) {
    text alone = {.pool = job->pool}, joined = alone;
    double alone_gain = try_on_host(job, index, false, &alone);
    double joined_gain = try_on_host(job, index, true, &joined);
    bool needs_readers = joined_gain > alone_gain + 3 * LEAST_GAIN_DB;
    double gain = needs_readers ? joined_gain : alone_gain;
    if (gain < LEAST_GAIN_DB)
        return "; in floating point, it alone gained nothing on these samples";
    return arena_format(job->pool,
                        "; in floating point, as with --host%s, these samples gained %.1f dB",
                        text_string(needs_readers ? &joined : &alone), gain);
}

void advise_on_layers(const network *net, const ir_model *model, const sample_source *samples,
                      evaluation *result) {
    const layer_program *program = net->program;
    const error_analysis *errors = &result->errors;
    arena scratch = {0};
    adviser job = {.pool = result->pool, .program = program, .model = model};
    result->worst_count = analysis_worst_layers(errors, program, result->worst, NAMED_LAYERS);
    if (result->worst_count > 0 && errors->headline_output >= 0 &&
        errors->grade_db < POOR_16_BIT_DB)
        job.bench = trial_open(&scratch, net, model->graph, samples,
                               errors->outputs[errors->graded_output].worst_sample,
                               min64(MOST_SAMPLES, quick_sample_count(program, samples->count)));
    bool *all = ARENA_NEW(&scratch, bool, program->layer_count);
    for (int i = 0; i < program->layer_count; i++)
        all[i] = true;
    job.base_db = job.bench ? trial_grade(job.bench, all) : 0;
    for (int i = 0; i < result->worst_count; i++)
        result->advice[i] =
            arena_format(result->pool, "%s%s",
                         analysis_diagnosis(result->pool, errors, program, result->worst[i]),
                         job.bench ? remedy_for(&job, result->worst[i]) : "");
    arena_release(&scratch);
}
