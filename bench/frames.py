"""Measures recurrent networks, a frame at a time and on long sequences.

Rewrites two tables in docs/benchmarks.md. Run it with .venv/bin/python.
"""

import argparse
import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
from measure import BENCH, ROOT, execute, read_json
from onnx import helper, numpy_helper
from tables import markdown, replace_table

PAGE = ROOT / "docs/benchmarks.md"
GATES = {"GRU": 3, "LSTM": 4}
FEATURES, HIDDEN, DEPTH = 40, 64, 2
FRAMES, STEPS = 50, 500
TARGETS = ("bench256", "pynq-z2")


def stack(op: str, steps: int, states: list[str]) -> onnx.ModelProto:
    """Recurrent layers and a dense one. Each state is an input, and an output with `_next`."""
    random = np.random.default_rng(0)
    constants = [numpy_helper.from_array(np.array([steps, 1, HIDDEN]), "shape")]

    def weights(*shape: int) -> str:
        values = random.normal(0, 1 / 12, shape).astype(np.float32)
        constants.append(numpy_helper.from_array(values, f"w{len(constants)}"))
        return constants[-1].name

    def port(name: str, *shape: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    nodes, rows = [], GATES[op] * HIDDEN
    for i in range(DEPTH):
        own = states[i::DEPTH]
        matrices = [weights(1, rows, width) for width in (HIDDEN if i else FEATURES, HIDDEN)]
        operands = [f"x{i}", *matrices, weights(1, 2 * rows), "", *own]
        results = [f"y{i}", *(f"{state}_next" for state in own)]
        nodes.append(helper.make_node(op, operands, results, hidden_size=HIDDEN))
        if op == "GRU":  # as PyTorch's
            nodes[-1].attribute.append(helper.make_attribute("linear_before_reset", 1))
        nodes.append(helper.make_node("Reshape", [f"y{i}", "shape"], [f"x{i + 1}"]))
    nodes.append(helper.make_node("MatMul", [f"x{DEPTH}", weights(HIDDEN, FEATURES)], ["y"]))
    inputs = [port("x0", steps, 1, FEATURES), *(port(name, 1, 1, HIDDEN) for name in states)]
    outputs = [port("y", steps, 1, FEATURES), *(port(f"{s}_next", 1, 1, HIDDEN) for s in states)]
    graph = helper.make_graph(nodes, op, inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def simulate(program: Path, work: Path, op: str, target: str, streams: bool) -> float:
    """Leaves `package` and `sim` in `work`, and returns the seconds that compiling took."""
    states = [f"state{i}" for i in range(DEPTH * (2 if op == "LSTM" else 1) if streams else 0)]
    onnx.save(stack(op, 1 if streams else STEPS, states), work / "model.onnx")
    noise = np.random.default_rng(1).normal(size=(FRAMES if streams else STEPS, 1, FEATURES))
    np.save(work / "x.npy", noise.astype(np.float32))
    flags = ["--calib=x.npy", f"--target={target}", *(f"--state={s}={s}_next" for s in states)]
    seconds = execute(
        program, "compile", "model.onnx", *flags, "-o", "package", folder=work
    ).seconds
    execute(program, "sim", "package", "--input", "x.npy", "-o", "sim", folder=work)
    return seconds


def frame_cells(program: Path, work: Path, op: str, target: str) -> list[str]:
    simulate(program, work, op, target, streams=True)
    cycles = read_json(work / "sim/sim.json")["sample_cycles"]
    driver, app = work / "package/driver", work / "frame_time.so"
    execute("make", "-C", driver, "libmodel.a", "CPPFLAGS=-fPIC")
    sources = [BENCH / "frame_time.c", "-I", driver, driver / "libmodel.a", "-lm"]
    execute("cc", "-O2", "-shared", "-fPIC", *sources, "-o", app)
    timed = execute(program, "sim", work / "package", "--app", app).output
    microseconds, reads, writes = re.findall(r"^frame (\S+) (\d+) (\d+)$", timed, re.M)[0]
    kept = read_json(work / "package/report.json")["constants_kept_on_chip"]
    speed = [f"{cycles[0]:,}", f"{max(cycles[1:]):,}", f"{float(microseconds):.1f}"]
    return [f"{op} on `{target}`", kept, *speed, f"{reads} + {writes}"]


def sequence_cells(program: Path, work: Path, op: str) -> list[str]:
    seconds = simulate(program, work, op, TARGETS[0], streams=False)
    sim, image = read_json(work / "sim/sim.json"), work / "package/driver/model.img"
    speed = [f"{sim['cycles'] // STEPS:,}", f"{sim['dram_read_bytes'] / STEPS / 1024:.1f}"]
    return [op, *speed, f"{image.stat().st_size / 2**20:.1f}", f"{seconds:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/onnx2rtl")
    program = parser.parse_args().program.absolute()
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        frames = [frame_cells(program, work, op, target) for op in GATES for target in TARGETS]
        sequences = [sequence_cells(program, work, op) for op in GATES]
    heading = ["Model", "Constants kept", "First frame's cycles", "Later frames' cycles"]
    heading += ["Driver, µs", "Register reads + writes"]
    replace_table(PAGE, "bench/frames.py: frames", markdown(heading, frames))
    heading = ["Model", "Cycles a step", "KiB read a step", "Image, MiB", "Compiling, s"]
    replace_table(PAGE, "bench/frames.py: sequences", markdown(heading, sequences))


if __name__ == "__main__":
    main()
