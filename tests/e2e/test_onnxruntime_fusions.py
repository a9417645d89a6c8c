"""The operators that ONNX Runtime's optimizers write, alone and as the optimizers save them."""

from functools import partial
from itertools import product

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers import optimizer

from builder import Graph
from families import assert_family_matches, refusal_of, varying
from harness import Case, assert_close

LEVELS = onnxruntime.GraphOptimizationLevel


def fused(g, op):
    return partial(g.node, op, domain="com.microsoft")


def integers(g, values):
    return varying(g, np.asarray(values, np.int32))


def layers(g):
    x = g.input(2, 4, 6, 5)
    activations = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.3]}
    activations |= {"Clip": [-0.2, 0.6], "HardSigmoid": [0.4, 0.3]}
    for (name, parameters), bias, addend in product(activations.items(), (0, 1), (0, 1)):
        options = {"activation_params": parameters} if parameters else {}
        operands = [g.weights(6, 2, 3, 2), g.weights(6) if bias else None]
        operands += [g.input(2, 6, 4, 4)] * addend
        yield fused(g, "FusedConv")(x, *operands, group=2, activation=name, **options)
    activations = dict.fromkeys(("Relu", "Tanh", "Sigmoid", "Softplus", "Softsign"), ())
    activations |= dict.fromkeys(("LeakyRelu", "Elu", "ThresholdedRelu"), ("alpha",))
    activations |= {"HardSigmoid": ("alpha", "beta"), "Selu": ("alpha", "gamma")}
    for (name, keys), flip in product(activations.items(), (0, 1)):
        options = {f"activation_{key}": 0.3 + 0.2 * index for index, key in enumerate(keys)}
        options |= {"transA": flip, "transB": 1 - flip, "alpha": 0.7, "beta": 1.5}
        operands = g.input(4, 4), g.weights(4, 4), g.weights(4)
        yield fused(g, "FusedGemm")(*operands, activation=name, **options)
    a, b = g.input(3, 3, 3, 3), g.input(3, 3, 3, 3)
    for flags in product((0, 1), repeat=4):
        options = dict(zip(("transA", "transB", "transBatchA", "transBatchB"), flags, strict=True))
        yield fused(g, "FusedMatMul")(a, b, alpha=0.5, **options)
    yield fused(g, "FusedMatMul")(a, g.input(3), transB=1)
    yield fused(g, "TransposeMatMul")(a, g.weights(5, 3), transB=1)
    yield from (fused(g, op)(x) for op in ("Gelu", "FastGelu", "QuickGelu"))
    yield from (fused(g, op)(x, g.weights(5)) for op in ("BiasGelu", "FastGelu"))


def normalisations(g):
    x = g.input(2, 3, 8)
    for skip, extras in product(((2, 3, 8), (1, 3, 8), (3, 8)), range(3)):
        operands = [x, g.input(*skip), *(g.weights(8) for _ in range(1 + extras))]
        for op, most in (("SkipLayerNormalization", 5), ("SkipSimplifiedLayerNormalization", 4)):
            yield from fused(g, op)(*operands[:most], epsilon=0.1, outputs=4)[::3]
            g.nodes[-1].output[1:3] = ["", ""]
    yield g.SimplifiedLayerNormalization(x, g.weights(8))
    yield g.LayerNormalization(x, g.weights(3, 8), g.weights(3, 8), axis=1)
    words = integers(g, [[4, 0, 9], [1, 1, 7]])
    for segments, mask, places in product((0, 1), (0, 1), (None, [[2, 0, 4]], [[1] * 3, [3] * 3])):
        yield from fused(g, "EmbedLayerNormalization")(
            words,
            integers(g, [[0, 1, 1], [0, 0, 1]]) if segments else None,
            *(g.weights(10, 8), g.weights(5, 8), g.weights(2, 8) if segments else None),
            *(g.weights(8), g.weights(8)),
            integers(g, [[1, 1, 0], [1, 0, 0]]) if mask else None,
            integers(g, places) if places else None,
            outputs=3,
        )


def padding_masks(g, keys):
    raw = g.random.integers(0, 2, (2, 3, keys))
    raw[..., 0] = 1
    return [None, *(integers(g, mask) for mask in (raw, raw[:, 0], [keys, 2]))]


