"""The first package ever stored still works, and no format is left without a stored package."""

import re
import tarfile
from pathlib import Path

import pytest

import releases
from harness import ROOT, assert_close, onnx2rtl, read_json, read_outputs

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ARCHIVES = sorted((ROOT / "tests/packages").glob("format-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def expected(request):
    with tarfile.open(request.param) as archive:
        archive.extractall()
    return read_outputs("expected")


def test_every_released_format_is_stored(net):
    """A format's number rises once between releases, so all before today's have been released."""
    stored = {int(re.search(r"format-(\d+)", path.name)[1]) for path in releases.ARCHIVES}
    assert stored >= set(range(1, read_json(net.package / "package.json")["format"]))


@pytest.mark.parametrize("command", ["run", "sim"])
def test_a_stored_package_gives_its_answers(expected, command):
    onnx2rtl(command, "package", "--input", "picture.png", "-o", "out")
    # Its Softmax uses the C library's exp.
    assert_close(read_outputs("out"), expected, floor_db=75)


def test_a_stored_config_file_means_the_same(expected):
    onnx2rtl("compile", "model.onnx", "--config", "config.yaml", "-o", "again")
    onnx2rtl("run", "again", "--input", "picture.png", "-o", "out")
    assert_close(read_outputs("out"), expected, floor_db=35)
    old, new = (read_json(f"{folder}/report.json") for folder in ("package", "again"))
    assert {key: type(new.get(key)) for key in old} == {key: type(old[key]) for key in old}
    assert Path("again/driver/net.h").exists()


def test_a_newer_package_is_refused(net):
    Path("newer").mkdir()
    Path("newer/package.json").write_text('{"format": 1000}')
    message = onnx2rtl("run", "newer", *net.input_flags, "-o", "out", status=1).stderr
    assert "format 1000, newer than" in message
