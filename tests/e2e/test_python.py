"""The Python package. tests/python has the tests that need PyTorch, Dask, Jupyter or a wheel."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

import harness
import onnx2rtl
from builder import Graph
from harness import ROOT, TINY, Case, assert_close, assert_identical, contents

pytestmark = pytest.mark.no_sanitizer

IMAGES = np.random.default_rng(0).random((9, 3, 6, 6), np.float32)
LABELS = np.arange(9) % 4


def classifier():
    g = Graph()
    y = g.Relu(g.Conv(g.input("N", 3, 6, 6), g.weights(4, 3, 3, 3)))
    return g.model(g.Flatten(g.GlobalAveragePool(y)))


def two_inputs():
    g = Graph()
    return g.model(g.Sub(g.input(1, 4, name="a"), g.input(1, 4, name="b=c")))


def unsupported():
    g = Graph()
    return g.model(g.node("Mystery", g.Relu(g.input(1, 4)), name="it's odd", domain="example"))


@pytest.fixture(scope="module")
def package():
    return onnx2rtl.compile(classifier(), IMAGES, target=TINY)


def test_it_gives_the_files_and_bits_of_the_command_line(tmp_path, package):
    case = Case(tmp_path, classifier(), {"x0": IMAGES})
    assert package.report == case.compile()
    assert contents(package.folder) == contents(case.package)
    assert_identical(package.run(IMAGES), case.run_integer())
    assert_identical(onnx2rtl.load(case.package).run(IMAGES), case.run_integer())
    assert_identical(onnx2rtl.run(classifier(), IMAGES), case.run_float())
    simulated = package.sim(IMAGES, stall_seed=3)
    assert_identical(simulated.outputs, case.simulate("--stall-seed", 3))
    assert simulated.keys() == case.sim_report().keys()
    assert simulated.cycles == case.sim_report()["cycles"]
    assert "bit for bit" in str(simulated)


def test_every_verb_is_a_function_and_every_flag_a_keyword(package):
    for name, verb in onnx2rtl.VERBS.items():
        shown = harness.onnx2rtl(name, "--help").stdout
        assert callable(getattr(onnx2rtl, name))
        assert len(verb.flags) + 1 == sum(line.lstrip()[:1] == "-" for line in shown.splitlines())
        assert all(f"--{keyword.replace('_', '-')} " in shown for keyword in verb.flags)
    assert "kv260" in [target.name for target in onnx2rtl.targets(precision="int8").targets]
    assert "pass" in package.sim(self_test=True).text.lower()
    with pytest.raises(onnx2rtl.Error, match="no-yosys"):
        package.synth(yosys="no-yosys")


def test_config_keys_targets_and_constants_come_from_memory(in_tmp_path):
    rule = {name: {"range": (-8, np.float32(8))} for name in ("a", "Sub_0:0")}
    made = onnx2rtl.compile(
        two_inputs(),
        np.ones((1, 4)),
        const={"b=c": np.arange(4, dtype=np.float32)[None]},
        target={"extends": "kv260", "clock_mhz": 123},
        tensors=rule,
        output="kept",
    )
    assert (made.target, made.clock_mhz) == ("kv260", 123)
    assert_close(made.run([[6, 6, 6, 6]]), [np.float32([[6, 5, 4, 3]])], 60)
    del made
    assert [path.name for path in in_tmp_path.iterdir()] == ["kept"]
    small = onnx2rtl.compile(classifier(), IMAGES, budget={"dsps": 100}, shape=(1, 3, 6, 6))
    assert (
        small.estimated_resources.dsps
        <= 100
        < onnx2rtl.compile(classifier(), IMAGES).estimated_resources.dsps
    )


@pytest.mark.parametrize(
    "form",
    [
        lambda: IMAGES.astype(">f8"),
        lambda: np.asfortranarray(IMAGES),
        lambda: IMAGES.tolist(),
        lambda: list(IMAGES),
        lambda: (IMAGES[i : i + 4] for i in (0, 4, 8)),
        lambda: zip(IMAGES, LABELS, strict=True),
        lambda: [{"x0": image, "id": "text"} for image in IMAGES],
        lambda: {"x0": IMAGES},
        lambda: np.save("x.npy", IMAGES) or Path("x.npy"),
    ],
)
def test_samples_in_any_form(in_tmp_path, package, form):
    assert_identical(package.run(form()), package.run(IMAGES))


def test_several_inputs_go_by_position_or_by_name():
    a, b = np.random.default_rng(1).random((2, 5, 4), np.float32)
    made = onnx2rtl.compile(two_inputs(), zip(a, b, strict=True), target=TINY)
    assert_close(made.run(a, b), [a - b], 60)
    assert_identical(made.run({"b=c": b, "a": a}), made.run(a, b))
    assert_identical(onnx2rtl.run(two_inputs(), a, b), [a - b])


def test_outputs_whose_sizes_vary_come_as_lists():
    g = Graph()
    (found,) = onnx2rtl.run(g.model(g.NonZero(g.input(3))), [[1, 0, 1], [0, 0, 0]])
    assert [array.tolist() for array in found] == [[[0, 2]], [[]]]


def test_errors_carry_the_node_and_warnings_point_at_the_caller(package, capfd):
    with pytest.raises(onnx2rtl.Error, match="Mystery is not supported") as caught:
        onnx2rtl.compile(unsupported())
    assert pickle.loads(pickle.dumps(caught.value)).node == "it's odd"
    with pytest.raises(onnx2rtl.Error) as caught:
        onnx2rtl.coverage(unsupported())
    assert caught.value.report.nodes[1].placement == "unsupported"
    with pytest.warns(onnx2rtl.CompilerWarning, match="outside the calibrated range") as warned:
        package.run(255 * IMAGES)
    assert warned[0].filename == __file__
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda p: onnx2rtl.compile(classifier(), precison="int8"), "did you mean 'precision'"),
        (lambda p: onnx2rtl.compile(classifier(), precision="int7"), "cannot be 'int7'"),
        (lambda p: onnx2rtl.compile(classifier(), iter([])), "empty"),
        (lambda p: onnx2rtl.compile(classifier(), config="c.yaml", layers={}), "no config file"),
        (lambda p: onnx2rtl.compile(onnx.ModelProto()), "empty"),
        (lambda p: onnx2rtl.compile(7), "not int"),
        (lambda p: onnx2rtl.compile("a\0b"), "NUL"),
        (lambda p: onnx2rtl.load("/absent"), "absent"),
        (lambda p: onnx2rtl.load(p).eval(IMAGES), "needs model="),
        (lambda p: p.run(IMAGES[..., :5]), "takes 1x3x6x6, but '<input>' is 9x3x6x5"),
        (lambda p: p.run(IMAGES, IMAGES), "2 inputs are given"),
        (lambda p: p.run(IMAGES * 1j), "real numbers"),
        (lambda p: p.run(), "no sample is given"),
        (lambda p: p.sim(IMAGES, stall_sed=1), "did you mean 'stall-seed'"),
    ],
)
def test_mistakes_are_explained(package, mistake, words):
    with pytest.raises(onnx2rtl.Error, match=words):
        mistake(package)


def test_reports_display_names_as_text():
    g = Graph()
    made = onnx2rtl.compile(g.model(g.Relu(g.input(1, 4), name="<b>")), np.ones(4), target=TINY)
    for shown in (made.report, made.layers, made):
        assert "<b>" not in shown._repr_html_()
    assert "<td>&lt;b&gt;</td>" in made.layers._repr_html_()


def test_a_temporary_package_can_be_pickled_and_goes_with_its_object():
    made = onnx2rtl.compile(classifier(), IMAGES, target=TINY)
    folder, expected, copy = made.folder, made.run(IMAGES), pickle.dumps(made)
    del made
    gc.collect()
    assert not folder.parent.exists()
    assert_identical(pickle.loads(copy).run(IMAGES), expected)


@pytest.mark.parametrize("verb", ["run", "sim", "eval"])
def test_ctrl_c_stops_a_long_call(package, verb):
    seen, threads = [], threading.active_count()

    def interrupt(activity, done, total):
        seen.append((done, total))
        if total:  # Python runs this while the library works, so the interpreter's lock is free
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        getattr(package, verb)(np.tile(IMAGES, (20_000, 1, 1, 1)), progress=interrupt)
    assert seen[-1][0] < seen[-1][1] == 180_000
    assert threading.active_count() == threads
    assert package.sim(IMAGES[:1]).samples == 1


EXHAUSTION = """
import resource, sys, numpy as np, onnx2rtl
onnx2rtl.compile(sys.argv[1], np.ones((1, 3, 6, 6)))
limit = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + (300 << 20)
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try:
    onnx2rtl.compile(sys.argv[1], shape=(1, 3, 6000, 6000))
