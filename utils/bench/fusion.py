"""Counts the global traffic that chains of layers save a network in f16."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench.simulator import Counters
from bench.tools import run_tool

#: The ways to count traffic, each with the counters that it adds up.
MEASURES = {
    "Distinct bytes": ("least_bytes_read", "least_bytes_written"),
    "Distinct for each die": ("bytes_read_by_dies", "least_bytes_written"),
    "Requested bytes": ("bytes_read", "bytes_written"),
}


def count_bytes(launches: Sequence[Counters], measure: str) -> int:
    return sum(each["global"][key] for each in launches for key in MEASURES[measure])


def profile_network(
    name: str, batch: int, chip: str, folder: Path, tools: Path
) -> list[list[Counters]]:
    """Returns the launches with a kernel for each layer, then the default ones."""
    # The other counters do without PyTorch.
    import networks

    model = folder / "model.onnx"
    networks.export(networks.build(name), name, model, batch)
    fused = run_tool(
        tools / "bin/ingot-compile", model, "--precision=f16", "--emit=fused"
    )
    profiles, results = [], []
    for chains in "never", "auto":
        tiled, output = folder / "tiled.mlir", folder / "y.npy"
        tiling = f"--convert-ingot-to-tile=chip={chip} chains={chains}"
        run_tool(tools / "bin/ingot-opt", tiling, "-o", tiled, source=fused.decode())
        report = run_tool(
            *(tools / "bin/ingot-run", tiled, f"--device=sim:{chip}"),
            *("--output", output, "--profile", "--json"),
        )
        profiles.append(json.loads(report)["profile"])
        results.append(np.load(output).astype(np.float64))
    # Both round the same tensors to f16, but add in other orders.
    apart, chained = results
    if not np.abs(chained - apart).max() <= 0.01 * np.abs(apart).max():
        raise ArithmeticError(f"chains change the result of {name} on {chip}")
    return profiles
