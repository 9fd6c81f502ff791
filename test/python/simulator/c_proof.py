"""Kernels that clang builds from C, against the same C on the host."""

import ctypes
import functools
import hashlib
import itertools
import re
from pathlib import Path

import ml_dtypes
import numpy as np

from bench.tools import BUILD, run_tool

KERNELS = Path(__file__).parent / "kernels"
OCML = next(Path("/usr/lib").glob("*/amdgcn/bitcode/ocml.bc"))
CLANG = ["clang-22", "-fwrapv", "-ffp-contract=off", "-fuse-ld=lld-22"]

# The error that each file's results may have, in units in the last place.
SOURCES = {"integer": 0, "floating": 0, "library": 4, "memory": 0, "dots": 0}


@functools.cache
def identify_clang():
    return run_tool(CLANG[0], "--version") + OCML.read_bytes()


def build(source, *options):
    """Returns clang's output. It is kept between runs, as Triton's is."""
    path = KERNELS / f"{source}.c"
    command = [*CLANG, *options, path]
    inputs = path.read_bytes() + (KERNELS / "kernel.h").read_bytes()
    key = hashlib.sha256(identify_clang() + repr(command).encode() + inputs)
    output = BUILD / "clang-cache" / key.hexdigest()
    if not output.exists():
        output.parent.mkdir(exist_ok=True)
        run_tool(*command, "-o", output)
    return output


def build_for_chip(source, chip):
    isa_version = int(chip[3:-2]) * 1000 + int(chip[-2]) * 100 + int(chip[-1], 16)
    return build(
        *(source, "-O2", "--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib"),
        *("-Xclang", "-mlink-builtin-bitcode", "-Xclang", OCML, "-w"),
        f"-DISA_VERSION={isa_version}",
    ).read_bytes()


@functools.cache
def build_for_host(source):
    """Returns the library and the names of its cases."""
    library = build(source, "-O0", "-shared", "-fPIC", "--rtlib=compiler-rt", "-lm")
    symbols = run_tool("llvm-nm-22", "-D", library).decode()
    names = re.findall(r"T ((?:vector|scalar)_\w+)", symbols)
    return ctypes.CDLL(str(library)), names


def parse_type(name):
    """Returns the NumPy type and the length of a type such as `f16x2`."""
    kind, bits, length = re.fullmatch(r"([a-z]+)(\d+)x?(\d*)", name).groups()
    dtype = ml_dtypes.bfloat16 if kind == "bf" else f"{kind}{int(bits) // 8}"
    return np.dtype(dtype), int(length or 1)


def edge_values(dtype):
    if dtype.kind in "iu":
        top = 8 * dtype.itemsize - 1
        powers = [1 << n for n in (7, 15, 24, 31, 32, top) if n <= top]
        values = [0, 1, -1, 3, 1000, *powers, *(p - 1 for p in powers)]
        return np.array([v % (2 << top) for v in values], np.uint64).astype(dtype)
    info = ml_dtypes.finfo(dtype)
    values = [0, 0.5, 1, 2.5, np.inf, info.max, info.tiny, info.smallest_subnormal]
    values = np.array(values, np.float64)
    return np.array([np.nan, *values, *-values]).astype(dtype)


@functools.cache
def make_inputs(type_name, count):
    """Triples of edge values, of random bits, and of ordinary values."""
    dtype, length = parse_type(type_name)
    random = np.random.default_rng(count)
    size = count * length
    edges = np.array(list(itertools.product(edge_values(dtype), repeat=3)), dtype)
    bits = np.frombuffer(random.bytes(3 * size * dtype.itemsize), dtype)
    ordinary = random.normal(size=3 * size) * 4.0 ** random.integers(-1, 6, 3 * size)
    if dtype.kind in "iu":
        ordinary = ordinary.astype(np.int64)
    with np.errstate(invalid="ignore"):
        # C does not define what happens to a signalling NaN.
        bits = np.where(bits != bits, edge_values(dtype)[0], bits)
    parts = [random.permutation(edges)[:size], bits, ordinary.astype(dtype)]
    triples = np.concatenate([part.reshape(-1, 3) for part in parts])
    return [np.resize(column, 3 * size) for column in triples.T]


def find_mismatches(actual, expected, ulps):
    bits = f"u{actual.itemsize}"
    matches = actual.view(bits) == expected.view(bits)
    with np.errstate(invalid="ignore", over="ignore"):
        matches |= (actual != actual) & (expected != expected)
        if ulps:
            matches |= abs(actual - expected) <= ulps * abs(np.spacing(expected))
    return np.flatnonzero(~matches)


