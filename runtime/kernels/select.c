// TOP_K and NMS, which both draw candidates from a heap, best first.
#include "runtime/kernels/kernel.h"

typedef struct {
    uint64_t key;
    int64_t index;
} candidate;

typedef struct {
    candidate *items;
    int64_t count;
} queue;

static bool comes_before(candidate a, candidate b) {
    return a.key > b.key || (a.key == b.key && a.index < b.index);
}

static void sift_down(const queue *heap, int64_t at) {
    candidate moving = heap->items[at];
    for (int64_t child = 2 * at + 1; child < heap->count; at = child, child = 2 * at + 1) {
        if (child + 1 < heap->count && comes_before(heap->items[child + 1], heap->items[child]))
            child++;
        if (!comes_before(heap->items[child], moving))
            break;
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = moving;
}

static void order_queue(const queue *heap) {
    for (int64_t at = heap->count / 2 - 1; at >= 0; at--)
        sift_down(heap, at);
}

static int64_t take_best(queue *heap) {
    int64_t best = heap->items[0].index;
    heap->items[0] = heap->items[--heap->count];
    sift_down(heap, 0);
    return best;
}

bool rt_top_k_shape(const rt_call *call) {
    const rt_tensor *x = call->inputs[0];
    rt_tensor *y = call->outputs;
    int axis = 0;
    if (!rt_expect_integer(call, 1, "k") || !rt_expect_single(call, 1, "k"))
        return false;
    rt_copy_shape(y, x);
    if (x->rank != RT_UNKNOWN) {
        if (!rt_check_axis(call, call->node->attributes.axis, x->rank, &axis))
            return false;
        bool known = rt_values_are_known(call->inputs[1]);
        y->dims[axis] = known ? rt_get_integer(call->inputs[1], 0) : RT_UNKNOWN;
        if (known &&
            !rt_expect_range(call, "k", y->dims[axis], 0,
                             x->dims[axis] == RT_UNKNOWN ? RT_MAX_ELEMENTS : x->dims[axis]))
            return false;
    }
    if (call->node->output_count > 1) {
        call->outputs[1] = *y;
        call->outputs[1].type = RT_INT64;
    }
    return true;
}

bool rt_top_k_kernel(rt_job *job) {
    const rt_call *call = job->call;
    const rt_tensor *x = call->inputs[0];
    rt_lines from = rt_lines_along(x, job->attributes->axis);
    rt_lines to = rt_lines_along(call->outputs, job->attributes->axis);
    uint64_t flip = job->attributes->reverse ? UINT64_MAX : 0;
    queue heap = {.items = rt_scratch(job, from.length, sizeof(candidate))};
    for (int64_t line = 0; heap.items && line < from.count; line++) {
        int64_t start = rt_line_start(&from, line);
        for (heap.count = 0; heap.count < from.length; heap.count++)
            heap.items[heap.count] =
                (candidate){rt_order_key(x, start + heap.count * from.stride) ^ flip, heap.count};
        order_queue(&heap);
        for (int64_t i = 0, out = rt_line_start(&to, line); i < to.length; i++, out += to.stride) {
            int64_t index = take_best(&heap);
            rt_copy_elements(call->outputs, out, x, start + index * from.stride, 0, 1);
            if (call->node->output_count > 1)
                rt_set_integer(&call->outputs[1], out, index);
        }
    }
    return heap.items != NULL;
}

enum { BOXES, SCORES, MOST_BOXES, OVERLAP_THRESHOLD, SCORE_THRESHOLD };

bool rt_nms_shape(const rt_call *call) {
    const rt_tensor *boxes = call->inputs[BOXES];
    *call->outputs = (rt_tensor){.type = RT_INT64, .rank = 2, .dims = {RT_UNKNOWN, 3}};
    for (int input = MOST_BOXES; input <= SCORE_THRESHOLD; input++)
        if (rt_optional(call, input) && !rt_expect_single(call, input, "a limit or threshold"))
            return false;
    return rt_expect_float(call, BOXES, "the boxes") &&
           rt_expect_float(call, SCORES, "the scores") &&
           rt_expect_shape(call, BOXES, "the boxes", 3, (int64_t[]){RT_UNKNOWN, RT_UNKNOWN, 4}) &&
           rt_expect_shape(call, SCORES, "the scores", 3,
                           (int64_t[]){rt_dim(boxes, 0), RT_UNKNOWN, rt_dim(boxes, 1)});
}

typedef struct {
    float low[2], high[2], area;
} box;

static box read_box(const rt_job *job, int64_t index) {
    box result;
    for (int axis = 0; axis < 2; axis++) {
        float a = (float)rt_get_real(job->call->inputs[BOXES], 4 * index + axis);
        float b = (float)rt_get_real(job->call->inputs[BOXES], 4 * index + axis + 2);
        result.low[axis] = job->attributes->center_boxes ? a - b / 2 : a < b ? a : b;
        result.high[axis] = job->attributes->center_boxes ? a + b / 2 : a < b ? b : a;
    }
    result.area = (result.high[0] - result.low[0]) * (result.high[1] - result.low[1]);
    return result;
}

// In float32, so that a ratio on the threshold falls as it does in ONNX Runtime.
static bool overlaps(const box *a, const box *b, float threshold) {
    float shared = 1;
    for (int axis = 0; axis < 2; axis++) {
        float low = a->low[axis] > b->low[axis] ? a->low[axis] : b->low[axis];
        float high = a->high[axis] < b->high[axis] ? a->high[axis] : b->high[axis];
        if (high <= low)
            return false;
        shared *= high - low;
    }
    return shared / (a->area + b->area - shared) > threshold;
}

typedef struct {
    int64_t box_count, most; // a class
    float threshold;
    queue heap;
    box *kept;       // of the class in hand
    int64_t *chosen; // positions in the scores, of all classes
    int64_t chosen_count;
} suppression;

static void suppress_class(const rt_job *job, suppression *work, int64_t row) {
    const rt_tensor *scores = job->call->inputs[SCORES];
    const rt_tensor *least = rt_optional(job->call, SCORE_THRESHOLD);
    int64_t first = row * work->box_count;
    work->heap.count = 0;
    for (int64_t i = 0; i < work->box_count; i++)
        if (!least || rt_get_real(scores, first + i) > rt_get_real(least, 0))
            work->heap.items[work->heap.count++] = (candidate){rt_order_key(scores, first + i), i};
    order_queue(&work->heap);

    for (int64_t kept = 0; work->heap.count > 0 && kept < work->most;) {
        int64_t index = take_best(&work->heap);
        box next = read_box(job, row / scores->dims[1] * work->box_count + index);
        int64_t rival = 0;
        while (rival < kept && !overlaps(&next, &work->kept[rival], work->threshold))
            rival++;
        if (rival == kept) {
            work->kept[kept++] = next;
            work->chosen[work->chosen_count++] = first + index;
        }
    }
}

bool rt_nms_kernel(rt_job *job) {
    const rt_call *call = job->call;
    const rt_tensor *most = rt_optional(call, MOST_BOXES);
    const rt_tensor *threshold = rt_optional(call, OVERLAP_THRESHOLD);
    const int64_t *dims = call->inputs[SCORES]->dims;
    suppression work = {.box_count = dims[2],
                        .most = most ? rt_clamp(rt_get_integer(most, 0), 0, dims[2]) : 0,
                        .threshold = threshold ? (float)rt_get_real(threshold, 0) : 0};
    if (!(work.threshold >= 0 && work.threshold <= 1))
        return rt_fail(call->error, RT_ERROR_VALUE,
                       "the overlap threshold must be from 0 to 1, not %g", work.threshold);
    work.heap.items = rt_scratch(job, work.box_count, sizeof(candidate));
    work.kept = rt_scratch(job, work.most, sizeof(box));
    work.chosen = rt_scratch(job, dims[0] * dims[1] * work.most, sizeof(int64_t));
    if (!work.heap.items || !work.kept || !work.chosen)
        return false;
    for (int64_t row = 0; work.most > 0 && row < dims[0] * dims[1]; row++)
        suppress_class(job, &work, row);

    call->outputs->dims[0] = work.chosen_count;
    if (!rt_allocate_tensor(job->context, call->outputs, call->error))
        return false;
    int64_t *out = call->outputs->data;
    for (int64_t i = 0; i < work.chosen_count; i++) {
        *out++ = work.chosen[i] / dims[2] / dims[1];
        *out++ = work.chosen[i] / dims[2] % dims[1];
        *out++ = work.chosen[i] % dims[2];
    }
    return true;
}
