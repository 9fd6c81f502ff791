"""Workgroups that wait for each other, and mistakes in how they do it."""

import pytest
from c_proof import run_ring

from bench.simulator import Device, HipError


@pytest.mark.parametrize(
    ("name", "cause", "harmless_on"),
    [
        ("wrong_acquire_u32", "no release and acquire order the two", []),
        ("wrong_early_u32", "no acquire at agent scope invalidated", []),
        ("wrong_order_u32", "no release and acquire order the two", []),
        ("wrong_scalar_u32", "the scalar cache is not coherent", []),
        # Where the mistake leaves the machine code right, there is no fault.
        ("wrong_load_scope_u32", "this load is not at agent scope", ["gfx1100"]),
        (
            "wrong_store_scope_u32",
            "the store is not at agent scope",
            ["gfx90a", "gfx1100"],
        ),
        (
            "wrong_release_u32",
            "no release and acquire order the two",
            ["gfx1100", "gfx1201"],
        ),
    ],
)
def test_wrong_exchange(device, name, cause, harmless_on):
    run_ring(device, name, sanitize=False)
    if device.chip in harmless_on:
        run_ring(device, name)
        return
    with pytest.raises(HipError, match=f"stale read: another workgroup.*{cause}"):
        run_ring(device, name)


def test_waiting_takes_few_instructions(device):
    alone = run_ring(device, "poll_u32", 1, 20)["instructions"]["total"]
    ring = run_ring(device, "poll_u32", 128, 20, cooperative=True)
    assert ring["instructions"]["total"] < 128 * alone * 20


def test_grid_that_does_not_fit():
    # The chip has 32 compute units, and each holds two such workgroups.
    device, options = Device("gfx1201"), {"steps": 1, "lds": 65536}
    run_ring(device, "grid_barrier_u32", 64, cooperative=True, **options)
    with pytest.raises(HipError, match="it has 65 workgroups, and the chip holds 64"):
        run_ring(device, "grid_barrier_u32", 65, cooperative=True, **options)
    with pytest.raises(HipError, match=r"deadlock.*no room for 1 of the 65 workgroups"):
        run_ring(device, "grid_barrier_u32", 65, **options)
