"""Calibration, the steps that make int8 accurate, and models that arrive quantized."""

import json
import re
import sys

import numpy as np
import pytest
from onnxruntime import quantization

from builder import Graph
from harness import (
    ROOT,
    WIDE,
    Case,
    assert_close,
    assert_identical,
    onnx2rtl,
    random_inputs,
    sqnr,
)

sys.path.append(str(ROOT / "examples"))
import fashion_mnist

INT8 = ("--precision", "int8")


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(
    ("name", "precision", "most_lost"),
    [("fashion_cnn", "int16", 5), ("fashion_cnn", "int8", 30), ("fashion_mobile", "int8", 30)],
)
def test_top_1_on_ten_thousand_images(tmp_path, name, precision, most_lost):
    images, labels = fashion_mnist.load("t10k")
    calibration = {"image": fashion_mnist.load("train", 128)[0]}
    case = Case(tmp_path, ROOT / f"examples/{name}/model.onnx", {"image": images}, calibration)
    case.compile("--precision", precision, target=WIDE)
    right = [sum(run()[0].argmax(1) == labels) for run in (case.run_float, case.run_integer)]
    assert right[0] > 9000 and right[0] - right[1] <= most_lost

    few = Case(tmp_path, case.model, {"image": images[:2]})
    assert_identical(few.simulate("--stall-seed", 1), few.run_integer())


def input_range(case, *flags, config=""):
    """What the integers of the first buffer cover."""
    (case.folder / "config.yaml").write_text(config)
    command = ("compile", case.model_path, *case.calibration_flags, "-o", case.package, *flags)
    dump = onnx2rtl(*command, "--config", case.folder / "config.yaml", "--dump", "quantize").stdout
    scale, zero = map(float, re.search(r"'x0': scale (\S+), zero point (-?\d+)", dump).groups())
    half = 128 if "int8" in flags else 32768
    return (-half - zero) * scale, (half - 1 - zero) * scale


def test_what_each_method_makes_of_an_outlier(tmp_path):
    g = Graph()
    model = g.model(g.Conv(g.input(1, 4, 500, 500), g.weights(4, 4, 1, 1)))
    x = np.random.default_rng(0).uniform(-1, 3, (1, 4, 500, 500)).astype(np.float32)
    x[0, 0, 0, 0] = 20
    case = Case(tmp_path, model, {"x0": x})

    def covered(method, **settings):
        config = json.dumps({"calibration": {"method": method, "headroom": 1} | settings})
        return input_range(case, *INT8, config=config)

    assert input_range(case) == pytest.approx((-40, 40), rel=0.01)
    assert covered("minmax") == pytest.approx((-1, 20), abs=0.1)
    assert covered("percentile") == pytest.approx((-1, 3), abs=0.05)
    assert covered("percentile", percentile=90) == pytest.approx((-0.6, 2.6), abs=0.05)
    # The least of (20 - high)^2 + 10^6 ((high + 1) / 255)^2 / 12.
    assert covered("mse") == pytest.approx((-1, 8.2), abs=0.3)
    forced = input_range(case, *INT8, config="tensors: {x0: {range: [0, 5]}}")
    assert forced == pytest.approx((0, 5), abs=0.02)


def test_equalization_saves_a_weak_channel(tmp_path):
    g = Graph()
    gains = np.float32([1, 1, 1, 1 / 64])
    narrowed = g.Relu(g.Conv(g.input(1, 4, 16, 16), np.diag(gains).reshape(4, 4, 1, 1)))
    restore = np.ones((4, 1, 3, 3), np.float32) / gains.reshape(4, 1, 1, 1)
    case = Case(tmp_path, g.model(g.Conv(narrowed, restore, group=4)))
    (want,) = case.run_onnxruntime()

    def weak_channel_db(config):
        case.compile(*INT8, config=config)
        return sqnr(case.simulate()[0][:, 3], want[:, 3])

    # A tensor with a stated range is not equalized.
    stated = {"tensors": {narrowed: {"range": [0, float(case.inputs["x0"].max())]}}}
    assert weak_channel_db("") > weak_channel_db(json.dumps(stated)) + 8


