"""Trains model.onnx with Brevitas: three-bit weights and activations, small enough for an iCE40."""

from pathlib import Path

import torch
from brevitas import nn as qnn
from brevitas import quant
from brevitas.export import export_qonnx
from torch import nn

import fashion_mnist
from training import accuracy, draws_from, fit, seed_everything

BITS, PIXEL_BITS = 3, 4
BATCH, STEPS = 64, 1500


def convolution(inputs: int, outputs: int, stride: int) -> list[nn.Module]:
    product = qnn.QuantConv2d(inputs, outputs, 3, stride, 1, bias=False, weight_bit_width=BITS)
    return [product, nn.BatchNorm2d(outputs), qnn.QuantReLU(bit_width=BITS)]


def main() -> None:
    random = seed_everything()
    next_batch = draws_from(*fashion_mnist.load("train"), BATCH, random)
    network = nn.Sequential(
        qnn.QuantIdentity(quant.Uint8ActPerTensorFloatMaxInit, max_val=1.0, bit_width=PIXEL_BITS),
        *convolution(1, 8, stride=2),
        *convolution(8, 16, stride=1),
        nn.MaxPool2d(2),
        nn.Flatten(),
        qnn.QuantLinear(16 * 7 * 7, 10, bias=False, weight_bit_width=BITS),
    )
    fit(network, next_batch, STEPS)
    network.to(memory_format=torch.contiguous_format)
    path = Path(__file__).with_name("model.onnx")
    names = {"input_names": ["image"], "output_names": ["logits"]}
    export_qonnx(network, torch.zeros(1, 1, 28, 28), path, dynamo=False, **names)
    print(f"top-1 on the test images: {accuracy(network, *fashion_mnist.load('t10k')):.2%}")


if __name__ == "__main__":
    main()
