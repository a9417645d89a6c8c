"""What is asked of a release when it is stored, and of today's program to compare with it."""

import re
import shutil
import tarfile
from pathlib import Path

from harness import ROOT, onnx2rtl

ARCHIVES = sorted((ROOT / "tests/packages").glob("release-*.tar.xz"))


def release_name(archive):
    return archive.name.split("-")[1]


def kinds_in(archive):
    with tarfile.open(archive) as opened:
        paths = [Path(name) for name in opened.getnames()]
    return [path.name for path in paths if path.parent == Path("kinds")]


def unpacked(archive, tmp_path_factory):
    """The archive's folder, which all tests of a session share."""
    folder = tmp_path_factory.getbasetemp() / archive.name
    if not folder.exists():
        with tarfile.open(archive) as opened:
            opened.extractall(folder)
    return folder


def verbs():
    return re.findall(r"^  ([a-z]+) ", onnx2rtl("--help").stdout, re.M)


def target_names():
    table = onnx2rtl("targets").stdout.split("\n\n")[0]
    return [row.split()[0] for row in table.splitlines()[1:]]


def evaluation(kind):
    flags = ("--model", "model.onnx", "--input", "input_0.npy", "--json")
    return onnx2rtl("eval", "package", *flags, cwd=kind).stdout


def coverage(kind):
    return onnx2rtl("coverage", "model.onnx", "--config", "config.yaml", "--json", cwd=kind).stdout


def answers_in_json(kind):
    onnx2rtl("sim", "package", "--input", "input_0.npy", "-o", "sim", cwd=kind)
    simulation = (kind / "sim/sim.json").read_text()
    return {"coverage": coverage(kind), "eval": evaluation(kind), "sim": simulation}


def synthesis_in_json(package, copy):
    """Yosys takes minutes over a core, so a copy of the package gets one register in its place."""
    top = shutil.copytree(package, copy) / "rtl/onnx2rtl_top.v"
    stand_in = "reg held; always @(posedge aclk) held <= aresetn; assign irq = held;\nendmodule\n"
    top.write_text(top.read_text().split("    o2r_core #(")[0] + stand_in)
    return onnx2rtl("synth", copy, "--json").stdout


def field_types(value, path=""):
    """Each field's path and kind, as a set of pairs. The items of a list share one path."""
    if isinstance(value, dict):
        inner = (field_types(item, f"{path}.{key}") for key, item in value.items())
    elif isinstance(value, list):
        inner = (field_types(item, f"{path}[]") for item in value)
    else:
        inner = ()
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {(path, kind)}.union(*inner)


def assert_keeps_fields(old, new):
    """A figure that is not known may be null on either side, and warnings come and go."""
    now = field_types(new)
    paths = {path for path, _ in now}
    lost = [
        (path, kind)
        for path, kind in sorted(field_types(old) - now)
        if (path, "NoneType") not in now
        and not (kind == "NoneType" and path in paths)
        and not path.startswith(".warnings[]")
    ]
    assert not lost, f"fields that are gone, or have another type: {lost}"
