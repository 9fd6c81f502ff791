"""Tests of the parts of the comparison of counters that do not need IREE."""

import numpy as np
import pytest

from bench import counters
from bench.iree_peer import Binding, Dispatch, Plan, read_plan
from bench.layers import Conv, Layer
from bench.tools import BUILD

HAL = """
%f = hal.executable.lookup.function target(%e : !hal.executable) function(@a::@b::@k_0)
hal.command_buffer.dispatch<%cmd> target(%e)[%f] workgroups([%c56, %c2, %c1]) \
constants([%c7_i32]) bindings([
  (%c0 : index)[%c0, %c64],
  (%c1 : index)[%c16, %c32]
]) flags("None")
hal.device.queue.execute.indirect<%device> commands(%cmd) bindings([
  (%buffer : !hal.buffer)[%c0, %c64],
  (%transient_buffer : !hal.buffer)[%c0, %c48]
]) flags("None")
"""


def test_reads_the_launches_that_iree_plans():
    bindings = [Binding(0, 0, 64), Binding(1, 16, 32)]
    dispatch = Dispatch("k_0", [56, 2, 1], bindings, [7])
    assert read_plan(HAL) == Plan([64, 48], [dispatch])
    with pytest.raises(ValueError, match="fill_buffer"):
        read_plan(HAL + "hal.command_buffer.fill_buffer<%cmd>")


def test_check_accepts_ingot_and_refuses_one_wrong_element(tmp_path):
    conv = Conv(2, Layer(channels=8, side=6, filters=16, filter_side=3, stride=2))
    inputs = counters.make_inputs(conv)
    expected = counters.compute_reference(conv, *inputs)
    actual, _ = counters.run_ingot(conv, inputs, tmp_path, BUILD)
    assert counters.is_right(actual, expected)
    for wrong in [expected[1, 2, 2, 15] + 0.02, np.nan]:
        actual[1, 2, 2, 15] = wrong
        assert not counters.is_right(actual, expected)


def test_summary_counts_losses_as_well_as_wins():
    pairs = [(1000, 2000), (3000, 3000), (4000, 1000), (8000, 2000)]
    row = counters.summarize(counters.COLUMNS[0], pairs)
    assert row == ["Launches", "4.0k", "2.0k", "1.68", 1, 1, 2]
