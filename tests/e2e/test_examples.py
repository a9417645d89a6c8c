"""The examples, run as a user runs them."""

import re
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from harness import PROGRAM, ROOT, WIDE, assert_close, execute, onnx2rtl, read_json, read_outputs

pytestmark = pytest.mark.no_sanitizer


def run_example(name, folder, package="package", on_host=()):
    # Drivers build several times faster without optimisation.
    environment = {"PYTHONPATH": ROOT / "examples", "ONNX2RTL": PROGRAM, "CFLAGS": "-O0"}
    command = (sys.executable, "-m", f"{name}.run", folder, "--target", WIDE)
    printed = execute(*command, env=environment).stdout
    nodes = read_json(folder / package / "report.json")["nodes"]
    assert [node["name"] for node in nodes if node["placement"] == "host"] == list(on_host)
    return printed


@pytest.mark.parametrize("name", ["fashion_cnn", "fashion_mobile"])
def test_classifier_names_the_garments(tmp_path, name):
    printed = run_example(name, tmp_path)
    assert re.search(r"^ +0  ankle boot +ankle boot$", printed, re.MULTILINE)
    assert printed.endswith("8 of 8 right\n")


def test_segmentation_draws_the_shapes_that_it_finds(tmp_path):
    run_example("segmentation", tmp_path)
    _, found, truth = np.split(np.asarray(Image.open(tmp_path / "result.png")), 3)
    assert len(np.unique(truth.reshape(-1, 3), axis=0)) == 5  # four classes and the frame
    assert np.mean(np.all(found == truth, axis=2)) > 0.99


def test_the_cascade_asks_its_second_model_only_when_unsure(tmp_path):
    printed = run_example("two_models", tmp_path, package="first")
    pixels = np.fromfile(tmp_path / "pictures.raw", np.uint8).reshape(-1, 1, 28, 28)
    np.save(tmp_path / "images.npy", pixels / 255)

    def odds(name):
        onnx2rtl("run", tmp_path / name, "--input", tmp_path / "images.npy", "-o", tmp_path / "out")
        powers = np.exp(read_outputs(tmp_path / "out")[0])
        return powers / powers.sum(1, keepdims=True)

    first = odds("first")
    unsure = first.max(1) < 0.9
    assert 0 < unsure.sum() < len(unsure)
    expected = np.where(unsure[:, None], (first + odds("second")) / 2, first)
    lines = np.array(re.findall(r"class (\d), probability ([\d.]+), from (\w+)", printed))
    np.testing.assert_array_equal(lines[:, 0].astype(int), expected.argmax(1))
    np.testing.assert_allclose(lines[:, 1].astype(float), expected.max(1), atol=6e-4)
    np.testing.assert_array_equal(lines[:, 2] == "both", unsure)


def test_the_custom_median_comes_before_the_edge_detector(tmp_path):
    run_example("custom_operator", tmp_path, on_host=["denoise"])
    padded = np.pad(np.load(tmp_path / "images.npy"), [(0, 0), (0, 0), (1, 1), (1, 1)], "edge")
    grey = np.median(sliding_window_view(padded, (3, 3), (2, 3)), (4, 5)).mean(1, keepdims=True)
    sobel = np.outer([1, 2, 1], [-1, 0, 1]) / 4
    windows = sliding_window_view(grey, (3, 3), (2, 3))
    edges = np.max([abs((windows * kernel).sum((4, 5))) for kernel in (sobel, sobel.T)], 0)
    assert_close(read_outputs(tmp_path / "sim"), [edges.astype(np.float32)], floor_db=60)


def test_the_stream_of_morse_code_is_read(tmp_path):
    assert run_example("morse", tmp_path).endswith("heard: THE QUICK BROWN FOX\n")
