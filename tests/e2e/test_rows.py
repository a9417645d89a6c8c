"""Softmax, masks, the normalizations and division, on the core's row unit."""

import re

import numpy as np
import pytest

from builder import Graph
from harness import PIXELS, TINY, WIDE, Case, assert_close, onnx2rtl, sqnr

LOWEST = np.finfo(np.float32).min


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def dense(g, x, inputs, outputs):
    return g.MatMul(x, g.constant(g.random.normal(0, inputs**-0.5, (inputs, outputs)).astype("f")))


def heads(g, x, order):
    return g.Transpose(g.Reshape(dense(g, x, 64, 64), [1, -1, 2, 32]), perm=order)


def attention(g, x, mask=lambda scores: scores, guard=lambda shares: shares):
    scores = g.MatMul(g.Mul(heads(g, x, [0, 2, 1, 3]), 0.8), g.Div(heads(g, x, [0, 2, 3, 1]), 2.0))
    return g.MatMul(guard(g.Softmax(mask(scores), axis=-1)), heads(g, x, [0, 2, 1, 3]))


def layers_of(case, target=WIDE):
    flags = ["--target", target, "-o", case.folder / "dumped", "--dump", "partition"]
    printed = onnx2rtl("compile", case.model_path, *case.calibration_flags, *flags).stdout
    return [line.strip() for line in printed.splitlines() if "': from b" in line]


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize(
    ("shape", "axis", "target"),
    [((3, 5, 7), 0, WIDE), ((3, 5, 7), 1, PIXELS), ((300, 2), 1, PIXELS), ((2, 1, 2500), 2, TINY)],
)
def test_softmax_on_any_axis_and_length(tmp_path, op, shape, axis, target):
    g = Graph()
    case = Case(tmp_path, g.model(g.node(op, g.Mul(g.input(*shape), 2.0), axis=axis)))
    if op == "Softmax" and shape[axis] > 1000:
        # Probabilities keep room to reach 1, so a long row's are small beside their step.
        case.check(target=target, floor_db=50)
        assert abs(case.run_integer()[0] - case.run_onnxruntime()[0]).max() < 2**-14
    else:
        case.check(target=target)


def test_flat_samples_do_not_limit_how_sharp_a_row_may_be(tmp_path):
    g = Graph()
    y = g.MatMul(g.Softmax(g.input(6, 40, name="x")), g.input(40, 8, name="v"))
    flat = np.repeat(np.float32([[-9], [9]] * 3), 40, axis=1) + noise(6, 40) / 100
    calibration = {"x": flat, "v": noise(40, 8) + 4}
    inputs = {"x": 4 * noise(6, 40, seed=1), "v": noise(40, 8, seed=2)}
    Case(tmp_path, g.model(y), inputs=inputs, calibration=calibration).check(target=WIDE)


def test_probabilities_have_room_for_more_certainty_than_the_samples_had(tmp_path):
    g = Graph()
    flat = np.repeat(np.float32([[-9], [9]]), 10, axis=1)
    inputs = {"x": 4 * noise(2, 10)}
    Case(tmp_path, g.model(g.Softmax(g.input(2, 10, name="x"))), inputs, {"x": flat}).check()


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
def test_softmax_of_one_element(tmp_path, op):
    g = Graph()
    x = g.input(5, 1)
    Case(tmp_path, g.model(g.Add(g.node(op, x), x))).check()


def causal(value):
    return np.triu(np.full((12, 12), value, np.float32), 1)


def added(g, keep, factor):
    return g.Mul(g.Sub(1.0, g.Cast(keep, to=1)), np.float32(factor))


