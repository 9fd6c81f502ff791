"""The range checks of raw buffer descriptors."""

import numpy as np
import pytest
from assembly import describe_buffer, run

from bench.simulator import Device

SIZE = 42

# A lane's offset, the instruction's, the scalar one, and how many of the four
# dwords that start there are in range.
CASES = [
    (0, 0, 0, 4),
    (24, 0, 0, 4),
    (26, 0, 0, 4),
    (28, 0, 0, 3),
    (36, 0, 0, 1),
    (40, 0, 0, 0),
    (16, 16, 0, 2),
    (16, 0, 16, 2),
    (0, 0, 64, 0),
    (1 << 31, 0, 0, 0),
    (-4, 0, 0, 0),
    (-4, 8, 0, 4),
    (-4, 0, 8, 0),
]


def access(device, opcode, lane, immediate, scalar):
    return f"""
        {describe_buffer(device, "s[4:5]", SIZE)}
        v_mov_b32 v2, {lane}
        s_mov_b32 s2, {scalar}
        {opcode} v[4:7], v2, s[8:11], s2 offen offset:{immediate}
        s_waitcnt vmcnt(0)
    """


@pytest.mark.parametrize(("lane", "immediate", "scalar", "dwords"), CASES)
def test_range_check(device, lane, immediate, scalar, dwords):
    start = lane + immediate + scalar if dwords else 0
    inside = slice(start, start + 4 * dwords)
    data = np.arange(1, 129, dtype=np.uint8)
    loaded = np.full(16, 255, np.uint8)
    body = f"""
        {access(device, "buffer_load_dwordx4", lane, immediate, scalar)}
        v_mov_b32 v3, 0
        global_store_dwordx4 v3, v[4:7], s[6:7]
    """
    run(device, body, data, loaded)
    assert list(loaded) == [*data[inside], *[0] * (16 - 4 * dwords)]

    stored = np.zeros(128, np.uint8)
    body = "".join(f"v_mov_b32 v{i}, -1\n" for i in range(4, 8))
    run(
        device,
        body + access(device, "buffer_store_dwordx4", lane, immediate, scalar),
        stored,
    )
    assert list(np.flatnonzero(stored)) == list(range(128))[inside]


def load_halves(device, size, flags=None):
    """Returns the 16-bit words that the lanes load from 1, 2, 3 and so on."""
    loaded = np.zeros(device.wave_size, np.uint32)
    body = f"""
        {describe_buffer(device, "s[4:5]", size, flags)}
        v_lshlrev_b32 v2, 1, v0
        buffer_load_ushort v3, v2, s[8:11], s12 offen
        s_waitcnt vmcnt(0)
        global_store_dword v1, v3, s[6:7]
    """
    run(device, body, np.arange(1, 65, dtype=np.uint16), loaded)
    return list(np.trim_zeros(loaded, "b"))


def test_a_short_access_must_end_in_range(device):
    assert load_halves(device, 7) == [1, 2, 3]


@pytest.mark.parametrize("chip", ["gfx1100", "gfx1201"])
def test_rdna_can_turn_the_check_off(chip):
    assert load_halves(Device(chip), 2, flags=0x21027000) == list(range(1, 33))
    assert load_halves(Device(chip), 0, flags=0x21027000) == []


def test_copy_to_lds_writes_zeros_out_of_range():
    device = Device("gfx950")
    data = np.arange(1, 257, dtype=np.uint32)
    copied = np.full(256, 999, np.uint32)
    body = f"""
        {describe_buffer(device, "s[4:5]", 1000)}
        v_lshlrev_b32 v2, 4, v0
        v_xor_b32 v3, 16, v2
        s_mov_b32 m0, 64
        buffer_load_dwordx4 v3, s[8:11], s12 offen offset:32 lds
        s_waitcnt vmcnt(0)
        ds_read_b128 v[4:7], v2 offset:96
        s_waitcnt lgkmcnt(0)
        global_store_dwordx4 v2, v[4:7], s[6:7]
    """
    run(device, body, data, copied)
    words = (np.arange(256) ^ 4) + 8
    np.testing.assert_array_equal(copied, np.where(words < 250, words + 1, 0))
