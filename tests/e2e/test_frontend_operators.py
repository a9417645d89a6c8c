"""What each opset means by an operator, judged by ONNX Runtime, ONNX's reference or NumPy."""

import re

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator

from builder import Graph
from harness import ROOT, Case, assert_close, assert_identical, onnx2rtl

IMAGE = (2, 4, 6, 6)


def f32(*values):
    return np.array(values, np.float32)


def quantized(g, x, scale=0.02, zero=128):
    return g.QuantizeLinear(x, scale, np.uint8(zero)), scale, np.uint8(zero)


def int8_weights(g, *shape):
    """Seven bits: on a processor without VNNI, ONNX Runtime saturates sums of larger products."""
    return g.random.integers(-63, 64, shape).astype(np.int8)


def qlinear_conv(g, x):
    weights = int8_weights(g, 3, 4, 3, 3), f32(1, 2, 4) / 512, np.zeros(3, np.int8)
    bias = np.array([100, -900, 7], np.int32)
    return g.QLinearConv(*quantized(g, x, 1 / 32), *weights, 0.125, np.uint8(100), bias)


def qlinear_matmul(g, x):
    weights = int8_weights(g, 6, 3), f32(1, 2, 4) / 512, np.zeros(3, np.int8)
    return g.QLinearMatMul(*quantized(g, x, 1 / 32), *weights, 0.0625, np.uint8(100))


def transposed_quantized_weight(g, x):
    weights = g.DequantizeLinear(int8_weights(g, 6, 6), f32(1, 2, 3, 4, 5, 6) / 64, axis=0)
    return g.MatMul(x, g.Transpose(weights))


def gemm(g, x, b, **attributes):
    return g.Gemm(g.Flatten(x), b, g.weights(1, 2), alpha=0.5, beta=-2.0, transB=1, **attributes)


def recurrent(g, x, op, gates, **attributes):
    weights = g.weights(2, gates * 3, 36), g.weights(2, gates * 3, 3), g.weights(2, gates * 6)
    attributes |= {"hidden_size": 3, "direction": "bidirectional"}
    return g.node(op, g.Reshape(x, [2, 4, 36]), *weights, outputs=2, **attributes)


LSTM_ACTIVATIONS = {
    "activations": ["HardSigmoid", "Tanh", "LeakyRelu", "Sigmoid", "ScaledTanh", "Softsign"],
    "activation_alpha": [0.3, 0.1, 0.8],
    "activation_beta": [0.4, 0.6],
}

