"""scripts/check_includes.py passes a tree whose modules depend one way, and names each fault."""

import subprocess
import sys

import pytest

from harness import ROOT

pytestmark = pytest.mark.no_sanitizer

SOUND = {
    "base/text.h": "int text_length(void);",
    "base/text.c": '#include "base/text.h"\nint text_length(void) {\n    return 0;\n}',
    "quant/passes.h": '#include "base/text.h"\nint first(void);\nint second(void);',
    "quant/first.c": '#include "quant/passes.h"\nint first(void) {\n    return second();\n}',
    "quant/second.c": '#include "quant/passes.h"\nint second(void) {\n    return 1; // first()\n}',
    "report/table.h": "",
    "codegen/backend.h": "",
    "codegen/tiled/tasks/ring.h": '#include "codegen/backend.h"',
    "codegen/backends.c": '#include "codegen/tiled/tasks/ring.h"',
    "frontend/nodes.c": '#include "frontend/calls.h"',
    "frontend/nodes.h": "",
    "frontend/calls.c": '#include "frontend/nodes.h"',
    "frontend/calls.h": "",
    "tests/unit/unit.h": '#include "report/table.h"',
}

FAULTS = {
    "upward": ({"base/text.h": '#include "report/table.h"'}, "report is not below base"),
    "relative": ({"base/up.h": '#include "../report/table.h"'}, "report is not below base"),
    "peers": ({"samples/npy.c": '#include "report/table.h"'}, "report is not below samples"),
    "sub-folder": (
        {"codegen/package/write.c": '#include "codegen/backend.h"'},
        "codegen/backend is not below codegen/package",
    ),
    "runtime": ({"runtime/graph/ops.c": '#include "base/text.h"'}, "ships to boards"),
    "tests": ({"quant/noise.c": '#include "tests/unit/unit.h"'}, "not the product's code"),
    "new folder": ({"extras/a.c": ""}, "extras/ has no place"),
    "new sub-folder": ({"quant/extras/a.c": ""}, "quant/extras/ has no place"),
    "circle": (
        {
            "sim/a.c": '#include "sim/b.h"',
            "sim/b.h": '#include "sim/c.h"',
            "sim/c.h": '#include "sim/a.h"',
            "sim/a.h": "",
        },
        "sim/c.h includes sim/a.h",
    ),
    "hidden circle": (
        {"quant/second.c": '#include "quant/passes.h"\nint second(void) {\n    return first();\n}'},
        "quant/second.c uses first(), which quant/first.c defines",
    ),
    "hidden upward call": (
        {
            "base/hook.h": "int hook(void);",
            "base/user.c": '#include "base/hook.h"\nstatic int (*chosen)(void) = hook;',
            "cli/hook.c": '#include "base/hook.h"\nint hook(void) {\n    return 0;\n}',
        },
        "cli is not below base",
    ),
    "stale exception": ({"frontend/calls.c": ""}, "frontend/calls no longer uses frontend/nodes"),
}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    script = ROOT / "scripts/check_includes.py"
    return subprocess.run(
        [sys.executable, script, folder], capture_output=True, text=True, check=False
    )


def test_a_sound_tree_passes(tmp_path):
    done = check(tmp_path, SOUND)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(tmp_path, fault):
    files, message = FAULTS[fault]
    done = check(tmp_path, SOUND | files)
    assert done.returncode == 1
    assert message in done.stdout
