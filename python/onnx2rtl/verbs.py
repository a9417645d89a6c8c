"""The verbs that need no package, and a way to call any verb."""

import os
from functools import partial
from typing import Any

from ._calls import Argument, invoke
from ._keywords import arguments_of
from ._models import Model, input_names, model_argument, source_of
from ._progress import Progress
from ._samples import PathLike, Samples, by_position, gather
from .package import Package
from .reports import Outputs, Report, Simulation


def call(
    verb: str, /, *operands: "Model | Package", progress: Progress = None, **flags: Any
) -> Report:
    """Calls any verb as the command line would. Arrays that it gives are the report's `outputs`."""
    if operands and isinstance(operands[0], Package):
        return operands[0].call(verb, *map(str, operands[1:]), progress=progress, **flags)
    sources = [source_of(operand)[0] for operand in operands]
    arguments = [
        model_argument(None, source, f"model_{index}.onnx" if len(sources) > 1 else "model.onnx")
        for index, source in enumerate(sources)
    ]
    arguments += arguments_of(verb, flags, lambda: input_names(sources[0], flags))
    answer = invoke(verb, arguments, progress=progress)
    report = answer.report()
    return Simulation(report, report.text, answer.outputs) if answer.outputs else report


def run(
    model: "Model | Package",
    /,
    *inputs: Samples,
    example: Any = None,
    progress: Progress = None,
    **flags: Any,
) -> Outputs:
    """Runs a model in floating point, or a package as its hardware would."""
    if isinstance(model, Package):
        return model.run(*inputs, progress=progress, **flags)
    given = inputs[0] if len(inputs) == 1 else inputs or flags.pop("input", None)
    source, read = source_of(model, given, example)
    names = partial(input_names, source, flags)
    samples = by_position(inputs, names) if read is inputs or read is None else gather(read, names)
    arguments = [model_argument(None, source), *arguments_of("run", flags, names)]
    return invoke("run", arguments + samples.arguments("input"), progress=progress).outputs


def coverage(*models: Model, example: Any = None, **flags: Any) -> Report:
    """Says where each node would run, and why; or, of no model, which operators are supported.

    If a node is unsupported, this raises an Error whose `report` has all the placements.
    """
    return call("coverage", *(source_of(model, None, example)[0] for model in models), **flags)


def targets(target: PathLike | None = None, /, **flags: Any) -> Report:
    """Lists the built-in targets, or describes one target."""
    operands = [] if target is None else [Argument(None, os.fspath(target))]
    return invoke("targets", operands + arguments_of("targets", flags, list)).report()
