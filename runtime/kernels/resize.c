// RESIZE. Sizes and source positions are computed in float32, so that they round as they do in
// ONNX Runtime.
#include "runtime/kernels/kernel.h"

enum { ROI = 1, SCALES, SIZES };

static bool resized_axes(const rt_call *call, rt_list *listed) {
    int rank = call->inputs[0]->rank;
    if (!rt_attribute_axes(call, rank, listed))
        return false;
    if (listed->count == 0)
        *listed = rt_first_axes(rank);
    const char *const names[] = {[ROI] = "roi", [SCALES] = "scales", [SIZES] = "sizes"};
    bool crops = call->node->attributes.coordinates == RT_COORDINATES_TF_CROP_AND_RESIZE;
    for (int input = crops ? ROI : SCALES; input <= SIZES; input++) {
        int64_t count = input == ROI ? 2 * listed->count : listed->count;
        if (rt_optional(call, input) && rt_shape_is_known(call->inputs[input]) &&
            !rt_expect_shape(call, input, names[input], 1, &count))
            return false;
    }
    return true;
}

static bool set_output(const rt_call *call, rt_resize_axis *axis, float size) {
    if (!(size <= (float)RT_MAX_ELEMENTS))
        return rt_reject(call, "a scale of %g makes the input, %s, too large", axis->scale,
                         RT_SHAPE(call->inputs[0]));
    axis->output = (int64_t)size;
    return true;
}

static bool size_from_scales(const rt_call *call, const rt_list *listed, rt_resize_axis *axes) {
    for (int i = 0; i < listed->count; i++) {
        rt_resize_axis *axis = &axes[listed->values[i]];
        axis->scale = (float)rt_get_real(call->inputs[SCALES], i);
        axis->unrounded = axis->scale * (float)axis->input;
        if (!(axis->scale > 0))
            return rt_reject(call, "a scale must be above 0, not %g", axis->scale);
        if (axis->input != RT_UNKNOWN && axis->scale != 1 &&
            !set_output(call, axis, axis->unrounded))
            return false;
    }
    return true;
}

static bool keep_aspect(const rt_call *call, const rt_list *listed, rt_resize_axis *axes) {
    bool smallest = call->node->attributes.aspect == RT_ASPECT_NOT_LARGER;
    float scale = smallest ? INFINITY : 0;
    bool known = true;
    for (int i = 0; i < listed->count; i++) {
        const rt_resize_axis *axis = &axes[listed->values[i]];
        known = known && axis->input != RT_UNKNOWN && axis->output != RT_UNKNOWN;
        scale = smallest ? fminf(scale, axis->scale) : fmaxf(scale, axis->scale);
    }
    for (int i = 0; i < listed->count; i++) {
        rt_resize_axis *axis = &axes[listed->values[i]];
        axis->scale = scale;
        axis->output = RT_UNKNOWN;
        if (known && !set_output(call, axis, roundf(scale * (float)axis->input)))
            return false;
    }
    return true;
}

static bool scale_from_sizes(const rt_call *call, const rt_list *listed, rt_resize_axis *axes) {
    for (int i = 0; i < listed->count; i++) {
        rt_resize_axis *axis = &axes[listed->values[i]];
        int64_t size = rt_get_integer(call->inputs[SIZES], i);
        if (size != RT_UNKNOWN_ELEMENT &&
            !rt_expect_range(call, "a size", size, 0, RT_MAX_ELEMENTS))
            return false;
        if (axis->input == 0 && size > 0)
            return rt_reject(call, "the input, %s, has an empty axis that cannot grow to %lld",
                             RT_SHAPE(call->inputs[0]), (long long)size);
        axis->output = size == RT_UNKNOWN_ELEMENT ? RT_UNKNOWN : size;
        if (axis->input > 0 && axis->output >= 0)
            axis->scale = (float)size / (float)axis->input;
    }
    return call->node->attributes.aspect == RT_ASPECT_STRETCH || keep_aspect(call, listed, axes);
}

