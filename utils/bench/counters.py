"""Counts what Ingot's and IREE's kernels for ResNet-50 do on a simulated gfx942.

Each layer is an f16 NHWC convolution with bias and ReLU. Both compilers' results
are checked against NumPy. Also counts what fusion across layers saves MobileNetV2.
Needs no GPU, only iree-base-compiler, torchvision and onnx.
"""

import argparse
import hashlib
import importlib.metadata
import json
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.fusion import MEASURES, count_bytes, profile_network
from bench.iree_peer import find_compiler, format_linalg, read_plan
from bench.layers import RESNET50_LAYERS, Conv
from bench.simulator import Counters, Device
from bench.tools import add_page_options, run_tool

CHIP = "gfx942"
#: The product's name tells IREE the number of compute units and picks its
#: tuning. The rest is what Fusilli, IREE's library of convolutions, passes.
IREE_FLAGS = [
    "--iree-hal-target-device=hip",
    "--iree-rocm-target=mi300x",
    "--iree-opt-level=O3",
    "--iree-flow-enable-pad-handling",
    "--iree-dispatch-creation-enable-fuse-padding-into-linalg-consumer-ops",
    "--iree-dispatch-creation-enable-aggressive-reshape-movement",
    "--iree-dispatch-creation-enable-split-reduction",
]
BIAS = """
    %bias = arith.extf %p0 : f16 to f32
    %value = arith.addf %sum, %bias : f32"""
#: AMD's best time for each layer at this batch on an MI300X, in microseconds, from
#: MIOpen's find database of October 2024: f16 NCHW, without bias or ReLU.
MIOPEN_BATCH = 64
MIOPEN_TIMES = [
    *(232.05, 64.39, 95.26, 72.28, 85.39, 88.84, 117.43, 73.28, 157.18, 65.55),
    *(77.94, 83.07, 112.14, 58.85, 127.77, 59.70, 100.07, 79.70, 84.42, 59.78),
    *(98.91, 68.56, 79.00),
]
#: Operations for each byte at which an MI300X's peak f16 rate and bandwidth meet.
RIDGE = 1307 / 5.3
PAGE = Path(__file__).resolve().parents[2] / "docs/amd-counters.md"
MARKER = "<!-- utils/bench/counters.py writes the rest of this page. -->\n"

Array = NDArray[Any]
Launches = list[Counters]


def make_inputs(conv: Conv) -> list[Array]:
    normal = np.random.default_rng(0).standard_normal
    w = normal(conv.w) * math.prod(conv.w[1:]) ** -0.5
    return [a.astype(np.float16) for a in (normal(conv.x), w, normal(conv.w[:1]))]


