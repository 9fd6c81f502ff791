"""The cases: each one's MLIR, inputs, peers, reference and least possible work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

#: Takes and returns tensors whose shapes are in memory order, as Ingot's are.
Operator = Callable[..., Tensor]


@dataclass(frozen=True)
class Case:
    name: str
    batch: int
    flops: int
    least_bytes: int
    #: The function, given a schedule such as "<tile_m = 64>" or None.
    make_mlir: Callable[[str | None], str]
    #: Random arguments. The first is the one that rotates through copies.
    make_inputs: Callable[[], list[Tensor]]
    #: Is called with the arguments in float64.
    reference: Operator
    peers: dict[str, Operator]


class Layer(NamedTuple):
    """A square convolution, padded by half its filter."""

    channels: int
    side: int
    filters: int
    filter_side: int
    stride: int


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

#: PyTorch's name for the vendor's library.
VENDOR = "miopen" if torch.version.hip else "cudnn"


def make_random(*shape: int, deviation: float = 1.0) -> Tensor:
    return (torch.randn(shape, device="cuda") * deviation).half()


def make_type(*shape: int) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf16>"


def from_nhwc(operator: Operator) -> Operator:
    """Gives a PyTorch convolution channels-last views of NHWC operands."""

    def apply(x: Tensor, w: Tensor, *rest: Tensor) -> Tensor:
        y = operator(x.permute(0, 3, 1, 2), w.permute(0, 3, 1, 2), *rest)
        return y.permute(0, 2, 3, 1)

    return apply


def conv_bias_relu(n: int, layer: Layer) -> Case:
    c, hw, k, f, s = layer
    pad = f // 2
    out = (hw + 2 * pad - f) // s + 1
    x_shape, w_shape = (n, hw, hw, c), (k, f, f, c)
    x_type, w_type, b_type = make_type(*x_shape), make_type(*w_shape), make_type(k)
    y_type = make_type(n, out, out, k)
    # A stride longer than the filter skips pixels.
    side_read = min(hw, out * f)

    def make_mlir(schedule: str | None) -> str:
        return f"""\
func.func @main(%x: {x_type}, %w: {w_type}, %b: {b_type}) -> {y_type} {{
  %0 = ingot.conv %x, %w layout NHWC strides [{s}, {s}] padding [{pad}, {pad}]
      {f"schedule {schedule}" if schedule else ""} : ({x_type}, {w_type}) -> {y_type}
  %1 = ingot.bias %0, %b layout NHWC : {y_type}, {b_type}
  %2 = ingot.activation relu %1 : {y_type}
  return %2 : {y_type}
}}
"""

    @from_nhwc
    def eager(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
        return functional.conv2d(x, w, b, stride=s, padding=pad).relu_()

    @from_nhwc
    def fused(x: Tensor, w: Tensor, b: Tensor) -> Tensor:
        operator: Operator = getattr(torch, f"{VENDOR}_convolution_relu")
        return operator(x, w, b, (s, s), (pad, pad), (1, 1), 1)

    return Case(
        name=f"n{n} c{c} hw{hw} k{k} f{f} s{s} g1",
        batch=n,
        flops=2 * n * out**2 * k * f**2 * c,
        least_bytes=2 * (n * side_read**2 * c + k * f**2 * c + k + n * out**2 * k),
        make_mlir=make_mlir,
        make_inputs=lambda: [
            make_random(*x_shape),
            make_random(*w_shape, deviation=(f**2 * c) ** -0.5),
            make_random(k),
        ],
        reference=eager,
        peers={f"{VENDOR}_fused": fused, "eager": eager},
    )


SUITES: dict[str, list[Case]] = {
    "conv-bias-relu": [
        conv_bias_relu(batch, layer) for batch in (1, 64) for layer in RESNET50_LAYERS
    ],
}
