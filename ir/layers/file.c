// One set of functions both writes and reads the file, so that the two cannot disagree. Each takes
// a value and yields it: the one given when writing, and the stored one when reading.
#include "ir/layers/file.h"

#include "ir/graph/word_writer.h"
#include "ir/layers/norm.h"
#include "ir/layers/verify.h"
#include "ir/layers/widths.h"
#include "runtime/graph/words.h"

#include <assert.h>
#include <limits.h>
#include <string.h>

#define MAGIC "o2rlayer"
#define MAX_SIZE INT64_C(0x7fffffff) // of a dimension or a window: the product of two fits
#define MAX_ELEMENTS (INT64_C(1) << 34)

// The version that is written. Every earlier one is read too: a field that it lacks stays zero,
// which means what that version did without it.
enum { FORMAT = 2 };

// The file stores a side operation as its place here, so the list only ever grows at the end.
static const int stored_side_ops[] = {SIDE_NONE, SIDE_ADD, SIDE_MUL, SIDE_MAX, SIDE_MIN};

typedef struct {
    arena *pool;
    text *out; // NULL when reading
    rt_words in;
    int format;
    const layer_program *program;
} codec;

static void require(codec *file, bool holds) {
    assert(holds || !file->out);
    file->in.failed |= !holds;
}

static int64_t code_number(codec *file, int64_t value, int64_t low, int64_t high) {
    if (!file->out)
        return rt_next_between(&file->in, low, high);
    require(file, low <= value && value <= high);
    words_put(file->out, value);
    return value;
}

static int64_t code_signed(codec *file, int64_t value, int bits) {
    int64_t limit = INT64_C(1) << (bits - 1);
    return code_number(file, value, -limit, limit - 1);
}

static int code_width(codec *file, int bits) {
    bits = (int)code_number(file, bits, 8, 16);
    require(file, bits % 8 == 0);
    return bits;
}

static int code_choice(codec *file, int value, const int *choices, int count) {
    int place = 0;
    while (place < count && choices[place] != value)
        place++;
    return choices[code_number(file, place, 0, count - 1)];
}

static double code_real(codec *file, double value) {
    if (file->out)
        words_put_real(file->out, value);
    return file->out ? value : rt_next_real(&file->in);
}

static double code_positive(codec *file, double value) {
    value = code_real(file, value);
    require(file, value > 0);
    return value;
}

// Every item takes a word at least, so a false count cannot ask for much memory.
static int code_count(codec *file, int64_t count) {
    int64_t most = file->out ? INT_MAX : (file->in.end - file->in.next) / RT_WORD_BYTES;
    return (int)code_number(file, count, 0, min64(most, INT_MAX));
}

// Items to code in place: zeroed ones when reading, and a copy when writing.
static void *code_items(codec *file, const void *items, int64_t count, size_t item_bytes) {
    return file->out ? arena_copy(file->pool, items, (size_t)count, item_bytes)
                     : arena_alloc(file->pool, (size_t)count, item_bytes);
}

#define CODE_LIST(file, items, count)                                                              \
    ((count) = code_count(file, count), (items) = code_items(file, items, count, sizeof *(items)))

static const char *code_name(codec *file, const char *name) {
    if (file->out) {
        words_put_block(file->out, name, name ? strlen(name) : 0);
        return name;
    }
    rt_block block = rt_next_block(&file->in);
    return memcpy(ARENA_NEW(file->pool, char, block.length + 1), block.bytes, block.length);
}

static void write_integers(text *out, const int16_t *values, int64_t count, int width) {
    words_put(out, count * width);
    uint8_t bytes[4096];
    for (int64_t done = 0, run; done < count; done += run) {
        run = min64(count - done, sizeof bytes / 2);
        for (int64_t i = 0; i < run; i++) {
            // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): absent arrays are not written
            bytes[i * width + width - 1] = (uint8_t)((uint16_t)values[done + i] >> 8);
            bytes[i * width] = (uint8_t)values[done + i];
        }
        text_append(out, bytes, (size_t)(run * width));
    }
    text_append(out, (char[RT_WORD_BYTES]){0}, (size_t)(-count * width) % RT_WORD_BYTES);
}

