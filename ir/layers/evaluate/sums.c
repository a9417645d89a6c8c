#include "ir/layers/evaluate/sums.h"

#include "base/numbers.h"
#include "ir/layers/evaluate/parallel.h"

#include <assert.h>
#include <cblas.h>
#include <string.h>

// Blocks depend on the layer alone, so real sums round the same way on any number of threads.
enum { BLOCK_POSITIONS = 256, BLOCK_CHANNELS = 256, BLOCK_DEPTH = 384 };

// Elements of either type. Every int16_t is exact as a float.
typedef struct {
    const int16_t *fixed;
    const float *real;
} source;

typedef struct {
    const ir_layer *layer;
    bool is_fixed;
    source input, weights;
    float pad_value;
    // Positions and channels come in spans that share nothing with the next: batches of a MATMUL,
    // and groups of a CONV.
    int64_t span_positions, span_channels;
    int64_t position_blocks, channel_blocks; // in one span
    int64_t block_positions, block_channels, block_depth;
    sum_consumer *consume;
    const void *context;
} plan;

// One thread's memory.
typedef struct {
    layer_position *positions;
    double *sums, *wide_patches, *wide_weights;
    float *patches, *weights, *narrow_sums;
} workspace;

static void *take(char *memory, size_t *used, size_t bytes) {
    *used += bytes;
    return memory ? memory + *used - bytes : NULL;
}

// Yields the bytes taken. With no memory, it only measures.
static size_t lay_out_workspace(const plan *job, char *memory, workspace *space) {
    size_t sums = (size_t)(job->block_positions * job->block_channels);
    size_t patches = (size_t)(job->block_positions * job->block_depth);
    size_t weights = (size_t)(job->block_channels * job->block_depth);
    size_t wide = job->is_fixed ? sizeof(double) : 0;
    size_t used = 0;
    space->positions = take(memory, &used, (size_t)job->block_positions * sizeof(layer_position));
    space->sums = take(memory, &used, sums * sizeof(double));
    space->wide_patches = take(memory, &used, patches * wide);
    space->wide_weights = take(memory, &used, weights * wide);
    space->patches = take(memory, &used, patches * sizeof(float));
    space->weights = take(memory, &used, weights * sizeof(float));
    space->narrow_sums = take(memory, &used, sums * sizeof(float));
    return used;
}

static void load_run(source from, int64_t offset, int64_t stride, int64_t count,
                     float *restrict to) {
    if (from.fixed && stride == 1)
        for (int64_t i = 0; i < count; i++)
            to[i] = from.fixed[offset + i];
    else if (from.fixed)
        for (int64_t i = 0; i < count; i++)
            to[i] = from.fixed[offset + i * stride];
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = from.real[offset + i * stride];
}

static void widen(const float *from, int64_t count, double *to) {
    for (int64_t i = 0; i < count; i++)
        to[i] = from[i];
}

static int64_t batch_offset(const layer_view *view, int batch_rank, int64_t batch) {
    int64_t offset = view->offset;
    for (int axis = batch_rank - 1; axis >= 0; axis--) {
        offset += batch % view->dims[axis] * view->strides[axis];
        batch /= view->dims[axis];
    }
    return offset;
}

static int64_t pixel_offset(const layer_view *view, int64_t row, int64_t column) {
    return row * view->strides[view->rank - 3] + column * view->strides[view->rank - 2];
}

static void locate(const ir_layer *layer, int64_t first, int64_t count, layer_position *positions) {
    int64_t rows = view_rows(&layer->output);
    int64_t columns = view_columns(&layer->output);
    int batch_rank = layer->output.rank - 3;
    bool has_side = layer->side_op != SIDE_NONE;
    int64_t batch = first / (rows * columns);
    layer_position at = {.row = first / columns % rows, .column = first % columns};
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || (at.row == 0 && at.column == 0)) {
            at.input = batch_offset(&layer->input, batch_rank, batch);
            at.output = batch_offset(&layer->output, batch_rank, batch);
            at.side = has_side ? batch_offset(&layer->side, batch_rank, batch) : 0;
            if (layer_has_matrix(layer))
                at.matrix = batch_offset(&layer->matrix, batch_rank, batch);
            batch++;
        }
        positions[i] = at;
        positions[i].index = first + i;
        positions[i].output += pixel_offset(&layer->output, at.row, at.column);
        if (has_side)
            positions[i].side += pixel_offset(&layer->side, at.row, at.column);
        if (++at.column == columns) {
            at.column = 0;
            at.row = at.row + 1 == rows ? 0 : at.row + 1;
        }
    }
}

