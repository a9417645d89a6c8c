"""Stores what users can keep from a release, whose program is $ONNX2RTL. README.md says when."""

import shutil
import tarfile
import tempfile
from pathlib import Path

from kinds import KINDS

from harness import onnx2rtl, read_json
from releases import answers_in_json, synthesis_in_json, target_names, verbs


def store_kind(kind, folder):
    kind(folder)
    onnx2rtl("run", "package", "--input", "input_0.npy", "-o", "expected", cwd=folder)
    for verb, printed in answers_in_json(folder).items():
        (folder / f"{verb}.json").write_text(printed)
    shutil.rmtree(folder / "sim")


def store_interface(folder, package):
    for part in ("help", "targets"):
        (folder / part).mkdir(parents=True)
    for verb in verbs():
        (folder / f"help/{verb}.txt").write_text(onnx2rtl(verb, "--help").stdout)
    for name in target_names():
        (folder / f"targets/{name}.yaml").write_text(onnx2rtl("targets", name).stdout)
    (folder / "synth.json").write_text(synthesis_in_json(package, folder.with_name("synth")))


def anonymous(entry):
    entry.uid = entry.gid = entry.mtime = 0
    entry.uname = entry.gname = ""
    return entry


def main():
    version = onnx2rtl("--version").stdout.split()[-1]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        for kind in KINDS:
            store_kind(kind, work / kind.__name__)
        package = work / "driver/package"
        store_interface(work / "interface", package)
        stem = f"release-{version}-format-{read_json(package / 'package.json')['format']}"
        with tarfile.open(Path(__file__).with_name(f"{stem}.tar.xz"), "x:xz", preset=9) as archive:
            for kind in KINDS:
                archive.add(work / kind.__name__, f"kinds/{kind.__name__}", filter=anonymous)
            archive.add(work / "interface", "interface", filter=anonymous)


if __name__ == "__main__":
    main()
