"""Seeded nodes with any attributes, against ONNX Runtime."""

import os
import subprocess

import onnx
import pytest
import random_nodes
from graphs import check, make_inputs

NUM_NODES = 800 if os.environ.get("INGOT_TEST_FULL") == "1" else 48


@pytest.mark.parametrize("seed", range(NUM_NODES))
def test_node_matches(seed, tmp_path):
    model, sizes = random_nodes.draw(seed)
    inputs, program = make_inputs(model, **sizes), tmp_path / "model.onnx"
    onnx.save(model, program)
    check(program, model, inputs)
    if not sizes:
        return

    # The same with run-time sizes, unless the node needs static ones.
    package = tmp_path / "model.ingot"
    bounds = [f"--size={name}={size}..{size + 1}" for name, size in sizes.items()]
    command = ["ingot-compile", program, "--target=gfx942", *bounds, "-o", package]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        check(package, model, inputs)
    else:
        assert done.returncode == 2
        assert "fix the sizes with --size" in done.stderr
