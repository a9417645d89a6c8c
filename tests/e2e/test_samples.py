"""Sample files as people have them, and the files that `run` writes."""

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from builder import Graph
from harness import PROGRAM, execute, onnx2rtl, read_outputs, refusal

RAMP = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)
STACK = np.concatenate([RAMP + 24 * index for index in range(3)])

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def save_negation(*shape, **options):
    g = Graph()
    onnx.save(g.model(g.Neg(g.input(*shape, **{"name": "x"} | options))), "model.onnx")


def save_difference(first="a", second="b"):
    g = Graph()
    a, b = (g.input(*RAMP.shape, name=name) for name in (first, second))
    onnx.save(g.model(g.Sub(a, b)), "model.onnx")


def run(*words):
    onnx2rtl("run", "model.onnx", "--input", *words, "-o", "out")
    return read_outputs("out")[0]


def refuse(*words):
    return refusal("run", "model.onnx", "--input", *words, "-o", "out")


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", ["<f2", ">f4", ">f8", "g", "u1", "i1", ">i2", "<u4", ">i8"])
def test_any_type_byte_order_and_layout(kind, order):
    save_negation(*RAMP.shape)
    np.save("x.npy", STACK.astype(kind, order=order))
    assert_same(run("x.npy"), -STACK)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_npy_versions(version):
    save_negation(*RAMP.shape)
    with open("X.NPY", "wb") as file:
        np.lib.format.write_array(file, RAMP, version)
    assert_same(run("X.NPY"), -RAMP)


def test_tensor_proto():
    save_negation(*RAMP.shape)
    onnx.save_tensor(numpy_helper.from_array(STACK.astype(np.float64)), "x.pb")
    assert_same(run("x.pb"), -STACK)


@pytest.mark.parametrize(
    ("declared", "given", "written"),
    [
        ((1, 4), (1, 4), (1, 4)),
        ((1, 4), (4,), (1, 4)),
        ((1, 4), (5, 4), (5, 4)),
        ((1, 4), (5, 1, 4), (5, 4)),
        ((3, 4), (5, 3, 4), (5, 3, 4)),
        ((3, 4), (1, 3, 4), (1, 3, 4)),
        (("batch", 4), (5, 4), (5, 4)),
        (("batch", 2, "width"), (5, 2, 7), (5, 2, 7)),
        ((), (), ()),
        ((), (5,), (5,)),
    ],
)
def test_stacks(declared, given, written):
    save_negation(*declared)
    values = np.arange(1, 1 + np.prod(given), dtype=np.float32).reshape(given)
    np.save("x.npy", values)
    assert_same(run("x.npy"), -values.reshape(written))


def test_folder_in_natural_order_with_strays(tmp_path):
    save_negation(*RAMP.shape)
    (tmp_path / "my samples/old").mkdir(parents=True)
    for name, sample in zip(["2", "9", "10"], STACK, strict=True):
        np.save(f"my samples/s{name}.npy", sample)
    for stray in ["labels.txt", "._s2.npy", "old/s1.npy"]:
        (tmp_path / "my samples" / stray).write_text("not a sample")
    assert_same(run("my samples"), -STACK)
    assert_same(run("my samples/s10.npy", "my samples/s2.npy"), -STACK[[2, 0]])


def test_a_folder_for_each_class(tmp_path):
    save_negation(*RAMP.shape)
    for name, sample in zip(["cat", "dog", "eel"], STACK, strict=True):
        (tmp_path / "data" / name).mkdir(parents=True)
        np.save(f"data/{name}/0.npy", sample)
    assert_same(run("data"), -STACK)


def test_choice_of_array_in_an_archive():
    save_negation(*RAMP.shape)
    np.savez("named.npz", other=RAMP, x=STACK)
    np.savez_compressed("fits.npz", labels=[1, 2, 3], classes=["a"], images=STACK.astype(">f8"))
    np.savez("unnamed.npz", *STACK)
    for name in ["named.npz", "fits.npz", "unnamed.npz"]:
        assert_same(run(name), -STACK)
    np.savez("unclear.npz", train=STACK, test=RAMP)
    assert "'train' (3x2x3x4), 'test' (1x2x3x4)" in refuse("unclear.npz")


