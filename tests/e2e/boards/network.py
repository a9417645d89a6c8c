"""The small network that the tests of the driver and of `sim` share, and the image's seal."""

import numpy as np

from builder import Graph
from harness import TINY, Case, onnx2rtl, read_outputs

SHAPE = (1, 3, 6, 6)
SAMPLES = np.random.default_rng(0).random((4, *SHAPE), np.float32)


def network(folder, *flags, seed=0, outputs=4, **options):
    """A compiled Case of two segments, which use all five queues, and a host node between them."""
    g = Graph(seed=seed)
    image = g.input(*SHAPE, name="image")
    stem = g.Relu(g.Conv(image, g.weights(8, 3, 3, 3), pads=[1] * 4, name="stem"))
    block = g.Add(g.Conv(stem, g.weights(8, 8, 3, 3), pads=[1] * 4, name="block"), stem)
    scores = g.Conv(g.Softmax(block, axis=1, name="odds"), g.weights(outputs, 8, 3, 3), name="head")
    case = Case(folder, g.model(scores), {"image": SAMPLES[0]}, {"image": SAMPLES})
    case.compile("--name", "net", "--host", "odds", *flags, **{"target": TINY} | options)
    return case


def answers(case):
    """The integer model's output for each of SAMPLES."""
    onnx2rtl("run", case.package, "--input", case.folder / "calib_0.npy", "-o", case.folder / "all")
    return read_outputs(case.folder / "all")[0][:, None]


def seal(words):
    """Gives an edited image its checksum, as docs/package.md defines it."""
    checksum = 0
    for word in words[4:].tolist():
        mixed = ((checksum ^ word) * 0x9E3779B97F4A7C15 + 1) % 2**64
        checksum = mixed ^ mixed >> 32
    words[3] = checksum
    return words
