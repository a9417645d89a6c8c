"""A small model for each kind of package, with the settings that make it that kind.

Between them they use two cores, since each costs a Verilator build: the tiny target's at int16, and
one that a budget chooses at int8. They also use every key of a config file and of a target file.
"""

import shutil

import numpy as np
from onnxruntime import quantization

from boards.network import network
from builder import Graph
from harness import ROOT, TINY, Case, onnx2rtl, random_inputs

BUDGET = """version: 1
extends: pynq-z2
name: budgeted
budget: {dsps: 44, block_rams: 24, luts: 20000, flip_flops: 20000}
address_bits: 40
units: used
"""


def compiled(folder, model, config="", target=TINY, **samples):
    """The folder holds all that the compile reads. `config.yaml` names no target and no core."""
    case = Case(folder, model, **samples)
    shutil.copy(target, folder / "board.yaml")
    calibration = "" if "calibration" in config else "calibration: {samples: calib_0.npy}\n"
    (folder / "config.yaml").write_text(f"version: 1\nname: net\n{calibration}{config}")
    flags = ("--config", "config.yaml", "--target", "board.yaml")
    onnx2rtl("compile", "model.onnx", *flags, "-o", "package", cwd=folder)
    return case


def on_the_core(case, but=()):
    assert case.host_ops() <= set(but), case.host_ops()
    return case


def convolutions():
    """Dense, depthwise and transposed convolutions, a residual, both poolings and a table."""
    g = Graph()
    stem = g.Relu(g.Conv(g.input(1, 3, 8, 8), g.weights(8, 3, 3, 3), g.weights(8), pads=[1] * 4))
    filtered = g.HardSwish(g.Conv(stem, g.weights(8, 1, 3, 3), group=8, pads=[1] * 4))
    block = g.Add(g.Conv(filtered, g.weights(8, 8, 1, 1)), stem)
    pooled = g.MaxPool(block, kernel_shape=[2, 2], strides=[2, 2])
    grown = g.ConvTranspose(pooled, g.weights(8, 6, 2, 2), strides=[2, 2])
    means = g.Flatten(g.GlobalAveragePool(grown))
    return g.model(grown, g.Gemm(means, g.weights(10, 6), transB=1, name="classifier"))


def driver(folder):
    """The model of the driver's tests, so that this package's programs suit today's package."""
    return compiled(folder, network(folder.with_name("scratch")).model)


def int8_weights(folder):
    config = """precision: int16
weights: int8
calibration: {samples: {x0: [calib_0.npy]}, method: percentile, percentile: 100, headroom: 1.5}
tensors: {x0: {range: [-5, 5]}, "classifier:0": {method: minmax, headroom: 2}}
layers: {classifier: {weights: int16}}
preprocessing:
  - {input: x0, resize: crop, crop_fraction: 0.875, filter: nearest, layout: chw, divisor: 128}
"""
    return on_the_core(compiled(folder, convolutions(), config))


def attention(folder):
    """Products of two computed tensors, host nodes between segments, and a table."""
    g = Graph()
    x = g.LayerNormalization(g.input(1, 16, 16), g.weights(16), g.weights(16))
    queries, keys, values = (g.MatMul(x, g.weights(16, 16)) for _ in range(3))
    odds = g.Softmax(g.Mul(g.MatMul(queries, g.Transpose(keys, perm=[0, 2, 1])), 0.25))
    mixed = g.MatMul(g.MatMul(odds, values), g.weights(16, 16))
    return on_the_core(
        compiled(folder, g.model(g.Sigmoid(mixed))), but={"LayerNormalization", "Softmax"}
    )


def resize_and_argmax(folder):
    g = Graph()
    scales = np.array([1, 1, 2, 2], np.float32)
    features = g.Relu(g.Conv(g.input("batch", 3, 5, 5), g.weights(8, 3, 3, 3), pads=[1] * 4))
    near = g.Conv(g.Resize(features, None, scales, mode="nearest"), g.weights(5, 8, 3, 3))
    scores = g.Resize(near, None, scales, mode="linear")
    model = g.model(scores, g.ArgMax(scores, axis=1))
    return on_the_core(compiled(folder, model, "shapes: {x0: 1x3x5x5}\n"))


