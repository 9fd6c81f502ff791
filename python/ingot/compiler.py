"""Compiles programs to packages."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ingot.devices import open_device
from ingot.errors import DeviceError, InputError
from ingot.package import Package, PathLike, encode_path

if TYPE_CHECKING:
    from ingot._compiler import Compilation


class CompiledPackage(Package):
    """A package that has just been compiled."""

    def __init__(self, compilation: "Compilation") -> None:
        super().__init__(compilation.package)
        self._compilation = compilation

    def __bytes__(self) -> bytes:
        return self._compilation.package

    def save(self, path: PathLike) -> None:
        """Writes an .ingot file, completely or not at all."""
        self._compilation.save(encode_path(path))


def is_program_text(source: str) -> bool:
    return "func.func" in source and "{" in source


def compile(
    source: PathLike | bytes,
    target: str | Sequence[str] | None = None,
    *,
    cache: bool = True,
) -> CompiledPackage:
    """Compiles a file, or a program's text, for the chips in `target`.

    The default target is the chip of INGOT_DEVICE, or else of the first GPU.
    """
    # The compiler's library is large, and running packages does not need it.
    from ingot._compiler import Compilation

    if target is None:
        try:
            target = open_device(None).chip
        except DeviceError as error:
            raise InputError(f"name a target, such as 'gfx942': {error}") from None
    targets = target if isinstance(target, str) else ",".join(target)
    if isinstance(source, str) and is_program_text(source):
        source = source.encode()
    if isinstance(source, bytes):
        compilation = Compilation(b"<text>", source, targets, cache)
    else:
        compilation = Compilation(encode_path(source), None, targets, cache)
    if compilation.warnings:
        warnings.warn(compilation.warnings.decode(errors="replace"), stacklevel=2)
    return CompiledPackage(compilation)
