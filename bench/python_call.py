"""Times `Package.run` on a tiny model, which shows the cost of a call from Python."""

import statistics
import time

import numpy as np
from onnx import TensorProto, helper, numpy_helper

import onnx2rtl

CALLS = 5000


def main() -> None:
    random = np.random.default_rng(0)
    weights = numpy_helper.from_array(random.normal(size=(16, 8)).astype(np.float32), "w")
    nodes = [helper.make_node("MatMul", ["x", "w"], ["h"]), helper.make_node("Relu", ["h"], ["y"])]
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 16])]
    outputs = [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 8])]
    graph = helper.make_graph(nodes, "tiny", inputs, outputs, [weights])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
    sample = random.random((1, 16), np.float32)
    package = onnx2rtl.compile(model, sample)
    seconds = []
    for _ in range(CALLS):
        started_at = time.perf_counter()
        package.run(sample)
        seconds.append(time.perf_counter() - started_at)
    print(f"{1e6 * statistics.median(seconds):.0f} microseconds: the median of {CALLS} runs")


if __name__ == "__main__":
    main()
