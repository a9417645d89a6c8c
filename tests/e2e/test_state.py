"""--state: outputs that are the next sample's inputs, and constants that stay on chip."""

import sys

import numpy as np
import pytest

from boards.driver import Driver, load_module, make, platform_of
from boards.pynq import MMIO, Pynq
from boards.rtl import Board
from builder import Graph
from harness import (
    PIXELS,
    WIDE,
    Case,
    assert_close,
    assert_identical,
    onnx2rtl,
    onnxruntime_session,
    refusal,
)
from releases import ARCHIVES, unpacked
from test_back_ends import PATIENT_MS
from test_recurrent import recurrent

FRAMES = 7


class Stream(Case):
    """A model of one input, `x`, and of states, with a sequence of frames for it."""

    def __init__(self, folder, g, outputs, states):
        self.states, self.outputs = states, outputs
        self.state_flags = [f"--state={before}={after}" for before, after in states.items()]
        model = g.model(*dict.fromkeys([*outputs, *states.values()]))
        self.shapes = {
            value.name: [dim.dim_value for dim in value.type.tensor_type.shape.dim]
            for value in model.graph.input
        }
        self.frames = g.random.normal(0, 1, (FRAMES, *self.shapes["x"])).astype(np.float32)
        super().__init__(folder, model, {"x": self.frames[:, 0]})

    def run_onnxruntime(self):
        session = onnxruntime_session(self.model)
        kinds = {value.name: value.type for value in session.get_inputs()}
        state = {
            name: np.zeros(self.shapes[name], np.int64 if "int64" in kinds[name] else np.float32)
            for name in self.states
        }
        results = []
        for frame in self.frames:
            made = session.run([*self.outputs, *self.states.values()], {"x": frame} | state)
            state = dict(zip(self.states, made[len(self.outputs) :], strict=True))
            results.append(made[: len(self.outputs)])
        return [np.concatenate(output) for output in zip(*results, strict=True)]

    def run_float(self, *flags):
        return super().run_float(*self.state_flags, *flags)

    def compile(self, *flags, **options):
        return super().compile(*self.state_flags, *flags, **options)


def gru(g, size=16):
    x, h = g.input(1, 1, 8, name="x"), g.input(1, 1, size, name="h")
    y, h_next = recurrent(g, "GRU", x, 8, size, None, h, linear_before_reset=1)
    return [g.Sigmoid(g.MatMul(g.Reshape(y, [1, size]), g.weights(size, 5)))], {h: h_next}


def interleaved_lstm(g):
    """As Keras exports it: both states in one tensor, with their elements side by side."""
    x, both = g.input(1, 1, 8, name="x"), g.input(1, 12, 2, name="both")
    h, c = (g.Reshape(part, [1, 1, 12]) for part in g.Split(both, axis=2, outputs=2))
    y, h, c = recurrent(g, "LSTM", x, 8, 12, None, h, c)
    after = g.Concat(g.Reshape(h, [1, 12, 1]), g.Reshape(c, [1, 12, 1]), axis=2)
    return [g.Reshape(y, [1, 12])], {both: after}


def several_steps_a_run(g):
    x, h, c = g.input(1, 4, 8, name="x"), g.input(1, 1, 9, name="h"), g.input(1, 1, 9, name="c")
    y, h_next, c_next = recurrent(g, "LSTM", g.Transpose(x, perm=[1, 0, 2]), 8, 9, None, h, c)
    return [g.Reshape(y, [1, 36])], {h: h_next, c: c_next}


def causal_convolution(g):
    x, past = g.input(1, 6, 3, name="x"), g.input(1, 6, 4, name="past")
    window = g.Concat(past, x, axis=2)
    return [g.Conv(window, g.weights(5, 6, 5))], {past: g.Slice(window, [3], [7], [2])}


def state_read_after_it_is_made(g):
    x, h = g.input(1, 8, name="x"), g.input(1, 8, name="h")
    after = g.Tanh(g.MatMul(g.Relu(x), g.weights(8, 8)))
    return [g.Sub(g.Mul(after, x), h), g.Identity(after)], {h: after}


def old_state_as_an_output(g):
    x, h = g.input(1, 8, name="x"), g.input(1, 8, name="h")
    old = g.Reshape(h, [1, 2, 4])
    return [old], {h: g.Add(g.Mul(g.Reshape(old, [1, 8]), 0.5), x)}


def normalized_state(g):
    x, h = g.input(1, 8, name="x"), g.input(1, 8, name="h")
    y = g.MatMul(g.Add(x, h), g.weights(8, 8))
    return [g.Relu(y)], {h: g.LpNormalization(g.MatMul(y, g.weights(8, 8)))}


def delay_line(g):
    x, a, b = (g.input(1, 8, name=name) for name in "xab")
    states = {a: g.Relu(x), b: g.Relu(a)}
    return [g.MatMul(g.Add(b, x), g.weights(8, 8))], states


def through_a_host_node(g):
    x, h = g.input(1, 8, name="x"), g.input(1, 8, name="h")
    y = g.MatMul(g.Add(x, h), g.weights(8, 8))
    return [y], {h: g.CumSum(g.Mul(y, 0.2), 1)}


def counter(g):
    x, count = g.input(1, 8, name="x"), g.input(1, name="count", dtype=np.int64)
    after = g.Add(count, [1])
    return [g.Mul(g.MatMul(x, g.weights(8, 8)), g.Cast(after, to=1))], {count: after}


