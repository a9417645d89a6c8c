"""What the examples' training scripts share. Only they need PyTorch."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import nn

Batch = tuple[np.ndarray, np.ndarray]


def seed_everything() -> np.random.Generator:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    return np.random.default_rng(0)


def draws_from(
    images: np.ndarray, labels: np.ndarray, size: int, random: np.random.Generator
) -> Callable[[], Batch]:
    def next_batch() -> Batch:
        chosen = random.integers(len(images), size=size)
        return images[chosen], labels[chosen]

    return next_batch


def conv_norm(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> list:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return [conv, nn.BatchNorm2d(outputs)]


def fit(network: nn.Module, next_batch: Callable[[], Batch], steps: int) -> None:
    """Minimises cross-entropy over one cycle of the learning rate."""
    network.to(memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    for step in range(steps):
        images, labels = map(torch.from_numpy, next_batch())
        scores = network(images.contiguous(memory_format=torch.channels_last))
        loss = nn.functional.cross_entropy(scores, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 200 == 0:
            print(f"step {step} of {steps}: loss {loss.item():.3f}", flush=True)
    network.eval()


def accuracy(network: nn.Module, images: np.ndarray, labels: np.ndarray) -> float:
    with torch.no_grad():
        classes = [network(part).argmax(1) for part in torch.from_numpy(images).split(100)]
    return float(np.mean(torch.cat(classes).numpy() == labels))


def export(network: nn.Module, shape: tuple[int, ...], output: str, path: Path) -> None:
    torch.onnx.export(
        network,
        torch.zeros(shape),
        path,
        input_names=["image"],
        output_names=[output],
        opset_version=17,
        dynamo=False,
    )
