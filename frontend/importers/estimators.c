// scikit-learn's linear models and support vector machines, as matrix products.
#include "frontend/importers/estimators.h"
#include "frontend/attributes.h"
#include "frontend/importers/importers.h"
#include "frontend/labels.h"
#include "frontend/phrases.h"

#include <inttypes.h>
#include <math.h>

static int finite_list(node_import *node, const char *name) {
    const Onnx__AttributeProto *given = find_attribute(&node->given, name);
    for (size_t i = 0; given && i < given->n_floats; i++)
        if (!isfinite(given->floats[i]))
            refuse(node, "element %zu of its %s is not finite. Fit the model again", i, name);
    return given && given->n_floats ? attribute_constant(node, given) : RT_NO_VALUE;
}

// A list attribute, as a matrix with as many columns as `x`.
static int matrix_like(node_import *node, const char *name, int x) {
    const int list = finite_list(node, name);
    const int64_t count = max64(length_of(node, list, 0), 0);
    const int64_t columns = known_length(node, x, 1, "the number of features");
    if (!count || count % columns)
        refuse_shapes(node, "its %s, %" PRId64 " numbers, do not make rows of %" PRId64, name,
                      count, columns);
    return RESHAPED(node, list, -1, columns);
}

static int affine(node_import *node, int x, int weights, const char *addend_name) {
    const int addend = finite_list(node, addend_name);
    EXPECT_SHAPE(node, addend, arena_format(node->scope->import->scratch, "its %s", addend_name),
                 length_of(node, weights, 0));
    return EMIT(node, RT_OP_MATMUL, ATTRIBUTES(.transpose_b = true), x, weights, addend);
}

static int linear_scores(node_import *node, const char *addend_name) {
    const int x = emit_feature_rows(node, node->inputs[0]);
    return affine(node, x, matrix_like(node, "coefficients", x), addend_name);
}

static int transformed(node_import *node, int scores) {
    if (node->attributes.function == TRANSFORM_SOFTMAX)
        return EMIT(node, RT_OP_SOFTMAX, ATTRIBUTES(.axis = 1), scores);
    if (node->attributes.function == TRANSFORM_LOGISTIC)
        return emit_function(node, RT_UNARY_SIGMOID, scores);
    return scores;
}

static int class_labels(node_import *node) {
    const Onnx__AttributeProto *words = find_attribute(&node->given, "classlabels_strings");
    if (words && words->n_strings)
        return emit_label_numbers(node, words->strings, words->n_strings);
    const int labels = optional_constant(node, "classlabels_ints");
    if (length_of(node, labels, 0) <= 0)
        refuse(node, "it has no class labels");
    return labels;
}

static int label_of_best(node_import *node, int labels, int scores) {
    EXPECT_SHAPE(node, labels, "its class labels", length_of(node, scores, 1));
    const int best =
        EMIT(node, RT_OP_ARG_REDUCE, ATTRIBUTES(.function = RT_REDUCE_MAX, .axis = 1), scores);
    return EMIT(node, RT_OP_GATHER, NULL, labels, best);
}

static int with_opposite(node_import *node, int score) {
    return emit_join(node, 1, emit_function(node, RT_UNARY_NEG, score), score);
}

void import_linear_regressor(node_import *node) {
    const int scores = linear_scores(node, "intercepts");
    const int64_t targets = integer_attribute(node, "targets", 1);
    if (length_of(node, scores, 1) != targets)
        refuse_shapes(node, "its coefficients do not make %" PRId64 " targets", targets);
    node->outputs[0] = transformed(node, scores);
}

// scikit-learn's converter always writes a row for each class. With one row for two classes, ONNX's
// reference and ONNX Runtime give the same labels and different scores.
void import_linear_classifier(node_import *node) {
    const int labels = class_labels(node);
    int scores = linear_scores(node, "intercepts");
    if (length_of(node, scores, 1) == 1 && length_of(node, labels, 0) == 2) {
        if (node->output_count > 1)
            refuse(node, "it has one row of coefficients for two classes, and runtimes differ on "
                         "its scores then. Give it a row for each class, as skl2onnx does");
        scores = with_opposite(node, scores);
    }
    set_output(node, 0, label_of_best(node, labels, scores));
    set_output(node, 1, transformed(node, scores));
}

// The kernel of each sample with each support vector.
static int similarities(node_import *node) {
    const Onnx__AttributeProto *given = find_attribute(&node->given, "kernel_params");
    double parameters[3] = {0}; // gamma, coef0 and degree
    for (size_t i = 0; given && i < given->n_floats && i < 3; i++)
        parameters[i] = given->floats[i];
    const int x = emit_feature_rows(node, node->inputs[0]);
    const int vectors = matrix_like(node, "support_vectors", x);
    const int64_t kind = node->attributes.index;
    if (kind == SVM_RBF) {
        const int gaps = emit_binary(node, RT_BINARY_SUB, emit_new_axis(node, x, 1), vectors);
        const int distances = EMIT(node, RT_OP_REDUCE, ATTRIBUTES(.function = RT_REDUCE_SUM),
                                   emit_binary(node, RT_BINARY_MUL, gaps, gaps), INTEGERS(node, 2));
        return emit_function(node, RT_UNARY_EXP, emit_scaled(node, distances, -parameters[0]));
    }
    int y = EMIT(node, RT_OP_MATMUL, ATTRIBUTES(.transpose_b = true), x, vectors);
    if (kind == SVM_LINEAR)
        return y;
    y = emit_with_number(node, RT_BINARY_ADD, emit_scaled(node, y, parameters[0]), parameters[1]);
    return kind == SVM_SIGMOID ? emit_function(node, RT_UNARY_TANH, y)
                               : emit_with_number(node, RT_BINARY_POW, y, parameters[2]);
}

