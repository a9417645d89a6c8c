"""A released package of every kind still works, and its core still takes new models."""

import json
import shutil
from pathlib import Path

import pytest

from harness import assert_close, assert_identical, contents, onnx2rtl, read_json, read_outputs
from releases import (
    ARCHIVES,
    assert_keeps_fields,
    coverage,
    evaluation,
    kinds_in,
    release_name,
    unpacked,
)

KINDS = [
    pytest.param((archive, name), id=f"{release_name(archive)}-{name}")
    for archive in ARCHIVES
    for name in kinds_in(archive)
]


@pytest.fixture(params=KINDS)
def kind(request, tmp_path_factory, in_tmp_path):
    """The kind's folder, which no test changes. Each works in a folder of its own."""
    archive, name = request.param
    return unpacked(archive, tmp_path_factory) / "kinds" / name


def infer(verb, package, kind, *flags):
    onnx2rtl(verb, package, "--input", kind / "input_0.npy", "-o", verb, *flags)
    return read_outputs(verb)


def assert_gives_stored_answers(outputs, kind):
    nodes = read_json(kind / "package/report.json")["nodes"]
    if any(node["placement"] == "host" for node in nodes):  # which may call the C library's exp
        assert_close(outputs, read_outputs(kind / "expected"), floor_db=75)
    else:
        assert_identical(outputs, read_outputs(kind / "expected"))


def test_run(kind):
    assert_gives_stored_answers(infer("run", kind / "package", kind), kind)


def test_sim(kind):
    assert_gives_stored_answers(infer("sim", kind / "package", kind), kind)
    old, new = read_json(kind / "sim.json"), read_json("sim/sim.json")
    assert_keeps_fields(old, new)
    for figure in ("cycles", "estimated_cycles", "macs", "utilization", "dram_write_bytes"):
        assert new[figure] == old[figure], figure


def test_self_test(kind):
    assert onnx2rtl("sim", kind / "package", "--self-test").stdout.endswith("self-test passed\n")


def test_eval(kind):
    old, new = read_json(kind / "eval.json"), json.loads(evaluation(kind))
    # A package without its real numbers cannot rank its layers.
    assert_keeps_fields(old | {"worst_layers": []}, new)
    # The release took a quantized model's own rounding for error.
    expected = 200 if kind.name == "quantized" else old["sqnr_db"]
    assert new["sqnr_db"] == pytest.approx(expected, abs=1)


def test_coverage(kind):
    assert_keeps_fields(read_json(kind / "coverage.json"), json.loads(coverage(kind)))


def compile_again(kind, *flags):
    onnx2rtl("compile", kind / "model.onnx", "--config", kind / "config.yaml", *flags, "-o", "new")
    return read_json("new/report.json")


def assert_as_good(outputs, kind):
    """A later compiler may choose other scales. An index may then turn a near tie the other way."""
    expected = read_outputs(kind / "expected")
    floor_db = 20 if "int8" in (kind / "config.yaml").read_text() else 50
    for got, want in zip(outputs, expected, strict=True):
        if want.dtype.kind == "f":
            assert_close([got], [want], floor_db)
        else:
            assert (got == want).mean() > 0.99


def test_the_config_and_target_files_mean_the_same(kind):
    names_a_core = "core:" in (kind / "config.yaml").read_text()
    report = compile_again(kind, *([] if names_a_core else ["--target", kind / "board.yaml"]))
    assert_keeps_fields(read_json(kind / "package/report.json"), report)
    assert_as_good(infer("run", "new", kind), kind)


def test_a_deployed_core_takes_a_new_package(kind):
    old = shutil.copytree(kind / "package", Path("deployed"))
    report = compile_again(kind, "--core", old)
    assert contents("new/rtl") == contents(old / "rtl")
    assert report["accelerated_macs"] >= read_json(old / "report.json")["accelerated_macs"]
    shutil.rmtree(old)
    simulated = infer("sim", "new", kind, "--stall-seed", 1)
    assert_identical(simulated, infer("run", "new", kind))
    assert_as_good(simulated, kind)


def test_a_released_core_that_a_zynq_7000_would_refuse(tmp_path_factory, in_tmp_path):
    kind = unpacked(ARCHIVES[0], tmp_path_factory) / "kinds/driver"
    old = shutil.copytree(kind / "package", Path("deployed"))
    simulate = ("sim", old, "--input", kind / "input_0.npy", "-o", "out")
    assert "AxPROT" not in onnx2rtl(*simulate).stderr
    stated = (old / "target.yaml").read_text()
    (old / "target.yaml").write_text(stated.replace("processor: none", "processor: zynq7"))
    assert "AxPROT" in onnx2rtl(*simulate).stderr
    assert "AxPROT" in onnx2rtl("compile", kind / "model.onnx", "--core", old, "-o", "new").stderr
    assert read_json("out/sim.json")["clipping"]["core_clipped"] is None
