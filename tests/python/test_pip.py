"""pip installs the package in each way, into a fresh environment, and the checkout then goes."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import FASHION_CNN, TINY, Case, assert_identical, clone_working_tree, execute

USE = """
import sys, numpy as np, onnx2rtl
images = np.load("input_0.npy")
package = onnx2rtl.compile("model.onnx", calib=images, target=sys.argv[1])
simulated = package.sim(images)
(ran,) = package.run(images)
np.savez("got.npz", ran=ran, simulated=simulated.outputs[0], cycles=simulated.cycles)
print(onnx2rtl.__file__)
"""
# These are what the system's packages supply to a build that is not a whole wheel.
BUNDLED = ("protobuf-c", "yaml", "jansson", "zip", "openblas", "GraphicsMagick")


@pytest.mark.parametrize("way", ["wheel", "git", "checkout"])
def test_an_installed_package_gives_the_bits_of_the_command_line(tmp_path, monkeypatch, way):
    for name in ("ONNX2RTL_LIBRARY", "PYTHONPATH"):
        monkeypatch.delenv(name)
    checkout, environment = clone_working_tree(tmp_path), tmp_path / "environment"
    if way == "wheel":
        execute(checkout / "scripts/wheel.sh", tmp_path / "wheel")
        (source,) = (tmp_path / "wheel").glob("onnx2rtl-*-py3-none-manylinux*.whl")
    else:
        monkeypatch.setenv("SKBUILD_CMAKE_BUILD_TYPE", "None")  # unoptimised, to save time
        source = checkout if way == "checkout" else f"git+{(tmp_path / 'origin.git').as_uri()}"
    execute(sys.executable, "-m", "venv", environment)
    execute(environment / "bin/pip", "install", "--no-compile", source)
    shutil.rmtree(checkout)
    shutil.rmtree(tmp_path / "origin.git")

    images = np.random.default_rng(0).random((2, 1, 28, 28), np.float32)
    case = Case(
        tmp_path / "case", FASHION_CNN, {onnx.load(FASHION_CNN).graph.input[0].name: images}
    )
    case.compile()
    expected = case.simulate()
    used = execute(environment / "bin/python", "-c", USE, TINY, cwd=case.folder)
    got, installed = np.load(case.folder / "got.npz"), Path(used.stdout.strip()).parent
    assert_identical([got["ran"], got["simulated"]], expected * 2)
    assert got["cycles"] == case.sim_report()["cycles"]
    assert installed.is_relative_to(environment) and (installed / "py.typed").exists()

    flags = [*case.input_flags, "-o", tmp_path / "out"]
    execute(environment / "bin/onnx2rtl", "run", case.package, *flags)
    assert_identical([np.load(tmp_path / "out/output_0.npy")], expected)
    for binary in ("onnx2rtl", "libonnx2rtl.so") if way == "wheel" else ():
        needed = execute("ldd", installed / binary).stdout
        for name in BUNDLED:
            found = re.search(rf"lib{name}\S* => (\S+)", needed)[1]
            assert found.startswith(os.fspath(environment))
