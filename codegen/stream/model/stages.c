#include "codegen/stream/model/stages.h"

#include "base/numbers.h"
#include "codegen/package/streams.h"
#include "ir/layers/views.h"

enum { MOST_ELEMENTS = 1 << 24, MOST_TURNS = 512 };

typedef struct {
    arena *pool;
    diag *log;
    stream_design *design;
    int *streams; // by buffer: the stage that gives all of it, once something has read it
} builder;

static bool refuse(const builder *work, const char *name, const char *reason) {
    return diag_error(work->log, "a streaming core cannot run '%s': %s" USE_TILED_CORE, name,
                      reason);
}

static stream_stage *add_stage(builder *work, stream_stage stage) {
    stream_design *design = work->design;
    stage.elements = 1;
    for (int axis = 0; axis < stage.result_axes; axis++)
        stage.elements *= stage.counts[axis];
    stage.channels = max64(stage.channels, 1);
    stage.hold = max64(stage.hold, 1);
    *ARENA_PUSH(work->pool, design->stages, design->stage_count) = stage;
    return &design->stages[design->stage_count - 1];
}

static layer_view in_stream_order(const layer_view *view) {
    return transfer_in_stream_order(&(layer_transfer){.device = *view}).device;
}

static bool writes_buffer(const stream_stage *stage, int buffer) {
    return (stage->kind == STAGE_INPUT || stage->kind == STAGE_SCALE) &&
           stage->written.buffer == buffer;
}

// False if the view goes backwards, or meets another.
static bool mark_owner(const layer_view *view, int owner, int *owners) {
    int64_t last = -1;
    for (view_run run = view_first_run(view); run.count; view_next_run(&run))
        for (int64_t i = 0, at = run.offset; i < run.count; i++, last = at, at += run.stride) {
            if (at <= last || owners[at] >= 0)
                return false;
            owners[at] = owner;
        }
    return true;
}

static int64_t shortest_period(const int *owners, int64_t count) {
    for (int64_t period = 1;; period++) {
        int64_t at = period;
        while (count % period == 0 && at < count && owners[at] == owners[at - period])
            at++;
        if (at == count)
            return period;
    }
}

// The stage whose stream is the whole buffer, which is a merge if it has several writers.
static bool find_stream(builder *work, int buffer, const char *reader) {
    const int64_t elements = work->design->program->buffers[buffer].elements;
    if (elements > MOST_ELEMENTS)
        return refuse(work, reader, "it reads a tensor of more than 16,777,216 elements");
    stream_stage merge = {.kind = STAGE_MERGE,
                          .name = work->design->program->buffers[buffer].name,
                          .written = {.buffer = buffer},
                          .axis_count = 1,
                          .result_axes = 1,
                          .counts = {elements}};
    arena scratch = {0};
    int *owners = ARENA_NEW(&scratch, int, elements);
    for (int64_t i = 0; i < elements; i++)
        owners[i] = -1;
    bool orderly = true;
    int64_t covered = 0, turns = 1;
    for (int i = 0; i < work->design->stage_count; i++) {
        const stream_stage *writer = &work->design->stages[i];
        if (!writes_buffer(writer, buffer))
            continue;
        orderly &= mark_owner(&writer->written, merge.operand_count, owners);
        covered += writer->elements;
        *ARENA_PUSH(work->pool, merge.operands, merge.operand_count) =
            (stream_operand){.source = i, .buffer = buffer, .strides = {1}};
    }
    merge.owner_count = shortest_period(owners, elements);
    for (int64_t i = 1; i < merge.owner_count; i++)
        turns += owners[i] != owners[i - 1];
    merge.owners = arena_copy(work->pool, owners, (size_t)merge.owner_count, sizeof(int));
    arena_release(&scratch);
    if (merge.operand_count == 0 || !orderly || covered != elements || turns > MOST_TURNS)
        return refuse(work, reader, "the parts of its input do not make one orderly stream");
    if (merge.operand_count > 1)
        add_stage(work, merge);
    work->streams[buffer] =
        merge.operand_count > 1 ? work->design->stage_count - 1 : merge.operands[0].source;
    return true;
}

