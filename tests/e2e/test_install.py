"""A clone is built, installed and packed, and then deleted. What was installed must still work."""

import json
import re
import shlex
import shutil

import numpy as np
import onnx
import pytest

import harness
from builder import Graph
from harness import (
    FASHION_CNN,
    ROOT,
    TINY,
    Case,
    clone_working_tree,
    execute,
    onnx2rtl,
    tool,
)

pytestmark = pytest.mark.no_sanitizer


def check_manual_page(prefix):
    path = prefix / "share/man/man1/onnx2rtl.1.gz"
    shown = execute(tool("man"), "--warnings", "--local-file", path, env={"LC_ALL": "C"})
    assert shown.stderr == ""
    page = " ".join(shown.stdout.split())
    commands = re.findall(r"^  (\w+)", onnx2rtl("--help").stdout, re.MULTILINE)
    assert len(commands) >= 7
    for command in commands:
        assert " ".join(onnx2rtl(command, "--help").stdout.split()[1:]) in page


CLIENT_PROJECT = """cmake_minimum_required(VERSION 3.20)
project(client C)
find_package(onnx2rtl 0.1 REQUIRED)
add_executable(client "${SOURCE}")
target_link_libraries(client onnx2rtl::onnx2rtl)
"""
CLIENT = ROOT / "examples/library/classify.c"


def check_library(prefix, folder):
    """A C program, built both ways, gets the bits and the cycles that the command line gets."""
    (library,) = prefix.rglob("libonnx2rtl.so")
    exported = execute(
        "nm", "--dynamic", "--defined-only", "--just-symbols", library
    ).stdout.split()
    assert "onnx2rtl_call" in exported and all(name.startswith("onnx2rtl_") for name in exported)
    page = prefix / "share/man/man3/libonnx2rtl.3.gz"
    shown = execute("man", "--warnings", "--local-file", page, env={"LC_ALL": "C"})
    assert shown.stderr == "" and all(name in shown.stdout for name in exported)

    folder.mkdir()
    search = {"PKG_CONFIG_PATH": library.parent / "pkgconfig"}
    flags = shlex.split(execute("pkg-config", "--cflags", "--libs", "onnx2rtl", env=search).stdout)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    execute("cc", *strict, CLIENT, *flags, "-o", folder / "classify")
    (folder / "CMakeLists.txt").write_text(CLIENT_PROJECT)
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DSOURCE={CLIENT}"]
    execute("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build", *options)
    execute("cmake", "--build", folder / "build")

    image = np.random.default_rng(0).random((1, 1, 28, 28), np.float32)
    image.tofile(folder / "image.raw")
    case = Case(folder, FASHION_CNN, {onnx.load(FASHION_CNN).graph.input[0].name: image})
    case.compile()
    (logits,) = case.simulate()
    arguments = [FASHION_CNN, TINY, folder / "image.raw", folder / "from C"]
    done = execute(folder / "classify", *arguments, env={"LD_LIBRARY_PATH": library.parent})
    ran, simulated, report = done.stdout.split("\n", 2)
    for line in (ran, simulated):
        assert np.array(line.split()[1:], np.float32).tobytes() == logits.tobytes()
    assert json.loads(report)["cycles"] == case.sim_report()["cycles"]


# One test, since tests run in several processes, and each would build a fixture again.
def test_installed_programs_need_no_checkout(in_tmp_path, monkeypatch):
    checkout = clone_working_tree(in_tmp_path)
    build = checkout / "build"
    unoptimised = ["-DCMAKE_BUILD_TYPE=None", "-DONNX2RTL_TESTS=OFF"]
    execute(tool("cmake"), "-G", "Ninja", "-S", checkout, "-B", build, *unoptimised)
    execute("cmake", "--build", build, "--parallel", 2)
    execute("cmake", "--install", build, "--prefix", in_tmp_path / "a prefix")
    execute(tool("cpack"), "--config", build / "CPackConfig.cmake", "-B", in_tmp_path)
    shutil.rmtree(checkout)

    (deb,) = in_tmp_path.glob("onnx2rtl_*.deb")
    execute(tool("dpkg-deb"), "--extract", deb, "unpacked")
    depends = execute("dpkg-deb", "--field", deb, "Depends").stdout
    needed = {"verilator", "g++", "make", "libc6", "libprotobuf-c1", "libyaml-0-2", "libopenblas0"}
    assert needed <= {entry.split()[0] for entry in depends.split(",")}

    g = Graph()
    model = g.model(g.Relu(g.Conv(g.input(1, 3, 6, 6), g.weights(4, 3, 3, 3))))
    for prefix in (in_tmp_path / "a prefix", in_tmp_path / "unpacked/usr"):
        monkeypatch.setattr(harness, "PROGRAM", prefix / "bin/onnx2rtl")
        Case(in_tmp_path / f"case {prefix.name}", model).check()
        check_manual_page(prefix)
        assert (prefix / "share/doc/onnx2rtl/docs/boards.md").exists()
    check_library(in_tmp_path / "unpacked/usr", in_tmp_path / "client")
