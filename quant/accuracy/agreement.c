#include "quant/accuracy/agreement.h"

#include "base/numbers.h"
#include "ir/graph/model.h"

#include <inttypes.h>
#include <math.h>

#define LEAST_OVERLAP 0.5

enum { BOX_COLUMNS = 4, SCORED_BOX_COLUMNS = 6 };

static const rt_tensor *output_of(const rt_graph *graph, int index) {
    return graph_tensor(graph, graph->outputs[index]);
}

static bool is_list(const rt_tensor *output) {
    return output->rank > 0 && !rt_shape_is_known(output);
}

// Corners x1, y1, x2, y2, perhaps followed by a score and a class.
static bool is_box_list(const rt_tensor *output) {
    if (!is_list(output) || output->rank < 2 || !rt_type_is_float(output->type))
        return false;
    int64_t columns = output->dims[output->rank - 1];
    return columns == BOX_COLUMNS || columns == SCORED_BOX_COLUMNS;
}

static output_agreement guess_kind(const rt_tensor *output, int class_axis) {
    const int64_t *dims = output->dims;
    if (!rt_shape_is_known(output) || rt_elements(output) == 0)
        return (output_agreement){OUTPUT_VALUES, .class_axis = NO_AXIS};
    // Bytes are the scores of a quantized model. Wider integers and booleans are decisions already.
    bool scores =
        rt_type_is_float(output->type) || output->type == RT_INT8 || output->type == RT_UINT8;
    int axis = NO_AXIS;
    if (scores && class_axis != NO_AXIS)
        axis = class_axis < output->rank ? class_axis : NO_AXIS;
    else if (scores && output->rank == 4)
        axis = dims[3] < dims[1] && dims[3] < dims[2] ? 3 : 1;
    else if (scores && output->rank <= 2)
        axis = output->rank - 1;
    if (scores && axis == NO_AXIS)
        return (output_agreement){OUTPUT_VALUES, .class_axis = NO_AXIS};
    int64_t decisions = rt_elements(output) / (scores ? dims[axis] : 1);
    bool mask = output->rank > 2 && decisions > dims[0];
    return (output_agreement){mask ? OUTPUT_MASK : OUTPUT_CLASSES, .class_axis = axis};
}

agreement agreement_start(arena *pool, const rt_graph *graph, int class_axis) {
    agreement tally = {.graph = graph,
                       .outputs = ARENA_NEW(pool, output_agreement, graph->output_count),
                       .detections = {.boxes = NO_OUTPUT, .labels = NO_OUTPUT},
                       .labelled_output = NO_OUTPUT};
    for (int i = graph->output_count; i-- > 0;) {
        const rt_tensor *output = output_of(graph, i);
        tally.outputs[i] = guess_kind(output, class_axis);
        if (is_box_list(output))
            tally.detections.boxes = i;
        if (is_list(output) && rt_type_is_integer(output->type))
            tally.detections.labels = i;
    }
    for (int i = 0; i < graph->output_count && tally.detections.boxes != NO_OUTPUT; i++)
        if (is_list(output_of(graph, i)))
            tally.outputs[i].kind = OUTPUT_DETECTIONS;
    return tally;
}

static bool decides(const output_agreement *output) {
    return output->kind == OUTPUT_CLASSES || output->kind == OUTPUT_MASK;
}

static int64_t decision_count(const rt_tensor *output, int axis) {
    return rt_elements(output) / (axis == NO_AXIS ? 1 : output->dims[axis]);
}

// A lone score is a yes or a no: a probability if all lie in 0 .. 1, and else a logit.
static double threshold_of(const rt_tensor *scores) {
    for (int64_t i = 0, count = rt_elements(scores); i < count; i++)
        if (rt_get_real(scores, i) < 0 || rt_get_real(scores, i) > 1)
            return 0;
    return 0.5;
}

static int64_t decide(const rt_tensor *output, int axis, double threshold, int64_t place) {
    if (axis == NO_AXIS)
        return rt_get_integer(output, place);
    int64_t classes = output->dims[axis];
    if (classes == 1)
        return rt_get_real(output, place) > threshold;
    int64_t stride = rt_elements_between(output, axis + 1, output->rank);
    int64_t first = place / stride * classes * stride + place % stride;
    int64_t best = 0;
    for (int64_t c = 1; c < classes; c++)
        if (rt_get_real(output, first + c * stride) > rt_get_real(output, first + best * stride))
            best = c;
    return best;
}

static bool check_labels(const agreement *tally, diag *log, const char *path) {
    int axis = tally->outputs[tally->labelled_output].class_axis;
    if (axis == NO_AXIS)
        return true;
    int64_t classes = max64(2, output_of(tally->graph, tally->labelled_output)->dims[axis]);
    // In a mask, a number that is no class marks a pixel to ignore.
    bool strict = tally->outputs[tally->labelled_output].kind == OUTPUT_CLASSES;
    for (int64_t i = 0, count = rt_elements(&tally->labels); i < count; i++) {
        double label = rt_get_real(&tally->labels, i);
        if (label != floor(label) || (strict && (label < 0 || label >= (double)classes)))
            return diag_error(log,
                              "label %" PRId64 " of '%s' is %g, but the classes are 0 to %" PRId64,
                              i + 1, path, label, classes - 1);
    }
    return true;
}

