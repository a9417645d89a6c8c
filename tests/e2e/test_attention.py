"""The standard Attention and RotaryEmbedding operators."""

from itertools import product

import numpy as np
import pytest

from builder import Graph
from families import assert_family_matches, by_onnx_reference, by_onnxruntime, refusal_of, varying


def operands(g, flat, shared, queries=3, keys=5):
    """Four query heads of 6 elements, on `shared` key heads whose values have 2."""
    if not flat:
        shapes = (2, 4, queries, 6), (2, shared, keys, 6), (2, shared, keys, 2)
        return [g.input(*shape) for shape in shapes], {}
    shapes = (2, queries, 24), (2, keys, 6 * shared), (2, keys, 2 * shared)
    return [g.input(*shape) for shape in shapes], {"q_num_heads": 4, "kv_num_heads": shared}


def masks(g, keys):
    yield None
    for shape in ((3, keys), (2, 1, 3, keys), (2, 4, 3, keys)):
        allowed = g.random.random(shape) < 0.6
        allowed[..., 0] = True
        yield from (allowed, varying(g, allowed), g.input(*shape))


def heads_masks_and_pasts(g):
    for flat, shared, causal, past in product((0, 1), (4, 2, 1), (0, 1), (0, 2)):
        inputs, heads = operands(g, flat, shared)
        pasts = [g.input(2, shared, past, size) for size in (6, 2)] if past else []
        for mask in masks(g, 5 + past):
            results = g.Attention(*inputs, mask, *pasts, is_causal=causal, outputs=3, **heads)
            del g.nodes[-1].output[3 if past else 1 :]
            yield from results[: 3 if past else 1]


def stages(g):
    inputs, _ = operands(g, False, 2)
    inputs += [g.input(3, 7), g.input(2, 2, 2, 6), g.input(2, 2, 2, 2)]
    for mode, options in product(range(4), ({"scale": 0.7}, {"softcap": 0.9})):
        if mode or "scale" in options:  # the references differ on whether mode 0 is capped
            yield from g.Attention(*inputs, qk_matmul_output_mode=mode, outputs=4, **options)


def blind_rows_and_windows(g):
    inputs, _ = operands(g, False, 2)
    allowed = g.random.random((2, 1, 3, 5)) < 0.3
    allowed[0, 0, 1] = False
    bias = np.where(allowed, g.random.normal(size=allowed.shape), -np.inf).astype("f")
    for mask, causal in product((allowed, bias, allowed[..., :4], bias[..., :4]), (0, 1)):
        yield g.Attention(*inputs, mask, is_causal=causal)
        yield g.Attention(*inputs, varying(g, mask), is_causal=causal)
    for causal, left, right in product((0, 1), (-1, 0, 2), (-1, 1)):
        window = {"is_causal": causal, "left_window_size": left, "right_window_size": right}
        yield g.Attention(*inputs, **window)
        yield g.Attention(*inputs, None, None, None, varying(g, [2, 4]), **window)


def rotations(g):
    for flat, interleaved, turned in product((0, 1), (0, 1), (0, 4)):
        x = g.input(2, 5, 24) if flat else g.input(2, 3, 5, 8)
        options = {"interleaved": interleaved, "rotary_embedding_dim": turned}
        options |= {"num_heads": 3} if flat else {}
        pairs = (turned or 8) // 2
        positions = varying(g, g.random.integers(0, 9, (2, 5)))
        yield g.RotaryEmbedding(x, g.weights(9, pairs), g.weights(9, pairs), positions, **options)
        yield g.RotaryEmbedding(x, g.input(2, 5, pairs), g.weights(2, 5, pairs), **options)


@pytest.mark.parametrize(
    ("family", "opset", "reference"),
    [
        (heads_masks_and_pasts, 23, by_onnxruntime),
        (stages, 23, by_onnxruntime),
        (blind_rows_and_windows, 25, by_onnx_reference),
        (rotations, 23, by_onnxruntime),
    ],
    ids=lambda value: getattr(value, "__name__", None),
)
def test_matches_the_reference(tmp_path, family, opset, reference):
    g = Graph(opset)
    assert_family_matches(tmp_path, g, family(g), reference)


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "words"),
    [
        ("Attention", [(1, 3, 8)] * 3, {}, "lacks the attribute 'q_num_heads'"),
        ("Attention", [(1, 3, 8)] * 3, {"q_num_heads": 3, "kv_num_heads": 1}, "into 3 heads"),
        ("Attention", [(1, 3, 2, 4), *[(1, 2, 2, 4)] * 2], {}, "among 2 key heads"),
        ("Attention", [*[(1, 2, 3, 4)] * 3, (2, 1, 3, 3)], {}, "mask does not broadcast"),
        ("RotaryEmbedding", [(1, 2, 3, 8), *[(1, 3, 2)] * 2], {}, "half that wide"),
        ("RotaryEmbedding", [(1, 3, 8), *[(1, 3, 2)] * 2], {}, "into 0 heads"),
    ],
)
def test_refusals(tmp_path, op, shapes, attributes, words):
    g = Graph(23)
    y = g.node(op, *(g.input(*shape) for shape in shapes), **attributes)
    assert words in refusal_of(tmp_path, g, y)
