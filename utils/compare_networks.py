#!/usr/bin/env python3
"""Runs exported networks with Ingot's tools, and compares with ONNX Runtime.

utils/compare_networks.py resnet50 unet --device sim:gfx942
utils/compare_networks.py resnet50 --batches 1 7 64 --device cuda:0 --target sm_90a
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray

import networks

Array = NDArray[np.float32]

#: The error allowed in each precision, as a share of the largest output.
TOLERANCES = {"f32": 1e-4, "f16": 2e-2, "bf16": 1.6e-1}


@dataclass(frozen=True)
class Match:
    #: The largest error, as a share of the largest output.
    error: float
    #: Whether the greatest output of each sample is at the same place.
    keeps_top1: bool


def compare(actual: Array, expected: Array) -> Match:
    assert actual.shape == expected.shape, (actual.shape, expected.shape)
    top1 = [x.reshape(len(x), -1).argmax(1) for x in (actual, expected)]
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    return Match(float(error), np.array_equal(*top1))


def run_reference(model: Path, x: Array) -> Array:
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    output: Array = session.run(None, {"input": x})[0]
    return output


def run_ingot(program: Path, x: Array, *options: str) -> Array:
    """Runs a model or a package with `ingot-run`, which must be on the PATH."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/x.npy", x)
        files = ["--input", f"{folder}/x.npy", "--output", f"{folder}/y.npy"]
        command = ["ingot-run", str(program), *files, *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        output: Array = np.load(f"{folder}/y.npy").astype(np.float32)
        return output


def compile_package(model: Path, target: str, *options: str) -> Path:
    package = model.with_suffix(".ingot")
    command = ["ingot-compile", str(model), "--target", target, "-o", str(package)]
    subprocess.run([*command, *options], check=True)
    return package


def make_samples(name: str, batch: int) -> Array:
    """Returns noise, or for trained weights blobs, which they tell apart better."""
    x = networks.make_input(name, batch)
    if networks.NETWORKS[name].is_pretrained:
        x = torch.nn.functional.interpolate(x[..., :9, :9], x.shape[2:], mode="bicubic")
    samples: Array = x.numpy()
    return samples


def check(name: str, args: argparse.Namespace, folder: Path) -> bool:
    """Prints a line for each precision and batch, and returns whether all match."""
    batches: Sequence[int] = args.batches
    model, is_dynamic = folder / f"{name}.onnx", len(batches) > 1
    dynamic = ["batch"] if is_dynamic else []
    networks.export(networks.build(name), name, model, batches[0], dynamic, args.dynamo)
    passed = True
    for precision in args.precisions:
        program, options = model, ["--precision", precision]
        if is_dynamic:
            bounds = f"batch={min(batches)}..{max(batches)}"
            target = args.target or args.device.removeprefix("sim:")
            program = compile_package(model, target, "--size", bounds, *options)
            options = []
        for batch in batches:
            x = make_samples(name, batch)
            actual = run_ingot(program, x, "--device", args.device, *options)
            match = compare(actual, run_reference(model, x))
            # Random weights leave the greatest outputs too close to call.
            needs_top1 = networks.NETWORKS[name].is_pretrained
            is_right = match.error <= TOLERANCES[precision] and (
                match.keeps_top1 or not needs_top1
            )
            passed &= is_right
            print(
                f"{name:22} {precision:4} batch {batch:<3} error {match.error:.1e}",
                f"top-1 {'same' if match.keeps_top1 else 'differs':7}",
                "ok" if is_right else "WRONG",
                flush=True,
            )
    return passed


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Compares with ONNX Runtime.")
    parser.add_argument("names", nargs="+", choices=networks.NETWORKS)
    parser.add_argument("--device", default="sim:gfx942")
    parser.add_argument("--target", help="the chip of a real GPU, for --batches")
    parser.add_argument("--precisions", nargs="+", default=["f32"], choices=TOLERANCES)
    parser.add_argument(
        "--batches",
        nargs="+",
        type=int,
        default=[1],
        help="several run from one package with a run-time batch",
    )
    parser.add_argument("--dynamo", action="store_true", help="use torch.export")
    args = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        results = [check(name, args, Path(folder)) for name in args.names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