static int16_t *code_integers(codec *file, const int16_t *values, int64_t count, int bits) {
    int width = bits / 8;
    if (file->out) {
        write_integers(file->out, values, count, width);
        return (int16_t *)values;
    }
    rt_block block = rt_next_block(&file->in);
    require(file, block.length == (uint64_t)count * (uint64_t)width);
    if (file->in.failed)
        return NULL;
    int16_t *result = ARENA_NEW(file->pool, int16_t, count);
    for (int64_t i = 0; i < count; i++)
        result[i] = (int16_t)(width == 1 ? (int8_t)block.bytes[i]
                                         : block.bytes[2 * i] | block.bytes[2 * i + 1] << 8);
    return result;
}

static void code_buffer(codec *file, layer_buffer *buffer) {
    buffer->name = code_name(file, buffer->name);
    if (file->format >= 2)
        buffer->is_wide =
            code_number(file, buffer->is_wide, 0, file->program->activation_bits == 8);
    const int bits = buffer_bits(file->program, (int)(buffer - file->program->buffers));
    buffer->elements = code_number(file, buffer->elements, 0, MAX_ELEMENTS);
    buffer->holds_indices = code_number(file, buffer->holds_indices, 0, 1);
    buffer->scale = code_positive(file, buffer->scale);
    buffer->zero_point = (int32_t)code_signed(file, buffer->zero_point, bits);
    if (code_number(file, buffer->fixed_constant != NULL, 0, 1))
        buffer->fixed_constant =
            code_integers(file, buffer->fixed_constant, buffer->elements, bits);
    if (file->format >= 2)
        buffer->true_bits = (int)code_number(file, buffer->true_bits, 0, 16);
    buffer->period = code_count(file, buffer->period);
    if (buffer->period == 0)
        return;
    rt_channel *channels = code_items(file, buffer->channels, buffer->period, sizeof *channels);
    for (int64_t i = 0; i < buffer->period; i++) {
        channels[i].boost = code_positive(file, channels[i].boost);
        if (file->format >= 2)
            channels[i].centre = code_real(file, channels[i].centre);
    }
    buffer->channels = channels;
}

// Whether offset + index . strides stays below `elements`, with no overflow on the way.
static bool fits(const layer_view *view, int64_t offset, const int64_t *strides, int64_t elements) {
    int64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++) {
        int64_t span;
        if (!checked_multiply(count, view->dims[axis], &count) || count > RT_MAX_ELEMENTS ||
            !checked_multiply(view->dims[axis] - 1, strides[axis], &span) || span >= elements)
            return false;
        offset += span;
    }
    return offset < elements;
}

static void code_view(codec *file, layer_view *view, int least_rank, bool written) {
    view->buffer = (int)code_number(file, view->buffer, 0, file->program->buffer_count - 1);
    view->rank = (int)code_number(file, view->rank, least_rank, VIEW_MAX_RANK);
    view->offset = code_number(file, view->offset, 0, MAX_ELEMENTS);
    for (int axis = 0; axis < view->rank; axis++) {
        view->dims[axis] = code_number(file, view->dims[axis], 1, MAX_SIZE);
        view->strides[axis] = code_number(file, view->strides[axis], 0, MAX_ELEMENTS);
    }
    if (file->in.failed)
        return;
    const layer_buffer *buffer = &file->program->buffers[view->buffer];
    view->is_wide = buffer->is_wide;
    require(file, fits(view, view->offset, view->strides, buffer->elements));
    require(file, !written || !buffer->fixed_constant);
}

static void code_window(codec *file, layer_window *window) {
    window->kernel = code_number(file, window->kernel, 1, MAX_SIZE);
    window->stride = code_number(file, window->stride, 0, MAX_SIZE / 2);
    window->dilation = code_number(file, window->dilation, 0, MAX_SIZE / 2);
    window->pad = code_number(file, window->pad, -MAX_SIZE, MAX_SIZE);
}

static void code_filter(codec *file, ir_layer *layer) {
    int64_t rows = view_rows(&layer->output);
    require(file, code_count(file, rows) == rows);
    if (file->in.failed)
        return;
    layer->filter = code_items(file, layer->filter, rows, sizeof *layer->filter);
    for (filter_row *row = layer->filter; row < layer->filter + rows; row++) {
        row->start = code_number(file, row->start, 0, view_rows(&layer->input) - 1);
        row->taps = code_number(file, row->taps, 1, view_rows(&layer->input) - row->start);
        row->fixed_first_weight =
            (int32_t)code_signed(file, row->fixed_first_weight, MULTIPLIER_BITS);
        row->fixed_other_weight =
            (int32_t)code_signed(file, row->fixed_other_weight, MULTIPLIER_BITS);
    }
}

