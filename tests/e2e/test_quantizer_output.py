"""Models as ONNX Runtime's quantizers write them."""

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from builder import Graph
from families import assert_family_matches, varying
from harness import Case, assert_close, assert_identical, onnx2rtl, random_inputs, run_onnxruntime

CONVERSIONS = {"QuantizeLinear", "DequantizeLinear"}
MICROSOFT = {"domain": "com.microsoft"}


class Samples(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.samples = (random_inputs(model, seed) for seed in range(4))

    def get_next(self):
        return next(self.samples, None)


def quantized(folder, model, tool, *arguments, **options):
    onnx.save(onnx.shape_inference.infer_shapes(model), folder / "float.onnx")
    tool(folder / "float.onnx", folder / "quantized.onnx", *arguments, **options)
    return onnx.load(folder / "quantized.onnx")


def operators(model):
    return {node.op_type for node in model.graph.node}


def branches(g):
    """Each starts from the same integers, so that a tie in one does not spread."""
    x = g.input(1, 6, 8, 8)
    other = g.input(1, 6, 8, 8)
    left, right = g.Split(x, [2, 4], axis=1, outputs=2)
    return [
        g.Relu(g.Conv(x, g.weights(5, 6, 3, 3), g.weights(5), pads=[1, 1, 1, 1])),
        g.Add(x, other),
        g.Mul(x, other),
        g.Sigmoid(x),
        g.LeakyRelu(x, alpha=0.2),
        g.AveragePool(x, kernel_shape=[3, 3]),
        g.GlobalAveragePool(x),
        g.Concat(x, other, axis=1),
        g.MatMul(x, g.weights(8, 3)),
        g.Gemm(g.Reshape(x, [6, 64]), g.weights(7, 64), g.weights(7), transB=1),
        g.Conv(g.Pad(left, [0, 0, 1, 0, 0, 0, 2, 1], 0.5), g.weights(3, 2, 2, 2)),
        g.Conv(g.MaxPool(right, kernel_shape=[2, 2]), g.weights(3, 4, 1, 1)),
        g.Conv(g.Resize(x, None, [1.0, 1.0, 2.0, 2.0]), g.weights(3, 6, 1, 1)),
        g.Conv(g.Gather(x, [3, 0], axis=1), g.weights(3, 2, 1, 1)),
    ]


@pytest.mark.parametrize(
    ("form", "activations", "weights", "per_channel"),
    [
        (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QUInt8, False),
        (QuantFormat.QOperator, QuantType.QUInt8, QuantType.QInt8, True),
        (QuantFormat.QOperator, QuantType.QInt8, QuantType.QInt8, True),
        (QuantFormat.QDQ, QuantType.QInt8, QuantType.QInt4, True),
    ],
)
def test_static_quantization(tmp_path, form, activations, weights, per_channel):
    g = Graph(21 if weights == QuantType.QInt4 else 17)
    model = g.model(*branches(g))
    model = quantized(
        tmp_path,
        model,
        quantization.quantize_static,
        Samples(model),
        quant_format=form,
        activation_type=activations,
        weight_type=weights,
        per_channel=per_channel,
        reduce_range=weights == QuantType.QInt8,  # ONNX Runtime's sums saturate on some processors
    )
    if form == QuantFormat.QOperator:
        assert {"QLinearAdd", "QLinearSigmoid", "QLinearConcat", "QGemm"} <= operators(model)
    case = Case(tmp_path, model)
    case.calibration_flags = []
    report = case.compile()
    assert len(report["segments"]) == 1 and report["scales_from"] == "model"
    moves_of_inputs = {
        "Reshape",
        "Split",
        "Pad",
        "MaxPool",
        "Resize",
        "Gather",
        "Concat",
        "QLinearConcat",
    }
    assert case.host_ops() <= CONVERSIONS | moves_of_inputs
    integer = case.run_integer()
    for outputs in (case.run_float(), integer):
        for index, (got, want) in enumerate(zip(outputs, case.run_onnxruntime(), strict=True)):
            assert np.isclose(got, want, rtol=1e-5, atol=1e-6).mean() > 0.995, f"output {index}"
    assert_identical(case.simulate(), integer)


def test_work_on_integers_stays_in_the_segment(tmp_path):
    g = Graph()
    numbers = np.float32(0.02), np.uint8(120)

    def convolved(x, inputs):
        weights = g.random.integers(-60, 60, (16, inputs, 3, 3), np.int8)
        return g.QLinearConv(x, *numbers, weights, 0.003, np.int8(0), *numbers, pads=[1, 1, 1, 1])

    x = convolved(g.QuantizeLinear(g.input(1, 8, 10, 10), *numbers), 8)
    left, right = g.Split(x, [6, 10], axis=1, outputs=2)
    x = g.Concat(
        g.Gather(right, [7, 1, 2], axis=1), g.Clip(left, np.uint8(100), np.uint8(150)), axis=1
    )
    x = g.Resize(g.Pad(x, [0, 0, 1, 0, 0, 0, 0, 2], np.uint8(7)), None, [1.0, 1.0, 2.0, 1.0])
    x = convolved(x, 9)
    products = g.MatMulInteger(x, g.random.integers(-3, 4, (12, 5), np.int8), numbers[1])
    case = Case(tmp_path, g.model(g.Mul(g.Cast(products, to=1), 0.25), g.ArgMax(x, axis=1)))
    case.calibration_flags = []
    assert len(case.compile()["segments"]) == 1 and case.host_ops() == {"QuantizeLinear"}
    for got, want in zip(case.run_integer(), case.run_onnxruntime(), strict=True):
        assert np.isclose(got, want, rtol=1e-5).mean() > 0.98


def test_rarer_operators_and_channels_last(tmp_path):
    g = Graph()
    x, y = (varying(g, g.random.integers(0, 256, (2, 5, 6, 4), np.uint8)) for _ in range(2))
    first, second, result = (
        (np.float32(s), np.uint8(z)) for s, z in [(0.031, 120), (0.0173, 9), (0.0419, 101)]
    )
    weights = g.random.integers(0, 100, (3, 4, 2, 2), np.uint8)
    last = {"channels_last": 1, **MICROSOFT}
    outputs = [
        g.QLinearConv(x, *first, weights, 0.004, np.uint8(50), *result, **last),
        g.QLinearAveragePool(x, *first, *result, kernel_shape=[2, 2], **last),
        g.QLinearGlobalAveragePool(x, *first, *result, **last),
        g.QLinearSoftmax(x, *first, 1 / 256, np.uint8(0), axis=-1, opset=13, **MICROSOFT),
        g.QLinearWhere(g.random.random(4) > 0.5, x, *first, y, *second, *result, **MICROSOFT),
        g.QLinearMul(x, *first, y, *second, *result, **MICROSOFT),
    ]
    outputs = [g.Cast(output, to=1) for output in outputs]
    assert_family_matches(tmp_path, g, outputs, tolerance=1.01)


def test_products_that_give_integers_are_exact(tmp_path):
    g = Graph()
    x = varying(g, g.random.integers(200, 256, (1, 300, 3, 3), np.uint8))
    weights = g.random.integers(200, 256, (2, 300, 3, 3), np.uint8)
    rows = g.Reshape(x, [1, -1])
    outputs = [
        g.ConvInteger(x, weights, np.uint8(3), np.uint8(1), pads=[1, 1, 1, 1]),
        g.MatMulInteger(rows, weights.reshape(2, -1).T, np.uint8(3), np.uint8([1, 2])),
        *g.DynamicQuantizeLinear(g.input(40), outputs=3),
    ]
    assert_family_matches(tmp_path, g, outputs, tolerance=0)


@pytest.mark.parametrize("per_channel", [False, True])
def test_dynamic_quantization(tmp_path, per_channel):
    g = Graph()
    x = g.Relu(g.Conv(g.input(2, 3, 8, 8), g.weights(8, 3, 3, 3), g.weights(8)))
    y = g.Add(
        g.MatMul(g.Relu(g.MatMul(g.Flatten(x), g.weights(288, 30))), g.weights(30, 9)), g.weights(9)
    )
    model = quantized(
        tmp_path,
        g.model(y),
        quantization.quantize_dynamic,
        weight_type=QuantType.QUInt8,
        per_channel=per_channel,
    )
    assert {"DynamicQuantizeLinear", "ConvInteger", "MatMulInteger"} <= operators(model)
    case = Case(tmp_path, model)
    assert_close(case.run_float(), case.run_onnxruntime(), 55)
    done = onnx2rtl(
        "compile",
        case.model_path,
        *case.calibration_flags,
        "-o",
        case.package,
        "--dump",
        "quantize",
    )
    assert (
        "scales its activations anew" in done.stderr
        and done.stdout.count("weights of 8 bits") + done.stdout.count("weights of 9 bits") == 3
    )
    assert len(case.report()["segments"]) == 1 and not case.host_ops()
    assert_close(case.run_integer(), case.run_onnxruntime(), 33)


def test_fused_dynamic_products(tmp_path):
    g = Graph()
    x, bias = g.input(3, 20), g.weights(6)
    weights, scales = (
        g.random.integers(-60, 60, (20, 6), np.int8),
        np.float32(g.random.uniform(0.01, 0.02, 6)),
    )
    whole, scale, zero = g.DynamicQuantizeLinear(x, outputs=3)
    outputs = [
        g.DynamicQuantizeMatMul(x, weights, scales, np.zeros(6, np.int8), bias, **MICROSOFT),
        g.MatMulIntegerToFloat(whole, weights, scale, 0.01, zero, np.int8(2), bias, **MICROSOFT),
    ]
    case = Case(tmp_path, g.model(*outputs))
    assert_close(case.run_float(), case.run_onnxruntime(), 90)
    case.compile()
    assert not case.host_ops()
    assert_close(case.run_integer(), case.run_onnxruntime(), 35)


def test_a_dynamically_quantized_lstm(tmp_path):
    g = Graph()
    weights = g.weights(2, 24, 5), g.weights(2, 24, 6), g.weights(2, 48)
    y = g.LSTM(g.input(7, 1, 5), *weights, hidden_size=6, direction="bidirectional")
    model = quantized(
        tmp_path, g.model(y), quantization.quantize_dynamic, per_channel=True, reduce_range=True
    )
    assert "DynamicQuantizeLSTM" in operators(model)
    case = Case(tmp_path, model)
    assert_close(case.run_float(), run_onnxruntime(model, case.inputs), 35)


@pytest.mark.parametrize("bits", [4, 8])
def test_weights_packed_in_blocks(tmp_path, bits):
    g = Graph()
    x, scales = g.input(3, 40), np.float32(g.random.uniform(0.01, 0.1, 7 * 3))
    packed = g.random.integers(0, 256, (7, 3, 2 * bits), np.uint8)
    zeros = g.random.integers(0, 256, 7 * -(-3 * bits // 8), np.uint8)
    sizes = {"K": 40, "N": 7, "bits": bits, "block_size": 16, **MICROSOFT}
    outputs = [
        g.MatMulNBits(x, packed, scales, *rest, **sizes)
        for rest in ([], [zeros, None, g.weights(7)])
    ]
    Case(tmp_path, g.model(*outputs)).check(simulate=False)
