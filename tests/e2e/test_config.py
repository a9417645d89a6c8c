"""The config file, and the flags that override it."""

from pathlib import Path

import numpy as np
import onnx
import pytest

from builder import Graph
from harness import TINY, onnx2rtl, read_json, read_outputs, refusal

CONFIG = """\
version: 1
name: from_file
target: board.yaml
precision: int8
shapes:
  image: [1, 2, 6, 6]
constants:
  scales: [1, 1, 2, 2]
calibration:
  samples: {image: data/calib.npy}
  method: minmax
host: [second]
"""


@pytest.fixture(autouse=True)
def project(in_tmp_path):
    g = Graph()
    image, scales = g.input(1, 2, "height", "width", name="image"), g.input(4, name="scales")
    first = g.Conv(image, g.weights(4, 2, 1, 1), name="first")
    larger = g.Resize(first, None, scales, name="larger")
    onnx.save(g.model(g.Conv(larger, g.weights(3, 4, 1, 1), name="second")), "model.onnx")
    (in_tmp_path / "project/data").mkdir(parents=True)
    np.save("project/data/calib.npy", np.random.default_rng(0).normal(size=(3, 2, 6, 6)))
    np.save("project/data/scales.npy", np.float32([1, 1, 3, 3]))
    Path("project/board.yaml").write_text(TINY.read_text())


def command(config):
    Path("project/config.yaml").write_bytes(config.encode() if isinstance(config, str) else config)
    return "compile", "model.onnx", "--config", "project/config.yaml", "-o", "out"


def compiled(config, *flags):
    onnx2rtl(*command(config), *flags)
    return read_json("out/report.json")


def host_nodes(report):
    return [node["name"] for node in report["nodes"] if node["placement"] == "host"]


def test_keys_take_effect_with_paths_relative_to_the_file():
    report = compiled(CONFIG)
    assert (report["name"], report["precision"]) == ("from_file", "int8")
    assert report["multipliers"] < 64
    assert report["calibration_samples"] == 3
    assert report["outputs"][0]["shape"] == [1, 3, 12, 12]
    assert host_nodes(report) == ["second"]


def test_flags_override_it():
    np.save("other.npy", np.ones((1, 2, 4, 5)))
    flags = "--name flag --target bench256 --precision int16 --shape image=1x2x4x5 --host first"
    flags += " --const scales=project/data/scales.npy --calib other.npy"
    report = compiled(CONFIG, *flags.split())
    assert (report["name"], report["precision"], report["multipliers"]) == ("flag", "int16", 512)
    assert report["calibration_samples"] == 1
    assert report["outputs"][0]["shape"] == [1, 3, 12, 15]
    assert "first" in host_nodes(report)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_saved_on_windows(encoding):
    assert compiled(CONFIG.replace("\n", "\r\n").encode(encoding)) == compiled(CONFIG)


def test_overrides_by_tensor_and_layer():
    report = compiled(
        "constants: {scales: data/scales.npy}\ncalibration: {samples: data/calib.npy}\n"
        "tensors: {image: {range: [-100, 100]}}\nlayers: {second: {weights: int8}}"
    )
    scales = {buffer["name"]: buffer["scale"] for buffer in report["buffers"]}
    bits = {layer["name"]: layer["weight_bits"] for layer in report["layers"]}
    assert scales["image"] == pytest.approx(100 / 32767, rel=1e-3)
    assert (bits["first"], bits["second"]) == (16, 8)


def test_part_of_a_model():
    np.save("middle.npy", np.ones((1, 4, 2, 2)))
    flags = "--inputs first:0 --outputs larger:0 --const scales=1,1,2,3 --input middle.npy"
    onnx2rtl("run", "model.onnx", *flags.split(), "-o", "out")
    np.testing.assert_array_equal(read_outputs("out")[0], np.ones((1, 4, 4, 6)))


def test_a_packages_settings_give_its_placement_again():
    report = compiled(CONFIG)
    again = onnx2rtl("compile", "model.onnx", "--config", "out/settings.yaml", "-o", "again")
    assert "noise" in again.stderr
    for field in ["nodes", "core", "inputs"]:
        assert read_json("again/report.json")[field] == report[field]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("precision:", "precison:", "config.yaml:4: unknown key 'precison'; did you mean 'prec"),
        ("  method", "  methd", "config.yaml:11: unknown key 'methd' in 'calibration'"),
        ("version: 1", "version: 3", "needs a newer onnx2rtl"),
        ("[1, 2, 6, 6]", "big", "config.yaml:6: 'big' is not a shape"),
        ("[1, 1, 2, 2]", "absent.npy", "there is no 'project/absent.npy'"),
        ("board.yaml", "bench265", "did you mean 'bench256'?"),
        ("  image: [", "  imago: [", "imago"),
        ("  scales: [", "  scale: [", "'scale'"),
        ("{image:", "{picture:", "no input 'picture'"),
        ("[second]", "[secnd]", "secnd"),
        ("host: [second]", "outputs: [nowhere]", "nowhere"),
        ("host: [second]", "layers: {nowhere: {weights: int8}}", "nowhere"),
        ("host: [second]", "tensors: {nowhere: {headroom: 2}}", "nowhere"),
        ("host: [second]", "tensors: {image: {range: [1, 0]}}", "low first"),
        ("host: [second]", "custom_operators: {op: Nowhere, function: f}", "Nowhere"),
    ],
)
def test_mistakes(old, new, says):
    assert says in refusal(*command(CONFIG.replace(old, new)))
    assert not Path("out").exists()
