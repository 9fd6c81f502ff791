"""Counters of kernels that are small enough to count by hand."""

import numpy as np
import pytest
from assembly import describe_buffer, run

from bench.simulator import Device

# Each of 5 iterations waits for the load of the one before.
PIPELINED_LOOP = """
    s_mov_b32 s2, 4
    ds_write_b32 v1, v0
    again:
    s_waitcnt vmcnt(0)
    global_load_dword v2, v1, s[4:5]
    ds_read_b32 v3, v1
    v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]
    v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]
    s_sub_u32 s2, s2, 1
    s_cbranch_scc0 again
"""


def test_instructions_and_main_loop():
    # The last load's wait follows the loop, so the loop does not count it.
    body = PIPELINED_LOOP + "s_waitcnt vmcnt(0)"
    report = run(Device("gfx942"), body, waves=2, grid=(19, 2))
    assert report["load_to_wait"]["iterations"] == {"min": 0, "mean": 0.8}
    waves = 2 * 38
    in_loop = {
        "matrix": 10,
        "vector": 0,
        "scalar": 5,
        "global": 5,
        "lds": 5,
        "control": 10,
    }
    outside = {
        "matrix": 0,
        "vector": 1,
        "scalar": 2,
        "global": 0,
        "lds": 1,
        "control": 3,
    }
    loop = report["main_loop"]
    for unit, count in in_loop.items():
        assert loop["instructions"][unit] == waves * count
        assert report["instructions"][unit] == waves * (count + outside[unit])
    assert report["instructions"]["total"] == waves * 42
    assert report["opcodes"]["ds_read_b32"] == loop["iterations"] == waves * 5
    assert loop["matrix_cycles"] == waves * 10 * 16
    assert loop["load_to_wait"] == {
        "instructions": {"min": 6, "mean": 6},
        "matrix_instructions": {"min": 2, "mean": 2},
        "iterations": {"min": 1, "mean": 1},
    }
    assert (report["grid"], report["workgroup"]) == ([19, 2, 1], [128, 1, 1])
    assert report["occupancy"]["compute_unit_share"] == 38 / 304


def test_a_load_that_is_waited_for_at_once(device):
    report = run(device, "global_load_dword v2, v1, s[4:5]\ns_waitcnt vmcnt(0)")
    assert report["load_to_wait"]["instructions"]["min"] == 1
    assert report["load_to_wait"]["iterations"]["mean"] == 0
    assert report["main_loop"] is None


@pytest.mark.parametrize(
    ("chip", "lds", "workgroups", "waves_per_simd"),
    [
        ("gfx942", 0, 8, 8),
        ("gfx942", 20000, 3, 3),
        ("gfx950", 40000, 4, 4),
        ("gfx1100", 0, 16, 16),
        ("gfx1201", 65536, 2, 2),
    ],
)
def test_occupancy(chip, lds, workgroups, waves_per_simd):
    report = run(Device(chip), "", waves=4, lds=lds)
    assert report["occupancy"]["workgroups_per_compute_unit"] == workgroups
    assert report["occupancy"]["waves_per_simd"] == waves_per_simd
    assert (report["lds_bytes"], report["registers"]["vector"]) == (lds, 64)


def test_global_traffic():
    # Both workgroups read the same 40 words, a line apart; the other lanes are
    # out of range.
    device = Device("gfx942")
    body = f"""
        {describe_buffer(device, "s[4:5]", 40 * 128)}
        v_lshlrev_b32 v2, 7, v0
        buffer_load_dword v3, v2, s[8:11], s12 offen
        global_store_dword v1, v0, s[6:7]
    """
    report = run(device, body, grid=2)
    assert report["global"] == {
        "bytes_read": 2 * 160,
        "least_bytes_read": 160,
        "bytes_read_by_dies": 2 * 160,
        "coherent_bytes_read": 0,
        "bytes_written": 2 * 256,
        "least_bytes_written": 256,
        "transactions": 2 * (40 + 2),
        "least_transactions": 2 * (2 + 2),
    }


def count_lds_cycles(device, instruction, addresses):
    body = f"""
        global_load_dword v2, v1, s[4:5]
        s_waitcnt vmcnt(0)
        {instruction}
    """
    addresses = np.array(addresses, np.uint32)
    return run(device, body, addresses, lds=32768, sanitize=False)["lds"]


@pytest.mark.parametrize(
    ("chip", "instruction", "stride", "cycles", "conflicts"),
    [
        ("gfx942", "ds_read_b32 v4, v2", 0, 2, 0),
        ("gfx942", "ds_read_b32 v4, v2", 4, 2, 0),
        ("gfx942", "ds_read_u16 v4, v2", 2, 2, 0),
        ("gfx942", "ds_read_b32 v4, v2", 8, 4, 2),
        ("gfx942", "ds_read_b32 v4, v2", 128, 64, 62),
        ("gfx942", "ds_read_b64 v[4:5], v2", 8, 4, 0),
        ("gfx942", "ds_read2_b64 v[4:7], v2 offset1:1", 16, 16, 8),
        ("gfx942", "ds_read_b128 v[4:7], v2", 16, 8, 0),
        ("gfx942", "ds_write_b128 v2, v[4:7]", 32, 16, 8),
        ("gfx950", "ds_read_b32 v4, v2", 4, 1, 0),
        ("gfx950", "ds_read_b128 v[4:7], v2", 16, 4, 0),
        ("gfx1100", "ds_read_b32 v4, v2", 128, 32, 31),
        ("gfx1201", "ds_read_b128 v[4:7], v2", 16, 4, 0),
    ],
)
def test_bank_conflicts(chip, instruction, stride, cycles, conflicts):
    counters = count_lds_cycles(Device(chip), instruction, stride * np.arange(64))
    assert counters == {"cycles": cycles, "bank_conflict_cycles": conflicts}


@pytest.mark.parametrize(
    ("chip", "phase"),
    [
        ("gfx942", [1, 2, 3, 20, 21, 22, 23]),
        ("gfx950", [1, 2, 3, 12, 13, 14, 15, *range(20, 28)]),
        ("gfx1100", [1, 2, 3, 20, 21, 22, 23]),
        ("gfx1201", [1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_lanes_that_share_a_16_byte_read_with_lane_0(chip, phase):
    def conflicts_with(lane):
        addresses = np.full(64, 16)
        addresses[[0, lane]] = 0, 256
        counters = count_lds_cycles(device, "ds_read_b128 v[4:7], v2", addresses)
        return counters["bank_conflict_cycles"]

    device = Device(chip)
    assert [lane for lane in range(1, 64) if conflicts_with(lane)] == phase


def test_estimate_follows_the_matrix_work_of_the_fullest_compute_unit():
    def estimate(grid):
        body = PIPELINED_LOOP.replace("s2, 4", "s2, 99").replace(
            "16x16x16_f16", "16x16x4_f32"
        )
        body = body.replace("v[4:5], v[6:7]", "v4, v6")
        return run(Device("gfx942"), body, grid=grid)["estimated_microseconds"]

    # 200 instructions of 32 cycles, shared by four SIMDs at 2.1 GHz.
    assert estimate(1) == pytest.approx(2 + 200 * 32 / 4 / 2100)
    assert estimate(304) == pytest.approx(estimate(1))
    assert estimate(305) == pytest.approx(2 + 2 * 200 * 32 / 4 / 2100)
