"""Packages, and the signatures of their functions."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from ingot import _runtime
from ingot.errors import InputError

PathLike = str | os.PathLike[str]


def encode_path(path: PathLike) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise InputError(f"the path {path!r} holds a null character")
    return encoded


@dataclass(frozen=True)
class Size:
    """A run-time size and its inclusive bounds."""

    name: str
    min: int
    max: int


@dataclass(frozen=True)
class TensorInfo:
    """An argument or a result."""

    name: str
    dtype: np.dtype[Any]
    #: None stands for an extent that depends on run-time sizes.
    shape: tuple[int | None, ...]
    immutable: bool


@dataclass(frozen=True)
class Signature:
    name: str
    sizes: tuple[Size, ...]
    arguments: tuple[TensorInfo, ...]
    results: tuple[TensorInfo, ...]


def _make_tensors(rows: Any) -> tuple[TensorInfo, ...]:
    return tuple(
        TensorInfo(name, np.dtype(dtype), shape, immutable)
        for name, dtype, shape, immutable in rows
    )


class Package:
    """An .ingot file, or its bytes, read and validated. It belongs to no device."""

    def __init__(self, source: PathLike | bytes) -> None:
        self._native = (
            _runtime.Package.read_memory(source)
            if isinstance(source, bytes)
            else _runtime.Package.read_file(encode_path(source))
        )
        targets, functions = self._native.describe()
        self.targets: tuple[str, ...] = targets
        self.functions: dict[str, Signature] = {
            name: Signature(
                name,
                tuple(Size(*size) for size in sizes),
                _make_tensors(arguments),
                _make_tensors(results),
            )
            for name, sizes, arguments, results in functions
        }
