"""IREE as a peer: the same convolutions in linalg, and the launches it plans."""

import importlib.util
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from bench.layers import Conv


def find_compiler() -> Path:
    package = importlib.util.find_spec("iree")
    if not package or not package.submodule_search_locations:
        print("error: IREE is missing: pip install iree-base-compiler", file=sys.stderr)
        sys.exit(2)
    # The command on the PATH would add the start of Python to IREE's time.
    folder = next(iter(package.submodule_search_locations))
    return Path(folder, "compiler/_mlir_libs/iree-compile")


def format_linalg(conv: Conv, parameter_types: Sequence[str], epilogue: str) -> str:
    """Returns a convolution that sums in f32, then `epilogue`, then ReLU.

    The epilogue computes the f32 %value from %sum and from %p0, %p1, ..., which
    are elements of further arguments with one value for each output channel.
    """
    n, side, _, c = conv.x
    strides, (pad, _), _ = conv.window
    # IREE 3.14 fails on the first layer if it has padding that no window reads.
    reach = (conv.y[1] - 1) * conv.layer.stride + conv.layer.filter_side
    after = max(reach - pad - side, 0)
    padded = f"tensor<{n}x{pad + side + after}x{pad + side + after}x{c}xf16>"
    vectors = [f"tensor<{conv.layer.filters}x{each}>" for each in parameter_types]
    arguments = ", ".join(f"%v{i}: {each}" for i, each in enumerate(vectors))
    operands = ", ".join(f"%v{i}" for i in range(len(vectors)))
    elements = ", ".join(f"%p{i}: {each}" for i, each in enumerate(parameter_types))
    return f"""{conv.format_aliases()}
!sums = tensor<{"x".join(map(str, conv.y))}xf32>
#each = affine_map<(n, h, w, k) -> (n, h, w, k)>
#channel = affine_map<(n, h, w, k) -> (k)>
func.func @main(%x: !x, %w: !w, {arguments}) -> !y {{
  %zero16 = arith.constant 0.0 : f16
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[0, {pad}, {pad}, 0] high[0, {after}, {after}, 0] {{
  ^bb0(%n: index, %h: index, %v: index, %c: index):
    tensor.yield %zero16 : f16
  }} : !x to {padded}
  %empty = tensor.empty() : !sums
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !sums) -> !sums
  %sums = linalg.conv_2d_nhwc_fhwc {{strides = dense<{strides}> : tensor<2xi64>}}
      ins(%padded, %w : {padded}, !w) outs(%zeros : !sums) -> !sums
  %out = tensor.empty() : !y
  %y = linalg.generic {{
      indexing_maps = [#each, {"#channel, " * len(vectors)}#each],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}}
      ins(%sums, {operands} : !sums, {", ".join(vectors)}) outs(%out : !y) {{
  ^bb0(%sum: f32, {elements}, %unused: f16):{epilogue}
    %positive = arith.maximumf %value, %zero : f32
    %rounded = arith.truncf %positive : f32 to f16
    linalg.yield %rounded : f16
  }} -> !y
  return %y : !y
}}"""


class Binding(NamedTuple):
    """Some bytes of one of the function's buffers."""

    buffer: int
    offset: int
    length: int


class Dispatch(NamedTuple):
    kernel: str
    grid: list[int]
    bindings: list[Binding]
    constants: list[int]


class Plan(NamedTuple):
    """The buffers are the arguments, the result and any temporary storage."""

    buffer_bytes: list[int]
    dispatches: list[Dispatch]


def read_constants(text: str) -> list[int]:
    """MLIR prints a constant's value in its name: %c56, %c0_i32."""
    return [int(value) for value in re.findall(r"%c(-?\d+)", text)]


def read_plan(hal: str) -> Plan:
    """Reads what `iree-compile --compile-to=hal` prints for static shapes."""
    commands = set(re.findall(r"hal\.command_buffer\.(\w+)", hal))
    if others := commands - {"create", "dispatch", "execution_barrier", "finalize"}:
        raise ValueError(f"IREE's plan needs more than kernels: {', '.join(others)}")
    kernels = dict(
        re.findall(r"(%\w+) = hal\.executable\.lookup\.function .*@(\w+)\)", hal)
    )
    dispatches = [
        Dispatch(
            kernels[function],
            read_constants(grid),
            [Binding(*read_constants(line)) for line in bindings.splitlines()],
            read_constants(constants),
        )
        for function, grid, constants, bindings in re.findall(
            r"\[(%\w+)\] workgroups\((.*?)\)(.*) bindings\(\[\n((?:.*\(%.*\n)+)", hal
        )
    ]
    [table] = re.findall(
        r"queue\.execute\.indirect.*\n((?:.*!hal\.buffer\).*\n)+)", hal
    )
    return Plan([read_constants(line)[-1] for line in table.splitlines()], dispatches)
