"""Settings for the slow tests of the hardware. They share the helpers of tests/e2e."""

import os

import pytest

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest.register_assert_rewrite("harness")
