"""Whole boards: the LiteX system under Verilator, and bitstreams from the real tools."""

import re

import numpy as np
import pytest

from builder import Graph
from harness import (
    FASHION_CNN,
    Case,
    assert_close,
    assert_identical,
    onnx2rtl,
    read_json,
    read_outputs,
    refusal,
)
from serial_boards import running
from streaming import case_with_two_ports_each_way, compile_stream

PATIENCE = "--timeout", 900


def system_for(case, *flags):
    case.compile(*flags, target="ulx3s")
    onnx2rtl("bitstream", case.package, "-o", case.folder / "built", "--simulator")
    return case.folder / "built"


def run_on(case, port, *flags):
    folder = case.folder / "board"
    words = "board", case.package, "--port", port, *PATIENCE, *case.input_flags, "-o", folder
    return (
        onnx2rtl(*words, *flags, timeout=3600),
        read_outputs(folder),
        read_json(folder / "board.json"),
    )


def test_the_system_boots_and_runs_fashion_cnn(tmp_path):
    images = np.random.default_rng(0).random((2, 1, 28, 28), np.float32)
    case = Case(tmp_path, FASHION_CNN, {"image": images})
    built = system_for(case)
    # The firmware's first instructions are then missing, so the client must send them.
    first_bank = built / "simulator/board_top_mem.init"
    first_bank.write_text(re.sub(r"\w+", "0", first_bank.read_text(), count=16))

    with running(built) as port:
        assert "no firmware yet" in refusal("board", case.package, "--port", port, *PATIENCE)
        done, outputs, report = run_on(case, port, "--firmware", built / "firmware.bin")
    assert "sending the firmware" in done.stderr
    assert "self-test passed" in done.stdout
    assert int(re.search(r"interrupts taken: (\d+)", done.stdout)[1]) > 0
    assert_identical(outputs, case.run_integer())
    assert report["bit_exact"]
    for cycles in report["sample_cycles"]:
        assert case.report()["estimated_cycles"] == pytest.approx(cycles, rel=0.15)


def test_host_nodes_and_state_on_the_processor(tmp_path):
    g = Graph()
    x, state = g.input(1, 8), g.input(1, 8)
    hidden = g.Tanh(g.Add(g.MatMul(x, g.weights(8, 8)), state))
    model = g.model(g.MatMul(g.CumSum(g.Sin(hidden), np.int64(1)), g.weights(8, 4)), hidden)
    frames = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)
    case = Case(tmp_path, model, {"x0": frames})
    link = f"x1={model.graph.output[1].name}"
    sine = next(node.name for node in model.graph.node if node.op_type == "Sin")
    built = system_for(case, "--state", link, "--host", sine, "--name", "net")
    assert {"Sin", "CumSum"} <= case.host_ops()

    expected, firmware = case.run_integer(), ("--firmware", built / "firmware.bin")
    with running(built) as port:
        # Each client starts a new sequence, whether it goes by way of the loader or not.
        for flags in firmware, (), firmware:
            done, outputs, _ = run_on(case, port, *flags)
            assert "sending the firmware" not in done.stderr
            assert_close(outputs, expected, 60)

    before = (built / "firmware.bin").read_bytes()
    onnx2rtl("bitstream", case.package, "-o", built, "--firmware-only")
    assert (built / "firmware.bin").read_bytes() == before
    assert (built / "simulator/board").exists()


@pytest.mark.parametrize(
    ("target", "name", "mark", "megahertz"),
    [("icebreaker", "design.bin", "7eaa997e", 12), ("ulx3s", "design.bit", "ffffbdb3", 25)],
)
def test_a_streaming_core_becomes_a_bitstream(tmp_path, target, name, mark, megahertz):
    case = case_with_two_ports_each_way(tmp_path, 1)
    compile_stream(case, interval=1000, target=target)
    done = onnx2rtl("bitstream", case.package, "-o", tmp_path / "built", timeout=1800)
    assert "warning" not in done.stderr
    assert bytes.fromhex(mark) in (tmp_path / "built" / name).read_bytes()[:256]
    report = read_json(tmp_path / "built/bitstream.json")
    assert report["routed_clock_mhz"] >= report["target_clock_mhz"] == megahertz
    assert report["luts"] > report["estimated"]["luts"] / 2
