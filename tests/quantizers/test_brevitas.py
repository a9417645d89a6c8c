"""Networks exported by Brevitas, and qonnx's own operators, against qonnx's answers."""

import numpy as np
import onnx
import pytest
import torch
from brevitas import nn as qnn
from brevitas import quant
from brevitas.export import export_onnx_qcdq, export_qonnx
from qonnx.core.modelwrapper import ModelWrapper
from qonnx.core.onnx_exec import execute_onnx
from qonnx.transformation.infer_shapes import InferShapes
from torch import nn

from builder import Graph
from harness import Case, assert_identical
from qonnx_models import DOMAIN, ROUNDINGS, evaluate
from qonnx_models import quant as quant_node


def by_qonnx(case):
    model = ModelWrapper(onnx.load(case.model_path)).transform(InferShapes())
    results = execute_onnx(model, case.inputs)
    return [results[output.name] for output in model.graph.output]


def perceptron(weights, activations, bits):
    def hidden(inputs):
        product = qnn.QuantLinear(
            inputs, 32, bias=False, weight_quant=weights, weight_bit_width=bits
        )
        return product, nn.BatchNorm1d(32), qnn.QuantIdentity(activations, bit_width=bits)

    last = qnn.QuantLinear(32, 10, weight_quant=weights, weight_bit_width=bits)
    return nn.Sequential(qnn.QuantIdentity(bit_width=8), *hidden(20), *hidden(32), last), (64, 20)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.branch = nn.Sequential(
            qnn.QuantConv2d(8, 8, 3, padding=1, weight_bit_width=4), nn.BatchNorm2d(8)
        )
        self.shared = qnn.QuantIdentity(bit_width=6)

    def forward(self, x):
        return self.shared(self.branch(x)) + self.shared(x)


def convolutional(pool):
    network = nn.Sequential(
        qnn.QuantIdentity(quant.ShiftedUint8ActPerTensorFloat, return_quant_tensor=True),
        qnn.QuantConv2d(
            3,
            8,
            3,
            weight_quant=quant.Int8WeightPerChannelFloat,
            weight_bit_width=5,
            bias_quant=quant.Int32Bias,
        ),
        qnn.QuantReLU(bit_width=4),
        nn.MaxPool2d(2),
        Residual(),
        qnn.QuantReLU(bit_width=3, return_quant_tensor=True),
        pool,
        nn.Flatten(),
        qnn.QuantLinear(72, 10, weight_bit_width=3),
    )
    return network, (16, 3, 14, 14)


NETWORKS = {
    "binary": lambda: perceptron(
        quant.SignedBinaryWeightPerTensorConst, quant.SignedBinaryActPerTensorConst, 1
    ),
    "ternary": lambda: perceptron(quant.Int8WeightPerTensorFloat, quant.Int8ActPerTensorFloat, 2),
    "fixed point": lambda: perceptron(
        quant.Int8WeightPerTensorFixedPoint, quant.Int8ActPerTensorFixedPoint, 6
    ),
    "convolutional": lambda: convolutional(nn.MaxPool2d(2)),
    "truncating": lambda: convolutional(
        qnn.TruncAvgPool2d(2, bit_width=3, return_quant_tensor=False)
    ),
}


def exported(folder, name, export):
    torch.manual_seed(0)
    network, shape = NETWORKS[name]()
    for _ in range(10):  # the quantizers and normalizations gather their statistics
        network(torch.randn(shape))
    export(network.eval(), torch.randn(shape), folder / "exported.onnx", dynamo=False)
    case = Case(folder, folder / "exported.onnx")
    case.calibration_flags = []
    return case


def assert_own_results(case, expected):
    """A wrong integer anywhere would move the last layer's results by far more than this."""
    report = case.compile()
    assert len(report["segments"]) == 1 and report["scales_from"] == "model"
    integer = case.run_integer()
    for got, want in zip(integer, expected, strict=True):
        assert want.std() > 0
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-3 * abs(want).max())
    assert_identical(case.simulate(), integer)


@pytest.mark.parametrize("name", NETWORKS)
def test_qonnx_export(tmp_path, name):
    case = exported(tmp_path, name, export_qonnx)
    assert_own_results(case, by_qonnx(case))


@pytest.mark.parametrize("name", ["ternary", "fixed point", "convolutional"])
def test_qcdq_export(tmp_path, name):
    case = exported(tmp_path, name, export_onnx_qcdq)
    assert_own_results(case, case.run_onnxruntime())


def test_the_quick_tests_evaluate_as_qonnx_does(tmp_path):
    g = Graph(13)
    x = quant_node(g, g.input(40, 6), 0.125, 7)
    outputs = [
        quant_node(g, x, 0.5, bits, zero, signed, narrow, mode)
        for mode in ROUNDINGS
        for bits, zero, signed, narrow in [(1, 0, 1, 0), (3, 1, 1, 1), (4, 3, 0, 0)]
    ]
    thresholds = np.float32(np.sort(g.random.integers(-8, 8, (6, 3))) / 4)
    rule = {"out_scale": 2.0, "out_bias": -3.0, "out_dtype": "INT3", "domain": DOMAIN}
    outputs.append(g.MultiThreshold(x, thresholds, **rule))
    outputs.append(g.Trunc(x, 0.125, 3.0, 7.0, 4.0, rounding_mode="FLOOR", domain=DOMAIN))
    model = g.model(*outputs)
    for output in model.graph.output:
        output.type.CopyFrom(model.graph.input[0].type)
    case = Case(tmp_path, model)
    assert_identical(evaluate(case), by_qonnx(case))
