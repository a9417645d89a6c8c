"""`coverage` in each of its forms, and the HTML pages as a browser shows them."""

import html
import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from builder import Graph
from harness import onnx2rtl, read_json, refusal, rendered

HOSTILE = "</script><img src=x onerror=alert(1)>|`\x1b[2J"

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def save_model(path="model.onnx", *extra_ops, name="conv", size=8):
    g = Graph()
    y = g.Conv(g.input(1, 4, size, size, name="x"), g.weights(8, 4, 3, 3), name=name)
    y = g.Hardmax(g.Flatten(g.Relu(y)))
    for op in extra_ops:
        y = g.node(op, y, domain="com.example")
    onnx.save(g.model(y), path)


def coverage_json(*words, status=0):
    return json.loads(onnx2rtl("coverage", *words, "--json", status=status).stdout)


def test_agrees_with_compile():
    save_model()
    coverage = coverage_json("model.onnx")
    onnx2rtl("compile", "model.onnx", "-o", "out")
    report = read_json("out/report.json")
    for field in ["nodes", "macs", "accelerated_macs", "accelerator_segments", "segments"]:
        assert coverage[field] == report[field]
    placements = [node["placement"] for node in coverage["nodes"]]
    assert placements == ["accelerator", "fused", "folded", "host"]
    assert coverage["nodes"][-1]["reason"]
    assert coverage["macs"] == 8 * 6 * 6 * 4 * 3 * 3


def test_table_and_strict():
    save_model()
    table = onnx2rtl("coverage", "model.onnx").stdout
    assert "4 nodes: 1 accelerator, 1 fused, 1 folded, 1 host." in table
    assert "10,368 MACs: 100% on the accelerator, in 1 segment, but the host" in table
    assert "Hardmax" in refusal("coverage", "model.onnx", "--strict")


def test_goes_on_past_unsupported_nodes():
    save_model("model.onnx", "Warp", "Weft")
    nodes = coverage_json("model.onnx", status=1)["nodes"]
    assert [node["op"] for node in nodes if node["placement"] == "unsupported"] == ["Warp", "Weft"]
    assert "Warp, Weft" in refusal("coverage", "model.onnx")


def test_an_unknown_total_gives_no_share():
    save_model("model.onnx", "Warp")
    assert coverage_json("model.onnx", status=1)["macs_known"] is False
    table = onnx2rtl("coverage", "model.onnx", status=1).stdout
    assert "of an unknown total: the work of 1 node" in table and "100%" not in table
    save_model("model.onnx")
    assert coverage_json("model.onnx")["macs_known"] is True


def test_matrix_ranks_missing_operators():
    save_model("a.onnx", "Rare", "Warp")
    save_model("b.onnx", "Warp", size="side")
    Path("broken.onnx").write_text("not a model")
    words = ["broken.onnx", "a.onnx", "b.onnx", "--shape", "x=1x4x8x8"]
    matrix = coverage_json(*words, status=1)
    assert [model["loaded"] for model in matrix["models"]] == [False, True, True]
    assert [row["op"] for row in matrix["operators"][:3]] == ["Warp", "Rare", "Hardmax"]
    markdown = onnx2rtl("coverage", *words, "--markdown", status=1).stdout
    assert "| Warp | 2 |  |  | 1U | 1U |" in markdown
    assert "no model has that input" in refusal("coverage", *words, "--shape", "y=1")


def test_lists_operators_without_a_model():
    listing = coverage_json()
    names = [row["op"] for row in listing["operators"] + listing["other_domains"]]
    assert {"Conv", "Resize", "Split", "FusedConv"} <= set(names)
    assert f"{len(names)} operators" in onnx2rtl("coverage").stdout


def test_names_stay_text():
    save_model(name=HOSTILE)
    assert coverage_json("model.onnx")["nodes"][0]["name"] == HOSTILE
    assert "\x1b" not in onnx2rtl("coverage", "model.onnx").stdout
    markdown = onnx2rtl("coverage", "model.onnx", "--markdown").stdout
    assert r"\</script\>\<img src=x onerror=alert(1)\>\|\`" in markdown


def test_names_that_are_not_utf8():
    save_model(name="cafe")
    model = Path("model.onnx")
    model.write_bytes(model.read_bytes().replace(b"cafe", b"caf\xe9"))
    onnx2rtl("compile", model, "-o", "out")
    assert read_json("out/report.json")["nodes"][0]["name"] == r"caf\xe9"


@pytest.mark.no_sanitizer
def test_package_page_in_a_browser():
    save_model(name=HOSTILE)
    np.save("x.npy", np.ones((1, 4, 8, 8)))
    onnx2rtl("compile", "model.onnx", "--calib", "x.npy", "-o", "out")
    page = rendered("out/report.html")
    assert "<img" not in page
    assert html.escape(HOSTILE) in page
    assert re.findall(r'class="node (\w+)', page) == ["accelerator", "fused", "folded", "host"]
    assert {"Cycles", "Error", "Scales", "Memory", "Core"} <= set(re.findall("<h2>(.*?)<", page))
    assert not re.search(r'(src|href)="(?!#|data:)', page)


@pytest.mark.no_sanitizer
def test_coverage_page_draws_a_large_graph():
    g = Graph()
    y = g.input(1, 4, 4, 4)
    for _ in range(700):
        y = g.Add(y, g.Relu(g.Conv(y, g.weights(4, 4, 1, 1))))
    onnx.save(g.model(y), "large.onnx")
    save_model("odd.onnx", "Warp")
    onnx2rtl("coverage", "large.onnx", "odd.onnx", "--html", "page.html", status=1)
    page = rendered("page.html")
    places = re.findall(r'class="node [^"]*" transform="(.*?)"', page)
    assert len(set(places)) == 2100
    assert page.count('class="edge"') == 4 * 700 - 2
    assert "Operators by model" in page
