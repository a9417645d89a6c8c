"""Sets onnx2rtl's signal-to-noise ratio beside that of ONNX Runtime's static quantizer.

Each folder holds model.onnx and, for its input N, the samples calib_N.npy and input_N.npy, joined
on the first axis. Rewrites the table in docs/quantization.md. Run it with .venv/bin/python.
"""

import argparse
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from measure import ROOT, execute, read_json
from onnxruntime import quantization
from tables import markdown, replace_table

Sample = dict[str, np.ndarray]
PER_CHANNEL_OPSET = 13
PARTS = ("calib", "input")
LEAST_JUDGED = 16


def open_session(model: Path) -> onnxruntime.InferenceSession:
    """Without rewriting, quantized models are evaluated exactly, whatever the processor."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options)


def answers(model: Path, samples: list[Sample]) -> list[np.ndarray]:
    session = open_session(model)
    runs = [session.run(None, sample) for sample in samples]
    return [np.concatenate(output) for output in zip(*runs, strict=True)]


def worst_sqnr(actual: list[np.ndarray], expected: list[np.ndarray]) -> float:
    def sqnr(got: np.ndarray, want: np.ndarray) -> float:
        noise = np.sum((want.astype(float) - got.reshape(want.shape)) ** 2)
        return float(10 * np.log10(np.sum(want.astype(float) ** 2) / noise))

    return min(map(sqnr, actual, expected))


def share_out(calibration: np.ndarray, judged: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few samples give a figure that is mostly luck, so calibration lends what it can spare."""
    if len(judged) >= LEAST_JUDGED or len(calibration) < 2 * LEAST_JUDGED:
        return calibration, judged
    lent = max(LEAST_JUDGED, len(calibration) // 4)
    return calibration[:-lent], np.concatenate([judged, calibration[-lent:]])


def prepare(source: Path, inputs: list[str], prepared: Path) -> None:
    """Gives a model the form that ONNX Runtime's quantizer needs."""
    model = onnx.load(source)
    opset = max(entry.version for entry in model.opset_import if entry.domain == "")
    if opset < PER_CHANNEL_OPSET:
        model = onnx.version_converter.convert_version(model, PER_CHANNEL_OPSET)
    # Weights that are listed as inputs would not be folded.
    ports = [port for port in model.graph.input if port.name in inputs]
    del model.graph.input[:]
    model.graph.input.extend(ports)
    model.ir_version = max(model.ir_version, 7)
    onnx.save(model, prepared)
    quantization.quant_pre_process(prepared, prepared, skip_symbolic_shape=True)
    # It fails on a Gemm whose bias is a row.
    model = onnx.load(prepared)
    biases = {
        name for node in model.graph.node if node.op_type == "Gemm" for name in node.input[2:]
    }
    for tensor in model.graph.initializer:
        if tensor.name in biases:
            del tensor.dims[:-1]
    del model.graph.value_info[:]
    onnx.save(model, prepared)


@dataclass
class Reader:
    left: list[Sample]

    def get_next(self) -> Sample | None:
        return self.left.pop() if self.left else None


class Comparison:
    def __init__(self, folder: Path, program: Path, work: Path) -> None:
        self.program, self.work = program, work
        self.model = folder / "model.onnx"
        self.names = [port.name for port in open_session(self.model).get_inputs()]
        for n in range(len(self.names)):
            calibration, judged = (np.load(folder / f"{part}_{n}.npy") for part in PARTS)
            for part, stack in zip(PARTS, share_out(calibration, judged), strict=True):
                np.save(work / f"{part}_{n}.npy", stack)
        self.expected = answers(self.model, self.samples("input"))

    def samples(self, part: str) -> list[Sample]:
        stacks = [np.load(self.work / f"{part}_{n}.npy") for n in range(len(self.names))]
        rows = zip(*(stack[:, None].astype(np.float32) for stack in stacks), strict=True)
        return [dict(zip(self.names, row, strict=True)) for row in rows]

    def flags(self, part: str) -> list[str]:
        files = (f"{name}={self.work}/{part}_{n}.npy" for n, name in enumerate(self.names))
        return [word for file in files for word in (f"--{part}", file)]

    def ours(self, bits: int) -> float:
        package, out = self.work / "package", self.work / "out"
        flags = [*self.flags("calib"), "--precision", f"int{bits}"]
        execute(self.program, "compile", self.model, *flags, "-o", package)
        execute(self.program, "run", package, *self.flags("input"), "-o", out)
        outputs = [np.load(out / f"output_{n}.npy") for n in range(len(self.expected))]
        return worst_sqnr(outputs, self.expected)

    def theirs(self, bits: int) -> float:
        """After `ours`. The nodes that onnx2rtl left in float stay in float here too."""
        nodes = read_json(self.work / "package/report.json")["nodes"]
        prepared, quantized = self.work / "prepared.onnx", self.work / "quantized.onnx"
        prepare(self.model, self.names, prepared)
        kind = quantization.QuantType[f"QInt{bits}"]
        quantization.quantize_static(
            prepared,
            quantized,
            Reader(self.samples("calib")),
            per_channel=True,
            activation_type=kind,
            weight_type=kind,
            nodes_to_exclude=[node["name"] for node in nodes if node["placement"] == "host"],
            extra_options={"UseQDQContribOps": bits == 16},
        )
        return worst_sqnr(answers(quantized, self.samples("input")), self.expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--program", type=Path, default=ROOT / "build/onnx2rtl")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    rows, figures = [], []
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as work:
            both = Comparison(folder, options.program, Path(work))
            figures.append([side(bits) for bits in (8, 16) for side in (both.ours, both.theirs)])
            counts = " / ".join(str(len(both.samples(part))) for part in PARTS)
        rows.append([folder.name, counts, *(f"{db:.1f}" for db in figures[-1])])
        print(*rows[-1], flush=True)
    rows.append(["**Median**", "", *(f"**{db:.1f}**" for db in np.median(figures, axis=0))])
    sides = [f"{name}, {bits} bits" for bits in (8, 16) for name in ("onnx2rtl", "ONNX Runtime")]
    table = markdown(["Model", "Samples: calibration / judged", *sides], rows)
    table += f"\nMeasured with ONNX Runtime {onnxruntime.__version__}.\n"
    replace_table(ROOT / "docs/quantization.md", "bench/quantization.py", table)


if __name__ == "__main__":
    main()
