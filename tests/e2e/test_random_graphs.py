"""A quick slice of the random graphs, and checks that their judge can tell right from wrong."""

from collections import Counter

import numpy as np
import pytest

from builder import Graph
from harness import assert_close, onnx2rtl, random_inputs
from random_graphs.cores import draw_core
from random_graphs.draw import draw_graph
from random_graphs.hazards import MASK
from random_graphs.judge import PRECISIONS, Setup, explain, judge
from random_graphs.reference import Reference
from random_graphs.shrink import shrink
from random_graphs.steps import GATES, run_rounded
from test_recurrent import recurrent

SLICE = 100
INT16 = PRECISIONS["int16"][0]


@pytest.mark.parametrize("seed", range(SLICE))
def test_random_graph(tmp_path, seed):
    setup = Setup.draw(seed)
    if fault := judge(tmp_path, *draw_graph(seed), setup):
        pytest.fail(explain(tmp_path / "shrunk", seed, setup, fault), pytrace=False)


def test_random_cores_are_legal_at_both_precisions(tmp_path):
    for seed in range(50):
        (tmp_path / "core.yaml").write_text(draw_core(seed))
        for precision in "int16", "int8":
            onnx2rtl("targets", tmp_path / "core.yaml", "--precision", precision)


def test_a_seed_always_draws_the_same_graph():
    (first, first_inputs), (second, second_inputs) = draw_graph(7), draw_graph(7)
    assert first == second != draw_graph(8)[0]
    np.testing.assert_equal(first_inputs, second_inputs)


def test_the_slice_draws_every_family_of_operators():
    drawn = Counter(node.op_type for s in range(SLICE) for node in draw_graph(s)[0].graph.node)
    families = """Conv ConvTranspose Gemm MatMul MaxPool AveragePool ReduceSum Resize Upsample Split
        Slice Concat Pad Gather Reshape Transpose DepthToSpace SpaceToDepth Add Sub Mul Div Clip
        PRelu BatchNormalization Sigmoid Softmax LogSoftmax LpNormalization InstanceNormalization
        LSTM GRU RNN"""
    assert [op for op in families.split() if not drawn[op]] == []


def test_the_slice_draws_mixed_units_wide_ranges_and_masks():
    graphs = [draw_graph(seed) for seed in range(SLICE)]
    assert any(name.startswith(MASK) for _, inputs in graphs for name in inputs)
    assert any(abs(x).max() > 1e4 for _, inputs in graphs for x in inputs.values())
    assert sum(node.op_type == "Log" for model, _ in graphs for node in model.graph.node) > 1


def test_the_judge_notices_a_small_error_in_most_graphs():
    """An error of 1% of the output's range, in one element alone. Deep graphs may err that much."""
    noticed = []
    for seed in range(SLICE):
        model, inputs = draw_graph(seed)
        reference = Reference(model, inputs)
        outputs = [reference.values[value.name].copy() for value in model.graph.output]
        assert list(reference.faults(outputs, INT16)) == []
        outputs[0].flat[0] += np.abs(outputs[0]).max() / 100 if outputs[0].dtype.kind == "f" else 1
        # A recurrent layer is as deep as it is long.
        if not any(node.op_type in GATES for node in model.graph.node):
            noticed.append(any(reference.faults(outputs, INT16)))
    assert np.mean(noticed) > 0.9


def test_the_judge_allows_for_cancellation_and_no_more():
    g = Graph()
    model = g.model(g.Sub(g.input(500), g.input(500)))
    x = random_inputs(model)["x0"]
    near = x * np.float32(1.001)
    reference = Reference(model, {"x0": x, "x1": near})

    def difference_at(bits):
        step = 2 * np.abs(near).max() / 2 ** (bits - 1)
        return [(np.round(x / step) - np.round(near / step)) * step]

    assert not any(reference.faults(difference_at(16), INT16))
    assert any(reference.faults(difference_at(12), INT16))


@pytest.mark.parametrize("op", GATES)
@pytest.mark.parametrize("reset_last", [0, 1])
def test_the_judge_steps_through_a_sequence_as_onnx_runtime_does(op, reset_last):
    g = Graph()
    settings = {"direction": "bidirectional"} | (
        {"linear_before_reset": reset_last} if op == "GRU" else {}
    )
    outputs = recurrent(g, op, g.input(5, 2, 3), 3, 4, None, g.input(2, 2, 4), **settings)
    model = g.model(*outputs)
    values = Reference(model, random_inputs(model)).values
    stepped = run_rounded(g.nodes[-1], values, 24, g.random)
    assert_close(stepped, [values[name] for name in outputs], 100)


def test_a_failure_shrinks_to_the_node_at_fault():
    g = Graph()
    y = g.Tanh(g.Conv(g.Relu(g.input(1, 2, 5, 5)), g.weights(3, 2, 3, 3)))
    model = g.model(g.Add(y, g.Sigmoid(y)), g.Neg(y))

    def has_tanh(model, _inputs):
        return any(node.op_type == "Tanh" for node in model.graph.node)

    shrunk, inputs = shrink(model, random_inputs(model), has_tanh)
    assert [node.op_type for node in shrunk.graph.node] == ["Tanh"]
    assert [array.shape for array in inputs.values()] == [(1, 3, 3, 3)]
