"""What the tests of streaming cores share."""

from harness import assert_identical, execute, tool
from strict_verilog import slang_findings


def compile_stream(case, *flags, interval=None, target="bench256"):
    paced = ["--interval", interval] if interval else []
    return case.compile("--architecture", "stream", *paced, *flags, target=target)


def lint(package):
    execute(tool("verilator"), "--lint-only", "-Wall", "-f", "files.f", cwd=package / "rtl")


def read_strictly(package):
    rtl, top = package / "rtl", "onnx2rtl_top"
    assert slang_findings(rtl, "--top", top) == ""
    flags = ["-g2005", "-tnull", "-s", top, "-f", "files.f"]
    assert execute(tool("iverilog"), *flags, cwd=rtl).stderr == ""
    # Yosys only warns of a name that it cannot find, and then builds other hardware.
    files = " ".join((rtl / "files.f").read_text().split())
    script = f"read_verilog -defer {files}; hierarchy -check -top {top}"
    assert execute(tool("yosys"), "-q", "-p", script, cwd=rtl).stderr == ""


def check_rtl(case, interval=None, stall_seed=1):
    """The core matches the integer model under stalls, and keeps exactly the time it promised."""
    assert_identical(case.simulate("--stall-seed", stall_seed), case.run_integer())
    report, measured = case.report(), case.sim_report()
    for figure in ("latency_cycles", "interval_cycles"):
        estimate = report[f"estimated_{figure}"]
        assert measured[figure] == estimate, f"{figure} is {measured[figure]}, not {estimate}"
    assert measured["interval_cycles"] <= (interval or measured["interval_cycles"])
    return measured
