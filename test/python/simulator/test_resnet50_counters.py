"""What makes a kernel fast on AMD chips, checked on ResNet-50's layers."""

import json
import os
import re

import pytest

from bench.layers import RESNET50_LAYERS, Conv, Layer
from bench.simulator import BUILD, CHIPS, run_tool

# Few channels, a padded window, a strided 1x1, and few pixels with a long sum.
QUICK_LAYERS = [
    Layer(3, 224, 64, 7, 2),
    Layer(64, 56, 64, 3, 1),
    Layer(512, 28, 1024, 1, 2),
    Layer(512, 7, 512, 3, 1),
]
LAYERS = RESNET50_LAYERS if os.environ.get("INGOT_TEST_FULL") == "1" else QUICK_LAYERS

pytestmark = [
    pytest.mark.parametrize("chip", CHIPS),
    pytest.mark.parametrize("layer", LAYERS, ids=lambda layer: Conv(1, layer).name),
]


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


def test_counters_at_batch_1(layer, chip, tmp_path):
    source = tmp_path / "layer.mlir"
    source.write_text(Conv(1, layer).format_bias_relu())
    options = ["--device", f"sim:{chip}", "--profile", "--json"]
    report = run_tool(BUILD / "bin/ingot-run", source, *options)
    launches = json.loads(report)["profile"]
    assert any(launch["instructions"]["matrix"] for launch in launches)
    flaws = [f"{x['kernel']}: {flaw}" for x in launches for flaw in find_flaws(x)]
    assert not flaws, "\n".join(flaws)


def test_no_spills_at_batch_64(layer, chip):
    plan = run_tool(
        *(BUILD / "bin/ingot-compile", "-", "--target", chip, "--emit=plan"),
        source=Conv(64, layer).format_bias_relu(),
    ).decode()
    counts = re.findall(r"(?:spill|scratch)\w*: (\d+)", plan)
    assert set(counts) == {"0"}, plan
