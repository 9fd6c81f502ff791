"""The reference and the kernels against ONNX Runtime's outputs."""

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from rnn_programs import GATES, Program, assert_agrees

STEPS, WIDTH, UNITS = 5, 7, 6
LENGTHS = np.array([3, 5, 1], np.int32)
OPS = {"tanh": "RNN", "gru": "GRU", "lstm": "LSTM"}


def list_activations(*functions):
    return f"activations [{', '.join(f'#ingot.activation<{f}>' for f in functions)}]"


#: The cell, the direction, ONNX's attributes, and the same as clauses.
CASES = {
    "rnn": ("tanh", "reverse", {}, ""),
    "rnn-activations": (
        "tanh",
        "bidirectional",
        {"activations": ["Relu", "Elu"], "activation_alpha": [0.5], "clip": 0.75},
        "clip 0.75 " + list_activations("relu", "elu [0.5]"),
    ),
    "gru": ("gru", "forward", {"linear_before_reset": 1}, "gates zrn"),
    "gru-reset-before": ("gru", "bidirectional", {}, "gates zrn reset_before"),
    "lstm-peepholes": ("lstm", "bidirectional", {}, "gates iofg"),
    "lstm-coupled": (
        "lstm",
        "reverse",
        {"input_forget": 1, "clip": 0.5},
        "gates iofg couple_gates clip 0.5",
    ),
    "lstm-activations": (
        "lstm",
        "forward",
        {
            "activations": ["HardSigmoid", "LeakyRelu", "Sigmoid"],
            "activation_alpha": [0.25, 0.125],
            "activation_beta": [0.375],
        },
        "gates iofg "
        + list_activations(
            "hard_sigmoid [0.25, 0.375]", "leaky_relu [0.125]", "logistic"
        ),
    ),
}


def run_onnx(cell, inputs, attributes):
    outputs = ["y", "hy", "cy"][: 3 if cell == "lstm" else 2]
    node = helper.make_node(OPS[cell], inputs, outputs, hidden_size=UNITS, **attributes)
    graph = helper.make_graph(
        [node],
        "rnn",
        [],
        [helper.make_tensor_value_info(o, TensorProto.FLOAT, None) for o in outputs],
        [numpy_helper.from_array(array, name) for name, array in inputs.items()],
    )
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 14)], ir_version=8
    )
    y, *states = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {})
    return [y.transpose(0, 2, 1, 3).reshape(STEPS, len(LENGTHS), -1), *states]


@pytest.mark.parametrize("name", CASES)
def test_outputs(name, tmp_path):
    cell, direction, attributes, clauses = CASES[name]
    directions = 2 if direction == "bidirectional" else 1
    height = GATES[cell] * UNITS
    states = (directions, len(LENGTHS), UNITS)
    shapes = {
        "x": (STEPS, len(LENGTHS), WIDTH),
        "w": (directions, height, WIDTH),
        "r": (directions, height, UNITS),
        "b": (directions, 2 * height),
        "lengths": (),
        "hx": states,
    }
    if cell == "lstm":
        shapes |= {"cx": states, "p": (directions, 3 * UNITS)}
    uniform = np.random.default_rng(0).uniform
    inputs = {
        key: uniform(-0.5, 0.5, s).astype(np.float32) for key, s in shapes.items()
    }
    inputs["lengths"] = LENGTHS
    expected = run_onnx(cell, inputs, attributes | {"direction": direction})

    program = Program()
    bw, br = map(program.add_input, np.split(inputs.pop("b"), 2, axis=1))
    names = {key: program.add_input(array) for key, array in inputs.items()}
    operands = {
        "weights": [names["w"]],
        "recurrent": [names["r"]],
        "biases": [bw],
        " ": [br],
        "peepholes": [names["p"]] if cell == "lstm" else None,
        **{key: names.get(key) for key in ("hx", "cx", "lengths")},
    }
    program.add_op(
        list(map(program.add_result, expected)),
        f"rnn {cell}",
        names["x"],
        operands,
        f"direction {direction} {clauses}",
    )
    assert_agrees(program, tmp_path)