// Some channels of one input pixel, which may lie in the padding.
static void load_pixel(const plan *job, int64_t batch, int64_t row, int64_t column, int64_t channel,
                       int64_t count, float *to) {
    const layer_view *input = &job->layer->input;
    if (row < 0 || row >= view_rows(input) || column < 0 || column >= view_columns(input)) {
        for (int64_t i = 0; i < count; i++)
            to[i] = job->pad_value;
        return;
    }
    int64_t stride = view_channel_stride(input);
    load_run(job->input, batch + pixel_offset(input, row, column) + channel * stride, stride, count,
             to);
}

// Terms first .. first + count - 1 of each position's sum: a block of the im2col matrix.
static void gather_patches(const plan *job, const sum_block *block, int64_t first, int64_t count,
                           float *patches) {
    const ir_layer *layer = job->layer;
    int64_t group_channels = view_channels(&layer->input) / layer->groups;
    int64_t group_start = block->first_channel / job->span_channels * group_channels;
    for (int64_t done = 0, run; done < count; done += run) {
        int64_t tap = (first + done) / group_channels;
        int64_t channel = (first + done) % group_channels;
        int64_t tap_row = tap / layer->columns.kernel;
        int64_t tap_column = tap % layer->columns.kernel;
        run = min64(group_channels - channel, count - done);
        for (int64_t p = 0; p < block->position_count; p++) {
            const layer_position *at = &block->positions[p];
            load_pixel(job, at->input, tap_position(&layer->rows, at->row, tap_row),
                       tap_position(&layer->columns, at->column, tap_column), group_start + channel,
                       run, patches + p * count + done);
        }
    }
}

// As [channel][term].
static void gather_weights(const plan *job, const sum_block *block, int64_t first, int64_t count,
                           float *weights) {
    const ir_layer *layer = job->layer;
    int64_t start = 0;
    int64_t term_stride = 1;
    int64_t channel_stride = layer_depth(layer);
    if (layer_has_matrix(layer)) {
        start = block->positions[0].matrix;
        term_stride = layer->matrix.strides[layer->matrix.rank - 2];
        channel_stride = view_channel_stride(&layer->matrix);
    }
    start += block->first_channel * channel_stride + first * term_stride;
    for (int64_t c = 0; c < block->channel_count; c++)
        load_run(job->weights, start + c * channel_stride, term_stride, count, weights + c * count);
}

static void sum_products(const plan *job, const sum_block *block, const workspace *space) {
    int64_t depth = layer_depth(job->layer);
    int m = (int)block->position_count;
    int n = (int)block->channel_count;
    for (int64_t first = 0; first < depth; first += job->block_depth) {
        int k = (int)min64(job->block_depth, depth - first);
        gather_patches(job, block, first, k, space->patches);
        gather_weights(job, block, first, k, space->weights);
        if (job->is_fixed) {
            widen(space->patches, (int64_t)m * k, space->wide_patches);
            widen(space->weights, (int64_t)n * k, space->wide_weights);
            cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, space->wide_patches, k,
                        space->wide_weights, k, first ? 1 : 0, space->sums, n);
        } else {
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, m, n, k, 1, space->patches, k,
                        space->weights, k, first ? 1 : 0, space->narrow_sums, n);
        }
    }
    if (!job->is_fixed)
        widen(space->narrow_sums, (int64_t)m * n, space->sums);
}

static void add_weighted(const float *values, double weight, int64_t count, double *sums) {
    for (int64_t c = 0; c < count; c++)
        sums[c] += weight * values[c];
}

