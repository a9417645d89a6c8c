"""Trains model.onnx, a GRU that reads Morse code, and exports it for one frame at a time.

Needs PyTorch. From the examples folder: python -m morse.train
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from morse import signals
from training import Batch, accuracy, fit, seed_everything

STEPS = 2400
BATCH = 16
FRAMES = 64
FEATURES = 16
HIDDEN = 48


class Step(nn.Module):
    """Takes frames with time on their first axis, and the state before them."""

    def __init__(self) -> None:
        super().__init__()
        self.listen = nn.Sequential(nn.Linear(signals.FRAME_SAMPLES, FEATURES), nn.ReLU())
        self.gru = nn.GRU(FEATURES, HIDDEN)
        self.head = nn.Linear(HIDDEN, len(signals.CLASSES))

    def forward(self, frames: torch.Tensor, h: torch.Tensor | None) -> tuple[torch.Tensor, ...]:
        heard, h_next = self.gru(self.listen(frames), h)
        return self.head(heard), h_next


class Whole(nn.Module):
    """For training: each sequence is a picture of one channel, with a frame in each row."""

    def __init__(self, step: Step) -> None:
        super().__init__()
        self.step = step

    def forward(self, pictures: torch.Tensor) -> torch.Tensor:
        return self.step(pictures[:, 0].transpose(0, 1), None)[0].permute(1, 2, 0)


def draw_batch(random: np.random.Generator, count: int) -> Batch:
    frames, classes = zip(*(signals.draw(random, FRAMES) for _ in range(count)), strict=True)
    return np.stack(frames)[:, None], np.stack(classes)


def main() -> None:
    random = seed_everything()
    step = Step()
    fit(Whole(step), lambda: draw_batch(random, BATCH), STEPS)
    torch.onnx.export(
        step,
        (torch.zeros(1, 1, signals.FRAME_SAMPLES), torch.zeros(1, 1, HIDDEN)),
        Path(__file__).with_name("model.onnx"),
        input_names=["frame", "h"],
        output_names=["scores", "h_next"],
        opset_version=17,
        dynamo=False,
    )
    print(f"frames right in new texts: {accuracy(Whole(step), *draw_batch(random, 500)):.2%}")


if __name__ == "__main__":
    main()
