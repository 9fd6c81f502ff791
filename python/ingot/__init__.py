"""Compiles tensor programs to fused GPU kernels, and runs them.

model = ingot.load(ingot.compile("model.onnx", target="gfx942"), "hip:0")
y = model(x)
"""

from ingot._runtime import Array, Device, Stream
from ingot.compiler import CompiledPackage, Report, compile
from ingot.errors import DeviceError, Error, InputError
from ingot.model import Model, load
from ingot.package import Package, Signature, Size, TensorInfo

__all__ = [
    "Array",
    "CompiledPackage",
    "Device",
    "DeviceError",
    "Error",
    "InputError",
    "Model",
    "Package",
    "Report",
    "Signature",
    "Size",
    "Stream",
    "TensorInfo",
    "compile",
    "load",
]