// Outputs are RT_UNKNOWN where they depend on something unknown.
static bool resolve_sizes(const rt_call *call, rt_list *listed, rt_resize_axis *axes) {
    const rt_tensor *x = call->inputs[0];
    const rt_tensor *scales = rt_optional(call, SCALES);
    const rt_tensor *sizes = rt_optional(call, SIZES);
    if (!resized_axes(call, listed))
        return false;
    for (int i = 0; i < x->rank; i++)
        axes[i] =
            (rt_resize_axis){.input = x->dims[i], .output = x->dims[i], .scale = 1, .roi_end = 1};
    if (scales ? sizes && rt_shape_is_known(sizes) && rt_shape_is_known(scales) : !sizes)
        return rt_reject(call, "exactly one of scales and sizes must be given");
    if (scales && rt_values_are_known(scales))
        return size_from_scales(call, listed, axes);
    if (sizes && rt_values_are_known(sizes))
        return scale_from_sizes(call, listed, axes);
    for (int i = 0; i < listed->count; i++)
        axes[listed->values[i]].output = RT_UNKNOWN;
    return true;
}

bool rt_resize_shape(const rt_call *call) {
    const rt_attributes *attributes = &call->node->attributes;
    rt_tensor *y = call->outputs;
    rt_resize_axis axes[RT_MAX_RANK] = {0};
    rt_list listed;
    if (!rt_expect_range(call, "the mode", attributes->function, 0, RT_RESIZE_CUBIC) ||
        !rt_expect_range(call, "the coordinate mode", attributes->coordinates, 0,
                         RT_COORDINATES_ALIGN_UNROUNDED) ||
        !rt_expect_range(call, "the rounding mode", attributes->rounding, 0, RT_ROUND_LEGACY) ||
        !rt_expect_range(call, "the aspect policy", attributes->aspect, 0, RT_ASPECT_NOT_SMALLER))
        return false;
    y->rank = call->inputs[0]->rank;
    if (y->rank != RT_UNKNOWN && !resolve_sizes(call, &listed, axes))
        return false;
    for (int i = 0; i < y->rank; i++)
        y->dims[i] = axes[i].output;
    return true;
}

// Antialiasing widens the filter by the factor that the axis shrinks.
static double filter_scale(const rt_attributes *attributes, const rt_resize_axis *axis) {
    return attributes->antialias && axis->output > 0 ? fmin(axis->scale, 1) : 1;
}

static double filter_radius(const rt_attributes *attributes, const rt_resize_axis *axis) {
    return (attributes->function == RT_RESIZE_CUBIC ? 2 : 1) / filter_scale(attributes, axis);
}

bool rt_resolve_resize(const rt_call *call, rt_resize_axis axes[RT_MAX_RANK]) {
    const rt_attributes *attributes = &call->node->attributes;
    const rt_tensor *roi = attributes->coordinates == RT_COORDINATES_TF_CROP_AND_RESIZE
                               ? rt_optional(call, ROI)
                               : NULL;
    int rank = call->inputs[0]->rank;
    rt_list listed;
    if (!resolve_sizes(call, &listed, axes))
        return false;
    for (int i = 0; roi && i < listed.count; i++) {
        axes[listed.values[i]].roi_start = (float)rt_get_real(roi, i);
        axes[listed.values[i]].roi_end = (float)rt_get_real(roi, listed.count + i);
    }
    bool same_shape = true;
    for (int i = 0; i < rank; i++)
        same_shape = same_shape && axes[i].output == axes[i].input;
    for (int i = 0; i < rank; i++) {
        rt_resize_axis *axis = &axes[i];
        axis->unchanged = axis->output == axis->input && (same_shape || axis->scale == 1) &&
                          axis->roi_start == 0 && axis->roi_end == 1;
        axis->max_taps = 1;
        if (!axis->unchanged && attributes->function != RT_RESIZE_NEAREST)
            axis->max_taps =
                (int64_t)fmin(ceil(2 * filter_radius(attributes, axis)), (double)axis->input);
    }
    return true;
}

