"""What makes a kernel fast on AMD chips, checked on ResNet-50's layers."""

import json
import math
import os
import re

import pytest

from bench.counters import is_compute_bound, measure_loop
from bench.layers import RESNET50_LAYERS, Conv, Layer
from bench.simulator import CHIPS
from bench.tools import BUILD, run_tool

# Few channels, a padded window, a strided 1x1, and few pixels with a long sum.
QUICK_LAYERS = [
    Layer(3, 224, 64, 7, 2),
    Layer(64, 56, 64, 3, 1),
    Layer(512, 28, 1024, 1, 2),
    Layer(512, 7, 512, 3, 1),
]
LAYERS = RESNET50_LAYERS if os.environ.get("INGOT_TEST_FULL") == "1" else QUICK_LAYERS

# The smallest tile at batch 64, and so the loop with the most overhead.
LOOP_LAYERS = LAYERS if LAYERS is RESNET50_LAYERS else [Layer(512, 7, 512, 3, 1)]
each_chip = pytest.mark.parametrize("chip", CHIPS)


def each_layer(layers=LAYERS):
    return pytest.mark.parametrize("layer", layers, ids=lambda x: Conv(1, x).name)


def profile(conv, chip, folder):
    source = folder / "layer.mlir"
    source.write_text(conv.format_bias_relu())
    options = ["--device", f"sim:{chip}", "--profile", "--json"]
    return json.loads(run_tool(BUILD / "bin/ingot-run", source, *options))["profile"]


def find_flaws(launch):
    registers, loop = launch["registers"], launch["main_loop"]
    if registers["spilled"] or registers["scratch_bytes"]:
        yield f"spills: {registers}"
    if not loop:
        return
    if loop["lds"]["bank_conflict_cycles"]:
        yield f"bank conflicts in the main loop: {loop['lds']}"
    if loop["load_to_wait"] and loop["load_to_wait"]["iterations"]["min"] < 1:
        yield f"a load is waited for in its own iteration: {loop['load_to_wait']}"


@each_chip
@each_layer()
def test_counters_at_batch_1(layer, chip, tmp_path):
    launches = profile(Conv(1, layer), chip, tmp_path)
    assert any(launch["instructions"]["matrix"] for launch in launches)
    flaws = [f"{x['kernel']}: {flaw}" for x in launches for flaw in find_flaws(x)]
    assert not flaws, "\n".join(flaws)


@each_chip
@each_layer()
def test_plan_at_batch_64(layer, chip):
    plan = run_tool(
        *(BUILD / "bin/ingot-compile", "-", "--target", chip, "--emit=plan"),
        source=Conv(64, layer).format_bias_relu(),
    ).decode()
    counts = re.findall(r"(?:spill|scratch)\w*: (\d+)", plan)
    assert set(counts) == {"0"}, plan
    if chip == "gfx942":
        [workgroups] = map(int, re.findall(r"grid \[(\d+), 1, 1\]", plan))
        assert workgroups >= 0.8 * 304 * math.ceil(workgroups / 304)


@each_layer([layer for layer in LOOP_LAYERS if is_compute_bound(Conv(64, layer))])
def test_loop_overhead_at_batch_64(layer, tmp_path):
    [launch] = profile(Conv(64, layer), "gfx942", tmp_path)
    assert measure_loop(launch) <= 2


def test_dies_share_out_the_larger_operand(tmp_path):
    # In the hardware's order of workgroups, four dies would read each pixel.
    [launch] = profile(Conv(4, Layer(256, 28, 256, 1, 1)), "gfx942", tmp_path)
    traffic = launch["global"]
    assert traffic["bytes_read_by_dies"] < 2 * traffic["least_bytes_read"]
