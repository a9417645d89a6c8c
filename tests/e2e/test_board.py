"""`board`, with a streaming core behind its serial port, simulated from the pins."""

import fcntl
import json
import os
import shutil

import pytest

from harness import (
    FASHION_CNN,
    assert_identical,
    execute,
    onnx2rtl,
    read_json,
    read_outputs,
    refusal,
    tool,
)
from serial_boards import cable, running
from streaming import case_with_two_ports_each_way, compile_stream

SAMPLES = 12  # enough that the marks of frames turn up among the data, both ways


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    made = case_with_two_ports_each_way(tmp_path_factory.mktemp("board"), SAMPLES)
    compile_stream(made, interval=120, target="icebreaker")
    onnx2rtl("bitstream", made.package, "-o", made.folder / "built", "--simulator")
    return made


@pytest.fixture
def port(case):
    with running(case.folder / "built") as name:
        yield name


@pytest.fixture
def silent_port():
    ends = os.openpty()
    yield os.ttyname(ends[1])
    for end in ends:
        os.close(end)


def run_on(case, port, folder, **options):
    return onnx2rtl(
        "board", case.package, "--port", port, *case.input_flags, "-o", folder, **options
    )


def outputs_through_the_port(case, port, folder):
    assert "equal to the integer model to the bit" in run_on(case, port, folder).stdout
    return read_outputs(folder)


def samples_through_the_port(case, port, tmp_path):
    assert_identical(outputs_through_the_port(case, port, tmp_path / "out"), case.run_integer())
    report = read_json(tmp_path / "out/board.json")
    assert (report["samples"], report["bit_exact"], report["sample_cycles"]) == (
        SAMPLES,
        True,
        None,
    )


def half_a_request_from_an_earlier_client(case, port, tmp_path):
    with open(port, "wb", buffering=0) as line:
        line.write(b"\xc0R\x01\x02\xdb")
    assert "self-test passed" in onnx2rtl("board", case.package, "--port", port).stdout


def damaged_requests_are_sent_again(case, port, tmp_path):
    with cable(port, to_board={1, 20, 300}) as damaging:
        outputs = outputs_through_the_port(case, damaging, tmp_path / "out")
    assert_identical(outputs, case.run_integer())


def a_damaged_reply_is_no_result(case, port, tmp_path):
    with cable(port, from_board={100}) as damaging:
        assert (
            "bytes are being damaged" in run_on(case, damaging, tmp_path / "lost", status=1).stderr
        )
    assert not (tmp_path / "lost").exists()


def another_core_is_noticed(case, port, tmp_path):
    other = case_with_two_ports_each_way(tmp_path / "other", 1)
    compile_stream(other, interval=30, target="icebreaker")
    assert "holds another core" in refusal("board", other.package, "--port", port)
    onnx2rtl("compile", FASHION_CNN, "--target", "ulx3s", "-o", tmp_path / "tiled")
    assert "holds no tiled core" in refusal("board", tmp_path / "tiled", "--port", port)


def a_wrong_result_is_noticed(case, port, tmp_path):
    shutil.copytree(case.package, tmp_path / "package")
    description = tmp_path / "package/streams.json"
    streams = read_json(description)
    streams["outputs"][1]["integer_base"] += 1
    description.write_text(json.dumps(streams))
    said = refusal("board", tmp_path / "package", "--port", port)
    assert "the board differs from the integer model on the package's known sample" in said


# These are one test, so that one worker builds the simulator, and each meets what the last left.
def test_a_streaming_core_behind_its_serial_port(case, port, tmp_path):
    for check in [
        samples_through_the_port,
        half_a_request_from_an_earlier_client,
        damaged_requests_are_sent_again,
        a_damaged_reply_is_no_result,
        another_core_is_noticed,
        a_wrong_result_is_noticed,
    ]:
        check(case, port, tmp_path)
    lint = "--lint-only", "-Wall", "-Wno-DECLFILENAME", "--top-module", "board_top"
    execute(
        tool("verilator"), *lint, "core.v", "board_top.v", cwd=case.folder / "built/onnx2rtl-work"
    )


def test_what_is_wrong_with_a_port(tmp_path, silent_port):
    package = tmp_path / "package"
    onnx2rtl("compile", FASHION_CNN, "--target", "ulx3s", "-o", package)
    assert "No such file" in refusal("board", package, "--port", tmp_path / "ttyUSB0")
    assert "is not a serial port" in refusal("board", package, "--port", package / "target.yaml")
    assert "for 1 s" in refusal("board", package, "--port", silent_port, "--timeout", 1)
    flags = "--port", silent_port, "--firmware", package / "layers.bin"
    assert "is not the firmware of" in refusal("board", package, *flags)
    with open(silent_port, "rb", buffering=0) as line:
        fcntl.flock(line, fcntl.LOCK_EX)
        assert "another program is using" in refusal("board", package, "--port", silent_port)
