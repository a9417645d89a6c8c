#include "ir/layers/evaluate/integer_model.h"

#include "ir/layers/evaluate/fixed.h"

typedef struct {
    segment_buffers buffers;
    const layer_observer *observer;
} integer_run;

void integer_model_layers(const segment_buffers *buffers, const layer_segment *segment,
                          const layer_observer *observer) {
    const layer_program *program = buffers->program;
    for (int i = segment->first_layer; i < segment->first_layer + segment->layer_count; i++) {
        segment_begin_layer(buffers, i);
        const ir_layer *layer = &program->layers[i];
        int64_t clipped = evaluate_fixed_layer(layer, program->activation_bits, buffers->fixed);
        if (buffers->clips)
            clip_count_add(&buffers->clips->layers[i],
                           (clip_count){clipped, view_elements(&layer->output)});
        if (observer && observer->after_layer)
            observer->after_layer(observer->state, i, buffers->fixed);
        segment_end_layer(buffers, i);
    }
}

void integer_model_segment(const segment_buffers *buffers, const layer_observer *observer,
                           const rt_call *call) {
    const layer_program *program = buffers->program;
    const layer_segment *segment = segment_of(program, call);
    for (int64_t chunk = 0; chunk < segment_chunks(segment, call); chunk++) {
        segment_load(buffers, call, chunk);
        integer_model_layers(buffers, segment, observer);
        segment_store(buffers, call, chunk);
    }
}

static bool run_segment(void *state, const rt_call *call) {
    const integer_run *run = state;
    integer_model_segment(&run->buffers, run->observer, call);
    return true;
}

rt_status integer_model_run(rt_context *context, const network *net, const layer_observer *observer,
                            const rt_tensor *inputs, rt_tensor *outputs) {
    arena pool = {0};
    integer_run run = {segment_buffers_fixed(&pool, net->program), observer};
    run.buffers.clips = observer ? observer->clips : NULL;
    rt_status status = network_run(context, net, run_segment, &run, inputs, outputs);
    arena_release(&pool);
    return status;
}
