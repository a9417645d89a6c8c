"""Checks a family of nodes side by side in one model, so that it costs one run of the program."""

import numpy as np
from onnx.reference import ReferenceEvaluator

from harness import Case, output_pairs, random_inputs, refusal


def by_onnxruntime(case):
    return case.run_onnxruntime()


def by_onnx_reference(case):
    """For operators and forms that ONNX Runtime lacks."""
    return [np.asarray(y) for y in ReferenceEvaluator(case.model).run(None, case.inputs)]


def varying(g, array):
    """A graph input that is fed `array`, where a constant would be folded."""
    array = np.asarray(array)
    name = g.input(*array.shape, dtype=array.dtype)
    g.fed[name] = array
    return name


def case_of(folder, g, outputs):
    model = g.model(*outputs)
    return Case(folder, model, random_inputs(model) | g.fed)


def assert_family_matches(folder, g, outputs, reference=by_onnxruntime, tolerance=2e-5):
    outputs = list(outputs)
    case = case_of(folder, g, outputs)
    makers = {name: node for node in g.nodes for name in node.output}
    wrong = [
        makers[outputs[index]]
        for index, got, want in output_pairs(case.run_float(), reference(case))
        if not np.allclose(got, want, rtol=1e-4 * (want.dtype.kind == "f"), atol=tolerance)
    ]
    assert not wrong, f"{len(wrong)} outputs differ; the first is from\n{wrong[0]}"


def refusal_of(folder, g, *outputs):
    case = case_of(folder, g, outputs)
    return refusal("run", case.model_path, *case.input_flags, "-o", folder / "out")
