"""A ctypes binding of the part of ingot-c/runtime.h that the benchmark needs."""

import ctypes
from collections.abc import Sequence
from ctypes import (
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_int,
    c_int64,
    c_size_t,
    c_void_p,
)
from pathlib import Path


class IngotError(Exception):
    """A call of the runtime failed."""


class Status(Structure):
    _fields_ = (("code", c_int), ("message", c_char_p))


class DeviceInfo(Structure):
    _fields_ = (
        ("id", c_char_p),
        ("name", c_char_p),
        ("chip", c_char_p),
        ("library", c_char_p),
        ("compute_units", c_int),
    )


class Buffer(Structure):
    _fields_ = (("data", c_void_p), ("bytes", c_size_t))


class Call(Structure):
    _fields_ = (
        ("num_sizes", c_size_t),
        ("sizes", POINTER(c_int64)),
        ("num_arguments", c_size_t),
        ("arguments", POINTER(Buffer)),
        ("num_results", c_size_t),
        ("results", POINTER(Buffer)),
        ("prepared", Buffer),
        ("workspace", Buffer),
        ("stream", c_void_p),
    )


class MemoryNeeds(Structure):
    _fields_ = (("prepared_bytes", c_size_t), ("workspace_bytes", c_size_t))


def make_call(
    arguments: Sequence[Buffer],
    results: Sequence[Buffer],
    prepared: Buffer,
    workspace: Buffer,
    stream: int,
    sizes: Sequence[int] = (),
) -> Call:
    return Call(
        num_sizes=len(sizes),
        sizes=(c_int64 * len(sizes))(*sizes),
        num_arguments=len(arguments),
        arguments=(Buffer * len(arguments))(*arguments),
        num_results=len(results),
        results=(Buffer * len(results))(*results),
        prepared=prepared,
        workspace=workspace,
        stream=stream,
    )


class Device:
    """The runtime library and one device, open until the process ends."""

    def __init__(self, library: Path, device_id: str) -> None:
        self.library = ctypes.CDLL(str(library))
        self.handle = c_void_p()
        self.call("ingotDeviceOpen", device_id.encode(), byref(self.handle))
        self.library.ingotDeviceGetInfo.restype = POINTER(DeviceInfo)
        info = self.library.ingotDeviceGetInfo(self.handle).contents
        self.name: str = info.name.decode()
        self.chip: str = info.chip.decode()

    def call(self, name: str, *arguments: object) -> None:
        """Calls a function that returns a status, and raises if it failed."""
        function = getattr(self.library, name)
        function.restype = Status
        status = function(*arguments)
        if status.code != 0:
            raise IngotError(status.message.decode(errors="replace"))


class Program:
    """A package's first function, loaded on a device."""

    _FUNCTION = c_size_t(0)

    def __init__(self, device: Device, package: Path) -> None:
        self._device = device
        self._handle = c_void_p()
        loaded = c_void_p()
        device.call("ingotPackageLoadFile", bytes(package), byref(loaded))
        try:
            device.call("ingotProgramLoad", loaded, device.handle, byref(self._handle))
        finally:
            device.library.ingotPackageRelease(loaded)

    def close(self) -> None:
        self._device.library.ingotProgramRelease(self._handle)
        self._handle = c_void_p()

    def get_memory_needs(self, sizes: Sequence[int] = ()) -> MemoryNeeds:
        needs = MemoryNeeds()
        values = (c_int64 * len(sizes))(*sizes)
        self._call("ingotProgramGetMemoryNeeds", values, byref(needs))
        return needs

    def prepare(self, call: Call) -> None:
        self._call("ingotProgramPrepare", byref(call))

    def run(self, call: Call) -> None:
        self._call("ingotProgramRun", byref(call))

    def _call(self, name: str, *arguments: object) -> None:
        self._device.call(name, self._handle, self._FUNCTION, *arguments)
