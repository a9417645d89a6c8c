"""Signals, warps, scans and other standard operators that are rewritten, or run on the host."""

from itertools import product

import numpy as np
import onnx
import pytest
from onnx import helper

from builder import Graph
from families import assert_family_matches, by_onnx_reference, by_onnxruntime, refusal_of, varying
from harness import ROOT, Case


def both_ways(g, *values):
    """Operands as constants, and as inputs."""
    return values, [None if value is None else varying(g, value) for value in values]


def grid_samples(g):
    modes = ("linear", "nearest", "cubic") if g.opset >= 20 else ("bilinear", "nearest", "bicubic")
    sizes = [(4, 5), (1, 3), (3, 2, 4)][: 3 if g.opset >= 20 else 2]
    for size, mode, padding in product(sizes, modes, ("zeros", "border", "reflection")):
        if len(size) == 3 and mode == "cubic":
            continue
        grid = g.random.uniform(-3, 3, (2, *[5] * len(size), len(size))).astype("f")
        grid[0] = np.round(grid[0] * 2) / 4  # ties and edges
        x = g.input(2, 3, *size)
        for align in (0, 1)[: min(size)]:
            yield g.GridSample(x, grid, mode=mode, padding_mode=padding, align_corners=align)


def affine_grids(g):
    for size, align in product(([2, 1, 3, 4], [2, 1, 2, 3, 5]), (0, 1)):
        theta = g.input(2, len(size) - 2, len(size) - 1)
        yield from (g.AffineGrid(theta, *way, align_corners=align) for way in both_ways(g, size))


def deformed_convolutions(g):
    for groups, offset_groups, masked in product((1, 2), (1, 2), (0, 1)):
        operands = [g.input(2, 4, 6, 7), g.weights(6, 4 // groups, 3, 2)]
        operands += [g.input(2, 12 * offset_groups, 3, 6), g.weights(6)]
        operands += [g.input(2, 6 * offset_groups, 3, 6)] * masked
        window = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 1]}
        yield g.DeformConv(*operands, group=groups, offset_group=offset_groups, **window)


def unpools_and_folds(g):
    for rank, pad in product((1, 2, 3), (0, 1)):
        shape = [2, 3, *[8] * rank]
        window = {"kernel_shape": [2] * rank, "strides": [2] * rank, "pads": [pad] * 2 * rank}
        pooled = g.MaxPool(g.input(*shape), outputs=2, **window)
        yield g.MaxUnpool(*pooled, **window)
        pooled = g.MaxPool(g.input(2, 3, *[9] * rank), outputs=2, **window)
        yield from (
            g.MaxUnpool(*pooled, *way, **window) for way in both_ways(g, [2, 3, *[9] * rank])
        )
    yield g.Col2Im(g.input(2, 12, 12), [5, 5], [2, 3])
    window = {"strides": [3, 2], "dilations": [2, 1], "pads": [1, 0, 2, 1]}
    yield g.Col2Im(g.input(1, 8, 9), [8, 6], [2, 2], **window)
    yield g.Col2Im(g.input(1, 10, 12), [3, 4, 5], [1, 1, 5])
    corners = g.random.uniform(-4, 16, (20, 2))
    regions = np.hstack([g.random.integers(0, 2, (20, 1)), corners, corners + corners[::-1]])
    x = g.input(2, 3, 9, 8)
    yield g.MaxRoiPool(x, regions.astype("f"), pooled_shape=[2, 3], spatial_scale=0.5)
    for shape, axes in (([1, 6, 4, 11], {}), ([6, 5], {"axes": [-1, 1]})):
        yield from (g.CenterCropPad(x, *way, **axes) for way in both_ways(g, shape))


def short_time_transforms(g):
    for parts, frame, windowed in product((1, 2), (16, 15), (0, 1)):
        x, window = g.input(2, 50, parts), g.random.random(frame).astype("f") if windowed else None
        for way, one_sided in product(both_ways(g, 7, window, frame), (0, 1)[: 3 - parts]):
            yield g.STFT(x, *way, onesided=one_sided)
    yield g.STFT(g.input(1, 40, 1), 3, g.weights(8))
    yield g.Mul(g.STFT(g.input(1, 1400, 1), 150, None, 1100), 0.02)


def fourier_transforms(g):
    def transform(x, length, axis, **options):
        if g.opset < 20:
            return [g.DFT(x, length, axis=axis, **options)]
        return [g.DFT(x, *way, **options) for way in both_ways(g, length, axis)]

    real, both = g.input(2, 8, 7, 1), g.input(2, 8, 7, 2)
    for axis, length in product((1, -2), (None, 1, 4, 5, 12)):
        for x, inverse in product((real, both), (0, 1)):
            yield from transform(x, length, axis, inverse=inverse)
        yield from transform(real, length, axis, onesided=1)
        yield from transform(both, length, axis, onesided=1, inverse=1)
    yield g.DFT(both)


