"""A compiled package, and the two ways to get one."""

import json
import os
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import _shares
from ._calls import Answer, Argument, Loaded, invoke
from ._executors import AnyExecutor
from ._keywords import arguments_of
from ._library import VERBS
from ._models import Model, Source, input_names, model_argument, source_of
from ._progress import Progress
from ._samples import PathLike, Samples, SampleSet, by_position
from .errors import UsageError
from .reports import Outputs, Report, Simulation

BRIEF_SECONDS = 0.05


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child, such as a DataLoader's worker, leaves it alone
        shutil.rmtree(folder, ignore_errors=True)


class Package:
    """Verilog, a driver and an integer model. The fields of report.json are its attributes.

    Every verb that takes a package is a method. Several threads may use one package at once.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        self._loaded = Loaded(str(self.folder))
        report = self.folder / "report.json"
        self.report = Report(json.loads(report.read_bytes()) if report.exists() else {})
        self._source: Source | None = None  # of the model that it was compiled from
        self._seconds_a_byte = float("inf")  # of the last run's inputs

    def run(self, *inputs: Samples, progress: Progress = None, **flags: Any) -> Outputs:
        """Gives an array for each output, from the integer model, which has the hardware's bits."""
        samples = self._samples(inputs, flags)
        arguments, size = samples.arguments("input"), samples.size()
        is_brief = not progress and size * self._seconds_a_byte < BRIEF_SECONDS
        if flags:
            arguments += arguments_of("run", flags, self._input_names)
        started_at = time.perf_counter()
        outputs = invoke("run", arguments, self._loaded, progress, is_brief).outputs
        if 0 < size < float("inf") and not flags:
            self._seconds_a_byte = (time.perf_counter() - started_at) / size
        return outputs

    def sim(
        self,
        *inputs: Samples,
        executor: AnyExecutor | None = None,
        parts: int = _shares.PARTS,
        progress: Progress = None,
        **flags: Any,
    ) -> Simulation:
        """Runs the driver on the Verilog, and checks every layer against the integer model.

        With an executor, the samples are shared among its workers in at most so many parts.
        """
        samples = self._samples(inputs, flags)
        if executor is not None:
            shares = self._share(samples, parts, flags)
            return _shares.simulate(self, shares, flags, executor, progress)
        answer = self._invoke("sim", samples.arguments("input"), flags, progress)
        return Simulation(answer.report(), answer.text, answer.outputs)

    def eval(
        self,
        *inputs: Samples,
        labels: ArrayLike | PathLike | None = None,
        model: "Model | None" = None,
        executor: AnyExecutor | None = None,
        parts: int = _shares.PARTS,
        progress: Progress = None,
        **flags: Any,
    ) -> Report:
        """Measures the accuracy that was lost, by output and by layer.

        `model` is needed only by a package that was loaded. Labels may come with the samples, as a
        DataLoader gives them. An executor is used as by `sim`.
        """
        samples = self._samples(inputs, flags)
        source = self._source if model is None else source_of(model, samples)[0]
        if source is None:
            raise UsageError("eval needs model=: the model that the package was compiled from")
        flags |= {"model": source, "labels": samples.joined_labels() if labels is None else labels}
        if executor is not None:
            shares = self._share(samples, parts, flags)
            return _shares.evaluate(self, shares, flags, executor, progress)
        return self._invoke("eval", samples.arguments("input"), flags, progress).report()

    def call(self, verb: str, /, *words: str, progress: Progress = None, **flags: Any) -> Report:
        """Calls any verb on the package, such as `synth`."""
        answer = self._invoke(verb, [Argument(None, word) for word in words], flags, progress)
        report = answer.report()
        return Simulation(report, report.text, answer.outputs) if answer.outputs else report

    def save(self, folder: PathLike) -> None:
        """Copies the package to a new folder."""
        shutil.copytree(self.folder, folder)

    def __fspath__(self) -> str:
        return str(self.folder)

    def __getattr__(self, name: str) -> Any:
        if name in VERBS and VERBS[name].operands == "DIR":
            return partial(self.call, name)
        if name not in vars(self).get("report", ()):
            raise AttributeError(f"a package has no method or field '{name}'")
        return self.report[name]

    def __dir__(self) -> list[str]:
        verbs = [name for name, verb in VERBS.items() if verb.operands == "DIR"]
        return sorted({*super().__dir__(), *self.report, *verbs})

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the files, so that it can go to another machine."""
        files = (path for path in sorted(self.folder.rglob("*")) if path.is_file())
        contents = {str(path.relative_to(self.folder)): path.read_bytes() for path in files}
        return _unpickle, (contents,), {"_source": self._source}

    def __repr__(self) -> str:
        return f"<onnx2rtl.Package '{self.report.get('name')}' in {self.folder}>"

    def __str__(self) -> str:
        return self.report.text or repr(self)

    def _repr_html_(self) -> str:
        page = self.folder / "report.html"
        if not page.exists():
            return self.report._repr_html_()
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{escape(page.read_text("utf-8"))}" '
            'style="width: 100%; height: 40em; border: 0"></iframe>'
        )

    def _input_names(self) -> list[str]:
        if "inputs" not in self.report:
            raise UsageError("the package has no report.json, so give the inputs by name")
        return [port.name for port in self.report.inputs]

    def _samples(self, inputs: tuple[Samples, ...], flags: dict[str, Any]) -> SampleSet:
        if not inputs and flags.get("input") is not None:
            inputs = (flags.pop("input"),)
        return by_position(inputs, self._input_names)

    def _invoke(
        self, verb: str, arguments: list[Argument], flags: dict[str, Any], progress: Progress
    ) -> Answer:
        arguments = arguments + arguments_of(verb, flags, self._input_names)
        return invoke(verb, arguments, self._loaded, progress)

    def _share(self, samples: SampleSet, parts: int, flags: dict[str, Any]) -> list[_shares.Share]:
        _shares.check_flags(flags)
        arrays = self._invoke("run", samples.arguments("input"), {"prepare": True}, False).outputs
        # With state, the samples are one sequence.
        return _shares.split(self.report.inputs, arrays, 1 if self.report.get("states") else parts)


def _in_temporary_folder(fill: Callable[[Path], str]) -> Package:
    """`fill` writes a package to the path that it is given, and gives the summary."""
    folder = tempfile.mkdtemp(prefix="onnx2rtl-")
    try:
        summary = fill(Path(folder, "package"))
        package = Package(Path(folder, "package"))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    weakref.finalize(package, _remove, folder, os.getpid())
    package.report.text = summary
    return package


def _unpickle(contents: dict[str, bytes]) -> Package:
    def fill(folder: Path) -> str:
        for name, data in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return ""

    return _in_temporary_folder(fill)


def compile_arguments(
    arguments: Sequence[Argument], output: PathLike | None, progress: Progress
) -> Package:
    def fill(folder: PathLike) -> str:
        whole = [*arguments, Argument("output", os.fspath(folder))]
        return invoke("compile", whole, progress=progress).text

    if output is None:
        return _in_temporary_folder(fill)
    summary = fill(output)
    package = Package(output)
    package.report.text = summary
    return package


def compile(
    model: Model,
    calib: Samples | None = None,
    *,
    output: PathLike | None = None,
    example: Any = None,
    progress: Progress = None,
    **flags: Any,
) -> Package:
    """Compiles a path, an onnx.ModelProto or a torch.nn.Module.

    Without `output`, the package's folder is temporary, and goes when the object does. A module is
    exported on the first sample, or on `example`. Other keywords are the flags of `onnx2rtl
    compile`, the keys of a config file, and `budget`.
    """
    source, calib = source_of(model, calib, example)
    names = partial(input_names, source, flags)
    arguments = arguments_of("compile", flags | {"calib": calib}, names)
    package = compile_arguments([model_argument(None, source), *arguments], output, progress)
    package._source = os.path.abspath(source) if isinstance(source, str) else source
    return package


def load(folder: PathLike) -> Package:
    """Opens a package that was compiled earlier, here or by the command line."""
    return Package(folder)
