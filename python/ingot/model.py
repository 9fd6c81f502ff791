"""A package's function, loaded on a device."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ingot import _runtime
from ingot._runtime import Array, Device
from ingot.compiler import compile, is_program_text
from ingot.devices import open_device
from ingot.errors import InputError
from ingot.package import Package, PathLike, Signature, TensorInfo


def _pick(kind: str, names: Sequence[str], given: Mapping[str, Any]) -> tuple[Any, ...]:
    """Returns the values of `given` in the order of `names`, which are all it has."""
    mistakes = [f"{name!r} is missing" for name in names if name not in given]
    mistakes += [f"{name!r} is unexpected" for name in given if name not in names]
    if mistakes:
        raise InputError(f"expected the {kind} {list(names)}: {', '.join(mistakes)}")
    return tuple(given[name] for name in names)


def _get_names(tensors: Iterable[TensorInfo]) -> list[str]:
    return [tensor.name for tensor in tensors]


class Model:
    """A function to call, from any number of threads and on any streams."""

    def __init__(
        self,
        package: Package,
        device: Device,
        function: str | None = None,
        weights: Mapping[str, Any] | None = None,
    ) -> None:
        names = list(package.functions)
        if function is None and len(names) == 1:
            function = names[0]
        if function not in names:
            raise InputError(f"function must be one of {names}, not {function!r}")
        self.device: Device = device
        self.signature: Signature = package.functions[function]
        #: The arguments that a call takes.
        self.inputs: tuple[TensorInfo, ...] = self.signature.arguments
        bound = None
        if weights is not None:
            immutable = [tensor for tensor in self.inputs if tensor.immutable]
            given = _pick("weights", _get_names(immutable), weights)
            bound = tuple(
                self._upload(value, tensor) if _runtime.is_on_host(value) else value
                for value, tensor in zip(given, immutable, strict=True)
            )
            self.inputs = tuple(one for one in self.inputs if not one.immutable)
        self._function = _runtime.Function(
            package._native, names.index(function), device, bound
        )

    def __call__(
        self, /, *arguments: Any, out: Any = None, stream: Any = None, **named: Any
    ) -> Any:
        """Returns the result, or a tuple if there are several.

        Tensors on the device are not copied, and the call does not wait for them.
        Arrays on the host are copied there, and give NumPy arrays back.
        """
        if named:
            rest = _get_names(self.inputs[len(arguments) :])
            arguments += _pick("keyword arguments", rest, named)
        results = self._function.run(arguments, out, stream)
        if results is None:
            return self._run_on_host(arguments, out, stream)
        return results

    def repack(self, stream: Any = None) -> None:
        """Packs the weights again, after their device tensors changed in place."""
        self._function.pack(stream)

    def get_workspace_bytes(self, /, **sizes: int) -> int:
        """Returns the scratch memory that a call takes at these run-time sizes."""
        names = [size.name for size in self.signature.sizes]
        return self._function.get_workspace_bytes(_pick("sizes", names, sizes))

    def _upload(self, value: Any, tensor: TensorInfo) -> Array:
        if not _runtime.is_on_host(value):
            raise InputError(
                f"argument '{tensor.name}' is on a device, but the first is on the host"
            )
        # Only Python's own numbers and lists have no type to keep.
        try:
            array = np.asarray(value, None if hasattr(value, "dtype") else tensor.dtype)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(
                f"argument '{tensor.name}' is not an array of {tensor.dtype}: {error}"
            ) from error
        if array.dtype.name != tensor.dtype.name:
            raise InputError(
                f"argument '{tensor.name}' is of {array.dtype}, expected {tensor.dtype}"
            )
        return Array(array, self.device)

    def _run_on_host(self, arguments: tuple[Any, ...], out: Any, stream: Any) -> Any:
        if out is not None:
            raise InputError("out is for tensors on the device")
        if len(arguments) != len(self.inputs):
            raise InputError(
                f"'{self.signature.name}' takes {len(self.inputs)} arguments, "
                f"{_get_names(self.inputs)}, but got {len(arguments)}"
            )
        uploaded = tuple(map(self._upload, arguments, self.inputs))
        results = self._function.run(uploaded, None, stream)
        if isinstance(results, tuple):
            return tuple(result.numpy() for result in results)
        return results.numpy()


def _is_program(source: PathLike) -> bool:
    text = os.fspath(source)
    return is_program_text(text) or text.lower().endswith((".mlir", ".onnx"))


def load(
    source: Package | PathLike | bytes,
    device: Device | str | None = None,
    *,
    function: str | None = None,
    weights: Mapping[str, Any] | None = None,
) -> Model:
    """Loads a package on a device. A program is compiled for that device first.

    `weights` gives the immutable arguments by name. They are packed once, here,
    and calls then take only the other arguments.
    """
    device = open_device(device)
    if isinstance(source, Package):
        package = source
    elif not isinstance(source, bytes) and _is_program(source):
        package = compile(source, device.chip)
    else:
        package = Package(source)
    return Model(package, device, function, weights)
