"""These tests, and the processes that they start, use the checkout's package and its build."""

import os

from harness import PROGRAM, ROOT

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("ONNX2RTL_LIBRARY", str(PROGRAM.parent / "libonnx2rtl.so"))
os.environ["PYTHONPATH"] = str(ROOT / "python")
