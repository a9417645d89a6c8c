"""Embedding tables, of which calibration sees only a few rows."""

import numpy as np
import pytest

from builder import Graph
from harness import Case

RARE_ROW = 19
HOST_OPS = {"Gather", "Add", "DequantizeLinear"}


def table(huge_channel=None):
    rows = np.random.default_rng(0).normal(size=(20, 32)).astype(np.float32)
    rows[RARE_ROW, 5] = -40
    if huge_channel is not None:
        rows[0, huge_channel] = 100
    return rows


def plain(g, ids):
    return g.Gather(table(), ids)


def scaled_with_positions(g, ids):
    return g.Add(g.Mul(g.Gather(table(), ids), -3.0), table()[:6])


def quantized(g, ids):
    integers = g.Gather(np.uint8(np.rint(4 * table()) + 200), ids)
    return g.Add(g.DequantizeLinear(integers, np.float32(0.25), np.uint8(200)), table()[:6])


def beside_a_huge_channel(g, ids):
    """The other channels get finer steps, and with them less room."""
    return g.Gather(table(huge_channel=9), ids)


@pytest.mark.parametrize("embed", [plain, scaled_with_positions, quantized, beside_a_huge_channel])
def test_a_row_that_no_sample_chose_is_not_clipped(tmp_path, embed):
    g = Graph()
    x = embed(g, g.input(1, 6, name="ids", dtype=np.int64))
    y = g.MatMul(g.LayerNormalization(x, np.ones(32, np.float32)), g.weights(32, 8))
    seen = np.arange(6)[None]
    case = Case(tmp_path, g.model(y), {"ids": np.where(seen == 3, RARE_ROW, seen)}, {"ids": seen})
    case.check(host_ops=HOST_OPS, floor_db=50, simulate=False)


def test_a_row_that_the_model_cannot_take_is_left_out(tmp_path):
    g = Graph()
    rows = np.abs(table()) + 1
    rows[RARE_ROW] = -1
    y = g.MatMul(
        g.Sqrt(g.Gather(rows, g.input(1, 6, name="ids", dtype=np.int64))), g.weights(32, 8)
    )
    case = Case(tmp_path, g.model(y), {"ids": np.arange(6)[None]})
    case.check(host_ops=HOST_OPS, simulate=False)
