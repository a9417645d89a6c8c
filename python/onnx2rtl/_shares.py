"""`sim` and `eval` of many samples, shared among an executor's workers."""

import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import _merging
from ._executors import AnyExecutor, outcomes
from ._keywords import arguments_of
from ._parcels import Packed, pack, unpack
from ._progress import Progress, shown
from ._samples import as_array, is_path
from .errors import Error, UsageError, warn, warnings_kept
from .reports import Report, Simulation

PARTS = 16
# These name files that a worker would write to its own disk, or take no samples.
LOCAL_FLAGS = ("output", "trace", "app", "self_test")


class Share(NamedTuple):
    first: int
    size: int
    inputs: dict[str, np.ndarray]


def check_flags(flags: Mapping[str, Any]) -> None:
    for keyword in LOCAL_FLAGS:
        if flags.get(keyword):
            raise UsageError(f"{keyword}= cannot be used with an executor")


def split(ports: Sequence[Report], arrays: Sequence[np.ndarray], parts: int) -> list[Share]:
    """`arrays` are as `run --prepare` gives them. A share of a stack has at least two samples."""
    is_stack = bool(ports) and list(arrays[0].shape) != ports[0].shape
    count = len(arrays[0]) if is_stack else 1
    parts = max(1, min(parts, count // 2))
    edges = [count * part // parts for part in range(parts + 1)]
    named = {port.name: array for port, array in zip(ports, arrays, strict=True)}
    if parts == 1:
        return [Share(0, count, named)]
    return [
        Share(first, end - first, {name: array[first:end] for name, array in named.items()})
        for first, end in pairwise(edges)
    ]


def _work(package: Any, verb: str, share: Share, packed: Packed) -> tuple[Report, list[str]]:
    with tempfile.TemporaryDirectory(prefix="onnx2rtl-") as folder, warnings_kept() as kept:
        try:
            arguments = unpack(packed, Path(folder))
            answer = package._invoke(verb, arguments, {"input": share.inputs}, False)
        except Error as error:
            error.args = (f"{error}\nSample 0 there is sample {share.first} of the whole set.",)
            raise
    return Simulation(answer.report(), "", answer.outputs), kept


def _gather(
    package: Any,
    verb: str,
    jobs: Sequence[tuple[Share, Packed]],
    executor: AnyExecutor,
    progress: Progress,
) -> list[Any]:
    results, done, total = {}, 0, sum(share.size for share, _ in jobs)
    numbered = {number: (package, verb, *job) for number, job in enumerate(jobs)}
    with shown(progress) as listener, closing(outcomes(executor, _work, numbered)) as ending:
        for number, outcome in ending:
            if isinstance(outcome, Exception):
                raise outcome
            results[number] = outcome
            done += jobs[number][0].size
            listener(verb, done, total)
    ordered = [results[number] for number in numbered]
    for message in dict.fromkeys(message for _, kept in ordered for message in kept):
        warn(message)
    return [report for report, _ in ordered]


def simulate(
    package: Any,
    shares: list[Share],
    flags: dict[str, Any],
    executor: AnyExecutor,
    progress: Progress,
) -> Simulation:
    started_at, seed, jobs = time.monotonic(), flags.get("stall_seed"), []
    for share in shares:
        # A sample's stalls follow from the seed plus its number, and so stay the same.
        own = {"jobs": 1} | flags | {"stall_seed": None if seed is None else seed + share.first}
        jobs.append((share, pack("sim", arguments_of("sim", own, list))))
    parts = _gather(package, "sim", jobs, executor, progress)
    return _merging.simulations(parts, time.monotonic() - started_at)


def _read_labels(labels: Any, count: int) -> np.ndarray:
    try:
        if is_path(labels) and Path(labels).suffix == ".npy":
            labels = np.load(labels)
        elif is_path(labels):
            words = re.findall(r"[^\s,;]+", Path(labels).read_text("utf-8-sig"))
            labels = np.array(words, float)
    except (OSError, ValueError) as error:
        raise Error(f"with an executor, labels are an array, .npy or text: {error}") from None
    array = as_array(labels)
    if array.size % count:
        raise Error(f"there are {array.size} labels for {count} samples")
    return array if array.shape[:1] == (count,) else array.reshape(count, -1)


def evaluate(
    package: Any,
    shares: list[Share],
    flags: dict[str, Any],
    executor: AnyExecutor,
    progress: Progress,
) -> Report:
    labels, least_db = flags.pop("labels"), flags.pop("min_sqnr", None)
    if labels is not None:
        labels = _read_labels(labels, sum(share.size for share in shares))
    common, jobs = pack("eval", arguments_of("eval", flags, list)), []
    for share in shares:
        own = None if labels is None else labels[share.first : share.first + share.size]
        jobs.append((share, [*common, *arguments_of("eval", {"labels": own}, list)]))
    report = _merging.evaluations(
        _gather(package, "eval", jobs, executor, progress), package.outputs
    )
    if least_db is not None and (report.sqnr_db is None or report.sqnr_db < float(least_db)):
        message = f"the signal-to-noise ratio is {report.sqnr_db} dB, below min_sqnr {least_db}"
        raise Error(message, report=report)
    return report
