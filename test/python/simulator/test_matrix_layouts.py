"""Matrix instructions against the formulas of AMD's Matrix Instruction Calculator.

Operands are packed into registers by those formulas, and the result is unpacked
by them. The calculator has no gfx950, whose new shapes only Triton vouches for.
"""

import re

import ml_dtypes
import numpy as np
import pytest
from assembly import run

from bench.simulator import Device

# (register, first bit, lane) of A[i][k], and likewise of B[k][i].
INPUTS = {
    "one dword": lambda n, i, k: (0, 0, n * k + i),
    "four halves": lambda n, i, k: (k // 2 % 2, 16 * (k % 2), n * (k // 4) + i),
    "four bytes": lambda n, i, k: (0, 8 * (k % 4), n * (k // 4) + i),
    "eight bytes": lambda n, i, k: (k // 4 % 2, 8 * (k % 4), n * (k // 8) + i),
    "RDNA3 halves": lambda n, i, k: (k // 2, 16 * (k % 2), [i, i + 16]),
    "RDNA3 bytes": lambda n, i, k: (k // 4, 8 * (k % 4), [i, i + 16]),
    "RDNA4 halves": lambda n, i, k: (
        2 * (k // 8) + k // 2 % 2,
        16 * (k % 2),
        16 * (k // 4 % 2) + i,
    ),
}

# (register, lane) of C[i][j] and D[i][j].
RESULTS = {
    ("gfx9", 16): lambda i, j: (i % 4, 16 * (i // 4) + j),
    ("gfx9", 32): lambda i, j: (4 * (i // 8) + i % 4, 32 * (i // 4) % 64 + j),
    ("gfx11", 16): lambda i, j: (i // 2, 16 * i % 32 + j),
    ("gfx12", 16): lambda i, j: (i % 8, 16 * (i // 8) + j),
}

F32, F16, BF16, I8 = np.float32, np.float16, ml_dtypes.bfloat16, np.int8
FP8_FNUZ, FP8 = ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e4m3fn

# Chip, instruction, cycles, input type, input layout.
CASES = [
    ("gfx90a", "v_mfma_f32_16x16x4f32", 32, F32, "one dword"),
    ("gfx90a", "v_mfma_f32_32x32x2f32", 64, F32, "one dword"),
    ("gfx90a", "v_mfma_f32_16x16x16f16", 32, F16, "four halves"),
    ("gfx90a", "v_mfma_f32_32x32x8f16", 64, F16, "four halves"),
    ("gfx90a", "v_mfma_f32_16x16x16bf16_1k", 32, BF16, "four halves"),
    ("gfx90a", "v_mfma_f32_32x32x8bf16_1k", 64, BF16, "four halves"),
    ("gfx90a", "v_mfma_i32_16x16x16i8", 32, I8, "four bytes"),
    ("gfx90a", "v_mfma_i32_32x32x8i8", 64, I8, "four bytes"),
    ("gfx942", "v_mfma_f32_16x16x4_f32", 32, F32, "one dword"),
    ("gfx942", "v_mfma_f32_32x32x2_f32", 64, F32, "one dword"),
    ("gfx942", "v_mfma_f32_16x16x16_f16", 16, F16, "four halves"),
    ("gfx942", "v_mfma_f32_32x32x8_f16", 32, F16, "four halves"),
    ("gfx942", "v_mfma_f32_16x16x16_bf16", 16, BF16, "four halves"),
    ("gfx942", "v_mfma_f32_32x32x8_bf16", 32, BF16, "four halves"),
    ("gfx942", "v_mfma_i32_16x16x32_i8", 16, I8, "eight bytes"),
    ("gfx942", "v_mfma_i32_32x32x16_i8", 32, I8, "eight bytes"),
    ("gfx942", "v_mfma_f32_16x16x32_fp8_fp8", 16, FP8_FNUZ, "eight bytes"),
    ("gfx942", "v_mfma_f32_32x32x16_fp8_fp8", 32, FP8_FNUZ, "eight bytes"),
    ("gfx1100", "v_wmma_f32_16x16x16_f16", 32, F16, "RDNA3 halves"),
    ("gfx1100", "v_wmma_f32_16x16x16_bf16", 32, BF16, "RDNA3 halves"),
    ("gfx1100", "v_wmma_i32_16x16x16_iu8", 32, I8, "RDNA3 bytes"),
    ("gfx1201", "v_wmma_f32_16x16x16_f16", 16, F16, "RDNA4 halves"),
    ("gfx1201", "v_wmma_f32_16x16x16_bf16", 16, BF16, "RDNA4 halves"),
    ("gfx1201", "v_wmma_i32_16x16x16_iu8", 8, I8, "eight bytes"),
    ("gfx1201", "v_wmma_f32_16x16x16_fp8_fp8", 8, FP8, "eight bytes"),
]

# The kernel loads A, B and C from these registers on, and stores D over C.
A, B, C, END = 8, 16, 24, 40


def multiply(device, opcode, layout, a, b, c):
    """Returns a @ b + c by one instruction, and the counters."""
    n = len(c)
    locate_result = RESULTS[device.chip[:-2], n]
    registers = np.zeros((device.wave_size, END), np.uint32)
    for first, matrix in [(A, a), (B, b.T)]:
        for (i, k), bits in np.ndenumerate(matrix.view(f"u{matrix.itemsize}")):
            register, shift, lanes = INPUTS[layout](n, i, k)
            registers[lanes, first + register] |= int(bits) << shift
    rows, columns = np.indices(c.shape)
    result_registers, result_lanes = locate_result(rows, columns)
    registers[result_lanes, C + result_registers] = c.view(np.uint32)

    def span(first, last):
        return f"v[{first}:{first + last}]"

    last_input = INPUTS[layout](n, 0, len(b) - 1)[0]
    sums = span(C, result_registers.max())
    inputs = f"{span(A, last_input)}, {span(B, last_input)}"
    signs = "neg_lo:[1,1,0]" if "iu8" in opcode else ""
    lines = [
        f"v_mul_u32_u24 v2, {4 * END}, v0",
        *(f"global_load_dword v{r}, v2, s[4:5] offset:{4 * r}" for r in range(A, END)),
        "s_waitcnt vmcnt(0)",
        f"{opcode} {sums}, {inputs}, {sums} {signs}",
        *(f"global_store_dword v2, v{r}, s[4:5] offset:{4 * r}" for r in range(C, END)),
    ]
    report = run(device, "\n".join(lines), registers)
    return registers[result_lanes, C + result_registers].view(c.dtype), report


@pytest.mark.parametrize(("chip", "opcode", "cycles", "dtype", "layout"), CASES)
def test_layout(chip, opcode, cycles, dtype, layout):
    n, depth = map(int, re.search(r"x(\d+)x(\d+)", opcode).groups())
    random = np.random.default_rng(0)
    a, b, c = (random.integers(-8, 9, s) for s in [(n, depth), (depth, n), (n, n)])
    operands = (
        a.astype(dtype),
        b.astype(dtype),
        c.astype(np.int32 if dtype is I8 else F32),
    )
    d, report = multiply(Device(chip), opcode, layout, *operands)
    np.testing.assert_array_equal(d, a @ b + c)
    assert report["matrix_cycles"] == cycles


@pytest.mark.parametrize(
    ("chip", "opcode", "expected"),
    [
        ("gfx90a", "v_mfma_f32_16x16x16f16", 0),
        ("gfx942", "v_mfma_f32_16x16x16_f16", 2**-16),
    ],
)
def test_only_cdna2_flushes_denormal_inputs(chip, opcode, expected):
    a, b = np.full((16, 16), 2**-20, F16), np.ones((16, 16), F16)
    d, _ = multiply(Device(chip), opcode, "four halves", a, b, np.zeros((16, 16), F32))
    np.testing.assert_array_equal(d, expected)