def self_attentions(g):
    x, attention = g.input(2, 3, 6), partial(fused(g, "Attention"), num_heads=2)
    for causal, past, bias in product((0, 1), (0, 2), (0, 1)):
        for mask in padding_masks(g, 3 + past):
            operands = [x, g.weights(6, 24), g.weights(24), mask]
            if past:
                state = g.input(2, 2, 2, past, 4)
                yield from attention(*operands, state, unidirectional=causal, outputs=2)
            else:
                operands += [None, g.input(1, 2, 3, 3)] * bias
                yield attention(*operands, unidirectional=causal)
    yield attention(x, g.weights(6, 20), g.weights(20), qkv_hidden_sizes=[4, 4, 12], scale=0.9)
    yield attention(x, g.input(6, 12), g.weights(12), integers(g, [3, 2, 1, 0]))
    mask = integers(g, [[0, 0, 0], [0, 1, 1]])
    yield attention(x, g.weights(6, 12), g.weights(12), mask, mask_filter_value=-2.0)


def multi_head_attentions(g):
    query, attention = g.input(2, 3, 8), partial(fused(g, "MultiHeadAttention"), num_heads=2)
    for causal, past, bias in product((0, 1), (0, 2), (0, 1)):
        for mask in padding_masks(g, 3 + past):
            operands = [query, g.input(2, 3, 8), g.input(2, 3, 8), g.weights(24) if bias else None]
            operands += [mask, g.input(2, 1, 3, 3 + past) if bias else None]
            operands += [g.input(2, 2, past, 4) for _ in range(2) if past]
            yield from attention(*operands, unidirectional=causal, outputs=3)
    yield attention(query, g.input(2, 5, 8), g.input(2, 5, 6), g.weights(22), scale=0.3)
    yield attention(query, g.input(2, 2, 5, 4), g.input(2, 2, 5, 4), g.weights(24))


def rotations(g):
    tables = g.weights(9, 2), g.weights(9, 2)
    for interleaved, places in product((0, 1), ([2], [[0, 5, 1], [8, 2, 2]])):
        rotate = partial(fused(g, "RotaryEmbedding"), interleaved=interleaved)
        operands = varying(g, places), *tables
        yield from (rotate(g.input(*shape), *operands) for shape in ((2, 3, 12), (2, 5, 3, 4)))
        yield rotate(g.input(2, 3, 12), *operands, num_heads=2, rotary_embedding_dim=4)


def grouped_attentions(g):
    # New positions, room in the past, total length, and each sample's last position.
    steps = [(3, 0, 3, [2, 2]), (1, 4, 5, [4, 2]), (1, 6, 4, [1, 3]), (3, 6, 3, [2, 2])]
    steps += [(2, 3, 5, [4])]
    for step, packed, rotary, window in product(steps, (0, 1), (0, 1), (-1, 2)):
        added, room, total, last = step
        batch = len(last)
        widths = (128, 0, 0) if packed else (64, 32, 32)
        operands = [g.input(batch, added, width) if width else None for width in widths]
        operands += [g.input(batch, 2, room, 16) if room else None for _ in range(2)]
        operands += [integers(g, last), np.int32(total)]
        operands += [g.weights(8, 8) for _ in range(2 * rotary)]
        options = {"do_rotary": rotary, "local_window_size": window, "softcap": 2.0 * packed}
        yield from fused(g, "GroupQueryAttention")(
            *operands, num_heads=4, kv_num_heads=2, rotary_interleaved=packed, outputs=3, **options
        )


@pytest.mark.parametrize(
    "family",
    [layers, normalisations, self_attentions, multi_head_attentions, rotations, grouped_attentions],
)
def test_matches_onnxruntime(tmp_path, family):
    g = Graph(14)
    assert_family_matches(tmp_path, g, family(g))


