"""Tests of ingot-compile that need a model's files or a terminal."""

import os
import pty
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

ROOT = Path(__file__).resolve().parents[3]
COMPILE = [ROOT / "build/bin/ingot-compile", "--target", "sm_90a"]


def write_model(path, is_external):
    x, y = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, ["n", 512]) for n in "xy"
    )
    weights = numpy_helper.from_array(np.arange(512, dtype=np.float32), "w")
    node = helper.make_node("Add", ["x", "w"], ["y"])
    model = helper.make_model(helper.make_graph([node], "add", [x], [y], [weights]))
    onnx.save(model, path, save_as_external_data=is_external, location="weights")


@pytest.mark.parametrize("is_external", [False, True])
def test_shortcut_sees_options_and_edits_in_place(tmp_path, monkeypatch, is_external):
    monkeypatch.setenv("INGOT_CACHE_DIR", str(tmp_path / "cache"))
    model = tmp_path / "model.onnx"
    write_model(model, is_external)
    # A file that has only just changed gets no shortcut.
    time.sleep(0.05)

    def run(*options):
        return subprocess.check_output([*COMPILE, model, "-o", "-", *options])

    first = run("--size=n=2")
    assert len(list(tmp_path.glob("cache/llvmcache-*"))) == 3
    assert run("--size=n=2") == first
    assert run("--size=n=3") != first
    assert run("--size=n=2", "--precision=f16") != first

    weights = tmp_path / "weights" if is_external else model
    before = weights.stat()
    with weights.open("r+b") as file:
        file.seek(file.read().index(np.float32(511).tobytes()))
        file.write(np.float32(-1).tobytes())
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(0.05)
    assert run("--size=n=2") == run("--size=n=2", "--no-cache") != first


def test_progress_shows_on_a_terminal_and_is_wiped(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    command = [*COMPILE, "-", "--no-cache", "-o", tmp_path / "out"]
    # It waits for its input for as long as the test likes.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal) as process:
        assert b"[1 s] Reading the program\r" in os.read(screen, 1000)
        process.communicate((ROOT / "examples/resnet50-layer.mlir").read_bytes())
    assert process.returncode == 0
    assert os.read(screen, 10000).endswith(b"\033[K")
    os.close(screen)
    os.close(terminal)
