"""Makes the benchmark's models, and runs onnx2rtl and NNgen on them."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCH = Path(__file__).resolve().parent
ROOT = BENCH.parent
ENVIRONMENTS = {
    "torch": ["torch==2.9.1", "torchvision==0.24.1", "onnx"],
    "nngen": ["nngen==1.3.4"],
    "da4ml": ["da4ml==0.6.0", "onnx"],
}
# The optimisation that `onnx2rtl sim` builds its own cores with.
VERILATOR_FLAGS = [
    *("--no-timing", "-Wno-fatal", "-Wno-lint", "-Wno-style", "-O3", "--x-assign", "fast"),
    *("--output-split", "20000", "-MAKEFLAGS", "OPT_FAST=-O2 OPT_SLOW=-O0 OPT_GLOBAL=-O1"),
]


@dataclass
class Finished:
    output: str
    seconds: float  # of CPU, with all its threads and children
    megabytes: float  # at its peak


def execute(*command: object, folder: Path | None = None, **variables: Any) -> Finished:
    words = [str(word) for word in command]
    # One thread, since a waiting OpenBLAS thread spins and would count as CPU time.
    variables |= {"OPENBLAS_NUM_THREADS": 1, "OMP_NUM_THREADS": 1}
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        child = subprocess.Popen(words, cwd=folder, env=environment, stdout=output, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if child.returncode:
            sys.exit(f"failed: {' '.join(words)}\n{output.read()[-1000:]}{errors.read()[-3000:]}")
        return Finished(output.read(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text())


@dataclass
class Package:
    model: Path  # the folder with the model and its samples
    folder: Path
    report: dict[str, Any]
    compilation: Finished


@dataclass
class Bench:
    program: Path
    work: Path
    pythons: dict[str, Path | None]  # for each of ENVIRONMENTS; None to make one
    synth_flags: list[str]

    def python(self, name: str) -> Path:
        if given := self.pythons[name]:
            return given
        folder = self.work / f"{name}-env"
        if not (folder / "complete").exists():
            print(f"installing {' '.join(ENVIRONMENTS[name])}", file=sys.stderr)
            execute(sys.executable, "-m", "venv", folder)
            execute(folder / "bin/pip", "install", *ENVIRONMENTS[name])
            (folder / "complete").touch()
        return folder / "bin/python"

    def model(self, name: str) -> Path:
        folder = self.work / "models" / name
        if not (folder / "model.onnx").exists():
            execute(self.python("torch"), BENCH / "models.py", name, folder)
        return folder

    def compile(self, name: str, target: str, *flags: str) -> Package:
        print(name, target, *flags, file=sys.stderr)
        model = self.model(name)
        folder = self.work / "packages" / "".join([name, "-", Path(target).stem, *flags])
        source: list[object] = [model / "model.onnx", "--calib", model / "calibration.npy"]
        # Random weights can call for repairs, which would make cycles depend on their values.
        source += ["--min-sqnr", "0"]
        done = execute(self.program, "compile", *source, "--target", target, *flags, "-o", folder)
        return Package(model, folder, read_json(folder / "report.json"), done)

    def infer(self, verb: str, package: Package, **variables: Any) -> Finished:
        files = ["--input", package.model / "input.npy", "-o", self.work / verb]
        return execute(self.program, verb, package.folder, *files, **variables)

    def simulate(self, package: Package) -> dict[str, Any]:
        """`sim` fails unless every layer matches the integer model to the bit."""
        self.infer("sim", package)
        return read_json(self.work / "sim/sim.json")

    def synthesize(self, package: Package) -> dict[str, Any]:
        """Takes minutes, so the result is kept for as long as the Verilog stays the same."""
        digest = hashlib.sha256(" ".join(self.synth_flags).encode())
        for file in [package.folder / "target.yaml", *sorted(package.folder.glob("rtl/*"))]:
            digest.update(file.read_bytes())
        logs = self.work / "synth" / f"{package.folder.name}-{digest.hexdigest()[:12]}"
        if not (logs / "result.json").exists():
            flags = ["--json", "-o", logs, *self.synth_flags]
            done = execute(self.program, "synth", package.folder, *flags)
            (logs / "result.json").write_text(done.output)
        estimated = package.report["estimated_resources"]
        return read_json(logs / "result.json") | {"estimated": estimated}

    def turnaround(self, name: str) -> dict[str, Any]:
        package = self.compile(name, "bench256")
        with tempfile.TemporaryDirectory(dir=self.work) as cache:
            first, again = (self.infer("sim", package, ONNX2RTL_CACHE=cache) for _ in range(2))
        return {
            "multipliers": package.report["multipliers"],
            "onchip_bits": package.report["onchip_bits"],
            "cycles": read_json(self.work / "sim/sim.json")["cycles"],
            "matches": True,
            "lines": count_lines(list(package.folder.glob("rtl/*.v*"))),
            "compile_seconds": package.compilation.seconds,
            "compile_megabytes": package.compilation.megabytes,
            "build_seconds": first.seconds - again.seconds,
            "sim_seconds": again.seconds,
            "model_seconds": self.infer("run", package).seconds,
        }

    def nngen(self, name: str) -> dict[str, Any]:
        """The same figures as `turnaround`. They are kept until the scripts change."""
        scripts = [BENCH / "nngen_generate.py", BENCH / "nngen_harness.cpp"]
        memory_model = ROOT / "sim/bus_memory.c"
        digest = hashlib.sha256(b"".join(file.read_bytes() for file in [*scripts, memory_model]))
        folder = self.work / "nngen" / f"{name}-{digest.hexdigest()[:12]}"
        if (folder / "result.json").exists():
            return read_json(folder / "result.json")
        print(name, "NNgen", file=sys.stderr)
        model = self.model(name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        files = [model / "model.onnx", model / "input.npy", folder]
        generated = execute(self.python("nngen"), scripts[0], name, *files, folder=folder)
        execute("cc", "-O2", f"-I{ROOT}", "-c", memory_model, folder=folder)
        sources = ["nngen_core.v", scripts[1], folder / "bus_memory.o", "-CFLAGS", f"-I{ROOT}"]
        built = execute(
            "verilator", "--cc", "--exe", "--build", *VERILATOR_FLAGS, *sources, folder=folder
        )
        ran = execute(folder / "obj_dir/Vnngen_core", "memory.bin", "output.bin", folder=folder)
        answer = (folder / "answer.bin").read_bytes()
        result = read_json(folder / "design.json") | {
            "cycles": int(ran.output),
            "matches": (folder / "output.bin").read_bytes().startswith(answer),
            "lines": count_lines([folder / "nngen_core.v"]),
            "compile_megabytes": generated.megabytes,
            "build_seconds": built.seconds,
            "sim_seconds": ran.seconds,
        }
        (folder / "result.json").write_text(json.dumps(result))
        return result


def count_lines(files: list[Path]) -> int:
    return sum(file.read_bytes().count(b"\n") for file in files)
