"""The command line, the output folder and the package's report."""

import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import FASHION_CNN, PROGRAM, ROOT, TINY, contents, onnx2rtl, read_json, refusal

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def save_samples(count):
    np.save("x.npy", np.random.default_rng(0).random((count, 1, 28, 28), np.float32))


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("", "usage: onnx2rtl COMMAND"),
        ("compil", "did you mean 'compile'?"),
        ("compile -o out", "MODEL.onnx is missing"),
        ("compile m.onnx", "--output is missing"),
        ("compile m.onnx -o", "-o needs a value"),
        ("compile m.onnx n.onnx -o out", "unexpected argument 'n.onnx'"),
        ("compile m.onnx -o out -o out", "more than once"),
        ("compile m.onnx -o out --taget x", "did you mean '--target'?"),
        ("compile m.onnx -o out --prec int8", "did you mean '--precision'?"),
        ("compile m.onnx -o out --precision fp16", "cannot be 'fp16'"),
        ("compile m.onnx -o out --shape x=1x-3", "not a shape"),
        ("compile m.onnx -o out --target bench256 --core old", "not both"),
        ("compile m.onnx --calib -o out", "--calib needs a value"),
        ("run m.onnx . -o out", "samples go after --input"),
        ("run m.onnx --inputs x.npy -o out", "takes samples with --input"),
        ("coverage --json=yes", "--json takes no value"),
        ("coverage --html m.onnx", "would overwrite"),
        ("run . --shape 1x2 -o out", "--shape is for a model"),
    ],
)
def test_bad_usage(words, says):
    assert says in onnx2rtl(*words.split(), status=2).stderr
    assert not contents(".")


@pytest.mark.parametrize("command", ["compile", "run", "coverage"])
def test_every_flag_is_in_the_manual(command):
    assert command in onnx2rtl("--help").stdout
    lines = onnx2rtl(command, "--help").stdout.splitlines()
    flags = {line[6:].split()[0] for line in lines if line[6:8] == "--"}
    manual = (ROOT / "docs/commands.md").read_text()
    assert len(flags) > 5
    assert {flag for flag in flags if f"`{flag}" not in manual} <= {"--help"}


def test_report_and_summary():
    save_samples(4)
    done = onnx2rtl("compile", FASHION_CNN, "--calib", "x.npy", "--target", "bench256", "-o", "out")
    report = read_json("out/report.json")
    layers = report["layers"]
    assert report["calibrated"]
    assert report["multipliers"] == 512
    assert report["accelerator_segments"] == 1
    assert report["macs"] == report["accelerated_macs"] == sum(layer["macs"] for layer in layers)
    assert report["estimated_milliseconds"] == pytest.approx(
        report["estimated_cycles"] / report["clock_mhz"] / 1000
    )
    assert report["dram_bytes"] >= report["image_bytes"] + report["work_bytes"]
    assert report["inputs"] == [{"name": "image", "type": "float32", "shape": [1, 1, 28, 28]}]
    for buffer in report["buffers"]:
        assert buffer["offset_bytes"] + buffer["bytes"] <= report[buffer["area"] + "_bytes"]
    assert f"{report['estimated_cycles']:,} cycles" in done.stdout
    assert "dB" in done.stdout
    assert "warning" not in done.stderr


def test_noise_calibration_is_admitted():
    done = onnx2rtl("compile", FASHION_CNN, "-o", "out")
    report = read_json("out/report.json")
    assert "noise" in done.stderr
    assert (report["calibrated"], report["sqnr_db"]) == (False, None)
    assert "accuracy is unknown" in report["warnings"][0]


def test_the_same_bytes_from_any_folder():
    save_samples(4)
    Path("elsewhere").mkdir()
    Path("elsewhere", FASHION_CNN.name).write_bytes(FASHION_CNN.read_bytes())
    onnx2rtl("compile", FASHION_CNN, "--calib", "x.npy", "-o", "first")
    onnx2rtl("compile", FASHION_CNN.name, "--calib", "../x.npy", "-o", "../a b", cwd="elsewhere")
    assert contents("first") == contents("a b")


@pytest.mark.parametrize(
    ("stage", "says"), [("import", "conv"), ("quantize", "zero point"), ("schedule", "cycles")]
)
def test_dump(stage, says):
    lines = onnx2rtl("compile", FASHION_CNN, "-o", "out", "--dump", stage).stdout.splitlines()
    assert sum(says in line for line in lines) > 2


def test_failures_leave_an_earlier_package():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    onnx2rtl("compile", FASHION_CNN, "--target", TINY, "-o", "out")
    Path("out/notes.txt").write_text("mine")
    before = contents(".")
    assert "cannot write" in refusal(
        "compile", FASHION_CNN, "-o", "out", preexec_fn=limit_file_size
    )
    assert "try 'my_net'" in refusal("compile", FASHION_CNN, "-o", "out", "--name", "my-net")
    assert "is a file" in refusal("compile", FASHION_CNN, "-o", "out/notes.txt")
    assert contents(".") == before
    onnx2rtl("compile", FASHION_CNN, "-o", "out", "--name", "other")
    assert Path("out/notes.txt").read_text() == "mine"
    assert [path.name for path in Path("out/driver").glob("model*")] == []


def test_interrupt_leaves_nothing():
    np.lib.format.open_memmap("x.npy", "w+", np.uint8, (200_000, 1, 28, 28))
    command = [PROGRAM, "run", FASHION_CNN, "--input", "x.npy", "-o", "out"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as running:
        while running.poll() is None and not list(Path().glob(".onnx2rtl-*/new/output_0.npy")):
            time.sleep(0.01)
        running.send_signal(signal.SIGINT)
        running.communicate()
    assert running.returncode == -signal.SIGINT
    assert [path.name for path in Path().iterdir()] == ["x.npy"]
