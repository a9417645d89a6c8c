"""`sim` catches a wrong driver, and accepts one whose host kernels are not this program's."""

import pytest

from builder import Graph
from detector import detector, scene
from harness import WIDE, Case, assert_identical, onnx2rtl, read_outputs, refusal, sqnr

pytestmark = [pytest.mark.no_sanitizer, pytest.mark.usefixtures("in_tmp_path")]

# Faults go in the generated source, which builds at once, where the runtime takes many seconds.
WRONG_CALLS = """
static o2r_status start_on_zeros(void *model, const o2r_input *inputs) {
    static const float zeros[1 << 12];
    return rt_driver_start(model, &(o2r_input){.values = zeros});
}
static o2r_status start_without_flush(void *model, const o2r_input *inputs) {
    ((rt_driver *)model)->device.platform->flush = NULL;
    return rt_driver_start(model, inputs);
}
static o2r_status start_without_invalidate(void *model, const o2r_input *inputs) {
    ((rt_driver *)model)->device.platform->invalidate = NULL;
    return rt_driver_start(model, inputs);
}
static o2r_status wait_without_flush(void *model, o2r_output *outputs) {
    ((rt_driver *)model)->device.platform->flush = NULL; // the first segment has begun
    return rt_driver_wait(model, outputs);
}
static o2r_status wait_and_spoil(void *model, o2r_output *outputs) {
    o2r_status status = rt_driver_wait(model, outputs);
    ((float *)outputs[0].result.data)[1] += 1;
    return status;
}
"""


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def alter_kernels(package):
    """As a release with faults in Softmax and in Greater would have shipped them."""
    runtime = package / "driver/runtime"
    edit(runtime / "kernels/normalize.c", "exp(values[i] - peak)", "exp2(values[i] - peak)")
    edit(runtime / "functions.c", "GREATER: return x > y", "GREATER: return x > y / 2")


def replace_call(package, wrong):
    source, call = package / "driver/net.c", wrong.split("_")[0]
    edit(source, "const o2r_driver net_driver", WRONG_CALLS + "const o2r_driver net_driver")
    edit(source, f".{call} = rt_driver_{call}", f".{call} = {wrong}")


def compiled(outputs):
    """A segment, a Softmax on the host, and a second segment. `outputs` picks from the three."""
    g = Graph()
    first = g.Conv(g.input(1, 3, 6, 6), g.weights(8, 3, 3, 3), name="first")
    odds = g.Softmax(first, axis=1, name="odds")
    tensors = {"first": first, "odds": odds, "last": g.Conv(odds, g.weights(8, 8, 3, 3))}
    case = Case("case", g.model(*(tensors[name] for name in outputs)))
    case.compile("--name", "net", "--host", "odds")
    return case


def simulation(case):
    return ["sim", case.package, *case.input_flags, "-o", "out"]


def test_other_kernels_change_only_what_follows_them():
    case = compiled(["first", "odds", "last"])
    assert "warning" not in onnx2rtl(*simulation(case)).stderr
    alter_kernels(case.package)
    warning = onnx2rtl(*simulation(case)).stderr
    simulated, modelled = read_outputs("out"), case.run_integer()
    assert_identical(simulated[:1], modelled[:1])
    assert max(sqnr(simulated[i], modelled[i]) for i in (1, 2)) < 30
    assert "own host kernels" in warning


def test_other_kernels_may_start_the_core_more_often():
    case = Case("case", detector(), scene(3), scene(200, seed=1))
    case.compile(target=WIDE)
    alter_kernels(case.package)
    assert len(case.simulate()[1]) > 256 and len(case.run_integer()[1]) == 3
    assert case.sim_report()["segments"][1]["starts"] == 3


@pytest.mark.parametrize("other_kernels", [False, True])
@pytest.mark.parametrize(
    ("wrong", "says"),
    [
        ("start_on_zeros", "gave segment 0 other inputs"),
        ("start_without_flush", "first in layer 0 'first'"),
        ("start_without_invalidate", "did not invalidate its cache over the results of segment 0"),
        ("wait_and_spoil", "though no layer does: output 'first:0'"),
    ],
)
def test_a_wrong_driver_is_caught(wrong, says, other_kernels):
    case = compiled(["first", "last"])
    replace_call(case.package, wrong)
    if other_kernels:
        alter_kernels(case.package)
    assert says in refusal(*simulation(case))


def test_our_own_kernels_are_held_to_the_bit():
    case = compiled(["odds"])
    replace_call(case.package, "wait_and_spoil")
    assert "though no layer does: output 'odds:0'" in refusal(*simulation(case))


def test_layers_after_other_kernels_are_still_checked():
    case = compiled(["last"])
    replace_call(case.package, "wait_without_flush")
    alter_kernels(case.package)
    assert "first in layer 1 " in refusal(*simulation(case))
