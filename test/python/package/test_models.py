"""Compiling, loading, and calls on NumPy arrays and on Ingot's own."""

import gc
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

import ingot

DEVICE = "sim:gfx942"


def write_cast(source, result):
    return f"""func.func @cast(%x: tensor<4x{source}>) -> tensor<4x{result}> {{
      %y = ingot.cast %x : tensor<4x{source}> to tensor<4x{result}>
      return %y : tensor<4x{result}>
    }}"""


def test_describes_a_package(layer, model):
    assert layer.package.targets == ("gfx942", "gfx1100")
    signature = layer.package.functions["layer"]
    assert signature.sizes == (ingot.Size("batch", 1, 64),)
    assert signature.arguments == (
        ingot.TensorInfo("x", np.dtype("f4"), (None, 4, 4, 8), immutable=False),
        ingot.TensorInfo("w", np.dtype("f4"), (8, 8, 3, 3), immutable=True),
    )
    assert model.inputs == signature.arguments[:1]
    assert model.get_workspace_bytes(batch=2) == 2 * 4 * 4 * 8 * 4


def test_loads_files_bytes_and_programs(layer, tmp_path, monkeypatch):
    monkeypatch.setenv("INGOT_DEVICE", "sim:gfx1100")
    program, saved = tmp_path / "a modèle.mlir", tmp_path / "a modèle.ingot"
    program.write_text(layer.text)
    package = ingot.compile(program)
    assert package.targets == ("gfx1100",)
    package.save(saved)
    x = layer.make_input(2)
    for source in (saved, str(saved), bytes(package), program, layer.text):
        assert_array_equal(ingot.load(source)(x, w=layer.w), layer.expect(x))