def test_bias_correction_removes_the_mean_error_of_rounded_weights(tmp_path):
    g = Graph()
    weights = np.full((1, 201), 0.4 / 127, np.float32)  # all round to zero, but the first
    weights[0, 0] = 1
    model = g.model(g.Gemm(g.input(1, 201), weights, transB=1))
    samples = np.random.default_rng(0).random((64, 201), np.float32)
    case = Case(tmp_path, model, {"x0": samples})
    case.compile("--weights", "int8")
    error = case.run_integer()[0] - samples @ weights.T
    assert abs(error.mean()) < 0.003  # and 0.31 without


def test_rounding_errors_of_weights_cancel_on_inputs_like_the_samples(tmp_path):
    """The 200 inputs have five degrees of freedom, which plain rounding makes no use of."""
    g = Graph()
    weights = g.random.standard_normal((16, 200), np.float32)
    model = g.model(g.Gemm(g.input(1, 200), weights, transB=1))
    samples = g.random.standard_normal((120, 5), np.float32) @ g.random.standard_normal(
        (5, 200), np.float32
    )
    case = Case(tmp_path, model, {"x0": samples[100:]}, {"x0": samples[:100]})
    case.compile("--weights", "int8")
    step = abs(weights).max(1, keepdims=True) / 127
    wanted, plain = (samples[100:] @ w.T for w in (weights, np.rint(weights / step) * step))
    assert sqnr(case.run_integer()[0], wanted) > sqnr(plain, wanted) + 10


def test_no_integers_are_spent_on_what_a_maximum_pool_discards(tmp_path):
    g = Graph()
    y = g.Conv(g.input(1, 4, 32, 32), g.weights(4, 4, 1, 1))
    case = Case(tmp_path, g.model(g.MaxPool(y, kernel_shape=[8, 8], strides=[8, 8])))
    report = case.compile(*INT8)
    assert report["buffers"][1]["zero_point"] == -128 and report["layers"][0]["clipped_share"] == 0
    assert_close(case.simulate(), case.run_onnxruntime(), 40)
    assert case.sim_report()["clipping"]["core_clipped"] == 0


def test_a_sum_that_could_overflow_is_still_right(tmp_path):
    g = Graph()
    model = g.model(g.Gemm(g.input(1, 140_000), np.ones((2, 140_000), np.float32), transB=1))
    case = Case(tmp_path, model, {"x0": np.ones((1, 140_000), np.float32)})
    case.check(*INT8, floor_db=35)


class Reader(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.samples = (random_inputs(model, seed) for seed in range(4))

    def get_next(self):
        return next(self.samples, None)


@pytest.mark.parametrize("precision", ["int8", "int16"])
@pytest.mark.parametrize(("form", "activations"), [("QDQ", "QInt8"), ("QOperator", "QUInt8")])
def test_a_quantized_model_keeps_its_scales(tmp_path, form, activations, precision):
    g = Graph()
    y = g.Relu(g.Conv(g.input(1, 3, 8, 8), g.weights(8, 3, 3, 3), g.weights(8), pads=[1] * 4))
    model = g.model(g.MatMul(g.Conv(y, g.weights(6, 8, 3, 3)), g.weights(6, 10)))
    quantization.quantize_static(
        Case(tmp_path, model).model_path,
        tmp_path / "quantized.onnx",
        Reader(model),
        quantization.QuantFormat[form],
        per_channel=True,
        reduce_range=True,  # or ONNX Runtime's sums saturate on processors without VNNI
        activation_type=quantization.QuantType[activations],
    )
    case = Case(tmp_path, tmp_path / "quantized.onnx")
    case.calibration_flags = []
    report = case.compile("--precision", precision)
    assert (report["scales_from"], report["warnings"]) == ("model", [])
    assert report["accelerated_macs"] == report["macs"] > 0
    (got,), (want,) = case.simulate(), case.run_onnxruntime()
    step = np.diff(np.unique(want)).min()
    assert abs(got - want).max() < 1.01 * step and np.mean(abs(got - want) < step / 100) > 0.97


def test_eight_bit_weights_in_one_layer(tmp_path):
    g = Graph()
    hidden = g.Relu(g.Gemm(g.input(1, 512), g.weights(256, 512), transB=1, name="large"))
    case = Case(tmp_path, g.model(g.Gemm(hidden, g.weights(10, 256), transB=1)))
    read = []
    for config in ("", "layers: {large: {weights: int8}}"):
        case.compile(target=WIDE, config=config)
        assert_close(case.simulate(), case.run_onnxruntime(), floor_db=35)
        read.append(case.sim_report()["dram_read_bytes"])
    assert read[0] - read[1] == pytest.approx(256 * 512, rel=0.03)
