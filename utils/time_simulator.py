"""Times the simulator on ResNet-50's 23 distinct layers at batch 1 in f16.

Each layer is compiled first. Its time is that of a whole ingot-run process:
start-up, making the inputs, decoding the kernels and running them.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

TOOLS = Path(__file__).parents[1] / "build/bin"


def run_tool(name: str, *arguments: str | Path, source: str = "") -> str:
    return subprocess.run(
        [TOOLS / name, *arguments],
        input=source,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def time_packages(packages: list[Path], chip: str, sanitize: bool) -> str:
    os.environ["INGOT_SIM_SANITIZE"] = str(int(sanitize))
    start, before = time.perf_counter(), os.times()
    for package in packages:
        run_tool("ingot-run", package, "--device", f"sim:{chip}")
    wall, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    return f"{wall:.1f} s ({cpu:.1f} s of CPU)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "chips", nargs="*", default=["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]
    )
    chips = parser.parse_args().chips
    layers = run_tool("ingot-driver", "--check", "--only", "resnet50", "--emit-mlir")
    with tempfile.TemporaryDirectory() as folder:
        packages = []
        for index, layer in enumerate(layers.split("// -----")):
            packages.append(Path(folder, f"{index}.ingot"))
            options = ["--target", ",".join(chips), "-o", str(packages[-1])]
            run_tool("ingot-compile", "-", *options, source=layer)
        print(f"{len(packages)} layers on {os.cpu_count()} cores")
        for chip in chips:
            plain, checked = (time_packages(packages, chip, on) for on in (False, True))
            print(f"{chip}: {plain}; with the sanitizer {checked}")


if __name__ == "__main__":
    main()
