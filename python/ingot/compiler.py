"""Compiles programs to packages."""

import functools
import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

from ingot.devices import open_device
from ingot.errors import DeviceError, InputError
from ingot.package import Package, PathLike, encode_path

if TYPE_CHECKING:
    from ingot._compiler import Compilation

#: In the order of IngotPrecision.
PRECISIONS = ("f32", "f16", "bf16")


@dataclass(frozen=True)
class Report:
    """Which ops went into which kernel, and why no more did."""

    text: str
    #: The JSON form, parsed.
    data: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.text


class CompiledPackage(Package):
    """A package that has just been compiled."""

    def __init__(self, run_compiler: Callable[[bool], "Compilation"]) -> None:
        self._run_compiler = run_compiler
        self._compilation = run_compiler(False)
        super().__init__(self._compilation.package)
        if text := self._compilation.warnings:
            warnings.warn(text.decode(errors="replace"), stacklevel=3)

    def __bytes__(self) -> bytes:
        return self._compilation.package

    def save(self, path: PathLike) -> None:
        """Writes an .ingot file, completely or not at all."""
        self._compilation.save(encode_path(path))

    @functools.cached_property
    def report(self) -> Report:
        """Compiles again on first use, since the cache holds no reports."""
        again = self._run_compiler(True)
        if again.package != bytes(self):
            raise InputError("the program's files have changed since it was compiled")
        text = again.report.decode(errors="replace")
        return Report(text, json.loads(again.report_json))


def is_program_text(source: str) -> bool:
    return "func.func" in source and "{" in source


def _locate(source: PathLike | bytes) -> tuple[bytes, bytes | None]:
    """Returns the name of a program, and its contents unless it is a file."""
    if isinstance(source, bytes):
        # An ONNX model begins with the tag of its version, which no text does.
        return b"<bytes>.onnx" if source.startswith(b"\x08") else b"<bytes>", source
    if isinstance(source, str) and is_program_text(source):
        return b"<text>", source.encode()
    return encode_path(source), None


def compile(
    source: PathLike | bytes,
    target: str | Sequence[str] | None = None,
    *,
    precision: Literal["f32", "f16", "bf16"] = "f32",
    sizes: Mapping[str, int | tuple[int, int]] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    schedules: PathLike | None = None,
    cache: bool = True,
) -> CompiledPackage:
    """Compiles an .onnx or .mlir file, or its contents, for the chips in `target`.

    The default target is the chip of INGOT_DEVICE, or else of the first GPU.
    `precision`, `sizes` (values or bounds) and `shapes` are for ONNX models.
    """
    # The compiler's library is large, and running packages does not need it.
    from ingot._compiler import Compilation

    if precision not in PRECISIONS:
        raise InputError(f"precision must be one of {PRECISIONS}, not {precision!r}")
    if target is None:
        try:
            target = open_device(None).chip
        except DeviceError as error:
            raise InputError(f"name a target, such as 'gfx942': {error}") from None
    bounds = {
        name: (int(size), int(size)) if isinstance(size, SupportsIndex) else size
        for name, size in (sizes or {}).items()
    }
    return CompiledPackage(
        functools.partial(
            Compilation,
            *_locate(source),
            target if isinstance(target, str) else ",".join(target),
            cache,
            schedules=None if schedules is None else encode_path(schedules),
            precision=PRECISIONS.index(precision),
            sizes=bounds,
            shapes=dict(shapes or {}),
        )
    )
