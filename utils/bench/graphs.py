"""Graphs that can be made any number of times as large, to show how compiling scales.

Each function writes a program into a folder and returns its path.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

#: ResNet-50's stages: the width, the number of blocks and the first one's stride.
STAGES = [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]


class OnnxWriter:
    """Writes layers with seeded f16 weights. A value is its name."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(0)

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def draw(self, *shape: int) -> str:
        # Random bits are quicker than numbers. These are positive and below 1.
        values = self.random.integers(0x3C00, size=shape, dtype=np.uint16)
        name = f"w{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(values.view(np.float16), name))
        return name

    def conv(self, x: str, c: int, k: int, side: int, stride: int = 1) -> str:
        weights = self.draw(k, c, side, side), self.draw(k)
        return self.add("Conv", x, *weights, strides=[stride] * 2, pads=[side // 2] * 4)

    def resnet50(self, x: str) -> str:
        x, c = self.add("Relu", self.conv(x, 3, 64, 7, 2)), 64
        x = self.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for width, blocks, first_stride in STAGES:
            for stride in [first_stride] + [1] * (blocks - 1):
                y = self.add("Relu", self.conv(x, c, width, 1))
                y = self.add("Relu", self.conv(y, width, width, 3, stride))
                y = self.conv(y, width, 4 * width, 1)
                if c != 4 * width:
                    x, c = self.conv(x, c, 4 * width, 1, stride), 4 * width
                x = self.add("Relu", self.add("Add", x, y))
        x = self.add("Flatten", self.add("GlobalAveragePool", x))
        return self.add("Gemm", x, self.draw(c, 1000), self.draw(1000))


def write_resnets(folder: Path, times: int, side_step: int) -> Path:
    """Each has its own weights. With a `side_step` no two have a layer in common."""
    writer, inputs, outputs = OnnxWriter(), [], []
    describe = partial(
        helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT16
    )
    for index in range(times):
        side = 224 + side_step * index
        inputs.append(describe(f"x{index}", shape=[1, 3, side, side]))
        outputs.append(describe(writer.resnet50(f"x{index}"), shape=[1, 1000]))
    graph = helper.make_graph(writer.nodes, "main", inputs, outputs, writer.weights)
    path = folder / "graph.onnx"
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path
    )
    return path


def write_function(folder: Path, lines: list[str], result: str) -> Path:
    """Writes a function from %y0 to `result`, which both have the type !x."""
    start = ["!x = tensor<1x14x14x64xf16>", "func.func @main(%y0: !x) -> !x {"]
    path = folder / "graph.mlir"
    path.write_text("\n".join([*start, *lines, f"return {result} : !x", "}"]))
    return path


def format_conv(result: str, x: str, weight: int) -> list[str]:
    filters = "tensor<64x1x1x64xf16>"
    return [
        f"{result}w = ingot.constant dense<{weight + 0x1000:#x}> : {filters}",
        f"{result} = ingot.conv {x}, {result}w layout NHWC : (!x, {filters}) -> !x",
    ]


def write_deep(folder: Path, times: int) -> Path:
    """Residual layers in a row, with a new kernel every 50."""
    lines, length = [], 500 * times
    for i in range(length):
        lines += [
            *format_conv(f"%a{i}", f"%y{i}", i),
            f"%b{i} = ingot.activation leaky_relu %a{i} alpha 0.{i // 50 + 1:03} : !x",
            f"%y{i + 1} = ingot.add %b{i}, %y{i} : (!x, !x) -> !x",
        ]
    return write_function(folder, lines, f"%y{length}")


def write_pointwise(folder: Path, times: int) -> Path:
    """Cheap ops in a row, of which every other one reads the argument again."""
    lines, length = [], 1000 * times
    for i in range(length):
        lines += [
            f"%a{i} = ingot.activation relu %y{i} : !x",
            f"%y{i + 1} = ingot.add %a{i}, %y0 : (!x, !x) -> !x",
        ]
    return write_function(folder, lines, f"%y{length}")


def write_wide(folder: Path, times: int) -> Path:
    """Branches from one tensor, whose results are all live at once."""
    lines, width = [], 500 * times
    for i in range(width):
        lines += format_conv(f"%a{i}", "%y0", i)
    for i in range(width):
        lines.append(f"%y{i + 1} = ingot.add %y{i}, %a{width - 1 - i} : (!x, !x) -> !x")
    return write_function(folder, lines, f"%y{width}")


GRAPHS: dict[str, Callable[[Path, int], Path]] = {
    "ResNet-50, repeated": partial(write_resnets, side_step=0),
    "ResNet-50, distinct": partial(write_resnets, side_step=32),
    "500 residual layers": write_deep,
    "2,000 pointwise ops": write_pointwise,
    "500 branches": write_wide,
}
