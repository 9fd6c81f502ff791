"""Counts what the kernels of some RNNs do on each simulated AMD chip.

Every run is verified. Needs no GPU.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.simulator import BUILD, CHIPS, Counters, run_tool

PAGE = Path(__file__).resolve().parents[2] / "docs/rnn.md"
MARKER = "<!-- utils/bench/rnn_counters.py writes the rest of this page. -->\n"

#: One package runs at both lengths, so the difference is what the steps read.
FEW_STEPS, MORE_STEPS = 2, 4

SOURCE = """
!x = tensor<?x{batch}x64xf16>
!y = tensor<?x{batch}x{units}xf16>
!w = tensor<1x{height}x64xf16>
!r = tensor<1x{height}x{units}xf16>
!h = tensor<1x{batch}x{units}xf16>
func.func @main(%x: !x {{ingot.dims = ["steps"]}}, %w: !w, %r: !r) -> !y
    attributes {{ingot.sizes = [#ingot.size<"steps", 1, 4096>]}} {{
  %y:{results} = ingot.rnn {cell} %x weights [%w] recurrent [%r]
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

    def format_mlir(self) -> str:
        states = ["!h"] * (2 if self.cell == "lstm" else 1)
        return SOURCE.format(
            **self._asdict(),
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
| Layer | `R` (KiB) | Chip | Launches | Workgroups | Read once (KiB) | \
Read for each step (KiB) | Spilled registers |
|---|--:|---|--:|--:|--:|--:|--:|"""


def profile(source: Path, chip: str, steps: int, tools: Path) -> list[Counters]:
    options = ["--verify", "--profile", "--json", f"--size=steps={steps}"]
    report = run_tool(tools / "bin/ingot-run", source, f"--device=sim:{chip}", *options)
    return list(json.loads(report)["profile"])


def measure(layer: Layer, chip: str, tools: Path) -> list[object]:
    """Returns the cells of a row. The recurrence is the last launch."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "layer.mlir"
        source.write_text(layer.format_mlir())
        few, more = (profile(source, chip, n, tools) for n in (FEW_STEPS, MORE_STEPS))
    least, most = (launches[-1]["global"]["bytes_read"] for launches in (few, more))
    per_step = (most - least) / (MORE_STEPS - FEW_STEPS)
    x, y, z = more[-1]["grid"]
    return [
        f"{layer.cell} n{layer.batch} h{layer.units}",
        layer.weight_bytes // 1024,
        chip,
        len(more),
        x * y * z,
        round((least - FEW_STEPS * per_step) / 1024),
        round(per_step / 1024),
        max(launch["registers"]["spilled"] for launch in more),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--update-docs", action="store_true", help=f"rewrite docs/{PAGE.name} too")
    add(
        "--tools",
        type=Path,
        default=BUILD,
        metavar="DIR",
        help="holds bin/ingot-run and lib/libingot-sim.so (default: build)",
    )
    options = parser.parse_args()
    if not (options.tools / "bin/ingot-run").is_file():
        parser.error(f"--tools: there is no {options.tools / 'bin/ingot-run'}")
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
