"""A package's driver, copied elsewhere and built with a C compiler alone.

`selftest --no-core` runs the host segments, and plays back what the core would give them.
"""

import re
import shutil

import pytest

from detector import detector, scene
from harness import Case, execute, tool

pytestmark = pytest.mark.no_sanitizer

STRICT = "CFLAGS=-O1 -std=c11 -pedantic -Wall -Wextra -Werror"


@pytest.fixture
def driver(tmp_path):
    case = Case(tmp_path / "case", detector(), scene(150))
    (softmax,) = (node.name for node in case.model.graph.node if node.op_type == "Softmax")
    case.compile("--host", softmax)  # so that the results depend on libm
    copy = shutil.copytree(case.package / "driver", tmp_path / "some where")
    shutil.rmtree(case.folder)
    return copy


def test_libc_and_libm_suffice_and_valgrind_finds_nothing(driver):
    execute("make", "-C", driver, STRICT)
    linked = execute("readelf", "--dynamic", driver / "selftest").stdout
    assert set(re.findall(r"NEEDED.*\[(\w+)\.so", linked)) == {"libc", "libm"}
    wanted = execute("nm", "--undefined-only", driver / "libmodel.a").stdout.split()
    assert "memcpy" in wanted and not {"malloc", "calloc", "realloc"} & set(wanted)
    valgrind = (tool("valgrind"), "--error-exitcode=9", "--leak-check=full")
    assert "passed" in execute(*valgrind, driver / "selftest", "--no-core").stdout


@pytest.mark.parametrize("system", ["arm-linux-gnueabihf", "aarch64-linux-gnu"])
def test_host_segments_on_arm(driver, system):
    tools = (f"CC={tool(f'{system}-gcc')}", f"AR={system}-ar", "LDFLAGS=-static")
    execute("make", "-C", driver, STRICT, *tools)
    qemu = tool(f"qemu-{system.split('-')[0]}")
    assert "passed" in execute(qemu, driver / "selftest", "--no-core").stdout


def test_a_wrong_host_result_is_noticed(driver):
    execute("make", "-C", driver, "CFLAGS=-O0 -Dexpf=exp2f -Dexp=exp2")
    assert "FAILED" in execute(driver / "selftest", "--no-core", status=1).stdout
