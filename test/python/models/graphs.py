"""Small models in ONNX's text syntax, and ways to run them."""

import subprocess

import numpy as np
import onnx
import onnxruntime


def parse(text, opset=21):
    """Takes a graph from its parameters on: `(float[2] x) => (float[2] y) {...}`."""
    header = f'<ir_version: 10, opset_import: ["" : {opset}]>'
    return onnx.parser.parse_model(f"{header} graph {text}")


def save(folder, text, opset=21):
    onnx.save(parse(text, opset), folder / "model.onnx")
    return folder / "model.onnx"


def make_inputs(model, **sizes):
    """Returns seeded values: eighths for floats, so that their sums are exact."""
    random, inputs = np.random.default_rng(0), {}
    for info in model.graph.input:
        tensor = info.type.tensor_type
        shape = [sizes.get(dim.dim_param, dim.dim_value) for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        if dtype.kind == "f":
            values = random.integers(-16, 17, shape) / 8
        else:
            values = random.integers(0, 2 if dtype.kind == "b" else 120, shape)
        inputs[info.name] = np.asarray(values, dtype)
    return inputs


def run_reference(model, inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return session.run(None, inputs)


def run(*command, status=0):
    """Returns all that a tool prints, which must end with `status`."""
    done = subprocess.run(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def name_files(folder, inputs):
    """Saves arrays, and returns the options that give them to `ingot-run`."""
    options = []
    for index, array in enumerate(inputs.values()):
        np.save(folder / f"x{index}.npy", array)
        options += ["--input", folder / f"x{index}.npy"]
    return options


def check(program, model, inputs, *options, tolerance=1e-5):
    """Compares what a model's file or package gives with ONNX Runtime's outputs."""
    expected, folder = run_reference(model, inputs), program.parent
    outputs = [folder / f"y{index}.npy" for index in range(len(expected))]
    files = name_files(folder, inputs) + [f"--output={path}" for path in outputs]
    run("ingot-run", program, *files, *options)
    for path, wanted in zip(outputs, expected, strict=True):
        actual = np.load(path)
        assert actual.shape == wanted.shape
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(actual, wanted, tolerance, tolerance)
        else:
            np.testing.assert_array_equal(actual, wanted)
