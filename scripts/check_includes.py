"""Checks that the C code depends one way: scripts/check_includes.py [ROOT]

A module is the files that differ only in suffix, such as tile.c and tile.h. One module depends on
another if it includes it, or uses a function that the other defines. The second kind counts
because a header that declares the functions of several modules would otherwise hide their circles.
"""

import graphlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path, PurePosixPath

# From the bottom up. An entry is a folder, without its sub-folders, or a single module. It may use
# itself and the rows before its own, so the entries of one row know nothing of each other.
ORDER = [
    ["base"],
    ["hw", "hw/descriptors"],
    ["runtime/onnx2rtl", "runtime/serial"],
    ["runtime/graph"],
    ["runtime/kernels"],
    ["runtime/driver"],
    ["runtime/platform", "runtime/firmware"],
    ["ir/graph"],
    ["ir/layers"],
    ["ir/layers/evaluate"],
    ["ir/partition"],
    ["ir/restate"],
    ["ir/lower"],
    ["frontend", "quant"],
    ["quant/accuracy"],
    ["codegen/target"],
    ["codegen/boards", "codegen/package"],
    ["codegen/backend"],
    ["codegen/tiled/format"],
    ["codegen/tiled/core"],
    ["codegen/tiled/tiling"],
    ["codegen/tiled/tasks"],
    ["codegen/tiled/encode", "codegen/tiled/emit"],
    ["codegen/tiled"],
    ["codegen/stream/model"],
    ["codegen/stream/plan"],
    ["codegen/stream/emit"],
    ["codegen/stream"],
    ["codegen/backends"],
    ["codegen/bitstream"],
    ["sim/ship"],
    ["sim"],
    ["report/format"],
    ["report", "samples"],
    ["compiler"],
    ["compiler/commands"],
    ["compiler/library"],
    ["cli"],
]

# Sub-folders that are part of another entry. Their modules must still form no circle.
PART_OF = {
    "codegen/bitstream/templates": "codegen/bitstream",
    "codegen/package/driver": "codegen/package",
    "codegen/package/stream": "codegen/package",
    "compiler/repair": "compiler",
    "compiler/settings": "compiler",
    "compiler/stages": "compiler",
    "compiler/verbs": "compiler",
    "compiler/verbs/board": "compiler",
    "compiler/verbs/eval": "compiler",
    "compiler/verbs/sim": "compiler",
    "frontend/importers": "frontend",
    "frontend/importers/quantized": "frontend",
    "frontend/tables": "frontend",
    "quant/channels": "quant",
    "quant/integers": "quant",
    "sim/stream": "sim",
}

# What the order would allow, but must not happen: (top folder, top folder) and the reason.
FORBIDDEN = {("runtime", "base"): "runtime/ ships to boards, and base/ does not"}

# Top folders that may use only what begins so, whatever the order allows, and the reason.
ONLY = {"cli": (("cli/", "base/", "compiler/lib"), "cli/ is a client of the library")}

# True recursion: (user, used) and the reason. The search for circles leaves these out.
RECURSION = {
    ("frontend/calls", "frontend/nodes"): "the body of a local function is a graph of nodes",
    ("frontend/importers/control", "frontend/nodes"): "If and Loop hold graphs of nodes",
    ("runtime/kernels/control", "runtime/kernels/interpreter"): "If and Loop run their bodies",
}

# Top folders that are not the product's code, and may include anything.
OUTSIDE = re.compile(r"tests|examples|bench|python|build.*|\..*")
SUFFIXES = {".c", ".h", ".cpp", ".def"}

INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)
NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
# clang-format starts every function in the first column. Group 2 is ";" or "{".
FUNCTION = re.compile(r"^(?!static\b|typedef\b)\w[\w\s*]*?\b(\w+)\([^;{}]*([;{])", re.MULTILINE)
NAME = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")

Dependences = dict[tuple[str, str], str]  # (user, used) and the evidence


@dataclass
class Source:
    includes: list[str]
    declares: set[str]
    defines: set[str]
    mentions: set[str]


def module_of(path: str) -> str:
    """A table (.def) is a module of its own, since several others may expand it."""
    return re.sub(r"\.(c|h|cpp)$", "", path)