def test_compiles_onnx_with_options(tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17]>
        sum (float[n, m] x, float[m] b) => (float[n, m] y) { y = Add(x, b) }"""
    )
    onnx.save(model, tmp_path / "sum.onnx")
    sizes = {"n": (2, 5), "m": 3}
    package = ingot.compile(
        tmp_path / "sum.onnx", "gfx942", precision="f16", sizes=sizes
    )
    assert package.functions["main"].sizes == (ingot.Size("n", 2, 5),)
    x, b = np.ones((4, 3), np.float16), np.arange(3, dtype=np.float16)
    assert_array_equal(ingot.load(package, DEVICE)(b=b, x=x), x + b)

    shapes = {"x": (2, 8), "b": [8]}
    package = ingot.compile(model.SerializeToString(), "gfx942", shapes=shapes)
    assert package.functions["main"].results[0].shape == (2, 8)


def test_reports_on_the_program_that_it_compiled(layer, tmp_path):
    report = layer.package.report
    assert "conv" in str(report)
    (function,) = report.data["targets"][1]["functions"]
    assert [op["kind"] for op in function["ops"]] == ["conv", "pool"]

    path = tmp_path / "cast.mlir"
    path.write_text(write_cast("f32", "f16"))
    package = ingot.compile(path, "gfx942")
    path.write_text(write_cast("f32", "bf16"))
    with pytest.raises(ingot.InputError, match="changed"):
        _ = package.report


def test_packs_weights_once_for_every_batch(layer, simulator):
    def count_launches(action):
        simulator.ingotSimBeginProfile()
        result = action()
        return result, len(json.loads(simulator.ingotSimEndProfile()))

    bound, packing = count_launches(layer.load)
    unbound = ingot.load(layer.package, DEVICE)
    assert packing > 0
    for batch in (1, 7, 64):
        x = layer.make_input(batch)
        y, fewer = count_launches(lambda x=x: bound(x))
        same, more = count_launches(lambda x=x: unbound(x, layer.w))
        assert more == fewer + packing
        assert_array_equal(y, layer.expect(x))
        assert_array_equal(same, y)


def test_names_tensors_that_have_no_name():
    text = """!t = tensor<2xi32>
    func.func @sum(%x: !t, %a: !t {ingot.immutable}, %b: !t {ingot.immutable}) -> !t {
      %0 = ingot.multiply %x, %a : (!t, !t) -> !t
      %1 = ingot.add %0, %b : (!t, !t) -> !t
      return %1 : !t
    }"""
    model = ingot.load(text, DEVICE, weights={"arg2": [1, 2], "arg1": [10, 100]})
    assert model(arg0=[3, 4]).tolist() == [31, 402]
    assert model.signature.results[0].name == "result0"


def test_repacks_weights_that_changed(layer):
    device = ingot.Device(DEVICE)
    w = ingot.Array(layer.w, device)
    model = ingot.load(layer.package, device, weights={"w": w})
    double = ingot.load(
        """!w = tensor<8x8x3x3xf32>
        func.func @double(%w: !w) -> !w {
          %0 = ingot.add %w, %w : (!w, !w) -> !w
          return %0 : !w
        }""",
        device,
    )
    double(ingot.Array(layer.w, device), out=w)
    model.repack()
    x = layer.make_input(1)
    assert_array_equal(model(x), 2 * layer.expect(x))


def test_takes_host_arrays_as_they_come(layer, model):
    x = layer.make_input(2)
    strided = np.repeat(x, 2, axis=3)[..., ::2]
    for same in (np.asfortranarray(x), x.astype(">f4"), strided, x.tolist()):
        assert_array_equal(model(same), layer.expect(x))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f8E5M2FNUZ", ml_dtypes.float8_e5m2fnuz),
        ("ui8", np.uint8),
        ("i32", np.int32),
    ],
)
def test_keeps_element_types(name, dtype):
    values = np.array([0, 1, 3, 48], np.float32)
    narrow = ingot.load(write_cast("f32", name), DEVICE)(values)
    assert narrow.dtype == dtype
    assert_array_equal(ingot.load(write_cast(name, "f32"), DEVICE)(narrow), values)


def test_returns_several_results_of_a_chosen_function():
    text = """func.func @pair(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
      %0 = ingot.activation relu %x : tensor<f32>
      %1 = ingot.activation abs %x : tensor<f32>
      return %0, %1 : tensor<f32>, tensor<f32>
    }""" + write_cast("f32", "f16")
    with pytest.raises(ingot.InputError, match=r"one of \['pair', 'cast'\]"):
        ingot.load(text, DEVICE)
    assert ingot.load(text, DEVICE, function="pair")(-2.0) == (0, 2)


def test_serves_threads_streams_and_devices(layer):
    models = [layer.load("sim:gfx942"), layer.load("sim:gfx1100")]

    def serve(seed):
        model = models[seed % 2]
        stream = ingot.Stream(model.device)
        inputs = [layer.make_input(batch, seed) for batch in (1, 3, 2)]
        arrays = [ingot.Array(x, model.device) for x in inputs]
        results = [model(array, stream=stream) for array in arrays]
        for x, y in zip(inputs, results, strict=True):
            assert_array_equal(y.numpy(), layer.expect(x))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(serve, range(8)))


def test_orders_an_array_between_streams(layer, model):
    x = layer.make_input(1)
    first, second = ingot.Stream(model.device), ingot.Stream(model.device)
    relu = ingot.load(
        """!y = tensor<1x1x1x8xf32>
        func.func @relu(%y: !y) -> !y {
          %0 = ingot.activation relu %y : !y
          return %0 : !y
        }""",
        model.device,
    )
    array = ingot.Array(x, model.device)
    y = model(array, stream=first)
    assert_array_equal(relu(y, stream=second).numpy(), layer.expect(x).clip(0))


def test_frees_everything_and_lets_results_outlive_the_model(layer, simulator):
    gc.collect()
    before = simulator.ingotSimCountObjects()
    model = layer.load()
    x = layer.make_input(3)
    y = model(ingot.Array(x, model.device), stream=ingot.Stream(model.device))
    del model
    assert_array_equal(y.numpy(), layer.expect(x))
    del y
    assert simulator.ingotSimCountObjects() == before


def test_refuses_bad_calls(layer, model):
    x = layer.make_input(2)
    array = ingot.Array(x, model.device)
    elsewhere = ingot.Array(x, ingot.Device("sim:gfx1100"))
    unbound = ingot.load(layer.package, DEVICE)
    for call, message in [
        (lambda: model(), "takes 1 arguments, but got 0"),
        (lambda: model(x, x), r"takes 1 arguments, \['x'\], but got 2"),
        (lambda: model(z=x), "'x' is missing, 'z' is unexpected"),
        (lambda: model(x.astype("f8")), "'x' is of float64, expected float32"),
        (lambda: model(None), "'x'.* has rank 0, expected 4"),
        (lambda: model("text"), "'x' is not an array of float32"),
        (lambda: model(x[:, :3]), "dimension 1 of .* is 3, expected 4"),
        (lambda: model(x[:0]), "'batch' is 0, outside the compiled bounds"),
        (lambda: model(elsewhere), "on sim:gfx1100, but the call is on sim:gfx942"),
        (lambda: model(array, out=array), r"\[2, 4, 4, 8\], expected \[2, 1, 1, 8\]"),
        (lambda: model(array, out=x), "result 'y' is in host memory"),
        (lambda: model(array, out=()), "has 1 results, but out has 0"),
        (lambda: model(array, stream="fast"), "expected a stream"),
        (lambda: unbound(array, layer.w), "'w' is in host memory"),
        (lambda: unbound(x, array), "'w' is on a device"),
        (lambda: unbound.repack(), "without weights"),
        (lambda: ingot.load(layer.package, DEVICE, weights={}), "'w' is missing"),
        (lambda: ingot.load(layer.package, DEVICE, weights={"w": x}), "has shape"),
        (lambda: ingot.load(layer.package, "sim:gfx90a"), "--target gfx90a"),
        (lambda: ingot.load(bytes(layer.package)[:-1], DEVICE), "cut off"),
        (lambda: ingot.load("missing.ingot", DEVICE), "No such file"),
        (lambda: ingot.load("a\0b", DEVICE), "null character"),
        (lambda: ingot.compile("missing.mlir", "gfx942"), "cannot read"),
        (lambda: ingot.compile(layer.text, "gfx1"), "unknown target 'gfx1'"),
        (lambda: ingot.compile(write_cast("f32", "f3"), "gfx942"), "<text>:1:.*error"),
        (lambda: layer.package.save("/missing/a.ingot"), "cannot write"),
    ]:
        with pytest.raises(ingot.InputError, match=message):
            call()
    assert_array_equal(np.asarray(model(array)), layer.expect(x))


def test_reports_a_missing_device(layer, monkeypatch):
    monkeypatch.setenv("INGOT_HIP_LIBRARY", "/missing/libamdhip64.so")
    with pytest.raises(ingot.DeviceError, match="cannot load the HIP library"):
        layer.load("hip:0")


def test_runs_a_package_without_loading_the_compiler(layer, tmp_path):
    layer.package.save(tmp_path / "a.ingot")
    script = (
        f"import ingot; ingot.load('a.ingot', '{DEVICE}');"
        "assert 'libingot-compiler' not in open('/proc/self/maps').read()"
    )
    environment = {"PYTHONPATH": f"{ingot.__path__[0]}/.."}
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, check=True
    )
