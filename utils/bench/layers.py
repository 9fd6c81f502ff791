"""The convolutions of real networks, as shapes and as MLIR. Needs no PyTorch."""

import math
from dataclasses import dataclass
from typing import NamedTuple


class Layer(NamedTuple):
    """A square convolution, padded by half its filter."""

    channels: int
    side: int
    filters: int
    filter_side: int
    stride: int
    groups: int = 1


RESNET50_LAYERS = [
    Layer(3, 224, 64, 7, 2),
    Layer(64, 56, 64, 1, 1),
    Layer(64, 56, 64, 3, 1),
    Layer(64, 56, 256, 1, 1),
    Layer(256, 56, 64, 1, 1),
    Layer(256, 56, 128, 1, 1),
    Layer(128, 56, 128, 3, 2),
    Layer(128, 28, 512, 1, 1),
    Layer(256, 56, 512, 1, 2),
    Layer(512, 28, 128, 1, 1),
    Layer(128, 28, 128, 3, 1),
    Layer(512, 28, 256, 1, 1),
    Layer(256, 28, 256, 3, 2),
    Layer(256, 14, 1024, 1, 1),
    Layer(512, 28, 1024, 1, 2),
    Layer(1024, 14, 256, 1, 1),
    Layer(256, 14, 256, 3, 1),
    Layer(1024, 14, 512, 1, 1),
    Layer(512, 14, 512, 3, 2),
    Layer(512, 7, 2048, 1, 1),
    Layer(1024, 14, 2048, 1, 2),
    Layer(2048, 7, 512, 1, 1),
    Layer(512, 7, 512, 3, 1),
]

#: The depthwise layers of MobileNetV2 and ConvNeXt, and ResNeXt's grouped ones.
GROUPED_LAYERS = [
    Layer(32, 112, 32, 3, 1, 32),
    Layer(144, 56, 144, 3, 1, 144),
    Layer(96, 112, 96, 3, 2, 96),
    Layer(384, 14, 384, 3, 1, 384),
    Layer(96, 56, 96, 7, 1, 96),
    Layer(128, 56, 128, 3, 1, 32),
    Layer(512, 14, 512, 3, 1, 32),
]


@dataclass
class Conv:
    """A layer at a batch size, in f16 NHWC."""

    batch: int
    layer: Layer

    def __post_init__(self) -> None:
        n, (c, hw, k, f, s, g) = self.batch, self.layer
        out = (hw + f // 2 * 2 - f) // s + 1
        self.name = f"n{n} c{c} hw{hw} k{k} f{f} s{s} g{g}"
        self.x, self.w, self.y = (n, hw, hw, c), (k, f, f, c // g), (n, out, out, k)
        # Those of x that are read: a stride longer than the filter skips pixels.
        self.x_elements_read = n * min(hw, out * f) ** 2 * c
        self.flops = 2 * n * out**2 * math.prod(self.w)
        # Strides, padding and dilations, as PyTorch takes them.
        self.window = [s, s], [f // 2, f // 2], [1, 1]

    def count_bytes(self, other_elements: int) -> int:
        """Returns the bytes of w, y and `other_elements` more."""
        return 2 * (math.prod(self.w) + math.prod(self.y) + other_elements)

    def format_aliases(self) -> str:
        shapes = {"x": self.x, "w": self.w, "y": self.y, "b": self.w[:1]}
        return "".join(
            f"!{name} = tensor<{'x'.join(map(str, shape))}xf16>\n"
            for name, shape in shapes.items()
        )

    def format_clauses(self, schedule: str | None) -> str:
        strides, padding, _ = self.window
        return (
            f"layout NHWC strides {strides} padding {padding} "
            f"groups {self.layer.groups}{f' schedule {schedule}' if schedule else ''}"
        )

    def format_bias_relu(self, schedule: str | None = None) -> str:
        return f"""{self.format_aliases()}
func.func @main(%x: !x, %w: !w, %b: !b) -> !y {{
  %0 = ingot.conv %x, %w {self.format_clauses(schedule)} : (!x, !w) -> !y
  %1 = ingot.bias %0, %b layout NHWC : !y, !b
  %2 = ingot.activation relu %1 : !y
  return %2 : !y
}}
"""
