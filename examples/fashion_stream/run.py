"""scripts/example.sh fashion_stream: from Brevitas's export to an iCEBreaker's bitstream."""

import os
from pathlib import Path

import numpy as np

import fashion_mnist
import flow

INTERVAL = 16_000
TEST_IMAGES = 100

folder, flags = flow.arguments()
model, package = os.path.relpath(Path(__file__).with_name("model.onnx")), folder / "package"
images, labels = fashion_mnist.load("t10k", TEST_IMAGES)
np.save(folder / "images.npy", images)

# The model has its own scales, so it needs no calibration.
settings = ["--target", "icebreaker", "--interval", str(INTERVAL), *flags]
flow.onnx2rtl("compile", model, *settings, "-o", package)
flow.onnx2rtl("sim", package, "--input", folder / "images.npy", "-o", folder / "sim")
right = np.load(folder / "sim/output_0.npy").argmax(1) == labels
print(f"\n{right.sum()} of {len(labels)} right")
flow.onnx2rtl("bitstream", package, "-o", folder / "bitstream")
