"""Each figure of `eval` against NumPy, and its advice on faults that are put there."""

import json

import numpy as np
import pytest

from builder import Graph
from harness import Case, onnx2rtl, refusal, sqnr

INT8 = ("--precision", "int8")


def command(case, *flags):
    return ["eval", case.package, "--model", case.model_path, *case.input_flags, *flags]


def evaluate(case, *flags):
    return json.loads(onnx2rtl(*command(case, *flags), "--json").stdout)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def classifier(folder, seed=0):
    g = Graph(seed=seed)
    hidden = g.Relu(g.Gemm(g.input(1, 20), g.weights(30, 20), transB=1, name="first"))
    model = g.model(g.Gemm(hidden, g.weights(10, 30), transB=1, name="second"))
    case = Case(folder, model, {"x0": noise(500, 20)}, {"x0": noise(50, 20, seed=1)})
    case.compile(*INT8)
    return case


def segmenter(folder):
    g = Graph()
    model = g.model(g.Conv(g.input(1, 3, 12, 12), g.weights(5, 3, 3, 3)))
    case = Case(folder, model, {"x0": noise(9, 3, 12, 12)})
    case.compile(*INT8)
    return case


@pytest.mark.parametrize(("make", "agreement"), [(classifier, "top1"), (segmenter, "pixel")])
def test_agreement_and_accuracy(tmp_path, make, agreement):
    case = make(tmp_path)
    (real,), (integer,) = case.run_float(), case.run_integer()
    labels = (real + noise(*real.shape, seed=2) / 3).argmax(1)
    np.save(tmp_path / "labels.npy", labels)
    result = evaluate(case, "--labels", tmp_path / "labels.npy")
    (output,) = result["outputs"]
    assert result["samples"] == len(real)
    assert result["sqnr_db"] == output["sqnr_db"] == pytest.approx(sqnr(integer, real), abs=0.01)
    expected = {
        f"{agreement}_agreement": np.mean(real.argmax(1) == integer.argmax(1)),
        "float_accuracy": np.mean(real.argmax(1) == labels),
        "integer_accuracy": np.mean(integer.argmax(1) == labels),
    }
    assert {key: output[key] for key in expected} == pytest.approx(expected)
    assert max(expected.values()) < 1


def test_labels_as_text(tmp_path):
    case = classifier(tmp_path)
    lines = [f"{label}\r\n" for label in case.run_float()[0].argmax(1)]
    (tmp_path / "labels.txt").write_text("".join(lines), encoding="utf-8-sig")
    flags = ("--labels", tmp_path / "labels.txt")
    assert evaluate(case, *flags)["outputs"][0]["float_accuracy"] == 1
    (tmp_path / "labels.txt").write_text("".join(lines[1:]))
    message = refusal(*command(case, *flags))
    assert "499" in message and "500" in message


def test_the_gate(tmp_path):
    case = classifier(tmp_path)
    reached = evaluate(case)["sqnr_db"]
    assert "second" in onnx2rtl(*command(case, "--min-sqnr", reached - 0.1)).stdout
    assert "below --min-sqnr" in refusal(*command(case, "--min-sqnr", reached + 0.1))


def test_boxes_are_matched_by_overlap(tmp_path):
    """The core's scores decide which of 200 boxes are kept. A narrow range clips some away."""
    g = Graph()
    scores = g.Gemm(g.input(1, 40), g.weights(200, 40), transB=1)
    corners = np.float32([[10 * i, 0, 10 * i + 8, 8] for i in range(200)])
    kept = g.Squeeze(g.NonZero(g.Greater(g.Reshape(scores, [200]), 1.0)), [0])
    case = Case(tmp_path, g.model(g.Gather(corners, kept)), {"x0": noise(1, 40)})
    case.compile(config="tensors: {x0: {range: [-1, 1]}}")
    real, integer = ({box[0] for box in run()[0]} for run in (case.run_float, case.run_integer))
    found = evaluate(case)["detections"]
    counts = [found[key] for key in ("float", "integer", "matched")]
    assert counts == [len(real), len(integer), len(real & integer)] and real != integer
    assert found["mean_overlap"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("config", "cause", "advice"),
    [
        ("tensors: {'middle:0': {range: [-0.5, 0.5]}}", "clipping", "with --host 'middle'"),
        ("tensors: {'middle:0': {range: [-9000, 9000]}}", "rounding", "small beside the range"),
        ("layers: {middle: {weights: int8}}", "weights", "too coarse"),
    ],
)
def test_the_layer_at_fault_is_named(tmp_path, config, cause, advice):
    g = Graph()
    y = g.input(1, 8, 12, 12)
    for name in ("first", "middle", "last"):
        y = g.Conv(y, g.weights(8, 8, 3, 3), name=name)
    case = Case(tmp_path, g.model(y))
    case.compile(config=config)
    result = evaluate(case)
    worst, layers = result["worst_layers"][0], result["layers"]
    assert (worst["name"], layers[1]["error_cause"]) == ("middle", cause)
    assert advice in worst["advice"]
    assert layers[2]["sqnr_db"] < 55 < 65 < layers[2]["own_sqnr_db"]
    assert (layers[1]["clipped_share"] > 0.5) == (cause == "clipping")
    assert bool(case.report()["warnings"]) == (result["sqnr_db"] < 40 and cause != "weights")
