"""What `compile` does when the samples show too much error, and what it says of that."""

import json
import re

import numpy as np
import pytest
from onnx import TensorProto

from builder import Graph
from harness import TINY, Case, assert_close, assert_identical, onnx2rtl, refusal, sqnr

INT8 = ("--precision", "int8")
FRAME, LENGTH = 32, 512


def notes(count, seed):
    """Tones that fade by 60 dB."""
    random, time = np.random.default_rng(seed), np.arange(LENGTH)
    tones = np.sin(random.uniform(0.3, 2.5, (count, 1, 1)) * time)
    hiss = random.normal(0, 1e-3, (count, 1, LENGTH))
    return np.float32((tones + hiss) * np.geomspace(1, 1e-3, LENGTH))


def spectrogram(g, compress):
    """A classifier behind a Fourier transform, which is written as a convolution."""
    turns = np.outer(np.arange(1, 16), np.arange(FRAME)) * 2 * np.pi / FRAME
    waves = np.float32(np.concatenate([np.cos(turns), np.sin(turns)]) * np.hanning(FRAME))
    parts = g.Conv(g.input(1, 1, LENGTH, name="x"), waves[:, None], strides=[16], name="fourier")
    real, imaginary = g.Split(g.Mul(parts, parts), [15, 15], axis=1, outputs=2)
    features = compress(g, g.Add(g.Add(real, imaginary), 1e-10))
    hidden = g.Relu(g.Conv(features, g.weights(32, 15, 3), name="first"))
    return g.Conv(hidden, g.weights(8, 32, 3), name="second")


def audio_case(folder, compress=lambda g, x: g.Log(x, name="log"), finish=lambda g, y: y):
    g = Graph()
    model = g.model(finish(g, spectrogram(g, compress)))
    return Case(folder, model, {"x": notes(2, 1)}, {"x": notes(6, 2)})


def compile_words(case, *flags):
    source = (case.model_path, *case.calibration_flags)
    return ("compile", *source, "--target", TINY, "-o", case.package, *flags)


def changes(report):
    return {repair["node"]: repair["change"] for repair in report["repairs"]}


@pytest.mark.parametrize(
    "compress",
    [
        lambda g, x: g.Log(x, name="log"),
        lambda g, x: g.Pow(x, 0.1),
        lambda g, x: g.Reciprocal(g.Add(g.Sqrt(x), 1e-3)),
    ],
)
def test_a_wide_range_is_mended_with_the_convolutions_on_the_core(tmp_path, compress):
    case = audio_case(tmp_path, compress)
    assert case.compile("--min-sqnr", -200)["sqnr_db"] < 30
    done = onnx2rtl(*compile_words(case))
    report = case.report()
    assert done.stderr == "" and report["accelerated_macs"] == report["macs"]
    assert re.search(r"repaired +from .* moved to the host.* cycles went from", done.stdout)
    assert changes(report)["fourier"] == "double_width" and "second" not in changes(report)
    assert_close(case.run_integer(), case.run_float(), 45)
    assert_identical(case.simulate("--stall-seed", 1), case.run_integer())
    flags = ("--model", case.model_path, *case.input_flags, "--json")
    assert json.loads(onnx2rtl("eval", case.package, *flags).stdout)["sqnr_db"] > 45
    assert "*x_fixed;" in (case.package / "driver/model.h").read_text()


def test_a_model_that_gives_only_indices_is_mended_too(tmp_path):
    case = audio_case(tmp_path, finish=lambda g, y: g.ArgMax(y, axis=1))
    assert changes(case.compile())["log"] == "host"
    assert_identical(case.run_integer(), case.run_float())


def test_coverage_marks_what_samples_may_move(tmp_path):
    case = audio_case(tmp_path)
    nodes = json.loads(onnx2rtl("coverage", case.model_path, "--json").stdout)["nodes"]
    marked = {node["name"] for node in nodes if node["may_move"]}
    moved = {name for name, change in changes(case.compile()).items() if change == "host"}
    assert "log" in moved <= marked and "first" not in marked
    assert "may move" in onnx2rtl("coverage", case.model_path).stdout


