#include "codegen/package/image.h"

#include "codegen/package/forms.h"
#include "hw/registers.h"
#include "ir/graph/word_writer.h"
#include "ir/layers/transfer.h"

#include <assert.h>
#include <string.h>

typedef struct {
    text records;
    int count;
} table;

static void put_view(text *out, const layer_program *program, const hardware_plan *plan,
                     const layer_transfer *transfer) {
    int buffer = transfer->device.buffer;
    assert(!program->buffers[buffer].fixed_constant);
    rt_transfer view = transfer_resolve(program, transfer, buffer_bits(program, buffer));
    words_put(out, view.storage_bits);
    words_put(out, view.rank);
    words_put_real(out, view.scale);
    words_put(out, view.zero_point);
    words_put(out, view.host_offset);
    words_put(out,
              view.device_offset + plan->buffer_offset_bytes[buffer] / (view.storage_bits / 8));
    for (int axis = 0; axis < RT_TRANSFER_MAX_RANK; axis++) {
        words_put(out, view.dims[axis]);
        words_put(out, view.host_strides[axis]);
        words_put(out, view.device_strides[axis]);
    }
}

static void put_port(text *out, const package *contents, int port) {
    integer_form form = port_integer_form(contents, port);
    rt_preprocessing settings = {0};
    if (contents->preprocessing && port < contents->graph->input_count)
        settings = contents->preprocessing[port];
    words_put_real(out, form.scale);
    words_put(out, form.zero_point);
    words_put(out, settings.resize);
    words_put(out, settings.filter);
    words_put(out, settings.layout);
    words_put(out, settings.order);
    words_put_real(out, settings.crop_fraction);
    words_put_real(out, settings.pad_pixel);
    words_put_real(out, settings.divisor);
    for (int channel = 0; channel < 3; channel++) {
        words_put_real(out, settings.mean[channel]);
        words_put_real(out, settings.deviation[channel]);
    }
    words_put(out, form.converts);
}

static void put_channels(text *out, text *channels, const layer_program *program,
                         const hardware_plan *plan, int index) {
    const layer_buffer *buffer = &program->buffers[index];
    words_put(out, (int64_t)(channels->length / sizeof(rt_channel)));
    words_put(out, buffer->period);
    words_put(out, plan->buffer_offset_bytes[index] / (buffer_bits(program, index) / 8));
    for (int64_t c = 0; c < buffer->period; c++) {
        words_put_real(channels, buffer->channels[c].boost);
        words_put_real(channels, buffer->channels[c].centre);
    }
}

static void put_segment(text *out, table *transfers, text *channels, const layer_program *program,
                        const hardware_plan *plan, const layer_segment *segment) {
    words_put(out, segment->first_layer);
    words_put(out, segment->layer_count);
    words_put(out, transfers->count);
    words_put(out, segment->input_count);
    words_put(out, segment->output_count);
    words_put(out, segment->chunk_rows);
    const planned_segment kept =
        plan->segments ? plan->segments[segment - program->segments] : (planned_segment){0};
    words_put(out, kept.kept_loads);
    words_put(out, kept.kept_loads_bytes);
    for (int i = 0; i < segment->input_count + segment->output_count; i++, transfers->count++) {
        const layer_transfer *transfer = i < segment->input_count
                                             ? &segment->inputs[i]
                                             : &segment->outputs[i - segment->input_count];
        words_put(&transfers->records, transfer->port);
        put_view(&transfers->records, program, plan, transfer);
        put_channels(&transfers->records, channels, program, plan, transfer->device.buffer);
        words_put(&transfers->records, transfer->stays);
    }
}

static void put_layer(text *out, text *names, const layer_program *program,
                      const hardware_plan *plan, int index) {
    const ir_layer *layer = &program->layers[index];
    const planned_layer *scheduled = &plan->layers[index];
    words_put(out, (int64_t)names->length);
    text_append(names, layer->name, strlen(layer->name) + 1);
    words_put(out, scheduled->estimated_cycles);
    for (int queue = 0; queue < plan->queue_count; queue++) {
        words_put(out, scheduled->offset_bytes[queue]);
        words_put(out, scheduled->first[queue]);
        words_put(out, scheduled->end[queue]);
    }
    put_view(out, program, plan, &(layer_transfer){.device = layer->output});
    const layer_scaling *scaling = &layer->fixed.scaling;
    words_put(out, (scaling->low_clips ? CLIP_LIMITS_LOW : 0) |
                       (scaling->high_clips ? CLIP_LIMITS_HIGH : 0));
}

static void put_header(text *out, const layer_program *program, const hardware_plan *plan,
                       int64_t host_bytes) {
    words_put(out, plan->signature);
    words_put(out, plan->units);
    words_put(out, program->activation_bits);
    words_put(out, plan->address_bits);
    words_put(out, plan->work_bytes);
    words_put(out, host_bytes);
    words_put(out, plan->queue_count);
}

void image_write(text *out, const package *contents, const hardware_plan *plan, const text *graph,
                 int64_t host_bytes) {
    const layer_program *program = contents->program;
    text names = {.pool = out->pool}, header = names, channels = names;
    table ports = {names, contents->graph->input_count + contents->graph->output_count};
    table segments = {names, program->segment_count}, transfers = {names, 0};
    table layers = {names, program->layer_count};
    put_header(&header, program, plan, host_bytes);
    for (int i = 0; i < ports.count; i++)
        put_port(&ports.records, contents, i);
    for (int i = 0; i < segments.count; i++)
        put_segment(&segments.records, &transfers, &channels, program, plan, &program->segments[i]);
    for (int i = 0; i < layers.count; i++)
        put_layer(&layers.records, &names, program, plan, i);

    const table *tables[] = {&ports, &segments, &transfers, &layers, NULL};
    size_t bytes =
        header.length + names.length + channels.length + graph->length + (size_t)plan->image_bytes;
    for (const table **part = tables; *part; part++)
        bytes += (*part)->records.length;
    words_begin(out, RT_IMAGE_MAGIC, RT_IMAGE_FORMAT, bytes);
    words_put_block(out, header.bytes, header.length);
    for (const table **part = tables; *part; part++) {
        words_put(out, (*part)->count);
        words_put_block(out, (*part)->records.bytes, (*part)->records.length);
    }
    words_put_block(out, names.bytes, names.length);
    words_put_block(out, channels.bytes, channels.length);
    words_put_block(out, graph->bytes, graph->length);
    words_put_block(out, plan->image, (size_t)plan->image_bytes);
    words_seal(out);
}
