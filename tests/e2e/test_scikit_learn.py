"""Models that scikit-learn fits and skl2onnx converts."""

from functools import partial

import numpy as np
import pytest
from skl2onnx import to_onnx
from sklearn import compose, decomposition, ensemble, impute, linear_model, neighbors, svm
from sklearn import preprocessing as prepare
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline

from builder import Graph
from families import assert_family_matches, refusal_of, varying
from harness import Case, assert_close, onnx2rtl, refusal

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn", "ignore:::skl2onnx")

RANDOM = np.random.default_rng(0)
FEATURES = (RANDOM.normal(size=(40, 5)) * [1, 2, 30, 0.1, 1] + [0, 1, 200, 0, -3]).astype("f")
FEATURES[:, 4] = FEATURES[:, 4].round()
AMOUNTS = FEATURES[:, 0] + FEATURES[:, 1] + RANDOM.normal(0, 0.1, 40)
CLASSES = np.digitize(AMOUNTS, [-1, 1, 2.5])
TARGETS = {
    "amounts": AMOUNTS,
    "pairs": np.stack([AMOUNTS, -2 * AMOUNTS], axis=1),
    "two": CLASSES // 2,
    "four": 10 * CLASSES - 5,
    "words": np.array(["ant", "bee", "cat", "dog"])[CLASSES],
}

perceptron = partial(MLPClassifier, hidden_layer_sizes=(16,), max_iter=20, random_state=0)
logistic = linear_model.LogisticRegression


def scaled(*steps):
    return make_pipeline(prepare.StandardScaler(), *steps)


def by_column():
    return compose.make_column_transformer(
        (prepare.RobustScaler(), [0, 2]),
        (prepare.OneHotEncoder(sparse_output=False), [4]),
        (prepare.OrdinalEncoder(), [4]),
        (prepare.Binarizer(threshold=1.0), [1]),
    )


PIPELINES = [
    (scaled(logistic()), "two"),
    (scaled(logistic()), "four"),
    (scaled(logistic()), "words"),
    (scaled(linear_model.RidgeClassifier()), "two"),
    (scaled(linear_model.SGDClassifier(loss="log_loss", alpha=0.1, random_state=0)), "four"),
    (scaled(perceptron()), "two"),
    (scaled(perceptron(activation="tanh")), "words"),
    (scaled(MLPRegressor(hidden_layer_sizes=(8, 8), max_iter=5, random_state=0)), "amounts"),
    (make_pipeline(prepare.MinMaxScaler(), linear_model.LinearRegression()), "pairs"),
    (make_pipeline(prepare.MaxAbsScaler(), decomposition.PCA(3), logistic()), "four"),
    (svm.LinearSVC(), "four"),
    (scaled(prepare.PolynomialFeatures(), linear_model.Lasso(0.1)), "amounts"),
    (make_pipeline(by_column(), linear_model.Ridge()), "amounts"),
    *((scaled(prepare.Normalizer(norm), logistic()), "four") for norm in ("l1", "l2", "max")),
    *((scaled(svm.SVC(kernel=kernel)), "four") for kernel in ("linear", "rbf", "poly", "sigmoid")),
    (scaled(svm.SVC()), "two"),
    (scaled(svm.SVR()), "amounts"),
    (scaled(neighbors.KNeighborsClassifier(3)), "four"),
]


def converted(folder, pipeline, target, samples=FEATURES):
    model = to_onnx(pipeline.fit(FEATURES, TARGETS[target]), FEATURES[:1])
    return Case(folder, model, {"X": samples})


def as_tensor(output):
    """ONNX Runtime's answer in the form that we give: no maps, and numbers for words."""
    if isinstance(output, list):
        return np.array([list(row.values()) for row in output], np.float32)
    return np.searchsorted(np.unique(TARGETS["words"]), output) if output.dtype == "O" else output


@pytest.mark.parametrize(("pipeline", "target"), PIPELINES)
def test_matches_onnxruntime(tmp_path, pipeline, target):
    case = converted(tmp_path, pipeline, target)
    assert_close(case.run_float(), list(map(as_tensor, case.run_onnxruntime())), 90)


@pytest.mark.parametrize("estimator", [logistic(), perceptron()], ids=["logistic", "perceptron"])
def test_the_products_run_on_the_accelerator(tmp_path, estimator):
    case = converted(tmp_path, scaled(estimator), "four")
    case.compile("--shape", "X=40x5")
    assert not case.host_ops() & {"Scaler", "MatMul", "Relu"}
    assert case.report()["accelerated_macs"] == case.report()["macs"] > 0
    assert_close(case.run_integer(), list(map(as_tensor, case.run_onnxruntime())), 55)