@pytest.mark.parametrize(
    ("build", "kept_on"),
    [
        (gru, "device"),
        (interleaved_lstm, "device"),
        (several_steps_a_run, "device"),
        (causal_convolution, "device"),
        (state_read_after_it_is_made, "device"),
        (old_state_as_an_output, "device"),
        (normalized_state, "device"),
        (delay_line, "device"),
        (through_a_host_node, "host"),
        (counter, "host"),
    ],
)
def test_a_stack_of_samples_is_one_sequence(tmp_path, build, kept_on):
    g = Graph()
    stream = Stream(tmp_path, g, *build(g))
    stream.check(target=PIXELS, host_ops={"CumSum", "Add", "Cast"})
    report = stream.report()
    assert [port["name"] for port in report["inputs"]] == ["x"]
    assert {state["name"]: state["output"] for state in report["states"]} == stream.states
    assert {state["kept_on"] for state in report["states"]} == {kept_on}
    assert "self-test passed" in onnx2rtl("sim", stream.package, "--self-test").stdout


@pytest.mark.parametrize(("build", "on_host"), [(gru, "GRU"), (causal_convolution, None)])
def test_a_released_core_keeps_state_too(tmp_path, tmp_path_factory, build, on_host):
    g = Graph()
    stream = Stream(tmp_path, g, *build(g))
    core = unpacked(ARCHIVES[0], tmp_path_factory) / "kinds/driver/package"
    flags = (*stream.calibration_flags, *stream.state_flags, "--core", core)
    onnx2rtl("compile", stream.model_path, *flags, "-o", stream.package)
    assert stream.host_ops() & {"GRU", "Conv"} == {on_host} - {None}
    assert_close(stream.run_integer(), stream.run_onnxruntime(), 55)
    assert_identical(stream.simulate(), stream.run_integer())


def test_the_config_file_and_eval(tmp_path):
    g = Graph()
    stream = Stream(tmp_path, g, *gru(g))
    report = Case.compile(stream, config=f"state: {{h: '{stream.states['h']}'}}")
    assert_close(stream.run_integer(), stream.run_onnxruntime(), 55)
    words = (stream.package, "--model", stream.model_path, *stream.input_flags)
    assert f"{report['sqnr_db']:.1f}" in onnx2rtl("eval", *words).stdout
    assert "GRU" in onnx2rtl("coverage", stream.model_path, *stream.state_flags, "--strict").stdout


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--state=hh=GRU_0:1"], "no input 'hh'"),
        (["--state=h=GRU_0:2"], "no output 'GRU_0:2'"),
        (["--state=h=Sigmoid_3:0"], "float32 1x1x16, but output 'Sigmoid_3:0' is float32 1x5"),
        (["--state=h=GRU_0:1"] * 2, "twice"),
        (["--state=h=GRU_0:1", "--outputs=GRU_0:1"], "no output;"),
        (["--state=h=GRU_0:1", "--const=h=" + ",".join("0" * 16)], "both --const and --state"),
    ],
)
def test_a_wrong_state_is_refused(tmp_path, flags, message):
    g = Graph()
    stream = Stream(tmp_path, g, *gru(g))
    assert message in refusal("coverage", stream.model_path, *flags)


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    """Two models for one core, whose constants fit on it."""
    made = []
    for seed in 0, 1:
        g = Graph(seed=seed)
        stream = Stream(tmp_path_factory.mktemp("stream"), g, *gru(g))
        assert stream.compile("--name=net", target=WIDE)["constants_kept_on_chip"] == "all"
        stream.answers = stream.run_integer()[0]
        made.append(stream)
    return made


def test_later_frames_load_no_constants(streams):
    streams[0].simulate()
    first, *later = streams[0].sim_report()["sample_cycles"]
    table_beats = 2 * 512
    assert max(later) == min(later) < first - table_beats
    assert streams[0].report()["estimated_cycles"] == pytest.approx(later[0], rel=0.25)


@pytest.mark.no_sanitizer
def test_the_driver_keeps_state_and_reloads_weights_when_it_must(streams, bridge):
    make(streams[0].package, "libnet.so")
    with Board(streams[0].package, bridge) as board:
        platform = platform_of(board)
        drivers = [Driver(streams[0].package, board, platform) for _ in streams]
        drivers[1].use_image(np.fromfile(streams[1].package / "driver/net.img", np.uint64))
        assert [driver.init() for driver in drivers] == ["OK", "OK"]

        def loads_constants(model, frame):
            assert drivers[model].run(streams[model].frames[frame]) == "OK"
            assert_identical(drivers[model].outputs, [streams[model].answers[frame][None]])
            return drivers[model].counters()["weight_wait_cycles"] > 500

        turns = [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (0, 3)]
        assert [loads_constants(*turn) for turn in turns] == [True, False] * 3
        assert (drivers[0].reset_state(), loads_constants(0, 0)) == ("OK", False)
        board.ask("reset")
        assert loads_constants(0, 1)

        assert (drivers[0].start(streams[0].frames[2]), drivers[0].reset_state()) == ("OK", "BUSY")
        assert drivers[0].abort() == "OK"
        assert [loads_constants(0, frame) for frame in (0, 1)] == [True, False]
        assert drivers[0].self_test()[0] == "OK"
        assert [loads_constants(0, 0), loads_constants(1, 2)] == [False, True]


@pytest.mark.no_sanitizer
def test_pynq_runs_one_sequence_after_another(streams, bridge, monkeypatch):
    stream = streams[0]
    make(stream.package, "libnet.so")
    pynq = load_module(stream.package / "driver/pynq_driver.py")
    with Board(stream.package, bridge) as board:
        monkeypatch.setitem(sys.modules, "pynq", Pynq(board))
        with pynq.Model(pynq.Core(MMIO(board)), timeout_ms=PATIENT_MS) as model:
            for _ in range(2):
                heard = [model.run(frame)[0] for frame in stream.frames[:3]]
                assert_identical([np.concatenate(heard)], [stream.answers[:3]])
                model.reset_state()
