#include "ir/layers/evaluate/segment.h"

#include "base/numbers.h"
#include "ir/layers/evaluate/fixed.h"
#include "ir/layers/evaluate/real.h"
#include "ir/layers/loop.h"
#include "ir/layers/transfer.h"
#include "ir/layers/views.h"

#include <limits.h>
#include <math.h>

static segment_buffers plan_buffers(arena *pool, const layer_program *program) {
    segment_buffers buffers = {
        .program = program,
        .memory = ARENA_NEW(pool, arena, program->buffer_count),
        .last_use = ARENA_NEW(pool, int, program->buffer_count),
    };
    for (int i = 0; i < program->layer_count; i++) {
        const layer_view *views[LAYER_MAX_VIEWS];
        for (int v = layer_views(&program->layers[i], views); v-- > 0;)
            buffers.last_use[views[v]->buffer] = i;
    }
    for (int s = 0; s < program->segment_count; s++)
        for (int i = 0; i < program->segments[s].output_count; i++)
            buffers.last_use[program->segments[s].outputs[i].device.buffer] = INT_MAX;
    return buffers;
}

// No layer writes a constant, so the casts below are safe.
segment_buffers segment_buffers_fixed(arena *pool, const layer_program *program) {
    segment_buffers buffers = plan_buffers(pool, program);
    buffers.fixed = ARENA_NEW(pool, int16_t *, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        buffers.fixed[i] = (int16_t *)program->buffers[i].fixed_constant;
    return buffers;
}

segment_buffers segment_buffers_real(arena *pool, const layer_program *program) {
    segment_buffers buffers = plan_buffers(pool, program);
    buffers.real = ARENA_NEW(pool, float *, program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        buffers.real[i] = (float *)program->buffers[i].constant;
    return buffers;
}

void segment_hold(const segment_buffers *buffers, int buffer) {
    int64_t elements = buffers->program->buffers[buffer].elements;
    if (buffers->fixed && !buffers->fixed[buffer])
        buffers->fixed[buffer] = ARENA_NEW(&buffers->memory[buffer], int16_t, elements);
    if (buffers->real && !buffers->real[buffer])
        buffers->real[buffer] = ARENA_NEW(&buffers->memory[buffer], float, elements);
}

static void drop(const segment_buffers *buffers, int buffer) {
    if (!buffers->memory[buffer].blocks)
        return;
    arena_release(&buffers->memory[buffer]);
    if (buffers->fixed)
        buffers->fixed[buffer] = NULL;
    else
        buffers->real[buffer] = NULL;
}

int64_t segment_chunks(const layer_segment *segment, const rt_call *call) {
    return segment->chunk_rows ? divide_up(call->inputs[0]->dims[0], segment->chunk_rows) : 1;
}

static int64_t chunk_start(const layer_segment *segment, const rt_tensor *host, int64_t chunk) {
    return chunk ? chunk * segment->chunk_rows * rt_elements_between(host, 1, host->rank) : 0;
}

static void copy_real(const layer_transfer *transfer, const rt_tensor *host, int64_t start,
                      float *buffer, bool to_host) {
    layer_view dense = transfer_host_view(transfer);
    int64_t left = rt_elements(host) - start;
    view_run far = view_first_run(&dense);
    for (view_run near = view_first_run(&transfer->device); near.count && left > 0;
         view_next_run(&near), view_next_run(&far)) {
        for (int64_t i = 0; i < near.count; i++) {
            int64_t index = far.offset + i * far.stride;
            float *value = &buffer[near.offset + i * near.stride];
            if (!to_host)
                *value = (float)rt_get_real(host, start + (index < left ? index : index % left));
            else if (index < left)
                rt_set_real(host, start + index,
                            rt_type_is_float(host->type) ? *value : nearbyintf(*value));
        }
    }
}

void segment_load(const segment_buffers *buffers, const rt_call *call, int64_t chunk) {
    const layer_segment *segment = segment_of(buffers->program, call);
    for (int i = 0; i < segment->input_count; i++) {
        const layer_transfer *transfer = &segment->inputs[i];
        const rt_tensor *host = call->inputs[transfer->port];
        int64_t start = chunk_start(segment, host, chunk);
        int buffer = transfer->device.buffer;
        segment_hold(buffers, buffer);
        if (buffers->fixed) {
            rt_transfer resolved = transfer_resolve(buffers->program, transfer, 16);
            int64_t clipped = rt_transfer_in(&resolved, host, start, buffers->fixed[buffer]);
            if (buffers->clips)
                clip_count_add(&buffers->clips->inputs[buffer],
                               (clip_count){clipped, rt_transfer_elements(&resolved)});
        } else {
            copy_real(transfer, host, start, buffers->real[buffer], false);
        }
    }
}

void segment_load_from(const segment_buffers *buffers, const segment_buffers *real,
                       const layer_segment *segment) {
    const layer_program *program = buffers->program;
    for (int i = 0; i < segment->input_count; i++) {
        const layer_view *view = &segment->inputs[i].device;
        const layer_buffer *buffer = &program->buffers[view->buffer];
        segment_hold(buffers, view->buffer);
        for (view_run run = view_first_run(view); run.count; view_next_run(&run))
            for (int64_t n = 0, e = run.offset; n < run.count; n++, e += run.stride)
                buffers->fixed[view->buffer][e] = (int16_t)buffer_integer(
                    buffer, e, real->real[view->buffer][e], buffer_bits(program, view->buffer));
    }
}

void segment_store(const segment_buffers *buffers, const rt_call *call, int64_t chunk) {
    const layer_segment *segment = segment_of(buffers->program, call);
    for (int i = 0; i < segment->output_count; i++) {
        const layer_transfer *transfer = &segment->outputs[i];
        const rt_tensor *host = &call->outputs[transfer->port];
        int64_t start = chunk_start(segment, host, chunk);
        int buffer = transfer->device.buffer;
        segment_hold(buffers, buffer);
        if (buffers->fixed) {
            rt_transfer resolved = transfer_resolve(buffers->program, transfer, 16);
            rt_transfer_out(&resolved, buffers->fixed[buffer], host, start);
        } else {
            copy_real(transfer, host, start, buffers->real[buffer], true);
        }
    }
    segment_abandon(buffers, segment);
}

static void hold_layer_buffers(const segment_buffers *buffers, int index) {
    const layer_view *views[LAYER_MAX_VIEWS];
    for (int v = layer_views(&buffers->program->layers[index], views); v-- > 0;)
        segment_hold(buffers, views[v]->buffer);
}

static void run_loop(const segment_buffers *buffers, const ir_layer *first) {
    for (int64_t turn = 0; turn < loop_steps(first); turn++) {
        for (const ir_layer *layer = first; layer < first + first->loop.layer_count; layer++) {
            const ir_layer step = layer_at_step(layer, loop_step_at(first, turn));
            if (buffers->fixed)
                evaluate_fixed_layer(&step, buffers->program->activation_bits, buffers->fixed);
            else
                evaluate_real_layer(&step, buffers->real);
        }
    }
}

void segment_begin_layer(const segment_buffers *buffers, int index) {
    const ir_layer *layer = &buffers->program->layers[index];
    for (int i = 0; i < max64(1, layer->loop.layer_count); i++)
        hold_layer_buffers(buffers, index + i);
    if (layer->loop.layer_count)
        run_loop(buffers, layer);
}

static void drop_layer_buffers(const segment_buffers *buffers, int index, int done) {
    const layer_view *views[LAYER_MAX_VIEWS];
    for (int v = layer_views(&buffers->program->layers[index], views); v-- > 0;)
        if (buffers->last_use[views[v]->buffer] <= done)
            drop(buffers, views[v]->buffer);
}

void segment_end_layer(const segment_buffers *buffers, int index) {
    drop_layer_buffers(buffers, index, index);
}

void segment_abandon(const segment_buffers *buffers, const layer_segment *segment) {
    for (int i = 0; i < segment->layer_count; i++)
        drop_layer_buffers(buffers, segment->first_layer + i, INT_MAX);
    for (int i = 0; i < segment->input_count; i++)
        drop(buffers, segment->inputs[i].device.buffer);
    for (int i = 0; i < segment->output_count; i++)
        drop(buffers, segment->outputs[i].device.buffer);
}
