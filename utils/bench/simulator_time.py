"""Times the simulator on ResNet-50's 23 distinct layers at batch 1 in f16.

Each layer, a convolution with bias and ReLU, is compiled first. Its time is that
of a whole ingot-run process: start-up, making the inputs, decoding the kernels
and running them.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from bench.layers import RESNET50_LAYERS, Conv
from bench.simulator import CHIPS
from bench.tools import BUILD, run_tool


def time_packages(packages: list[Path], chip: str, sanitize: bool) -> str:
    os.environ["INGOT_SIM_SANITIZE"] = str(int(sanitize))
    start, before = time.perf_counter(), os.times()
    for package in packages:
        run_tool(BUILD / "bin/ingot-run", package, "--device", f"sim:{chip}")
    wall, after = time.perf_counter() - start, os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    return f"{wall:.1f} s ({cpu:.1f} s of CPU)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chips", nargs="*", default=CHIPS)
    chips = parser.parse_args().chips
    with tempfile.TemporaryDirectory() as folder:
        packages = []
        for index, layer in enumerate(RESNET50_LAYERS):
            packages.append(Path(folder, f"{index}.ingot"))
            run_tool(
                *(BUILD / "bin/ingot-compile", "-", "--target", ",".join(chips)),
                *("-o", packages[-1]),
                source=Conv(1, layer).format_bias_relu(),
            )
        print(f"{len(packages)} layers on {os.cpu_count()} cores")
        for chip in chips:
            plain, checked = (time_packages(packages, chip, on) for on in (False, True))
            print(f"{chip}: {plain}; with the sanitizer {checked}")


if __name__ == "__main__":
    main()
