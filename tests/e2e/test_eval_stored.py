"""`eval` works from what a package stores, and knows the model that the package came from."""

import json
import tarfile

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from builder import Graph
from harness import ROOT, Case, onnx2rtl, read_outputs, refusal, sqnr
from test_eval import INT8, classifier, command, evaluate, noise

LAYER_FIGURES = ("sqnr_db", "own_sqnr_db", "clipped_share", "error_cause")
RELEASED = ("eval", "package", "--model", "model.onnx", "--input", "calib_0.npy")


@pytest.fixture
def released(in_tmp_path):
    with tarfile.open(ROOT / "tests/packages/format-1.tar.xz") as archive:
        archive.extractall()


def forget_reals(case):
    (case.package / "reals.bin").unlink()


def retrain(path, amount):
    """Adds noise to the largest weights, relative to their size. Gives their name."""
    model = onnx.load(path)
    tensor = max(model.graph.initializer, key=lambda tensor: np.prod(tensor.dims))
    weights = numpy_helper.to_array(tensor)
    changed = weights + amount * weights.std() * noise(*weights.shape, seed=7)
    tensor.CopyFrom(numpy_helper.from_array(changed, tensor.name))
    onnx.save(model, path)
    return tensor.name


def every_kind_of_number(folder, *flags):
    """Groups, unlike channels, slopes, a table, a filter, a constant and infinite padding."""
    g = Graph()
    gains = np.geomspace(0.05, 1, 8, dtype=np.float32).reshape(8, 1, 1, 1)
    y = g.Relu(g.Conv(g.input(1, 4, 8, 8), gains * noise(8, 2, 3, 3), noise(8) / 50, group=2))
    y = g.PRelu(g.Conv(y, g.weights(8, 1, 3, 3), group=8, pads=[1] * 4), noise(8, 1, 1))
    y = g.MaxPool(y, kernel_shape=[3, 3], pads=[1] * 4)
    y = g.Resize(y, None, np.float32([1, 1, 2, 2]), mode="linear")
    y = g.Conv(g.Add(y, noise(1, 8, 12, 12)), g.weights(5, 8, 1, 1))
    case = Case(folder, g.model(g.Mul(y, g.Sigmoid(y))), {"x0": noise(6, 4, 8, 8)})
    case.compile(*flags)
    return case


@pytest.mark.parametrize("flags", [(), INT8, ("--weights", "int8")], ids=str)
def test_stored_numbers_give_the_figures_of_the_exact_ones(tmp_path, flags):
    case = every_kind_of_number(tmp_path, *flags)
    compiled, stored = case.report()["layers"], evaluate(case)["layers"]
    assert len(compiled) >= 6
    for wanted, got in zip(compiled, stored, strict=True):
        assert {key: got[key] for key in LAYER_FIGURES} == pytest.approx(
            {key: wanted[key] for key in LAYER_FIGURES}, abs=0.05
        )


def test_real_weights_take_a_byte_each(tmp_path):
    g = Graph()
    case = Case(tmp_path, g.model(g.Gemm(g.input(1, 1000), g.weights(50, 1000), transB=1)))
    case.compile()
    assert (case.package / "reals.bin").stat().st_size < 1.05 * 50 * 1000


def test_the_model_is_not_lowered_again(tmp_path):
    """Pinning a node gives other layers, as a later release's lowering might."""
    case = classifier(tmp_path)
    before = evaluate(case)
    with (case.package / "settings.yaml").open("a") as settings:
        settings.write("host: [second]\n")
    assert evaluate(case) == before


def test_a_released_package(released):
    for source, folder in ("model.onnx", "real"), ("package", "integer"):
        shape = ("--config", "config.yaml") if folder == "real" else ()
        onnx2rtl("run", source, *shape, "--input", "calib_0.npy", "-o", folder)
    real, integer = read_outputs("real"), read_outputs("integer")
    done = onnx2rtl(*RELEASED, "--json")
    result = json.loads(done.stdout)
    figures = [sqnr(*pair) for pair in zip(integer, real, strict=True)]
    assert done.stderr == ""
    assert [output["sqnr_db"] for output in result["outputs"]] == pytest.approx(figures, abs=0.01)
    assert result["sqnr_db"] == pytest.approx(min(figures), abs=0.01)
    assert result["worst_layers"] == [] and len(result["layers"]) > 1
    assert all(layer[key] is None for layer in result["layers"] for key in LAYER_FIGURES)
    assert all(row[key] is not None for row in result["inputs"] for key in LAYER_FIGURES)
    assert "has no reals.bin" in onnx2rtl(*RELEASED, "--min-sqnr", min(figures) - 0.1).stdout
    assert "below --min-sqnr" in refusal(*RELEASED, "--min-sqnr", min(figures) + 0.1)


def test_a_released_package_knows_its_retrained_model(released):
    retrain("model.onnx", 1)
    assert "has other weights" in onnx2rtl(*RELEASED).stderr