def compute_reference(conv: Conv, x: Array, w: Array, bias: Array) -> Array:
    (stride, _), (pad, _), _ = conv.window
    padded = np.pad(x.astype(np.float64), [(0, 0), (pad, pad), (pad, pad), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, conv.w[1:3], (1, 2))
    axes = ([3, 4, 2], [1, 2, 3])
    sums = [np.tensordot(image[::stride, ::stride], w, axes) for image in windows]
    return np.asarray(np.maximum(np.array(sums) + bias, 0))


def is_right(actual: Array, expected: Array) -> bool:
    """The bound is that of the timed benchmarks."""
    eps = float(np.finfo(np.float16).eps)
    return np.allclose(actual, expected, eps, eps * np.sqrt(np.mean(expected**2)))


def run_ingot(
    conv: Conv, inputs: Sequence[Array], folder: Path, tools: Path
) -> tuple[Array, Launches]:
    source, output = folder / "ingot.mlir", folder / "y.npy"
    source.write_text(conv.format_bias_relu())
    options: list[str | Path] = ["--output", output, "--profile", "--json"]
    for index, array in enumerate(inputs):
        np.save(path := folder / f"{index}.npy", array)
        options += ["--input", path]
    report = run_tool(tools / "bin/ingot-run", source, f"--device=sim:{CHIP}", *options)
    return np.load(output), json.loads(report)["profile"]


def read_workgroups(code_object: Path) -> dict[str, list[int]]:
    """Returns the workgroup size that each kernel's metadata requires."""
    notes = run_tool("llvm-readelf-22", "--notes", code_object).decode()
    pattern = r"\.reqd_workgroup_size:([-\s\d]+)(?s:.*?)\.symbol: +(\w+)\.kd"
    return {
        kernel: [int(size) for size in re.findall(r"\d+", sizes)]
        for sizes, kernel in re.findall(pattern, notes)
    }


def run_iree(
    conv: Conv, inputs: Sequence[Array], folder: Path, tools: Path
) -> tuple[Array, Launches]:
    hal = run_tool(
        find_compiler(),
        *("-", *IREE_FLAGS, "--compile-to=hal"),
        f"--iree-hal-dump-executable-binaries-to={folder}",
        source=format_linalg(conv, ["f16"], BIAS),
    )
    plan = read_plan(hal.decode())
    kernels = {
        kernel: (path.read_bytes(), workgroup)
        for path in folder.glob("*.hsaco")
        for kernel, workgroup in read_workgroups(path).items()
    }
    # What no kernel writes stays NaN.
    buffers = [array.ravel().view(np.uint8) for array in inputs]
    buffers += [np.full(n, 0xFF, np.uint8) for n in plan.buffer_bytes[len(inputs) :]]
    device = Device(CHIP, tools / "lib/libingot-sim.so")
    launches = []
    for kernel, grid, bindings, constants in plan.dispatches:
        code, workgroup = kernels[kernel]
        views = [buffers[i][offset:][:length] for i, offset, length in bindings]
        launches.append(
            device.launch(
                code, kernel, grid, workgroup, [*views, *constants], sanitize=False
            )
        )
    result = buffers[len(inputs)].view(np.float16)[: math.prod(conv.y)]
    return result.reshape(conv.y), launches


def count(
    run: Callable[[Conv, Sequence[Array], Path, Path], tuple[Array, Launches]],
    conv: Conv,
    tools: Path,
) -> Launches:
    inputs = make_inputs(conv)
    with tempfile.TemporaryDirectory() as folder:
        actual, launches = run(conv, inputs, Path(folder), tools)
    if not is_right(actual, compute_reference(conv, *inputs)):
        sys.exit(f"error: {run.__name__} gave a wrong result for {conv.name}")
    return launches


def count_iree(conv: Conv, tools: Path) -> Launches:
    """IREE's kernels do not change with Ingot's, so their counts are kept."""
    version = importlib.metadata.version("iree-base-compiler")
    key = repr([version, IREE_FLAGS, format_linalg(conv, ["f16"], BIAS)])
    path = tools / "iree-counts" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(count(run_iree, conv, tools)))
    launches: Launches = json.loads(path.read_text())
    return launches


class Result(NamedTuple):
    conv: Conv
    ingot: Launches
    iree: Launches


class Column(NamedTuple):
    title: str
    read: Callable[[Counters], float]
    #: Makes one figure of those of a layer's launches.
    combine: Callable[[list[float]], float] = sum

    def measure(self, launches: Launches) -> float:
        return self.combine([self.read(launch) for launch in launches])


#: Less is better in each.
COLUMNS = [
    Column("Launches", lambda c: 1),
    Column("Matrix instructions", lambda c: c["instructions"]["matrix"]),
    Column("Matrix cycles", lambda c: c["matrix_cycles"]),
    Column(
        "Other instructions",
        lambda c: c["instructions"]["total"] - c["instructions"]["matrix"],
    ),
    Column("LDS conflict cycles", lambda c: c["lds"]["bank_conflict_cycles"]),
    Column(
        "Global bytes",
        lambda c: c["global"]["bytes_read"] + c["global"]["bytes_written"],
    ),
    Column("Global transactions", lambda c: c["global"]["transactions"]),
    Column("Vector registers", lambda c: c["registers"]["vector"], max),
    Column("Spills", lambda c: c["registers"]["spilled"]),
    Column(
        "Idle units, %",
        lambda c: round(100 * (1 - c["occupancy"]["compute_unit_share"])),
        lambda shares: shares[0],
    ),
]


def format_count(count: float) -> str:
    for unit, suffix in [(1e9, "G"), (1e6, "M"), (1e3, "k")]:
        if count >= unit:
            return f"{count / unit:.{int(count < 10 * unit)}f}{suffix}"
    return f"{count:.0f}"


