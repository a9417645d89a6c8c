"""Samples unlike those of calibration give poor results, which must not pass in silence."""

import json
import re

import numpy as np
import pytest
from PIL import Image

from builder import Graph
from harness import Case, onnx2rtl, read_json

SHAPE = (1, 3, 12, 12)
PRECISIONS = pytest.mark.parametrize("precision", ["int16", "int8"])


def pictures(count, seed=0):
    return np.random.default_rng(seed).random((count, *SHAPE[1:]), np.float32)


def classifier(folder, inputs, calibration):
    g = Graph()
    x = g.Relu(g.Conv(g.input(*SHAPE, name="image"), g.weights(8, 3, 3, 3), name="stem"))
    x = g.Sigmoid(g.Conv(x, g.weights(8, 8, 3, 3), name="middle"))
    model = g.model(g.Gemm(g.Flatten(x), g.weights(10, 512), transB=1))
    return Case(folder, model, {"image": inputs}, {"image": calibration})


def said_by(verb, case, *flags):
    flags = flags or case.input_flags
    where = ("--model", case.model_path) if verb == "eval" else ("-o", case.folder / verb)
    return onnx2rtl(verb, case.package, *flags, *where).stderr


@PRECISIONS
def test_ordinary_inputs_give_no_warning(tmp_path, precision):
    case = classifier(tmp_path, pictures(3, seed=1), pictures(8))
    assert case.compile("--precision", precision)["warnings"] == []
    assert [said_by(verb, case) for verb in ("run", "eval")] == ["", ""]
    assert "warning" not in said_by("sim", case)


@PRECISIONS
def test_clipped_inputs_are_named_and_counted(tmp_path, precision):
    inputs = 255 * pictures(1, seed=1)
    case = classifier(tmp_path, inputs, pictures(8))
    first = case.compile("--precision", precision)["buffers"][0]
    most = 2 ** (int(precision[3:]) - 1) - 1
    clipped = int(np.sum(np.rint(inputs / first["scale"]) + first["zero_point"] > most))
    for verb in ("run", "sim"):
        assert f"{100 * clipped / inputs.size:.3g}% of input 'image'" in said_by(verb, case)
    counts = read_json(tmp_path / "sim/sim.json")["clipping"]
    assert (counts["host_clipped"], counts["host_values"]) == (clipped, inputs.size)


@PRECISIONS
def test_the_core_counts_what_the_integer_model_clips(tmp_path, precision):
    """The inputs stay in range, but their sums do not. What Relu and Sigmoid cut off is no loss."""
    g = Graph()
    x = g.input(1, 32, 5, 5)
    total = g.Relu(g.Conv(x, np.ones((3, 32, 1, 1), np.float32), name="total"))
    model = g.model(total, g.Sigmoid(g.Mul(x, 100.0)))
    noise = np.random.default_rng(0).uniform(-1, 1, (9, 32, 5, 5)).astype(np.float32)
    aligned = noise[8:] / 2
    aligned[0, :, 0], aligned[0, :, 1] = 0.95, -0.95
    case = Case(tmp_path, model, {"x0": aligned}, {"x0": noise[:8]})
    case.compile("--precision", precision)
    for verb in ("run", "sim"):
        assert "20% of the results of layer 'total'" in said_by(verb, case)
    counts = read_json(tmp_path / "sim/sim.json")["clipping"]
    assert counts == {
        "host_clipped": 0,
        "host_values": 800,
        "core_clipped": 15,
        "core_values": 875,
    }


def test_one_ruined_sample_among_many_is_named(tmp_path):
    inputs = pictures(300, seed=1)
    inputs[123] *= 255
    case = classifier(tmp_path, inputs, pictures(8))
    case.compile()
    assert "in sample 123 of" in said_by("run", case)


def test_pictures_given_to_a_package_calibrated_on_raw_pixels(tmp_path):
    pixels = np.rint(255 * pictures(8))
    case = classifier(tmp_path, pixels, pixels)
    case.compile()
    Image.fromarray(pixels[0].transpose(1, 2, 0).astype(np.uint8)).save(tmp_path / "first.png")
    for verb in ("run", "sim", "eval"):
        said = said_by(verb, case, "--input", tmp_path / "first.png")
        assert "input 'image' uses only 0.39% of its calibrated range" in said
        assert "preprocessing: {divisor: 1}" in said
    case.compile(config="preprocessing: {divisor: 1}")
    assert said_by("run", case, "--input", tmp_path / "first.png") == ""


def test_quiet_and_silent_inputs_are_ordinary_if_calibration_had_their_like(tmp_path):
    loudness = np.geomspace(1e-3, 1, 8, dtype=np.float32).reshape(8, 1, 1, 1)
    for level in (0, 1e-3):
        case = classifier(tmp_path, level * pictures(1, seed=1), loudness * pictures(8))
        case.compile()
        assert said_by("run", case) == ""


def test_a_sample_that_alone_sets_the_ranges_is_named(tmp_path):
    g = Graph()
    model = g.model(g.Conv(g.input(*SHAPE, name="image"), g.weights(8, 3, 3, 3)))
    samples = pictures(8)
    samples[5] *= 255
    case = Case(tmp_path, model, {"image": samples}, {"image": samples})
    report = case.compile("--precision", "int8")
    outlier, poor = report["warnings"]
    assert re.match(r"sample 5 of .* alone sets the ranges", outlier)
    assert "on the median sample" in poor
    flags = ("--model", case.model_path, *case.input_flags, "--json")
    evaluated = json.loads(onnx2rtl("eval", case.package, *flags).stdout)
    for (output,) in (report["outputs"], evaluated["outputs"]):
        assert (
            output["sqnr_db"] > 25
            and output["worst_sample_sqnr_db"] <= output["median_sqnr_db"] < 10
        )