static bool begin_operand(builder *work, const layer_view *view, const char *reader,
                          stream_operand *operand) {
    const layer_buffer *buffer = &work->design->program->buffers[view->buffer];
    if (!buffer->constant && work->streams[view->buffer] == NO_STAGE &&
        !find_stream(work, view->buffer, reader))
        return false;
    *operand = (stream_operand){
        .source = work->streams[view->buffer], .buffer = view->buffer, .offset = view->offset};
    return true;
}

typedef struct {
    stream_stage *stage;
    stream_operand *input, *side;
} axis_list;

// `moves` are the input's rows, columns and other elements for one step along the axis.
static void add_axis(const axis_list *list, int64_t count, const int64_t moves[3],
                     int64_t side_stride) {
    const layer_view *view = &list->stage->layer->input;
    if (count == 1)
        return;
    const int axis = list->stage->axis_count++;
    list->stage->counts[axis] = count;
    list->input->row_steps[axis] = moves[0];
    list->input->column_steps[axis] = moves[1];
    list->input->strides[axis] = moves[0] * view->strides[view->rank - 3] +
                                 moves[1] * view->strides[view->rank - 2] + moves[2];
    list->side->strides[axis] = side_stride;
}

static void add_result_axes(const axis_list *list) {
    stream_stage *stage = list->stage;
    const ir_layer *layer = stage->layer;
    const int last = layer->output.rank - 1;
    int order[VIEW_MAX_RANK];
    const int count = stream_order(&layer->output, order);
    stage->hold = 1;
    for (int i = 0; i < count; i++) {
        const int axis = order[i];
        const int64_t size = layer->output.dims[axis], stride = layer->input.strides[axis];
        const int64_t side = layer->side.strides[axis], each = size / layer->groups;
        stage->hold = axis == last ? 1 : stage->hold * size;
        if (axis == last && layer_mixes_channels(layer)) {
            add_axis(list, layer->groups,
                     (int64_t[]){0, 0, view_channels(&layer->input) / layer->groups * stride},
                     each * side);
            add_axis(list, each, (int64_t[3]){0}, side);
        } else if (axis == last - 2) {
            add_axis(list, size, (int64_t[]){layer->rows.stride, 0, 0}, side);
        } else if (axis == last - 1) {
            add_axis(list, size, (int64_t[]){0, layer->columns.stride, 0}, side);
        } else {
            add_axis(list, size, (int64_t[]){0, 0, stride}, side);
        }
    }
    stage->result_axes = stage->axis_count;
    stage->channels = view_channels(&layer->output);
    stage->hold = stage->channels > 1 ? stage->hold : 1;
}

static void add_term_axes(const axis_list *list) {
    const ir_layer *layer = list->stage->layer;
    add_axis(list, layer->rows.kernel, (int64_t[]){layer->rows.dilation, 0, 0}, 0);
    add_axis(list, layer->columns.kernel, (int64_t[]){0, layer->columns.dilation, 0}, 0);
    add_axis(list, layer_depth(layer) / layer_taps(layer),
             (int64_t[]){0, 0, view_channel_stride(&layer->input)}, 0);
}

static void place_window(const ir_layer *layer, stream_operand *input) {
    const layer_view *view = &layer->input;
    input->padded = layer_reads_padding(layer);
    input->rows = view_rows(view);
    input->columns = view_columns(view);
    input->first_row = -layer->rows.pad;
    input->first_column = -layer->columns.pad;
    input->offset += input->first_row * view->strides[view->rank - 3] +
                     input->first_column * view->strides[view->rank - 2];
}

static const char *kind_refusal(const ir_layer *layer) {
    if (layer_has_matrix(layer))
        return "it multiplies two computed matrices";
    if (layer_normalizes(layer))
        return "it normalizes its rows";
    if (layer_has_filter(layer))
        return "it mixes or picks rows unevenly, as a linear Resize, a Resize by a fraction, a "
               "Gather or a reflecting Pad does";
    if (layer_has_weights(layer) || layer_has_sum_weight(layer) || layer_picks_value(layer) ||
        layer_gives_indices(layer))
        return NULL;
    return "it has no stage for this kind of layer";
}

