#include "ir/layers/evaluate/rows.h"

#include "ir/layers/evaluate/parallel.h"
#include "ir/layers/evaluate/sums.h"

#include <math.h>
#include <pthread.h>

// What a mask leaves of a sum, and of its distance from the row's maximum.
static const double DROPPED_SUM = -1e30, DROPPED_DISTANCE = -1e4;

typedef struct {
    const ir_layer *layer;
    float *const *real;
    int16_t *const *fixed;
    void *rows;
    pthread_mutex_t *lock; // for a product, whose rows come in blocks
} row_job;

// One row of a view, in whichever buffers the job has.
typedef struct {
    const float *real;
    const int16_t *fixed;
    int64_t stride, count;
} row_source;

static row_source row_of(const row_job *job, const layer_view *view, int64_t position) {
    int64_t offset = view->offset;
    for (int axis = view->rank - 2; axis >= 0; position /= view->dims[axis--])
        offset += position % view->dims[axis] * view->strides[axis];
    return (row_source){job->real ? job->real[view->buffer] + offset : NULL,
                        job->fixed ? job->fixed[view->buffer] + offset : NULL,
                        view_channel_stride(view), view_channels(view)};
}

typedef struct {
    row_source input, mask, over; // the last two may have no elements
} row_sources;

static row_sources sources_of(const row_job *job, int64_t position) {
    const ir_layer *layer = job->layer;
    row_sources row = {.input = row_of(job, &layer->input, position)};
    if (layer->side_op != SIDE_NONE)
        row.mask = row_of(job, &layer->side, position);
    if (layer_has_divisor_view(layer))
        row.over = row_of(job, &layer->norm.over, position);
    return row;
}

static double real_at(const row_source *row, int64_t channel) {
    return row->real ? row->real[channel * row->stride] : 0;
}

static int32_t fixed_at(const row_source *row, int64_t channel) {
    return row->fixed ? row->fixed[channel * row->stride] : 0;
}

static double masked(double sum, double mask) {
    return mask <= MASK_FLOOR ? DROPPED_SUM : sum + mask;
}

double normalize_real(double sum, double mask, const real_row *row) {
    const double centred = masked(sum, mask) - row->centre;
    return (mask <= MASK_FLOOR ? fmax(centred, DROPPED_DISTANCE) : centred) * row->factor;
}

static void measure_real_row(const void *context, int64_t position, void *scratch) {
    (void)scratch;
    const row_job *job = context;
    const layer_norm *norm = &job->layer->norm;
    const row_sources row = sources_of(job, position);
    double centre = norm->centre == CENTRE_MAXIMUM ? -INFINITY : 0, total = norm->epsilon;
    for (int64_t c = 0;
         norm->centre != CENTRE_NONE && !layer_has_matrix(job->layer) && c < row.input.count; c++) {
        const double value = masked(real_at(&row.input, c), real_at(&row.mask, c));
        centre = norm->centre == CENTRE_MEAN ? centre + value / (double)row.input.count
                                             : fmax(centre, value);
    }
    const row_source *terms = row.over.count ? &row.over : &row.input;
    for (int64_t c = 0; norm->divisor != DIVISOR_NONE && c < terms->count; c++) {
        const double term = real_at(terms, c) - (row.over.count ? 0 : centre);
        total += norm->divisor == DIVISOR_ROOT ? term * term : term;
    }
    const double divisor = norm->divisor == DIVISOR_NONE   ? 1
                           : norm->divisor == DIVISOR_ROOT ? sqrt(total)
                                                           : total;
    ((real_row *)job->rows)[position] = (real_row){centre, 1 / divisor};
}

static int32_t value_at(const ir_layer *layer, const row_sources *row, int64_t channel) {
    const layer_fixed *fixed = &layer->fixed;
    return norm_value((int64_t)fixed_at(&row->input, channel) * fixed->sum_weight,
                      &fixed->channels[fixed->channel_count == 1 ? 0 : channel], &fixed->scaling,
                      layer->side_op, fixed_at(&row->mask, channel));
}

// Totals wrap round as the core's do, though the quantizer sees to it that none has to.
static int32_t fixed_centre(const ir_layer *layer, const row_sources *row) {
    const norm_scaling *norm = &layer->fixed.norm;
    int64_t peak = INT64_MIN;
    uint64_t total = (uint64_t)norm->mean_start;
    for (int64_t c = 0; c < row->input.count; c++) {
        const int64_t value =
            norm->mean_of_input ? fixed_at(&row->input, c) : value_at(layer, row, c);
        peak = max64(peak, value);
        total += (uint64_t)(value * norm->mean_factor);
    }
    return norm_wrap(layer->norm.centre == CENTRE_MEAN ? (int64_t)total >> norm->mean_shift : peak);
}

