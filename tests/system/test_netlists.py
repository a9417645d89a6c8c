"""What Yosys makes of a core, simulated cell by cell against the integer model."""

import copy
import shutil

import numpy as np
import pytest

from builder import Graph
from harness import TINY, Case, assert_identical, onnx2rtl, read_outputs
from netlist import Netlist
from qonnx_models import quant
from streaming import compile_stream


class Core:
    def __init__(self, case, family):
        self.case = case
        self.netlist = Netlist(case.package, case.folder / "synth", family)

    def simulate(self, netlist, folder, status=0):
        """Runs `sim` under stalls, on a copy of the package that has this netlist for its core."""
        package = shutil.copytree(self.case.package, folder / "package")
        if (package / "streams.json").exists():
            netlist.replace_streaming_core(package)
        else:
            netlist.replace_tiled_core(package)
        flags = [*self.case.input_flags, "--stall-seed", 1, "-o", folder / "sim"]
        return onnx2rtl("sim", package, *flags, status=status)


@pytest.fixture(scope="module")
def tiled(tmp_path_factory):
    """The smallest core, on an ECP5, with a model that uses all five queues."""
    g = Graph()
    x = g.Relu(g.Conv(g.input(1, 3, 6, 6), g.weights(8, 3, 3, 3), pads=[1] * 4))
    x = g.Add(g.Conv(x, g.weights(8, 8, 3, 3), pads=[1] * 4), x)
    model = g.model(g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]))
    case = Case(tmp_path_factory.mktemp("tiled"), model)
    target = case.folder / "target.yaml"
    target.write_text(TINY.read_text().replace("xc7", "ecp5").replace("units: all\n", ""))
    case.compile(target=target)
    return Core(case, "ecp5")


@pytest.fixture(scope="module")
def streaming(tmp_path_factory):
    g = Graph(13)
    x = quant(g, g.input(1, 2, 8, 8), 0.0002, 15)
    x = g.Conv(x, quant(g, g.weights(4, 2, 3, 3), 0.0001, 15), pads=[1] * 4)
    x = g.MaxPool(quant(g, g.Relu(x), 0.25, 4, signed=0), kernel_shape=[2, 2], strides=[2, 2])
    x = g.MatMul(g.Flatten(x), quant(g, g.weights(64, 10), 0.03, 4))
    inputs = {"x0": np.random.default_rng(1).normal(size=(4, 2, 8, 8)).astype(np.float32)}
    case = Case(tmp_path_factory.mktemp("streaming"), g.model(x), inputs)
    compile_stream(case, interval=2400, target="icebreaker")
    return Core(case, "ice40")


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("tiled", {"LUT4", "CCU2C", "TRELLIS_FF", "TRELLIS_DPR16X4", "DP16KD", "MULT18X18D"}),
        ("streaming", {"SB_LUT4", "SB_CARRY", "SB_DFF", "SB_RAM40_4K", "SB_MAC16"}),
    ],
    ids=["tiled", "streaming"],
)
def test_a_netlist_equals_the_integer_model(request, tmp_path, kind, cells):
    core = request.getfixturevalue(kind)
    assert cells <= {cell["type"] for cell in core.netlist.cells}
    core.simulate(core.netlist, tmp_path)
    expected = core.case.run_integer()
    assert len(np.unique(expected[0])) > 20
    assert_identical(read_outputs(tmp_path / "sim"), expected)


def test_a_stuck_bit_is_noticed(streaming, tmp_path):
    damaged = copy.deepcopy(streaming.netlist)
    multiplier = next(cell for cell in damaged.cells if cell["type"] == "SB_MAC16")
    multiplier["connections"]["A"][12] = "0"
    message = streaming.simulate(damaged, tmp_path, status=1).stderr
    assert "m_axis_0" in message and "integer model" in message
