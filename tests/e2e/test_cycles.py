"""Cycle counts are exact, so a slower schedule or core fails here."""

import numpy as np
import pytest

from builder import Graph
from harness import PIXELS, ROOT, WIDE, Case, onnx2rtl

MULTIPLIERS = 128


def convolutions(g):
    x = g.input(1, 32, 20, 20)
    y = g.Relu(g.Conv(x, g.weights(32, 32, 3, 3), pads=[1] * 4))
    return g.Relu(g.Add(g.Conv(y, g.weights(32, 32, 3, 3), pads=[1] * 4), x))


def three_channel_stem(g):
    return g.Conv(g.input(1, 3, 48, 48), g.weights(32, 3, 5, 5), pads=[2] * 4)


def depthwise(g):
    return g.Conv(g.input(1, 40, 32, 32), g.weights(40, 1, 3, 3), pads=[1] * 4, group=40)


# The MACs that a cycle could do at best, and the share of that to reach.
@pytest.mark.parametrize(
    ("build", "peak", "share"),
    [
        (convolutions, MULTIPLIERS, 0.97),
        (three_channel_stem, MULTIPLIERS, 0.9),
        (depthwise, 24, 0.9),
    ],
)
def test_transfers_hide_behind_arithmetic(tmp_path, build, peak, share):
    g = Graph()
    case = Case(tmp_path, g.model(build(g)))
    report = case.compile(target=WIDE)
    case.simulate()
    cycles = case.sim_report()["cycles"]
    assert share <= report["macs"] / peak / cycles <= 1
    assert report["estimated_cycles"] == pytest.approx(cycles, rel=0.05)


def simulated(case, *flags, **options):
    report = case.compile(*flags, **options)
    case.simulate()
    cycles = case.sim_report()["cycles"]
    assert report["estimated_cycles"] == pytest.approx(cycles, rel=0.05)
    return report, cycles


def test_pixel_lanes_stay_busy_with_two_products_to_a_dsp(tmp_path):
    g = Graph()
    y = g.Conv(g.input(1, 16, 21, 19), g.weights(16, 16, 3, 3), pads=[1] * 4)
    case = Case(tmp_path, g.model(y))
    report, cycles = simulated(case, target=PIXELS)
    assert report["multipliers"] == MULTIPLIERS
    assert 0.8 <= report["macs"] / MULTIPLIERS / cycles <= 1
    timing = {"read_latency": 20, "write_latency": 12, "idle_one_in": 5}
    assert case.sim_report()["memory"] == {"ports": 2, **timing}


@pytest.mark.parametrize("beat_cycles", [1, 3])
def test_reads_and_writes_take_turns_at_a_shared_channel(tmp_path, beat_cycles):
    g = Graph()
    case = Case(tmp_path, g.model(g.Relu(g.input(100_000))))
    memory = f"memory: {{turn_cycles: 16, beat_cycles: {beat_cycles}}}"
    (tmp_path / "shared.yaml").write_text(WIDE.read_text() + memory)
    report = case.compile(target=tmp_path / "shared.yaml")
    case.simulate("--stall-seed", 1)
    case.simulate()
    measured = case.sim_report()
    assert measured["memory"]["turn_cycles"] == 16
    # Each burst of 16 beats, in either direction, is followed by a turn of 16 cycles.
    assert measured["cycles"] == pytest.approx(2 * (beat_cycles + 1) * 100_000 / 8, rel=0.05)
    assert report["estimated_cycles"] == pytest.approx(measured["cycles"], rel=0.1)


def test_two_ports_move_what_their_memory_allows(tmp_path):
    g = Graph()
    _, cycles = simulated(Case(tmp_path, g.model(g.Relu(g.input(40_000)))), target=PIXELS)
    elements_a_cycle = 2 * 2 * 4 / 5
    assert 0.85 <= 40_000 / elements_a_cycle / cycles <= 1


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_a_shuffle_moves_several_elements_a_clock(tmp_path, precision):
    g = Graph()
    x = g.Conv(g.input(1, 8, 30, 30), g.weights(58, 8, 1, 1))
    x = g.Transpose(g.Reshape(x, [1, 2, 29, 30, 30]), perm=[0, 2, 1, 3, 4])
    y = g.MaxPool(g.Reshape(x, [1, 58, 30, 30]), kernel_shape=[2, 2], strides=[2, 2])
    case = Case(tmp_path, g.model(y))
    report, _ = simulated(case, "--precision", precision, target=WIDE)
    assert "picked by the array" in report["layers"][1]["tiling"]
    assert case.sim_report()["layers"][1]["cycles"] < 58 * 30 * 30 / 2.5