void import_svm_regressor(node_import *node) {
    const int x = integer_attribute(node, "n_supports", 0) > 0
                      ? similarities(node)
                      : emit_feature_rows(node, node->inputs[0]);
    int y = affine(node, x, matrix_like(node, "coefficients", x), "rho");
    EXPECT_SHAPE(node, y, "its result", RT_UNKNOWN, 1);
    if (integer_attribute(node, "one_class", 0))
        y = emit_where(node, emit_with_number(node, RT_BINARY_GREATER, y, 0),
                       emit_scalar_like(node, y, 1), emit_scalar_like(node, y, -1));
    node->outputs[0] = y;
}

// Each pair of classes has a contest, decided by the support vectors of those two.
typedef struct {
    int weights; // contests by support vectors
    int winners,
        losers; // contests by classes: 1 for the class that a positive score favours, or not
} contests;

static bool read_class_starts(node_import *node, int64_t classes, int64_t vectors,
                              int64_t *starts) {
    const Onnx__AttributeProto *counts = find_attribute(&node->given, "vectors_per_class");
    for (int64_t i = 0; counts->n_ints == (size_t)classes && i < classes; i++)
        starts[i + 1] = starts[i] + clamp64(counts->ints[i], 0, vectors + 1);
    if (starts[classes] != vectors)
        refuse(node, "its vectors_per_class do not suit its classes and support vectors");
    return !node->failure;
}

static contests plan_contests(node_import *node, int64_t classes, int kernels) {
    const int duals = matrix_like(node, "coefficients", kernels);
    const int64_t vectors = length_of(node, kernels, 1), count = classes * (classes - 1) / 2;
    EXPECT_SHAPE(node, duals, "its coefficients", classes - 1, vectors);
    int64_t *starts = ARENA_NEW(node->scope->import->scratch, int64_t, max64(classes, 0) + 1);
    if (node->failure || !read_class_starts(node, classes, vectors, starts))
        return (contests){RT_NO_VALUE, RT_NO_VALUE, RT_NO_VALUE};
    const contests plan = {emit_zeros(node, (rt_tensor){RT_FLOAT32, 2, {count, vectors}, NULL}),
                           emit_zeros(node, (rt_tensor){RT_FLOAT32, 2, {count, classes}, NULL}),
                           emit_zeros(node, (rt_tensor){RT_FLOAT32, 2, {count, classes}, NULL})};
    const float *given = tensor_of(node, duals).data;
    float *weights = tensor_of(node, plan.weights).data;
    float *winners = tensor_of(node, plan.winners).data,
          *losers = tensor_of(node, plan.losers).data;
    for (int64_t i = 0, contest = 0; i < classes && !node->failure; i++) {
        for (int64_t j = i + 1; j < classes; j++, contest++) {
            for (int64_t v = starts[i]; v < starts[i + 1]; v++)
                weights[contest * vectors + v] = given[(j - 1) * vectors + v];
            for (int64_t v = starts[j]; v < starts[j + 1]; v++)
                weights[contest * vectors + v] = given[i * vectors + v];
            winners[contest * classes + i] = losers[contest * classes + j] = 1;
        }
    }
    return plan;
}

// Votes are integers, so that they are counted exactly and ties go to the first class.
static int emit_votes(node_import *node, int has_vote, int classes) {
    return EMIT(node, RT_OP_MATMUL, NULL, emit_cast(node, has_vote, RT_INT32),
                emit_cast(node, classes, RT_INT32));
}

void import_svm_classifier(node_import *node) {
    if (node->output_count > 1 && finite_list(node, "prob_a") != RT_NO_VALUE)
        refuse(node, "its probabilities are found by iteration. Fit it with probability=False, or "
                     "keep only the label with --outputs");
    const int labels = class_labels(node), kernels = similarities(node);
    const int64_t classes = length_of(node, labels, 0);
    const contests plan = plan_contests(node, classes, kernels);
    const int scores = affine(node, kernels, plan.weights, "rho");
    const int wins = emit_with_number(node, RT_BINARY_GREATER, scores, 0);
    const int for_winners = emit_votes(node, wins, plan.winners);
    const int for_losers = emit_votes(node, emit_function(node, RT_UNARY_NOT, wins), plan.losers);
    set_output(node, 0, label_of_best(node, labels, emit_sum(node, for_winners, for_losers)));
    set_output(node, 1, classes == 2 ? with_opposite(node, scores) : scores);
}
