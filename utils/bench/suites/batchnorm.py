"""Spatial batchnorm on ResNet-50's shapes, with f32 parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from bench.case import (
    TYPES,
    VENDOR,
    Case,
    Expected,
    expect_rounded,
    make_random,
    make_type,
    view_channels_last,
)

BATCH = 64
#: Channels and image side.
SHAPES = [(64, 112), (256, 56), (512, 28), (256, 14), (2048, 7), (512, 7)]
EPSILON = 1e-5
MOMENTUM = 0.1

#: A unit in the last place of f32, relative to the value: two roundings.
ULP = 2.0**-23
#: Covers a formula of up to a dozen roundings and a reciprocal square root,
#: relative to the magnitudes of its terms, however they are grouped.
FORMULA_ERROR = 8 * ULP


@dataclass
class Batch:
    """A case's activations. References keep per-channel values broadcastable."""

    element: str
    layout: str
    channels: int
    side: int

    def __post_init__(self) -> None:
        sizes = {"N": BATCH, "C": self.channels, "H": self.side, "W": self.side}
        self.name = (
            f"{self.element} {self.layout.lower()} "
            f"n{BATCH} c{self.channels} hw{self.side}"
        )
        self.dtype = TYPES[self.element]
        self.shape = [sizes[letter] for letter in self.layout]
        self.channel_shape = [self.channels if d == "C" else 1 for d in self.layout]
        self.summed = [dim for dim, d in enumerate(self.layout) if d != "C"]
        self.terms = BATCH * self.side**2
        self.bytes = math.prod(self.shape) * self.dtype.itemsize
        self.aliases = (
            f"!x = {make_type(self.shape, self.element)}\n"
            f"!c = {make_type([self.channels], 'f32')}\n"
        )

    def make_activations(self) -> Tensor:
        """Returns data whose channels differ in mean and deviation."""
        mean, deviation = self.spread(self.make_signed(), self.make_positive())
        return (make_random(*self.shape) * deviation + mean).to(self.dtype)

    def make_signed(self) -> Tensor:
        return make_random(self.channels)

    def make_positive(self) -> Tensor:
        return self.make_signed().abs() + 0.5

    def view_nchw(self, x: Tensor) -> Tensor:
        return view_channels_last(x) if self.layout == "NHWC" else x

    def spread(self, *parameters: Tensor) -> list[Tensor]:
        return [parameter.view(self.channel_shape) for parameter in parameters]

    def average(self, terms: Tensor) -> tuple[Tensor, Tensor]:
        """Returns each channel's mean, and the error that f32 may leave in it.

        Each addition is off by up to half a unit in the last place of a partial
        sum, and these errors add up as a random walk does. The bound is several
        standard deviations of that walk for the worst order, one by one.
        """
        total = terms.sum(self.summed, keepdim=True)
        partial = total.abs() + terms.square().sum(self.summed, keepdim=True).sqrt()
        return total / self.terms, ULP * partial / math.sqrt(self.terms)

    def expect_relu(
        self, x: Tensor, mean: Tensor, factor: Tensor, bias: Tensor, error: Tensor | int
    ) -> Expected:
        """`error` is what the errors of `mean` and `factor` cause."""
        magnitude = (x.abs() + mean.abs()) * factor.abs() + bias.abs()
        y = ((x - mean) * factor + bias).relu_()
        return expect_rounded(self.dtype, y, error + FORMULA_ERROR * magnitude)


def expect_channels(values: Tensor, error: Tensor) -> Expected:
    return expect_rounded(torch.float32, values.flatten(), error.flatten())


def make_forward_case(
    batch: Batch,
    mlir: str,
    reference: Callable[..., list[Expected]],
    eager: Callable[..., object],
    compilable: Callable[..., object],
) -> Case:
    def make_inputs() -> list[Tensor]:
        scale, bias, mean = (batch.make_signed() for _ in range(3))
        return [batch.make_activations(), scale, bias, mean, batch.make_positive()]

    return Case(
        name=batch.name,
        batch=BATCH,
        flops=0,
        least_bytes=2 * batch.bytes,
        make_mlir=lambda _: mlir,
        make_inputs=make_inputs,
        reference=reference,
        peers={"eager": eager},
        compilable=compilable,
    )


def inference(batch: Batch) -> Case:
    mlir = f"""{batch.aliases}
func.func @main(%x: !x, %scale: !c, %bias: !c, %mean: !c, %variance: !c) -> !x {{
  %0 = ingot.batchnorm spatial %x, %scale, %bias, %mean, %variance
      layout {batch.layout} epsilon {EPSILON:e} : !x, !c
  %1 = ingot.activation relu %0 : !x
  return %1 : !x
}}
"""

    def reference(x: Tensor, *parameters: Tensor) -> list[Expected]:
        scale, bias, mean, variance = batch.spread(*parameters)
        factor = scale * (variance + EPSILON).rsqrt()
        return [batch.expect_relu(x, mean, factor, bias, 0)]

    def peer(
        x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
    ) -> Tensor:
        x = batch.view_nchw(x)
        y = functional.batch_norm(x, mean, variance, scale, bias, eps=EPSILON)
        return y.relu_()

    return make_forward_case(batch, mlir, reference, peer, peer)


