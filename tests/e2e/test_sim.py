"""What `sim` catches and reports, and how it treats its cache."""

import os
import pty
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness import (
    PROGRAM,
    assert_identical,
    contents,
    onnx2rtl,
    read_json,
    read_outputs,
    refusal,
    tool,
)

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def package(net):
    return Path(shutil.copytree(net.package, "my package's $HOME"))


def simulation(net, package, output="out"):
    return ["sim", package, "--input", net.folder / "calib_0.npy", "-o", output]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_report_adds_up(net):
    printed = onnx2rtl(*simulation(net, net.package)).stdout
    report = read_json("out/sim.json")
    assert [layer["name"] for layer in report["layers"]] == ["stem", "block", "head"]
    assert all(word in printed for word in ("stem", "block", "head", "MHz", "host"))
    kinds = ("compute", "activation_wait", "weight_wait", "store_wait", "control")
    assert sum(report[f"{kind}_cycles"] for kind in kinds) == report["cycles"]
    for parts in (report["layers"], report["segments"]):
        assert sum(part["cycles"] for part in parts) == report["cycles"]
    assert report["sample_cycles"] == [report["cycles"] / 4] * 4
    assert report["macs"] == 4 * net.report()["macs"]
    assert report["milliseconds"] == pytest.approx(report["cycles"] / report["clock_mhz"] / 1e3)


def test_a_stall_seed_decides_the_cycles_whatever_the_jobs(net):
    def cycles(*flags):
        onnx2rtl(*simulation(net, net.package), *flags)
        assert_identical(read_outputs("out"), [net.answers[:, 0]])
        return read_json("out/sim.json")["sample_cycles"]

    stalled = cycles("--stall-seed", 5, "--jobs", 1)
    assert stalled == cycles("--stall-seed", 5, "--jobs", 3) != cycles("--stall-seed", 50)
    assert min(stalled) > max(cycles())


@pytest.mark.no_sanitizer
@pytest.mark.parametrize(
    ("source", "old", "new", "says"),
    [
        # Only the second layer adds a second operand.
        (
            "requantizer",
            ".other_i  (side_q3)",
            ".other_i  (17'd0)",
            "first in layer 1 'block': element [",
        ),
        ("writer", "m_axi_wlast  <= staged_last", "m_axi_wlast <= 1'b0", "WLAST"),
        (
            "writer",
            ".pop_i  (send)",
            ".pop_i  (1'b1)",
            "Assertion failed in o2r_fifo: a word was popped while it was empty (",
        ),
    ],
)
def test_a_broken_core_is_caught(net, package, source, old, new, says):
    onnx2rtl(*simulation(net, package))
    before = contents("out")
    edit(package / f"rtl/o2r_{source}.v", old, new)
    assert says in refusal(*simulation(net, package))
    assert contents("out") == before


@pytest.mark.no_sanitizer
def test_trace(net):
    onnx2rtl(*simulation(net, net.package), "--trace", "a wave.fst")
    assert_identical(read_outputs("out"), [net.answers[:, 0]])
    header = Path("a wave.fst").read_bytes()[:330]
    first, last = np.frombuffer(header, ">u8", 2, offset=9)
    assert b"Verilat" in header or b"fst" in header
    assert last - first >= read_json("out/sim.json")["sample_cycles"][0]


def test_no_verilator(net):
    Path("bin").mkdir()
    for name in ("cc", "c++", "make"):
        Path("bin", name).symlink_to(tool(name))
    message = refusal(*simulation(net, net.package), env={"PATH": Path("bin").resolve()})
    assert "verilator" in message and "apt install" in message
    assert not Path("out").exists()


@pytest.mark.no_sanitizer
def test_two_simulations_share_a_cache_that_an_interrupt_left(net, package):
    cache = Path("my cache").resolve()

    def start(output):
        return subprocess.Popen(
            [PROGRAM, *simulation(net, package, output)],
            env=os.environ | {"ONNX2RTL_CACHE": str(cache)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    with start("stopped") as stopped:
        assert "building the core" in stopped.stderr.readline()
        time.sleep(1)
        os.killpg(stopped.pid, signal.SIGINT)
    assert stopped.returncode == -signal.SIGINT and not Path("stopped").exists()

    notes = "".join(run.communicate()[1] for run in [start("first"), start("second")])
    assert notes.count("building the core") == 1, notes
    for output in ("first", "second"):
        assert_identical(read_outputs(output), [net.answers[:, 0]])
    assert "building" not in start("third").communicate()[1]


def with_a_stand_in_for_make(script):
    """The environment of a simulation that has an empty cache, and builds with this script."""
    Path("bin").mkdir()
    for name, text in [("make", script), ("verilator", "")]:
        Path("bin", name).write_text(f"#!/bin/sh\n{text}\n")
        Path("bin", name).chmod(0o755)
    return {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}", "ONNX2RTL_CACHE": "cache"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_compilers_end_with_the_simulation(net, number):
    os.mkfifo("held")
    environment = with_a_stand_in_for_make("(echo; sleep 20; echo survived) >../../held & wait")
    # Under nohup, the program would inherit an ignored SIGHUP.
    command = ["env", "--default-signal=HUP", PROGRAM, *simulation(net, net.package)]
    with subprocess.Popen(command, env=os.environ | environment) as running, open("held") as held:
        held.readline()
        running.send_signal(number)
        assert held.read() == ""


@pytest.mark.parametrize("jobs", [1, 3])
def test_jobs_limit_the_build(net, jobs):
    environment = with_a_stand_in_for_make('echo "$@"; exit 1')
    words = refusal(*simulation(net, net.package), "--jobs", jobs, env=environment).split()
    assert [word for word in words if word.startswith("-j")] == [f"-j{jobs}"]


def test_a_fault_that_fails_every_sample_is_told_once(net, package):
    # It fails slowly, so that all four samples are under way by then.
    failing = """#include <unistd.h>
        static o2r_status fail(void *model, const o2r_input *inputs) {
            usleep(300000);
            return O2R_ERROR_ARGUMENT;
        }
        const o2r_driver net_driver"""
    edit(package / "driver/net.c", "const o2r_driver net_driver", failing)
    edit(package / "driver/net.c", ".start = rt_driver_start", ".start = fail")
    message = refusal(*simulation(net, package), "--jobs", 4)
    assert message.count("error:") == 1 and "sample 0" in message


def test_a_terminal_shows_progress_and_time_left(net):
    np.lib.format.open_memmap("many.npy", "w+", np.float32, (100_000, 3, 6, 6))
    screen, terminal = pty.openpty()
    command = [PROGRAM, "sim", net.package, "--input", "many.npy", "-o", "out"]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal) as running:
        os.close(terminal)
        shown = b""
        while b"left" not in shown:
            shown += os.read(screen, 1000)
        running.send_signal(signal.SIGINT)
    os.close(screen)
    assert b"simulating" in shown and b"%" in shown
