"""What fusion across layers saves MobileNetV2 on AMD chips."""

import os

import pytest

from bench.fusion import count_bytes, profile_network
from bench.simulator import CHIPS
from bench.tools import BUILD

pytestmark = pytest.mark.skipif(
    os.environ.get("INGOT_TEST_FULL") != "1", reason="full tier"
)


@pytest.mark.parametrize("batch", [1, 8])
def test_chains_halve_the_traffic_on_gfx942(batch, tmp_path):
    apart, chained = profile_network("mobilenet_v2", batch, "gfx942", tmp_path, BUILD)
    assert 2 * count_bytes(chained, "Distinct bytes") <= count_bytes(
        apart, "Distinct bytes"
    )
    assert count_bytes(chained, "Requested bytes") < count_bytes(
        apart, "Requested bytes"
    )


@pytest.mark.parametrize("chip", CHIPS)
def test_chains_form_and_do_not_spill(chip, tmp_path):
    apart, chained = profile_network("mobilenet_v2", 1, chip, tmp_path, BUILD)
    assert len(chained) < len(apart)
    assert not any(launch["registers"]["spilled"] for launch in chained)
