"""Imports and uses the libraries named, in that order, and then uses them again."""

import sys

import numpy as np

# An ONNX model of one Relu on four floats comes on standard input.
RELU = sys.stdin.buffer.read()


def use_ingot():
    import ingot

    package = ingot.compile(RELU, "gfx942,sm_90a", cache=False)
    x = np.array([-1, 2, -3, 4], np.float32)
    if "torch" in sys.modules:
        x = sys.modules["torch"].from_numpy(x)
    assert ingot.load(package, "sim:gfx942")(x).tolist() == [0, 2, 0, 4]


def use_triton():
    import triton
    from triton.backends.compiler import GPUTarget

    triton.knobs.compilation.always_compile = True

    @triton.jit
    def clear(pointer):
        pointer.store(0.0)

    source = triton.compiler.ASTSource(clear, {"pointer": "*fp32"})
    kernel = triton.compile(source, target=GPUTarget("hip", "gfx942", 64))
    assert kernel.asm["hsaco"].startswith(b"\x7fELF")


def use_torch():
    import torch

    assert torch.ones(2, 3).matmul(torch.ones(3)).tolist() == [3, 3]


def use_onnx():
    import onnx

    onnx.checker.check_model(onnx.load_from_string(RELU))


for name in 2 * sys.argv[1:]:
    globals()[f"use_{name}"]()
