"""Cycle counts are exact, so a slower schedule or core fails here."""

import pytest

from builder import Graph
from harness import ROOT, WIDE, Case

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


def test_the_target_s_memory_timing_reaches_the_estimate_and_the_simulation(tmp_path):
    g = Graph()
    case = Case(tmp_path, g.model(depthwise(g)))
    slow = tmp_path / "slow.yaml"
    timing = "memory: {read_latency: 100, write_latency: 60, outstanding_bursts: 4}\n"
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
