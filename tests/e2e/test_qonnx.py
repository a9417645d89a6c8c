"""QONNX models keep their own integers, in one segment and with no samples."""

import re

import numpy as np
import pytest

from builder import Graph
from families import refusal_of
from harness import Case, assert_close, assert_identical, onnx2rtl, output_pairs
from qonnx_models import DOMAIN, ROUNDINGS, bipolar, evaluate, quant

ROWS, TERMS, CHANNELS = 150, 24, 12


def assert_same_levels(actual, expected):
    for index, got, want in output_pairs(actual, expected):
        assert len(np.unique(want)) > 1, f"output {index} tests nothing"
        np.testing.assert_allclose(got, want, rtol=2e-6, atol=2e-6, err_msg=f"output {index}")


def assert_exact(folder, g, outputs, *flags, simulate=False):
    case = Case(folder, g.model(*outputs))
    case.calibration_flags = []
    expected = evaluate(case)
    assert_same_levels(case.run_float(), expected)
    report = case.compile(*flags)
    assert len(report["segments"]) == 1 and report["scales_from"] == "model"
    assert case.host_ops() <= {"Quant", "BipolarQuant", "MultiThreshold"}
    integer = case.run_integer()
    assert_same_levels(integer, expected)
    if simulate:
        assert_identical(case.simulate(), integer)
    return case


def sums(g, x=None, bits=3):
    """Whole multiples of 1/8, so that coarser powers of two meet many ties."""
    x = x or quant(g, g.input(ROWS, TERMS), 0.5, 3)
    return g.MatMul(x, quant(g, g.weights(TERMS, CHANNELS), 0.25, bits, narrow=1))


def batch_norm(g, x):
    spread, mean = np.float32(g.random.uniform(0.5, 2, CHANNELS)), g.weights(CHANNELS)
    return g.BatchNormalization(x, g.weights(CHANNELS), g.weights(CHANNELS), mean, spread)


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_every_rounding_at_ties(tmp_path, precision):
    g = Graph()
    x = quant(g, g.input(ROWS, TERMS), 0.5, 3)
    outputs = [
        quant(g, sums(g, x), 0.5, 4, signed=signed, narrow=signed, mode=mode)
        for mode in ROUNDINGS
        for signed in (0, 1)
    ]
    outputs += [quant(g, sums(g, x), 0.25, 5, zero=zero, signed=0) for zero in (10, 11)]
    assert_exact(tmp_path, g, outputs, "--precision", precision, simulate=True)


@pytest.mark.parametrize("mode", ROUNDINGS)
def test_roundings_at_the_input_and_between_quantizers(tmp_path, mode):
    g = Graph()
    x, fine = (
        quant(g, g.input(ROWS, TERMS), 0.375, 4, mode=mode),
        quant(g, g.input(ROWS, TERMS), 1 / 16, 7),
    )
    outputs = [
        quant(g, g.Add(fine, quant(g, g.input(ROWS, TERMS), 1 / 8, 5)), 0.5, 4, mode=mode),
        quant(g, g.Mul(fine, fine), 0.25, 5, signed=0, mode=mode),
        quant(g, g.Neg(fine), 0.25, 5, zero=3, mode=mode),
        quant(g, g.Tanh(x), 0.07, 4, signed=0, mode=mode),
        quant(g, g.Clip(sums(g, x), -0.8, 1.4), 0.37, 5, mode=mode),
    ]
    assert_exact(tmp_path, g, outputs)


@pytest.mark.parametrize("bits", [1, 2, 5, 8, 11, 16])
@pytest.mark.parametrize("signed", [0, 1])
def test_widths_are_kept_and_recorded(tmp_path, bits, signed):
    g = Graph()
    y = quant(g, sums(g, bits=min(bits, 3)), 4 / 2**bits, bits, signed=signed)
    case = assert_exact(tmp_path, g, [y])
    dump = onnx2rtl(
        "compile", case.model_path, "-o", tmp_path / "dumped", "--dump", "quantize"
    ).stdout
    widths = [int(width) for width in re.findall(r"(\d+) bits", dump)]
    assert widths[:2] == [3, bits] and widths[-1] == min(bits, 3)