static void sum_filter(const plan *job, const sum_block *block, const workspace *space) {
    int64_t count = block->channel_count;
    for (int64_t p = 0; p < block->position_count; p++) {
        const layer_position *at = &block->positions[p];
        const filter_row *row = &job->layer->filter[at->row];
        double first = job->is_fixed ? row->fixed_first_weight : row->first_weight;
        double other = job->is_fixed ? row->fixed_other_weight : row->other_weight;
        for (int64_t tap = 0; tap < row->taps; tap++) {
            load_pixel(job, at->input, row->start + tap, at->column, block->first_channel, count,
                       space->patches);
            add_weighted(space->patches, tap ? other : first, count, space->sums + p * count);
        }
    }
}

// One tap of one output position, in all the channels of a block.
typedef struct {
    int64_t tap, count;
    const float *values;
    const float *weights; // if the layer has them
    float *best;          // for the reducer to keep from one tap to the next
    double *sums;
} tap_values;

typedef void tap_reducer(const plan *job, const tap_values *at);

// For the kinds that keep channels apart.
static inline void reduce_windows(const plan *job, const sum_block *block, const workspace *space,
                                  tap_reducer *reduce) {
    const ir_layer *layer = job->layer;
    int64_t taps = layer_taps(layer);
    int64_t count = block->channel_count;
    for (int64_t tap = 0; tap < taps; tap++) {
        int64_t tap_row = tap / layer->columns.kernel;
        int64_t tap_column = tap % layer->columns.kernel;
        if (layer_has_weights(layer))
            load_run(job->weights, block->first_channel * taps + tap, taps, count, space->weights);
        if (layer_has_matrix(layer))
            load_run(job->weights, block->positions[0].matrix + block->first_channel, 1, count,
                     space->weights);
        for (int64_t p = 0; p < block->position_count; p++) {
            const layer_position *at = &block->positions[p];
            load_pixel(job, at->input, tap_position(&layer->rows, at->row, tap_row),
                       tap_position(&layer->columns, at->column, tap_column), block->first_channel,
                       count, space->patches);
            reduce(job, &(tap_values){.tap = tap,
                                      .count = count,
                                      .values = space->patches,
                                      .weights = space->weights,
                                      .best = space->narrow_sums + p * count,
                                      .sums = space->sums + p * count});
        }
    }
}

static void add_products(const plan *job, const tap_values *at) {
    (void)job;
    for (int64_t c = 0; c < at->count; c++)
        at->sums[c] += (double)at->weights[c] * at->values[c];
}

static void sum_depthwise(const plan *job, const sum_block *block, const workspace *space) {
    reduce_windows(job, block, space, add_products);
}

static void add_tap(const plan *job, const tap_values *at) {
    add_weighted(at->values, job->is_fixed ? job->layer->fixed.sum_weight : 1, at->count, at->sums);
}

static void sum_taps(const plan *job, const sum_block *block, const workspace *space) {
    reduce_windows(job, block, space, add_tap);
}

static void keep_extremum(const plan *job, const tap_values *at) {
    const float *values = at->values;
    double *sums = at->sums;
    if (at->tap == 0)
        widen(values, at->count, sums);
    else if (layer_seeks_minimum(job->layer))
        for (int64_t c = 0; c < at->count; c++)
            sums[c] = sums[c] < values[c] ? sums[c] : values[c];
    else
        for (int64_t c = 0; c < at->count; c++)
            sums[c] = sums[c] > values[c] ? sums[c] : values[c];
}

static void find_extremum(const plan *job, const sum_block *block, const workspace *space) {
    reduce_windows(job, block, space, keep_extremum);
}

static void keep_index(const plan *job, const tap_values *at) {
    const bool seeks_minimum = layer_seeks_minimum(job->layer);
    for (int64_t c = 0; c < at->count; c++) {
        const float value = at->values[c], best = at->best[c];
        const bool better = seeks_minimum ? value < best : value > best;
        if (at->tap == 0 || better || (job->layer->last_index_wins && value == best)) {
            at->best[c] = value;
            at->sums[c] = (double)at->tap;
        }
    }
}

