"""Compiles fused convolutions from cold with Ingot and with IREE, side by side.

Needs no GPU, only `pip install iree-base-compiler`.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench import layers
from bench.iree_peer import find_compiler, format_linalg


class Conv(NamedTuple):
    """An f16 NHWC convolution with stride 1, then batchnorm and ReLU."""

    n: int
    c: int
    hw: int
    k: int
    f: int

    def __str__(self) -> str:
        return " ".join(f"{name}{size}" for name, size in self._asdict().items())

    def make_ingot(self) -> str:
        n, c, hw, k, f = self
        pad = f // 2
        return f"""
!x = tensor<{n}x{hw}x{hw}x{c}xf16>
!w = tensor<{k}x{f}x{f}x{c}xf16>
!y = tensor<{n}x{hw}x{hw}x{k}xf16>
!p = tensor<{k}xf32>
func.func @layer(%x: !x, %w: !w, %scale: !p, %bias: !p, %mean: !p, %var: !p) -> !y {{
  %0 = ingot.conv %x, %w layout NHWC padding [{pad}, {pad}] : (!x, !w) -> !y
  %1 = ingot.batchnorm spatial %0, %scale, %bias, %mean, %var
      layout NHWC epsilon 1.0e-5 : !y, !p
  %2 = ingot.activation relu %1 : !y
  return %2 : !y
}}"""

    def make_linalg(self) -> str:
        conv = layers.Conv(self.n, layers.Layer(self.c, self.hw, self.k, self.f, 1))
        epilogue = """
    %epsilon = arith.constant 1.0e-5 : f32
    %0 = arith.addf %p3, %epsilon : f32
    %1 = math.rsqrt %0 : f32
    %2 = arith.mulf %p0, %1 : f32
    %3 = arith.subf %sum, %p2 : f32
    %value = math.fma %3, %2, %p1 : f32"""
        return format_linalg(conv, ["f32"] * 4, epilogue)


CONVS = [
    Conv(n=1, c=64, hw=56, k=64, f=3),
    Conv(n=64, c=64, hw=56, k=64, f=3),
    Conv(n=64, c=256, hw=14, k=256, f=3),
    Conv(n=64, c=256, hw=14, k=1024, f=1),
]


class Cost(NamedTuple):
    wall_ms: float
    cpu_ms: float
    peak_mb: float

    def __str__(self) -> str:
        return "".join(f"{value:9.0f}" for value in self)


def measure(command: list[str | Path]) -> Cost:
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    wall = time.perf_counter() - start
    if status != 0:
        sys.exit(f"error: {command[0]} failed")
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(wall * 1e3, cpu * 1e3, usage.ru_maxrss * 1024 / 1e6)


def get_median(costs: tuple[Cost, ...]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--target", default="gfx942", help="an AMD chip (default: %(default)s)")
    add("--runs", type=int, default=5, help="for each median (default: %(default)s)")
    add(
        "--tools",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "build",
        metavar="DIR",
        help="holds bin/ingot-compile (default: build)",
    )
    options = parser.parse_args()
    ingot = options.tools / "bin/ingot-compile"
    if not ingot.is_file():
        parser.error(f"--tools: there is no {ingot}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    iree = find_compiler()

    columns = f"{'wall ms':>9}{'CPU ms':>9}{'peak MB':>9}"
    print(f"{'':24}{'Ingot':>27}{'IREE':>27}{'Ingot / IREE':>18}")
    print(f"{options.target:24}{columns}{columns}{'wall':>9}{'CPU':>9}")
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs, out = (Path(folder, name) for name in ("a.mlir", "b.mlir", "out"))
        commands: list[list[str | Path]] = [
            [ingot, ours, "--target", options.target, "--no-cache", "-o", out],
            [
                *(iree, theirs, "--iree-hal-target-device=hip", "-o", out),
                f"--iree-rocm-target={options.target}",
            ],
        ]
        for conv in CONVS:
            ours.write_text(conv.make_ingot())
            theirs.write_text(conv.make_linalg())
            # Taking turns spreads any other load over both.
            runs = [list(map(measure, commands)) for _ in range(options.runs)]
            a, b = map(get_median, zip(*runs, strict=True))
            ratios = f"{a.wall_ms / b.wall_ms:9.2f}{a.cpu_ms / b.cpu_ms:9.2f}"
            print(f"{conv!s:24}{a}{b}{ratios}", flush=True)


if __name__ == "__main__":
    main()
