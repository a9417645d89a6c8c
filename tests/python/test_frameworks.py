"""Models and samples from PyTorch and onnxscript, and the notebook."""

import nbformat
import numpy as np
import pytest
import torch
from nbclient import NotebookClient
from onnxscript import FLOAT, opset18, script
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

import onnx2rtl
from harness import ROOT, TINY, assert_close


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), nn.Dropout())

    def forward(self, left, right, gain=2.0):
        return gain * self.layers(left - right)


@pytest.mark.parametrize(
    "form",
    [
        lambda data: DataLoader(data, batch_size=4),
        lambda data: iter(DataLoader(data, batch_size=4)),
        lambda data: data,
        lambda data: data.tensors[:2],
        lambda data: {"right": data.tensors[1].double().numpy(), "left": data.tensors[0]},
    ],
)
def test_a_module_is_exported_for_inference_and_left_as_it_was(form):
    torch.manual_seed(0)
    module, left, right = Pair(), torch.rand(10, 4, requires_grad=True), torch.rand(10, 4)
    module.layers[1].eval()
    data = TensorDataset(left, right, torch.arange(10) % 3)
    package = onnx2rtl.compile(module, form(data), target=TINY)
    assert module.training and not module.layers[1].training
    expected = [module.eval()(left, right).detach().numpy()]
    assert [port.name for port in package.inputs] == ["left", "right"]
    assert_close(package.run(left, right), expected, 55)
    assert_close(onnx2rtl.run(module, form(data)), expected, 80)
    assert "integer_accuracy" in package.eval(DataLoader(data, batch_size=3)).outputs[0]


def test_a_module_that_cannot_be_exported_is_explained():
    with pytest.raises(onnx2rtl.UsageError, match="example="):
        onnx2rtl.compile(nn.Linear(4, 3))
    with pytest.raises(onnx2rtl.Error, match=r"inputs of \(1, 5\)"):
        onnx2rtl.compile(nn.Linear(4, 3), torch.rand(2, 5))
    assert onnx2rtl.coverage(nn.Linear(4, 3), example=torch.rand(1, 4)).macs == 12


def test_a_function_of_onnxscript_is_a_model():
    @script()
    def rectified(x: FLOAT[1, 4]) -> FLOAT[1, 4]:
        return opset18.Relu(x + x)

    x = np.float32([[-1, 0.5, 1, 2]])
    assert_close(onnx2rtl.compile(rectified, x, target=TINY).run(x), [np.maximum(2 * x, 0)], 60)


def test_the_notebook_goes_from_training_to_simulated_hardware():
    book = nbformat.read(ROOT / "examples/pytorch_to_hardware.ipynb", as_version=4)
    checks = (
        "assert evaluation.outputs[0].integer_accuracy > 0.75\n"
        "assert simulation.cycles > 0 and not any(row.error for row in trades)"
    )
    book.cells.append(nbformat.v4.new_code_cell(checks))
    NotebookClient(book, resources={"metadata": {"path": ROOT / "examples"}}).execute()
    shown = [out.get("data", {}) for cell in book.cells for out in cell.get("outputs", [])]
    pages = "".join(data.get("text/html", "") for data in shown)
    assert any("image/png" in data for data in shown)
    assert all(words in pages for words in ("<iframe", "Accuracy:", "utilization"))
