"""ONNX's own runner drives the backend through its operator tests and simple models."""

import re
import unittest

import onnx.backend.test
import pytest

import onnx2rtl
import onnx2rtl.backend

LEAST_PASSED = 1700

# The tests whose expected values we do not meet, and why.
DIFFERENCES = {
    r"averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": "as ONNX Runtime",
    r"resize_downsample_scales_(cubic|linear)_align_corners": "as ONNX Runtime, with a warning",
    r"logsoftmax_small_log_probability_(float64|.*_expanded)": "log(1 + x) rounds to 0",
    r"dft_inverse": "rounding leaves a little where 0 is expected",
    r"attention_4d_causal_fp16_expanded": "one step of float16",
}


@pytest.mark.filterwarnings("ignore")
def test_onnx_finds_no_wrong_answer():
    """A model may be refused, with a reason. Anything else that goes wrong is a failure."""
    cases = onnx.backend.test.BackendTest(onnx2rtl.backend, __name__).test_cases
    passed, refused, differing = 0, 0, {}
    for kind in ("OnnxBackendNodeModelTest", "OnnxBackendSimpleModelTest"):
        for test in unittest.defaultTestLoader.loadTestsFromTestCase(cases[kind]):
            if not test.id().endswith("_cpu"):
                continue
            try:
                test.debug()
                passed += 1
            except onnx2rtl.Error as error:
                assert "a bug in onnx2rtl" not in str(error)
                refused += 1
            except AssertionError as error:
                differing[test.id().rpartition(".test_")[2]] = str(error)
    print(f"{passed} passed, {refused} refused, {len(differing)} differ")
    known = re.compile("|".join(DIFFERENCES))
    assert {name: why for name, why in differing.items() if not known.match(name)} == {}
    assert passed >= LEAST_PASSED