def read_source(root: Path, path: Path) -> Source:
    text = path.read_text(encoding="utf-8")
    # A header that is not in the tree is generated, or is a package's.
    found = [
        (folder / name).resolve()
        for name in INCLUDE.findall(text)
        for folder in {root, path.parent}
    ]
    code = NOT_CODE.sub(" ", text)
    functions = FUNCTION.findall(code)
    return Source(
        includes=[file.relative_to(root).as_posix() for file in found if file.is_file()],
        declares={name for name, end in functions if end == ";"},
        defines={name for name, end in functions if end == "{"},
        mentions=set(NAME.findall(FUNCTION.sub(" ", code))),
    )


def read_sources(root: Path) -> dict[str, Source]:
    return {
        path.relative_to(root).as_posix(): read_source(root, path)
        for top in sorted(root.iterdir())
        if not OUTSIDE.fullmatch(top.name)
        for path in sorted(top.rglob("*"))
        if path.suffix in SUFFIXES
    }


def visible_functions(sources: dict[str, Source], path: str) -> set[str]:
    """The functions that a file declares, itself or through any chain of includes."""
    reached, waiting = set(), [path]
    while waiting:
        file = waiting.pop()
        if file in sources and file not in reached:
            reached.add(file)
            waiting += sources[file].includes
    return {name for file in reached for name in sources[file].declares}


def find_dependences(sources: dict[str, Source]) -> Dependences:
    definers: dict[str, list[str]] = {}
    for path, source in sources.items():
        # A function that no header declares is private, whatever its name.
        for name in source.defines & visible_functions(sources, path):
            definers.setdefault(name, []).append(path)
    found: Dependences = {}
    for path, source in sources.items():
        for header in source.includes:
            found.setdefault((module_of(path), module_of(header)), f"{path} includes {header}")
    for path, source in sources.items():
        used = source.mentions & visible_functions(sources, path) & definers.keys()
        for name in sorted(used - source.defines):
            for definer in definers[name]:
                evidence = f"{path} uses {name}(), which {definer} defines"
                found.setdefault((module_of(path), module_of(definer)), evidence)
    return {(user, used): evidence for (user, used), evidence in found.items() if user != used}


def order_faults(modules: set[str], dependences: Dependences) -> Iterator[str]:
    rows = {entry: number for number, row in enumerate(ORDER) for entry in row}

    def entry_of(module: str) -> str:
        folder = str(PurePosixPath(module).parent)
        return module if module in rows and folder not in rows else PART_OF.get(folder, folder)

    for entry in sorted({entry_of(module) for module in modules} - rows.keys()):
        yield f"{entry}/ has no place in the order: name it in scripts/check_includes.py"
    for (user, used), evidence in dependences.items():
        upper, lower = entry_of(user), entry_of(used)
        allowed, why = ONLY.get(user.split("/")[0], (("",), ""))
        if not used.startswith(allowed):
            yield f"{evidence}, but {why}"
        elif reason := FORBIDDEN.get((user.split("/")[0], used.split("/")[0])):
            yield f"{evidence}, but {reason}"
        elif lower not in rows and used not in modules:
            yield f"{evidence}, which is not the product's code"
        elif upper != lower and upper in rows and rows.get(lower, -1) >= rows[upper]:
            yield f"{evidence}, but {lower} is not below {upper}"


def circle_faults(dependences: Dependences) -> Iterator[str]:
    graph: dict[str, list[str]] = {}
    for user, used in sorted(dependences.keys() - RECURSION.keys()):
        graph.setdefault(user, []).append(used)
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            circle = error.args[1][::-1]
        links = list(pairwise(circle))
        yield "a circle:" + "".join(f"\n    {dependences[link]}" for link in links)
        for user, used in links:
            graph[user].remove(used)


def find_faults(root: Path) -> list[str]:
    sources = read_sources(root.resolve())
    modules = {module_of(path) for path in sources}
    dependences = find_dependences(sources)
    stale = [
        f"{user} no longer uses {used}: take it out of RECURSION"
        for user, used in RECURSION
        if user in modules and (user, used) not in dependences
    ]
    return [*order_faults(modules, dependences), *circle_faults(dependences), *stale]


def main() -> int:
    faults = find_faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