@pytest.mark.parametrize("seed", range(3))
def test_few_bits_after_batch_norm(tmp_path, seed):
    g = Graph(seed=seed)
    x, outputs = bipolar(g, g.input(2000, TERMS), 1), []
    for mode in ROUNDINGS:
        ternary = quant(g, g.weights(TERMS, CHANNELS), 0.3, 2, narrow=1)
        outputs.append(quant(g, batch_norm(g, g.MatMul(x, ternary)), 0.31, 3, mode=mode))
    signs = bipolar(g, g.weights(TERMS, CHANNELS), g.random.uniform(0.1, 1, CHANNELS))
    hidden = bipolar(g, batch_norm(g, g.MatMul(x, signs)), 0.7)
    outputs += [hidden, g.MatMul(hidden, bipolar(g, g.weights(CHANNELS, 5), 0.5))]
    assert_exact(tmp_path, g, outputs)


def test_a_convolutional_network(tmp_path):
    g = Graph()
    x = quant(g, g.Sub(g.Mul(g.input(2, 3, 12, 12), 0.7), 0.1), 0.11, 6)
    weights = quant(
        g, g.weights(CHANNELS, 3, 3, 3), g.random.uniform(0.03, 0.1, (CHANNELS, 1, 1, 1)), 4
    )
    x = batch_norm(g, g.Conv(x, weights, g.weights(CHANNELS), pads=[1, 1, 1, 1]))
    x = quant(g, g.Relu(g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])), 0.23, 4, signed=0)
    signs = bipolar(g, g.Conv(x, bipolar(g, g.weights(8, CHANNELS, 1, 1), 0.1), g.weights(8)), 1)
    y = g.Conv(signs, quant(g, g.weights(4, 8, 3, 3), 0.05, 3), pads=[1, 1, 1, 1])
    case = Case(tmp_path, g.model(x, y))
    case.calibration_flags = []
    assert len(case.compile()["segments"]) == 1 and case.host_ops() == {"Mul", "Sub", "Quant"}
    integer = case.run_integer()
    assert_same_levels(integer, evaluate(case))
    assert_identical(case.simulate(), integer)


def test_a_residual_after_batch_norm(tmp_path):
    g = Graph()
    x = quant(g, g.input(1000, CHANNELS), 1, 2)
    weights = quant(g, g.weights(CHANNELS, CHANNELS), 0.125, 4)
    outputs = [quant(g, g.Add(batch_norm(g, g.MatMul(x, weights)), x), 1, 2) for _ in range(8)]
    assert_exact(tmp_path, g, outputs)


def test_a_bias_after_a_maximum_of_few_bits(tmp_path):
    g = Graph()
    x = quant(g, g.input(9, CHANNELS, 8, 8), 0.5, 3)
    pools = [g.MaxPool(x, kernel_shape=[2, 2]) for _ in range(2)]
    assert_exact(tmp_path, g, [quant(g, batch_norm(g, pools[0]), 0.21, 4), bipolar(g, pools[1], 1)])


def test_signs_and_channel_scales_take_no_layer(tmp_path):
    g = Graph()
    x = g.Conv(
        quant(g, g.input(3, 4, 9, 9), 0.11, 6), quant(g, g.weights(CHANNELS, 4, 1, 1), 0.07, 4)
    )
    x = quant(g, batch_norm(g, x), g.random.uniform(0.02, 0.1, (1, CHANNELS, 1, 1)), 4, signed=0)
    depthwise = quant(g, g.weights(CHANNELS, 1, 3, 3), 0.1, 4)
    x = bipolar(
        g, g.Conv(x, depthwise, g.weights(CHANNELS), group=CHANNELS, pads=[1, 1, 1, 1]), 0.7
    )
    x = g.Conv(
        g.MaxPool(x, kernel_shape=[2, 1]),
        bipolar(g, g.weights(8, CHANNELS, 3, 3), 0.1),
        g.weights(8),
    )
    y = g.Gemm(g.Flatten(bipolar(g, x, 1)), bipolar(g, g.weights(5, 8 * 6 * 7), 0.5), transB=1)
    assert len(assert_exact(tmp_path, g, [y]).report()["layers"]) == 5


