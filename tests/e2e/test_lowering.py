"""Graphs whose lowering takes a path of its own, checked against ONNX Runtime and on the RTL."""

import pytest

from builder import Graph
from harness import Case, sqnr


def stem(g, channels=6):
    return g.Conv(g.input(1, 5, 6, 8), g.weights(channels, 5, 1, 1))


def mix(g, x, channels):
    return g.Conv(x, g.weights(4, channels, 1, 1))


def shuffled(g):
    grouped = g.Reshape(stem(g), [1, 2, 3, 6, 8])
    return g.Reshape(g.Transpose(grouped, perm=[0, 2, 1, 3, 4]), [1, 6, 6, 8])


def split_block(g):
    left, right = g.Split(stem(g), [3, 3], axis=1, outputs=2)
    return mix(g, g.Concat(left, right, mix(g, right, 3), axis=1), 10)


def sliced_and_rejoined(g):
    x = stem(g)
    return mix(g, g.Concat(g.Slice(x, [0], [2], [1]), g.Slice(x, [2], [6], [1]), axis=1), 6)


def gelu(g):
    x = stem(g)
    return g.Mul(g.Mul(x, 0.5), g.Add(g.Erf(g.Div(x, 2**0.5)), 1.0))


def residual(g):
    x = stem(g, 4)
    return g.Relu(g.Add(mix(g, x, 4), x))


def dense_block(g):
    first = stem(g)
    second = g.Concat(first, mix(g, first, 6), axis=1)
    return mix(g, g.Concat(second, mix(g, second, 10), axis=1), 14)


def half_of_a_wide_shuffle(g):
    """Its channels lie in two runs of ten."""
    halves = g.Reshape(g.Conv(g.input(1, 3, 6, 8), g.weights(40, 3, 1, 1)), [1, 2, 20, 6, 8])
    mixed = g.Reshape(g.Transpose(halves, perm=[0, 2, 1, 3, 4]), [1, 40, 6, 8])
    return mix(g, g.Slice(mixed, [20], [40], [1]), 20)


def padded(g, pads):
    return g.Pad(stem(g), pads)


def filtered_shuffle(g):
    y = g.Conv(shuffled(g), g.weights(6, 1, 3, 3), g.weights(6), pads=[1] * 4, group=6)
    return g.PRelu(g.Mul(y, g.weights(6, 1, 1)), g.weights(6, 1, 1))


def sum_after_a_filtered_shuffle(g):
    other = g.input(1, 6, 6, 8)
    return mix(g, g.Add(filtered_shuffle(g), other), 6)


def joined_and_cut_again(g):
    x = stem(g)
    whole = g.Concat(mix(g, x, 6), g.Relu(mix(g, x, 6)), axis=3)
    left, right = g.Split(whole, [8, 8], axis=3, outputs=2)
    return g.Sub(left, right), mix(g, g.Slice(whole, [8], [16], [3]), 4)


def padded_residual(g):
    x = stem(g, 3)
    return g.Add(mix(g, x, 3), g.Pad(x, [0, 0, 0, 0, 0, 1, 0, 0]))


def rectified_residual(g):
    x = stem(g, 4)
    return g.Add(g.Relu(mix(g, x, 4)), x)


def doubling(g, channels):
    y = g.ConvTranspose(stem(g), g.weights(6, channels, 2, 2), g.weights(channels), strides=[2, 2])
    return g.Conv(g.LeakyRelu(y), g.weights(2, channels, 3, 3))


# Each graph, and the layers that it should take.
GRAPHS = {
    "shuffle_moves_into_weights": (lambda g: mix(g, shuffled(g), 6), 2),
    "slice_across_a_shuffle": (lambda g: mix(g, g.Slice(shuffled(g), [1], [4], [1]), 3), 3),
    "half_of_a_shuffle": (lambda g: mix(g, g.Slice(shuffled(g), [2], [6], [1]), 4), 3),
    "long_runs_are_read_where_they_lie": (half_of_a_wide_shuffle, 2),
    "flatten_moves_into_weights": (lambda g: g.MatMul(g.Flatten(stem(g)), g.weights(288, 3)), 2),
    "split_and_concat_are_free": (split_block, 3),
    "slices_in_order_are_the_whole": (sliced_and_rejoined, 2),
    "nested_concats_are_free": (dense_block, 4),
    "gelu_is_one_table": (gelu, 1),
    "residual_is_fused": (residual, 2),
    "residual_follows_a_relu": (rectified_residual, 2),
    "layer_waits_for_its_residual": (padded_residual, 3),
    "shuffle_passes_through_a_depthwise_layer": (lambda g: mix(g, filtered_shuffle(g), 6), 3),
    "second_operand_fixes_the_order_of_channels": (sum_after_a_filtered_shuffle, 4),
    "concat_that_is_undone_is_skipped": (lambda g: g.Add(*joined_and_cut_again(g)), 4),
    "phases_of_a_row_are_one_layer": (lambda g: doubling(g, 3), 4),
    "phases_of_one_channel_are_one_layer": (lambda g: doubling(g, 1), 4),
    "relu6_over_six": (lambda g: g.Div(g.Clip(g.Add(stem(g), 3.0), 0.0, 6.0), 6.0), 1),
    "negated_after_a_slope": (lambda g: g.Sub(1.0, g.LeakyRelu(stem(g), alpha=0.2)), 2),
    "slopes_for_each_pixel": (lambda g: g.PRelu(stem(g), g.weights(6, 6, 8)), 4),
    "zero_pad_joins_the_window": (
        lambda g: g.Conv(padded(g, [0, 0, 1, 0, 0, 0, 2, 1]), g.weights(3, 6, 3, 3)),
        2,
    ),
    "channel_pad_only_fills": (lambda g: mix(g, padded(g, [0, 2, 0, 0, 0, 1, 0, 0]), 9), 4),
    "nearest_resize_is_one_copy": (lambda g: g.Resize(stem(g), None, [1.0, 1.0, 2.0, 3.0]), 2),
    "reversed_slice": (lambda g: g.Slice(stem(g), [-1], [-99], [3], [-2]), 2),
    "reshape_across_axes": (
        lambda g: g.Relu(g.Transpose(g.Reshape(stem(g), [4, 9, 8]), perm=[2, 0, 1])),
        3,
    ),
    "mean_of_everything": (lambda g: g.ReduceMean(g.Relu(stem(g)), keepdims=0), 3),
    "phases_that_no_tap_reaches": (
        lambda g: g.ConvTranspose(stem(g), g.weights(6, 3, 1, 2), g.weights(3), strides=[2, 2]),
        3,
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graph(tmp_path, name):
    build, layers = GRAPHS[name]
    g = Graph()
    case = Case(tmp_path, g.model(build(g)))
    case.check()
    assert len(case.report()["layers"]) == layers


def test_pixels_and_probabilities_keep_their_scales_through_a_reshape(tmp_path):
    g = Graph()
    x = g.input(1, 5, 6, 8)

    def head():
        raw = g.Sigmoid(g.Conv(x, g.weights(6, 5, 1, 1)))
        box, scores = g.Split(g.Transpose(raw, perm=[0, 2, 3, 1]), [4, 2], axis=3, outputs=2)
        return g.Reshape(g.Concat(g.Mul(box, 640.0), scores, axis=3), [1, 48, 6])

    case = Case(tmp_path, g.model(g.Concat(head(), head(), axis=1)))
    case.check()
    (actual,), (expected,) = case.run_integer(), case.run_onnxruntime()
    assert sqnr(actual[..., 4:], expected[..., 4:]) > 70