def test_only_the_layers_lose_their_figures(tmp_path):
    case = classifier(tmp_path)
    np.save(tmp_path / "labels.npy", np.arange(500) % 10)
    flags = ("--labels", tmp_path / "labels.npy")
    expected = evaluate(case, *flags)
    for layer in expected["layers"]:
        layer.update(dict.fromkeys(LAYER_FIGURES))
        for key in ("signal_energy", "noise_energy", "own_signal_energy", "own_noise_energy"):
            del layer[key]
    expected["outputs"][0]["clipped_share"] = None
    expected["worst_layers"] = []
    forget_reals(case)
    assert evaluate(case, *flags) == expected


def indices(g, y, axis):
    return g.ArgMax(y, axis=axis, keepdims=0)


def listed(g, y, axis):
    return g.NonZero(g.Greater(y, 1.0))


@pytest.mark.parametrize(("ending", "axis"), [(indices, 1), (indices, -1), (listed, None)])
def test_the_headline_without_a_real_valued_output(tmp_path, ending, axis):
    """The core's own results speak, and they are compared with the model that was given."""
    g = Graph()
    y = g.Conv(g.input(1, 3, 9, 12), g.weights(5, 3, 3, 3))
    case = Case(tmp_path, g.model(ending(g, y, axis)))
    case.compile()
    assert "ArgMax" not in case.host_ops()
    expected = evaluate(case)["sqnr_db"]
    original = case.model_path.read_bytes()
    retrain(case.model_path, 0.1)
    assert 17 < evaluate(case)["sqnr_db"] < 23 < 60 < expected
    case.model_path.write_bytes(original)
    forget_reals(case)
    assert evaluate(case)["sqnr_db"] == pytest.approx(expected, abs=0.05)


def test_a_gate_with_no_figure_fails(tmp_path):
    g = Graph()
    y = g.Conv(g.input(1, 3, 9, 12), g.weights(5, 3, 3, 3))
    case = Case(tmp_path, g.model(g.Transpose(indices(g, y, 1), perm=[0, 2, 1])))
    case.compile()
    forget_reals(case)
    assert evaluate(case)["sqnr_db"] is None
    assert "no figure to check" in refusal(*command(case, "--min-sqnr", 0))


def test_slight_retraining_is_named(tmp_path):
    case = classifier(tmp_path)
    assert onnx2rtl(*command(case)).stderr == ""
    name = retrain(case.model_path, 1e-4)
    done = onnx2rtl(*command(case))
    assert "has other weights" in done.stderr and f"'{name}' has changed" in done.stderr
    assert "The layers have no figures: the model is not the one" in done.stdout


def two_layers(hidden=30, classes=10, activation="Relu", name="first"):
    g = Graph()
    y = g.Gemm(g.input(1, 20), g.weights(hidden, 20), transB=1, name=name)
    y = g.node(activation, y, name="Relu_1")
    return g.model(g.Gemm(y, g.weights(classes, hidden), transB=1, name="second"))


@pytest.mark.parametrize("has_reals", [True, False])
@pytest.mark.parametrize(
    ("other", "status", "words"),
    [
        ({"classes": 7}, 1, "is float32 1x7 in the model, and float32 1x10 in the package"),
        ({"hidden": 40}, 1, "the model has 1,200 MACs, and the package 900"),
        ({"activation": "Tanh"}, 1, "the model has no node 'Relu_1' (Relu)"),
        ({"name": "renamed"}, 0, "is not quite the model"),
    ],
)
def test_another_model_is_named(tmp_path, has_reals, other, status, words):
    case = Case(tmp_path, two_layers())
    case.compile()
    if not has_reals:
        forget_reals(case)
    onnx.save(two_layers(**other), case.model_path)
    message = onnx2rtl(*command(case), status=status).stderr
    assert words in message and ("was not compiled from" in message) == (status == 1)


def sealed(words):
    """The file, with its length and checksum put right."""
    checksum = 0
    for word in words[4:]:
        checksum = ((checksum ^ word) * 0x9E3779B97F4A7C15 + 1) % 2**64
        checksum ^= checksum >> 32
    return np.array([*words[:2], 8 * len(words), checksum, *words[4:]], "<u8").tobytes()


def test_a_bad_file_of_reals_is_refused(tmp_path):
    case = classifier(tmp_path)
    path = case.package / "reals.bin"
    good = path.read_bytes()
    words = np.frombuffer(good, "<u8").tolist()
    assert sealed(words) == good
    other = classifier(tmp_path / "other", seed=1).package / "reals.bin"
    for contents, fault in [
        (b"", "is damaged"),
        (good[:-9] + bytes([good[-9] ^ 1]) + good[-8:], "is damaged"),
        (sealed(words[:-1]), "is damaged"),
        (sealed([*words, 0]), "is damaged"),
        (sealed([*words[:5], 2**31 - 1, *words[6:]]), "is damaged"),
        (sealed([words[0], 1000, *words[2:]]), "is from a newer onnx2rtl"),
        (other.read_bytes(), "is from another compile"),
    ]:
        path.write_bytes(contents)
        assert f"reals.bin' {fault}" in refusal(*command(case))