def chain(folder):
    g = Graph()
    y = g.input(1, 8, 10, 10)
    for name in ("first", "middle", "last"):
        y = g.Relu(g.Conv(y, g.weights(8, 8, 3, 3), name=name))
    return Case(folder, g.model(y))


@pytest.mark.parametrize(
    ("flags", "goal", "change"),
    [
        (INT8, 50, "double_width"),
        (("--weights", "int8"), 60, "int16_weights"),
        ((), 90, "double_width"),
    ],
)
def test_a_goal_is_met_at_either_precision(tmp_path, flags, goal, change):
    case = chain(tmp_path)
    assert case.compile(*flags)["sqnr_db"] < goal
    report = case.compile(*flags, config=f"min_sqnr: {goal}")
    assert change in changes(report).values()
    assert sqnr(case.simulate()[0], case.run_onnxruntime()[0]) > goal


def test_a_goal_that_is_met_changes_nothing(tmp_path):
    assert chain(tmp_path).compile(*INT8, "--min-sqnr", 15)["repairs"] == []


def test_a_goal_that_cannot_be_met_or_measured_leaves_no_package(tmp_path):
    case = chain(tmp_path)
    said = refusal(*compile_words(case, "--min-sqnr", 190))
    assert "--min-sqnr 190 cannot be met" in said and "comes from layer" in said
    assert "--calib" in refusal("compile", case.model_path, "--min-sqnr", 10, "-o", case.package)
    assert not case.package.exists()


def test_advice_has_been_tried(tmp_path):
    """Each note names a flag and the figure that it reached, which following it must give."""
    case = audio_case(tmp_path, lambda g, x: g.Pow(x, 0.25))
    said = onnx2rtl(*compile_words(case, *INT8)).stderr
    advice = re.findall(r"with (--\S+) ([\w.]+).* rises from (\S+) to (\S+) dB", said)
    assert len(advice) == said.count("note:") > 0
    for flag, value, before, after in advice:
        flags = (flag, value) if flag == "--precision" else (*INT8, flag, value)
        assert case.compile(*flags)["sqnr_db"] >= float(after) - 0.1 > float(before)


@pytest.mark.parametrize("mask_type", [np.float32, np.int64])
@pytest.mark.parametrize("form", ["product", "comparison"])
def test_a_mask_is_exact_though_calibration_never_used_it(tmp_path, mask_type, form):
    g = Graph()
    scores = g.MatMul(g.input(1, 6, 40), g.weights(40, 8))
    kept = g.Cast(g.input(1, 1, 8, name="mask", dtype=mask_type), to=TensorProto.FLOAT)
    dropped, lowest = g.Sub(1.0, kept), float(np.finfo(np.float32).min)
    if form == "product":
        scores = g.Add(scores, g.Mul(dropped, lowest))
    else:
        scores = g.Where(g.Cast(dropped, to=TensorProto.BOOL), lowest, scores)
    model = g.model(g.Softmax(scores))
    x = Case(tmp_path, model).inputs["x0"]
    masks = [mask_type(np.arange(8) < length).reshape(1, 1, 8) for length in (5, 8)]
    case = Case(tmp_path, model, *({"x0": x, "mask": mask} for mask in masks))
    for flags, floor_db in (((), 60), (INT8, 30)):
        assert case.compile(*flags)["warnings"] == []
        (got,) = case.run_integer()
        assert not got[..., 5:].any()
        assert_close([got], case.run_onnxruntime(), floor_db)


def test_host_work_is_counted_and_told(tmp_path):
    g = Graph()
    y = g.Conv(g.input(1, 2, 40, 40), g.weights(16, 2, 1, 1))
    case = Case(tmp_path, g.model(g.Hardmax(y, axis=1)))
    printed = [
        onnx2rtl(*words).stdout for words in (compile_words(case), ("coverage", case.model_path))
    ]
    report = case.report()
    assert (report["host_operations"], report["crossing_bytes"]) == (10 * 16 * 1600, 2 * 18 * 1600)
    for text in printed:
        assert re.search(r"100% on the accelerator.*but the host's nodes", text)
        assert "256,000 operations; 56.2 KiB cross" in text
    assert not chain(tmp_path).compile()["host_dominates"]