static void code_scaling(codec *file, layer_scaling *scaling, int result_bits) {
    bool has_table = code_number(file, scaling->table != NULL, 0, 1);
    if (has_table)
        scaling->table = code_integers(file, scaling->table, TABLE_KNOTS, 16);
    int bits = has_table ? 16 : result_bits;
    scaling->side_zero_point = (int32_t)code_signed(file, scaling->side_zero_point, 16);
    scaling->side_multiplier = (int32_t)code_signed(file, scaling->side_multiplier, 25);
    scaling->offset = code_signed(file, scaling->offset, 44);
    scaling->shift = (int32_t)code_number(file, scaling->shift, 0, 31);
    scaling->low = (int32_t)code_signed(file, scaling->low, bits);
    scaling->high = (int32_t)code_signed(file, scaling->high, bits);
    require(file, !has_table || scaling->high <= TABLE_INPUT_MAX);
    if (file->format < 2)
        return;
    scaling->side_by_channel = code_number(file, scaling->side_by_channel, 0, 1);
    scaling->low_clips = code_number(file, scaling->low_clips, 0, 1);
    scaling->high_clips = code_number(file, scaling->high_clips, 0, 1);
    scaling->ties = (tie_rule)code_number(file, scaling->ties, 0, scaling->shift ? TIES_TO_ODD : 0);
}

static void code_fixed(codec *file, ir_layer *layer) {
    layer_fixed *fixed = &layer->fixed;
    int bits = file->program->activation_bits;
    fixed->weight_bits = code_width(file, fixed->weight_bits);
    if (file->format >= 2)
        fixed->true_weight_bits = (int)code_number(file, fixed->true_weight_bits, 0, 16);
    fixed->sum_weight = (int32_t)code_signed(file, fixed->sum_weight, MULTIPLIER_BITS);
    fixed->pad_value =
        (int32_t)code_signed(file, fixed->pad_value, bits * view_width(&layer->input));
    code_scaling(file, &fixed->scaling, bits * view_width(&layer->output));
    CODE_LIST(file, fixed->channels, fixed->channel_count);
    require(file,
            fixed->channel_count == 1 || fixed->channel_count == view_channels(&layer->output));
    for (int64_t c = 0; c < fixed->channel_count; c++) {
        channel_scaling *channel = &fixed->channels[c];
        channel->bias = code_signed(file, channel->bias, layer_sum_bits(layer, bits));
        channel->multiplier = (int32_t)code_signed(file, channel->multiplier, MULTIPLIER_BITS);
        channel->negative_multiplier =
            (int32_t)code_signed(file, channel->negative_multiplier, MULTIPLIER_BITS);
        channel->shift = (int32_t)code_number(file, channel->shift, 0, 47);
    }
    if (layer_has_weights(layer) && !file->in.failed)
        fixed->weights =
            code_integers(file, fixed->weights, layer_depth(layer) * view_channels(&layer->output),
                          fixed->weight_bits);
}

static void code_norm(codec *file, ir_layer *layer) {
    layer_norm *norm = &layer->norm;
    norm->centre = (norm_centre)code_number(file, norm->centre, 0, CENTRE_MEAN);
    norm->divisor = (norm_divisor)code_number(file, norm->divisor, 0, DIVISOR_ROOT);
    if (!layer_normalizes(layer))
        return;
    if (code_number(file, layer_has_divisor_view(layer), 0, 1))
        code_view(file, &norm->over, 3, false);
    norm->epsilon = code_real(file, norm->epsilon);
    norm->sum_gain = code_positive(file, norm->sum_gain);
    norm_scaling *fixed = &layer->fixed.norm;
    fixed->mean_of_input = code_number(file, fixed->mean_of_input, 0, 1);
    fixed->mean_factor = (int32_t)code_signed(file, fixed->mean_factor, MULTIPLIER_BITS);
    fixed->mean_shift = (int32_t)code_number(file, fixed->mean_shift, 0, NORM_MOST_MEAN_SHIFT);
    fixed->mean_start = code_signed(file, fixed->mean_start, 63);
    fixed->divisor_start = code_signed(file, fixed->divisor_start, 63);
    fixed->gain = (int32_t)code_number(file, fixed->gain, -NORM_MOST_FACTOR, NORM_MOST_FACTOR);
    fixed->shift = (int32_t)code_signed(file, fixed->shift, NORM_SHIFT_BITS);
    fixed->zero = (int32_t)code_signed(file, fixed->zero, NORM_ZERO_BITS);
    require(file, norm->divisor != DIVISOR_NONE ||
                      (fixed->shift >= 0 && fixed->shift <= NORM_MOST_SHIFT));
}

