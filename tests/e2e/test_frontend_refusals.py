"""A model that cannot be read gets a message with the cause and the way out."""

import zipfile

import numpy as np
import onnx
import pytest
from onnx import helper

from builder import Graph
from harness import refusal


@pytest.fixture
def refuse(tmp_path):
    def run(model, *words):
        path = tmp_path / "model.onnx"
        path.write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
        message = refusal("compile", path, "-o", tmp_path / "package")
        assert [word for word in words if word not in message] == [], message
        assert not (tmp_path / "package").exists()
        return message

    return run


def unchecked(g, *outputs):
    return helper.make_model(g.graph(*outputs), opset_imports=[helper.make_opsetid("", g.opset)])


def relu_model():
    g = Graph()
    return g.model(g.Relu(g.input(1, 4)))


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (b"", "is empty"),
        (relu_model().SerializeToString()[:30], "truncated"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b"\x80\x02\x8a\nl\xfc", "torch.onnx.export"),
        (b"\x1c\0\0\0TFL3", "tf2onnx"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\xff" * 64, "not an ONNX file"),
    ],
)
def test_files_that_are_not_models(refuse, contents, words):
    refuse(contents, "model.onnx", words)


def test_a_torchscript_archive_gets_the_lines_that_export_it(refuse, tmp_path):
    with zipfile.ZipFile(tmp_path / "model.pt", "w") as archive:
        archive.writestr("model/data.pkl", "")
    refuse((tmp_path / "model.pt").read_bytes(), "torch.jit.load", "torch.onnx.export")


def nan_weights():
    weights = np.ones((2, 4, 1, 1), np.float32)
    weights[1, 1] = np.nan
    return weights


BAD_NODES = {
    "attribute 'slope' is not one that we know": (17, lambda g, x: g.Relu(x, slope=1)),
    "'ceil_mode' is not one that we know for MaxPool in opset 9": (
        9,
        lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], ceil_mode=1),
    ),
    "'alpha' must be a float": (17, lambda g, x: g.Elu(x, alpha=1)),
    "mode is 'mirror', and must be one of: constant,": (
        17,
        lambda g, x: g.Pad(x, [0] * 8, mode="mirror"),
    ),
    "keepdims is 2, and must be 0 or 1": (17, lambda g, x: g.ReduceMax(x, keepdims=2)),
    "group is 0, and must be positive": (
        17,
        lambda g, x: g.Conv(x, g.weights(4, 4, 1, 1), group=0),
    ),
    "lacks the attribute 'kernel_shape'": (17, lambda g, x: g.MaxPool(x)),
    "both auto_pad and pads": (
        17,
        lambda g, x: g.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4, auto_pad="VALID"),
    ),
    "export after model.eval()": (
        15,
        lambda g, x: g.BatchNormalization(x, *[g.weights(4)] * 4, training_mode=1),
    ),
    "training mode": (13, lambda g, x: g.Dropout(x, 0.5, np.bool_(True))),
    "Gelu is supported in opsets 20 to": (17, lambda g, x: g.Gelu(x)),
    "takes one input, and 'axes' as an attribute": (11, lambda g, x: g.ReduceSum(x, [1])),
    "input number 2 is missing": (17, lambda g, x: g.Add(x, None)),
    "it has 2 inputs": (17, lambda g, x: g.Relu(x, x)),
    "converts to the element type string": (17, lambda g, x: g.Cast(x, to=8)),
    "input 'ghost' is not an input": (17, lambda g, x: g.Add(x, "ghost")),
    "element 5 of its weight 'c0' is NaN": (17, lambda g, x: g.Conv(x, nan_weights())),
    "'x0' float32 1x4x8x8, 'c0' float32 2x7x1x1": (
        17,
        lambda g, x: g.Conv(x, g.weights(2, 7, 1, 1)),
    ),
    "8 does not divide into 3 equal parts": (13, lambda g, x: g.Split(x, axis=2, outputs=3)[0]),
    "repeats a label": (17, lambda g, x: g.Einsum(x, equation="abcc->ab")),
    "past the limit of 4294967296 bytes": (17, lambda g, x: g.Tile(x, [1, 1, 4096, 4096])),
}


@pytest.mark.parametrize("words", BAD_NODES)
def test_a_bad_node_is_named_with_its_fault(refuse, words):
    opset, build = BAD_NODES[words]
    g = Graph(opset)
    model = unchecked(g, build(g, g.input(1, 4, 8, 8)))
    refuse(model, f"node '{g.nodes[0].name}' ({g.nodes[0].op_type})", words)


def test_sequences_stay_out_of_the_running_model(refuse):
    g = Graph()
    parts = g.SplitToSequence(g.input(3, 2), name="parts")
    refuse(unchecked(g, parts), "the output 'parts:0' is a sequence")
    refuse(unchecked(g, g.Relu(parts)), "is a sequence, and must be a tensor")
    refuse(unchecked(g, g.SequenceAt(parts, g.input(dtype=np.int64))), "known at compile time")
    refuse(unchecked(g, g.SequenceAt(parts, 3)), "position 3 is outside its sequence of 3")


