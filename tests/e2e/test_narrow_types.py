"""Element types of fewer bits than the IR's own."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from builder import Graph
from families import assert_family_matches, by_onnx_reference, refusal_of, varying
from harness import Case, assert_identical

BITS = {
    "BFLOAT16": 16,
    "FLOAT4E2M1": 4,
    "FLOAT8E8M0": 8,
    "INT4": 4,
    "UINT4": 4,
    "INT2": 2,
    "UINT2": 2,
}
FLOAT8 = ["FLOAT8E4M3FN", "FLOAT8E4M3FNUZ", "FLOAT8E5M2", "FLOAT8E5M2FNUZ"]
BITS |= dict.fromkeys(FLOAT8, 8)


def dtype_of(name):
    return helper.tensor_dtype_to_np_dtype(getattr(TensorProto, name))


@pytest.mark.parametrize("name", BITS)
@pytest.mark.parametrize("raw", [True, False])
def test_every_code_is_read_exactly(tmp_path, name, raw):
    g, count = Graph(25), 2 ** BITS[name]
    codes = (np.arange(count + 1) % count).astype(np.uint16 if count > 256 else np.uint8)
    stored = g.constant(codes.view(dtype_of(name)))
    tensor = g.initializers[-1]
    with np.errstate(invalid="ignore"):
        values = numpy_helper.to_array(tensor).astype(np.float32)
    if not raw:
        tensor.int32_data.extend(np.frombuffer(tensor.raw_data, codes.dtype).tolist())
        tensor.ClearField("raw_data")
    y = g.Concat(g.Cast(stored, to=1), varying(g, np.float32([1])), axis=0)
    assert_identical(
        Case(tmp_path, g.model(y), g.fed).run_float(), [np.append(values, np.float32(1))]
    )


def test_values_are_rounded_to_narrow_types(tmp_path):
    g = Graph(23)
    x = varying(
        g, np.float32(g.random.normal(0, 1, (50, 4)) * 10 ** g.random.uniform(-5, 6, (50, 4)))
    )
    scales = np.float32([0.5, 1, 3, 0.01])
    outputs = [
        g.Cast(g.Cast(x, to=getattr(TensorProto, name)), to=1) for name in ["BFLOAT16", *FLOAT8]
    ]
    for name in ["INT4", "UINT4", *FLOAT8]:
        zero = np.full(4, name.endswith("INT4"), dtype_of(name))
        outputs.append(g.DequantizeLinear(g.QuantizeLinear(x, scales, zero), scales, zero))
    assert_family_matches(tmp_path, g, outputs, by_onnx_reference, tolerance=0)


def test_narrow_weights_run_on_the_core(tmp_path):
    g = Graph(21)
    x, real = g.input(3, 40), g.random.normal(0, 3, (40, 6))
    blocks = np.float32(g.random.uniform(0.1, 1, (3, 6)))
    weights = [
        g.Cast(real.astype(dtype_of("BFLOAT16")), to=1),
        g.DequantizeLinear(real.astype(dtype_of("FLOAT8E4M3FN")), 0.1),
        g.DequantizeLinear(
            real.clip(-8, 7).astype(dtype_of("INT4")), blocks, axis=0, block_size=16
        ),
    ]
    Case(tmp_path, g.model(*(g.MatMul(x, each) for each in weights))).check(simulate=False)


def test_a_cast_that_wraps_is_refused(tmp_path):
    g = Graph(21)
    y = g.Cast(g.Cast(g.input(4), to=TensorProto.INT4), to=1)
    assert "only in constants" in refusal_of(tmp_path, g, y)
