"""Drives the program under test, which is $ONNX2RTL or else build/onnx2rtl.

case = Case(tmp_path, model)          # writes the model and seeded inputs
case.compile("--precision", "int8", target=WIDE)
assert_close(case.run_float(), case.run_onnxruntime(), floor_db=80)
assert_identical(case.simulate("--stall-seed", 1), case.run_integer())

or Case(tmp_path, model).check() for all of that at once.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ONNX2RTL", ROOT / "build/onnx2rtl")).resolve()
FASHION_CNN = ROOT / "examples/fashion_cnn/model.onnx"

# These keep all their units, so each costs one Verilator build for a precision, whatever the model.
TINY = Path(__file__).parent / "targets/tiny.yaml"
WIDE = Path(__file__).parent / "targets/wide.yaml"
PIXELS = Path(__file__).parent / "targets/pixels.yaml"

FLOAT_FLOOR_DB = 80.0
INT16_FLOOR_DB = 55.0
HANG_SECONDS = 900


def tool(name):
    """The path of an outside program. A missing one fails the test."""
    path = shutil.which(name)
    assert path, f"{name} is not installed; scripts/test.sh installs it"
    return path


def execute(*command, status=0, env=None, **options):
    """Runs any program, checks its exit status (unless None) and returns the finished process."""
    done = subprocess.run(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        text=True,
        errors="replace",
        **{"timeout": HANG_SECONDS} | options,
    )
    assert status in (None, done.returncode), (
        f"exit status {done.returncode}, not {status}: {' '.join(done.args)}\n"
        f"{done.stdout[-1000:]}{done.stderr[-3000:]}"
    )
    return done


def onnx2rtl(*arguments, **options):
    return execute(PROGRAM, *arguments, **options)


def refusal(*arguments, **options):
    """The message of a command that must reject its input."""
    return onnx2rtl(*arguments, status=1, **options).stderr


def rendered(page):
    """The page's elements once its scripts have run, without the scripts."""
    flags = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={Path.cwd()}/profile"]
    dom = execute(tool("chromium"), *flags, "--dump-dom", Path(page).resolve().as_uri()).stdout
    return re.sub(r"<script.*?</script>", "", dom, flags=re.DOTALL)


def clone_working_tree(folder):
    """Goes through a new repository, so that what is not yet committed is tested too."""
    origin, checkout = folder / "origin.git", folder / "the checkout"
    execute(tool("git"), "init", "--bare", origin)
    git = ["git", "--git-dir", origin, "--work-tree", ROOT]
    execute(*git, "add", "--all")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    execute(*git, *author, "commit", "--no-gpg-sign", "--message", "All files")
    execute("git", "clone", origin.as_uri(), checkout)
    return checkout


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def read_json(path):
    return json.loads(Path(path).read_text())


def read_outputs(folder):
    count = len(list(Path(folder).glob("output_*.npy")))
    return [np.load(Path(folder) / f"output_{index}.npy") for index in range(count)]


def sqnr(actual, expected):
    """Signal to quantization noise, in decibels; infinite when the two are equal."""
    expected = np.asarray(expected, np.float64)
    noise = np.sum((expected - actual) ** 2)
    if noise == 0:
        return np.inf
    return float(10 * np.log10(max(np.sum(expected**2), 1e-300) / noise))


def output_pairs(actual, expected):
    """Yields (index, actual, expected) for two lists of outputs of the same shapes and types."""
    assert len(actual) == len(expected) > 0, f"{len(actual)} outputs, not {len(expected)}"
    for index, (got, want) in enumerate(zip(actual, expected, strict=True)):
        assert (got.dtype, got.shape) == (want.dtype, want.shape), (
            f"output {index} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
        )
        yield index, got, want


def assert_close(actual, expected, floor_db):
    for index, got, want in output_pairs(actual, expected):
        decibels = sqnr(got, want)
        assert decibels >= floor_db, f"output {index} has {decibels:.1f} dB, under {floor_db:g}"


def assert_identical(actual, expected):
    for index, got, want in output_pairs(actual, expected):
        np.testing.assert_array_equal(got, want, err_msg=f"output {index}")


def onnxruntime_session(model):
    """Runs a ModelProto with no rewriting of the graph."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run_onnxruntime(model, inputs):
    return onnxruntime_session(model).run(None, inputs)


def random_inputs(model, seed=0):
    """Normal noise for each input. Symbolic sizes are taken as 1."""
    random = np.random.default_rng(seed)
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = {}
    for value in model.graph.input:
        if value.name not in weights:
            tensor = value.type.tensor_type
            shape = [dim.dim_value if dim.HasField("dim_value") else 1 for dim in tensor.shape.dim]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
            inputs[value.name] = random.standard_normal(shape).astype(dtype)
    return inputs


class Case:
    """A model (a ModelProto or a path) and one sample for it, in a folder of their own.

    `inputs` and `calibration` map input names to arrays. By default the inputs are noise and also
    serve as the calibration sample, so that nothing clips.
    """

    def __init__(self, folder, model, inputs=None, calibration=None):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.model = model if isinstance(model, onnx.ModelProto) else onnx.load(model)
        self.model_path = self.folder / "model.onnx"
        self.package = self.folder / "package"
        onnx.save(self.model, self.model_path)
        self.inputs = random_inputs(self.model) if inputs is None else inputs
        self.input_flags = self._save("input", self.inputs)
        self.calibration_flags = self._save("calib", calibration or self.inputs)

    def run_onnxruntime(self):
        return run_onnxruntime(self.model, self.inputs)

    def run_float(self, *flags):
        return self._infer("run", self.model_path, "float", flags)

    def compile(self, *flags, target=TINY, config=None):
        """Writes self.package and returns its report. `config` is the text of a config file."""
        if config is not None:
            (self.folder / "config.yaml").write_text(config)
            flags += ("--config", self.folder / "config.yaml")
        source = (self.model_path, *self.calibration_flags)
        onnx2rtl("compile", *source, "--target", target, "-o", self.package, *flags)
        return self.report()

    def run_integer(self, *flags):
        return self._infer("run", self.package, "integer", flags)

    def simulate(self, *flags):
        return self._infer("sim", self.package, "sim", flags)

    def report(self):
        return read_json(self.package / "report.json")

    def sim_report(self):
        return read_json(self.folder / "sim/sim.json")

    def host_ops(self):
        return {node["op"] for node in self.report()["nodes"] if node["placement"] == "host"}

    def check(self, *flags, floor_db=INT16_FLOOR_DB, host_ops=(), simulate=True, **options):
        """Takes the model through every stage. Flags and other options go to `compile`."""
        expected = self.run_onnxruntime()
        assert_close(self.run_float(), expected, FLOAT_FLOOR_DB)
        self.compile(*flags, **options)
        assert self.host_ops() <= set(host_ops), f"on the host: {sorted(self.host_ops())}"
        integer = self.run_integer()
        assert_close(integer, expected, floor_db)
        if simulate:
            assert_identical(self.simulate("--stall-seed", 1), integer)

    def _save(self, flag, arrays):
        flags = []
        for index, (name, array) in enumerate(arrays.items()):
            path = self.folder / f"{flag}_{index}.npy"
            np.save(path, array)
            flags += [f"--{flag}", f"{name}={path}"]
        return flags

    def _infer(self, command, source, folder, flags):
        onnx2rtl(command, source, *self.input_flags, "-o", self.folder / folder, *flags)
        return read_outputs(self.folder / folder)