def format_table(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |\n" for row in [titles, *rows]]
    return lines[0] + "|---" * len(titles) + "|\n" + "".join(lines[1:])


def summarize(column: Column, pairs: Sequence[tuple[float, float]]) -> list[object]:
    ratios = [a / b for a, b in pairs if a and b]
    return [
        column.title,
        *(format_count(statistics.mean(each)) for each in zip(*pairs, strict=True)),
        f"{statistics.geometric_mean(ratios):.2f}" if len(ratios) == len(pairs) else "",
        sum(a < b for a, b in pairs),
        sum(a == b for a, b in pairs),
        sum(a > b for a, b in pairs),
    ]


def is_compute_bound(conv: Conv) -> bool:
    return conv.flops > RIDGE * conv.count_bytes(conv.x_elements_read)


def measure_loop(launch: Counters) -> float:
    """Returns the main loop's other instructions for each 16 cycles of MFMA."""
    loop = launch["main_loop"]
    others = loop["instructions"]["total"] - loop["instructions"]["matrix"]
    return float(16 * others / loop["matrix_cycles"])


def format_name(conv: Conv) -> str:
    return f"`{conv.name.removesuffix(' g1')}`"


def format_comparison(results: Sequence[Result]) -> str:
    pairs = [
        [(column.measure(each.ingot), column.measure(each.iree)) for each in results]
        for column in COLUMNS
    ]
    summary = format_table(
        [
            *("Counter", "Ingot, mean", "IREE, mean", "Ingot / IREE, geometric mean"),
            *("Layers where Ingot is better", "Equal", "Ingot is worse"),
        ],
        list(map(summarize, COLUMNS, pairs)),
    )
    layers = format_table(
        ["Layer", *(column.title for column in COLUMNS)],
        [
            [format_name(each.conv), *(" / ".join(map(format_count, p)) for p in row)]
            for each, *row in zip(results, *pairs, strict=True)
        ],
    )
    version = importlib.metadata.version("iree-base-compiler")
    return f"""
## Batch {results[0].conv.batch}

Simulator counts on {CHIP} against IREE {version}. Less is better in every row.

{summary}
Each cell is Ingot / IREE.

{layers}"""


def format_estimates(results: Sequence[Result]) -> str:
    rows = []
    for (conv, [launch], _), miopen in zip(results, MIOPEN_TIMES, strict=True):
        traffic = launch["global"]
        rows.append(
            [
                format_name(conv),
                "compute" if is_compute_bound(conv) else "memory",
                f"{measure_loop(launch):.2f}" if launch["main_loop"] else "no loop",
                f"{100 * launch['occupancy']['compute_unit_share']:.0f}",
                f"{traffic['bytes_read_by_dies'] / traffic['least_bytes_read']:.2f}",
                f"{launch['estimated_microseconds']:.0f}",
                f"{miopen:.0f}",
            ]
        )
    titles = [
        *("Layer", "Bound by", "Loop overhead", "Busy units, %", "Dies for each byte"),
        *("Ingot, estimated µs", "MIOpen, measured µs"),
    ]
    return f"""
## Estimates at batch {MIOPEN_BATCH}

The last two columns are [not comparable](#estimated-times).

{format_table(titles, rows)}"""


def format_fusion(batches: Sequence[int], tools: Path) -> str:
    rows = []
    for batch in batches:
        with tempfile.TemporaryDirectory() as folder:
            both = profile_network("mobilenet_v2", batch, CHIP, Path(folder), tools)
        rows.append([batch, " / ".join(str(len(launches)) for launches in both)])
        for measure in MEASURES:
            apart, chained = (count_bytes(launches, measure) for launches in both)
            pair = f"{format_count(apart)} / {format_count(chained)}"
            rows[-1].append(f"{pair} = **{apart / chained:.2f}**")
    return f"""
## MobileNetV2

Simulator counts on {CHIP}. Each cell is a kernel for each layer / \
[the default chains](#fusion-across-layers).

{format_table(["Batch", "Launches", *MEASURES], rows)}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "--batch",
        type=int,
        nargs="+",
        default=[1, MIOPEN_BATCH],
        help="the batch sizes (default: %(default)s)",
    )
    add_page_options(parser, PAGE)
    options = parser.parse_args()
    if min(options.batch) < 1:
        parser.error("--batch must be at least 1")

    report = format_fusion(options.batch, options.tools)
    for batch in options.batch:
        results = []
        for layer in RESNET50_LAYERS:
            conv = Conv(batch, layer)
            print(conv.name, file=sys.stderr)
            ingot = count(run_ingot, conv, options.tools)
            results.append(Result(conv, ingot, count_iree(conv, options.tools)))
        report += format_comparison(results)
        if batch == MIOPEN_BATCH:
            report += format_estimates(results)
    print(report, end="")
    if options.update_docs:
        PAGE.write_text(PAGE.read_text().partition(MARKER)[0] + MARKER + report)


if __name__ == "__main__":
    main()