def test_a_result_with_no_quantizer_needs_no_samples(tmp_path):
    g = Graph()
    case = Case(tmp_path, g.model(g.Relu(batch_norm(g, sums(g)))))
    case.calibration_flags = []
    assert case.compile()["scales_from"] == "model"
    assert_close(case.run_integer(), evaluate(case), 65)


def test_truncation(tmp_path):
    g = Graph()
    x = quant(g, g.input(2, 5, 8, 8), 0.125, 5)
    total = g.Mul(g.AveragePool(x, kernel_shape=[2, 2], strides=[2, 2]), 4.0)
    outputs = []
    for mode in ("FLOOR", "ROUND", "CEIL"):
        for zero in (0.0, 3.0):
            rule = {"rounding_mode": mode, "domain": DOMAIN}
            outputs.append(g.Trunc(total, 0.125, zero, 7.0, 5.0, **rule))
            outputs.append(g.Trunc(total, 0.125, zero, 7.0, 0.5, 3.0, signed=1, narrow=0, **rule))
    assert_exact(tmp_path, g, outputs)


def lined(g, count):
    """Thresholds as FINN makes them from a gain and a bias."""
    spacing, start = (
        g.random.uniform(0.3, 4, (CHANNELS, 1)),
        g.random.uniform(-20, 0, (CHANNELS, 1)),
    )
    return np.float32(np.ceil(start + spacing * np.arange(count)))


@pytest.mark.parametrize("kind", ["lined", "ragged", "beyond reach"])
@pytest.mark.parametrize(("scale", "bias"), [(1.0, 0.0), (0.5, -2.0), (2.0, -1.0)])
def test_thresholds(tmp_path, kind, scale, bias):
    g = Graph()
    x = g.MultiThreshold(
        g.input(ROWS, TERMS), np.float32([[-1, -0.1, 0.3]]), out_bias=-1.0, domain=DOMAIN
    )
    x = g.MatMul(x, np.float32(g.random.integers(-3, 4, (TERMS, CHANNELS))))
    outputs = []
    for count in (1, 3, 15):
        thresholds = lined(g, count)
        if kind == "ragged":
            thresholds = np.float32(np.sort(g.random.uniform(-15, 15, thresholds.shape)))
        if kind == "beyond reach":
            thresholds[0], thresholds[1] = 30000, -30000
        outputs.append(
            g.MultiThreshold(x, thresholds, out_scale=scale, out_bias=bias, domain=DOMAIN)
        )
    case = assert_exact(tmp_path, g, outputs, simulate=bias == -1)
    if kind != "ragged" and bias != -1:
        assert len(case.report()["layers"]) == 4


def test_thresholds_on_channels_that_come_last(tmp_path):
    g = Graph()
    x = g.Mul(quant(g, g.input(2, 3, 4, CHANNELS), 0.125, 6), 8.0)
    assert_exact(tmp_path, g, [g.MultiThreshold(x, lined(g, 7), data_layout="NHWC", domain=DOMAIN)])


@pytest.mark.parametrize("domain", [DOMAIN, "finn.custom_op.general", "onnx.brevitas"])
def test_a_domain_need_not_be_imported(tmp_path, domain):
    g = Graph()
    y = g.IntQuant(
        g.input(9), 0.5, 0.0, 3.0, signed=1, narrow=1, rounding_mode="floor", domain=domain
    )
    model = g.model(y)
    del model.opset_import[1:]
    case = Case(tmp_path, model)
    assert_identical(case.run_float(), [np.clip(np.floor(case.inputs["x0"] * 2), -3, 3) / 2])


@pytest.mark.parametrize(
    ("bits", "mode", "words"), [(2.5, "ROUND", "bit width"), (4, "STOCHASTIC", "'STOCHASTIC'")]
)
def test_refusals(tmp_path, bits, mode, words):
    g = Graph()
    assert words in refusal_of(tmp_path, g, quant(g, g.input(4), 1, bits, mode=mode))