static float source_position(rt_coordinates mode, const rt_resize_axis *axis, float x) {
    float input = (float)axis->input;
    float output = (float)axis->output;
    float centred = (x + 0.5F) / axis->scale - 0.5F;
    switch (mode) {
    case RT_COORDINATES_HALF_PIXEL_SYMMETRIC:
        return (float)(input / 2 * (1 - output / (axis->scale * input)) + (x + 0.5) / axis->scale -
                       0.5);
    case RT_COORDINATES_PYTORCH_HALF_PIXEL:
        return output > 1 ? centred : 0;
    case RT_COORDINATES_ALIGN_CORNERS:
    case RT_COORDINATES_ALIGN_UNROUNDED:
        if (mode == RT_COORDINATES_ALIGN_UNROUNDED && axis->unrounded > 0)
            output = axis->unrounded;
        return output > 1 ? x * (input - 1) / (output - 1) : 0;
    case RT_COORDINATES_ASYMMETRIC:
        return x / axis->scale;
    case RT_COORDINATES_TF_HALF_PIXEL_FOR_NN:
        return (x + 0.5F) / axis->scale;
    case RT_COORDINATES_TF_CROP_AND_RESIZE:
        if (output <= 1)
            return 0.5F * (axis->roi_start + axis->roi_end) * (input - 1);
        return axis->roi_start * (input - 1) +
               x * (axis->roi_end - axis->roi_start) * (input - 1) / (output - 1);
    default:
        return centred;
    }
}

static double nearest(rt_rounding rounding, const rt_resize_axis *axis, double x) {
    const double tie = 1e-6; // ONNX Runtime takes a position this near to a half as a tie
    if (rounding == RT_ROUND_PREFER_FLOOR)
        return ceil(x - 0.5 - tie);
    if (rounding == RT_ROUND_PREFER_CEIL)
        return floor(x + 0.5 + tie);
    return rounding == RT_ROUND_CEIL || (rounding == RT_ROUND_LEGACY && axis->scale < 1) ? ceil(x)
                                                                                         : floor(x);
}