def test_a_bias_that_pytorch_shared_by_mistake(refuse):
    g = Graph()
    model = unchecked(g, g.Conv(g.input(1, 4, 8, 8), g.weights(2, 4, 1, 1), g.weights(8)))
    model.producer_name = "pytorch"
    refuse(model, "2 filters and a bias of 8", "dynamo=False")


def test_every_unsupported_node_is_listed_and_no_other(refuse):
    g = Graph()
    y = g.Warp(g.input(1, 4, 8, 8), name="first")
    y = g.Warp(g.GlobalAveragePool(y, name="innocent"), name="second")
    message = refuse(unchecked(g, g.Cluster(y, name="third")), "'first'", "'second'", "'third'")
    assert "innocent" not in message


def test_a_mismatch_is_traced_to_a_pool_s_pads(refuse):
    g = Graph()
    x = g.Relu(g.input(1, 4, 20, 20), name="fork")
    y = g.MaxPool(x, kernel_shape=[3, 3], pads=[2] * 4, name="edited")
    y = g.MaxPool(y, kernel_shape=[5, 5], pads=[2] * 4, name="innocent")
    message = refuse(
        unchecked(g, g.Concat(x, g.Relu(y), axis=1, name="join")),
        "node 'join' (Concat)",
        "both come from 'fork:0'",
        "node 'edited' (MaxPool) grows 20 to 22 with kernel 3, stride 1 and pads 2",
        "pads of 1 would keep it",
    )
    assert "innocent" not in message


def test_a_mismatch_is_traced_to_an_odd_size(refuse):
    g = Graph()
    x = g.input(1, 4, 24, 25)
    down = g.Conv(x, g.weights(4, 4, 3, 3), pads=[1] * 4, strides=[2, 2], name="down")
    up = g.Resize(down, None, [1.0, 1.0, 2.0, 2.0], name="up")
    refuse(
        unchecked(g, g.Add(up, x)),
        "'down' (Conv) shrinks 25 to 13",
        "25 is not a multiple of the stride",
        "'up' (Resize) grows 13 to 26",
    )


def test_source_locations_of_both_pytorch_exporters(refuse):
    g = Graph()
    model = unchecked(g, g.Second(g.First(g.input(1))))
    model.graph.node[
        0
    ].doc_string = (
        "/lib/torch/nn/functional.py(900): warp\n/src/net.py(41): forward\n/src/main.py(7): run\n"
    )
    model.graph.node[1].metadata_props.add(
        key="pkg.torch.onnx.stack_trace",
        value='File "/src/main.py", line 7, in run\n    net(x)\n'
        '  File "/src/net.py", line 52, in forward\n    self.warp(x)\n'
        '  File "/lib/torch/nn/modules/warp.py", line 3, in forward\n    F.warp(x)',
    )
    refuse(model, "(First, /src/net.py:41)", "(Second, /src/net.py:52)")


def test_faults_in_the_graph(refuse):
    g = Graph()
    g.Add(g.input(1), "second:0", name="first")
    refuse(unchecked(g, g.Relu("first:0", name="second")), "cycle", "'first' -> 'second'")
    g = Graph()
    g.Neg(g.input(1), name="twin")
    refuse(unchecked(g, g.Abs("x0", name="twin")), "both make the tensor 'twin:0'")
    refuse(unchecked(Graph(), "nothing"), "the output 'nothing'")


def test_faults_in_the_header_and_the_weights(refuse):
    model = relu_model()
    model.opset_import[0].version = 99
    refuse(model, "opset 99")
    g = Graph()
    model = g.model(g.Add(g.input(1, 4), g.weights(4)))
    model.graph.initializer[0].raw_data = b"1234567"
    refuse(model, "'c0' holds 7 bytes", "needs 16")
    g = Graph()
    refuse(unchecked(g, g.Relu(g.input(*[1] * 9))), "rank 9; the limit is 8")


def field(number, payload):
    length, size = b"", len(payload)
    while size >= 128:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def test_nesting_past_the_limit(refuse):
    graph = b""
    for _ in range(5000):
        graph = field(1, field(5, field(6, graph)))
    refuse(field(7, graph), "the limit is 32 levels")


def test_a_function_that_calls_itself(refuse):
    g = Graph()
    model = unchecked(g, g.Again(g.input(1), domain="local"))
    call = helper.make_node("Again", ["a"], ["b"], domain="local")
    model.functions.append(onnx.FunctionProto(domain="local", name="Again", node=[call]))
    model.functions[0].input.append("a")
    model.functions[0].output.append("b")
    refuse(model, "the limit is 32 levels")