def windows_and_mel_filters(g):
    for op, periodic in product(("HannWindow", "HammingWindow", "BlackmanWindow"), (0, 1)):
        yield from (g.node(op, *way, periodic=periodic) for way in both_ways(g, np.int32(9)))
    yield g.HannWindow(6, output_datatype=onnx.TensorProto.DOUBLE)
    for count, length, low in ((8, 16, 0), (40, 400, 20), (80, 512, 0), (5, 33, 300)):
        for way in both_ways(g, count, length, 16000, np.float32(low), np.float32(7600)):
            yield g.MelWeightMatrix(*way)


def selections(g):
    x = g.input(3, 4, 2)
    for condition in ([False, True, True], [False, False]):
        for way in both_ways(g, condition):
            yield from (g.Compress(x, *way), g.Compress(x, *way, axis=-2))
    yield from (g.EyeLike(g.input(3, 4), k=k) for k in (-1, 0, 2, 9))
    yield g.EyeLike(g.input(2, 2), dtype=onnx.TensorProto.INT64)
    yield g.ReverseSequence(x, varying(g, [3, 1, 2, 2]))
    yield g.ReverseSequence(x, [4, 1, 2], batch_axis=0, time_axis=1)
    repeats = g.random.integers(-3, 4, (4, 5))
    for values, order in product((repeats, repeats.astype("f"), [7], [2, 2]), (0, 1)):
        yield from g.Unique(varying(g, values), sorted=order, outputs=4)
    for axis, order in product((0, 1, -1), (0, 1)):
        slices = np.take(g.random.integers(0, 2, (3, 3, 3)), [2, 0, 2, 1, 0], axis)
        yield from g.Unique(varying(g, slices), axis=axis, sorted=order, outputs=4)
    yield from (g.Det(g.input(*shape)) for shape in ((1, 1), (4, 4), (2, 3, 3, 3)))
    for mode, starts in (("linear", None), ("linear", [2, 0, 1]), ("circular", [3, 6, 0])):
        starts = starts and varying(g, starts)
        yield g.TensorScatter(x, g.input(3, 2, 2), starts, mode=mode)


def body(g, inputs, nodes, outputs):
    def typed(names):
        return [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]

    made = [helper.make_node(op, operands, [result]) for op, operands, result in nodes]
    return helper.make_graph(made, f"body{len(g.nodes)}", typed(inputs), typed(outputs))


def scans(g):
    outer = g.input(2)
    nodes = [("Mul", ["a", "b"], "p"), ("Add", ["p", "state"], "q"), ("Tanh", ["q"], "next")]
    nodes += [("Mul", ["q", outer], "item")]
    for steps, flip, axis in product((1, 4, 40), (0, 1), (0, -1)):
        operands = g.input(3, 2), g.input(steps, 3, 2), g.weights(2, steps)
        options = {"scan_input_axes": [0, 1], "scan_input_directions": [flip, 0]}
        options |= {"scan_output_axes": [axis], "scan_output_directions": [1 - flip]}
        step = body(g, ["state", "a", "b"], nodes, ["next", "item"])
        yield from g.Scan(*operands, body=step, num_scan_inputs=2, outputs=2, **options)
    x = g.input(6, 2)
    kept = g.Compress(x, varying(g, [True, False, True, True]), axis=0)
    yield g.Scan(kept, body=body(g, ["a"], [("Neg", ["a"], "b")], ["b"]), num_scan_inputs=1)
    parts = g.SplitToSequence(x, [1, 2, 3])
    scale = body(g, ["a", "b"], [("Mul", ["a", "b"], "c")], ["c"])
    yield g.ConcatFromSequence(g.SequenceMap(g.SequenceErase(parts), outer, body=scale), axis=0)
    yield g.ConcatFromSequence(g.SequenceErase(g.SequenceMap(parts, parts, body=scale), -3), axis=0)


def newest_operators(g):
    x, y = g.input(2, 3, 5), g.input(2, 3, 5)
    yield from (g.Expm1(x), g.Log1p(g.Abs(x)), g.SwiGLU(x, y, alpha=0.5), g.GeGLU(x, y))
    yield from (g.GeGLU(x, y, approximate="tanh"), g.LogCumSumExp(x), g.LogCumSumExp(x, axis=-1))
    yield from (g.HammingWindow(7), g.HammingWindow(7, alpha=0.6, beta=0.3))
    for exclusive, reverse in product((0, 1), (0, 1)):
        yield g.CumProd(x, 2, exclusive=exclusive, reverse=reverse)
    for kernel, dilation, past in product((1, 4), (1, 2), (0, 1)):
        state = [g.input(2, 3, (kernel - 1) * dilation)] * past
        options = {"dilation": dilation, "activation": "silu" if past else "none", "outputs": 2}
        yield from g.CausalConvWithState(
            x, g.weights(3, 1, kernel), g.weights(3), *state, **options
        )
    choices = varying(g, [[2, 0], [1, 1], [0, 2]])
    yield g.GroupedMatMul(g.input(3, 4), g.weights(3, 4, 5), choices, g.weights(3, 5))
    yield g.GroupedMatMul(g.input(3, 4), g.input(3, 5, 4), choices, transB=1)


