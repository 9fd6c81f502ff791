"""Seeded convolutions of every direction, type and layout, never tuned to."""

import math
import random
from dataclasses import dataclass

import torch
from torch import Tensor

from bench.case import (
    TYPES,
    VENDOR,
    Case,
    Expected,
    expect_rounded,
    make_random,
    make_type,
)

#: For each direction: the op, its two operands and its result.
DIRECTIONS = {
    "fwd": ("conv", "xw", "y"),
    "dgrad": ("conv_data_grad", "yw", "x"),
    "wgrad": ("conv_weight_grad", "xy", "w"),
    "transposed": ("conv_transpose", "yw", "x"),
}
#: Keeps the float64 reference of a fresh problem quick.
MAX_FLOPS = 5 * 10**10
MAX_ELEMENTS = 5 * 10**7


@dataclass
class Problem:
    """One direction of a convolution from x to y, with a square filter."""

    direction: str
    element: str
    channels_last: bool
    batch: int
    channels: int
    image: list[int]
    filters: int
    filter_side: int
    stride: int
    groups: int
    dilation: int = 1

    def __post_init__(self) -> None:
        rank, span = len(self.image), self.dilation * (self.filter_side - 1) + 1
        padding = (span - 1) // 2
        out = [(side + 2 * padding - span) // self.stride + 1 for side in self.image]
        shapes = {
            "x": [self.batch, self.channels, *self.image],
            "w": [self.filters, self.channels // self.groups]
            + [self.filter_side] * rank,
            "y": [self.batch, self.filters, *out],
        }
        spatial = list(range(2, rank + 2))
        self.order = [0, *spatial, 1] if self.channels_last else [0, 1, *spatial]
        self.layout = "".join(("NC" + "DHW"[-rank:])[dim] for dim in self.order)
        #: In the order of memory.
        self.shapes = {
            name: [shape[dim] for dim in self.order] for name, shape in shapes.items()
        }
        self.op, self.operands, self.result = DIRECTIONS[self.direction]
        self.window = [self.stride] * rank, [padding] * rank, [self.dilation] * rank
        self.flops = 2 * math.prod(shapes["y"]) * math.prod(shapes["w"][1:])
        self.elements = sum(map(math.prod, shapes.values()))

    @property
    def name(self) -> str:
        sides = self.image[:1] if len(set(self.image)) == 1 else self.image
        return (
            f"{self.direction} {self.element} {self.layout} n{self.batch} "
            f"c{self.channels} hw{'x'.join(map(str, sides))} k{self.filters} "
            f"f{self.filter_side} s{self.stride} g{self.groups}"
        ) + (f" d{self.dilation}" if self.dilation > 1 else "")

    def make_mlir(self, schedule: str | None) -> str:
        a, b, result = (
            make_type(self.shapes[name], self.element)
            for name in self.operands + self.result
        )
        strides, padding, dilations = self.window
        return f"""
func.func @main(%a: {a}, %b: {b}) -> {result} {{
  %0 = ingot.{self.op} %a, %b layout {self.layout} strides {strides}
      padding {padding} dilations {dilations} groups {self.groups}
      {f"schedule {schedule}" if schedule else ""} : ({a}, {b}) -> {result}
  return %0 : {result}
}}
"""

    def run_peer(self, a: Tensor, b: Tensor) -> Tensor:
        given = dict(zip(self.operands, (a, b), strict=True))
        given[self.result] = a.new_empty(self.shapes[self.result])
        logical = [self.order.index(dim) for dim in range(len(self.order))]
        x, w, y = (given[name].permute(logical) for name in "xwy")
        is_transposed = self.direction == "transposed"
        rest = (None, *self.window, is_transposed, [0] * len(self.image), self.groups)
        if self.direction == "fwd" or is_transposed:
            return torch.convolution(y if is_transposed else x, w, *rest)
        wanted = [self.result == "x", self.result == "w", False]
        gradients = torch.ops.aten.convolution_backward(y, x, w, *rest, wanted)
        return gradients[wanted.index(True)]

    def expect(self, a: Tensor, b: Tensor) -> list[Expected]:
        sums, dtype = self.run_peer(a, b), TYPES[self.element]
        # The rounding errors of a float32 sum add up like a random walk.
        terms = self.flops / 2 / sums.numel()
        walk = 4 * torch.finfo(torch.float32).eps * math.sqrt(terms)
        error = max(torch.finfo(dtype).eps, walk) * sums.square().mean().sqrt()
        return [expect_rounded(dtype, sums.permute(self.order), error)]

    def make_case(self) -> Case:
        dtype = TYPES[self.element]
        return Case(
            name=self.name,
            batch=0,
            flops=self.flops,
            least_bytes=dtype.itemsize * self.elements,
            make_mlir=self.make_mlir,
            make_inputs=lambda: [
                make_random(*self.shapes[name]).to(dtype) for name in self.operands
            ],
            reference=self.expect,
            peers={VENDOR: self.run_peer},
            takes_schedule=True,
        )


def draw_untuned(draw: random.Random) -> Problem:
    """The published figures are of these, so the draws must stay as they are."""
    direction = draw.choice(["fwd", "dgrad", "wgrad"])
    element = draw.choice(["f16", "f16", "bf16", "f32"])
    rank = draw.choice([2, 2, 2, 2, 3])
    channels_last = draw.random() < 0.5
    n = draw.choice([2, 8, 24] if rank == 2 else [2, 4])
    c, k = (draw.choice([24, 35, 48, 96, 160, 320]) for _ in range(2))
    hw = draw.choice([13, 20, 33, 48, 75] if rank == 2 else [10, 17])
    f, s = draw.choice([1, 3, 3, 5] if rank == 2 else [3]), draw.choice([1, 1, 2])
    g = draw.choice([1, 1, 1, 1, math.gcd(c, k, 4), c])
    k = c if g == c else k
    return Problem(direction, element, channels_last, n, c, [hw] * rank, k, f, s, g)


def draw_any(draw: random.Random) -> Problem:
    def draw_size(least: int, most: int) -> int:
        return round(least * math.pow(most / least, draw.random()))

    direction = draw.choice(list(DIRECTIONS))
    rank = draw.choice([1, 2, 2, 2, 2, 2, 2, 3, 3])
    image = [draw_size(7, {1: 2000, 2: 128, 3: 32}[rank]) for _ in range(rank)]
    # A quarter of the problems have any number of channels.
    step = draw.choice([1, 8, 16, 32])
    c, k = (math.ceil(draw_size(8, 512) / step) * step for _ in range(2))
    groups = draw.choice([1, 1, 1, 1, math.gcd(c, k, draw.choice([2, 4, 32])), c])
    side = draw.choice([1, 3, 3] if rank == 3 else [1, 1, 3, 3, 3, 5, 7])
    stride, dilation = draw.choice([(1, 1)] * 5 + [(2, 1)] * 2 + [(1, 2)])
    if direction == "transposed":
        side, stride, dilation = draw.choice([2, 3, 4]), 2, 1
        # The last window ends with the image, as an upsampling layer's does.
        image = [size // 2 * 2 + side % 2 for size in image]
    return Problem(
        direction,
        element=draw.choice(["f16", "f16", "bf16", "f32"]),
        channels_last=draw.random() < 0.5,
        batch=draw_size(1, 64),
        channels=c,
        image=image,
        filters=c if groups == c else k,
        filter_side=side,
        stride=stride,
        groups=groups,
        dilation=dilation if side > 1 else 1,
    )


def draw_fresh(seed: int, count: int) -> list[Problem]:
    """A greater `count` only adds problems."""
    draw, problems = random.Random(seed), list[Problem]()
    while len(problems) < count:
        problem = draw_any(draw)
        if problem.flops <= MAX_FLOPS and problem.elements <= MAX_ELEMENTS:
            problems.append(problem)
    return problems


SUITES = {
    "conv-untuned": [
        draw_untuned(random.Random(seed)).make_case() for seed in range(60)
    ]
}