static bool add_layer(builder *work, const ir_layer *layer) {
    const char *refusal = kind_refusal(layer);
    if (refusal)
        return refuse(work, layer->name, refusal);
    stream_operand *operands = ARENA_NEW(work->pool, stream_operand, 2);
    const bool has_side = layer->side_op != SIDE_NONE;
    if (!begin_operand(work, &layer->input, layer->name, &operands[0]) ||
        (has_side && !begin_operand(work, &layer->side, layer->name, &operands[1])))
        return false;
    const bool reduces = layer_has_weights(layer) || layer_gives_indices(layer) ||
                         layer_taps(layer) > 1 || layer_reads_padding(layer);
    if (!is_streamed(&operands[0]) && (reduces || !has_side || !is_streamed(&operands[1])))
        return refuse(work, layer->name,
                      "it makes values from constants alone, as a Pad does that no convolution "
                      "follows");
    stream_stage stage = {.name = layer->name, .layer = layer};
    const axis_list list = {&stage, &operands[0], &operands[1]};
    add_result_axes(&list);
    place_window(layer, &operands[0]);
    if (reduces) {
        add_term_axes(&list);
        stage.kind = layer_has_weights(layer) ? STAGE_DOT : STAGE_POOL;
        stage.operands = arena_copy(work->pool, operands, 1, sizeof *operands);
        stage.operand_count = 1;
        add_stage(work, stage);
        operands[0] =
            (stream_operand){.source = work->design->stage_count - 1, .buffer = NO_BUFFER};
        for (int64_t axis = stage.result_axes - 1, stride = 1; axis >= 0;
             stride *= stage.counts[axis--])
            operands[0].strides[axis] = stride;
    }
    stage.kind = STAGE_SCALE;
    stage.axis_count = stage.result_axes;
    stage.operands = operands;
    stage.operand_count = 1 + has_side;
    stage.written = in_stream_order(&layer->output);
    add_stage(work, stage);
    return true;
}

static stream_stage port_stage(const builder *work, stage_kind kind,
                               const layer_transfer *transfer) {
    stream_stage stage = {.kind = kind,
                          .name = work->design->program->buffers[transfer->device.buffer].name,
                          .transfer = transfer,
                          .written = in_stream_order(&transfer->device)};
    stage.axis_count = stage.result_axes = kind == STAGE_INPUT ? 1 : stage.written.rank;
    for (int axis = 0; axis < stage.axis_count; axis++)
        stage.counts[axis] =
            kind == STAGE_INPUT ? view_elements(&stage.written) : stage.written.dims[axis];
    return stage;
}

static bool add_output(builder *work, const layer_transfer *transfer) {
    stream_stage stage = port_stage(work, STAGE_OUTPUT, transfer);
    stage.operands = ARENA_NEW(work->pool, stream_operand, 1);
    stage.operand_count = 1;
    if (!begin_operand(work, &transfer->device, stage.name, stage.operands))
        return false;
    for (int axis = 0; axis < stage.axis_count; axis++)
        stage.operands->strides[axis] = stage.written.strides[axis];
    add_stage(work, stage);
    return true;
}

bool stream_make_stages(arena *pool, diag *log, const layer_program *program,
                        stream_design *design) {
    *design = (stream_design){.program = program};
    builder work = {pool, log, design, ARENA_NEW(pool, int, program->buffer_count)};
    const layer_segment *segment = program->segments;
    for (int i = 0; i < program->buffer_count; i++)
        work.streams[i] = NO_STAGE;
    if (segment->chunk_rows)
        return refuse(&work, program->layers->name, "its size is known only at run time");
    for (int i = 0; i < segment->input_count; i++)
        add_stage(&work, port_stage(&work, STAGE_INPUT, &segment->inputs[i]));
    bool ok = true;
    for (int i = 0; ok && i < program->layer_count; i++)
        ok = add_layer(&work, &program->layers[i]);
    for (int i = 0; ok && i < segment->output_count; i++)
        ok = add_output(&work, &segment->outputs[i]);
    return ok;
}
