// One set of functions both writes and reads the file, in the order that docs/quantization.md
// gives. Each works on a copy of the program, whose structure says how long every array is.
#include "quant/accuracy/real_file.h"

#include "ir/graph/word_writer.h"
#include "ir/layers/pointwise.h"
#include "quant/accuracy/residuals.h"
#include "runtime/graph/functions.h"
#include "runtime/graph/words.h"

#include <limits.h>
#include <string.h>

#define MAGIC "o2rreals"

enum { FORMAT = 1 };

typedef struct {
    arena *pool;
    text *out; // NULL when reading
    rt_words in;
} real_codec;

static int64_t code_integer(real_codec *file, int64_t value, int64_t low, int64_t high) {
    if (file->out)
        words_put(file->out, value);
    return file->out ? value : rt_next_between(&file->in, low, high);
}

// Any bits will do, since limits and padding may be infinite, and no index depends on a real.
static void code_real(real_codec *file, double *value) {
    if (file->out) {
        words_put_real(file->out, *value);
    } else {
        uint64_t bits = rt_next_word(&file->in);
        memcpy(value, &bits, sizeof bits);
    }
}

// When reading, the items stay in the file's bytes, and are NULL after a failure.
static const void *code_block(real_codec *file, const void *items, int64_t count,
                              size_t item_bytes) {
    size_t length = (size_t)count * item_bytes;
    if (file->out) {
        words_put_block(file->out, items, length);
        return items;
    }
    rt_block block = rt_next_block(&file->in);
    file->in.failed |= block.length != length;
    return file->in.failed ? NULL : block.bytes;
}

static void *code_array(real_codec *file, const void *items, int64_t count, size_t item_bytes) {
    items = code_block(file, items, count, item_bytes);
    return file->out || !items ? (void *)items
                               : arena_copy(file->pool, items, (size_t)count, item_bytes);
}

static float *code_channel_values(real_codec *file, const float *values, const ir_layer *layer) {
    if (!code_integer(file, values != NULL, 0, 1))
        return NULL;
    return code_array(file, values, view_channels(&layer->output), sizeof *values);
}

// Operation number `index` may use the argument and the results before its own.
static void code_operation(real_codec *file, pointwise_operation *operation, int index) {
    operation->is_binary = code_integer(file, operation->is_binary, 0, 1);
    operation->function = code_integer(file, operation->function, 0, INT_MAX);
    file->in.failed |=
        !(operation->is_binary ? rt_binary_name : rt_unary_name)(operation->function);
    code_real(file, &operation->alpha);
    code_real(file, &operation->beta);
    for (int n = 0; n < 2; n++)
        operation->operands[n] =
            (int)code_integer(file, operation->operands[n], POINTWISE_CONSTANT, index);
}

static const pointwise_function *code_function(real_codec *file, const pointwise_function *given) {
    if (!code_integer(file, given != NULL, 0, 1))
        return NULL;
    pointwise_function *function = ARENA_NEW(file->pool, pointwise_function, 1);
    function->operation_count =
        (int)code_integer(file, given ? given->operation_count : 0, 0, POINTWISE_MOST_OPERATIONS);
    function->operations = ARENA_NEW(file->pool, pointwise_operation, function->operation_count);
    for (int i = 0; i < function->operation_count; i++) {
        if (given)
            function->operations[i] = given->operations[i];
        code_operation(file, &function->operations[i], i);
    }
    return function;
}

static void code_weights(real_codec *file, const layer_program *program, ir_layer *layer) {
    int64_t channels = view_channels(&layer->output);
    arena scratch = {0};
    weight_residuals kept = {0};
    if (file->out)
        kept = residuals_measure(&scratch, program, layer);
    kept.channels = code_array(file, kept.channels, channels, sizeof *kept.channels);
    kept.residuals = (int8_t *)code_block(file, kept.residuals, channels * layer_depth(layer), 1);
    if (!file->out && !file->in.failed)
        layer->real.weights = residuals_restore(file->pool, program, layer, &kept);
    arena_release(&scratch);
}

static void code_filter(real_codec *file, ir_layer *layer) {
    int64_t rows = view_rows(&layer->output);
    layer->filter = arena_copy(file->pool, layer->filter, (size_t)rows, sizeof *layer->filter);
    for (int64_t row = 0; row < rows; row++) {
        code_real(file, &layer->filter[row].first_weight);
        code_real(file, &layer->filter[row].other_weight);
    }
}

