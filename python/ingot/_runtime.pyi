from collections.abc import Sequence
from typing import Any

import numpy
import numpy.typing


class Device:
    """A GPU, or one chip of the simulator."""

    def __init__(self, id: str | None = None) -> None:
        """Opens hip:N, cuda:N or sim:CHIP, or else the first real GPU."""

    @property
    def id(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def chip(self) -> str: ...

    @property
    def compute_units(self) -> int: ...

    def synchronize(self, stream: object | None = None) -> None:
        """Waits for a stream's work, and raises if any of it failed."""

    def __repr__(self) -> str: ...

class Stream:
    """A stream, for programs that have none of their own."""

    def __init__(self, device: Device) -> None: ...

    @property
    def handle(self) -> int: ...

class Array:
    """A dense tensor in device memory."""

    def __init__(self, host: object, device: Device) -> None:
        """Copies an array from the host."""

    @property
    def device(self) -> Device: ...

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> numpy.dtype[Any]: ...

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> numpy.typing.NDArray[Any]: ...

    def numpy(self) -> numpy.typing.NDArray[Any]:
        """Waits for the call that wrote the array, and copies it to the host."""

    def __dlpack__(self, **options: Any) -> Any: ...

    def __dlpack_device__(self) -> tuple[int, int]: ...

class Package:
    @staticmethod
    def read_file(arg: bytes, /) -> Package: ...

    @staticmethod
    def read_memory(arg: bytes, /) -> Package: ...

    def describe(self) -> tuple[Any, Any]: ...

def is_on_host(tensor: object | None) -> bool: ...

class Function:
    def __init__(self, package: Package, index: int, device: Device, weights: tuple[object, ...] | None) -> None: ...

    def pack(self, stream: object | None) -> None: ...

    def run(self, arguments: tuple[object, ...], out: object, stream: object) -> Any: ...

    def get_workspace_bytes(self, sizes: Sequence[int]) -> int: ...
