"""scripts/example.sh fashion_ulx3s: from the fashion_cnn model to a ULX3S's bitstream."""

import os
from pathlib import Path

import numpy as np

import fashion_mnist
import flow
from classify import CALIBRATION_IMAGES, TEST_IMAGES

folder, flags = flow.arguments()
model = os.path.relpath(Path(__file__).parents[1] / "fashion_cnn/model.onnx")
np.save(folder / "calibration.npy", fashion_mnist.load("train", CALIBRATION_IMAGES)[0])
np.save(folder / "images.npy", fashion_mnist.load("t10k", TEST_IMAGES)[0])

settings: list[str | Path] = ["--calib", folder / "calibration.npy", "--target", "ulx3s", *flags]
flow.onnx2rtl("compile", model, *settings, "-o", folder / "package")
flow.onnx2rtl("bitstream", folder / "package", "-o", folder / "bitstream")
print(f"\n{folder / 'images.npy'} has samples to try.")
