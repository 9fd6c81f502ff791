"""Models that are unusual, broken or unsupported, and ONNX's folders of tests."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from graphs import check, make_inputs, parse, run, save
from onnx import helper, numpy_helper

RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }"


def refuse(path, *options):
    return run("ingot-compile", path, "--emit=ingot", *options, status=2)


def test_the_documented_ops_are_those_supported(tmp_path):
    model = parse(RELU)
    ops = {s.name for s in onnx.defs.get_all_schemas_with_history() if not s.domain}
    model.graph.node.extend(helper.make_node(op, [], [], f"my {op}") for op in ops)
    onnx.save(model, tmp_path / "all.onnx")
    lines = re.findall(r"'my (\w+)': op '(\w+)'", refuse(tmp_path / "all.onnx"))
    assert all(name == op for name, op in lines)
    page = (Path(__file__).parents[3] / "docs/onnx.md").read_text()
    table = page.split("## Ops")[1].split("\n\n")[1]
    assert set(re.findall(r"`(\w+)`", table)) == ops - {op for _, op in lines}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Relu<novel = 1>(x)", "'y': op 'Relu' with 'novel'"),
        ("y = my.Relu(x)", "'y': op 'my.Relu'"),
        ("y = Relu(nothing)", "at \"y\": nothing before this gives 'nothing'"),
        ("y = Conv(x)", "Conv: lacks an input"),
        ("y = Softmax<axis = 2>(x)", "axis 2 is outside a tensor of rank 2"),
        ("y = Softmax<axis = 1.0>(x)", "'axis' must have the type INT"),
        ("y = Sqrt(i)", "Sqrt: takes floats"),
        ("y = Add(x, i)", "mixes the types"),
        ("y = MatMul(x, x)", "must agree, but are 3 and 2"),
        ("y = Reshape(x, i)", "the elements of [2, 3] do not fill [4]"),
        ("y = Gather(x, i)", "index 4 is outside the size 2"),
        ("y = Cast<to = 8>(x)", "element type STRING is not supported"),
        ("y = Cast<to = 99>(x)", "element type 99 is not supported"),
        ("y = Expand(i, huge)", "beyond the limits"),
        ("c = Cast<to = 7>(x) y = Mod(c, huge)", "where integers have 32 bits"),
        ("m = ArgMax<keepdims = 0>(x) y = Expand(x, m)", "but depend on data"),
    ],
)
def test_bad_nodes(body, message, tmp_path):
    text = """(float[2, 3] x) => (float[] y)
        <int64[1] i = {4}, int64[3] huge = {4000000000, 4000000000, 4000000000}>"""
    assert message in refuse(save(tmp_path, f"{text} {{ {body} }}"))


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--size=m=3", "the model has no size 'm'; its sizes are ['n']"),
        ("--size=n=5..4", "must be in order"),
        ("--size=n=many", "--size takes name=integer or"),
        ("--shape=x=3x5", "has the shape ['n', 2], which cannot be [3, 5]"),
        ("--shape=z=3x2", "the model has no input 'z'; its inputs are ['x']"),
        ("--constant=x=1,2,3", "but 3 values are given"),
    ],
)
def test_bad_options(option, message, tmp_path):
    text = "(float[n, 2] x) => (float[] y) { y = Relu(x) }"
    assert message in refuse(save(tmp_path, text), option)


def test_bad_files(tmp_path):
    path = save(tmp_path, RELU, opset=99)
    assert "has opset 99" in refuse(path)
    whole = path.read_bytes()
    for content in b"", b"text", whole[: len(whole) // 2]:
        path.write_bytes(content)
        assert "is not an ONNX model" in refuse(path)


def test_names_stay_text(tmp_path):
    name = 'é "%0" \\ {x}\n// \x1b[0m'
    model = parse("(float[n] x) => (float[n] y) { y = Relu(x) }")
    graph, path = model.graph, tmp_path / "modèle un.ONNX"
    graph.input[0].name = graph.node[0].input[0] = graph.node[0].name = name
    graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    path.write_bytes(model.SerializeToString())
    run("ingot-compile", path, "--emit=ingot", "-o", tmp_path / "model.mlir")
    check(tmp_path / "model.mlir", model, make_inputs(model, **{name: 3}))
    graph.node[0].op_type = "Novel"
    path.write_bytes(model.SerializeToString())
    assert "\x1b" not in refuse(path)


def test_tensors_in_every_encoding(tmp_path):
    model = parse("""(float[4] x) => (float[] y) <float one = {1}> {
        a = Cast<to = 1>(half)  b = DequantizeLinear(nibbles, one)  y = Sum(x, a, b)
    }""")
    for name, kind, values in [
        ("half", onnx.TensorProto.FLOAT16, [0.5, -2, 3, 65504]),
        ("nibbles", onnx.TensorProto.INT4, [-8, 7, -1, 2]),
    ]:
        model.graph.initializer.append(helper.make_tensor(name, kind, [4], values))
    onnx.save(model, tmp_path / "model.onnx")
    check(tmp_path / "model.onnx", model, make_inputs(model))


def test_external_data_stays_in_the_folder(tmp_path):
    model = parse("(float[2000] x) => (float[] y) { y = Add(x, w) }")
    weights = np.arange(2000, dtype=np.float32)
    model.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    folder = tmp_path / "model"
    (folder / "data").mkdir(parents=True)
    for path in folder / "data/w.bin", tmp_path / "model.bin":
        path.write_bytes(b"skip" + weights.tobytes())
    (folder / "inner").symlink_to("data/w.bin")
    (folder / "outer").symlink_to("../model.bin")

    def point_at(location, offset=4):
        copy = onnx.load_from_string(model.SerializeToString())
        onnx.external_data_helper.set_external_data(
            copy.graph.initializer[0], location, offset
        )
        copy.graph.initializer[0].ClearField("raw_data")
        (folder / "m.onnx").write_bytes(copy.SerializeToString())
        return folder / "m.onnx"

    for location in "data/w.bin", "inner":
        check(point_at(location), model, make_inputs(model))
    for location in "../model.bin", "outer", str(tmp_path / "model.bin"):
        assert "is outside the model's folder" in refuse(point_at(location))
    # Whether such a file exists is not given away.
    for location in "../gone", "data/../../gone", str(tmp_path / "gone"):
        assert "is outside the model's folder" in refuse(point_at(location))
    assert "cannot read its data file 'gone'" in refuse(point_at("gone"))
    assert "is not a file" in refuse(point_at("data"))
    assert "beyond the end" in refuse(point_at("inner", offset=5))

    # Hugging Face's cache keeps links to the model and its data in another folder.
    snapshot = tmp_path / "snapshots/main"
    snapshot.mkdir(parents=True)
    (folder / "blob").write_bytes((folder / "inner").read_bytes())
    (snapshot / "m.onnx").symlink_to("../../model/m.onnx")
    (snapshot / "m.data").symlink_to("../../model/blob")
    (snapshot / "outer").symlink_to("../../model.bin")
    point_at("m.data")
    check(snapshot / "m.onnx", model, make_inputs(model))
    point_at("outer")
    assert "is outside the model's folder" in refuse(snapshot / "m.onnx")


def test_a_folder_of_cases(tmp_path):
    def add(name, text, expected):
        data = tmp_path / name / "test_data_set_0"
        data.mkdir(parents=True)
        save(data.parent, text)
        for file, values in ("input_0.pb", [-1, 2]), ("output_0.pb", expected):
            onnx.save_tensor(numpy_helper.from_array(np.float32(values)), data / file)

    command = "ingot-run", "--onnx-cases", tmp_path
    assert "there is no model.onnx" in run(*command, status=2)
    add("right", RELU, [0, 2.001])
    assert "1 of 1 cases passed" in run(*command)
    add("unsupported", RELU.replace("Relu", "Det"), [0, 2])
    assert "op 'Det'" in run(*command, status=2)
    add("wrong", RELU, [0, 2.003])
    report = run(*command, status=1)
    assert "wrong: y[1] is 2.0" in report
    assert "1 of 3 cases passed on sim:gfx942; 1 failed, 1 refused" in report
