"""The float reference against ONNX Runtime, on awkward combinations of attributes.

Each test is one model with many nodes side by side, so that it costs one run of the program.
"""

from itertools import product

import numpy as np
import pytest

from builder import Graph
from families import assert_family_matches

LARGEST = np.iinfo(np.int64).max
AUTO_PADS = ("SAME_UPPER", "SAME_LOWER", "VALID")
COORDINATES = ("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric")
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")


def draw(g, low, high, count):
    return g.random.integers(low, high + 1, count).tolist()


def convolutions(g):
    for rank, group, auto_pad in product((1, 2, 3), (1, 2, 4), ("NOTSET", "NOTSET", *AUTO_PADS)):
        x = g.input(2, 4, *draw(g, 7, 9, rank))
        window = {"strides": draw(g, 1, 2, rank), "auto_pad": auto_pad, "group": group}
        if auto_pad == "NOTSET":
            window |= {"pads": draw(g, 0, 4, 2 * rank), "dilations": draw(g, 1, 3, rank)}
        yield g.Conv(x, g.weights(8, 4 // group, *draw(g, 1, 3, rank)), g.weights(8), **window)
    # More windows than the kernel unfolds at once.
    x = g.input(1, 64, 47, 49)
    yield g.Conv(x, g.weights(3, 64, 3, 3), pads=[1, 1, 1, 1])
    yield g.ConvTranspose(x, g.weights(64, 60, 3, 3))


def transposed_convolutions(g):
    for rank, group in product((1, 2, 3), (1, 2)):
        x = g.input(2, 4, *[5] * rank)
        paddings = [{"auto_pad": mode} for mode in AUTO_PADS]
        paddings += [{"output_shape": [size] * rank} for size in (10, 11)]
        paddings += [{"pads": draw(g, 0, 3, 2 * rank), "output_padding": draw(g, 0, 1, rank)}] * 2
        for padding in paddings:
            weights = g.weights(4, 3, *draw(g, 3, 4, rank))
            window = {"strides": [2] * rank, "dilations": draw(g, 1, 2, rank), **padding}
            yield g.ConvTranspose(x, weights, g.weights(3 * group), group=group, **window)


def pools(g):
    for rank, ceil_mode, _ in product((1, 2, 3), (0, 1), range(6)):
        x = g.input(1, 2, *draw(g, 7, 10, rank))
        window = {"kernel_shape": draw(g, 3, 4, rank), "strides": draw(g, 1, 3, rank)}
        yield from (g.MaxPool(x, auto_pad=mode, **window) for mode in AUTO_PADS)
        yield from (g.AveragePool(x, auto_pad=mode, **window) for mode in AUTO_PADS)
        window |= {"pads": draw(g, 0, 2, 2 * rank), "dilations": draw(g, 1, 2, rank)}
        window |= {"ceil_mode": ceil_mode}
        for flag in (0, 1):
            yield from g.MaxPool(x, storage_order=flag, outputs=2, **window)
            yield g.AveragePool(x, count_include_pad=flag, **window)


def resize_targets(g):
    yield from ((None, [1.0, 1.0, *pair]) for pair in ((2.0, 3.0), (0.5, 0.34), (1.7, 0.8)))
    yield None, [1.0, 1.0, 1.05, 1.0]
    for size in ((1, 1), (20, 6), (4, 27), (10, 14), *(draw(g, 2, 40, 2) for _ in range(6))):
        yield None, None, [1, 2, *size]


def nearest_resizes(g):
    x = g.input(1, 2, 10, 9)
    for coordinates, rounding in product(COORDINATES, ROUNDINGS):
        options = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
        yield from (g.Resize(x, *target, **options) for target in resize_targets(g))
    # Positions that float32 puts just beside a tie.
    for rounding, (size, new_size) in product(ROUNDINGS, product((14, 18, 26), (7, 21, 23, 39))):
        yield g.Resize(g.input(1, size), None, None, [1, new_size], nearest_mode=rounding)


def filtered_resizes(g):
    x = g.input(1, 2, 10, 9)
    modes = [{"mode": "linear"}, {"mode": "cubic"}]
    modes += [{"mode": "cubic", "exclude_outside": 1, "cubic_coeff_a": -0.5}]
    for coordinates, mode in product(COORDINATES, modes):
        options = {"coordinate_transformation_mode": coordinates, **mode}
        yield from (g.Resize(x, *target, **options) for target in resize_targets(g))
    for mode in modes:
        yield g.Resize(x, None, None, [1, 2, 4, 5], antialias=1, **mode)


def old_resizes(g):
    x = g.input(1, 2, 10, 9)
    for mode, scales in product(("nearest", "linear"), ((2.0, 2.5), (0.6, 0.4), (1.3, 0.7))):
        yield g.Resize(x, [1.0, 1.0, *scales], mode=mode)


def slices_and_pads(g):
    x = g.input(4, 5, 6)
    ends = (-LARGEST, -7, -1, 0, 3, 7, LARGEST)
    for start, end, step in product((-9, -2, 0, 2, 9), ends, (-2, -1, 1, 3)):
        yield g.Slice(x, [start], [end], [1], [step])
    for mode, _ in product(("constant", "reflect", "edge"), range(8)):
        yield g.Pad(x, draw(g, 0, 3, 6), mode=mode)
    yield from (g.Pad(x, [0, -1, 2, 1, 2, -2], mode=mode) for mode in ("constant", "edge"))


def reductions(g):
    names = ("Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp")
    x = g.input(2, 3, 1, 300)
    whole = g.Cast(g.Mul(x, 3.0), to=6)
    for name, axes in product(names, ([0], [-1], [0, 3], [1, 2], [3, 1, 0])):
        yield g.node(f"Reduce{name}", x, axes=axes, keepdims=len(axes) % 2)
    yield from (g.node(f"Reduce{name}", whole, axes=[0, 1]) for name in names[:7])
    for name, last, axis in product(("ArgMax", "ArgMin"), (0, 1), (0, 1, -1)):
        yield g.node(name, whole, axis=axis, select_last_index=last)


def products(g):
    pairs = [((5,), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,)), ((2, 1, 3, 5), (4, 5, 2))]
    for a, b in [*pairs, ((2, 3, 5), (5, 4)), ((3, 0), (0, 2)), ((0, 5), (5, 2))]:
        yield g.MatMul(g.input(*a), g.input(*b))
    for flip_a, flip_b, bias in product((0, 1), (0, 1), ((4,), (3, 1), (3, 4), ())):
        a, b = g.input(*(3, 5)[:: 1 - 2 * flip_a]), g.input(*(5, 4)[:: 1 - 2 * flip_b])
        yield g.Gemm(a, b, g.input(*bias), transA=flip_a, transB=flip_b, alpha=0.5, beta=2.0)


def selections_with_ties(g):
    coarse = g.Round(g.Mul(g.input(2, 3, 400), 2.0))
    for k, largest in product((1, 5, 150, 400), (0, 1)):
        yield from g.TopK(coarse, [k], largest=largest, outputs=2)
    yield from g.TopK(coarse, [2], axis=1, outputs=2)
    boxes = g.Round(g.Mul(g.input(2, 400, 4), 3.0))
    for center, overlap, most in product((0, 1), (0.0, 0.25, 0.5), (7, LARGEST)):
        yield g.NonMaxSuppression(boxes, coarse, [most], [overlap], [1.0], center_point_box=center)
    yield g.NonMaxSuppression(boxes, coarse, [30])
    yield g.NonZero(coarse)


def roi_aligns(g):
    x = g.input(2, 3, 9, 11)
    corners = g.random.uniform(-6, 24, (30, 2))
    regions = np.hstack([corners, corners + g.random.uniform(0, 3, (30, 2)) ** 3]).astype("f")
    modes = [{}, {"coordinate_transformation_mode": "output_half_pixel"}][: 1 + (g.opset >= 16)]
    for mode, ratio, coordinates in product(("avg", "max"), (0, 2), modes):
        options = {"mode": mode, "sampling_ratio": ratio, "spatial_scale": 0.5, **coordinates}
        yield g.RoiAlign(x, regions, draw(g, 0, 1, 30), output_height=3, output_width=2, **options)


def recurrences(g):
    x = g.input(5, 3, 4)
    lengths = np.array([5, 2, 0], np.int32)
    kinds = [("LSTM", 4, {}), ("LSTM", 4, {"input_forget": 1}), ("LSTM", 4, {"clip": 0.4})]
    kinds += [("GRU", 3, {}), ("GRU", 3, {"linear_before_reset": 1}), ("RNN", 1, {})]
    for (op, gates, options), direction in product(kinds, ("forward", "reverse", "bidirectional")):
        ways = 2 if direction == "bidirectional" else 1
        operands = [g.weights(ways, gates * 6, 4), g.weights(ways, gates * 6, 6)]
        operands += [g.weights(ways, gates * 12), lengths, g.input(ways, 3, 6)]
        if op == "LSTM":
            operands += [g.input(ways, 3, 6), g.weights(ways, 18)]
        outputs = 3 if op == "LSTM" else 2
        yield from g.node(
            op, x, *operands, hidden_size=6, direction=direction, outputs=outputs, **options
        )


def empty_tensors(g):
    x = g.input(0, 3, 4)
    yield from (g.Reshape(x, shape) for shape in ([0, 12], [-1, 4], [2, -1, 2]))
    yield from (g.node(op, x, axes=[0]) for op in ("ReduceMax", "ReduceMin", "ReduceProd"))
    yield from (g.ReduceSum(x, [0]), g.Softmax(x), g.Transpose(x), g.NonZero(x), g.Flatten(x))
    yield g.Concat(x, g.input(2, 3, 4), axis=0)
    yield g.Gather(g.input(2, 3), np.zeros(0, np.int64))
    yield g.Conv(x, g.weights(2, 3, 3))


@pytest.mark.parametrize(
    ("family", "opset"),
    [
        (convolutions, 11),
        (transposed_convolutions, 11),
        (pools, 19),
        (nearest_resizes, 13),
        (filtered_resizes, 18),
        (old_resizes, 10),
        (slices_and_pads, 13),
        (reductions, 13),
        (products, 13),
        (selections_with_ties, 11),
        (roi_aligns, 10),
        (roi_aligns, 16),
        (recurrences, 14),
        (empty_tensors, 13),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_matches_onnxruntime(tmp_path, family, opset):
    g = Graph(opset)
    assert_family_matches(tmp_path, g, family(g))
