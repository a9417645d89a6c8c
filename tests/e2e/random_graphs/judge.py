"""Takes one graph through the stages, and names the first that goes wrong."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness import PIXELS, TINY, WIDE, Case, assert_identical, sqnr
from random_graphs.draw import PINNED, draw_graph
from random_graphs.hazards import MASK
from random_graphs.reference import FLOAT32, Precision, Reference
from random_graphs.rows import ROWS
from random_graphs.shrink import describe, shrink

STAGES = ("float", "compile", "placement", "integer", "accuracy", "rtl")
# The tolerance assumes that nothing clips, so the 8-bit default of trading range away is off.
NO_CLIPPING = ["--calib-method", "minmax"]
PRECISIONS = {
    "int16": (Precision(16, 16, margin=6), []),
    "int8": (Precision(8, 8, margin=3), ["--precision", "int8", *NO_CLIPPING]),
    "int8-weights": (Precision(16, 8, margin=4), ["--weights", "int8"]),
}


@dataclass(frozen=True)
class Setup:
    target: Path | str = TINY
    precision: str = "int16"
    stall_seed: int = 1
    last_stage: str = STAGES[-1]

    @classmethod
    def draw(cls, seed):
        random = np.random.default_rng([seed, 2])
        precision = random.choice(list(PRECISIONS), p=[0.6, 0.25, 0.15])
        return cls((TINY, WIDE, PIXELS)[random.integers(3)], str(precision), stall_seed=seed + 1)


@dataclass(frozen=True)
class Fault:
    stage: str
    message: str


def _check_placement(case, precision):
    """Beside a node that must be on the host, light work may join it to save a round trip.

    An input that is added on the way to a Softmax counts as a mask, and stays on the host too.
    """
    nodes = case.report()["nodes"]
    listed = sorted(node["name"] for node in nodes)
    assert listed == sorted(node.name for node in case.model.graph.node), f"the report has {listed}"
    may_stay = ("host_", ROWS) if precision == "int8" else ("host_",)
    mixed = any(name.startswith(may_stay) for name in listed)
    repaired = {repair["node"] for repair in case.report()["repairs"]}
    for node in nodes:
        if node["placement"] == "host" and not node["name"].startswith(may_stay):
            excused = mixed and re.search(
                "round trip|only moves data|a mask|sum of squares", node["reason"]
            )
            assert excused or node["name"] in repaired, (
                f"{node['op']} is on the host: {node['reason']}"
            )


def _check_values(reference, outputs, precision):
    faults = list(reference.faults(outputs, precision))
    assert not faults, "; ".join(faults)


def _parts(array):
    """An output, and each of its channels that varies enough to be judged about its own mean."""
    yield "", array, slice(None), 0.0
    for channel in range(array.shape[1] if array.ndim > 1 else 0):
        values = array[:, channel].astype(np.float64)
        is_probability = values.min() >= 0 and values.max() <= 1
        if (
            len(np.unique(values)) > 16
            and values.std() > 1e-4 * abs(values).max()
            and not is_probability
        ):
            yield f"channel {channel} of ", values, np.s_[:, channel], values.mean()


def _blames_layers(case):
    return any(re.search("comes from layers? '", warning) for warning in case.report()["warnings"])


def _check_accuracy(case, reference, outputs):
    """What floats get right is within 40 dB, unless a warning names the layers at fault."""
    if _blames_layers(case):
        return
    for value, got, floats in zip(case.model.graph.output, outputs, case.run_float(), strict=True):
        if got.dtype.kind != "f" or got.ndim == 0:
            continue
        for label, wanted, where, mean in _parts(reference.values[value.name]):
            decibels, limit = (sqnr(x[where] - mean, wanted - mean) for x in (got, floats))
            assert decibels > min(40, limit - 10) - 0.5, (
                f"{label}{value.name} has {decibels:.1f} dB"
            )


def judge(folder, model, inputs, setup):
    """Returns the first Fault, or None."""
    unmasked = {name: np.ones_like(x) if name.startswith(MASK) else x for name, x in inputs.items()}
    case, reference = Case(folder, model, inputs, unmasked), Reference(model, inputs)
    precision, flags = PRECISIONS[setup.precision]
    pins = [f"--host={node.name}" for node in model.graph.node if node.name == PINNED]
    mixes_widths = setup.precision == "int8" and setup.stall_seed % 3 > 0
    config = f"calibration: {{narrow_sqnr: {30 + setup.stall_seed % 20}}}" if mixes_widths else None
    integer = []

    def check_integer():
        integer.extend(case.run_integer())
        # Nothing is repaired at 8 bits unasked, so a divisor may round to zero, with a warning.
        divides_by_zero = not all(np.isfinite(output).all() for output in integer)
        if divides_by_zero and setup.precision != "int16" and _blames_layers(case):
            return
        _check_values(reference, integer, precision)

    checks = {
        "float": lambda: _check_values(reference, case.run_float(), FLOAT32),
        "compile": lambda: case.compile(*flags, *pins, target=setup.target, config=config),
        "placement": lambda: _check_placement(case, setup.precision),
        "integer": check_integer,
        "accuracy": lambda: setup.precision != "int16" or _check_accuracy(case, reference, integer),
        "rtl": lambda: assert_identical(case.simulate("--stall-seed", setup.stall_seed), integer),
    }
    for stage in STAGES[: STAGES.index(setup.last_stage) + 1]:
        try:
            checks[stage]()
        except (AssertionError, subprocess.TimeoutExpired) as error:
            return Fault(stage, str(error).strip())
    return None


def explain(folder, seed, setup, fault):
    """Shrinks a seed's graph, leaves its files in `folder`, and returns a report."""
    narrowed = Setup(setup.target, setup.precision, setup.stall_seed, fault.stage)

    def still_fails(model, inputs):
        found = judge(folder / "candidate", model, inputs, narrowed)
        return found is not None and found.stage == fault.stage

    model, inputs = shrink(*draw_graph(seed), still_fails)
    fault = judge(folder, model, inputs, narrowed) or fault
    return (
        f"seed {seed} fails at the {fault.stage} stage: {fault.message}\n"
        f"{describe(model, inputs)}\n"
        f"files: {folder}\n"
        f"repeat: scripts/random_graphs.sh {seed} --target {setup.target} "
        f"--precision {setup.precision}"
    )