def training(batch: Batch) -> Case:
    mlir = f"""{batch.aliases}
func.func @main(%x: !x, %scale: !c, %bias: !c, %mean: !c, %variance: !c)
    -> (!x, !c, !c, !c, !c) {{
  %factor = ingot.constant dense<{MOMENTUM:e}> : tensor<f32>
  %0:5 = ingot.batchnorm_training spatial %x, %scale, %bias
      running(%mean, %variance, %factor) layout {batch.layout} epsilon {EPSILON:e}
      : (!x, !c, !c, !c, !c, tensor<f32>) -> (!x, !c, !c, !c, !c)
  %1 = ingot.activation relu %0#0 : !x
  return %1, %0#1, %0#2, %0#3, %0#4 : !x, !c, !c, !c, !c
}}
"""

    def expect_updated(old: Tensor, new: Tensor, error: Tensor) -> Expected:
        old, new = (1 - MOMENTUM) * old, MOMENTUM * new
        error = MOMENTUM * error + FORMULA_ERROR * (old.abs() + new.abs())
        return expect_channels(old + new, error)

    def reference(x: Tensor, *parameters: Tensor) -> list[Expected]:
        scale, bias, old_mean, old_variance = batch.spread(*parameters)
        mean, mean_error = batch.average(x)
        variance, variance_error = batch.average((x - mean).square())
        rho = (variance + EPSILON).rsqrt()
        rho_error = rho**3 / 2 * variance_error
        y_error = scale.abs() * ((x - mean).abs() * rho_error + mean_error * rho)
        unbias = batch.terms / (batch.terms - 1)
        return [
            batch.expect_relu(x, mean, scale * rho, bias, y_error),
            expect_channels(mean, mean_error),
            expect_channels(rho, rho_error + FORMULA_ERROR * rho),
            expect_updated(old_mean, mean, mean_error),
            expect_updated(old_variance, unbias * variance, unbias * variance_error),
        ]

    def eager(
        x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor
    ) -> Tensor:
        return functional.batch_norm(
            batch.view_nchw(x), mean, variance, scale, bias, True, MOMENTUM, EPSILON
        ).relu_()

    # A compiler would drop the saved statistics unless they are returned.
    def compilable(x: Tensor, *parameters: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        y, mean, rho = torch.ops.aten._native_batch_norm_legit(
            batch.view_nchw(x), *parameters, True, MOMENTUM, EPSILON
        )
        return y.relu(), mean, rho

    return make_forward_case(batch, mlir, reference, eager, compilable)


def backward(batch: Batch) -> Case:
    mlir = f"""{batch.aliases}
func.func @main(%x: !x, %dy: !x, %scale: !c, %mean: !c, %rho: !c) -> (!x, !c, !c) {{
  %0:3 = ingot.batchnorm_grad spatial %x, %dy, %scale saved(%mean, %rho)
      layout {batch.layout} : (!x, !x, !c, !c, !c) -> (!x, !c, !c)
  return %0#0, %0#1, %0#2 : !x, !c, !c
}}
"""

    def make_inputs() -> list[Tensor]:
        x, dy = batch.make_activations(), make_random(*batch.shape).to(batch.dtype)
        variance, mean = torch.var_mean(x.float(), batch.summed, correction=0)
        return [x, dy, batch.make_signed(), mean, (variance + EPSILON).rsqrt()]

    def reference(x: Tensor, dy: Tensor, *parameters: Tensor) -> list[Expected]:
        scale, mean, rho = batch.spread(*parameters)
        normal = (x - mean) * rho
        shift, shift_error = batch.average(dy)
        slope, slope_error = batch.average(dy * normal)
        dx = scale * rho * (dy - shift - normal * slope)
        magnitude = dy.abs() + shift.abs() + (x.abs() + mean.abs()) * rho * slope.abs()
        error = shift_error + normal.abs() * slope_error + FORMULA_ERROR * magnitude
        return [
            expect_rounded(batch.dtype, dx, (scale * rho).abs() * error),
            expect_channels(batch.terms * slope, batch.terms * slope_error),
            expect_channels(batch.terms * shift, batch.terms * shift_error),
        ]

    # What the forward pass hands over, besides the statistics: the vendor's
    # scratch space and the choice of library. The first, untimed call gets it.
    handed_over: list[object] = []

    def peer(x: Tensor, dy: Tensor, scale: Tensor, mean: Tensor, rho: Tensor) -> object:
        x, dy = batch.view_nchw(x), batch.view_nchw(dy)
        if not handed_over:
            forward = torch.ops.aten._batch_norm_impl_index(
                x, scale, scale, None, None, True, MOMENTUM, EPSILON, True
            )
            handed_over.extend(forward[3:])
        reserve, library = handed_over
        tensors = x, dy, scale, None, None, mean, rho
        return torch.ops.aten._batch_norm_impl_index_backward(
            library, *tensors, True, EPSILON, [True] * 3, reserve
        )

    return Case(
        name=batch.name,
        batch=BATCH,
        flops=0,
        least_bytes=3 * batch.bytes,
        make_mlir=lambda _: mlir,
        make_inputs=make_inputs,
        reference=reference,
        peers={VENDOR: peer},
        activations=2,
    )


SUITES = {
    name: [
        make_case(Batch(element, layout, *shape))
        for element, layout in [("f32", "NCHW"), ("f16", "NHWC")]
        for shape in SHAPES
    ]
    for name, make_case in [
        ("bn-relu-infer", inference),
        ("bn-relu-train", training),
        ("bn-bwd", backward),
    ]
}
