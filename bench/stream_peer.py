"""The streaming core beside da4ml's, on one perceptron and through the same tools."""

import re
import shutil
from pathlib import Path

import numpy as np
from measure import BENCH, Bench, Package, execute, read_json
from tables import markdown

NETWORK = "dense_w6a6"
TARGETS = ("bench256", str(BENCH / "ecp5-stream.yaml"))
SAMPLES, INPUTS, INPUT_REACH = 64, 16, 32

# Gives da4ml's module our ports, so that `onnx2rtl synth` treats both alike. It adds no logic.
ADAPTER = """module onnx2rtl_top (
    input wire aclk, aresetn,
    input wire [{inputs}:0] s_axis_0_tdata, input wire s_axis_0_tvalid, s_axis_0_tlast,
    output wire s_axis_0_tready,
    output wire [{outputs}:0] m_axis_0_tdata, output wire m_axis_0_tvalid, m_axis_0_tlast,
    input wire m_axis_0_tready);
    assign {{s_axis_0_tready, m_axis_0_tvalid, m_axis_0_tlast}} = 3'b111;
    wire [{own_outputs}:0] results;
    assign m_axis_0_tdata = results;
    peer core (.clk(aclk), .model_inp(s_axis_0_tdata), .model_out(results));
endmodule
"""


def _place_model(bench: Bench) -> None:
    folder = bench.work / "models" / NETWORK
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(BENCH / f"{NETWORK}.onnx", folder / "model.onnx")
    samples = np.random.default_rng(0).integers(-INPUT_REACH, INPUT_REACH, (SAMPLES, INPUTS))
    for name in ("calibration", "input"):
        np.save(folder / f"{name}.npy", samples.astype(np.float32))


def _as_package(ours: Package, peer: Path) -> Package:
    folder = ours.folder.with_name(f"da4ml-{ours.folder.name}")
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(ours.folder, folder, ignore=lambda *_: ["rtl"])
    (folder / "rtl").mkdir()
    for source in [*peer.glob("src/peer*.v"), *peer.glob("src/static/*.v")]:
        shutil.copy(source, folder / "rtl")
    streams = read_json(folder / "streams.json")
    widths = {side: 8 * streams[side][0]["beat_bytes"] - 1 for side in ("inputs", "outputs")}
    own = re.findall(r"output.*\[(\d+):0\] model_out", (folder / "rtl/peer.v").read_text())[0]
    assert int(own) <= widths["outputs"]
    (folder / "rtl/onnx2rtl_top.v").write_text(ADAPTER.format(own_outputs=own, **widths))
    names = sorted(path.name for path in folder.glob("rtl/*.v"))
    (folder / "rtl/files.f").write_text("\n".join(names) + "\n")
    return Package(ours.model, folder, ours.report, ours.compilation)


def beside_da4ml(bench: Bench) -> str:
    _place_model(bench)
    flags = ("--architecture", "stream", "--interval", "1")
    ours = [bench.compile(NETWORK, target, *flags) for target in TARGETS]
    latency = bench.simulate(ours[0])["latency_cycles"]
    peer, model = bench.work / "da4ml", ours[0].model
    files = [model / "model.onnx", model / "input.npy", bench.work / "sim/output_0.npy", peer]
    execute(bench.python("da4ml"), BENCH / "da4ml_generate.py", *files)
    theirs = [_as_package(package, peer) for package in ours]
    rows = []
    for title, packages, clocks in [
        ("onnx2rtl", ours, latency),
        ("da4ml 0.6.0", theirs, read_json(peer / "design.json")["latency"]),
    ]:
        xilinx, lattice = map(bench.synthesize, packages)
        counts = [xilinx["luts"], xilinx["flip_flops"], xilinx["dsps"], lattice["luts"]]
        clock = f"{lattice['placed_clock_mhz']:.1f}"
        rows.append([title, str(clocks), *(f"{count:,}" for count in counts), clock])
    xc7 = ["xc7 LUTs", "xc7 flip-flops", "xc7 DSPs"]
    return markdown(["", "Latency", *xc7, "ECP5 LUTs", "ECP5 MHz, placed"], rows)