def check_source(device, source):
    host, names = build_for_host(source)
    code = build_for_chip(source, device.chip)
    failures = []
    for name in names:
        form, input_type, output_type, _ = name.split("_", 3)
        threads = device.wave_size if form == "scalar" else 256
        count = 3 * (64 if form == "scalar" else 2000)
        inputs = make_inputs(input_type, count // 3)
        dtype, length = parse_type(output_type)
        expected, actual = np.zeros((2, count * length), dtype)
        host[name](*(array.ctypes for array in inputs), expected.ctypes, count)
        groups = count if form == "scalar" else -(-count // threads)
        device.launch(code, name, groups, threads, [*inputs, actual, count])
        for i in find_mismatches(actual, expected, SOURCES[source])[:1]:
            operands = [array[i] for array in inputs]
            failures.append(f"{name}{operands} = {actual[i]}, not {expected[i]}")
    assert names
    assert not failures, "\n".join(failures)


def check_waves(device):
    code = build_for_chip("waves", device.chip)
    words = np.random.default_rng(0).integers(0, 1 << 32, 1024, np.uint32)
    words[256] = 0

    def check(name, expected, grid=1, threads=256):
        expected = np.ravel(expected)
        actual = np.zeros_like(words)
        device.launch(code, name, grid, threads, [words.copy(), actual])
        actual = actual.view(expected.dtype)
        np.testing.assert_array_equal(actual[: len(expected)], expected, name)
        assert not actual[len(expected) :].any(), name

    x = words[:256].reshape(-1, device.wave_size)
    lanes, odd, zeros = np.arange(device.wave_size, dtype=x.dtype), x & 1, 0 * x
    check("lane", zeros + lanes)
    check("first_odd", odd * np.take_along_axis(x, odd.argmax(1, keepdims=True), 1))
    check("spill", zeros + x[:, :1])
    check("count_odd", zeros + odd.sum(1, x.dtype, keepdims=True))
    check("permute", np.take_along_axis(x, x & 31, 1))
    check("swizzle", x[:, lanes ^ 5])
    rows, columns = x.reshape(-1, 16), np.arange(16)
    check("shift_left", np.where(columns < 13, np.roll(rows, -3, 1), 7))
    check("shift_right", np.where(columns >= 3, np.roll(rows, 3, 1), 7))
    check("rotate_right", np.roll(rows, 3, 1))
    check("mirror", rows[:, ::-1])
    check("mirror_halves", x.reshape(-1, 8)[:, ::-1])
    check("sum", zeros + x.sum(dtype=x.dtype))
    updated = np.maximum(((x ^ 0xFF | 0x100) & 0xFFFFFDFF) - 9, 1 << 30)
    check("update", np.minimum(updated.view(np.int32), 3 << 29))
    check("compare_and_swap", np.where(odd, 5, x))
    check("histogram", np.bincount(x.ravel() % 256, minlength=256).astype(x.dtype))
    for size in (1, 2, 4, 8, 12, 16):
        elements = words.view(np.uint8)[: 200 * size].reshape(200, size)
        check(f"reverse{8 * size}", np.pad(elements, [(0, 56), (0, 0)])[::-1][:250])
    check("swap_halves", (x << 16 | x >> 16).ravel()[::-1] + 2)
    signed = x.view(np.int32).ravel()[::-1]
    total = (signed << 24 >> 24) * 999 + (signed >> 16) * 77
    check("even_bytes", (total & 0xFF00FF) * 3 & 0xFF00FF)
    for dtype in (np.uint32, np.uint64):
        neighbours = words.view(dtype)[np.arange(256) ^ 1]
        for distance in ("near", "far"):
            name = f"{distance}_pairs{8 * neighbours.itemsize}"
            check(name, neighbours - (neighbours >> 3))
    check("ids", words[: 12 * 70], grid=(3, 2, 2), threads=(7, 5, 2))


def run_ring(device, name, groups=6, steps=5, **options):
    """Runs a kernel of exchange.c, checks its result and returns its counters."""
    threads = 128
    dtype, _ = parse_type(name.rsplit("_", 1)[1])
    slots = np.full(steps * groups * threads, np.iinfo(dtype).max, dtype)
    flags = np.zeros(slots.size, np.uint32)
    results = np.zeros((groups, threads), dtype)
    arguments = [slots, flags, results, groups, steps]
    code = build_for_chip("exchange", device.chip)
    counters = device.launch(code, name, groups, threads, arguments, **options)
    assert ((np.arange(groups) + steps) % groups == results.T).all()
    return counters


def check_exchange(device):
    names = ["poll_u16", "poll_u32", "poll_u64"]
    names += ["flag_u32", "counter_u32", "pair_u32", "grid_barrier_u32"]
    for name, cooperative in itertools.product(names, [False, True]):
        run_ring(device, name, cooperative=cooperative)
