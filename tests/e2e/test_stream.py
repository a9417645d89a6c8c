"""Streaming cores, from the model to the simulated RTL."""

import json
import re
import shutil
from itertools import pairwise

import numpy as np
import pytest

from builder import Graph
from harness import Case, assert_close, assert_identical, onnx2rtl, refusal, rendered
from qonnx_models import bipolar, evaluate, quant
from streaming import check_rtl, compile_stream, lint, read_strictly

STREAM = ("--architecture", "stream")


def with_samples(folder, model, count=3):
    random = np.random.default_rng(0)
    inputs = {}
    for value in model.graph.input:
        shape = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
        inputs[value.name] = np.float32(random.normal(size=[count, *shape[1:]]))
    return Case(folder, model, inputs)


def perceptron(sizes=(12, 16, 8, 3), zero_share=0.3):
    g = Graph(13)
    x = quant(g, g.input(1, sizes[0]), 0.125, 5)
    for number, shape in enumerate(pairwise(sizes)):
        if number:
            x = quant(g, g.Relu(x), 0.25, 4, signed=0)
        weights = g.random.normal(0, 0.4, shape) * (g.random.random(shape) > zero_share)
        x = g.MatMul(x, quant(g, np.float32(weights), 0.125, 4))
    return g.model(x)


def network_with_every_stage():
    g = Graph()
    x = g.Conv(g.input(1, 3, 7, 6), g.weights(4, 3, 3, 3), g.weights(4), pads=[1] * 4)
    x = g.LeakyRelu(x, alpha=0.2)
    x = g.Add(g.Conv(x, g.weights(4, 1, 3, 3), pads=[2] * 4, dilations=[2, 2], group=4), x)
    left, right = g.Split(
        g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), [1, 3], axis=1, outputs=2
    )
    gate = g.Sigmoid(g.GlobalAveragePool(right))
    x = g.Concat(g.Mul(right, gate), g.Tanh(left), axis=1)
    x = g.Resize(x, None, np.float32([1, 1, 2, 1]), mode="nearest")
    x = g.Conv(x, g.weights(2, 2, 2, 2), strides=[2, 1], group=2)
    return g.model(g.Softmax(g.Gemm(g.Flatten(x), g.weights(5, 16), transB=1)), g.ArgMax(x, axis=1))


def stages(case):
    return [stage["folding"] for stage in case.report()["stages"]]


@pytest.fixture(scope="module")
def unrolled(tmp_path_factory):
    case = with_samples(tmp_path_factory.mktemp("unrolled"), perceptron(), count=40)
    compile_stream(case, interval=1)
    return case


def test_an_unrolled_perceptron_gives_the_models_own_integers_every_clock(unrolled):
    assert unrolled.host_ops() == set()
    assert unrolled.report()["estimated_resources"]["dsps"] == 0
    assert_identical(unrolled.run_integer(), evaluate(unrolled))
    lint(unrolled.package)
    read_strictly(unrolled.package)
    measured = check_rtl(unrolled, interval=1)
    assert measured["latency_cycles"] <= 5
    assert measured["dram_read_bytes"] == 0


def test_every_kind_of_stage_when_folded(tmp_path):
    case = with_samples(tmp_path, network_with_every_stage(), count=1)
    compile_stream(case, interval=400)
    assert case.host_ops() == set()
    assert_close(case.run_integer()[:1], case.run_onnxruntime()[:1], floor_db=55)
    lint(case.package)
    read_strictly(case.package)
    check_rtl(case, interval=400)


def test_signs_are_counted_and_bytes_share_dsps(tmp_path):
    g = Graph(13)
    x = g.MatMul(bipolar(g, g.input(1, 20), 1.0), bipolar(g, g.weights(20, 12), 0.5))
    x = bipolar(g, g.Add(g.Mul(x, g.weights(12)), g.weights(12)), 1.0)
    x = g.MatMul(x, bipolar(g, g.weights(12, 8), 1.0))
    x = g.MatMul(quant(g, g.Mul(x, 9.3), 1.0, 8), quant(g, g.weights(8, 12), 1 / 128, 8))
    case = with_samples(tmp_path, g.model(quant(g, x, 4.0, 8)), count=20)
    compile_stream(case, interval=16)
    sums = [stage for stage in stages(case) if "products" in stage]
    assert all("by sign, 1-bit weights on 1 bits" in stage for stage in sums[:2])
    assert "two to a DSP" in sums[2]
    assert_identical(case.run_integer(), evaluate(case))
    lint(case.package)
    read_strictly(case.package)
    check_rtl(case, interval=16)


def test_a_longer_interval_and_zero_weights_take_less_area(tmp_path):
    def luts(interval, zero_share):
        case = with_samples(tmp_path, perceptron((32, 32, 32), zero_share))
        report = compile_stream(case, interval=interval)
        assert interval / 2 < report["estimated_interval_cycles"] <= interval
        return report["estimated_resources"]["luts"]

    dense = luts(1, 0)
    assert luts(1, 0.75) < 0.4 * dense
    assert luts(256, 0) < luts(32, 0) < 0.5 * dense