def filtered(g, shape, kernel):
    pads = [kernel // 2] * 4
    return g.Conv(
        g.input(1, *shape), g.weights(shape[0], 1, kernel, kernel), pads=pads, group=shape[0]
    )


def few_outputs(g):
    return g.Conv(g.input(1, 4, 40, 40), g.weights(4, 4, 3, 3), pads=[1] * 4)


def channels_with_gaps(g):
    x = g.Conv(g.input(1, 4, 40, 40), g.weights(8, 4, 1, 1))
    return g.MaxPool(g.Slice(x, [2], [6], [1]), kernel_shape=[2, 2], strides=[2, 2])


# Without its mechanism, each of these layers would take at least `cycles`.
@pytest.mark.parametrize(
    ("build", "words", "cycles"),
    [
        (lambda g: filtered(g, (16, 2, 200), 5), "without the taps", 2 * 200 * 2 * 10),
        (few_outputs, "several pixels' channels", 40 * 40 * 3 * 2),
        (channels_with_gaps, "loaded with their gaps", 40 * 40 * 4),
    ],
)
def test_awkward_shapes_are_restated(tmp_path, build, words, cycles):
    g = Graph()
    case = Case(tmp_path, g.model(build(g)))
    report, _ = simulated(case, target=WIDE)
    assert words in report["layers"][-1]["tiling"]
    assert case.sim_report()["layers"][-1]["cycles"] < 0.7 * cycles


def test_rows_that_two_tiles_share_are_loaded_once(tmp_path):
    g = Graph()
    y = g.Conv(g.input(1, 16, 90, 60), g.weights(16, 1, 3, 3), strides=[2, 2], group=16)
    case = Case(tmp_path, g.model(y))
    (layer,) = simulated(case, target=WIDE)[0]["layers"]
    assert "down a column" in layer["tiling"]
    assert case.sim_report()["dram_read_bytes"] < 1.05 * 2 * 16 * 90 * 60


def test_a_depthwise_step_takes_a_whole_beat_at_int8(tmp_path):
    g = Graph()
    case = Case(tmp_path, g.model(filtered(g, (8, 40, 40), 5)))
    _, cycles = simulated(case, "--precision", "int8", target=PIXELS)
    pixel_lanes, steps = 4, 5 * 3
    assert cycles < 1.15 * 40 * 40 / pixel_lanes * steps


def expand_and_shrink(folder, **samples):
    """The first layer makes 8 times what it reads, and the second reads 4 times what it makes."""
    g = Graph()
    x = g.Relu(g.Conv(g.input(1, 4, 48, 48), np.ones((32, 4, 1, 1), np.float32)))
    y = g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    return Case(folder, g.model(g.Conv(y, g.weights(4, 32, 1, 1))), **samples)


def test_woven_layers_beat_their_own_limits_one_after_another(tmp_path):
    case = expand_and_shrink(tmp_path)
    report, cycles = simulated(case, target=PIXELS)
    assert all("in a weave of layers 0 to" in layer["tiling"] for layer in report["layers"][:2])
    writing = reading = 32 * 48 * 48 / 3.2
    assert cycles < 0.92 * (writing + reading + reading / 4)
    assert sum(layer["cycles"] for layer in case.sim_report()["layers"]) == cycles
    for seed in 1, 2:
        case.simulate("--stall-seed", seed)
    assert "self-test passed" in onnx2rtl("sim", case.package, "--self-test").stdout


def test_woven_layers_keep_their_own_clip_limits(tmp_path):
    """One pixel's sums pass the first layer's range. What its Relu cuts off does not count."""
    noise = np.random.default_rng(0).uniform(-1, 1, (1, 4, 48, 48)).astype(np.float32)
    noise[0, :2] *= np.sign(noise[0, :2]) * [[[1]], [[-1]]]
    noise[0, 2:] /= 100
    noise[0, :2, 0, 0] = 1, -1
    aligned = noise / 4
    aligned[0, :, 40, 7] = 0.99
    case = expand_and_shrink(tmp_path, inputs={"x0": aligned}, calibration={"x0": noise})
    assert "weave" in simulated(case, target=PIXELS)[0]["layers"][0]["tiling"]
    unwoven = expand_and_shrink(
        tmp_path / "wide", inputs={"x0": aligned}, calibration={"x0": noise}
    )
    assert not any("weave" in layer["tiling"] for layer in unwoven.compile(target=WIDE)["layers"])
    unwoven.simulate()
    counts = [each.sim_report()["clipping"]["core_clipped"] for each in (case, unwoven)]
    assert counts[0] == counts[1] >= 32


def test_the_target_s_memory_timing_reaches_the_estimate_and_the_simulation(tmp_path):
    g = Graph()
    case = Case(tmp_path, g.model(depthwise(g)))
    slow = tmp_path / "slow.yaml"
    timing = "memory: {read_latency: 100, write_latency: 60, outstanding_bursts: 2}\n"
    slow.write_text(WIDE.read_text() + timing)
    cycles = []
    for target in WIDE, slow:
        report = case.compile(target=target)
        case.simulate()
        cycles.append(case.sim_report()["cycles"])
        assert report["estimated_cycles"] == pytest.approx(cycles[-1], rel=0.1)
    assert cycles[1] > 1.1 * cycles[0]


def test_the_manual_s_convolution_is_tiled_as_it_says(tmp_path):
    g = Graph()
    y = g.Relu(g.Conv(g.input(1, 16, 40, 40), g.weights(16, 16, 3, 3), pads=[1] * 4))
    (layer,) = Case(tmp_path, g.model(y)).compile(target="bench256")["layers"]
    line = f"{layer['tiling']}; about {layer['estimated_cycles']} cycles"
    assert line in (ROOT / "docs/architecture.md").read_text()