AGAINST_ONNXRUNTIME = {
    "softmax spans trailing axes": (11, lambda g, x: g.Softmax(x, axis=2)),
    "log-softmax defaults to axis 1": (9, lambda g, x: g.LogSoftmax(x)),
    "softmax with one long axis": (11, lambda g, x: g.Softmax(g.GlobalMaxPool(x))),
    "softmax along one axis": (13, lambda g, x: g.Softmax(x, axis=1)),
    "hardmax": (11, lambda g, x: g.Hardmax(x, axis=2)),
    "clip by attribute": (9, lambda g, x: g.Clip(x, max=0.5)),
    "clip without a minimum": (11, lambda g, x: g.Clip(x, None, 0.5)),
    "clip by a computed bound": (13, lambda g, x: g.Clip(x, g.ReduceMean(x, keepdims=0), 1.0)),
    "slice by attribute": (9, lambda g, x: g.Slice(x, starts=[1, -3], ends=[3, 99], axes=[1, 3])),
    "pad by attribute": (10, lambda g, x: g.Pad(x, pads=[0, 0, 1, 2, 0, 1, 0, 3], value=1.5)),
    "split by attribute": (11, lambda g, x: g.Split(x, split=[1, 5], axis=-1, outputs=2)),
    "squeeze by attribute": (11, lambda g, x: g.Squeeze(g.Unsqueeze(x, axes=[0, -1]), axes=[0])),
    "top-k by attribute": (9, lambda g, x: g.TopK(x, k=2, axis=1, outputs=2)),
    "smallest k": (11, lambda g, x: g.TopK(x, [3], largest=0, outputs=2)),
    "reduce by attribute": (17, lambda g, x: g.ReduceL1(x, axes=[1, -1], keepdims=0)),
    "reduce by input": (18, lambda g, x: g.ReduceLogSumExp(x, [2])),
    "reduce over everything": (13, lambda g, x: g.ReduceSumSquare(x)),
    "upsample by attribute": (7, lambda g, x: g.Upsample(x, scales=[1.0, 1.0, 2.0, 1.5])),
    "upsample by input": (9, lambda g, x: g.Upsample(x, f32(1, 1, 2.5, 2), mode="linear")),
    "first resize, shrinking": (10, lambda g, x: g.Resize(x, f32(1, 1, 0.7, 0.4))),
    "gemm with constant weights": (11, lambda g, x: gemm(g, x, g.weights(2, 144))),
    "gemm with computed weights": (11, lambda g, x: gemm(g, x, g.Flatten(g.Neg(x)))),
    "mean of three": (13, lambda g, x: g.Mean(x, g.Exp(x), g.weights(6))),
    "dropout's mask": (13, lambda g, x: g.Dropout(x, 0.3, np.bool_(False), outputs=2)),
    "instance norm": (9, lambda g, x: g.InstanceNormalization(x, g.weights(4), g.weights(4))),
    "group norm": (
        21,
        lambda g, x: g.GroupNormalization(x, g.weights(4), g.weights(4), num_groups=2),
    ),
    "rms norm": (23, lambda g, x: g.RMSNormalization(x, g.weights(6, 6), axis=2)),
    "lp norm with zero vectors": (13, lambda g, x: g.LpNormalization(g.Relu(x), axis=0, p=1)),
    "mean-variance norm": (13, lambda g, x: g.MeanVarianceNormalization(x)),
    "lp pool": (18, lambda g, x: g.LpPool(x, kernel_shape=[2, 3], p=1, strides=[2, 1])),
    "global lp pool": (13, lambda g, x: g.GlobalLpPool(x)),
    "shrink": (9, lambda g, x: g.Shrink(x, lambd=0.7, bias=0.2)),
    "thresholded relu": (10, lambda g, x: g.Softsign(g.ThresholdedRelu(x))),
    "lower triangle": (14, lambda g, x: g.Trilu(x, 1, upper=0)),
    "one-hot": (11, lambda g, x: g.OneHot(g.Cast(x, to=7), [3], f32(-1, 5), axis=1)),
    "part of a shape": (15, lambda g, x: g.Shape(x, start=-3, end=-1)),
    "first roi align": (10, lambda g, x: g.RoiAlign(x, f32([0.5, 1, 4, 5]), [1], output_width=3)),
    "lstm activations": (11, lambda g, x: recurrent(g, x, "LSTM", 4, **LSTM_ACTIVATIONS)),
    "gru with clip": (11, lambda g, x: recurrent(g, x, "GRU", 3, clip=0.5, linear_before_reset=1)),
    "rnn": (11, lambda g, x: recurrent(g, x, "RNN", 1, activations=["Relu", "Tanh"])),
    "qlinear conv": (13, qlinear_conv),
    "qlinear matmul": (13, qlinear_matmul),
    "transposed quantized weight": (13, transposed_quantized_weight),
}


def model_of(opset, build):
    g = Graph(opset)
    outputs = build(g, g.input(*IMAGE))
    return g.model(*([outputs] if isinstance(outputs, str) else outputs))


@pytest.mark.parametrize("name", AGAINST_ONNXRUNTIME)
def test_matches_onnxruntime(tmp_path, name):
    case = Case(tmp_path, model_of(*AGAINST_ONNXRUNTIME[name]))
    assert_close(case.run_float(), case.run_onnxruntime(), 90)


def space_to_depth_crd(x):
    return x.reshape(2, 4, 3, 2, 3, 2).transpose(0, 1, 3, 5, 2, 4).reshape(2, 16, 3, 3)


