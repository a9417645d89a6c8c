"""A streaming core as its user meets it: the header, streams.json, and AXI4-Stream under Icarus."""

import ctypes

import numpy as np
import pytest
from cocotb_tools.runner import get_results, get_runner

from harness import assert_identical, execute, read_json, tool
from streaming import case_with_two_ports_each_way, compile_stream

pytestmark = pytest.mark.no_sanitizer
SAMPLES = 4


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    made = case_with_two_ports_each_way(tmp_path_factory.mktemp("ports"), SAMPLES)
    compile_stream(made, "--name", "net", interval=120)
    assert made.host_ops() == set()
    return made


@pytest.fixture(scope="module")
def header(case):
    """The header's functions, which are static, behind names that can be called."""
    names = ["pack_0", "pack_1", "unpack_0", "unpack_1"]
    source = case.folder / "calls.c"
    calls = "".join(f"void {name}(void *a, void *b) {{ net_{name}(a, b); }}\n" for name in names)
    source.write_text(f'#include "package/driver/net.h"\n{calls}')
    flags = ["-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-shared", "-fPIC"]
    execute(tool("cc"), *flags, source, "-o", case.folder / "calls.so", "-lm")
    library = ctypes.CDLL(case.folder / "calls.so")

    def call(name, sources, results):
        for pair in zip(np.ascontiguousarray(sources), results, strict=True):
            getattr(library, name)(*(ctypes.c_void_p(array.ctypes.data) for array in pair))
        return results

    return call


def ports(case, side):
    return read_json(case.package / "streams.json")[side]


def packed(case, header, number):
    port = ports(case, "inputs")[number]
    beats = np.full((SAMPLES, port["beats"] * port["beat_bytes"]), 255, np.uint8)
    return header(f"pack_{number}", case.inputs[port["tensor"]], beats)


def decoded(port, frames):
    """The tensors that frames hold, by the manual's account of streams.json."""
    beats = frames.reshape(SAMPLES, port["beats"], port["beat_bytes"])
    bits = np.unpackbits(beats, axis=2, bitorder="little")[..., : port["lanes"] * port["bits"]]
    weights = 2 ** np.arange(port["bits"])
    weights[-1] *= -1 if port["signed"] else 1
    fields = bits.reshape(SAMPLES, -1, port["bits"]) @ weights
    assert port["least"] <= fields.min() and fields.max() <= port["greatest"]
    scales, offsets = (np.resize(port[key], fields.shape[1]) for key in ("scales", "offsets"))
    order = port["order"]
    indices = np.indices(order["counts"]).reshape(len(order["counts"]), fields.shape[1])
    tensors = np.zeros(fields.shape)
    tensors[:, order["first"] + np.int64(order["strides"]) @ indices] = offsets + scales * fields
    return tensors


def test_scaling_and_first_quantizers_become_narrow_ports(case, header):
    picture, signs = ports(case, "inputs")
    assert [(port["bits"], port["signed"]) for port in (picture, signs)] == [(3, True), (1, False)]
    steps = np.clip(np.floor((case.inputs["x0"] * 2 - 0.3) / 0.5), -4, 3)
    wanted = ((steps * 0.5 + 0.3) / 2).reshape(SAMPLES, -1)
    np.testing.assert_allclose(decoded(picture, packed(case, header, 0)), wanted, atol=1e-6)
    assert np.array_equal(decoded(signs, packed(case, header, 1)), np.sign(case.inputs["x1"]))


def test_cocotbext_axi_gets_the_integer_models_answers(case, header):
    for number in range(2):
        np.save(case.folder / f"s_axis_{number}.npy", packed(case, header, number))
    rtl, icarus = case.package / "rtl", get_runner("icarus")
    where = {"hdl_toplevel": "onnx2rtl_top", "build_dir": case.folder / "icarus"}
    sources = [rtl / name for name in (rtl / "files.f").read_text().split()]
    icarus.build(sources=sources, timescale=("1ns", "1ns"), **where)
    settings = {"CASE": str(case.folder), "COCOTB_LOG_LEVEL": "WARNING"}
    assert get_results(icarus.test("stream_bench", extra_env=settings, **where)) == (1, 0)

    expected = case.run_integer()
    for number, (port, wanted) in enumerate(zip(ports(case, "outputs"), expected, strict=True)):
        frames = np.load(case.folder / f"m_axis_{number}.npy")
        assert wanted.std() > 0
        assert_identical([header(f"unpack_{number}", frames, np.zeros_like(wanted))], [wanted])
        np.testing.assert_allclose(decoded(port, frames), wanted.reshape(SAMPLES, -1), rtol=1e-6)
