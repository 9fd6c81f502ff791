"""Builds and checks the examples, in a folder away from the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
from PIL import Image

ROOT = Path(__file__).resolve().parents[3]
INPUTS = Path(__file__).with_name("Inputs")
CHIP = "gfx942"
DEVICE = f"sim:{CHIP}"
BATCH = 3
COLOURS = """<ir_version: 8, opset_import: ["" : 17]>
colours (float[batch, 3, 16, 16] image) => (float[batch, 3] scores) {
  means = GlobalAveragePool(image)
  scores = Flatten(means)
}"""


def run(*command, **options):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    environment |= {"INGOT_CACHE_DIR": ""} | options.pop("env", {})
    return subprocess.check_output(command, text=True, env=environment, **options)


def build_project(source, prefix, folder):
    """Returns the build tree of a copy of the CMake project `source`."""
    copy = shutil.copytree(source, folder / source.name)
    compilers = {"CC": "clang-22", "CXX": "clang++-22"}
    found = f"-DCMAKE_PREFIX_PATH={prefix}"
    run("cmake", "-S", copy, "-B", copy / "build", "-GNinja", found, env=compilers)
    run("cmake", "--build", copy / "build")
    return copy / "build"


def check_self_contained(library, folder):
    """Checks that what `library` loads is within `folder`, or on every system."""
    system = ("libc.", "libm.", "libgcc_s.", "libstdc++.", "libz.", "libzstd.")
    for line in run("ldd", library).splitlines():
        needed, found, place = line.strip().partition(" => ")
        assert (
            not found or needed.startswith(system) or place.startswith(str(folder))
        ), line


def check_engine(engine, tools, folder, *, compiles):
    """Runs an engine on small integers, whose sums are exact."""
    model = ROOT / "examples/runtime-batch.mlir"
    if not compiles:
        source, model = model, folder / "model.ingot"
        run(tools / "ingot-compile", source, f"--target={CHIP}", "-o", model)
    random = np.random.default_rng(0)
    x = random.integers(0, 2, (BATCH, 14, 14, 32)).astype(np.float16)
    w = random.integers(0, 3, (64, 3, 3, 32)).astype(np.float16)
    b = random.integers(0, 9, 64).astype(np.float32)
    files = [folder / f"{name}.bin" for name in "xwby"]
    for array, file in zip((x, w, b), files, strict=False):
        array.tofile(file)
    run(engine, model, DEVICE, str(BATCH), *files)

    padded = np.pad(x.astype(np.float32), ((0, 0), (1, 1), (1, 1), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))
    expected = np.einsum("nhwcrs,krsc->nhwk", windows, w.astype(np.float32)) + b
    np.testing.assert_array_equal(np.fromfile(files[-1], np.float16), expected.ravel())

    refused = subprocess.run([engine, model, DEVICE, "0", *files], capture_output=True)
    assert refused.returncode == 2
    assert b"outside the compiled bounds 1 to 256" in refused.stderr


def check_classifier(python, folder, **options):
    """Runs the classifier with a model that names an image's main colour."""
    script = shutil.copy(ROOT / "examples/classify.py", folder)
    colours = ["red", "green", "blue"]
    (folder / "labels.txt").write_text("\n".join(colours))
    for colour in colours:
        Image.new("RGB", (50, 40), colour).save(folder / f"{colour}.png")
    arguments = [f"{colour}.png" for colour in colours]
    arguments += ["--labels=labels.txt", f"--device={DEVICE}"]
    model = folder / "colours.onnx"
    onnx.save(onnx.parser.parse_model(COLOURS), model)
    lines = run(python, script, model, *arguments, cwd=folder, **options).splitlines()
    assert [line.split()[-1] for line in lines[1::4]] == colours
