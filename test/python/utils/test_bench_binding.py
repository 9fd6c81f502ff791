"""Tests of the benchmark's way from MLIR to a result, on the simulator."""

import contextlib
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

from bench.binding import Buffer, IngotError, Program, make_call
from bench.packages import Model, Tools, compile_all, open_device

TOOLS = Tools(Path(__file__).resolve().parents[3] / "build", "sim:gfx942")
RELU = """
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %y = ingot.activation relu %x : tensor<8xf32>
  return %y : tensor<8xf32>
}
"""


def test_compiles_and_runs_or_says_why_not(tmp_path):
    good, bad = compile_all(TOOLS, [RELU, RELU.replace("relu", "other")], tmp_path)
    assert good.error is None
    assert bad.rejected
    assert "error" in bad.error

    device = open_device(TOOLS)
    host = np.arange(-4, 12, dtype=np.float32)
    address, size = c_void_p(host.ctypes.data), c_size_t(host.nbytes)
    memory = c_void_p()
    device.call("ingotMemoryAllocate", device.handle, size, byref(memory))
    device.call("ingotMemoryUpload", device.handle, memory, address, size, None)
    x, y = Buffer(memory.value, 32), Buffer(memory.value + 32, 32)
    with contextlib.closing(Program(device, good.package)) as program:
        assert program.get_memory_needs().workspace_bytes == 0
        program.run(make_call([x], [y], Buffer(), Buffer(), stream=0))
        with pytest.raises(IngotError, match="overlaps"):
            program.run(make_call([x], [x], Buffer(), Buffer(), stream=0))
    device.call("ingotMemoryDownload", device.handle, address, memory, size, None)
    device.call("ingotMemoryFree", device.handle, memory)
    assert host[8:].tolist() == [0, 0, 0, 0, 0, 1, 2, 3]


def test_models_that_differ_in_sizes_share_a_package(tmp_path):
    source = tmp_path / "sized.mlir"
    source.write_text(RELU.replace("8xf32", "?xf32"))
    small, large = compile_all(
        TOOLS, [Model(source, (), (n,)) for n in (2, 5000)], tmp_path
    )
    assert small.package == large.package
    with contextlib.closing(Program(open_device(TOOLS), small.package)) as program:
        program.get_memory_needs(small.model.sizes)
        with pytest.raises(IngotError, match="is 5000, outside"):
            program.get_memory_needs(large.model.sizes)
        x, y = Buffer(16, 4), Buffer(32, 4)
        with pytest.raises(IngotError, match="needs 8"):
            program.run(make_call([x], [y], Buffer(), Buffer(), 0, small.model.sizes))
    assert "share" in small.model.run(TOOLS, "--kernel-times")