static double filter(const rt_attributes *attributes, double distance) {
    double a = attributes->alpha;
    double d = fabs(distance);
    if (attributes->function == RT_RESIZE_LINEAR)
        return fmax(1 - d, 0);
    if (d < 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

// Taps outside the input are left out, or fall on its edge.
static int64_t filter_taps(const rt_attributes *attributes, const rt_resize_axis *axis, double x,
                           int64_t *first, double *weights) {
    double radius = filter_radius(attributes, axis);
    int64_t start = (int64_t)floor(x - radius) + 1;
    int64_t end = rt_min((int64_t)ceil(x + radius), start + (int64_t)ceil(2 * radius));
    *first = rt_clamp(start, 0, axis->input - 1);
    int64_t count = rt_clamp(end - 1, 0, axis->input - 1) - *first + 1;
    memset(weights, 0, (size_t)count * sizeof *weights);
    double total = 0;
    for (int64_t tap = start; tap < end; tap++) {
        int64_t inside = rt_clamp(tap, 0, axis->input - 1);
        if (inside != tap && attributes->exclude_outside)
            continue;
        double weight = filter(attributes, ((double)tap - x) * filter_scale(attributes, axis));
        weights[inside - *first] += weight;
        total += weight;
    }
    for (int64_t i = 0; i < count; i++)
        weights[i] = total != 0 ? weights[i] / total : i == 0;
    return count;
}

int64_t rt_resize_taps(const rt_attributes *attributes, const rt_resize_axis *axis,
                       int64_t position, int64_t *first, double *weights) {
    *first = position;
    weights[0] = 1;
    if (axis->unchanged)
        return 1;
    double x = source_position((rt_coordinates)attributes->coordinates, axis, (float)position);
    if (attributes->coordinates == RT_COORDINATES_TF_CROP_AND_RESIZE &&
        !(x >= 0 && x <= (double)(axis->input - 1)))
        return 0;
    if (attributes->function != RT_RESIZE_NEAREST)
        return filter_taps(attributes, axis, x, first, weights);
    *first =
        rt_clamp((int64_t)nearest((rt_rounding)attributes->rounding, axis, x), 0, axis->input - 1);
    return 1;
}

// The taps of every output position along one axis.
typedef struct {
    int64_t *first, *count;
    double *weights; // `room` for each position
    int64_t room;
} tap_table;

static bool tabulate(rt_job *job, const rt_resize_axis *axis, tap_table *table) {
    table->room = axis->max_taps;
    table->first = rt_scratch(job, 2 * axis->output, sizeof(int64_t));
    table->weights = rt_scratch(job, rt_dim_product(axis->output, table->room), sizeof(double));
    if (!table->first || !table->weights)
        return false;
    table->count = table->first + axis->output;
    for (int64_t i = 0; i < axis->output; i++)
        table->count[i] = rt_resize_taps(job->attributes, axis, i, &table->first[i],
                                         table->weights + i * table->room);
    return true;
}

static void resize_along(const rt_job *job, const tap_table *table, int axis, const rt_tensor *from,
                         const rt_tensor *to) {
    int64_t blocks = rt_elements_between(to, 0, axis);
    int64_t inner = rt_elements_between(to, axis + 1, to->rank);
    bool rounds = !rt_type_is_float(to->type);
    int64_t out = 0;
    for (int64_t block = 0; block < blocks; block++) {
        for (int64_t position = 0; position < to->dims[axis]; position++, out += inner) {
            int64_t taps = table->count[position];
            int64_t source = taps ? (block * from->dims[axis] + table->first[position]) * inner : 0;
            const double *weights = table->weights + position * table->room;
            if (taps == 1 && from->type == to->type) {
                rt_copy_elements(to, out, from, source, 1, inner);
                continue;
            }
            for (int64_t i = 0; i < inner; i++) {
                double sum = taps ? 0 : job->attributes->beta;
                for (int64_t tap = 0; tap < taps; tap++)
                    sum += weights[tap] * rt_get_real(from, source + tap * inner + i);
                rt_set_real(to, out + i, rounds ? rint(sum) : sum);
            }
        }
    }
}

// Shrinking axes go first, so that no step is larger than both the input and the output. Among the
// rest inner axes go first, so that the largest step moves whole rows.
static int order_axes(const rt_resize_axis *axes, int rank, int *order) {
    int count = 0;
    for (int grows = 0; grows < 2; grows++)
        for (int axis = rank - 1; axis >= 0; axis--)
            if (!axes[axis].unchanged && (axes[axis].output > axes[axis].input) == grows)
                order[count++] = axis;
    return count;
}

bool rt_resize_kernel(rt_job *job) {
    rt_tensor from = *job->call->inputs[0];
    rt_resize_axis axes[RT_MAX_RANK] = {0};
    int order[RT_MAX_RANK];
    if (!rt_resolve_resize(job->call, axes))
        return false;
    int passes = order_axes(axes, from.rank, order);
    if (passes == 0)
        return rt_copy_kernel(job);
    for (int pass = 0; pass < passes; pass++) {
        int axis = order[pass];
        rt_tensor to = *job->call->outputs;
        if (pass + 1 < passes) {
            rt_copy_shape(&to, &from);
            to.dims[axis] = axes[axis].output;
            if (job->attributes->function != RT_RESIZE_NEAREST && to.type != RT_FLOAT32)
                to.type = RT_FLOAT64;
            to.data = rt_scratch(job, rt_elements(&to), rt_type_bytes(to.type));
        }
        tap_table table;
        if (!to.data || !tabulate(job, &axes[axis], &table))
            return false;
        resize_along(job, &table, axis, &from, &to);
        from = to;
    }
    return true;
}
