#include "ir/lower/deep_sums.h"

#include "base/numbers.h"
#include "ir/lower/fuse.h"
#include "ir/lower/storage.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MOST_PARTS = 4, LANES = 16 };
static const double WORTHWHILE = 0.97;

// In MACs' time. The input is loaded once for each set of channels whose weights or sums fit on
// chip.
static double time_in_parts(const core_capacity *core, int64_t rows, int64_t terms, int64_t outputs,
                            int parts) {
    const int64_t channels = max64(core->weights / divide_up(terms, parts), core->sums / rows);
    const int64_t loads = divide_up(outputs, max64(LANES, channels / LANES * LANES));
    const int64_t reads = terms * outputs + rows * (terms * loads + parts * outputs);
    return fmax((double)(rows * terms * outputs), (double)reads * core->macs_per_read);
}

static int count_parts(const lowering *work, const draft *next) {
    const ir_layer *layer = &next->layer;
    const core_capacity *core = &work->state->options->capacity;
    if (work->state->no_row_unit || layer->real.given_weight_scales || next->has_coarse_sums ||
        layer->real.slope || layer->real.uniform_slope != 1 ||
        (layer->side_op != SIDE_NONE && layer->side_op != SIDE_ADD))
        return 1;
    const int64_t terms = next->input_dims[next->channel_axis],
                  outputs = next->shape.dims[next->channel_axis];
    const int64_t rows = rt_elements(&next->shape) / outputs;
    int best = 1;
    for (int parts = 2; parts <= MOST_PARTS && terms > parts * parts * LANES; parts++)
        if (time_in_parts(core, rows, terms, outputs, parts) <
            WORTHWHILE * time_in_parts(core, rows, terms, outputs, best))
            best = parts;
    return best;
}

static draft some_terms(lowering *work, const draft *whole, int64_t first, int64_t count) {
    const int axis = whole->channel_axis;
    const int64_t terms = whole->input_dims[axis], outputs = whole->shape.dims[axis];
    float *weights = ARENA_NEW(work->pool, float, count *outputs);
    for (int64_t n = 0; n < outputs; n++)
        memcpy(weights + n * count, whole->layer.real.weights + n * terms + first,
               (size_t)count * sizeof *weights);
    draft part = *whole;
    part.input.offset += first;
    part.input_dims[axis] = count;
    part.layer.real.weights = weights;
    part.layer.macs = whole->layer.macs / terms * count;
    return part;
}

void finish_deep_sums(lowering *work, draft *next) {
    const layout place = draft_close(work, next);
    const int64_t terms = next->input_dims[next->channel_axis];
    const int parts =
        work->program->buffers[place.source].given_scale > 0 ? 1 : count_parts(work, next);
    const int64_t each = round_up(divide_up(terms, parts), LANES);
    int64_t first = 0;
    for (; first + each < terms; first += each) {
        draft part = some_terms(work, next, first, each);
        layer_real *real = &part.layer.real;
        real->bias = NULL;
        real->uniform_bias = 0;
        real->low = -INFINITY;
        real->high = INFINITY;
        real->function = NULL;
        const char *name = arena_format(work->pool, "%s (first %" PRId64 " terms)",
                                        work->program->buffers[place.source].name, first + each);
        const layout so_far = new_buffer(work, name, &next->shape, next->order, NULL);
        add_layer(work, draft_to_layer(&part, &so_far));
        next->side = (operand){.buffer = so_far.source};
        layout_strides(&so_far, next->shape.rank, next->shape.dims, next->side.strides);
        next->layer.side_op = SIDE_ADD;
        next->layer.real.side_gain = 1;
    }
    const draft last = first ? some_terms(work, next, first, terms - first) : *next;
    add_layer(work, draft_to_layer(&last, &place));
}