MASKS = {
    "minus infinity": lambda g, s, keep: g.Add(s, causal(-np.inf)),
    "lowest float": lambda g, s, keep: g.Add(s, added(g, keep, LOWEST)),
    "subtracted": lambda g, s, keep: g.Sub(s, added(g, keep, 1e4)),
    "selected": lambda g, s, keep: g.Where(keep, s, np.float32(-np.inf)),
    "filled": lambda g, s, keep: g.Where(g.Not(keep), -1e4, s),
    "both, then scaled": lambda g, s, keep: g.Div(
        g.Add(g.Where(causal(1) == 0, s, LOWEST), added(g, keep, -1e4)), 2.0
    ),
    "bounded and reshaped": lambda g, s, keep: g.Reshape(
        g.Max(g.Add(s, added(g, keep, LOWEST)), LOWEST), [2, 12, 12]
    ),
    "before a bias": lambda g, s, keep: g.Add(g.Add(s, added(g, keep, -1e9)), noise(2, 12, 12)),
    "with a bias in it": lambda g, s, keep: g.Add(s, g.Add(added(g, keep, -1e9), noise(2, 12, 12))),
}
MASK_OPS = {"Cast", "Sub", "Mul", "Not", "Add"}


def masked_case(folder, g, y, kept):
    inputs = {"x": noise(1, 12, 64), "keep": (np.arange(12) < kept).reshape(1, 1, 1, 12)}
    unmasked = inputs | {"keep": np.ones((1, 1, 1, 12), bool)}
    return Case(folder, g.model(y), inputs=inputs, calibration=unmasked)


def attention_inputs(g):
    return g.input(1, 12, 64, name="x"), g.input(1, 1, 1, 12, name="keep", dtype=bool)


@pytest.mark.parametrize("form", MASKS)
def test_a_mask_that_calibration_never_used(tmp_path, form):
    g = Graph()
    x, keep = attention_inputs(g)
    case = masked_case(tmp_path, g, attention(g, x, lambda s: MASKS[form](g, s, keep)), kept=7)
    case.check(target=PIXELS, host_ops=MASK_OPS)
    assert len(case.report()["segments"]) == 1


@pytest.mark.parametrize("factor", [LOWEST, -1e3])
def test_a_row_that_is_wholly_masked_is_as_in_floats(tmp_path, factor):
    g = Graph()
    x, keep = attention_inputs(g)
    y = attention(g, x, lambda s: g.Add(s, added(g, keep, factor)))
    masked_case(tmp_path, g, y, kept=0).check(target=WIDE, host_ops=MASK_OPS)


def test_rows_that_a_model_zeroes_in_place_of_nan(tmp_path):
    g = Graph()
    x, keep = attention_inputs(g)
    mask = g.Where(g.Transpose(keep, perm=[0, 1, 3, 2]), causal(-np.inf), np.float32(-np.inf))
    y = attention(g, x, lambda s: g.Add(s, mask), lambda p: g.Where(g.IsNaN(p), 0.0, p))
    case = masked_case(tmp_path, g, y, kept=7)
    case.check(target=WIDE, host_ops={"Transpose", "Where"})
    assert len(case.report()["segments"]) == 1


def test_a_mask_drops_a_score_however_large(tmp_path):
    g = Graph()
    y = g.Softmax(g.Add(g.input(12, 12, name="x"), causal(-np.inf)))
    case = Case(tmp_path, g.model(y), inputs={"x": noise(12, 12) + causal(200)})
    case.check(target=TINY, floor_db=45)
    assert not np.triu(case.run_integer()[0], 1).any()


def centred(g, x, axes):
    return g.Sub(x, g.ReduceMean(x, axes=axes))


def written_layer_norm(g, x, axes):
    d = centred(g, x, axes)
    return g.Div(d, g.Sqrt(g.Add(g.ReduceMean(g.Pow(d, 2.0), axes=axes), 1e-5)))


def keras_layer_norm(g, x):
    d = centred(g, x, [3])
    root = g.Reciprocal(g.Sqrt(g.Add(g.ReduceMean(g.Mul(d, d), axes=[3]), 1e-3)))
    gain = g.Mul(root, noise(10))
    return g.Add(g.Mul(x, gain), g.Sub(noise(10, seed=1), g.Mul(g.ReduceMean(x, axes=[3]), gain)))