static int64_t fixed_divisor(const ir_layer *layer, const row_sources *row, int32_t centre) {
    uint64_t total = (uint64_t)layer->fixed.norm.divisor_start;
    for (int64_t c = 0; c < row->over.count; c++) {
        const int32_t stored = fixed_at(&row->over, c);
        total += (uint64_t)(layer->norm.divisor == DIVISOR_SUM
                                ? (int64_t)stored * NORM_SUM_FACTOR
                                : norm_square(stored * NORM_SQUARED_WEIGHT));
    }
    for (int64_t c = 0; !row->over.count && c < row->input.count; c++)
        total += (uint64_t)norm_square(norm_wrap(value_at(layer, row, c) - centre));
    return (int64_t)total;
}

static void measure_fixed_row(const void *context, int64_t position, void *scratch) {
    (void)scratch;
    const row_job *job = context;
    const ir_layer *layer = job->layer;
    const norm_scaling *norm = &layer->fixed.norm;
    const row_sources row = sources_of(job, position);
    const int32_t centre = layer->norm.centre == CENTRE_NONE ? 0
                           : layer_has_matrix(layer)         ? INT32_MIN
                                                             : fixed_centre(layer, &row);
    row_numbers numbers = {.factor = norm->gain, .shift = norm->shift};
    if (layer->norm.divisor != DIVISOR_NONE)
        numbers = norm_inverse(fixed_divisor(layer, &row, centre),
                               layer->norm.divisor == DIVISOR_ROOT, norm);
    numbers.centre = centre;
    ((row_numbers *)job->rows)[position] = numbers;
}

static void raise_peaks(const void *context, const sum_block *block) {
    const row_job *job = context;
    const ir_layer *layer = job->layer;
    const layer_fixed *fixed = &layer->fixed;
    const double *sum = block->sums;
    for (int64_t p = 0; p < block->position_count; p++) {
        const int64_t index = block->positions[p].index;
        const row_sources row = sources_of(job, index);
        double peak = -INFINITY;
        for (int64_t c = block->first_channel; c < block->first_channel + block->channel_count;
             c++, sum++)
            peak = fmax(peak,
                        job->real
                            ? masked(layer->norm.sum_gain * *sum, real_at(&row.mask, c))
                            : norm_value((int64_t)*sum,
                                         &fixed->channels[fixed->channel_count == 1 ? 0 : c],
                                         &fixed->scaling, layer->side_op, fixed_at(&row.mask, c)));
        pthread_mutex_lock(job->lock);
        if (job->real) {
            real_row *own = (real_row *)job->rows + index;
            own->centre = fmax(own->centre, peak);
        } else {
            row_numbers *own = (row_numbers *)job->rows + index;
            own->centre = (int32_t)fmax(own->centre, peak);
        }
        pthread_mutex_unlock(job->lock);
    }
}

static const void *measure_rows(arena *pool, row_job job, parallel_task *measure,
                                size_t row_bytes) {
    const layer_view *output = &job.layer->output;
    const int64_t rows = view_elements(output) / view_channels(output);
    job.rows = arena_alloc(pool, (size_t)rows, row_bytes);
    parallel_run(measure, &job, rows, 16 * (double)view_elements(&job.layer->input), 0);
    if (layer_has_matrix(job.layer) && job.layer->norm.centre == CENTRE_MAXIMUM) {
        pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
        job.lock = &lock;
        sum_layer(&(layer_operands){.layer = job.layer, .fixed = job.fixed, .real = job.real},
                  raise_peaks, &job);
        pthread_mutex_destroy(&lock);
    }
    return job.rows;
}

const real_row *measure_real_rows(arena *pool, const ir_layer *layer, float *const *buffers) {
    return measure_rows(pool, (row_job){.layer = layer, .real = buffers}, measure_real_row,
                        sizeof(real_row));
}

const row_numbers *measure_fixed_rows(arena *pool, const ir_layer *layer, int16_t *const *buffers) {
    return measure_rows(pool, (row_job){.layer = layer, .fixed = buffers}, measure_fixed_row,
                        sizeof(row_numbers));
}