def group_norm_by_group(x):
    groups = x.reshape(2, 2, -1)
    normal = (groups - groups.mean(2, keepdims=True)) / np.sqrt(groups.var(2, keepdims=True) + 1e-5)
    return (normal * f32([2], [3]) + f32([4], [5])).reshape(x.shape)


# ONNX Runtime runs nothing before opset 7, and lags behind the newest.
AGAINST_NUMPY = {
    "broadcast from an axis": (
        6,
        lambda g, x: g.Sub(x, f32(1, 2, 3, 4), broadcast=1, axis=1),
        lambda x: x - f32(1, 2, 3, 4)[:, None, None],
    ),
    "slopes by channel": (
        6,
        lambda g, x: g.PRelu(x, f32(1, 2, 3, 4)),
        lambda x: np.where(x < 0, x * f32(1, 2, 3, 4)[:, None, None], x),
    ),
    "first upsample": (
        6,
        lambda g, x: g.Upsample(x, height_scale=2.0, width_scale=3.0),
        lambda x: x.repeat(2, 2).repeat(3, 3),
    ),
    "empty tensor as an absent bound": (
        13,
        lambda g, x: g.Clip(x, f32(), 0.25),
        lambda x: np.minimum(x, 0.25),
    ),
    "group norm with a scale for each group": (
        18,
        lambda g, x: g.GroupNormalization(x, f32(2, 3), f32(4, 5), num_groups=2),
        group_norm_by_group,
    ),
    "swish": (24, lambda g, x: g.Swish(x, alpha=2.0), lambda x: x / (1 + np.exp(-2 * x))),
    "space to depth, channels first": (
        28,
        lambda g, x: g.SpaceToDepth(x, blocksize=2, mode="CRD"),
        space_to_depth_crd,
    ),
    "gemm of a stack": (
        29,
        lambda g, x: g.Gemm(x, np.tri(6, dtype=np.float32), np.float32(np.inf), beta=0.0, transA=1),
        lambda x: x.swapaxes(2, 3) @ np.tri(6, dtype=np.float32),
    ),
}


@pytest.mark.parametrize("name", AGAINST_NUMPY)
def test_matches_the_definition(tmp_path, name):
    opset, build, definition = AGAINST_NUMPY[name]
    case = Case(tmp_path, model_of(opset, build))
    assert_close(case.run_float(), [definition(case.inputs["x0"])], 90)


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij, jk", [(2, 3, 4, 5), (5, 2)]),
        ("ab,cd->da", [(2, 3), (4, 5)]),
        ("i,i", [(7,), (7,)]),
        ("ba", [(2, 3)]),
        ("ij,jk,kl->li", [(2, 3), (3, 4), (4, 5)]),
    ],
)
def test_einsum(tmp_path, equation, shapes):
    g = Graph()
    model = g.model(g.Einsum(*(g.input(*shape) for shape in shapes), equation=equation))
    case = Case(tmp_path, model)
    assert_close(case.run_float(), [np.einsum(equation, *case.inputs.values())], 90)


def branching_model(condition):
    g = Graph()
    x = g.input(2, 3)
    outer = g.Exp(x, name="outer")
    bias = g.node("Constant", value=onnx.numpy_helper.from_array(f32(1, 2, 3)), name="bias")
    then = Graph()
    doubled = then.graph(then.Concat(outer, outer, axis=0, name="doubled"))
    other = Graph()
    shifted = other.graph(other.Add(x, bias, name="shifted"))
    return g.model(g.If(condition(g, x), then_branch=doubled, else_branch=shifted))


@pytest.mark.parametrize("sign", [1, -1])
def test_if_captures_outer_values(tmp_path, sign):
    model = branching_model(lambda g, x: g.Greater(g.ReduceSum(x, keepdims=0), 0.0))
    case = Case(tmp_path, model, {"x0": np.full((2, 3), sign, np.float32)})
    assert_close(case.run_float(), ReferenceEvaluator(model).run(None, case.inputs), 100)


def test_if_on_a_shape_is_replaced_by_its_branch(tmp_path):
    case = Case(tmp_path, branching_model(lambda g, x: g.Equal(g.Size(x), 7)))
    assert_identical(case.run_float(), [case.inputs["x0"] + f32(1, 2, 3)])
    listing = onnx2rtl("coverage", case.model_path, "--json").stdout
    assert "shifted" in listing
    assert "doubled" not in listing