def written_softmax(g, x):
    powers = g.Exp(g.Sub(x, g.ReduceMax(x, axes=[1])))
    return g.Div(powers, g.ReduceSum(powers, [1]))


FORMS = {
    "LayerNormalization": lambda g, x: g.LayerNormalization(x, noise(10), noise(10, seed=1)),
    "over two axes": lambda g, x: g.LayerNormalization(x, noise(5, 10), axis=2),
    "its inverse deviation": lambda g, x: g.LayerNormalization(x, noise(10), outputs=3)[2],
    "InstanceNormalization": lambda g, x: g.InstanceNormalization(x, noise(6), noise(6, seed=1)),
    "LpNormalization": lambda g, x: g.LpNormalization(x, axis=1),
    "written out": lambda g, x: written_layer_norm(g, x, [3]),
    "across channels": lambda g, x: written_layer_norm(g, x, [1]),
    "far from zero": lambda g, x: written_layer_norm(g, g.Add(x, 10.0), [1, 3]),
    "as Keras writes it": keras_layer_norm,
    "RMS by a power": lambda g, x: g.Mul(
        g.Pow(g.Add(g.ReduceMean(g.Mul(x, x), axes=[-1]), 1e-6), -0.5), x
    ),
    "L2 as PyTorch writes it": lambda g, x: g.Div(
        x, g.Expand(g.Clip(g.ReduceL2(x, axes=[2]), 1e-12), [2, 6, 5, 10])
    ),
    "Softmax written out": written_softmax,
    "Log of Softmax": lambda g, x: g.Log(g.Softmax(x, axis=2)),
    "division by rows": lambda g, x: g.Div(x, g.Add(g.Abs(g.input(2, 6, 5, 1)), 0.2)),
    "division by elements": lambda g, x: g.Div(x, g.Sub(-0.2, g.Abs(g.input(2, 6, 5, 10)))),
}


@pytest.mark.parametrize("form", FORMS)
def test_normalization(tmp_path, form):
    g = Graph()
    Case(tmp_path, g.model(FORMS[form](g, g.input(2, 6, 5, 10)))).check(target=PIXELS)


def test_group_normalization_of_more_than_the_buffer_holds(tmp_path):
    g = Graph(opset=21)
    x = g.Conv(g.input(1, 2, 24, 24), g.weights(6, 2, 1, 1))
    y = g.GroupNormalization(x, noise(6), noise(6, seed=1), num_groups=2)
    Case(tmp_path, g.model(y)).check(target=TINY)


def test_rows_of_zeros_and_rows_of_very_different_sizes(tmp_path):
    g = Graph()
    x = noise(4, 48) * np.float32([[0], [0.02], [1], [3]])
    case = Case(tmp_path, g.model(g.LpNormalization(g.input(4, 48, name="x"))), inputs={"x": x})
    case.check(target=WIDE, floor_db=45)
    assert not case.run_integer()[0][0].any()


def test_a_few_huge_channels_leave_the_others_their_digits(tmp_path):
    g = Graph()
    x = g.input(24, 64, name="x")
    spike = np.zeros((64, 64), np.float32)
    spike[0, 5] = 3000
    stream = g.Add(dense(g, x, 64, 64), g.MatMul(g.Relu(g.Sub(x, 4.0)), spike))
    for _ in range(2):
        stream = g.Add(stream, dense(g, g.LayerNormalization(stream, np.ones(64, "f")), 64, 64))
    samples = noise(24, 64)
    samples[0, 0] = 5
    y = g.LayerNormalization(stream, np.ones(64, "f"))
    case = Case(tmp_path, g.model(y), inputs={"x": samples})
    case.check("--min-sqnr", -200, target=WIDE, floor_db=36)  # one scale for all gives 23