def chunked(folder):
    """The data decides how many rows the products have. The input needs two chunks."""
    g = Graph()
    x = g.input(150, 4)
    chosen = g.Squeeze(g.NonZero(g.Greater(g.Gather(x, 0, axis=1), -1.5)), [0])
    # Few distinct weights keep the archive small.
    first, second = (np.sign(g.random.normal(size=(64, n))).astype(np.float32) / 8 for n in (4, 64))
    hidden = g.Relu(g.Gemm(g.Gather(x, chosen), first, transB=1))
    hidden = g.Relu(g.Gemm(hidden, second, transB=1))
    case = compiled(folder, g.model(g.Gemm(hidden, g.weights(4, 64), transB=1)))
    case.simulate()
    assert [segment["starts"] for segment in case.sim_report()["segments"]] == [2]
    return case


def control_flow(folder):
    g = Graph()
    x = g.Conv(g.input(1, 3, 6, 6), g.weights(8, 3, 3, 3), pads=[1] * 4, name="stem")
    then, otherwise, body = Graph(), Graph(), Graph()
    either = g.If(
        g.Greater(g.ReduceMax(x, keepdims=0), 0.0),
        then_branch=then.graph(then.Abs(x, name="size")),
        else_branch=otherwise.graph(otherwise.Neg(x, name="opposite")),
    )
    body.input(name="trip", dtype=np.int64)
    body.input(name="go", dtype=np.bool_)
    doubled = body.Add(body.input(1, 8, 6, 6, name="sum"), "sum", name="doubled")
    limit = g.constant(20.0)
    small = body.Less(body.ReduceMax(doubled, keepdims=0, name="peak"), limit, name="small")
    grown = g.Loop(100, np.bool_(True), either, body=body.graph(small, doubled))
    case = compiled(folder, g.model(g.Conv(grown, g.weights(4, 8, 3, 3))))
    assert {"If", "Loop"} <= case.host_ops()
    return case


def custom_operator(folder):
    """The model is also cut at both ends, has an input fixed, and a node sent to the host."""
    g = Graph()
    start = g.Identity(g.input(1, 3, 6, 6), name="start")
    smooth = g.Median(start, domain="com.example", size=3, name="median")
    features = g.Conv(g.Mul(smooth, g.input(1, name="gain")), g.weights(8, 3, 3, 3))
    model = g.model(g.Neg(g.Tanh(features, name="squash")))
    folder.mkdir()
    shutil.copy(ROOT / "examples/custom_operator/median.c", folder)
    config = """inputs: ["start:0"]
outputs: ["squash:0"]
constants: {gain: [0.5]}
host: [squash]
custom_operators:
  - op: com.example.Median
    node: median
    function: median
    sources: [median.c]
    outputs: [{shape: 1x3x6x6, type: float32}]
"""
    return compiled(folder, model, config, inputs={"start:0": random_inputs(model)["x0"]})


def int8_on_a_budget(folder):
    budget = folder.with_name("budget.yaml")
    budget.write_text(BUDGET)
    return on_the_core(compiled(folder, convolutions(), "precision: int8\n", budget))


class Samples(quantization.CalibrationDataReader):
    def __init__(self, model):
        self.samples = (random_inputs(model, seed) for seed in range(4))

    def get_next(self):
        return next(self.samples, None)


def quantized(folder):
    """It brings its own scales, and is fitted to the core of `int8_on_a_budget`."""
    g = Graph()
    hidden = g.Relu(g.Conv(g.input(1, 3, 8, 8), g.weights(8, 3, 3, 3), g.weights(8)))
    real = Case(folder, g.model(g.Conv(hidden, g.weights(6, 8, 3, 3))))
    quantization.quantize_static(real.model_path, real.model_path, Samples(real.model))
    case = Case(folder, real.model_path)
    config = "version: 1\nname: net\nprecision: int8\ncore: ../int8_on_a_budget/package\n"
    (folder / "config.yaml").write_text(config)
    onnx2rtl("compile", "model.onnx", "--config", "config.yaml", "-o", "package", cwd=folder)
    assert case.report()["scales_from"] == "model"
    return on_the_core(case, but={"QuantizeLinear", "DequantizeLinear"})


KINDS = [
    driver,
    int8_weights,
    attention,
    resize_and_argmax,
    chunked,
    control_flow,
    custom_operator,
    int8_on_a_budget,
    quantized,
]
