"""Takes random graphs, often of few bits, through streaming cores at random intervals."""

import re
import subprocess

import numpy as np
from onnx import helper, numpy_helper

from harness import Case
from qonnx_models import DOMAIN
from random_graphs.draw import draw_graph
from streaming import check_rtl, compile_stream, lint

FAMILIES = ("xc7", "xc7", "xcup", "ecp5", "ice40")
REFUSAL = re.compile("use the tiled core|too much at once")
# Verilator takes minutes over a core much larger than this.
MOST_LUTS = 12_000
SAMPLES = 3


def _narrow(model, node, index, random):
    """Puts a quantizer of a few bits before one input of a node, and returns it."""
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    source, bits = node.input[index], int(random.choice([1, 1, 2, 2, 3, 4, 6, 8]))
    is_weight = source in constants
    reach = abs(numpy_helper.to_array(constants[source])).max() if is_weight else 2
    scale = max(reach, 1e-3) / 2 ** (bits - 1) * random.choice([1, 0.7])
    name = node.input[index] = f"{node.output[0]}/narrow_{index}"
    numbers = {f"{name}/scale": scale, f"{name}/zero": 0, f"{name}/bits": bits}
    model.graph.initializer.extend(
        numpy_helper.from_array(np.float32(value), key) for key, value in numbers.items()
    )
    kind = {
        "signed": int(is_weight or random.integers(2)),
        "narrow": int(bits > 1 and random.integers(2)),
        "rounding_mode": str(random.choice(["ROUND", "ROUND", "FLOOR"])),
    }
    return helper.make_node("Quant", [source, *numbers], [name], name, domain=DOMAIN, **kind)


def _quantize_products(model, random):
    nodes, sizes = [], set()
    for node in model.graph.node:
        if node.op_type == "Shape" or (node.input and node.input[0] in sizes):
            sizes.update(node.output)
        elif node.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul"):
            nodes += [_narrow(model, node, index, random) for index in range(2)]
        elif node.op_type in ("MaxPool", "Relu", "Add", "Concat") and random.integers(2):
            nodes.append(_narrow(model, node, 0, random))
        nodes.append(node)
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    model.opset_import.append(helper.make_opsetid(DOMAIN, 1))


def draw_stream(folder, seed):
    """Returns a Case that has been compiled and its interval, or None if it was refused."""
    random = np.random.default_rng([seed, 4])
    model, inputs = draw_graph(seed)
    if random.random() < 0.6:
        _quantize_products(model, random)
    stacks = {
        name: np.stack([x, *(random.permuted(x) for _ in range(SAMPLES - 1))])
        for name, x in inputs.items()
    }
    case = Case(folder, model, stacks)
    target = case.folder / "target.yaml"
    target.write_text(f"family: {random.choice(FAMILIES)}\nclock_mhz: {random.choice([12, 400])}\n")
    precision = random.choice(["int8", "int16"])
    largest = max(x.size for x in inputs.values())
    for interval in int(largest * 2 ** random.uniform(-6, 4) + 1) * 4 ** np.arange(5):
        try:
            report = compile_stream(
                case, "--precision", precision, interval=interval, target=target
            )
        except AssertionError as error:
            if not (REFUSAL.search(str(error)) and "exit status 1," in str(error)):
                raise
            if "too much at once" in str(error):
                continue
            return None
        if report["estimated_resources"]["luts"] <= MOST_LUTS:
            return case, interval
    return None


def judge_stream(folder, seed):
    """Returns "passed", "refused", or what went wrong."""
    try:
        drawn = draw_stream(folder, seed)
        if drawn is None:
            return "refused"
        lint(drawn[0].package)
        check_rtl(*drawn, stall_seed=seed)
    except (AssertionError, subprocess.TimeoutExpired) as error:
        return str(error).strip()
    return "passed"
