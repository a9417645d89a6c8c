"""da4ml_generate.py MODEL INPUTS ANSWERS FOLDER: has da4ml turn a QONNX perceptron into Verilog.

It runs in da4ml's own environment. It fails unless da4ml's model of that Verilog gives the answers.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from da4ml.codegen import VerilogModel
from da4ml.trace import FixedVariableArrayInput, HWConfig, comb_trace, to_pipeline
from onnx import helper, numpy_helper

ADDER_LEVELS_A_STAGE = 5


def quantize(node: onnx.NodeProto, x: Any, scale: np.ndarray, _zero: Any, bits: np.ndarray) -> Any:
    if isinstance(x, np.ndarray):  # weights, which are whole steps already
        return x.astype(np.float64)
    given = {item.name: helper.get_attribute_value(item) for item in node.attribute}
    fraction = -int(np.log2(scale))
    whole = int(bits) - fraction - given["signed"]
    if isinstance(x, FixedVariableArrayInput):  # the port takes integers, as ours does
        return x.quantize(given["signed"], whole, fraction)
    assert given["rounding_mode"] == b"FLOOR"
    return x.quantize(given["signed"], whole, fraction, overflow_mode="SAT", round_mode="TRN")


def trace(model: onnx.ModelProto, width: int) -> Any:
    values: dict[str, Any] = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
    source = FixedVariableArrayInput(
        width, HWConfig(1, -1, ADDER_LEVELS_A_STAGE), solver_options={"hard_dc": 2}
    )
    values[model.graph.input[0].name] = source
    operators: dict[str, Any] = {
        "Quant": quantize,
        "MatMul": lambda _, x, weights: x @ weights,
        "Add": lambda _, x, bias: x + bias,
        "Relu": lambda _, x: x.relu(),
    }
    for node in model.graph.node:
        values[node.output[0]] = operators[node.op_type](node, *(values[n] for n in node.input))
    return comb_trace(source, values[model.graph.output[0].name])


def main() -> None:
    model, inputs, answers, folder = map(Path, sys.argv[1:])
    samples = np.load(inputs).reshape(len(np.load(answers)), -1)
    logic = trace(onnx.load(model), samples.shape[1])
    np.testing.assert_array_equal(logic.predict(samples, n_threads=1), np.load(answers))
    pipeline = to_pipeline(logic, ADDER_LEVELS_A_STAGE, verbose=False)
    VerilogModel(pipeline, "peer", folder, print_latency=False).write()
    # It has a rank of registers before its first stage, and one after each.
    (folder / "design.json").write_text(json.dumps({"latency": len(pipeline.solutions) + 1}))


if __name__ == "__main__":
    main()
