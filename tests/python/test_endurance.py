"""One process makes many calls, on good models and on damaged ones."""

import ctypes
import gc
import os
from pathlib import Path

import numpy as np
import pytest

import onnx2rtl
from builder import Graph
from harness import TINY

pytestmark = pytest.mark.filterwarnings("ignore::onnx2rtl.CompilerWarning")

SAMPLES = np.random.default_rng(0).random((2, 3, 6, 6), np.float32)


def small_model():
    g = Graph()
    y = g.Relu(g.Conv(g.input(1, 3, 6, 6), g.weights(2, 3, 1, 1), strides=[2, 2]))
    return g.model(
        g.Softmax(g.Reshape(g.MaxPool(y, kernel_shape=[2, 2]), [1, 8]))
    ).SerializeToString()


class HeapFigures(ctypes.Structure):
    _fields_ = (("sizes", ctypes.c_size_t * 10),)


def allocated_kib():
    """Resident memory would not do: it swings by megabytes as malloc trims its heap."""
    gc.collect()
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = HeapFigures
    sizes = mallinfo2().sizes
    mapped, in_use = sizes[4], sizes[7]
    return (mapped + in_use) // 1024


def held():
    return len(os.listdir("/proc/self/fd")), len(Path("/proc/self/maps").read_text().splitlines())


def test_a_thousand_compiles_do_not_grow_the_process():
    model = small_model()

    def work(count):
        for _ in range(count):
            onnx2rtl.compile(model, SAMPLES, target=TINY).run(SAMPLES)
            with pytest.raises(onnx2rtl.Error):
                onnx2rtl.compile(model, SAMPLES * np.nan, target=TINY)
        return allocated_kib(), held()

    before, after = work(100), work(1000)
    print(f"allocated KiB, descriptors and mappings: {before} before, {after} after")
    assert after[0] - before[0] < 256
    assert after[1][0] <= before[1][0] and after[1][1] <= before[1][1] + 8


def test_damaged_models_raise_and_never_crash():
    random, model, refused = np.random.default_rng(1), small_model(), 0
    for trial in range(2000):
        damaged = bytearray(model[: random.integers(len(model))] if trial % 10 == 0 else model)
        for at in random.integers(len(damaged), size=random.integers(1, 4)) if damaged else ():
            damaged[at] = random.integers(256)
        try:
            onnx2rtl.compile(bytes(damaged), SAMPLES, target=TINY).run(SAMPLES)
        except onnx2rtl.Error as error:
            assert str(error) and "a bug in onnx2rtl" not in str(error)
            refused += 1
    print(f"{refused} of 2000 refused")
    assert refused > 1000
