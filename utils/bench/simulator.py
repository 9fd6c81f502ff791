"""Runs code objects on NumPy arrays through the simulator's HIP calls."""

import ctypes
import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.tools import BUILD

CHIPS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]

#: The counters of a launch, as docs/simulator.md lists them.
Counters = dict[str, Any]


class HipError(Exception):
    pass


class Device:
    """A simulated chip with the sanitizer on."""

    def __init__(self, chip: str, library: str | Path = "lib/libingot-sim.so") -> None:
        self.chip = chip
        self.is_cdna = chip.startswith("gfx9")
        self.wave_size = 64 if self.is_cdna else 32
        self.hip = ctypes.CDLL(str(BUILD / library))
        self.hip.hipGetErrorString.restype = ctypes.c_char_p
        self.hip.ingotSimEndProfile.restype = ctypes.c_char_p
        # Every opcode that has been executed.
        self.opcodes: set[str] = set()
        self.load = functools.cache(self._load)
        name = ctypes.create_string_buffer(256)
        self.index = -1
        while not name.value.decode().endswith(chip):
            self.index += 1
            self.call("hipDeviceGetName", name, len(name), self.index)

    def call(self, name: str, *arguments: object) -> None:
        if error := getattr(self.hip, name)(*arguments):
            raise HipError(self.hip.hipGetErrorString(error).decode())

    def _create(self, name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle

    def _load(self, code: bytes) -> ctypes.c_void_p:
        return self._create("hipModuleLoadData", code)

    def _upload(self, array: NDArray[Any]) -> ctypes.c_void_p:
        """A masked array stands for memory that nothing has written."""
        size = ctypes.c_size_t(array.nbytes)
        pointer = self._create("hipMalloc", size)
        if not np.ma.isMaskedArray(array):
            self.call("hipMemcpyHtoD", pointer, array.ctypes, size)
        return pointer

    def launch(
        self,
        code: bytes,
        name: str,
        grid: int | Sequence[int],
        threads: int | Sequence[int],
        arguments: Sequence[NDArray[Any] | int | None],
        lds: int = 0,
        sanitize: bool = True,
        cooperative: bool = False,
    ) -> Counters:
        """Runs a kernel and returns its counters.

        Arrays are passed as pointers and updated in place, integers as 32 bits,
        and None as a null pointer.
        """
        self.hip.ingotSimSetSanitizer(sanitize)
        self.call("hipSetDevice", self.index)
        function = self._create("hipModuleGetFunction", self.load(code), name.encode())
        values: list[ctypes.c_void_p | ctypes.c_int32] = []
        buffers = []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                assert argument.flags.c_contiguous
                values.append(self._upload(argument))
                buffers.append((argument, values[-1]))
            elif argument is None:
                values.append(ctypes.c_void_p())
            else:
                values.append(ctypes.c_int32(argument))
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        sizes = [n for dims in (grid, threads) for n in (*np.ravel(dims), 1, 1)[:3]]
        self.hip.ingotSimBeginProfile()
        try:
            launch = (function, *map(ctypes.c_uint, sizes), lds, None, pointers)
            if cooperative:
                self.call("hipModuleLaunchCooperativeKernel", *launch)
            else:
                self.call("hipModuleLaunchKernel", *launch, None)
            self.call("hipDeviceSynchronize")
            for array, pointer in buffers:
                size = ctypes.c_size_t(array.nbytes)
                self.call("hipMemcpyDtoH", array.ctypes, pointer, size)
        finally:
            reports: list[Counters] = json.loads(self.hip.ingotSimEndProfile())
            for _, pointer in buffers:
                self.call("hipFree", pointer)
        self.opcodes.update(reports[0]["opcodes"])
        return reports[0]