except MemoryError as error:
    print(error, isinstance(error, onnx2rtl.Error))
print(onnx2rtl.compile(sys.argv[1], np.ones((1, 3, 6, 6))).name)
"""


def test_running_out_of_memory_is_an_error(tmp_path):
    onnx.save(classifier(), tmp_path / "net.onnx")
    command = [sys.executable, "-Wignore", "-c", EXHAUSTION, tmp_path / "net.onnx"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": ROOT / "python"})
    assert printed.split(b"\n") == [b"out of memory True", b"net", b""]


def without(fields, *keys):
    if isinstance(fields, list):
        return [without(item, *keys) for item in fields]
    if isinstance(fields, dict):
        return {key: without(value, *keys) for key, value in fields.items() if key not in keys}
    return pytest.approx(fields, rel=1e-6) if isinstance(fields, float) else fields


def test_an_executor_gives_what_one_process_gives(tmp_path, package):
    for index, image in enumerate(IMAGES):
        Image.fromarray(np.uint8(255 * image.transpose(1, 2, 0))).save(tmp_path / f"{index}.png")
    with ThreadPoolExecutor(2) as pool:
        shared = package.sim(tmp_path, stall_seed=5, executor=pool, parts=3)
        judged = package.eval(IMAGES, labels=LABELS, executor=pool)
    whole = package.sim(tmp_path, stall_seed=5)
    assert_identical(shared.outputs, whole.outputs)
    times = ("host_milliseconds", "simulation_seconds", "cycles_per_second")
    assert without(shared, *times) == without(whole, *times)
    whole = package.eval(zip(IMAGES, LABELS, strict=True))
    by_part = ("median_sqnr_db", "worst_channel_sqnr_db", "worst_sample_sqnr_db", "worst_layers")
    assert without(judged, *by_part, "error_cause") == without(whole, *by_part, "error_cause")
    assert judged.outputs[0].median_sqnr_db is None


def test_the_backend_has_three_engines():
    model, batch = classifier(), IMAGES[:2]
    expected = harness.run_onnxruntime(model, {"x0": batch})
    assert_close(list(onnx2rtl.backend.prepare(model).run([batch])), expected, 80)
    integer, rtl = (
        onnx2rtl.backend.prepare(model, engine=engine, calib=IMAGES, target=TINY).run(batch)
        for engine in ("integer", "rtl")
    )
    assert_close(list(integer), expected, 55)
    assert_identical(list(rtl), list(integer))
    node = onnx.helper.make_node("Neg", ["x"], ["y"])
    assert onnx2rtl.backend.run_node(node, [np.float32([2])])["y"] == -2


def test_a_sweep_records_what_is_done_and_explains_what_fails(in_tmp_path):
    def sweep(**changes):
        options = {"input": IMAGES, "labels": LABELS, "precision": ["int16", "int8"]} | changes
        with ThreadPoolExecutor(2) as pool:
            return onnx2rtl.sweep(classifier(), IMAGES, cache="done", executor=pool, **options)

    first = sweep(target=[TINY, "nowhere"])
    assert [row.precision for row in first] == ["int16", "int16", "int8", "int8"]
    assert "neither built in nor a file" in first[1].error and not first[1].best
    direct = onnx2rtl.compile(classifier(), IMAGES, target=TINY, precision="int8")
    assert first[2].estimated_cycles == direct.estimated_cycles
    assert first[2].sqnr_db == direct.eval(IMAGES).sqnr_db < first[0].sqnr_db
    again = sweep(target=[TINY, "nowhere"])
    assert (first.computed, again.computed, again) == (4, 2, first)
    assert sweep(target=TINY, input=IMAGES[::-1]).computed == 2


def test_a_sweep_over_intervals_trades_them_for_area(tmp_path):
    g = Graph()
    model = g.model(g.Relu(g.MatMul(g.input(1, 8), g.weights(8, 4))))
    options = {"architecture": "stream", "precision": "int8", "interval": [1, 32]}
    fast, small = onnx2rtl.sweep(model, np.eye(8), cache=tmp_path, **options)
    assert 1 == fast.estimated_interval_cycles < small.estimated_interval_cycles <= 32
    assert fast.estimated_luts > small.estimated_luts and fast.best and small.best


def test_the_best_trades_are_those_that_nothing_beats():
    def row(decibels, cycles, dsps, fits=True):
        areas = {f"estimated_{kind}": 0 for kind in ("luts", "block_rams", "urams")}
        figures = {"sqnr_db": decibels, "estimated_cycles": cycles, "estimated_dsps": dsps}
        return areas | figures | {"fits": fits, "error": None}

    rows = [row(60, 9, 8), row(30, 5, 8), row(30, 9, 8), row(30, 9, 4), row(90, 1, 1, fits=False)]
    assert [point.best for point in onnx2rtl.Sweep(rows)] == [True, True, False, True, False]
