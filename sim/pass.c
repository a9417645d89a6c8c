#include "sim/pass.h"

#include "ir/layers/evaluate/segment.h"
#include "ir/layers/transfer.h"

static rt_transfer input_in_work(const rt_image *image, int segment, int input) {
    int first = rt_image_segment_at(image, segment).first_transfer;
    return rt_image_transfer_at(image, first + input).copy;
}

uint64_t pass_inputs_in_work(const package *contents, int segment, const void *work) {
    uint64_t sum = 0;
    for (int i = 0; i < contents->program->segments[segment].input_count; i++) {
        rt_transfer view = input_in_work(&contents->image, segment, i);
        sum = rt_checksum_add(sum, rt_transfer_checksum(&view, work));
    }
    return sum;
}

uint64_t pass_inputs_in_model(const layer_program *program, int segment, int16_t *const *buffers) {
    uint64_t sum = 0;
    for (int i = 0; i < program->segments[segment].input_count; i++) {
        const layer_transfer *input = &program->segments[segment].inputs[i];
        rt_transfer view = transfer_resolve(program, input, 16);
        sum = rt_checksum_add(sum, rt_transfer_checksum(&view, buffers[input->device.buffer]));
    }
    return sum;
}

static void load_input(const segment_buffers *buffers, const layer_transfer *input,
                       rt_transfer in_work, const void *work) {
    arena scratch = {0};
    rt_transfer in_model = transfer_resolve(buffers->program, input, 16);
    int16_t *values = ARENA_NEW(&scratch, int16_t, rt_transfer_elements(&in_work));
    rt_transfer_gather(&in_work, work, values);
    segment_hold(buffers, input->device.buffer);
    rt_transfer_scatter(&in_model, values, buffers->fixed[input->device.buffer]);
    arena_release(&scratch);
}

void pass_evaluate(const package *contents, int segment, const void *work,
                   const layer_observer *observer) {
    arena pool = {0};
    segment_buffers buffers = segment_buffers_fixed(&pool, contents->program);
    const layer_segment *stored = &contents->program->segments[segment];
    for (int i = 0; i < stored->input_count; i++)
        load_input(&buffers, &stored->inputs[i], input_in_work(&contents->image, segment, i), work);
    integer_model_layers(&buffers, stored, observer);
    segment_abandon(&buffers, stored);
    arena_release(&pool);
}