def quantized_forms(g):
    def codes(dtype, *shape):
        return g.random.integers(np.iinfo(dtype).min // 2, np.iinfo(dtype).max // 2, shape, dtype)

    x, state = varying(g, codes(np.uint8, 2, 3, 8)), g.input(2, 2, 2, 2, 4)
    for dtype, columns, past in product((np.int8, np.uint8), ((), (24,)), (0, 1)):
        scales = np.asarray(g.random.uniform(0.002, 0.004, columns), "f")
        operands = [x, codes(dtype, 8, 24), g.weights(24), np.float32(0.02), scales]
        operands += [integers(g, [3, 2]), np.uint8(60), codes(dtype, *columns), *[state] * past]
        results = fused(g, "QAttention")(*operands, num_heads=2, unidirectional=past, outputs=2)
        del g.nodes[-1].output[1 + past :]
        yield from results[: 1 + past]
    ids = [integers(g, rows) for rows in ([[4, 0, 2]], [[0, 1, 1]], [[1, 1, 0]])]
    tables = [codes(np.uint8, *shape) for shape in ((5, 8), (4, 8), (2, 8), (8,), (8,))]
    numbers = [*g.random.uniform(0.01, 0.02, 5).astype("f"), *codes(np.uint8, 5)]
    yield from fused(g, "QEmbedLayerNormalization")(*ids[:2], *tables, ids[2], *numbers, outputs=2)


def test_quantized_forms_match_onnxruntime(tmp_path):
    g = Graph()
    assert_family_matches(tmp_path, g, quantized_forms(g))


def test_packed_inputs_equal_separate_ones(tmp_path):
    """ONNX Runtime runs the packed forms only on GPUs."""
    g = Graph()
    packed, attention = g.input(2, 3, 2, 3, 4), partial(fused(g, "MultiHeadAttention"), num_heads=2)
    parts = [g.Reshape(g.Gather(packed, index, axis=3), [2, 3, 8]) for index in range(3)]
    forms = parts, [packed], [parts[0], g.Gather(packed, [1, 2], axis=3)]
    separate, *others = Case(tmp_path, g.model(*(attention(*form) for form in forms))).run_float()
    np.testing.assert_array_equal(others, [separate, separate])


def residual_network():
    g = Graph()
    x = g.Conv(g.input(1, 16, 6, 6), g.weights(16, 16, 3, 3), g.weights(16), pads=[1] * 4)
    statistics = [g.random.uniform(0.5, 1.5, 16).astype("f") for _ in range(4)]
    x = g.Clip(g.BatchNormalization(x, *statistics), 0.0, 6.0)
    y = g.LeakyRelu(g.Conv(x, g.weights(16, 1, 3, 3), group=16, pads=[1] * 4))
    y = g.Relu(g.Add(g.Conv(y, g.weights(16, 16, 1, 1), g.weights(16)), x))
    y = g.Flatten(g.GlobalAveragePool(g.Mul(y, g.Sigmoid(y))))
    return g.model(g.Tanh(g.Add(g.MatMul(y, g.weights(16, 10)), g.weights(10))))


def encoder():
    """One block of BERT, as PyTorch exports it before opset 17."""
    g = Graph(14)

    def linear(x, rows, columns):
        return g.Add(g.MatMul(x, g.weights(rows, columns)), g.weights(columns))

    def norm(x):
        centered = g.Sub(x, g.ReduceMean(x, axes=[-1]))
        deviation = g.Sqrt(g.Add(g.ReduceMean(g.Pow(centered, 2.0), axes=[-1]), 1e-5))
        return g.Add(g.Mul(g.Div(centered, deviation), g.weights(16)), g.weights(16))

    def heads(x, order):
        return g.Transpose(g.Reshape(linear(x, 16, 16), [1, 5, 2, 8]), perm=order)

    x = norm(g.input(1, 5, 16))
    mask = g.Unsqueeze(g.Unsqueeze(g.input(1, 5, dtype=np.int64), [1]), [2])
    mask = g.Mul(g.Sub(1.0, g.Cast(mask, to=onnx.TensorProto.FLOAT)), -10000.0)
    scores = g.Div(g.MatMul(heads(x, [0, 2, 1, 3]), heads(x, [0, 2, 3, 1])), 8**0.5)
    y = g.MatMul(g.Softmax(g.Add(scores, mask), axis=3), heads(x, [0, 2, 1, 3]))
    x = norm(g.Add(linear(g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]), [1, 5, 16]), 16, 16), x))
    y = linear(x, 16, 32)
    y = g.Mul(g.Mul(y, g.Add(g.Erf(g.Div(y, 2**0.5)), 1.0)), 0.5)
    return g.model(norm(g.Add(linear(y, 32, 16), x)))


def sentence():
    x = np.random.default_rng(0).normal(size=(1, 5, 16)).astype("f")
    return {"x0": x, "x1": np.array([[1, 1, 1, 0, 0]])}


def optimized(folder, model, level):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.optimized_model_filepath = str(folder / "optimized.onnx")
    options.log_severity_level = 4
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return onnx.load(folder / "optimized.onnx")


