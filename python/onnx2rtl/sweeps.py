"""Compiles and evaluates a grid of settings, and finds the best trades."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from . import _library
from ._executors import AnyExecutor, outcomes
from ._keywords import arguments_of
from ._models import Model, input_names, model_argument, source_of
from ._parcels import Packed, digest, pack, unpack
from ._progress import Progress, shown
from ._samples import PathLike, Samples, gather
from .errors import Error, UsageError, warnings_kept
from .package import Package, compile_arguments
from .reports import Report, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

TIMES = ("estimated_cycles", "estimated_interval_cycles", "estimated_milliseconds")
AREAS = ("estimated_luts", "estimated_dsps", "estimated_block_rams", "estimated_urams")


class Sweep(Table):
    """A row for each point of the grid. `computed` counts those that no earlier sweep had done."""

    def __init__(
        self, rows: Iterable[Mapping[str, Any]] = (), axes: Sequence[str] = (), computed: int = 0
    ) -> None:
        super().__init__(rows)
        self.axes, self.computed = list(axes), computed
        candidates = [row for row in self if not row.error and row.fits]
        costs = [self._costs(row) for row in candidates]
        for row in self:
            row["best"] = False
        for row, own in zip(candidates, costs, strict=True):
            row["best"] = not any(
                other != own and all(a <= b for a, b in zip(other, own, strict=True))
                for other in costs
            )

    @property
    def best(self) -> Table:
        """The points that fit their devices, and that none beats in accuracy, cycles and area."""
        return Table(row for row in self if row.best)

    def plot(self, axes: "Axes | None" = None, area: str = "estimated_dsps") -> "Axes":
        """Accuracy against cycles, with one column of area as colour. It needs matplotlib."""
        from matplotlib import pyplot

        rows = [row for row in self if not row.error and row[self._quality] is not None]
        axes = axes or pyplot.subplots(layout="constrained")[1]
        points = axes.scatter(
            [row[self._cycles] for row in rows],
            [row[self._quality] for row in rows],
            c=[row[area] for row in rows],
            s=[110 if row.best else 25 for row in rows],
            edgecolors=["black" if row.best else "none" for row in rows],
        )
        for row in (row for row in rows if row.best):
            label = ", ".join(str(row[axis]) for axis in self.axes if row[axis] is not None)
            place = (row[self._cycles], row[self._quality])
            options: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "size": 7}
            axes.annotate(label, place, (0, 8), parse_math=False, **options)
        axes.set(xscale="log", xlabel=self._cycles, ylabel=self._quality)
        axes.set_title("The best trades are ringed")
        axes.margins(0.2)
        axes.figure.colorbar(points, ax=axes, label=area)
        return axes

    @property
    def _quality(self) -> str:
        return "accuracy" if any("accuracy" in row for row in self) else "sqnr_db"

    @property
    def _cycles(self) -> str:
        return "cycles" if any("cycles" in row for row in self) else "estimated_cycles"

    def _costs(self, row: Report) -> tuple[float, ...]:
        cycles = row[self._cycles]
        interval = row.get("estimated_interval_cycles", cycles)  # a tiled core does not overlap
        return (-(row.get(self._quality) or 0), cycles, interval, *(row[area] for area in AREAS))


class _Work(NamedTuple):
    """What all the points share."""

    model: Packed
    calib: Packed
    inputs: Packed
    labels: Packed
    simulates: bool


def _figures(package: Package) -> dict[str, Any]:
    used, device = package.estimated_resources, package.device_resources
    return {
        "sqnr_db": package.sqnr_db,
        **{key: package.report[key] for key in TIMES if key in package.report},
        "multipliers": package.multipliers,
        **{f"estimated_{kind}": amount for kind, amount in used.items()},
        "fits": all(used[kind] <= most for kind, most in device.items()),
    }


def _measure_in(folder: Path, work: _Work, settings: Packed) -> dict[str, Any]:
    model, calib, inputs, labels, flags = (
        unpack(packed, folder / str(number)) for number, packed in enumerate((*work[:4], settings))
    )
    package = compile_arguments(model + calib + flags, folder / "package", False)
    row = _figures(package)
    if inputs:
        arguments = [model[0]._replace(flag="model"), *inputs, *labels]
        measured = package._invoke("eval", arguments, {}, False).report()
        row["sqnr_db"] = measured.sqnr_db
        for output in (output for output in measured.outputs if "integer_accuracy" in output):
            row |= {"accuracy": output.integer_accuracy, "float_accuracy": output.float_accuracy}
    if work.simulates:
        samples = [argument._replace(flag="input") for argument in inputs or calib]
        arrays = package._invoke("run", samples, {"prepare": True}, False).outputs
        first = [
            array if list(array.shape) == port.shape else array[:1]
            for array, port in zip(arrays, package.inputs, strict=True)
        ]
        simulated = package.sim(*first, jobs=1, progress=False)
        row |= {key: simulated[key] for key in ("cycles", "interval_cycles") if key in simulated}
    return row


def _measure(work: _Work, settings: Packed) -> dict[str, Any]:
    """On a worker. Its temporary folder is cut from messages, so that all workers agree."""
    with tempfile.TemporaryDirectory(prefix="onnx2rtl-") as folder, warnings_kept() as kept:
        without_folder = partial(re.sub, re.escape(folder) + r"/(\d+/\d+/)?", "")
        try:
            row = _measure_in(Path(folder), work, settings)
        except Error as error:
            return {"error": without_folder(str(error))}
        return row | {"warnings": without_folder("\n".join(kept)), "error": None}


class _Records:
    """The rows that are done, each in a file named for all that decided it."""

    def __init__(self, folder: PathLike | None, work: _Work) -> None:
        if folder is None:
            home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "onnx2rtl")
            folder = Path(os.environ.get("ONNX2RTL_CACHE") or home, "sweeps")
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.shared = hashlib.sha256(_library.PATH.read_bytes() + Path(__file__).read_bytes())
        self.shared.update(repr([*map(digest, work[:4]), work.simulates]).encode())

    def path(self, settings: Packed) -> Path:
        key = self.shared.copy()
        key.update(digest(settings).encode())
        return self.folder / f"{key.hexdigest()[:32]}.json"

    def read(self, settings: Packed) -> dict[str, Any] | None:
        try:
            return dict(json.loads(self.path(settings).read_bytes()))
        except (OSError, ValueError):  # not done, or cut short
            return None

    def write(self, settings: Packed, row: Mapping[str, Any]) -> None:
        self.path(settings).write_text(json.dumps(row))


def _axes(flags: dict[str, Any], grid: Mapping[str, Iterable[Any]]) -> dict[str, list[Any]]:
    """Takes out of `flags` the lists that are given where one value is expected."""
    single = {word for word, flag in _library.VERBS["compile"].flags.items() if not flag.repeats}
    listed = [
        keyword
        for keyword, value in flags.items()
        if keyword in single | {"budget"} and isinstance(value, list | tuple | range)
    ]
    axes = {keyword: list(flags.pop(keyword)) for keyword in listed}
    axes |= {keyword: list(values) for keyword, values in grid.items()}
    if "output" in flags or "output" in axes:
        raise UsageError("a sweep keeps no packages; compile the point that you choose")
    return axes


def _shown(value: Any) -> Any:
    if isinstance(value, Mapping):
        return " ".join(f"{key}={_shown(item)}" for key, item in value.items())
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def sweep(
    model: Model,
    calib: Samples | None = None,
    *,
    input: Samples | None = None,
    labels: ArrayLike | PathLike | None = None,
    grid: Mapping[str, Iterable[Any]] | None = None,
    simulate: bool = False,
    executor: AnyExecutor | None = None,
    cache: PathLike | None = None,
    example: Any = None,
    progress: Progress = None,
    **flags: Any,
) -> Sweep:
    """Compiles the model at every point of a grid, and evaluates it on `input`.

    Keywords are those of `compile`. A list in place of one value, as of `target`, `precision`,
    `budget` or `interval`, is an axis; `grid` makes an axis of any keyword. With `simulate`, cycles
    are also counted on the Verilog, for one sample. Points run in local processes, or on
    `executor`. Those that succeed are recorded in the folder `cache`, and not computed again.
    """
    axes = _axes(flags, grid or {})
    source, calib = source_of(model, calib, example)
    names = partial(input_names, source, flags)
    samples = None if input is None else gather(input, names)
    if labels is not None and samples is None:
        raise UsageError("labels= needs input=: the samples to evaluate on")
    if labels is None and samples:
        labels = samples.joined_labels()
    work = _Work(
        pack("compile", [model_argument(None, source)]),
        pack("compile", arguments_of("compile", {"calib": calib}, names)),
        pack("eval", arguments_of("eval", {"input": samples}, names)),
        pack("eval", arguments_of("eval", {"labels": labels}, names)),
        simulate,
    )
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    settings = [pack("compile", arguments_of("compile", flags | point, names)) for point in points]
    records = _Records(cache, work)
    rows = {number: row for number, own in enumerate(settings) if (row := records.read(own))}
    jobs = {number: (work, own) for number, own in enumerate(settings) if number not in rows}
    with shown(progress) as listener, closing(outcomes(executor, _measure, jobs)) as ending:
        for number, row in ending:
            if isinstance(row, Exception):
                row = {"error": f"{type(row).__name__}: {row}"}
            if not row["error"]:
                records.write(settings[number], row)
            rows[number] = row
            listener("sweep", len(rows), len(points))
    table = [
        {keyword: _shown(value) for keyword, value in point.items()} | rows[number]
        for number, point in enumerate(points)
    ]
    return Sweep(table, list(axes), len(jobs))