@pytest.mark.no_sanitizer
def test_the_estimate_of_luts_is_near_the_count_of_yosys(tmp_path):
    g = Graph()
    weights = quant(g, g.constant(g.random.normal(size=(128, 32)).astype("f")), 1.0, 2)
    model = g.model(g.MatMul(quant(g, g.input(1, 128), 1.0, 2), weights))
    case = with_samples(tmp_path, model)
    compile_stream(case, interval=64)
    report = json.loads(onnx2rtl("synth", case.package, "--json").stdout)
    assert report["estimated"]["luts"] == pytest.approx(report["luts"], rel=0.1)


def test_with_no_interval_it_takes_the_fastest_that_fits(tmp_path):
    case = with_samples(tmp_path, perceptron((64, 64, 32)))
    report = case.compile(target="icebreaker")
    assert report["architecture"] == "stream"
    assert report["estimated_resources"]["luts"] <= 0.85 * report["device_resources"]["luts"]
    faster = ("--interval", report["estimated_interval_cycles"] // 3)
    message = refusal(
        "compile", case.model_path, "--target", "icebreaker", *faster, "-o", tmp_path / "no"
    )
    assert re.search(r"icebreaker has 5280: 'MatMul_\d+' needs \d+.*fit at --interval \d+", message)


def test_a_network_that_never_fits_says_which_layer_needs_what(tmp_path):
    g = Graph()
    case = Case(tmp_path, g.model(g.MatMul(g.input(1, 200), g.weights(200, 200), name="huge")))
    flags = (*case.calibration_flags, "--target", "icebreaker", "-o", case.package)
    message = refusal("compile", case.model_path, *flags)
    assert re.search(r"'huge' needs \d+.*No interval makes it fit.*tiled core", message)
    assert not case.package.exists()


REFUSED = {
    "two computed matrices": lambda g, x: g.MatMul(x, g.Relu(x), name="culprit"),
    "linear Resize": lambda g, x: g.Resize(
        x, None, np.float32([1, 1, 2, 2]), mode="linear", name="culprit"
    ),
    "host nodes between its layers": lambda g, x: g.Conv(
        g.Floor(x, name="culprit"), g.weights(32, 32, 3, 3)
    ),
}


@pytest.mark.parametrize("reason", REFUSED)
@pytest.mark.parametrize("verb", ["compile", "coverage"])
def test_what_it_cannot_run_is_refused_by_name(tmp_path, verb, reason):
    g = Graph()
    x = g.Conv(g.input(1, 2, 6, 6), g.weights(32, 2, 1, 1))
    case = Case(tmp_path, g.model(REFUSED[reason](g, x)))
    output = ("-o", case.package) if verb == "compile" else ()
    message = refusal(verb, case.model_path, *STREAM, *output)
    assert all(words in message for words in ("'culprit'", reason, "--architecture tiled"))


def test_host_nodes_may_lie_at_the_ends(tmp_path):
    g = Graph()
    case = Case(tmp_path, g.model(g.Floor(g.MatMul(g.Ceil(g.input(1, 8)), g.weights(8, 4)))))
    case.compile(config="architecture: stream\ninterval: 8\n", target="bench256")
    assert case.host_ops() == {"Floor", "Ceil"}
    assert case.report()["estimated_interval_cycles"] == 8
    assert "run the host's nodes" in (case.package / "driver/model.h").read_text()


def test_flags_of_the_other_core_are_explained(unrolled, tmp_path):
    model, out = unrolled.model_path, ("-o", tmp_path / "no")
    assert "add --architecture stream" in refusal("compile", model, "--interval", 4, *out)
    assert "weights are part of its logic" in refusal(
        "compile", model, "--core", unrolled.package, *out
    )
    tiled = ("--target", "icebreaker", "--architecture", "tiled")
    assert "does not fit an iCE40" in refusal("compile", model, *tiled, *out)
    assert "has no driver" in refusal("sim", unrolled.package, "--self-test")


def test_eval_and_the_page_know_the_core(unrolled, in_tmp_path):
    onnx2rtl("eval", unrolled.package, "--model", unrolled.model_path, *unrolled.input_flags)
    page = rendered(unrolled.package / "report.html")
    assert all(words in page for words in ("Latency", "Stages", "unrolled into"))
    assert "Contiguous memory" not in page


def test_sim_names_the_first_layer_that_is_wrong(unrolled, tmp_path):
    package = shutil.copytree(unrolled.package, tmp_path / "package")
    adders = package / "rtl/onnx2rtl_s3_adders.v"
    adders.write_text(adders.read_text().replace("1'b0} + {", "1'b0} - {", 1))
    message = refusal("sim", package, *unrolled.input_flags, "-o", tmp_path / "out")
    assert re.search(r"layer 1 'MatMul_\d+' differs from the integer model on sample", message)
    assert not (tmp_path / "out").exists()


def test_a_damaged_description_is_refused(unrolled, tmp_path):
    package = shutil.copytree(unrolled.package, tmp_path / "package")
    original = (package / "streams.json").read_text()
    for old, new in [('"lanes": 12', '"lanes": 11'), ('"s_axis_0"', '"a); $finish"'), ("{", "")]:
        (package / "streams.json").write_text(original.replace(old, new, 1))
        assert "streams.json" in refusal(
            "sim", package, *unrolled.input_flags, "-o", tmp_path / "out"
        )
