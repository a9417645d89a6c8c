"""Builds QONNX nodes, and evaluates them from their definitions."""

import numpy as np
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

DOMAIN = "qonnx.custom_op.general"
ROUNDINGS = {
    "ROUND": np.rint,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "UP": lambda x: np.sign(x) * np.ceil(abs(x)),
    "DOWN": np.trunc,
    "HALF_UP": lambda x: np.sign(x) * np.floor(abs(x) + 0.5),
    "HALF_DOWN": lambda x: np.sign(x) * np.ceil(abs(x) - 0.5),
}


def quant(g, x, scale, bits, zero=0.0, signed=1, narrow=0, mode="ROUND"):
    numbers = np.float32(scale), np.float32(zero), np.float32(bits)
    return g.Quant(x, *numbers, signed=signed, narrow=narrow, rounding_mode=mode, domain=DOMAIN)


def bipolar(g, x, scale):
    return g.BipolarQuant(x, np.float32(scale), domain=DOMAIN)


def limits(bits, signed, narrow):
    count = 2 ** int(bits)
    return (narrow - count // 2, count // 2 - 1) if signed else (0, count - 1 - narrow)


class Quant(OpRun):
    op_domain = DOMAIN

    def _run(self, x, scale, zero, bits, signed, narrow, rounding_mode):
        steps = x / scale + zero
        if bits == 1 and signed:
            whole = np.where(steps >= 0, 1, -1)
        else:
            whole = ROUNDINGS[rounding_mode](np.clip(steps, *limits(bits, signed, narrow)))
        return ((np.float32(whole) - zero) * scale,)


class BipolarQuant(OpRun):
    op_domain = DOMAIN

    def _run(self, x, scale):
        return (np.where(x >= 0, scale, -scale),)


class Trunc(OpRun):
    op_domain = DOMAIN

    def _run(self, x, scale, zero, input_bits, *rest, rounding_mode, signed=1, narrow=0):
        whole, rounding = np.rint(x / scale + zero), ROUNDINGS[rounding_mode]
        if len(rest) == 1:
            return ((rounding(whole / 2 ** (input_bits - rest[0])) - zero) * scale,)
        output_scale, bits = rest
        divisor = 2 ** np.rint(np.log2(output_scale / scale))
        cut = rounding(np.clip(whole / divisor, *limits(bits, signed, narrow)))
        return ((cut - zero / divisor) * output_scale,)


class MultiThreshold(OpRun):
    op_domain = DOMAIN

    def _run(self, x, thresholds, out_scale=1, out_bias=0, data_layout="NCHW", out_dtype=""):
        axis = -1 if data_layout == "NHWC" else 1
        count = (np.moveaxis(x, axis, -1)[..., None] >= thresholds).sum(-1)
        return (np.float32(np.moveaxis(count, -1, axis) * out_scale + out_bias),)


def evaluate(case):
    operators = [Quant, BipolarQuant, Trunc, MultiThreshold]
    return ReferenceEvaluator(case.model, new_ops=operators).run(None, case.inputs)
