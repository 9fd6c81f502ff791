"""Writes programs of RNN ops from NumPy arrays, and runs them with ingot-run."""

import json
import subprocess
from pathlib import Path

import numpy as np

RUN = Path(__file__).resolve().parents[3] / "build/bin/ingot-run"
ELEMENTS = {"float32": "f32", "float16": "f16", "int32": "i32"}
GATES = {"relu": 1, "tanh": 1, "gru": 3, "lstm": 4}


def get_type(shape, dtype):
    return f"tensor<{'x'.join([*map(str, shape), ELEMENTS[np.dtype(dtype).name]])}>"


class Program:
    """A function's arguments and ops, and what its results should be."""

    def __init__(self):
        self.types, self.inputs, self.expected, self.lines = {}, {}, {}, []

    def declare(self, shape, dtype):
        name = f"%v{len(self.types)}"
        self.types[name] = get_type(shape, dtype)
        return name

    def add_input(self, array):
        name = self.declare(array.shape, array.dtype)
        self.inputs[name] = array
        return name

    def add_result(self, array):
        name = self.declare(array.shape, array.dtype)
        self.expected[name] = array
        return name

    def get_types(self, names):
        return ", ".join(self.types[name] for name in names)

    def add_op(self, results, op, first, operands, clauses):
        """`operands` has a name, a list of names or None for each keyword."""
        text, names = f"{op} {first}", [first]
        for keyword, value in operands.items():
            if isinstance(value, list) and value:
                text += f" {keyword.strip()} [{', '.join(value)}]"
                names += value
            elif value:
                text += f" {keyword} {value}"
                names.append(value)
        self.lines.append(
            f"{', '.join(results)} = ingot.{text} {clauses}"
            f" : ({self.get_types(names)}) -> ({self.get_types(results)})"
        )

    def run(self, folder, *options):
        process = subprocess.run(
            [RUN, *options, "--device=sim:gfx942", "--json"],
            cwd=folder,
            capture_output=True,
            text=True,
        )
        assert process.returncode in (0, 1), process.stderr
        return json.loads(process.stdout)["checks"]

    def write(self, path, arguments, lines, results):
        signature = ", ".join(f"{name}: {self.types[name]}" for name in arguments)
        types = self.get_types(results)
        body = "\n".join([*lines, f"return {', '.join(results)} : {types}"])
        path.write_text(f"func.func @main({signature}) -> ({types}) {{\n{body}\n}}\n")
        return path

    def check_reference(self, folder):
        """Holds the expected results to the bounds of Ingot's reference.

        They become further arguments of a function that only returns them.
        """
        copies = {self.declare(a.shape, a.dtype): a for a in self.expected.values()}
        arguments = self.inputs | copies
        checks = self.run(
            folder,
            self.write(folder / "copy.mlir", arguments, [], copies),
            "--reference",
            self.write(folder / "ops.mlir", arguments, self.lines, self.expected),
            *save(folder, "input", arguments),
        )
        return [check for check in checks if check["data"] == "given data"]

    def check_kernels(self, folder):
        """Compares the compiled function with the expected results."""
        return self.run(
            folder,
            self.write(folder / "main.mlir", self.inputs, self.lines, self.expected),
            "--tolerance=1e-5",
            *save(folder, "input", self.inputs),
            *save(folder, "expect", self.expected),
        )


def save(folder, option, arrays):
    for index, array in enumerate(arrays.values()):
        np.save(path := folder / f"{option}{index}.npy", np.ascontiguousarray(array))
        yield f"--{option}={path}"


def assert_agrees(program, folder):
    """The bounds must be tight, or agreeing would say nothing."""
    checks = program.check_reference(folder)
    for check, expected in zip(checks, program.expected.values(), strict=True):
        assert check["wrong"] == check["unbounded"] == 0, check
        assert check["max_bound"] < 1e-4 * max(np.abs(expected).max(), 1), check
    for check in program.check_kernels(folder):
        assert check["wrong"] == 0, check
