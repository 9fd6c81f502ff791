"""Convolutions and their gradients, in f16 NHWC."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from bench.case import (
    VENDOR,
    Case,
    Expected,
    expect_rounded,
    make_random,
    view_channels_last,
)
from bench.layers import GROUPED_LAYERS, RESNET50_LAYERS, Conv


def make_filter(conv: Conv) -> Tensor:
    return (make_random(*conv.w) * math.prod(conv.w[1:]) ** -0.5).half()


def differentiate(conv: Conv, dy: Tensor, x: Tensor, w: Tensor, which: int) -> Tensor:
    """Returns the gradient of x (0) or w (1), whose values are not read."""
    gradients = torch.ops.aten.convolution_backward(
        *map(view_channels_last, (dy, x, w)),
        None,
        *conv.window,
        False,
        [0, 0],
        conv.layer.groups,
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
        make_mlir=conv.format_bias_relu,
        make_inputs=lambda: [
            make_random(*conv.x).half(),
            make_filter(conv),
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
        return differentiate(conv, dy, dy.new_empty(conv.x), w, 0)

    return Case(
        name=conv.name,
        batch=conv.batch,
        flops=conv.flops,
        least_bytes=conv.count_bytes(math.prod(conv.x)),
        make_mlir=make_mlir,
        make_inputs=lambda: [make_random(*conv.y).half(), make_filter(conv)],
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
        return differentiate(conv, dy, x, dy.new_empty(conv.w), 1)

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
