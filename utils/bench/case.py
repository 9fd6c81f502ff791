"""What a case consists of, and the bounds within which its results are right."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from bench.packages import Model

#: Takes the function's arguments, whose shapes are in memory order.
Operator = Callable[..., object]

#: PyTorch's name for the vendor's library.
VENDOR = "miopen" if torch.version.hip else "cudnn"

TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Expected:
    """One result: its type, its values in float64, and how far each may be off."""

    dtype: torch.dtype
    values: Tensor
    bound: Tensor | float

    def count_wrong(self, result: Tensor) -> int:
        within = (result - self.values).abs_() <= self.bound
        return int(within.numel() - within.count_nonzero())


def expect_rounded(dtype: torch.dtype, values: Tensor, error: Tensor) -> Expected:
    """Allows `error` in the arithmetic, and then a unit in the last place."""
    info = torch.finfo(dtype)
    return Expected(dtype, values, error + info.eps * values.abs().clamp_(info.tiny))


@dataclass(frozen=True)
class Case:
    name: str
    #: Means are taken for each batch size; 0 puts a suite's cases together.
    batch: int
    #: Those that a matrix unit can do.
    flops: int
    least_bytes: int
    #: The function, given a schedule such as "<tile_m = 64>" or None.
    make_mlir: Callable[[str | None], str] | None
    #: Random arguments.
    make_inputs: Callable[[], list[Tensor]]
    #: Is called with the arguments in float64.
    reference: Callable[..., list[Expected]]
    peers: dict[str, Operator]
    #: What torch.compile makes one more peer of.
    compilable: Operator | None = None
    #: How many leading arguments are activations, which rotate through copies.
    activations: int = 1
    #: Without it, every call reads the same activations.
    rotates: bool = True
    takes_schedule: bool = False
    #: In place of make_mlir: writes ONNX to a folder, and returns the ways to compile
    #: it by their labels. The default's is None.
    make_models: Callable[[Path], dict[str | None, Model]] | None = None


def make_random(*shape: int) -> Tensor:
    return torch.randn(shape, device="cuda")


def make_type(shape: Sequence[int], element: str) -> str:
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


def view_channels_last(nhwc: Tensor) -> Tensor:
    """Returns the same memory with the NCHW shape that PyTorch's ops take."""
    return nhwc.permute(0, 3, 1, 2)
