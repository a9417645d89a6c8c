"""LSTM, GRU and RNN on the core."""

import numpy as np
import pytest

from builder import Graph
from harness import PIXELS, TINY, WIDE, Case, assert_close, assert_identical, onnx2rtl
from random_graphs.steps import GATES


def recurrent(g, op, x, width, size, *more, **attributes):
    """All the node's outputs. `more` are its inputs from sequence_lens on."""
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    rows = GATES[op] * size

    def matrix(columns):
        return g.random.normal(0, columns**-0.5, (directions, rows, columns)).astype(np.float32)

    bias = g.random.normal(0, 0.3, (directions, 2 * rows)).astype(np.float32)
    operands = (x, matrix(width), matrix(size), bias, *more)
    return g.node(op, *operands, outputs=3 if op == "LSTM" else 2, hidden_size=size, **attributes)


KINDS = {
    "lstm": ("LSTM", {}),
    "lstm both ways": ("LSTM", {"direction": "bidirectional"}),
    "lstm coupled, clipped": ("LSTM", {"input_forget": 1, "clip": 0.8, "direction": "reverse"}),
    "lstm of three functions": ("LSTM", {"activations": ["HardSigmoid", "Softsign", "Tanh"]}),
    "gru": ("GRU", {}),
    "gru reset last": ("GRU", {"linear_before_reset": 1, "direction": "bidirectional"}),
    "gru hard": ("GRU", {"linear_before_reset": 1, "activations": ["HardSigmoid", "Relu"]}),
    "rnn": ("RNN", {"direction": "reverse"}),
    "rnn relu": ("RNN", {"activations": ["Relu", "Tanh"], "direction": "bidirectional"}),
}


@pytest.mark.parametrize(
    ("steps", "batch", "size", "target"), [(6, 1, 11, WIDE), (1, 1, 21, PIXELS), (3, 2, 5, TINY)]
)
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_with_initial_and_final_states(tmp_path, kind, steps, batch, size, target):
    op, attributes = KINDS[kind]
    g = Graph()
    x = g.input(steps, batch, 7)
    shape = (2 if attributes.get("direction") == "bidirectional" else 1, batch, size)
    initial = [g.input(*shape) for _ in range(2 if op == "LSTM" else 1)]
    outputs = recurrent(g, op, x, 7, size, None, *initial, **attributes)
    Case(tmp_path, g.model(*outputs)).check(target=target)


@pytest.mark.parametrize("op", GATES)
def test_the_batch_may_come_first(tmp_path, op):
    """ONNX Runtime has no such layout."""
    g = Graph()
    x = g.input(3, 5, 7)
    initial = [g.input(3, 1, 9) for _ in range(2 if op == "LSTM" else 1)]
    case = Case(tmp_path, g.model(*recurrent(g, op, x, 7, 9, None, *initial, layout=1)))
    case.compile()
    assert not case.host_ops()
    assert_close(case.run_integer(), case.run_float(), 55)
    assert_identical(case.simulate(), case.run_integer())


@pytest.mark.parametrize(("precision", "floor_db"), [("int16", 55), ("int8", 20)])
def test_a_stack_is_one_segment(tmp_path, precision, floor_db):
    g = Graph()
    y = recurrent(g, "LSTM", g.input(9, 1, 6), 6, 8, direction="bidirectional")[0]
    y = g.Reshape(g.Transpose(y, perm=[0, 2, 1, 3]), [9, 1, 16])
    last = recurrent(g, "GRU", y, 16, 10, linear_before_reset=1)[1]
    case = Case(tmp_path, g.model(g.MatMul(last, g.weights(10, 4))))
    case.check("--precision", precision, floor_db=floor_db, target=WIDE)
    assert case.report()["accelerator_segments"] == 1
    assert "self-test passed" in onnx2rtl("sim", case.package, "--self-test").stdout
    evaluated = onnx2rtl("eval", case.package, "--model", case.model_path, *case.input_flags)
    assert "(gates)" in evaluated.stdout


def test_a_long_sequence_stores_and_loads_its_constants_once(tmp_path):
    steps, size = 300, 32
    g = Graph()
    case = Case(tmp_path, g.model(recurrent(g, "LSTM", g.input(steps, 1, size), size, size)[1]))
    case.check(target=WIDE)
    case.simulate()
    report, sim = case.report(), case.sim_report()
    assert len(report["layers"]) <= 10
    assert report["estimated_cycles"] == pytest.approx(sim["cycles"], rel=0.2)
    recurrence_bytes = 2 * 4 * size * size
    assert (case.package / "layers.bin").stat().st_size < 8 * recurrence_bytes
    assert sim["dram_read_bytes"] < 0.6 * steps * recurrence_bytes


@pytest.mark.parametrize(
    ("more", "attributes", "reason"),
    [
        ([np.int32([4, 2])], {}, "sequence_lens"),
        ([None, None, None, np.ones((1, 15), np.float32)], {}, "peepholes"),
        ([], {"activations": ["Sigmoid", "ThresholdedRelu", "Tanh"]}, "jumps"),
        ([np.int32([4, 4]), None, None, np.zeros((1, 15), np.float32)], {}, None),
    ],
)
def test_what_stays_on_the_host_says_why(tmp_path, more, attributes, reason):
    g = Graph()
    y = recurrent(g, "LSTM", g.input(4, 2, 3), 3, 5, *more, **attributes)[0]
    case = Case(tmp_path, g.model(y))
    (node,) = case.compile()["nodes"]
    assert (node["placement"] == "host") == (reason is not None)
    assert (reason or "") in node["reason"]
    assert_close(case.run_integer(), case.run_float(), 55)
