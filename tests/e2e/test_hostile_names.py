"""Users' names stay text in all that we write, and never reach a shell."""

import html
import os
import re
from pathlib import Path

import onnx
import pytest

from builder import Graph
from harness import (
    TINY,
    Case,
    assert_identical,
    contents,
    execute,
    onnx2rtl,
    read_json,
    rendered,
    tool,
)

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# Each ends a string or a comment, or runs a command, in one of the languages of a package. The
# command leaves a file in the test's folder, wherever it is run.
TRAPS = [
    '"; touch $FOLDER; "',
    "'; touch $FOLDER; '",
    "$(touch $FOLDER) `touch $FOLDER`",
    "$(shell touch $FOLDER)",
    "} [exec touch $FOLDER] {",
    "*/ \n#error trap\n`include <trap> /*",
    "</script><img src=x onerror=alert(1)>]]>&trap;<!--",
    "%s%n%n @name@ ??/ \x1b[2J\r\x7f\x85 \u2028 trap\\",
    "trap: - [*a, {b} # " + "long " * 20_000,
]
NOT_UTF8 = b"trap\xff\xc0\xaf"
PLACEHOLDER = "#" * len(NOT_UTF8)
CODE = {".v", ".vh", ".f", ".xml", ".tcl", ".xdc", ".dts", ".c", ".h", ".def", ".py", ""}


@pytest.fixture
def traps(in_tmp_path):
    sprung = in_tmp_path / "sprung"
    yield [trap.replace("$FOLDER", str(sprung)) for trap in TRAPS]
    assert not sprung.exists()


def trapped_case(traps, folder="a case"):
    """Each name is that of a node, and begins those of an input and an output."""
    g, outputs = Graph(), []
    for number, name in enumerate([*traps, PLACEHOLDER]):
        x = g.input(f"{name} batch", 2, 3, 3, name=f"{name} in".replace("=", ""))
        y = g.Conv(x, g.weights(2, 2, 1, 1), name=name)
        outputs.append(g.Softmax(y, name=f"{name} on the host") if number % 3 == 0 else y)
    model = g.model(*outputs)
    model.producer_name = model.doc_string = model.graph.name = " ".join(traps)
    case = Case(folder, model)
    spoilt = case.model_path.read_bytes().replace(PLACEHOLDER.encode(), NOT_UTF8)
    case.model_path.write_bytes(spoilt)
    for flags in (case.input_flags, case.calibration_flags):
        flags[:] = [flag.replace(PLACEHOLDER, os.fsdecode(NOT_UTF8)) for flag in flags]
    return case


def code_without_words(package):
    return {
        name: re.sub(rb"\w+", b"", code)
        for name, code in contents(package).items()
        if Path(name).suffix in CODE and not name.startswith(".")
    }


def make_objects(package, name):
    objects = [f"{name}.o", f"{name}_image.o", f"{name}_answer.o", "example.o", "selftest.o"]
    execute(tool("make"), "-C", Path(package) / "driver", "CFLAGS=-Wall -Werror", *objects)


def test_names_reach_code_only_as_identifiers(traps):
    target = Path(os.fsdecode(b"`$(x)' \" {\n" + NOT_UTF8 + b".yaml"))
    escaped = " ".join(traps[:-1]).encode("unicode_escape").decode().replace('"', '\\"')
    target.write_text(f'extends: pynq-z2\ndescription: "{escaped}"')
    case = trapped_case(traps)
    case.compile(target=target)
    plain = trapped_case([f"n{number}" for number in range(len(traps))], "plain")
    plain.compile(target="pynq-z2")
    code = code_without_words(case.package)
    assert {"rtl/onnx2rtl_top.v", "driver/Makefile", "integration/vivado.tcl"} < set(code)
    assert code == code_without_words(plain.package)
    make_objects(case.package, "model")
    onnx2rtl("targets", case.package / "target.yaml")


def test_every_command_takes_the_names(traps):
    case = trapped_case(traps)
    report = case.compile()
    assert {*traps, r"trap\xff\xc0\xaf"} <= {node["name"] for node in report["nodes"]}
    assert_identical(case.simulate(), case.run_integer())
    assert len(case.sim_report()["layers"]) == len(report["layers"])
    for words in [
        ("coverage", case.model_path),
        ("compile", case.model_path, "--dump", "schedule", "-o", "dumped"),
        ("compile", case.model_path, "--config", case.package / "settings.yaml", "-o", "again"),
        ("run", case.model_path, *case.input_flags, "-o", "float"),
        ("sim", case.package, *case.input_flags, "-o", "simulated"),
        ("sim", case.package, "--self-test"),
        ("eval", case.package, "--model", case.model_path, *case.input_flags),
    ]:
        done = onnx2rtl(*words)
        assert "\x1b" not in done.stdout + done.stderr, words[0]


@pytest.mark.no_sanitizer
def test_pages_show_the_names(traps):
    case = trapped_case(traps)
    case.compile()
    onnx2rtl("coverage", case.model_path, "--html", "coverage.html")
    for path in (case.package / "report.html", "coverage.html"):
        page = rendered(path)
        assert "<img" not in page
        assert [trap for trap in traps[:7] if html.escape(trap, quote=False) not in page] == []


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("my model (1).v2.onnx", "my_model_1_v2"),
        ("$(touch sprung);`touch sprung`'\"\n*.onnx", "touch_sprung_touch_sprung"),
        ("-3d.onnx", "model_3d"),
        ("stdio.onnx", "model_stdio"),
        ("模型.onnx", "model"),
        (os.fsdecode(NOT_UTF8 + b".onnx"), "trap"),
        ("x" * 240 + ".onnx", "x" * 48),
        ("example.onnx", "model_example"),
        ("Makefile.onnx", "model_Makefile"),
        ("math.onnx", "model_math"),
    ],
)
def test_awkward_file_names(file, name):
    g = Graph()
    case = Case(".", g.model(g.Relu(g.input(1, 4))))
    onnx.save(case.model, "saved.onnx")
    Path("saved.onnx").rename(file)
    case.package = Path("-a $(touch sprung) `package` #1;'")
    onnx2rtl("compile", "--target", TINY, f"--output={case.package}", "--", file)
    case.package = case.package.resolve()
    assert read_json(case.package / "package.json")["name"] == name
    make_objects(case.package, name)
    case.simulate()
    assert list(Path().rglob("sprung")) == []