def test_an_archive_of_many_arrays_is_not_opened_again_for_each():
    def bytes_read(count):
        """A shell's count takes in the children that it has waited for."""
        np.savez("many.npz", *[RAMP] * count)
        command = '"$0" run model.onnx --input many.npz -o out >&2; cat /proc/$$/io'
        return int(execute("bash", "-c", command, PROGRAM).stdout.split()[1])

    save_negation(*RAMP.shape)
    assert bytes_read(1000) - bytes_read(1) < 1000 * 20_000


def test_several_inputs():
    save_difference()
    np.savez("both.npz", b=RAMP, a=STACK)
    np.save("stack.npy", STACK)
    np.save("one.npy", RAMP)
    np.save("two.npy", STACK[:2])
    for words in [["both.npz"], ["b=one.npy", "a=stack.npy"], ["stack.npy", "one.npy"]]:
        assert_same(run(*words), STACK - RAMP)
    assert "has 3 samples" in refuse("a=stack.npy", "b=two.npy")
    assert "input 'b' (1x2x3x4, float32); add --input b=PATH" in refuse("a=one.npy")
    assert "no input 'c'" in refuse("a=one.npy", "c=one.npy")


def test_equals_signs_in_names_and_paths():
    save_difference("k", "k=1:0 é")
    np.save("lr=0.1.npy", RAMP)
    np.save("stack.npy", STACK)
    assert_same(run("k=1:0 é=stack.npy", "k=lr=0.1.npy"), RAMP - STACK)


def test_outputs_of_run_time_size_get_a_folder_each(tmp_path):
    g = Graph()
    onnx.save(g.model(g.NonZero(g.input(4))), "model.onnx")
    stack = np.float32([[1, 0, 1, 0], [0, 0, 0, 0]])
    np.save("one.npy", stack[0])
    np.save("stack.npy", stack)
    assert_same(run("one.npy"), np.int64([[0, 2]]))
    onnx2rtl("run", "model.onnx", "--input", "stack.npy", "-o", "out")
    assert sorted(path.name for path in tmp_path.glob("out/[!.]*")) == ["0", "1"]
    assert_same(read_outputs("out/0")[0], np.int64([[0, 2]]))
    assert_same(read_outputs("out/1")[0], np.zeros((1, 0), np.int64))


def test_integer_input_takes_only_what_it_can_hold():
    save_negation(2, dtype=np.int32)
    np.save("whole.npy", [1.0, 2.0])
    np.save("half.npy", [1.0, 2.5])
    assert_same(run("whole.npy"), np.int32([-1, -2]))
    assert "2.5" in refuse("half.npy")


@pytest.mark.parametrize(
    ("array", "says"),
    [
        (RAMP.transpose(0, 2, 3, 1), "takes 1x2x3x4, but 'x.npy' is 1x3x4x2; the array looks chan"),
        (STACK.reshape(3, 24), "reshape"),
        (STACK[:0], "no samples"),
        (RAMP.astype(complex), "real numbers"),
        (np.array([{}]), "pickled"),
        (np.zeros(2, [("a", "f4")]), "records"),
    ],
)
def test_unusable_arrays(tmp_path, array, says):
    save_negation(*RAMP.shape)
    np.save("x.npy", array)
    assert says in refuse("x.npy")
    assert {path.name for path in tmp_path.iterdir()} == {"model.onnx", "x.npy"}


def test_damaged_files(tmp_path):
    save_negation(*RAMP.shape)
    np.save("x.npy", RAMP)
    whole = (tmp_path / "x.npy").read_bytes()
    for length, says in [(0, "empty"), (5, "not a NumPy"), (40, "damaged"), (-1, "cut short")]:
        (tmp_path / "x.npy").write_bytes(whole[:length])
        assert says in refuse("x.npy")
    (tmp_path / "x.npz").write_bytes(whole)
    (tmp_path / "x.csv").write_text("1,2")
    (tmp_path / "empty").mkdir()
    assert "as an .npz file" in refuse("x.npz")
    assert "not a sample file" in refuse("x.csv")
    assert "holds no samples" in refuse("empty")
    assert "does not exist" in refuse("x=absent.npy")


@pytest.mark.parametrize(("value", "says"), [(np.nan, "a NaN"), (1e300, "an infinity")])
def test_calibration_refuses_what_is_not_finite(value, says):
    save_negation(*RAMP.shape)
    stack = STACK.astype(np.float64)
    stack[2, 0, 1, 1] = value
    np.save("calib.npy", stack)
    message = refusal("compile", "model.onnx", "--calib", "calib.npy", "-o", "out")
    assert f"sample 2 of 'calib.npy' gives input 'x' {says}, at element 5" in message
