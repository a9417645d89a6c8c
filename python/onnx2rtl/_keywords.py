"""Keywords as the library's arguments.

No flag is listed here. What a keyword may hold follows from the library's description of its flag,
and a keyword that is no flag is a key of the config file.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._calls import Argument, Data, invoke
from ._library import VERBS, Flag
from ._models import model_argument, source_of
from ._samples import InputNames, as_array, gather, is_array, is_numbers, is_path
from .errors import Error, UsageError

SAMPLES, MODEL, FILE = "[NAME=]PATH", "MODEL.onnx", "FILE"  # as the help calls such values


def _plain(value: Any) -> Any:
    if is_path(value):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise UsageError(f"a setting cannot be a {type(value).__name__}")


def _document(flag: str, settings: Mapping[str, Any]) -> Argument:
    """JSON is YAML, so the library reads and checks it as it would a file."""
    contents = json.dumps(dict(settings), ensure_ascii=False, default=_plain).encode()
    return Argument(flag, None, Data(f"<{flag}>", contents))


def _one_value(flag: Flag, value: Any, name: str | None = None) -> Argument:
    prefix = "" if name is None else f"{name}="
    if is_path(value):
        return Argument(flag.name, prefix + os.fspath(value))
    if hasattr(value, "__array__") and np.ndim(value) == 0 and name is None:
        value = value.item()
    if hasattr(value, "__array__") or (flag.value == FILE and is_array(value)):
        path = f"<{flag.name}>" if name is None else f"<{flag.name} {name}>"
        return Argument(flag.name, prefix + path, Data(path, as_array(value)))
    if isinstance(value, list | tuple):
        return Argument(flag.name, f"{prefix}[{','.join(map(str, value))}]")
    return Argument(flag.name, f"{prefix}{value}")


def _flag_arguments(flag: Flag, value: Any, input_names: InputNames) -> list[Argument]:
    if flag.value is None:
        return [Argument(flag.name)] if value else []
    if flag.value == SAMPLES:
        return gather(value, input_names).arguments(flag.name)
    if flag.value == MODEL:
        return [model_argument(flag.name, source_of(value)[0])]
    if isinstance(value, Mapping):
        if "=" not in flag.value:
            return [_document(flag.name, value)]
        return [_one_value(flag, item, name) for name, item in value.items()]
    if flag.repeats and isinstance(value, list | tuple | set) and not is_numbers(value):
        return [_one_value(flag, item) for item in value]
    return [_one_value(flag, value)]


def read_yaml(contents: bytes) -> Any:
    import yaml

    try:
        return yaml.safe_load(contents)
    except yaml.YAMLError:
        return None


def _within_budget(target: Any, budget: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(target, Mapping):
        return {**target, "budget": budget}
    if target is None:
        target = invoke("targets", []).report().default
    if not os.path.isfile(target):
        return {"extends": target, "budget": budget}
    stated = read_yaml(Path(target).read_bytes())
    if not isinstance(stated, dict):
        raise Error(f"'{target}' is not a target file")
    return {"name": Path(target).stem, **stated, "budget": budget}


def arguments_of(verb: str, keywords: Mapping[str, Any], input_names: InputNames) -> list[Argument]:
    flags = VERBS[verb].flags if verb in VERBS else {}
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    if "budget" in given and "target" in flags:
        given["target"] = _within_budget(given.get("target"), given.pop("budget"))
    if isinstance(given.get("target"), Mapping):
        given["target"] = {"name": given["target"].get("extends", "custom"), **given["target"]}
    others = {keyword: given.pop(keyword) for keyword in list(given) if keyword not in flags}
    if others and "config" in flags:
        if not isinstance(given.setdefault("config", {}), Mapping):
            raise UsageError(
                f"{', '.join(others)}: not a flag of {verb}. A config key can be a keyword only "
                "where no config file is given"
            )
        given["config"], others = {**given["config"], **others}, {}
    # The library refuses the others, and suggests what may have been meant.
    arguments = [Argument(keyword.replace("_", "-"), "") for keyword in others]
    for keyword, value in given.items():
        arguments += _flag_arguments(flags[keyword], value, input_names)
    return arguments
