"""Convolutions and their gradients, in f16 NHWC."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from bench.case import (
    VENDOR,
    Case,
    Expected,
    expect_rounded,
    make_random,
    make_type,
    view_channels_last,
)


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
    """What a layer's three directions have in common."""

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

    def make_filter(self) -> Tensor:
        return (make_random(*self.w) * math.prod(self.w[1:]) ** -0.5).half()

    def count_bytes(self, other_elements: int) -> int:
        """Returns the bytes of w, y and `other_elements` more."""
        return 2 * (math.prod(self.w) + math.prod(self.y) + other_elements)

    def format_aliases(self) -> str:
        shapes = {"x": self.x, "w": self.w, "y": self.y, "b": self.w[:1]}
        return "".join(f"!{n} = {make_type(s, 'f16')}\n" for n, s in shapes.items())

    def format_clauses(self, schedule: str | None) -> str:
        strides, padding, _ = self.window
        return (
            f"layout NHWC strides {strides} padding {padding} "
            f"groups {self.layer.groups}{f' schedule {schedule}' if schedule else ''}"
        )

    def differentiate(self, dy: Tensor, x: Tensor, w: Tensor, which: int) -> Tensor:
        """Returns the gradient of x (0) or w (1), whose values are not read."""
        gradients = torch.ops.aten.convolution_backward(
            *map(view_channels_last, (dy, x, w)),
            None,
            *self.window,
            False,
            [0, 0],
            self.layer.groups,
            [which == 0, which == 1, False],
        )
        return gradients[which]


def expect_sums(nchw: Tensor) -> list[Expected]:
    # A unit in the last place of a typical element covers the float32 sum,
    # whose terms may cancel.
    error = torch.finfo(torch.float16).eps * nchw.square().mean().sqrt()
    return [expect_rounded(torch.float16, nchw.permute(0, 2, 3, 1), error)]


def bias_relu(conv: Conv) -> Case:
    filters, groups = conv.layer.filters, conv.layer.groups

    def make_mlir(schedule: str | None) -> str:
        return f"""{conv.format_aliases()}
func.func @main(%x: !x, %w: !w, %b: !b) -> !y {{
  %0 = ingot.conv %x, %w {conv.format_clauses(schedule)} : (!x, !w) -> !y
  %1 = ingot.bias %0, %b layout NHWC : !y, !b
  %2 = ingot.activation relu %1 : !y
  return %2 : !y
}}
"""

    def eager(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
        x, w = view_channels_last(x), view_channels_last(w)
        return functional.conv2d(x, w, b, *conv.window, groups).relu_()

    def fused(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
        x, w = view_channels_last(x), view_channels_last(w)
        operator = getattr(torch, f"{VENDOR}_convolution_relu")
        return operator(x, w, b, *conv.window, groups)

    return Case(
        name=conv.name,
        batch=conv.batch,
        flops=conv.flops,
        least_bytes=conv.count_bytes(conv.x_elements_read + filters),
        make_mlir=make_mlir,
        make_inputs=lambda: [
            make_random(*conv.x).half(),
            conv.make_filter(),
            make_random(filters).half(),
        ],
        reference=lambda *inputs: expect_sums(eager(*inputs)),
        peers={f"{VENDOR}_fused": fused, "eager": eager},
        takes_schedule=True,
    )


def data_gradient(conv: Conv) -> Case:
    def make_mlir(schedule: str | None) -> str:
        return f"""{conv.format_aliases()}
func.func @main(%dy: !y, %w: !w) -> !x {{
  %dx = ingot.conv_data_grad %dy, %w {conv.format_clauses(schedule)} : (!y, !w) -> !x
  return %dx : !x
}}
"""

    def peer(dy: Tensor, w: Tensor) -> Tensor:
        return conv.differentiate(dy, dy.new_empty(conv.x), w, 0)

    return Case(
        name=conv.name,
        batch=conv.batch,
        flops=conv.flops,
        least_bytes=conv.count_bytes(math.prod(conv.x)),
        make_mlir=make_mlir,
        make_inputs=lambda: [make_random(*conv.y).half(), conv.make_filter()],
        reference=lambda *inputs: expect_sums(peer(*inputs)),
        peers={VENDOR: peer},
        takes_schedule=True,
    )


def weight_gradient(conv: Conv) -> Case:
    def make_mlir(schedule: str | None) -> str:
        return f"""{conv.format_aliases()}
func.func @main(%x: !x, %dy: !y) -> !w {{
  %dw = ingot.conv_weight_grad %x, %dy {conv.format_clauses(schedule)} : (!x, !y) -> !w
  return %dw : !w
}}
"""

    def peer(x: Tensor, dy: Tensor) -> Tensor:
        return conv.differentiate(dy, x, dy.new_empty(conv.w), 1)

    return Case(
        name=conv.name,
        batch=conv.batch,
        flops=conv.flops,
        least_bytes=conv.count_bytes(conv.x_elements_read),
        make_mlir=make_mlir,
        make_inputs=lambda: [make_random(*conv.x).half(), make_random(*conv.y).half()],
        reference=lambda *inputs: expect_sums(peer(*inputs)),
        peers={VENDOR: peer},
        activations=2,
        takes_schedule=True,
    )


SUITES = {
    f"{family}-{direction}": [
        make_case(Conv(batch, layer)) for batch in batches for layer in layers
    ]
    for family, layers in [("conv", RESNET50_LAYERS), ("grouped", GROUPED_LAYERS)]
    for direction, make_case, batches in [
        ("bias-relu", bias_relu, [1, 64]),
        ("bwd-data", data_gradient, [64]),
        ("bwd-weights", weight_gradient, [64]),
    ]
}
