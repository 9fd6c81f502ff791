"""Counts what the kernels of some RNNs do on each simulated AMD chip.

Needs no GPU.
"""

import argparse
import json
import math
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.simulator import CHIPS, Counters
from bench.tools import add_page_options, run_tool

PAGE = Path(__file__).resolve().parents[2] / "docs/rnn.md"
MARKER = "<!-- utils/bench/rnn_counters.py writes the rest of this page. -->\n"

#: The schedule of a typical sequence runs two short ones, whose difference is
#: what the steps read.
TYPICAL_STEPS, FEW_STEPS, MORE_STEPS = 100, 2, 3

SOURCE = """
!x = tensor<{steps}x{batch}x64xf16>
!y = tensor<{steps}x{batch}x{units}xf16>
!w = tensor<1x{height}x64xf16>
!r = tensor<1x{height}x{units}xf16>
!h = tensor<1x{batch}x{units}xf16>
func.func @main(%x: !x, %w: !w, %r: !r) -> !y {{
  %y:{results} = ingot.rnn {cell} %x weights [%w] recurrent [%r] {schedule}
      : (!x, !w, !r) -> (!y, {states})
  return %y#0 : !y
}}
"""


class Layer(NamedTuple):
    cell: str
    batch: int
    units: int

    @property
    def height(self) -> int:
        return {"tanh": 1, "gru": 3, "lstm": 4}[self.cell] * self.units

    @property
    def weight_bytes(self) -> int:
        return 2 * self.height * self.units

    def format_mlir(self, steps: int, schedule: str = "") -> str:
        states = ["!h"] * (2 if self.cell == "lstm" else 1)
        return SOURCE.format(
            **self._asdict(),
            steps=steps,
            schedule=schedule,
            height=self.height,
            results=1 + len(states),
            states=", ".join(states),
        )


LAYERS = [
    Layer("tanh", 32, 128),
    Layer("lstm", 16, 256),
    Layer("gru", 1, 1024),
    Layer("lstm", 16, 1024),
    Layer("lstm", 8, 1536),
]

HEADER = """\
| Layer | `R` | Chip | Launches | Workgroups | Read once | Read for each step \
| Polled for each step | Spilled registers |
|---|--:|---|--:|--:|--:|--:|--:|--:|"""


def choose_schedule(layer: Layer, chip: str, tools: Path) -> str:
    """Returns the clause for the recurrence, which is the last kernel with one."""
    tiles = run_tool(
        *(tools / "bin/ingot-compile", "-", f"--target={chip}", "--emit=tile"),
        source=layer.format_mlir(TYPICAL_STEPS),
    )
    return "schedule " + str(re.findall(r"#ingot.schedule(<.*?>)", tiles.decode())[-1])


def profile(source: str, chip: str, tools: Path) -> list[Counters]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "layer.mlir").write_text(source)
        options = [f"--device=sim:{chip}", "--profile", "--json"]
        report = run_tool(tools / "bin/ingot-run", path, *options)
    return list(json.loads(report)["profile"])


def count_bytes(launches: list[Counters], counter: str) -> int:
    """Sums over the recurrence's launches, of which there may be one a step."""
    kernel = launches[-1]["kernel"]
    return sum(one["global"][counter] for one in launches if one["kernel"] == kernel)


def measure(layer: Layer, chip: str, tools: Path) -> list[object]:
    schedule = choose_schedule(layer, chip, tools)
    few, more = (
        profile(layer.format_mlir(steps, schedule), chip, tools)
        for steps in (FEW_STEPS, MORE_STEPS)
    )
    least, most = (
        count_bytes(run, "bytes_read") - count_bytes(run, "coherent_bytes_read")
        for run in (few, more)
    )
    per_step = (most - least) / (MORE_STEPS - FEW_STEPS)
    is_stepwise = len(more) > len(few)
    return [
        f"{layer.cell} n{layer.batch} h{layer.units}",
        layer.weight_bytes // 1024,
        chip,
        f"T + {len(more) - MORE_STEPS}" if is_stepwise else len(more),
        math.prod(more[-1]["grid"]),
        round((least - FEW_STEPS * per_step) / 1024),
        round(per_step / 1024),
        round(count_bytes(more, "coherent_bytes_read") / MORE_STEPS / 1024),
        max(launch["registers"]["spilled"] for launch in more),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_page_options(parser, PAGE)
    options = parser.parse_args()
    # How often a workgroup polls for a message then repeats exactly.
    os.environ["INGOT_SIM_THREADS"] = "1"

    lines = [HEADER]
    print(HEADER)
    for layer in LAYERS:
        for chip in CHIPS:
            cells = measure(layer, chip, options.tools)
            lines.append(f"| {' | '.join(map(str, cells))} |")
            print(lines[-1], flush=True)
    if options.update_docs:
        start = PAGE.read_text().partition(MARKER)[0]
        PAGE.write_text("\n".join([start + MARKER, *lines, ""]))


if __name__ == "__main__":
    main()
