"""Settings for all end-to-end tests. The helpers are in harness.py and builder.py."""

import os
import signal
from pathlib import Path

import pytest

# The models are small and the tests run side by side, so more threads only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# The sanitizers exit with 1 by default, which would pass for a refusal.
os.environ.setdefault("ASAN_OPTIONS", "exitcode=99")
os.environ.setdefault("UBSAN_OPTIONS", "exitcode=99:print_stacktrace=1")
# The Python package uses the library that was built with the program under test.
BUILD = (
    Path(os.environ.get("ONNX2RTL", Path(__file__).parents[2] / "build/onnx2rtl")).resolve().parent
)
os.environ.setdefault("ONNX2RTL_LIBRARY", str(BUILD / "libonnx2rtl.so"))
# A job in the background ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest.register_assert_rewrite("harness", "boards")
pytest_plugins = ["boards.fixtures"]


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    """Makes the test's own folder the working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