static void find_index(const plan *job, const sum_block *block, const workspace *space) {
    reduce_windows(job, block, space, keep_index);
}

// Fills the block's sums, which start as zeros.
typedef void block_evaluator(const plan *job, const sum_block *block, const workspace *space);

static block_evaluator *const evaluators[] = {
#define LAYER_KIND(number, id, name, evaluator, ...) [number] = (evaluator),
#include "ir/layers/kinds.def"
#undef LAYER_KIND
};

static void sum_task(const void *context, int64_t task, void *scratch) {
    const plan *job = context;
    const ir_layer *layer = job->layer;
    assert(scratch);
    workspace space;
    lay_out_workspace(job, scratch, &space);

    int64_t across = job->channel_blocks * layer->groups;
    int64_t channel = task % job->channel_blocks * job->block_channels;
    int64_t position = task / across % job->position_blocks * job->block_positions;
    sum_block block = {
        .positions = space.positions,
        .position_count = min64(job->block_positions, job->span_positions - position),
        .first_channel = task % across / job->channel_blocks * job->span_channels + channel,
        .channel_count = min64(job->block_channels, job->span_channels - channel),
        .sums = space.sums,
    };
    locate(layer, task / across / job->position_blocks * job->span_positions + position,
           block.position_count, space.positions);
    memset(space.sums, 0, (size_t)(block.position_count * block.channel_count) * sizeof(double));
    evaluators[layer->kind](job, &block, &space);
    job->consume(job->context, &block);
}

static source buffer_source(const layer_operands *operands, int buffer) {
    return operands->fixed ? (source){.fixed = operands->fixed[buffer]}
                           : (source){.real = operands->real[buffer]};
}

static source weight_source(const layer_operands *operands) {
    const ir_layer *layer = operands->layer;
    if (layer_has_matrix(layer))
        return buffer_source(operands, layer->matrix.buffer);
    return operands->fixed ? (source){.fixed = layer->fixed.weights}
                           : (source){.real = layer->real.weights};
}

void sum_layer(const layer_operands *operands, sum_consumer *consume, const void *context) {
    const ir_layer *layer = operands->layer;
    int64_t elements = view_elements(&layer->output);
    if (elements == 0)
        return;
    int64_t positions = elements / view_channels(&layer->output);
    plan job = {
        .layer = layer,
        .is_fixed = operands->fixed != NULL,
        .input = buffer_source(operands, layer->input.buffer),
        .weights = weight_source(operands),
        .pad_value = operands->fixed ? (float)layer->fixed.pad_value : (float)layer->real.pad_value,
        .span_positions = layer_has_matrix(layer)
                              ? view_rows(&layer->output) * view_columns(&layer->output)
                              : positions,
        .span_channels = view_channels(&layer->output) / layer->groups,
        .consume = consume,
        .context = context,
    };
    job.position_blocks = divide_up(job.span_positions, BLOCK_POSITIONS);
    job.channel_blocks = divide_up(job.span_channels, BLOCK_CHANNELS);
    job.block_positions = divide_up(job.span_positions, job.position_blocks);
    job.block_channels = divide_up(job.span_channels, job.channel_blocks);
    // Without products, `patches` holds one pixel's channels.
    job.block_depth = layer_mixes_channels(layer)
                          ? clamp64(layer_depth(layer), 1, BLOCK_DEPTH)
                          : divide_up(job.block_channels, job.block_positions);

    int64_t tasks =
        positions / job.span_positions * job.position_blocks * layer->groups * job.channel_blocks;
    // BLAS does a product in a small part of the time that a tap takes here.
    double each =
        layer_mixes_channels(layer) ? (double)layer_depth(layer) / 8 : (double)layer_taps(layer);
    parallel_run(sum_task, &job, tasks, (double)elements * (each + 8),
                 lay_out_workspace(&job, NULL, &(workspace){0}));
}
