"""Reorders between NCHW and NHWC or a blocked format, of tensors above 100 MB."""

import math

from torch import Tensor

from bench.case import TYPES, Case, Expected, make_random, make_type

BATCH = 64
#: Channels and image side.
SHAPES = [(64, 112), (256, 56), (4096, 14)]
BLOCK = 16

#: Each format's dimensions, where channels are split into blocks C and their c.
FORMATS = {"nchw": "nCchw", "nhwc": "nhwCc", f"nChw{BLOCK}c": "nChwc"}


def reorder(element: str, source: str, result: str, c: int, hw: int) -> Case:
    dtype = TYPES[element]
    split = {"n": BATCH, "C": c // BLOCK, "c": BLOCK, "h": hw, "w": hw}

    def get_shape(tag: str) -> list[int]:
        letters = FORMATS[tag].replace("Cc", "k")
        return [c if letter == "k" else split[letter] for letter in letters]

    x_shape, y_shape = get_shape(source), get_shape(result)
    mlir = f"""\
!x = {make_type(x_shape, element)}
!y = {make_type(y_shape, element)}
func.func @main(%x: !x) -> !y {{
  %y = ingot.reorder %x shape {[BATCH, c, hw, hw]} from {source} to {result}
      : (!x) -> !y
  return %y : !y
}}
"""

    def peer(x: Tensor) -> Tensor:
        x = x.view([split[letter] for letter in FORMATS[source]])
        order = [FORMATS[source].index(letter) for letter in FORMATS[result]]
        return x.permute(order).contiguous().view(y_shape)

    return Case(
        name=f"{element} {source}>{result} n{BATCH} c{c} hw{hw}",
        batch=BATCH,
        flops=0,
        least_bytes=2 * math.prod(x_shape) * dtype.itemsize,
        make_mlir=lambda _: mlir,
        make_inputs=lambda: [make_random(*x_shape).to(dtype)],
        reference=lambda x: [Expected(dtype, peer(x), 0.0)],
        peers={"eager": peer},
    )


SUITES = {
    "reorder": [
        reorder(element, *tags, *shape)
        for element in ("f32", "f16")
        for other in FORMATS
        if other != "nchw"
        for tags in [("nchw", other), (other, "nchw")]
        for shape in SHAPES
    ]
}
