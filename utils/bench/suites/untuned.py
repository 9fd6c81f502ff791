"""Seeded convolutions of every direction, type and layout, never tuned to."""

import math
import random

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
}


def draw_case(draw: random.Random) -> Case:
    direction = draw.choice(list(DIRECTIONS))
    element = draw.choice(["f16", "f16", "bf16", "f32"])
    rank = draw.choice([2, 2, 2, 2, 3])
    channels_last = draw.random() < 0.5
    n = draw.choice([2, 8, 24] if rank == 2 else [2, 4])
    c, k = (draw.choice([24, 35, 48, 96, 160, 320]) for _ in range(2))
    hw = draw.choice([13, 20, 33, 48, 75] if rank == 2 else [10, 17])
    f, s = draw.choice([1, 3, 3, 5] if rank == 2 else [3]), draw.choice([1, 1, 2])
    g = draw.choice([1, 1, 1, 1, math.gcd(c, k, 4), c])
    k = c if g == c else k

    out = (hw + f // 2 * 2 - f) // s + 1
    shapes = {
        "x": (n, c, *[hw] * rank),
        "w": (k, c // g, *[f] * rank),
        "y": (n, k, *[out] * rank),
    }
    spatial = list(range(2, rank + 2))
    order = [0, *spatial, 1] if channels_last else [0, 1, *spatial]
    layout = "".join(("NC" + "DHW"[-rank:])[dim] for dim in order)
    in_memory = {name: [shape[dim] for dim in order] for name, shape in shapes.items()}
    types = {name: make_type(shape, element) for name, shape in in_memory.items()}
    op, operands, result = DIRECTIONS[direction]
    dtype = TYPES[element]
    window = [s] * rank, [f // 2] * rank, [1] * rank
    products = math.prod(shapes["y"]) * math.prod(shapes["w"][1:])

    def make_mlir(schedule: str | None) -> str:
        a, b = (types[name] for name in operands)
        return f"""
func.func @main(%a: {a}, %b: {b}) -> {types[result]} {{
  %0 = ingot.{op} %a, %b layout {layout} strides {window[0]} padding {window[1]}
      groups {g} {f"schedule {schedule}" if schedule else ""}
      : ({a}, {b}) -> {types[result]}
  return %0 : {types[result]}
}}
"""

    def peer(a: Tensor, b: Tensor) -> Tensor:
        given = {operands[0]: a, operands[1]: b, result: a.new_empty(in_memory[result])}
        logical = [order.index(dim) for dim in range(rank + 2)]
        x, w, y = (given[name].permute(logical) for name in "xwy")
        if direction == "fwd":
            return torch.convolution(x, w, None, *window, False, [0] * rank, g)
        wanted = [result == "x", result == "w", False]
        gradients = torch.ops.aten.convolution_backward(
            y, x, w, None, *window, False, [0] * rank, g, wanted
        )
        return gradients[wanted.index(True)]

    def reference(a: Tensor, b: Tensor) -> list[Expected]:
        sums = peer(a, b)
        # The rounding errors of a float32 sum add up like a random walk.
        terms = products / math.prod(shapes[result])
        walk = 4 * torch.finfo(torch.float32).eps * math.sqrt(terms)
        error = max(torch.finfo(dtype).eps, walk) * sums.square().mean().sqrt()
        return [expect_rounded(dtype, sums.permute(order), error)]

    return Case(
        name=f"{direction} {element} {layout} n{n} c{c} hw{hw} k{k} f{f} s{s} g{g}",
        batch=0,
        flops=2 * products,
        least_bytes=dtype.itemsize * sum(map(math.prod, shapes.values())),
        make_mlir=make_mlir,
        make_inputs=lambda: [
            make_random(*in_memory[name]).to(dtype) for name in operands
        ],
        reference=reference,
        peers={VENDOR: peer},
        takes_schedule=True,
    )


SUITES = {"conv-untuned": [draw_case(random.Random(seed)) for seed in range(60)]}