static void code_layer(codec *file, ir_layer *layer) {
    layer->name = code_name(file, layer->name);
    CODE_LIST(file, layer->origins, layer->origin_count);
    for (int i = 0; i < layer->origin_count; i++)
        layer->origins[i] = (int)code_number(file, layer->origins[i], 0, INT_MAX);
    layer->macs = code_number(file, layer->macs, 0, INT64_C(1) << 48);
    layer->kind = (layer_kind)code_number(file, layer->kind, 0, layer_kind_count - 1);
    layer->side_op = code_choice(file, layer->side_op, stored_side_ops, COUNT_OF(stored_side_ops));
    layer->last_index_wins = code_number(file, layer->last_index_wins, 0, 1);
    layer->groups = code_number(file, layer->groups, 1, MAX_SIZE);
    code_window(file, &layer->rows);
    code_window(file, &layer->columns);
    code_view(file, &layer->input, 3, false);
    code_view(file, &layer->output, 3, true);
    if (layer->side_op != SIDE_NONE)
        code_view(file, &layer->side, 3, false);
    if (layer_has_matrix(layer))
        code_view(file, &layer->matrix, 2, false);
    require(file, layer_taps(layer) <= MAX_SIZE);
    require(file, file->in.failed || layer_depth(layer) <= MAX_SIZE || !layer_has_weights(layer));
    if (layer_has_filter(layer) && !file->in.failed)
        code_filter(file, layer);
    code_fixed(file, layer);
    if (file->format < 2)
        return;
    layer->loop.layer_count = (int)code_number(file, layer->loop.layer_count, 0, MOST_LOOP_LAYERS);
    layer->loop.runs_backward = code_number(file, layer->loop.runs_backward, 0, 1);
    code_norm(file, layer);
}

static void code_transfer(codec *file, layer_transfer *transfer, bool written) {
    transfer->port = (int)code_number(file, transfer->port, 0, INT_MAX);
    code_view(file, &transfer->device, 0, written);
    transfer->host_offset = code_number(file, transfer->host_offset, 0, RT_MAX_ELEMENTS);
    for (int axis = 0; axis < transfer->device.rank; axis++)
        transfer->host_strides[axis] =
            code_number(file, transfer->host_strides[axis], 0, RT_MAX_ELEMENTS);
}

static void code_segment(codec *file, layer_segment *segment) {
    int layers = file->program->layer_count;
    segment->first_layer = (int)code_number(file, segment->first_layer, 0, layers);
    segment->layer_count =
        (int)code_number(file, segment->layer_count, 0, layers - segment->first_layer);
    segment->chunk_rows = code_number(file, segment->chunk_rows, 0, MAX_SIZE);
    CODE_LIST(file, segment->inputs, segment->input_count);
    for (int i = 0; i < segment->input_count && !file->in.failed; i++)
        code_transfer(file, &segment->inputs[i], true);
    CODE_LIST(file, segment->outputs, segment->output_count);
    for (int i = 0; i < segment->output_count && !file->in.failed; i++)
        code_transfer(file, &segment->outputs[i], false);
}

static void code_program(codec *file, layer_program *program) {
    file->program = program;
    program->activation_bits = code_width(file, program->activation_bits);
    CODE_LIST(file, program->buffers, program->buffer_count);
    for (int i = 0; i < program->buffer_count && !file->in.failed; i++)
        code_buffer(file, &program->buffers[i]);
    CODE_LIST(file, program->layers, program->layer_count);
    for (int i = 0; i < program->layer_count && !file->in.failed; i++)
        code_layer(file, &program->layers[i]);
    CODE_LIST(file, program->segments, program->segment_count);
    for (int i = 0; i < program->segment_count && !file->in.failed; i++)
        code_segment(file, &program->segments[i]);
}