def test_attention_takes_no_pass_to_transpose_or_to_divide(tmp_path):
    g = Graph()
    x = g.LayerNormalization(g.input(1, 12, 64), noise(64), noise(64, seed=1))
    case = Case(tmp_path, g.model(attention(g, x)))
    case.check(target=WIDE)
    kinds = [line.split()[0] for line in layers_of(case)]
    assert sorted(kinds) == ["conv"] * 3 + ["matmul"] * 2 + ["sum"] * 2


def test_quantized_weights_beside_a_written_out_norm(tmp_path):
    g = Graph()
    weights = g.DequantizeLinear(np.int8(30 * noise(16, 8)), np.float32(0.01))
    y = g.MatMul(written_layer_norm(g, g.input(4, 16), [1]), weights)
    Case(tmp_path, g.model(y)).check(simulate=False)


def test_a_deep_product_goes_in_parts_whose_weights_fit_on_chip(tmp_path):
    g = Graph()
    x = g.LayerNormalization(g.input(96, 1000), noise(1000))
    y = g.Add(g.Mul(g.Add(dense(g, x, 1000, 64), noise(64)), noise(64, seed=1)), g.input(96, 64))
    case = Case(tmp_path, g.model(g.Tanh(y)))
    case.check(target=WIDE, floor_db=50)
    assert sum(line.startswith("conv") for line in layers_of(case)) > 1
    assert case.report()["macs"] == case.report()["accelerated_macs"] == 96 * 1000 * 64


@pytest.mark.parametrize("target", [WIDE, PIXELS])
def test_a_product_of_few_terms_gives_the_exponentials_itself(tmp_path, target):
    g = Graph()
    x, keep = attention_inputs(g)
    scores = g.MatMul(dense(g, x, 64, 8), g.Transpose(dense(g, x, 64, 8), perm=[0, 2, 1]))
    mask = g.Reshape(added(g, keep, LOWEST), [1, 1, 12])
    y = g.MatMul(g.Softmax(g.Add(g.Mul(scores, 0.7), mask)), x)
    case = masked_case(tmp_path, g, y, kept=7)
    case.check(target=target, host_ops=MASK_OPS | {"Reshape"})
    assert any(re.match("matmul .* less maximum", line) for line in layers_of(case, target))


def test_the_host_adds_the_embeddings_that_it_looks_up(tmp_path):
    g = Graph()
    ids = g.input(1, 12, name="ids", dtype=np.int64)
    x = g.Add(
        g.Add(g.Gather(noise(20, 64), ids), g.Gather(noise(20, 64, seed=1), ids)), noise(12, 64)
    )
    y = g.Add(attention(g, g.LayerNormalization(x, noise(64))), 1.0, name="later")
    case = Case(tmp_path, g.model(y), {"ids": np.arange(12)[None]})
    case.check(host_ops={"Gather", "Add"}, simulate=False)
    on_host = [node["op"] for node in case.report()["nodes"] if node["placement"] == "host"]
    assert sorted(on_host) == ["Add", "Add", "Gather", "Gather"]


def used_target(folder):
    path = folder / "used.yaml"
    path.write_text(TINY.read_text().replace("units: all", "units: used"))
    return path


def classifier(g):
    return g.model(g.Softmax(dense(g, g.input(1, 64), 64, 10)))