static void code_layer(real_codec *file, const layer_program *program, ir_layer *layer) {
    layer_real *real = &layer->real;
    code_real(file, &real->uniform_gain);
    code_real(file, &real->uniform_bias);
    code_real(file, &real->uniform_slope);
    code_real(file, &real->pad_value);
    code_real(file, &real->side_gain);
    code_real(file, &real->low);
    code_real(file, &real->high);
    real->gain = code_channel_values(file, real->gain, layer);
    real->bias = code_channel_values(file, real->bias, layer);
    real->slope = code_channel_values(file, real->slope, layer);
    real->function = code_function(file, real->function);
    if (layer_has_filter(layer))
        code_filter(file, layer);
    if (layer_has_weights(layer))
        code_weights(file, program, layer);
}

static int64_t weight_count(const ir_layer *layer) {
    return layer_has_weights(layer) ? layer_depth(layer) * view_channels(&layer->output) : 0;
}

// Ties the file to one compile, by numbers that no change to the integers' format would alter.
static int64_t checksum_of_integers(const layer_program *program) {
    uint64_t sum = 0;
    for (int i = 0; i < program->buffer_count; i++)
        sum = rt_checksum_add(sum, rt_checksum(&program->buffers[i].scale, sizeof(double)));
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        sum = rt_checksum_add(
            sum, rt_checksum(layer->fixed.weights, (size_t)weight_count(layer) * sizeof(int16_t)));
    return (int64_t)sum;
}

static void code_numbers(real_codec *file, real_numbers *numbers) {
    fingerprint *model = &numbers->model;
    model->count = (int)code_integer(file, model->count, 0, INT_MAX);
    model->labels = code_array(file, model->labels, model->count, sizeof(uint64_t));
    model->contents = code_array(file, model->contents, model->count, sizeof(uint64_t));

    layer_program *program = arena_copy(file->pool, numbers->program, 1, sizeof *program);
    numbers->program = program;
    program->buffers = arena_copy(file->pool, program->buffers, (size_t)program->buffer_count,
                                  sizeof(layer_buffer));
    program->layers =
        arena_copy(file->pool, program->layers, (size_t)program->layer_count, sizeof(ir_layer));
    for (int i = 0; i < program->buffer_count; i++) {
        layer_buffer *buffer = &program->buffers[i];
        code_real(file, &buffer->given_scale);
        if (buffer->fixed_constant)
            buffer->constant = code_array(file, buffer->constant, buffer->elements, sizeof(float));
    }
    for (int i = 0; i < program->layer_count && !file->in.failed; i++)
        code_layer(file, program, &program->layers[i]);
}

// Near enough that the text seldom has to move.
static size_t expected_bytes(const real_numbers *numbers) {
    const layer_program *program = numbers->program;
    int64_t bytes = 16 * (int64_t)(numbers->model.count + program->buffer_count);
    for (int i = 0; i < program->buffer_count; i++)
        bytes += program->buffers[i].constant ? 4 * program->buffers[i].elements : 0;
    for (const ir_layer *layer = program->layers; layer < program->layers + program->layer_count;
         layer++)
        bytes += 1024 + weight_count(layer) +
                 32 * (view_channels(&layer->output) + view_rows(&layer->output));
    return (size_t)bytes;
}

void real_file_write(const real_numbers *numbers, text *out) {
    arena scratch = {0};
    real_numbers copy = *numbers;
    words_begin(out, MAGIC, FORMAT, expected_bytes(numbers));
    words_put(out, checksum_of_integers(numbers->program));
    code_numbers(&(real_codec){.pool = &scratch, .out = out}, &copy);
    words_seal(out);
    arena_release(&scratch);
}

bool real_file_read(arena *pool, diag *log, const char *path, const void *bytes, size_t length,
                    const layer_program *integers, real_numbers *result) {
    real_codec file = {.pool = pool};
    *result = (real_numbers){.program = integers};
    rt_seal seal = rt_open_sealed(bytes, length, MAGIC, FORMAT, &file.in, &(uint64_t){0});
    const char *fault = "is damaged";
    if (seal == RT_SEAL_NEWER) {
        fault = "is from a newer onnx2rtl";
    } else if (seal == RT_SEAL_GOOD &&
               (int64_t)rt_next_word(&file.in) != checksum_of_integers(integers)) {
        fault = "is from another compile than the package's layers";
    } else if (seal == RT_SEAL_GOOD) {
        code_numbers(&file, result);
        if (!file.in.failed && file.in.next == file.in.end)
            return true;
    }
    return diag_error(log,
                      "'%s' %s; compile the model again, or remove that file to do without the "
                      "figures for each layer",
                      path, fault);
}
