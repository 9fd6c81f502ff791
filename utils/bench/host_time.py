"""Measures what a call costs the host, from C and from Python.

PYTHONPATH=build/python python utils/bench/host_time.py [--device cuda:0]
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import ingot

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = Path(ingot.__file__).parent / "lib"
BURSTS = 301
#: Few enough for a driver's queue to hold.
LAUNCHES_PER_BURST = 400
#: Layers, whether the batch is left to run time, whether the weights are arguments.
CASES = {
    "1 layer": (1, False, False),
    "1 layer, run-time batch": (1, True, True),
    "56 layers": (56, False, False),
    "56 layers, run-time batch": (56, True, False),
    "56 layers, run-time batch, 112 weight arguments": (56, True, True),
}


def write_network(layers: int, dynamic: bool, weight_arguments: bool) -> str:
    """Returns residual blocks of two convolutions, each with bias and ReLU."""
    x = f"tensor<{'?' if dynamic else 1}x8x8x32xf16>"
    weights: dict[str, str] = {}
    body = []
    for i in range(layers):
        weights |= {f"w{i}": "tensor<32x3x3x32xf16>", f"b{i}": "tensor<32xf16>"}
        body += [
            f"%c{i} = ingot.conv %x{i}, %w{i} layout NHWC padding [1, 1]"
            f" : ({x}, {weights['w0']}) -> {x}",
            f"%s{i} = ingot.bias %c{i}, %b{i} layout NHWC : {x}, {weights['b0']}",
            f"%r{i} = ingot.add %s{i}, %x{i // 2 * 2} : ({x}, {x}) -> {x}",
            f"%x{i + 1} = ingot.activation relu %r{i} : {x}",
        ]
    arguments = [f"%x0: {x}"]
    for name, kind in weights.items():
        if weight_arguments:
            arguments += [f'%{name}: {kind} {{ingot.name = "{name}", ingot.immutable}}']
        else:
            body.insert(0, f"%{name} = ingot.constant dense<0.01> : {kind}")
    lines = "\n".join(body)
    return (
        f"func.func @main({', '.join(arguments)}) -> {x} {{\n"
        f"{lines}\nreturn %x{layers} : {x}\n}}"
    )


def build(source: str, output: Path, *flags: str) -> Path:
    command = ["cc", "-O2", Path(__file__).parent / "host" / source, "-o", output]
    paths = [f"-I{ROOT}/include", f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}"]
    subprocess.run([*map(str, command), *paths, *flags], check=True)
    return output


def time_c(timer: Path, package: Path, device: str, calls: int) -> float:
    output = subprocess.check_output([timer, package, device, str(BURSTS), str(calls)])
    return statistics.median(map(float, output.split()))


def time_python(
    call: Callable[[], object], wait: Callable[[], object], calls: int
) -> float:
    times = []
    for _ in range(BURSTS):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        times.append((time.perf_counter() - start) / calls * 1e6)
        wait()
    return statistics.median(times)


def load(source: str, device: str, path: Path) -> tuple[ingot.Model, Any]:
    """Returns the model, which is also saved at `path`, and an input on the host."""
    opened = ingot.Device(device)
    package = ingot.compile(source, opened.chip)
    package.save(path)
    weights = {
        tensor.name: np.zeros([extent or 1 for extent in tensor.shape], tensor.dtype)
        for tensor in package.functions["main"].arguments
        if tensor.immutable
    }
    model = ingot.load(package, opened, weights=weights)
    return model, np.zeros((1, 8, 8, 32), np.float16)


def measure(source: str, gpu: str | None, folder: Path) -> list[float]:
    timer, path = folder / "time-calls", folder / "model.ingot"
    os.environ["INGOT_HIP_LIBRARY"] = str(folder / "idle.so")
    model, host = load(source, "hip:0", path)
    x, y = ingot.Array(host, model.device), ingot.Array(host, model.device)
    count = ctypes.CDLL(os.environ["INGOT_HIP_LIBRARY"]).countLaunches
    before = count()
    model(x, out=y)
    launches = count() - before
    calls = LAUNCHES_PER_BURST // launches
    row = [
        launches,
        time_c(timer, path, "hip:0", calls),
        time_python(lambda: model(x, out=y), model.device.synchronize, calls),
    ]
    del os.environ["INGOT_HIP_LIBRARY"]
    if gpu is None:
        return row

    import torch

    model, host = load(source, gpu, path)
    x, y = (torch.from_numpy(host).cuda() for _ in range(2))
    with torch.cuda.stream(torch.cuda.Stream()):
        return [
            *row,
            time_c(timer, path, gpu, calls),
            time_python(lambda: model(x, out=y), torch.cuda.synchronize, calls),
            time_python(lambda: model(x), torch.cuda.synchronize, calls),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Times calls on the host, in µs.")
    parser.add_argument("--device", help="also time PyTorch's tensors on this GPU")
    gpu = parser.parse_args().device

    columns = ["Launches", "C, idle driver", "Python, idle driver"]
    if gpu:
        columns += ["C, GPU", "PyTorch with `out`, GPU", "PyTorch, GPU"]
    print("| Case |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build("TimeCalls.c", folder / "time-calls", "-lingot-runtime")
        flags = ["-shared", "-fPIC", "-Wl,--no-as-needed", "-lingot-sim"]
        build("IdleDriver.c", folder / "idle.so", *flags)
        for case, shape in CASES.items():
            launches, *times = measure(write_network(*shape), gpu, folder)
            cells = [case, str(launches), *(f"{us:.2f}" for us in times)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
