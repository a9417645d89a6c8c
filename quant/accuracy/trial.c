#include "quant/accuracy/trial.h"

#include "ir/graph/host_context.h"
#include "ir/graph/state.h"
#include "ir/layers/evaluate/fixed.h"
#include "ir/layers/evaluate/real.h"
#include "ir/layers/evaluate/segment.h"
#include "ir/layers/views.h"
#include "quant/accuracy/scores.h"

struct trial_bench {
    network net;
    const rt_graph *source;
    int64_t count;
    rt_tensor **inputs, **wanted; // for each sample
    segment_buffers real, fixed;
};

typedef struct {
    const trial_bench *bench;
    const bool *in_integers; // NULL for none
    rt_state state;
} trial;

static void convert(const trial_bench *bench, const layer_view *view, bool to_integers) {
    const layer_program *program = bench->net.program;
    const layer_buffer *buffer = &program->buffers[view->buffer];
    float *real = bench->real.real[view->buffer];
    int16_t *fixed = bench->fixed.fixed[view->buffer];
    for (view_run run = view_first_run(view); run.count && !buffer->constant; view_next_run(&run)) {
        for (int64_t i = 0, e = run.offset; i < run.count; i++, e += run.stride) {
            if (to_integers)
                fixed[e] =
                    (int16_t)buffer_integer(buffer, e, real[e], buffer_bits(program, view->buffer));
            else
                real[e] = (float)buffer_real(buffer, e, fixed[e]);
        }
    }
}

// Where the scale is a given one, the rounding is part of the model.
static void run_layer(const trial *run, int index) {
    const trial_bench *bench = run->bench;
    const layer_program *program = bench->net.program;
    const ir_layer *layer = &program->layers[index];
    const bool in_integers = run->in_integers && run->in_integers[index];
    const bool rounds = in_integers || program->buffers[layer->output.buffer].given_scale > 0;
    segment_begin_layer(&bench->real, index);
    if (rounds)
        segment_begin_layer(&bench->fixed, index);
    if (in_integers) {
        const layer_view *views[LAYER_MAX_VIEWS];
        for (int v = layer_views(layer, views); v-- > 1;)
            convert(bench, views[v], true);
        evaluate_fixed_layer(layer, program->activation_bits, bench->fixed.fixed);
    } else {
        evaluate_real_layer(layer, bench->real.real);
        if (rounds)
            convert(bench, &layer->output, true);
    }
    if (rounds)
        convert(bench, &layer->output, false);
    segment_end_layer(&bench->real, index);
    segment_end_layer(&bench->fixed, index);
}

static bool run_segment(void *state, const rt_call *call) {
    const trial *run = state;
    const layer_segment *segment = segment_of(run->bench->net.program, call);
    for (int64_t chunk = 0; chunk < segment_chunks(segment, call); chunk++) {
        segment_load(&run->bench->real, call, chunk);
        for (int i = 0; i < segment->layer_count; i++)
            run_layer(run, segment->first_layer + i);
        segment_store(&run->bench->real, call, chunk);
        segment_abandon(&run->bench->fixed, segment);
    }
    return true;
}

static rt_tensor *keep_tensors(arena *pool, const rt_tensor *tensors, int count) {
    rt_tensor *kept = arena_copy(pool, tensors, (size_t)count, sizeof *kept);
    for (int i = 0; i < count; i++)
        kept[i].data = arena_copy(pool, tensors[i].data, (size_t)rt_bytes(&tensors[i]), 1);
    return kept;
}

// NULL if a host node fails.
static rt_tensor *run_sample(arena *pool, trial run, const rt_tensor *inputs) {
    const network *net = &run.bench->net;
    rt_context context = host_context_exact();
    context.state = run.state;
    rt_tensor *outputs = ARENA_NEW(pool, rt_tensor, net->graph->output_count);
    if (network_run(&context, net, run_segment, &run, inputs, outputs) != RT_OK)
        return NULL;
    rt_tensor *kept = keep_tensors(pool, outputs, net->graph->output_count);
    network_release_outputs(&context, net, outputs);
    return kept;
}

trial_bench *trial_open(arena *pool, const network *net, const rt_graph *source,
                        const sample_source *samples, int64_t first, int64_t count) {
    trial_bench *bench = ARENA_NEW(pool, trial_bench, 1);
    *bench = (trial_bench){.net = *net,
                           .source = source,
                           .count = count,
                           .inputs = ARENA_NEW(pool, rt_tensor *, count),
                           .wanted = ARENA_NEW(pool, rt_tensor *, count),
                           .real = segment_buffers_real(pool, net->program),
                           .fixed = segment_buffers_fixed(pool, net->program)};
    const trial reference = {bench, NULL, graph_new_state(pool, net->graph)};
    for (int64_t i = 0; i < count; i++) {
        // A sequence is followed from its start.
        const int64_t index = graph_has_state(net->graph) ? i : first + i * samples->count / count;
        const rt_tensor *inputs = samples->read(samples->state, index % samples->count);
        if (!inputs)
            return NULL;
        bench->inputs[i] = keep_tensors(pool, inputs, net->graph->input_count);
        bench->wanted[i] = run_sample(pool, reference, bench->inputs[i]);
        if (!bench->wanted[i])
            return NULL;
    }
    return bench;
}

double trial_grade(const trial_bench *bench, const bool *in_integers) {
    arena pool = {0};
    scorecard *card = scorecard_start(&pool, bench->source, bench->count);
    const trial run = {bench, in_integers, graph_new_state(&pool, bench->net.graph)};
    double grade = EXACT_DB;
    for (int64_t i = 0; i < bench->count && grade > -EXACT_DB; i++) {
        arena scratch = {0};
        const rt_tensor *got = run_sample(&scratch, run, bench->inputs[i]);
        if (got)
            scorecard_add(card, i, bench->wanted[i], got);
        grade = got ? grade : -EXACT_DB;
        arena_release(&scratch);
    }
    const output_error *errors = scorecard_finish(&pool, card);
    for (int i = 0; i < bench->source->output_count; i++)
        grade = errors[i].is_judged ? fmin(grade, output_grade(&errors[i])) : grade;
    arena_release(&pool);
    return grade;
}
