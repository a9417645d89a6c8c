"""Trains model.onnx, a small network in the style of MobileNetV3, on Fashion-MNIST.

Needs PyTorch. From the examples folder: python -m fashion_mobile.train
"""

from pathlib import Path

import torch
from torch import nn

import fashion_mnist
from training import accuracy, conv_norm, draws_from, export, fit, seed_everything

STEPS = 5000
BATCH = 64


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(channels, channels // 4, 1),
            nn.ReLU(),
            nn.Conv2d(channels // 4, channels, 1),
            nn.Hardsigmoid(),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * self.gate(x)


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, inner: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.residual = stride == 1 and inputs == outputs
        self.body = nn.Sequential(
            *conv_norm(inputs, inner, 1),
            nn.Hardswish(),
            *conv_norm(inner, inner, 3, stride, groups=inner),
            nn.Hardswish(),
            SqueezeExcite(inner),
            *conv_norm(inner, outputs, 1),
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.body(x) if self.residual else self.body(x)


def main() -> None:
    random = seed_everything()
    next_batch = draws_from(*fashion_mnist.load("train"), BATCH, random)
    network = nn.Sequential(
        *conv_norm(1, 16, 3, stride=2),
        nn.Hardswish(),
        InvertedResidual(16, 32, 16, stride=1),
        InvertedResidual(16, 48, 24, stride=2),
        InvertedResidual(24, 72, 24, stride=1),
        InvertedResidual(24, 72, 40, stride=2),
        *conv_norm(40, 128, 1),
        nn.Hardswish(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(128, 10),
    )
    fit(network, next_batch, STEPS)
    export(network, (1, 1, 28, 28), "logits", Path(__file__).with_name("model.onnx"))
    print(f"top-1 on the test images: {accuracy(network, *fashion_mnist.load('t10k')):.2%}")


if __name__ == "__main__":
    main()
