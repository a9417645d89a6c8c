#include "ir/lower/steps.h"

#include "base/numbers.h"
#include "ir/lower/draft.h"
#include "ir/lower/storage.h"

void steps_begin(stepper *run) {
    run->first_layer = run->steps > 1 ? run->work->program->layer_count : -1;
}

void steps_end(stepper *run, bool backward) {
    layer_program *program = run->work->program;
    if (run->first_layer >= 0)
        program->layers[run->first_layer].loop =
            (layer_loop){program->layer_count - run->first_layer, backward};
    run->first_layer = -1;
}

strip strip_new(const stepper *run, const char *role, int64_t steps, int64_t width) {
    lowering *work = run->work;
    const char *name = work->graph.values[work->node->outputs[0]].name;
    const rt_tensor shape = {.rank = 1, .dims = {steps * run->batch * width}};
    const layout place =
        new_buffer(work, role ? arena_format(work->pool, "%s (%s)", name, role) : name, &shape,
                   (int[]){0}, NULL);
    return (strip){place.source, 0, width, run->batch * width, width, 1};
}

static layer_view view_of(const stepper *run, strip values) {
    return (layer_view){
        .buffer = values.buffer,
        .rank = 4,
        .offset = values.offset,
        .dims = {run->steps, 1, run->batch, values.width},
        .strides = {values.step_stride, 0, values.item_stride, values.channel_stride}};
}

ir_layer step_of(const stepper *run, strip input) {
    ir_layer layer = plain_layer(run->work, LAYER_SUM);
    layer.input = layer.output = view_of(run, input);
    layer.side.buffer = NO_BUFFER;
    return layer;
}

ir_layer step_product(const stepper *run, strip input, const float *weights, float *bias,
                      int64_t width) {
    ir_layer layer = step_of(run, input);
    layer.kind = LAYER_CONV;
    layer.macs = run->steps * run->batch * input.width * width;
    layer.real.weights = weights;
    layer.real.bias = bias;
    layer.output = view_of(run, strip_part(input, 0, width));
    return layer;
}

ir_layer step_gate(const stepper *run, strip input, strip factors) {
    ir_layer layer = step_of(run, input);
    layer.kind = LAYER_GATE;
    layer.matrix = (layer_view){.buffer = factors.buffer,
                                .rank = 3,
                                .offset = factors.offset,
                                .dims = {run->steps, 1, factors.width},
                                .strides = {run->steps > 1 ? factors.step_stride : 0, 0, 1}};
    return layer;
}

ir_layer step_joined(const stepper *run, ir_layer layer, side_op op, strip side) {
    layer.side_op = op;
    layer.side = view_of(run, side);
    return layer;
}

strip step_into(const stepper *run, ir_layer layer, strip output) {
    layer_program *program = run->work->program;
    layer.output = view_of(run, output);
    // A loop's layers must keep their steps as their first axis.
    if (run->first_layer >= 0)
        *ARENA_PUSH(run->work->pool, program->layers, program->layer_count) = layer;
    else
        add_layer(run->work, layer);
    return output;
}

strip step_make(const stepper *run, ir_layer layer, const char *role) {
    layer.name = arena_format(run->work->pool, "%s (%s)", layer.name, role);
    const int64_t width = view_channels(&layer.output);
    const int64_t room =
        run->first_layer >= 0 && run->batch == 1 ? round_up(width, MATRIX_ROW_ALIGNMENT) : width;
    return step_into(run, layer, strip_part(strip_new(run, role, run->steps, room), 0, width));
}