// Near enough that the text seldom has to move.
static size_t expected_bytes(const layer_program *program) {
    int64_t bytes = 0;
    for (int i = 0; i < program->buffer_count; i++) {
        const layer_buffer *buffer = &program->buffers[i];
        bytes += 1024 + 16 * buffer->period + (buffer->fixed_constant ? 2 * buffer->elements : 0);
    }
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++) {
        bytes += 4096 + 32 * (layer->fixed.channel_count + view_rows(&layer->output));
        if (layer_has_weights(layer))
            bytes +=
                layer_depth(layer) * view_channels(&layer->output) * layer->fixed.weight_bits / 8;
    }
    return (size_t)bytes;
}

void program_write(const layer_program *program, text *out) {
    assert(out->length == 0);
    arena scratch = {0};
    layer_program copy = *program;
    words_begin(out, MAGIC, FORMAT, expected_bytes(program));
    code_program(&(codec){.pool = &scratch, .out = out, .format = FORMAT}, &copy);
    words_seal(out);
    arena_release(&scratch);
}

static bool transfer_fits(const layer_segment *segment, const layer_transfer *transfer,
                          const rt_tensor *port) {
    rt_tensor chunk = *port;
    if (segment->chunk_rows)
        chunk.dims[0] = segment->chunk_rows;
    return rt_tensor_is_valid(&chunk) && rt_shape_is_known(&chunk) &&
           fits(&transfer->device, transfer->host_offset, transfer->host_strides,
                rt_elements(&chunk));
}

static bool node_fits(const layer_program *program, const rt_graph *graph, const rt_node *node) {
    if (node->attributes.index < 0 || node->attributes.index >= program->segment_count)
        return false;
    const layer_segment *segment = &program->segments[node->attributes.index];
    bool ok = !segment->chunk_rows || node->input_count > 0;
    for (int i = 0; i < node->input_count && ok; i++)
        ok = node->inputs[i] != RT_NO_VALUE &&
             (!segment->chunk_rows || graph->values[node->inputs[i]].tensor.rank > 0);
    for (int i = 0; i < segment->input_count && ok; i++) {
        int port = segment->inputs[i].port;
        ok = port < node->input_count &&
             transfer_fits(segment, &segment->inputs[i], &graph->values[node->inputs[port]].tensor);
    }
    for (int i = 0; i < segment->output_count && ok; i++) {
        int port = segment->outputs[i].port;
        ok = port < node->output_count && (!segment->chunk_rows || node->declared[port].rank > 0) &&
             transfer_fits(segment, &segment->outputs[i], &node->declared[port]);
    }
    return ok;
}

static bool graph_fits(const layer_program *program, const rt_graph *graph) {
    for (const rt_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        if (node->op == RT_OP_SEGMENT && !node_fits(program, graph, node))
            return false;
        for (int i = 0; i < COUNT_OF(node->bodies); i++)
            if (node->bodies[i] && !graph_fits(program, node->bodies[i]))
                return false;
    }
    return true;
}

layer_program *program_read(arena *pool, diag *log, const char *path, const void *bytes,
                            size_t length, const rt_graph *graph) {
    codec file = {.pool = pool};
    rt_seal seal = rt_open_sealed(bytes, length, MAGIC, FORMAT, &file.in, &(uint64_t){0});
    if (seal == RT_SEAL_NEWER) {
        (void)diag_error(log, "'%s' is from a newer onnx2rtl; upgrade, or compile the model again",
                         path);
        return NULL;
    }
    layer_program *program = ARENA_NEW(pool, layer_program, 1);
    const char *problem = "its header or checksum is wrong";
    if (seal == RT_SEAL_GOOD) {
        file.format = rt_sealed_format(bytes);
        code_program(&file, program);
        problem = file.in.failed || file.in.next != file.in.end ? "a field is out of range"
                                                                : program_verify(pool, program);
    }
    if (!problem && !graph_fits(program, graph))
        problem = "it does not fit the package's host graph";
    if (!problem)
        return program;
    (void)diag_error(log, "'%s' is damaged (%s); compile the model again", path, problem);
    return NULL;
}
