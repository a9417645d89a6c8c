"""What the tests of streaming cores share."""

import numpy as np

from builder import Graph
from harness import Case, assert_identical, execute, tool
from qonnx_models import bipolar, quant
from strict_verilog import slang_findings


def compile_stream(case, *flags, interval=None, target="bench256"):
    paced = ["--interval", interval] if interval else []
    return case.compile("--architecture", "stream", *paced, *flags, target=target)


def lint(package):
    execute(tool("verilator"), "--lint-only", "-Wall", "-f", "files.f", cwd=package / "rtl")


def read_strictly(package):
    rtl, top = package / "rtl", "onnx2rtl_top"
    assert slang_findings(rtl, "--top", top) == ""
    flags = ["-g2005", "-tnull", "-s", top, "-f", "files.f"]
    assert execute(tool("iverilog"), *flags, cwd=rtl).stderr == ""
    # Yosys only warns of a name that it cannot find, and then builds other hardware.
    files = " ".join((rtl / "files.f").read_text().split())
    script = f"read_verilog -defer {files}; hierarchy -check -top {top}"
    assert execute(tool("yosys"), "-q", "-p", script, cwd=rtl).stderr == ""


def check_rtl(case, interval=None, stall_seed=1):
    """The core matches the integer model under stalls, and keeps exactly the time it promised."""
    assert_identical(case.simulate("--stall-seed", stall_seed), case.run_integer())
    report, measured = case.report(), case.sim_report()
    for figure in ("latency_cycles", "interval_cycles"):
        estimate = report[f"estimated_{figure}"]
        assert measured[figure] == estimate, f"{figure} is {measured[figure]}, not {estimate}"
    assert measured["interval_cycles"] <= (interval or measured["interval_cycles"])
    return measured


def network_with_two_ports_each_way():
    """Its sizes are odd, so that beats end in spare bits, where an X could come from."""
    g = Graph(13)
    picture = quant(g, g.Sub(g.Mul(g.input(1, 3, 5, 5), 2.0), 0.3), 0.5, 3, mode="FLOOR")
    signs = bipolar(g, g.input(1, 7), 1.0)
    x = g.Conv(picture, quant(g, g.weights(5, 3, 3, 3), 0.125, 3), pads=[1] * 4)
    x = g.MaxPool(quant(g, g.Relu(x), 0.25, 4, signed=0), kernel_shape=[2, 2], strides=[2, 2])
    both = g.Concat(g.Flatten(x), signs, axis=1)
    scores = g.MatMul(both, quant(g, g.weights(27, 6), 0.25, 2, narrow=1))
    return g.model(g.Add(g.Mul(x, 0.7), 1.5), g.ArgMax(scores, axis=1))


def case_with_two_ports_each_way(folder, samples):
    random = np.random.default_rng(1)
    shapes = {"x0": (samples, 3, 5, 5), "x1": (samples, 7)}
    inputs = {name: np.float32(random.normal(size=shape)) for name, shape in shapes.items()}
    return Case(folder, network_with_two_ports_each_way(), inputs)
