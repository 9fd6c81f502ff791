"""Kernels that Triton builds, against NumPy."""

from typing import NamedTuple

import ml_dtypes
import numpy as np
import triton_kernels

TYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "i8": np.int8,
    "fp8e4b8": ml_dtypes.float8_e4m3fnuz,
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5b16": ml_dtypes.float8_e5m2fnuz,
    "fp8e5": ml_dtypes.float8_e5m2,
}


class Matmul(NamedTuple):
    type: str
    # The instruction that the kernel must execute.
    opcode: str
    b_is_kn: bool = False
    buffers: bool = True
    tile_k: int = 64


MATMULS = {
    "gfx90a": [
        Matmul("fp16", "v_mfma_f32_16x16x16f16"),
        Matmul("fp16", "v_mfma_f32_32x32x8f16", b_is_kn=True),
        Matmul("bf16", "v_mfma_f32_16x16x16bf16_1k", buffers=False),
        Matmul("fp32", "v_mfma_f32_16x16x4f32", b_is_kn=True),
        Matmul("i8", "v_mfma_i32_16x16x16i8"),
    ],
    "gfx942": [
        Matmul("fp16", "v_mfma_f32_16x16x16_f16"),
        Matmul("fp16", "v_mfma_f32_32x32x8_f16", b_is_kn=True),
        Matmul("bf16", "v_mfma_f32_16x16x16_bf16", buffers=False),
        Matmul("fp32", "v_mfma_f32_16x16x4_f32", b_is_kn=True),
        Matmul("fp16", "buffer_load_dword_lds", b_is_kn=True, tile_k=32),
        Matmul("i8", "v_mfma_i32_16x16x32_i8"),
        Matmul("fp8e4b8", "v_mfma_f32_16x16x32_fp8_fp8"),
        Matmul("fp8e5b16", "v_mfma_f32_16x16x32_bf8_bf8"),
    ],
    "gfx950": [
        Matmul("fp16", "v_mfma_f32_16x16x32_f16"),
        Matmul("fp16", "v_mfma_f32_32x32x16_f16", b_is_kn=True),
        Matmul("fp16", "buffer_load_dwordx4_lds"),
        Matmul("fp16", "global_load_lds_dwordx4", buffers=False),
        Matmul("bf16", "v_mfma_f32_16x16x32_bf16", buffers=False),
        Matmul("fp32", "v_mfma_f32_16x16x4_f32", b_is_kn=True),
        Matmul("i8", "v_mfma_i32_16x16x64_i8", b_is_kn=True),
        Matmul("fp8e4nv", "v_mfma_f32_16x16x32_fp8_fp8", tile_k=32),
        Matmul("fp8e5", "v_mfma_f32_16x16x32_bf8_bf8", tile_k=32),
    ],
    "gfx1100": [
        Matmul("fp16", "v_wmma_f32_16x16x16_f16"),
        Matmul("bf16", "v_wmma_f32_16x16x16_bf16", b_is_kn=True, buffers=False),
        Matmul("fp32", "v_dual_fmac_f32", b_is_kn=True, tile_k=16),
        Matmul("i8", "v_wmma_i32_16x16x16_iu8"),
    ],
    "gfx1201": [
        Matmul("fp16", "v_wmma_f32_16x16x16_f16"),
        Matmul("bf16", "v_wmma_f32_16x16x16_bf16", b_is_kn=True, buffers=False),
        Matmul("fp32", "v_dual_fmac_f32", b_is_kn=True, tile_k=16),
        Matmul("i8", "v_wmma_i32_16x16x16_iu8"),
        Matmul("fp8e4nv", "v_wmma_f32_16x16x16_fp8_fp8"),
        Matmul("fp8e5", "v_wmma_f32_16x16x16_bf8_bf8"),
    ],
}


def launch(device, kernel, grid, arguments):
    # Triton appends two pointers to scratch memory that these kernels ignore.
    return device.launch(
        kernel.asm["hsaco"],
        kernel.name,
        grid,
        kernel.metadata.num_warps * device.wave_size,
        [*arguments, None, None],
        kernel.metadata.shared,
    )


def check_matmul(device, case):
    """Small integers make every sum exact, in any order."""
    m, n, k, tile = 100, 80, 208, 64
    random = np.random.default_rng(0)
    limit = 127 if case.type == "i8" else 8
    a, b = (random.integers(-limit, limit + 1, shape) for shape in [(m, k), (k, n)])
    c = np.zeros((m, n), np.int32 if case.type == "i8" else np.float32)
    kernel = triton_kernels.compile_kernel(
        triton_kernels.matmul,
        device.chip,
        [f"*{case.type}"] * 2
        + ["*i32" if case.type == "i8" else "*fp32"]
        + ["i32"] * 3,
        {"B_IS_KN": case.b_is_kn, "TILE": tile, "TILE_K": case.tile_k},
        aligned=("n", "k"),
        buffers=case.buffers,
        copies_to_lds="_lds" in case.opcode,
        matrix_instr_nonkdim=32 if "32x32" in case.opcode else 16,
    )
    stored = [x.astype(TYPES[case.type], "C") for x in (a, b if case.b_is_kn else b.T)]
    report = launch(device, kernel, (2, 2), [*stored, c, m, n, k])
    assert case.opcode in report["opcodes"]
    np.testing.assert_array_equal(c, a @ b)
    return report


def check_softmax(device):
    x = np.random.default_rng(0).normal(0, 4, (7, 777)).astype(np.float32)
    y = np.zeros_like(x)
    kernel = triton_kernels.compile_kernel(
        triton_kernels.softmax, device.chip, ["*fp32", "*fp32", "i32"], {"TILE": 1024}
    )
    launch(device, kernel, len(x), [x, y, x.shape[1]])
    powers = np.exp(x.astype(np.float64))
    # Rounding an exponent of up to 40 to f32 costs that many times 2^-24.
    np.testing.assert_allclose(y, powers / powers.sum(1, keepdims=True), rtol=5e-6)


def check_layer_norm(device):
    random = np.random.default_rng(0)
    x = random.normal(3, 2, (5, 1001)).astype(np.float16)
    scale, shift = random.normal(size=(2, x.shape[1])).astype(np.float32)
    y = np.zeros(x.shape, np.float32)
    kernel = triton_kernels.compile_kernel(
        triton_kernels.layer_norm,
        device.chip,
        ["*fp16", "*fp32", "*fp32", "*fp32", "i32"],
        {"TILE": 1024},
    )
    launch(device, kernel, len(x), [x, scale, shift, y, x.shape[1]])
    exact = x.astype(np.float64)
    centred = exact - exact.mean(1, keepdims=True)
    normal = centred / np.sqrt(exact.var(1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(y, normal * scale + shift, rtol=1e-6, atol=2e-6)
