#include "sim/stream/recorder.h"

#include "codegen/package/streams.h"
#include "ir/layers/transfer.h"

stream_recorder stream_recorder_start(arena *pool, const layer_program *program) {
    const layer_segment *segment = program->segments;
    const int count = segment->input_count + segment->layer_count + segment->output_count;
    return (stream_recorder){pool, program, ARENA_NEW(pool, int16_t *, count)};
}

static void record_view(const stream_recorder *record, int stream, const layer_view *view,
                        int16_t *const *buffers) {
    const layer_transfer ordered = transfer_in_stream_order(&(layer_transfer){.device = *view});
    const rt_transfer walk = transfer_resolve(record->program, &ordered, 16);
    record->integers[stream] = ARENA_NEW(record->pool, int16_t, view_elements(view));
    rt_transfer_gather(&walk, buffers[view->buffer], record->integers[stream]);
}

void stream_record_layer(void *state, int index, int16_t *const *buffers) {
    const stream_recorder *record = state;
    const layer_segment *segment = record->program->segments;
    for (int i = 0; index == 0 && i < segment->input_count; i++)
        record_view(record, i, &segment->inputs[i].device, buffers);
    record_view(record, segment->input_count + index, &record->program->layers[index].output,
                buffers);
    for (int i = 0; index == segment->layer_count - 1 && i < segment->output_count; i++)
        record_view(record, segment->input_count + segment->layer_count + i,
                    &segment->outputs[i].device, buffers);
}
