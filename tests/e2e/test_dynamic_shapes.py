"""Shapes that depend on the data, through the emitted driver and the RTL."""

import numpy as np
import pytest

from builder import Graph
from detector import detector, scene
from harness import WIDE, Case, assert_close, assert_identical, onnx2rtl

CHUNK_ROWS = 128


def placements(case):
    return {node["name"]: node["placement"] for node in case.report()["nodes"]}


@pytest.mark.parametrize("objects", [0, 1, CHUNK_ROWS, CHUNK_ROWS + 1, 300])
def test_the_head_runs_once_for_each_chunk(tmp_path, objects):
    case = Case(tmp_path, detector(), scene(objects), scene(200, seed=1))
    case.compile(target=WIDE)
    for name in ("backbone", "proposer", "head", "classifier"):
        assert placements(case)[name] == "accelerator"
    found = case.simulate("--stall-seed", objects)
    assert [output.shape for output in found] == [(objects, 4), (objects,), (objects,)]
    assert_identical(found, case.run_integer())
    expected = case.run_onnxruntime()
    assert_identical(found[1:2], expected[1:2])
    assert_close(found, expected, floor_db=60)
    starts = [segment["starts"] for segment in case.sim_report()["segments"]]
    assert starts == [1, -(-objects // CHUNK_ROWS)]


def test_a_head_that_calibration_never_reaches_stays_in_float(tmp_path):
    case = Case(tmp_path, detector(), scene(20), scene(0, seed=1))
    (warning,) = case.compile(target=WIDE)["warnings"]
    assert "empty" in warning and "host" in warning
    assert (placements(case)["backbone"], placements(case)["head"]) == ("accelerator", "host")
    assert_close(case.simulate(), case.run_onnxruntime(), floor_db=60)


def test_sim_says_when_the_header_s_host_memory_is_too_little(tmp_path):
    g = Graph()
    x = g.Relu(g.Conv(g.input(1, 2, 20, 20), np.ones((2, 2, 1, 1), np.float32)))
    places = g.Cast(g.NonZero(x), to=1)
    model = g.model(g.MatMul(g.Transpose(places), places))
    few = np.zeros((1, 2, 20, 20), np.float32)
    few[0, 0, 1, 1] = 2
    case = Case(tmp_path, model, {"x0": np.ones_like(few)}, {"x0": few})
    case.compile()
    done = onnx2rtl("sim", case.package, *case.input_flags, "-o", tmp_path / "out")
    assert "need more host memory" in done.stderr
    assert_identical([np.load(tmp_path / "out/output_0.npy")], case.run_onnxruntime())


@pytest.mark.parametrize(("op", "gates"), [("LSTM", 4), ("GRU", 3)])
def test_a_recurrence_between_two_segments(tmp_path, op, gates):
    g = Graph()
    steps = g.MatMul(g.input(9, 1, 80), g.weights(80, 64), name="before")
    weights = (g.weights(2, gates * 32, 64), g.weights(2, gates * 32, 32))
    states = g.node(op, steps, *weights, hidden_size=32, direction="bidirectional")
    pinned = ("--host", g.nodes[-1].name)
    case = Case(tmp_path, g.model(g.MatMul(g.Reshape(states, [9, 64]), g.weights(64, 80))))
    case.check(*pinned, host_ops={op, "Reshape"}, target=WIDE)
    assert len(case.sim_report()["segments"]) == 2


def test_the_totals_count_the_rows_that_calibration_saw(tmp_path):
    case = Case(tmp_path, detector(), scene(300))
    report = case.compile(target=WIDE)
    backbone, each_row = 24 * 24 * (6 * 27 + 4 * 6), 96 * 96 + 5 * 96
    assert report["macs"] == report["accelerated_macs"] == backbone + 300 * each_row
    assert sum(layer["macs"] for layer in report["layers"]) == report["macs"]
    case.simulate()
    assert report["estimated_cycles"] == case.sim_report()["estimated_cycles"]
    assert f"adds {each_row:,} MACs for each row" in onnx2rtl("coverage", case.model_path).stdout
    evaluated = onnx2rtl("eval", case.package, "--model", case.model_path, *case.input_flags)
    assert evaluated.stderr == ""