def operators(model):
    return {node.op_type for node in model.graph.node}


def test_an_optimized_network_stays_on_the_accelerator(tmp_path):
    model = optimized(tmp_path, residual_network(), LEVELS.ORT_ENABLE_EXTENDED)
    assert {"FusedConv", "FusedGemm", "QuickGelu"} <= operators(model)
    Case(tmp_path, model).check(simulate=False)


@pytest.mark.parametrize("tool", ["session", "transformers"])
def test_an_optimized_encoder(tmp_path, tool):
    if tool == "session":
        model = optimized(tmp_path, encoder(), LEVELS.ORT_ENABLE_ALL)
    else:
        model = optimizer.optimize_by_fusion(encoder(), "bert", num_heads=2, hidden_size=16).model
        assert "Attention" in operators(model)
    assert "SkipLayerNormalization" in operators(model)
    case = Case(tmp_path, model, sentence())
    case.check(simulate=False, floor_db=45, host_ops=operators(model) - {"MatMul"})


def test_an_encoder_that_was_optimized_and_then_quantized(tmp_path):
    fusions = optimizer.optimize_by_fusion(encoder(), "bert", num_heads=2, hidden_size=16)
    fusions.save_model_to_file(str(tmp_path / "fused.onnx"))
    options = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(tmp_path / "fused.onnx", tmp_path / "quantized.onnx", extra_options=options)
    case = Case(tmp_path, tmp_path / "quantized.onnx", sentence())
    assert "QAttention" in operators(case.model)
    assert_close(case.run_float(), case.run_onnxruntime(), 80)
    report = case.compile()
    assert report["accelerated_macs"] == report["macs"]
    assert_close(case.run_integer(), case.run_onnxruntime(), 30)  # whose activations have 8 bits


def test_a_layout_for_one_processor_is_refused_with_advice(tmp_path):
    g = Graph()
    y = g.Conv(g.input(1, 8, 4, 4), g.weights(8, 8, 1, 1), domain="com.microsoft.nchwc")
    message = refusal_of(tmp_path, g, y)
    assert "com.microsoft.nchwc.Conv" in message
    assert "ORT_ENABLE_EXTENDED" in message


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "words"),
    [
        ("FusedConv", [(1, 1, 3), (1, 1, 1)], {"activation": "Clip"}, "needs 2 activation_params"),
        ("FusedGemm", [(2, 2), (2, 2)], {"activation": "Elu"}, "'activation_alpha'"),
        ("FusedMatMul", [(2, 2), (2, 2)], {"transBatchA": 1}, "rank from 3"),
        ("BiasGelu", [(2, 3), (2,)], {}, "its bias must have the shape 3"),
        ("EmbedLayerNormalization", [(1, 3)], {}, "input number 3 is missing"),
        ("Attention", [(1, 3, 4), (4, 10)], {"num_heads": 1}, "10 columns do not divide"),
        ("MultiHeadAttention", [(1, 3, 4)], {"num_heads": 1}, "needs a key and a value"),
        (
            "GroupQueryAttention",
            [*[(1, 3, 4)] * 3, *[(1, 1, 2, 4)] * 2, (1,), ()],
            {"num_heads": 1, "kv_num_heads": 1},
            "--const",
        ),
    ],
)
def test_refusals(tmp_path, op, shapes, attributes, words):
    g = Graph()
    y = fused(g, op)(*(g.input(*shape) for shape in shapes), **attributes)
    assert words in refusal_of(tmp_path, g, y)


def test_padding_that_calibration_never_saw(tmp_path):
    g = Graph(23)
    x, mask = g.input(1, 5, 16), g.input(1, 5, dtype=np.int32)
    own = fused(g, "Attention")(x, g.weights(16, 48), g.weights(48), mask, num_heads=2)
    allowed = g.Expand(g.Cast(mask, to=onnx.TensorProto.BOOL), [5, 5])
    standard = g.Attention(x, x, x, allowed, q_num_heads=2, kv_num_heads=2)
    inputs = sentence() | {mask: np.array([[1, 1, 1, 0, 0]], np.int32)}
    calibration = inputs | {mask: np.ones((1, 5), np.int32)}
    case = Case(tmp_path, g.model(own, standard), inputs, calibration)
    case.compile()
    assert_close(case.run_integer(), case.run_onnxruntime(), 55)
