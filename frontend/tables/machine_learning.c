// The operators that scikit-learn's converter writes.
#include "frontend/importers/estimators.h"
#include "frontend/tables/rows.h"

// clang-format off

#define COEFFICIENTS {READ("coefficients", REALS), .required = true}
#define CLASS_LABELS {READ("classlabels_ints", INTEGERS)}, {READ("classlabels_strings", TEXTS)}
#define LINEAR_MODEL \
    COEFFICIENTS, {READ("intercepts", REALS)}, \
    {SETS("post_transform", INTEGER, function), \
     CHOICES({"NONE", TRANSFORM_NONE}, {"SOFTMAX", TRANSFORM_SOFTMAX}, {"LOGISTIC", TRANSFORM_LOGISTIC})}
#define SUPPORT_VECTORS \
    COEFFICIENTS, {READ("rho", REALS)}, {READ("support_vectors", REALS)}, {READ("kernel_params", REALS)}, \
    {READ("post_transform", INTEGER), CHOICES({"NONE", TRANSFORM_NONE})}, \
    {SETS("kernel_type", INTEGER, index), \
     CHOICES({"LINEAR", SVM_LINEAR}, {"POLY", SVM_POLYNOMIAL}, {"RBF", SVM_RBF}, {"SIGMOID", SVM_SIGMOID})}

#define NUMBERS_LIMIT "Its input holds numbers: encode text before the model."

static const onnx_operator rows[] = {
    {ROW("ArrayFeatureExtractor", 1, 2, 2, 1, import_feature_extractor), .takes_labels = true},
    {ROW("Binarizer", 1, 1, 1, 1, import_binarizer), RULES({READ("threshold", REAL)})},
    {ROW("FeatureVectorizer", 1, 1, RT_MANY, 1, import_feature_vectorizer),
     RULES({READ("inputdimensions", INTEGERS), .required = true})},
    {ROW("Imputer", 1, 1, 1, 1, import_imputer),
     RULES({READ("imputed_value_floats", REALS)}, {READ("imputed_value_int64s", INTEGERS)},
           {READ("replaced_value_float", REAL)}, {READ("replaced_value_int64", INTEGER)})},
    {ROW("LabelEncoder", 1, 1, 1, 1, import_label_encoder),
     RULES({READ("keys_int64s", INTEGERS)}, {READ("keys_floats", REALS)}, {READ("keys_tensor", TENSOR)},
           {READ("values_int64s", INTEGERS)}, {READ("values_floats", REALS)}, {READ("values_strings", TEXTS)},
           {READ("values_tensor", TENSOR)}, {READ("default_int64", INTEGER)}, {READ("default_float", REAL)},
           {READ("default_string", TEXT)}, {READ("default_tensor", TENSOR)}),
     .limits = NUMBERS_LIMIT},
    {ROW("LinearClassifier", 1, 1, 1, 2, import_linear_classifier),
     RULES(LINEAR_MODEL, CLASS_LABELS, {READ("multi_class", INTEGER)}),
     .limits = "Its scores need a row of coefficients for each class."},
    {ROW("LinearRegressor", 1, 1, 1, 1, import_linear_regressor), RULES(LINEAR_MODEL, {READ("targets", INTEGER)})},
    {ROW("Normalizer", 1, 1, 1, 1, import_normalizer),
     RULES({SETS("norm", INTEGER, function), CHOICES({"MAX", RT_REDUCE_MAX}, {"L1", RT_REDUCE_L1}, {"L2", RT_REDUCE_L2})})},
    {ROW("OneHotEncoder", 1, 1, 1, 1, import_one_hot_encoder), RULES({READ("cats_int64s", INTEGERS)}, {READ("zeros", FLAG)}),
     .limits = NUMBERS_LIMIT},
    {ROW("SVMClassifier", 1, 1, 1, 2, import_svm_classifier),
     RULES(SUPPORT_VECTORS, CLASS_LABELS, {READ("vectors_per_class", INTEGERS), .required = true},
           {READ("prob_a", REALS)}, {READ("prob_b", REALS)}),
     .limits = "Labels and scores, but no probabilities."},
    {ROW("SVMRegressor", 1, 1, 1, 1, import_svm_regressor),
     RULES(SUPPORT_VECTORS, {READ("n_supports", INTEGER)}, {READ("one_class", FLAG)})},
    {ROW("Scaler", 1, 1, 1, 1, import_scaler), RULES({READ("offset", REALS)}, {READ("scale", REALS)})},
    {ROW("ZipMap", 1, 1, 1, 1, import_zip_map), RULES({READ("classlabels_int64s", INTEGERS)}, {READ("classlabels_strings", TEXTS)}),
     .limits = "It is dropped, so its output is a tensor with a column for each class."},
};

static const left_out_operator left_out[] = {
    {"TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor",
     "it holds decision trees, which compare and branch, and have no arithmetic for the accelerator. Use a compiler "
     "for trees, such as conifer, or fit a linear model or a perceptron"},
    {"CastMap CategoryMapper DictVectorizer",
     "it works on maps or text, and tensors here hold numbers. Do that step outside the model, and leave it out "
     "with --inputs or --outputs"},
};

// clang-format on

const operator_domain machine_learning_domain = {
    .title = "scikit-learn's operators",
    .names = (const char *const[]){"ai.onnx.ml", NULL},
    .introduction =
        "Class labels that are text become their numbers, from 0, and a note lists them.",
    ROWS(rows),
    LEFT_OUT(left_out),
};