@pytest.mark.parametrize(
    ("family", "opset", "reference"),
    [
        (grid_samples, 16, by_onnxruntime),
        (grid_samples, 22, by_onnxruntime),
        (affine_grids, 20, by_onnxruntime),
        (deformed_convolutions, 22, by_onnxruntime),
        (unpools_and_folds, 18, by_onnxruntime),
        (short_time_transforms, 17, by_onnx_reference),
        (fourier_transforms, 17, by_onnx_reference),
        (fourier_transforms, 20, by_onnx_reference),
        (windows_and_mel_filters, 17, by_onnxruntime),
        (selections, 24, by_onnxruntime),
        (scans, 17, by_onnxruntime),
        (newest_operators, 29, by_onnx_reference),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_matches_the_reference(tmp_path, family, opset, reference):
    g = Graph(opset)
    assert_family_matches(tmp_path, g, family(g), reference)


def test_a_spectrogram_and_a_fold_run_on_the_accelerator(tmp_path):
    g = Graph(18)
    spectra = g.STFT(g.input(1, 200, 1), 12, g.HannWindow(32))
    power = g.ReduceSum(g.Mul(spectra, spectra), [3], keepdims=0)
    mel = g.MatMul(power, g.MelWeightMatrix(6, 32, 8000, 100.0, 3800.0))
    folded = g.Col2Im(g.input(1, 8, 9), [6, 6], [2, 2], strides=[2, 2])
    Case(tmp_path, g.model(mel, folded)).check(simulate=False)


def test_host_kernels_work_from_a_package(tmp_path):
    g = Graph(20)
    x = g.Conv(g.input(1, 2, 6, 6), g.weights(4, 2, 3, 3))
    grid = g.AffineGrid(g.input(1, 2, 3), [1, 4, 5, 2])
    warped = g.GridSample(x, grid, mode="cubic", padding_mode="reflection")
    deformed = g.DeformConv(x, g.weights(3, 4, 2, 2), g.input(1, 8, 3, 3))
    model = g.model(g.DFT(warped, inverse=1, onesided=1), deformed, g.Det(x))
    Case(tmp_path, model).check(host_ops={"AffineGrid", "GridSample", "DeformConv", "DFT", "Det"})


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda g: g.GridSample(g.input(1, 1, 3, 3), g.input(1, 2, 2, 3)), "the grid"),
        (lambda g: g.STFT(g.input(1, 8, 1), 0, None, 4), "frame_step must be positive"),
        (lambda g: g.STFT(g.input(1, 8, 1), 2, None, 9), "longer than its signal"),
        (lambda g: g.STFT(g.input(1, 8, 1), 2, g.weights(3), 4), "window must have the shape 4"),
        (lambda g: g.DFT(g.input(1, 8, 3)), "1 for real numbers or 2"),
        (lambda g: g.DFT(g.input(1, 8, 2), None, 2), "cannot be transformed"),
        (lambda g: g.Det(g.input(2, 3)), "must be square"),
        (lambda g: g.Col2Im(g.input(1, 4, 4), varying(g, [3, 3]), [2, 2]), "--const"),
        (lambda g: g.Col2Im(g.input(1, 4, 5), [3, 3], [2, 2]), "must have the shape"),
        (lambda g: g.MaxUnpool(g.input(1, 1, 2), [[[0, 9]]], kernel_shape=[2]), "out of range"),
        (lambda g: g.Unique(g.input(2, 300), axis=0), "at most 256 elements"),
        (lambda g: g.Bernoulli(g.input(2)), "it is random"),
    ],
)
def test_refusals(tmp_path, make, words):
    g = Graph(20)
    assert words in refusal_of(tmp_path, g, make(g))


def test_the_manual_accounts_for_every_operator_of_onnx():
    """Each is supported or refused with a reason, and never both."""
    sections = (ROOT / "docs/operators.md").read_text().split("\n## ")
    for domain, title in (("", "ONNX's default domain"), ("ai.onnx.ml", "scikit-learn")):
        (section,) = (section for section in sections if section.startswith(title))
        cells = [line.split("|")[1] for line in section.splitlines() if line.startswith("| ")]
        listed = [name.strip() for cell in cells for name in cell.split(",")]
        defined = {schema.name for schema in onnx.defs.get_all_schemas() if schema.domain == domain}
        assert defined - set(listed) == set()
        assert len(listed) == len(set(listed))
