"""Triton kernels, and their compilation for an AMD chip without a GPU."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from bench.tools import BUILD


@triton.jit
def matmul(
    a, b, c, m, n, k, B_IS_KN: tl.constexpr, TILE: tl.constexpr, TILE_K: tl.constexpr
):
    """c = a @ b, with b stored as KxN or as NxK. Borders are masked."""
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), c.dtype.element_ty)
    for start in range(0, k, TILE_K):
        depth = start + tl.arange(0, TILE_K)
        lhs = tl.load(
            a + rows[:, None] * k + depth[None, :],
            (rows[:, None] < m) & (depth[None, :] < k),
            0.0,
        )
        if B_IS_KN:
            offsets = depth[:, None] * n + columns[None, :]
        else:
            offsets = depth[:, None] + columns[None, :] * k
        rhs = tl.load(b + offsets, (depth[:, None] < k) & (columns[None, :] < n), 0.0)
        total = tl.dot(lhs, rhs, total, input_precision="ieee", out_dtype=total.dtype)
    tl.store(
        c + rows[:, None] * n + columns[None, :],
        total,
        (rows[:, None] < m) & (columns[None, :] < n),
    )


@triton.jit
def softmax(x, y, width, TILE: tl.constexpr):
    columns = tl.arange(0, TILE)
    offsets = tl.program_id(0) * width + columns
    row = tl.load(x + offsets, columns < width, -float("inf")).to(tl.float32)
    powers = tl.exp(row - tl.max(row))
    tl.store(y + offsets, powers / tl.sum(powers), columns < width)


@triton.jit
def layer_norm(x, scale, shift, y, width, TILE: tl.constexpr):
    columns = tl.arange(0, TILE)
    inside = columns < width
    offsets = tl.program_id(0) * width + columns
    row = tl.load(x + offsets, inside, 0.0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row) / width, 0.0)
    normal = centred / tl.sqrt(tl.sum(centred * centred) / width + 1e-5)
    result = normal * tl.load(scale + columns, inside) + tl.load(
        shift + columns, inside
    )
    tl.store(y + offsets, result, inside)


def compile_kernel(
    kernel,
    chip,
    types,
    constants,
    aligned=(),
    buffers=True,
    copies_to_lds=False,
    **options,
):
    """Compiles `kernel`, whose leading parameters have the Triton `types`.

    Pointers and the parameters in `aligned` are promised to be multiples of
    16. With `buffers`, pointers are promised to span under 2 GiB, which lets
    Triton use buffer instructions.
    """
    types = [*types, *["constexpr"] * len(constants)]
    signature = dict(zip(kernel.arg_names, types, strict=True))
    attributes = {}
    for index, (name, type_) in enumerate(signature.items()):
        if type_.startswith("*") or name in aligned:
            attributes[(index,)] = [["tt.divisibility", 16]]
        if type_.startswith("*") and buffers:
            attributes[(index,)].append(["tt.pointer_range", 32])
    target = GPUTarget("hip", chip, 64 if chip.startswith("gfx9") else 32)
    triton.knobs.cache.dir = str(BUILD / "triton-cache")
    triton.knobs.amd.use_async_copy = copies_to_lds
    return triton.compile(
        ASTSource(kernel, signature, constants, attributes), target, options
    )