def model_for_two_rates(*frames):
    """Each branch cuts the 48 samples into frames of its own length, and then convolves them."""
    g = Graph()
    x, rate = g.input(1, 48, name="x"), g.input(name="rate", dtype=np.int64)
    branches = {}
    for side, frame in zip(("then", "else"), frames, strict=True):
        body = Graph()
        cut = body.Reshape(x, g.constant([1, frame, -1]), name=f"{side}_frames")
        result = body.Conv(cut, g.weights(32, frame, 1), name=f"{side}_conv")
        branches[f"{side}_branch"] = body.graph(result)
    return g.model(g.If(g.Equal(rate, 16000), **branches))


@pytest.mark.parametrize(
    ("frames", "sound", "broken"), [((8, 7), 16000, 8000), ((7, 8), 8000, 16000)]
)
def test_a_branch_that_cannot_run_is_an_error_only_if_taken(tmp_path, frames, sound, broken):
    x = np.linspace(-1, 1, 48, dtype=np.float32)[None]
    case = Case(tmp_path, model_for_two_rates(*frames), {"x": x, "rate": np.array(sound)})
    report = case.compile()
    assert report["accelerated_macs"] == report["macs"] > 0
    assert_close(case.simulate(), ReferenceEvaluator(case.model).run(None, case.inputs), 60)
    other = Case(tmp_path, case.model, {"x": x, "rate": np.array(broken)})
    for verb, source in (("run", case.model_path), ("run", case.package), ("sim", case.package)):
        said = onnx2rtl(verb, source, *other.input_flags, "-o", tmp_path / "out", status=1).stderr
        assert "_frames' (Reshape) cannot run" in said


def test_an_if_with_no_sound_branch_is_refused(tmp_path):
    case = Case(tmp_path, model_for_two_rates(5, 7))
    said = onnx2rtl("compile", case.model_path, "-o", case.package, status=1).stderr
    assert "then_frames" in said and "else_frames" in said


@pytest.mark.parametrize("trips", [3, 40])
def test_loop_whose_carried_value_grows(tmp_path, trips):
    g = Graph()
    x = g.input(1, 3)
    body = Graph()
    body.input(name="trip", dtype=np.int64)
    go = body.input(name="go", dtype=np.bool_)
    rows = body.input("n", 3, name="rows")
    # Were the first shape taken to hold throughout, this would fold to 3.
    size = body.Size(rows, name="size")
    graph = body.graph(go, body.Concat(rows, x, axis=0, name="grown"), size)
    case = Case(tmp_path, g.model(*g.Loop(trips, None, x, body=graph, outputs=2)))
    expected = [case.inputs["x0"].repeat(trips + 1, 0), 3 * np.arange(1, trips + 1)]
    assert_identical(case.run_float(), expected)


@pytest.mark.parametrize("rows", [0, 3])
def test_shape_arithmetic_on_a_count_known_only_at_run_time(tmp_path, rows):
    g = Graph(11)
    x = g.input(5, 2, 4)
    chosen = g.Gather(x, g.Squeeze(g.NonZero(g.input(5, dtype=np.bool_)), axes=[0]))
    count = g.Unsqueeze(g.Gather(g.Shape(chosen), 0), axes=[0])
    flat = g.Reshape(chosen, g.Concat(count, [-1], axis=0))
    inputs = {"x0": np.arange(40, dtype=np.float32).reshape(5, 2, 4), "x1": np.arange(5) < rows}
    case = Case(tmp_path, g.model(g.Relu(flat)), inputs)
    assert_identical(case.run_float(), [inputs["x0"][:rows].reshape(rows, 8)])


def test_the_operator_page_is_current():
    listing = onnx2rtl("coverage", "--markdown").stdout
    assert listing == (ROOT / "docs/operators.md").read_text(), (
        "run: onnx2rtl coverage --markdown > docs/operators.md"
    )


