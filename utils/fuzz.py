"""Builds the fuzzers of test/fuzz, and runs each in turn on one core.

The seeds are made from the examples and tests. The corpus, the log and any
failing input stay in build/fuzz/NAME. Run utils/check.sh once before, for the
build and for build/venv, whose Python this needs.
"""

import argparse
import ast
import io
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
CHIPS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"]
# LLVM and protobuf are not instrumented, so they use memory that the inlined
# halves of their allocators and containers have poisoned.
SANITIZER = "allow_user_poisoning=0:detect_container_overflow=0:handle_abort=1"

Seeds = Iterator[bytes]


def read(*patterns: str) -> Iterator[str]:
    for pattern in patterns:
        for path in sorted(ROOT.glob(pattern)):
            yield path.read_text(errors="replace")


def run_tool(*command: str | Path, given: bytes = b"") -> bytes:
    words = [BUILD / "bin" / command[0], *command[1:]]
    return subprocess.run(words, input=given, capture_output=True, check=True).stdout


def make_packages() -> Seeds:
    yield (ROOT / "test/Runtime/Inputs/version-1.ingot").read_bytes()
    for name in "examples/custom-pointwise", "test/Tools/Inputs/conv":
        yield run_tool(
            "ingot-compile", ROOT / f"{name}.mlir", "--target=gfx942", "-o=-"
        )


def make_code_objects() -> Seeds:
    yield (BUILD / "test/unit/Simulator/Kernels.hsaco").read_bytes()
    for line in "activ -n 1 -c 2 -H 2 -W 2", "convfp16 -n 1 -c 16 -H 4 -W 4 -k 16":
        source = run_tool("ingot-driver", *line.split(), "-F", "1", "--emit-mlir")
        for chip in CHIPS:
            options = "-", f"--target={chip}", "--emit=hsaco", "-o=-"
            yield run_tool("ingot-compile", *options, given=source)


def make_models() -> Seeds:
    """Takes every graph that the tests spell out, and each of its nodes alone."""
    for text in read("test/python/models/*.py"):
        for item in ast.walk(ast.parse(text)):
            if not isinstance(item, ast.Constant) or "=>" not in str(item.value):
                continue
            header = '<ir_version: 10, opset_import: ["" : 21]> graph '
            try:
                model = onnx.parser.parse_model(header + str(item.value))
            except onnx.parser.ParseError:
                continue  # A test completes it.
            yield model.SerializeToString()
            for node in list(model.graph.node):
                del model.graph.node[:], model.graph.output[:]
                model.graph.node.append(node)
                model.graph.output.add().name = node.output[0]
                yield model.SerializeToString()


def make_arrays() -> Seeds:
    for kind in "<f2", ">f4", "<f8", "i1", ">u2", "<i8", "?":
        array = np.arange(-3, 9).reshape(2, 3, 2).astype(kind)
        for version, order in ((1, 0), array), ((2, 0), array.T), ((3, 0), array[:0]):
            file = io.BytesIO()
            np.lib.format.write_array(file, order, version)
            yield file.getvalue()


def make_lines() -> Seeds:
    for text in read("test/Driver/Inputs/*", "test/R*/Inputs/*.log"):
        yield text[:400].replace("/", " ").encode("utf-16")
        yield from text.replace("/", " ").encode().splitlines()
    for text in read("test/Driver/*.test", "test/R*/*.test", "docs/*.md"):
        for line in re.findall(r"ingot-driver ((?:[a-zC]|--reorder)[^|>`\n]*)", text):
            yield re.sub(r"--(emit-mlir|device \S+|target \S+)", "", line).encode()
    yield b"--sdt=s8,\\\nu8 # Two types.\n2x3 --batch=input"


def make_tags() -> Seeds:
    for text in read("test/unit/Dialect/FormatTagTest.cpp"):
        for tag, rank in re.findall(r'{"(\w+)", (\d+),', text):
            yield bytes([int(rank)]) + tag.encode()


def make_json() -> Seeds:
    for text in read("docs/tuning.md"):
        for example in re.findall(r"```json\n(.*?)```", text, re.DOTALL):
            yield from (example.encode(), example.encode("utf-16"))
    with tempfile.TemporaryDirectory() as folder:
        script = ROOT / "test/Dialect/Ingot/Inputs/write_safetensors.py"
        subprocess.run([sys.executable, script, folder], check=True)
        yield from (path.read_bytes()[:1024] for path in Path(folder).iterdir())


# The seeds of each fuzzer, and the greatest length of its inputs.
FUZZERS: dict[str, tuple[Callable[[], Seeds], int]] = {
    "code-object": (make_code_objects, 16384),
    "driver": (make_lines, 1024),
    "format-tag": (make_tags, 64),
    "json": (make_json, 1024),
    "npy": (make_arrays, 512),
    "onnx": (make_models, 4096),
    "package": (make_packages, 65536),
}


def fuzz(name: str, seconds: int) -> bool:
    make_seeds, max_length = FUZZERS[name]
    folder = BUILD / "fuzz" / name
    corpus, log = folder / "corpus", folder / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(make_seeds()):
        (corpus / f"seed-{index}").write_bytes(seed)
    command = [
        f"{BUILD}/bin/fuzz-{name}",
        f"-max_total_time={seconds}",
        f"-max_len={max_length}",
        f"-artifact_prefix={folder}/",
        "-timeout=20",
        "-close_fd_mask=3",
        str(corpus),
    ]
    environment = os.environ | {
        "ASAN_OPTIONS": SANITIZER,
        "UBSAN_OPTIONS": "print_stacktrace=1",
    }
    with tempfile.TemporaryDirectory() as empty, log.open("w") as file:
        failed = subprocess.call(command, cwd=empty, env=environment, stderr=file)
    if failed:
        print(f"{name}: FAILED, see {log}", flush=True)
        return False
    text = log.read_text(errors="replace")
    [(runs, edges)] = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", text)
    print(f"{name}: no finding in {runs} runs, which reached {edges} edges", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, help="how long each fuzzer runs")
    parser.add_argument("--only", nargs="+", choices=FUZZERS, default=list(FUZZERS))
    options = parser.parse_args()
    targets = [f"fuzz-{name}" for name in options.only]
    subprocess.run(["cmake", BUILD, "-DINGOT_BUILD_FUZZERS=ON"], check=True)
    subprocess.run(["ninja", "-C", BUILD, *targets], check=True)
    passed = [fuzz(name, options.seconds) for name in options.only]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