def test_a_core_gains_the_unit_only_where_it_is_worth_its_area(tmp_path):
    g = Graph()
    last = Case(tmp_path / "last", classifier(g))
    assert "rows" not in last.compile(target=used_target(tmp_path))["core"]["units"]
    assert last.host_ops() == {"Softmax"}
    g = Graph()
    inner = Case(tmp_path / "inner", g.model(attention(g, g.input(1, 12, 64))))
    assert {"rows", "transpose"} <= set(
        inner.compile(target=used_target(tmp_path))["core"]["units"]
    )
    assert not inner.host_ops()


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_a_built_core_without_the_unit_leaves_its_work_to_the_host(tmp_path, precision):
    g = Graph()
    y = g.Relu(g.Add(g.MaxPool(g.input(1, 4, 4, 4), kernel_shape=[1, 2]), g.input(1, 4, 4, 3)))
    first = Case(tmp_path / "first", g.model(y))
    first.compile("--precision", precision, target=used_target(tmp_path))
    g = Graph()
    case = Case(tmp_path / "second", g.model(attention(g, g.input(1, 12, 64))))
    flags = ["--core", first.package, "-o", case.package]
    onnx2rtl("compile", case.model_path, *case.calibration_flags, *flags)
    assert case.host_ops() == {"Softmax"}
    assert_close(case.run_integer(), case.run_onnxruntime(), 55 if precision == "int16" else 20)


def test_an_int8_core_of_one_width_gives_way_to_int16_only_for_rows_between_products(tmp_path):
    g = Graph()
    inner = Case(tmp_path / "inner", g.model(attention(g, g.input(1, 12, 64))))
    report = inner.compile("--precision", "int8", target=WIDE)
    assert report["precision"] == "int16"
    assert {layer["weight_bits"] for layer in report["layers"] if layer.get("weight_bits")} == {8}
    assert not inner.host_ops()
    assert sqnr(inner.run_integer()[0], inner.run_onnxruntime()[0]) > 30
    last = Case(tmp_path / "last", classifier(Graph()))
    assert last.compile("--precision", "int8", target=WIDE)["precision"] == "int8"
    assert last.host_ops() == {"Softmax"}
    g = Graph()
    bins = g.Softmax(dense(g, g.input(20, 256), 256, 16))
    decoded = Case(tmp_path / "decoded", g.model(dense(g, bins, 16, 1)))
    assert decoded.compile("--precision", "int8", target=WIDE)["precision"] == "int8"


@pytest.mark.parametrize("pinned", ["Softmax", "Where", "Pow"])
def test_a_node_pinned_to_the_host_takes_what_cannot_do_without_it(tmp_path, pinned):
    g = Graph()
    x, keep = attention_inputs(g)
    y = attention(g, written_layer_norm(g, x, [2]), lambda s: MASKS["selected"](g, s, keep))
    case = masked_case(tmp_path, g, y, kept=7)
    case.compile("--host", next(n.name for n in g.nodes if n.op_type == pinned), target=WIDE)
    assert pinned in case.host_ops()
    assert_close(case.run_integer(), case.run_onnxruntime(), 55)


def residual_stream(g, blocks, watch=lambda x: []):
    """Its rows have means far from zero. `watch` gives further outputs from the first sum."""
    x, outputs = g.Add(g.input(6, 16), 3.0), []
    for block in range(blocks):
        branch = g.Add(dense(g, g.LayerNormalization(x, noise(16)), 16, 16), 2 + noise(16))
        x = g.Add(g.Mul(branch, noise(16, seed=block)), x)
        outputs += watch(x) if block == 0 else []
    return g.model(g.LayerNormalization(x, noise(16)), *outputs)


def sweeps_for_the_mean(case):
    return sum("less mean" in line for line in layers_of(case))


def test_a_long_residual_stream_loses_its_mean_once(tmp_path):
    case = Case(tmp_path, residual_stream(Graph(), 8))
    case.check(target=WIDE)
    assert sweeps_for_the_mean(case) == 2  # the first normalization's, and the stream's own


def test_a_sum_whose_mean_shows_keeps_it(tmp_path):
    g = Graph()
    case = Case(tmp_path, residual_stream(g, 8, lambda x: [x, g.Tanh(g.Mul(x, 0.1))]))
    case.check(target=WIDE)
    assert sweeps_for_the_mean(case) == 3


def test_a_short_residual_stream_is_not_worth_a_layer(tmp_path):
    case = Case(tmp_path, residual_stream(Graph(), 3))
    case.check(target=WIDE, simulate=False)
    assert sweeps_for_the_mean(case) == 4