def listed_attributes(cell, opset):
    for entry in filter(None, cell.split(", ")):
        first, last = re.search(r"from (\d+)", entry), re.search(r"to (\d+)", entry)
        if int(first[1] if first else 0) <= opset <= int(last[1] if last else opset):
            yield entry.split()[0]


def test_the_table_has_exactly_the_attributes_of_onnx():
    listing = onnx2rtl("coverage", "--markdown").stdout
    rows = re.findall(r"^\| (\w+) \| (\d+)-(\d+) \| (.*?) ?\|", listing, re.MULTILINE)
    assert len(rows) > 111
    for op, first, last, cell in rows:
        for opset in range(int(first), min(int(last), onnx.defs.onnx_opset_version()) + 1):
            if op.endswith("LayerNormalization") and not onnx.defs.has(op, opset):
                continue  # ONNX Runtime's optimizer writes these in the default domain
            known = set(onnx.defs.get_schema(op, opset).attributes)
            known -= {"value_string", "value_strings"}
            assert set(listed_attributes(cell, opset)) == known, f"{op} in opset {opset}"


@pytest.mark.parametrize(
    ("producer", "constant", "second", "follows"),
    [("pytorch", False, 3, None), ("", True, 3, "ONNX Runtime."), ("", False, 3 / 1.4, "ONNX.")],
)
def test_corners_aligned_to_a_fractional_length(tmp_path, producer, constant, second, follows):
    g = Graph(19)
    inputs = {g.input(1, 4): f32([0, 1, 2, 3])}
    scales = g.constant(f32(1, 0.6)) if constant else g.input(2)
    inputs |= {} if constant else {scales: f32(1, 0.6)}
    modes = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    model = g.model(g.Resize("x0", None, scales, **modes))
    model.producer_name = producer
    case = Case(tmp_path, model, inputs)
    assert_close(case.run_float(), [f32([0, second])], 100)
    messages = onnx2rtl("run", case.model_path, *case.input_flags, "-o", tmp_path / "out").stderr
    assert f"follows {follows}" in messages if follows else not messages


def test_sequences_of_known_length(tmp_path):
    g = Graph()
    x = g.input(2, 5)
    chunks, columns = g.SplitToSequence(x, 2, axis=1), g.SplitToSequence(x, axis=-1, keepdims=0)
    pair = g.SequenceInsert(g.SequenceConstruct(g.SequenceAt(columns, -2)), g.weights(2), 0)
    outputs = g.SequenceAt(g.Identity(chunks), 2), g.SequenceLength(chunks)
    case = Case(tmp_path, g.model(*outputs, g.ConcatFromSequence(pair, axis=1, new_axis=1)))
    assert_identical(case.run_float(), case.run_onnxruntime())


def test_a_short_loop_is_unrolled_and_may_carry_a_sequence(tmp_path):
    g = Graph()
    x = g.input(3, 2)
    body = Graph()
    row = body.Gather(x, body.input(name="trip", dtype=np.int64), name="row")
    go = body.input(name="go", dtype=np.bool_)
    body.inputs.append(onnx.helper.make_tensor_sequence_value_info("rows", 1, None))
    graph = body.graph(go, body.SequenceInsert("rows", row, 0, name="front"))
    rows = g.Loop(3, None, g.SequenceEmpty(), body=graph)
    case = Case(tmp_path, g.model(g.ConcatFromSequence(rows, axis=0)))
    assert_identical(case.run_float(), [case.inputs["x0"][::-1].ravel()])


def test_a_short_loop_that_stops_early_is_not_unrolled(tmp_path):
    g = Graph()
    x = g.input(1)
    body = Graph()
    body.input(name="trip", dtype=np.int64)
    body.input(name="go", dtype=np.bool_)
    doubled = body.Add(body.input(1, name="sum"), "sum", name="doubled")
    graph = body.graph(body.Less(doubled, 5.0, name="small"), doubled)
    case = Case(tmp_path, g.model(g.Loop(20, np.bool_(True), x, body=graph)), {"x0": f32(1)})
    assert_identical(case.run_float(), [f32(8)])
