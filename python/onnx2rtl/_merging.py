"""Joins the reports on the parts of a set of samples into one report on the whole."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .reports import Outputs, Report, Simulation

EXACT_DB = 200.0
Rows = Sequence[Mapping[str, Any]]

# Of sim.json's numbers, these describe the hardware or one sample. All others are totals.
SAME_IN_EACH_PART = {"format", "clock_mhz", "stall_seed", "memory", "segment"}
WORST_OF_THE_PARTS = ("latency_cycles", "interval_cycles")
# In `eval`, a mean over samples; and what cannot be found from the parts' own figures.
MEANS = ("_agreement", "_accuracy", "clipped_share")
UNKNOWABLE = ("median_sqnr_db", "worst_channel_sqnr_db")


def _totals(rows: Rows) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for key, first in rows[0].items():
        values = [row[key] for row in rows]
        if key in SAME_IN_EACH_PART or isinstance(first, str | bool | None):
            merged[key] = first
        elif key.endswith(WORST_OF_THE_PARTS):
            merged[key] = max(values)
        elif key == "sample_cycles":
            merged[key] = [cycles for part in values for cycles in part]
        elif isinstance(first, list):
            merged[key] = [_totals(same) for same in zip(*values, strict=True)]
        else:
            merged[key] = _totals(values) if isinstance(first, dict) else sum(values)
    if merged.get("cycles") and "utilization" in merged:
        merged["utilization"] = sum(r["utilization"] * r["cycles"] for r in rows) / merged["cycles"]
    return merged


def simulations(parts: Sequence[Simulation], seconds: float) -> Simulation:
    fields = _totals(parts)
    fields |= {"simulation_seconds": seconds, "cycles_per_second": fields["cycles"] / seconds}
    outputs: Outputs = parts[0].outputs
    if len(parts) > 1:
        outputs = [
            [array for piece in pieces for array in piece]
            if isinstance(pieces[0], list)
            else np.concatenate(pieces)
            for pieces in zip(*(part.outputs for part in parts), strict=True)
        ]
    return Simulation(fields, "", outputs)


def _decibels(signal: float, noise: float) -> float:
    if noise == 0 or signal == 0:
        return EXACT_DB if noise == 0 else -EXACT_DB
    return max(-EXACT_DB, min(EXACT_DB, 10 * math.log10(signal / noise)))


def _errors(rows: Rows, weights: Sequence[int]) -> dict[str, Any]:
    """Of one output, input or layer. Its name and cause are those of the noisiest part."""
    merged = dict(max(rows, key=lambda row: row.get("own_noise_energy", 0)))
    for key in dict.fromkeys(key for row in rows for key in row):
        known = [(r[key], w) for r, w in zip(rows, weights, strict=True) if r.get(key) is not None]
        if key in UNKNOWABLE or not known:
            merged[key] = None
        elif key.endswith("_energy"):
            merged[key] = sum(value for value, _ in known)
        elif key.endswith(MEANS):
            merged[key] = sum(v * w for v, w in known) / sum(w for _, w in known)
        elif key.endswith("sqnr_db"):
            merged[key] = min(value for value, _ in known)
    for kind in ("", "own_"):
        names = (f"{kind}signal_energy", f"{kind}noise_energy")
        # An energy that is not finite is left out of its row, and the lowest figure then stands.
        rated = [row for row in rows if row.get(f"{kind}sqnr_db") is not None]
        if rated and all(name in row for row in rated for name in names):
            merged[f"{kind}sqnr_db"] = _decibels(*(merged[name] for name in names))
    return merged


def _detections(rows: Rows) -> dict[str, Any]:
    counts = {key: sum(row[key] for row in rows) for key in ("float", "integer", "matched")}
    most = max(counts["float"], counts["integer"])
    overlap = sum(row["mean_overlap"] * row["matched"] for row in rows)
    return counts | {
        "agreement": counts["matched"] / most if most else 1.0,
        "mean_overlap": overlap / max(1, counts["matched"]),
    }


def evaluations(parts: Sequence[Report], ports: Sequence[Report]) -> Report:
    if len(parts) == 1:
        return Report(parts[0])
    weights = [part.samples for part in parts]
    worst = min(parts, key=lambda part: EXACT_DB if part.sqnr_db is None else part.sqnr_db)
    fields: dict[str, Any] = dict(worst) | {"samples": sum(weights)}
    for table in ("outputs", "inputs", "layers"):
        alike = zip(*(part[table] for part in parts), strict=True)
        fields[table] = [_errors(rows, weights) for rows in alike]
    if worst.detections:
        fields["detections"] = _detections([part.detections for part in parts])
    judged = [
        row.get("sqnr_db")
        for row, port in zip(fields["outputs"], ports, strict=True)
        if port.type.startswith("float") and port.shape is not None and None not in port.shape
    ]
    if judged and None not in judged:
        fields["sqnr_db"] = min(judged)
    return Report(fields)