def test_missing_values_are_imputed(tmp_path):
    samples = np.where(FEATURES < 0, np.nan, FEATURES)
    pipeline = make_pipeline(impute.SimpleImputer(), scaled(linear_model.Ridge()))
    case = converted(tmp_path, pipeline, "amounts", samples)
    assert_close(case.run_float(), case.run_onnxruntime(), 90)


def test_notes_say_what_the_outputs_became(tmp_path):
    case = converted(tmp_path, scaled(perceptron()), "words")
    notes = onnx2rtl("run", case.model_path, *case.input_flags, "-o", tmp_path / "out").stderr
    assert notes.count("0 is 'ant', 1 is 'bee', 2 is 'cat', 3 is 'dog'") == 1
    assert notes.count("(ZipMap) is dropped, so 'output_probability' is a tensor") == 1


def test_trees_are_refused_by_name(tmp_path):
    case = converted(tmp_path, ensemble.RandomForestClassifier(2, random_state=0), "two")
    message = refusal("run", case.model_path, *case.input_flags, "-o", tmp_path / "out")
    assert "TreeEnsembleClassifier is not supported: it holds decision trees" in message


def other_forms(g):
    node = partial(g.node, domain="ai.onnx.ml")
    whole, row = varying(g, [[3, -1, 0], [7, 3, 2]]), g.input(3)
    for x in (whole, row, g.input(2, 3, dtype=np.float64)):
        yield node("Scaler", x, offset=[1.5], scale=[2.0])
        yield from (node("Normalizer", x, norm=norm) for norm in ("L1", "L2", "MAX"))
        yield node("ArrayFeatureExtractor", x, [[2], [0]])
    yield node("Normalizer", varying(g, np.zeros((2, 3), "f")), norm="L2")
    yield node("Imputer", whole, imputed_value_int64s=[4, 5, 6], replaced_value_int64=3)
    yield node("OneHotEncoder", whole, cats_int64s=[3, 0, 9])
    yield node("LabelEncoder", whole, keys_int64s=[3, 0], values_floats=[0.5, 2.0])
    keys = [0.5, np.nan]
    x = varying(g, np.array([*keys, 1], "f"))
    yield node("LabelEncoder", x, keys_floats=keys, values_int64s=[4, 5], default_int64=9)
    yield node("FeatureVectorizer", g.input(2, 3), g.input(2, 2), inputdimensions=[2, 4])
    weights = {"coefficients": g.random.normal(size=6).tolist(), "intercepts": [0.5, -1.0]}
    for transform in ("NONE", "SOFTMAX", "LOGISTIC"):
        weights["post_transform"] = transform
        yield node("LinearRegressor", g.input(4, 3), targets=2, **weights)
        yield from node("LinearClassifier", whole, classlabels_ints=[8, 6], outputs=2, **weights)
    single = {"coefficients": [1.0, 2.0, -1.0], "intercepts": [0.1], "classlabels_ints": [8, 6]}
    yield node("LinearClassifier", g.input(9, 3), outputs=2, **single)[0]


def test_forms_that_other_converters_write(tmp_path):
    g = Graph(domain_versions={"ai.onnx.ml": 4})
    assert_family_matches(tmp_path, g, other_forms(g))


@pytest.mark.parametrize(
    ("op", "attributes", "words"),
    [
        ("Scaler", {"scale": [1.0, 2.0]}, "2 numbers, and its input has 3 features"),
        ("LinearRegressor", {"coefficients": [1.0] * 4}, "do not make rows of 3"),
        ("LinearRegressor", {"coefficients": [1.0, np.nan, 1.0]}, "is not finite"),
        ("LinearClassifier", {"coefficients": [1.0] * 6}, "no class labels"),
        ("OneHotEncoder", {"cats_strings": ["a"]}, "encode text before the model"),
        ("OneHotEncoder", {"cats_int64s": [99], "zeros": 0}, "none of its categories"),
    ],
)
def test_refusals(tmp_path, op, attributes, words):
    g = Graph()
    outputs = 2 if op == "LinearClassifier" else 1
    g.node(op, g.input(2, 3), domain="ai.onnx.ml", outputs=outputs, **attributes)
    y = g.nodes[0].output[0]
    assert words in refusal_of(tmp_path, g, y)
