"""Compiles fused convolutions or a model with Ingot and with IREE, side by side.

Needs no GPU, only `pip install iree-base-compiler onnx`.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench import layers
from bench.graphs import GRAPHS
from bench.iree_peer import find_compiler, format_linalg
from bench.tools import add_tools_option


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


COLUMNS = f"{'wall ms':>9}{'CPU ms':>9}{'peak MB':>9}"


class Contest:
    """The two compilers' commands, with a folder for their files."""

    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.tools: Path = options.tools
        self.target: str = options.target
        self.runs: int = options.runs
        self.folder = folder
        os.environ["INGOT_CACHE_DIR"] = str(folder / "cache")

    def run_ingot(self, source: Path, *options: str) -> Cost:
        ingot, out = self.tools / "bin/ingot-compile", self.folder / "out"
        return measure([ingot, source, "--target", self.target, "-o", out, *options])

    def run_iree(self, source: Path) -> Cost:
        target = ("--iree-hal-target-device=hip", f"--iree-rocm-target={self.target}")
        return measure([find_compiler(), source, *target, "-o", self.folder / "out"])

    def compare_convs(self) -> None:
        print(f"{'':24}{'Ingot':>27}{'IREE':>27}{'Ingot / IREE':>18}")
        print(f"{self.target:24}{COLUMNS}{COLUMNS}{'wall':>9}{'CPU':>9}")
        ours, theirs = self.folder / "a.mlir", self.folder / "b.mlir"
        for conv in CONVS:
            ours.write_text(conv.make_ingot())
            theirs.write_text(conv.make_linalg())
            # Taking turns spreads any other load over both.
            runs = [
                (self.run_ingot(ours, "--no-cache"), self.run_iree(theirs))
                for _ in range(self.runs)
            ]
            a, b = map(get_median, zip(*runs, strict=True))
            ratios = f"{a.wall_ms / b.wall_ms:9.2f}{a.cpu_ms / b.cpu_ms:9.2f}"
            print(f"{conv!s:24}{a}{b}{ratios}", flush=True)

    def compare_model(self, model: Path, with_iree: bool) -> None:
        runs = []
        for _ in range(self.runs):
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            runs.append((self.run_ingot(model), self.run_ingot(model)))
        cold, cached = map(get_median, zip(*runs, strict=True))
        print(f"{self.target:24}{COLUMNS}{'times cold':>27}")
        print_relative("Ingot from cold", cold, cold)
        print_relative("Ingot from the cache", cached, cold)
        if with_iree:
            # IREE's importer is a step of its own, in Python, and is not counted.
            imported = self.folder / "imported.mlir"
            importer = [sys.executable, "-m", "iree.compiler.tools.import_onnx"]
            measure([*importer, model, "-o", imported])
            print_relative("IREE, one run", self.run_iree(imported), cold)

    def compare_sizes(self) -> None:
        print(f"{self.target:24}{COLUMNS}{'times the first':>27}")
        for name, write in GRAPHS.items():
            costs = []
            for times, label in (1, name), (10, "  ten times that"):
                # A child's peak memory starts at that of its parent.
                with ProcessPoolExecutor(1) as writer:
                    source = writer.submit(write, self.folder, times).result()
                runs = [self.run_ingot(source, "--no-cache") for _ in range(self.runs)]
                costs.append(get_median(tuple(runs)))
                print_relative(label, costs[-1], costs[0])


def print_relative(label: str, cost: Cost, base: Cost) -> None:
    ratios = "".join(f"{a / b:9.3f}" for a, b in zip(cost, base, strict=True))
    print(f"{label:24}{cost}{ratios}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--target", default="gfx942", help="an AMD chip (default: %(default)s)")
    add("--runs", type=int, default=5, help="for each median (default: %(default)s)")
    add("--model", type=Path, metavar="FILE", help="compile this ONNX model instead")
    add("--no-iree", action="store_true", help="leave IREE out of --model")
    add("--scaling", action="store_true", help="compile graphs at two sizes instead")
    add_tools_option(parser, "bin/ingot-compile")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(options, Path(folder))
        if options.model:
            contest.compare_model(options.model, not options.no_iree)
        elif options.scaling:
            contest.compare_sizes()
        else:
            contest.compare_convs()


if __name__ == "__main__":
    main()