bool agreement_add_labels(agreement *tally, diag *log, const char *path, const rt_tensor *labels,
                          int64_t samples) {
    tally->labels = *labels;
    int64_t wanted = 0;
    for (int i = 0; i < tally->graph->output_count; i++) {
        if (!decides(&tally->outputs[i]))
            continue;
        int64_t count =
            samples * decision_count(output_of(tally->graph, i), tally->outputs[i].class_axis);
        if (count == rt_elements(&tally->labels)) {
            tally->labelled_output = i;
            return check_labels(tally, log, path);
        }
        wanted = wanted ? wanted : count;
    }
    if (wanted == 0)
        return diag_error(log, "--labels needs an output that holds classes or a mask; if there is "
                               "one, name the axis of its classes with --class-axis");
    return diag_error(log,
                      "'%s' holds %" PRId64 " labels, but the %" PRId64 " samples need %" PRId64,
                      path, rt_elements(&tally->labels), samples, wanted);
}

static void add_decisions(agreement *tally, int index, int64_t sample, const rt_tensor *real,
                          const rt_tensor *fixed) {
    output_agreement *output = &tally->outputs[index];
    int axis = output->class_axis;
    int64_t count = decision_count(real, axis);
    double threshold = threshold_of(real);
    for (int64_t place = 0; place < count; place++) {
        int64_t wanted = decide(real, axis, threshold, place);
        int64_t got = decide(fixed, axis, threshold, place);
        output->decisions++;
        output->agreed += wanted == got;
        if (index != tally->labelled_output)
            continue;
        int64_t label = rt_get_integer(&tally->labels, sample * count + place);
        if (axis != NO_AXIS && (label < 0 || label >= max64(2, real->dims[axis])))
            continue;
        output->labelled++;
        output->real_correct += wanted == label;
        output->fixed_correct += got == label;
    }
}

typedef struct {
    double left, top, right, bottom;
    int64_t label;
} box;

static box *read_boxes(arena *pool, const detection_agreement *where, const rt_tensor *outputs,
                       int64_t *count) {
    const rt_tensor *list = &outputs[where->boxes];
    int64_t columns = list->dims[list->rank - 1];
    *count = rt_elements(list) / columns;
    box *boxes = ARENA_NEW(pool, box, *count);
    for (int64_t i = 0; i < *count; i++) {
        boxes[i] = (box){.left = rt_get_real(list, i * columns),
                         .top = rt_get_real(list, i * columns + 1),
                         .right = rt_get_real(list, i * columns + 2),
                         .bottom = rt_get_real(list, i * columns + 3)};
        if (columns == SCORED_BOX_COLUMNS)
            boxes[i].label = rt_get_integer(list, i * columns + columns - 1);
        else if (where->labels != NO_OUTPUT && rt_elements(&outputs[where->labels]) == *count)
            boxes[i].label = rt_get_integer(&outputs[where->labels], i);
    }
    return boxes;
}

static double area(box shape) {
    return fmax(0, shape.right - shape.left) * fmax(0, shape.bottom - shape.top);
}

// Intersection over union. Boxes with no area overlap if they lie in the same place.
static double overlap(box a, box b) {
    double shared = area((box){.left = fmax(a.left, b.left),
                               .top = fmax(a.top, b.top),
                               .right = fmin(a.right, b.right),
                               .bottom = fmin(a.bottom, b.bottom)});
    double either = area(a) + area(b) - shared;
    if (either > 0)
        return shared / either;
    double apart = fabs(a.left - b.left) + fabs(a.top - b.top) + fabs(a.right - b.right) +
                   fabs(a.bottom - b.bottom);
    return apart <= 0.01 * (fabs(a.right) + fabs(a.bottom));
}

// Detectors list their best boxes first, and those choose their partners first.
static void add_detections(detection_agreement *tally, const rt_tensor *real,
                           const rt_tensor *fixed) {
    arena pool = {0};
    int64_t wanted_count;
    int64_t left;
    const box *wanted = read_boxes(&pool, tally, real, &wanted_count);
    box *got = read_boxes(&pool, tally, fixed, &left);
    tally->real += wanted_count;
    tally->fixed += left;
    for (int64_t i = 0; i < wanted_count; i++) {
        int64_t partner = -1;
        double best = LEAST_OVERLAP;
        for (int64_t j = 0; j < left; j++) {
            if (got[j].label == wanted[i].label && overlap(wanted[i], got[j]) >= best) {
                best = overlap(wanted[i], got[j]);
                partner = j;
            }
        }
        if (partner >= 0) {
            got[partner] = got[--left];
            tally->matched++;
            tally->overlap += best;
        }
    }
    arena_release(&pool);
}

void agreement_add_sample(agreement *tally, int64_t index, const rt_tensor *real,
                          const rt_tensor *fixed) {
    for (int i = 0; i < tally->graph->output_count; i++)
        if (decides(&tally->outputs[i]))
            add_decisions(tally, i, index, &real[i], &fixed[i]);
    if (tally->detections.boxes != NO_OUTPUT)
        add_detections(&tally->detections, real, fixed);
}

double detections_agreed(const detection_agreement *detections) {
    int64_t most = max64(detections->real, detections->fixed);
    return most ? (double)detections->matched / (double)most : 1;
}
