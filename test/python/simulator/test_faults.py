"""Each check catches a planted fault, and passes the kernel without it."""

import numpy as np
import pytest
from assembly import assemble, describe_buffer, run

from bench.simulator import Device, HipError


def check(device, body, message, **options):
    """In `body`, lines marked `+` are the fault and lines marked `-` its cure."""

    def keep(mark, drop):
        lines = (line.strip() for line in body.splitlines())
        return "".join(f"{x.lstrip(mark)}\n" for x in lines if not x.startswith(drop))

    run(device, keep("-", "+"), **options)
    with pytest.raises(HipError, match=message):
        run(device, keep("+", "-"), **options)


def test_unknown_instruction(device):
    message = (
        f"kernel 'probe' on {device.chip}: unknown instruction\n"
        r"  at 0x\w+: v_cubeid_f32 v2, v0, v0, v0\n"
        r"  in wave 0 of workgroup \(0, 0, 0\)"
    )
    check(device, "+v_cubeid_f32 v2, v0, v0, v0", message, sanitize=False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (".long 0xffffffff", r"unknown instruction\n.*\.long 0xffffffff"),
        ("v_mad_u32_u24 v2, v0, v0, v0 clamp", "unknown instruction"),
        ("s_mov_b64 s[2:3], src_shared_base", "unknown instruction"),
        ("v_mov_b32 v64, 0", "beyond those that the kernel's descriptor allocates"),
        ("s_branch 1000", "no instruction at the target"),
        ("s_trap 2", "the kernel trapped"),
    ],
)
def test_bad_code(device, line, message):
    check(device, f"+{line}", message, sanitize=False)


@pytest.mark.parametrize(
    ("chip", "words"),
    [
        ("gfx942", "0xe0500000, 0xff000000"),  # A literal as a buffer's offset,
        ("gfx942", "0xd0668848, 0x00c088ff"),  # as a source of VOP3,
        ("gfx90a", "0xd06842ff, 0x253e0375"),  # as the result of a comparison,
        ("gfx1201", "0xbe8050ff, 0x4084759a"),  # and as a barrier.
        ("gfx950", "0x412052f9, 0x0722cddf"),  # A reserved selector of SDWA.
        ("gfx950", "0x48122b28, 0x000000ff"),  # A constant that looks like a marker.
        ("gfx1100", "0x6e140820, 0x000000ff"),
    ],
)
def test_encodings_that_crash_llvm(chip, words):
    message = rf"unknown instruction\n.*\.long {words[:10]}"
    check(Device(chip), f"+.long {words}", message, sanitize=False)


def test_code_that_ends_before_its_literal(device):
    # The macro takes away the instruction that would follow.
    body = "+.long 0xbe8000ff\n+.macro s_endpgm\n+.endm"
    check(device, body, r"unknown instruction\n.*\.long 0xbe8000ff", sanitize=False)


@pytest.mark.parametrize(
    ("access", "place"),
    [
        ("global_load_dword v2, v1, s[4:5] offset:1", r"offset \d+ of a \d+-byte"),
        ("global_load_dword v2, v1, s[4:5] offset:-4", "offset -4 of a"),
        ("global_store_dwordx2 v1, v[0:1], s[4:5]", "8-byte access"),
        ("s_load_dword s2, s[4:5], 256", "offset 256 of a"),
        ("s_load_dwordx2 s[2:3], s[4:5], $last", "8-byte access"),
    ],
)
def test_access_outside_every_allocation(device, access, place):
    check(
        device,
        f"+{access}".replace("$last", str(4 * device.wave_size - 4)),
        f"{place}.* is outside every allocation",
        first=np.zeros(device.wave_size, np.uint32),
        sanitize=False,
    )


def test_descriptor_larger_than_its_allocation(device):
    body = (
        describe_buffer(device, "s[4:5]", 16)
        + """
        +s_mov_b32 s10, 20
        buffer_load_dword v2, v1, s[8:11], s12 offen
    """
    )
    check(device, body, "offset 16 of a 16-byte", first=np.zeros(4, np.uint32))


def test_descriptor_without_a_format(device):
    body = (
        describe_buffer(device, "s[4:5]", 16)
        + """
        +s_mov_b32 s11, 0x30000000
        buffer_load_dword v2, v1, s[8:11], s12 offen
    """
    )
    check(device, body, "not that of a raw buffer with a data format")


def test_write_to_the_arguments(device):
    check(device, "+global_store_byte v0, v0, s[0:1]", "writes to read-only memory")


def test_lds_out_of_bounds(device):
    body = "ds_write_b32 v1, v0\n+ds_write_b32 v1, v0 offset:4"
    check(device, body, "LDS address .* is out of bounds", lds=4 * device.wave_size)


def test_scratch_out_of_bounds():
    body = "+scratch_load_dword v2, v1, off"
    check(Device("gfx942"), body, "scratch offset 0 is out of bounds")


def test_uninitialised_global_memory(device):
    body = """
        global_store_short v1, v0, s[4:5]
        -global_store_short v1, v0, s[4:5] offset:2
        global_load_dword v2, v1, s[4:5]
    """
    unwritten = np.ma.zeros(64, np.uint32)
    check(device, body, "reads uninitialised memory", first=unwritten)


def test_uninitialised_lds(device):
    body = """
        ds_write_b16 v1, v0
        -ds_write_b16 v1, v0 offset:2
        ds_read_b32 v2, v1
    """
    check(device, body, "read of uninitialised LDS address 2")


def start_exchange(device):
    """Fills LDS, and puts the address of the other wave's word in v3."""
    return f"""
        v_xor_b32 v3, {4 * device.wave_size}, v1
        ds_write_b32 v1, v0
        s_waitcnt lgkmcnt(0)
        s_barrier
    """


@pytest.mark.parametrize("missing", ["s_barrier", "s_waitcnt lgkmcnt(0)"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("ds_write_b32 v1, v1", "ds_read_b32 v2, v3"),
        ("ds_read_b32 v2, v3", "ds_write_b32 v1, v1"),
        ("ds_write_b32 v1, v1", "ds_write_b32 v3, v1"),
    ],
)
def test_lds_race(device, before, after, missing):
    separator = "s_waitcnt lgkmcnt(0)\ns_barrier".replace(missing, f"-{missing}")
    body = f"{start_exchange(device)}\n{before}\n{separator}\n{after}"
    check(device, body, r"LDS race: wave \d (reads|writes) LDS address", waves=2)


def test_waves_may_store_the_same_value(device):
    body = """
        v_mov_b32 v2, 0
        v_mov_b32 v3, 7
        +v_mov_b32 v3, v0
        ds_write_b32 v2, v3
    """
    check(device, body, "LDS race", waves=2)


def test_reading_what_several_waves_stored_is_a_race(device):
    body = """
        v_mov_b32 v2, 0
        ds_write_b32 v2, v2
        s_waitcnt lgkmcnt(0)
        -s_barrier
        ds_read_b32 v3, v2
    """
    check(device, body, "LDS race", waves=2)


def test_access_inside_a_split_barrier():
    device = Device("gfx1201")
    body = (
        start_exchange(device)
        + """
        +s_barrier_signal -1
        ds_write_b32 v1, v1
        s_waitcnt lgkmcnt(0)
        -s_barrier_signal -1
        s_barrier_wait -1
        ds_read_b32 v2, v3
    """
    )
    check(device, body, "LDS race", waves=2)


@pytest.mark.parametrize(
    ("load", "counter"),
    [("global_load_dword {}, v1, s[4:5]", "vmcnt"), ("ds_read_b32 {}, v1", "lgkmcnt")],
)
@pytest.mark.parametrize("use", ["v_mov_b32 v4, v3", "v_mov_b32 v3, 0"])
def test_register_used_before_its_wait(device, load, counter, use):
    body = f"""
        ds_write_b32 v1, v0
        {load.format("v2")}
        {load.format("v3")}
        s_waitcnt {counter}(1)
        v_mov_b32 v4, v2
        -s_waitcnt {counter}(0)
        {use}
    """
    check(device, body, "vector register 3 is used before the load into it was waited")


def test_scalar_loads_finish_in_any_order(device):
    body = """
        s_load_dword s2, s[4:5], 0
        s_load_dword s3, s[4:5], 4
        +s_waitcnt lgkmcnt(1)
        -s_waitcnt lgkmcnt(0)
        v_mov_b32 v2, s2
    """
    check(device, body, "scalar register 2 is used before")


@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", "gfx950"])
@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("-s_waitcnt vmcnt(0)\ns_barrier", "before the asynchronous copy to it"),
        ("s_waitcnt vmcnt(0)\n-s_barrier", "LDS race|asynchronous copy|uninitialised"),
        ("s_barrier\ns_waitcnt vmcnt(0)\n-s_barrier", "LDS race|asynchronous copy"),
    ],
)
def test_copy_to_lds_used_too_early(chip, steps, message):
    device = Device(chip)
    body = f"""
        {describe_buffer(device, "s[4:5]", 512)}
        v_readfirstlane_b32 s2, v1
        s_mov_b32 m0, s2
        v_xor_b32 v3, 256, v1
        buffer_load_dword v1, s[8:11], s12 offen lds
        {steps}
        ds_read_b32 v2, v3
    """
    check(device, body, message, waves=2)


def test_barrier_that_a_wave_skips(device):
    body = """
        v_readfirstlane_b32 s2, v0
        s_cmp_eq_u32 s2, 0
        +s_cbranch_scc1 done
        s_barrier
        done:
    """
    check(device, body, "divergent barrier: another wave", waves=2)


def test_barrier_that_a_lane_skips(device):
    body = "+s_mov_b32 exec_lo, -2\ns_barrier"
    check(device, body, "divergent barrier: some lanes", waves=2)


def test_barrier_that_is_never_signalled():
    body = "-s_barrier_signal -1\ns_barrier_wait -1"
    check(Device("gfx1201"), body, "deadlock: the wave waits at a barrier")


def meet(count):
    """Returns a barrier across the grid that opens at `count` workgroups.

    It leaves out the scope bits, which differ between chips, so it runs without the
    sanitizer.
    """
    return f"""
        s_mov_b64 exec, 1
        v_mov_b32 v2, 1
        global_atomic_add v0, v2, s[4:5]
        poll:
        global_load_dword v3, v0, s[4:5]
        s_waitcnt vmcnt(0)
        v_cmp_gt_u32 $vcc, {count}, v3
        s_cbranch_vccnz poll
    """


def test_deadlock_on_a_flag_that_nobody_sets(device):
    run(device, meet(9), grid=9, sanitize=False)
    with pytest.raises(HipError, match=r"deadlock.*and every workgroup has started"):
        run(device, meet(10), grid=9, sanitize=False)


def test_waves_that_count_their_polls_still_meet():
    arrivals = np.zeros(1, np.uint32)
    body = meet(12).replace("poll:", "poll:\ns_add_u32 s2, s2, 1")
    run(Device("gfx1201"), body, arrivals, grid=12, sanitize=False)
    assert arrivals == 12


def test_a_long_loop_is_no_deadlock(device):
    body = """
        s_mov_b32 s2, 100000
        again:
        s_sub_u32 s2, s2, 1
        s_cbranch_scc0 again
    """
    assert run(device, body)["main_loop"]["iterations"] == 100001


def test_wmma_inputs_must_repeat_on_rdna3():
    body = """
        v_and_b32 v8, 15, v0
        +v_mov_b32 v8, v0
        v_wmma_f32_16x16x16_f16 v[24:31], v[8:15], v[16:23], v[24:31]
    """
    check(Device("gfx1100"), body, "lanes 16 to 31 of a WMMA input do not repeat")


def test_matrix_instructions_need_every_lane():
    body = """
        +s_mov_b32 exec_lo, 0xffff
        v_wmma_f32_16x16x16_f16 v[24:31], v[8:11], v[16:19], v[24:31]
    """
    check(Device("gfx1201"), body, "a matrix instruction runs with some lanes disabled")


def launch_empty(device, grid=1, threads=64, lds=0, **kernel):
    code = assemble(device.chip, "", **kernel)
    device.launch(code, "probe", grid, threads, [None, None], lds)


@pytest.mark.parametrize(
    ("allowed", "refused", "message"),
    [
        ({"threads": (32, 32)}, {"threads": (32, 33)}, "workgroup size is 1056"),
        ({"max_threads": 64}, {"max_threads": 63}, "workgroup size is 64"),
        ({"grid": 1}, {"grid": (1, 0)}, "grid or the workgroup is empty"),
        ({"grid": (1, 2)}, {"grid": (1, 65536)}, "grid dimension is 65536"),
        ({"grid": 2}, {"grid": 1 << 26}, "in threads is 4294967296"),
        ({"argument_bytes": 4096}, {"argument_bytes": 4104}, "argument size is 4104"),
        ({"denormals": 3}, {"denormals": 0}, "default floating-point mode"),
    ],
)
def test_launch_limit(device, allowed, refused, message):
    launch_empty(device, **allowed)
    with pytest.raises(HipError, match=f"cannot launch kernel 'probe' .*{message}"):
        launch_empty(device, **refused)


def test_lds_limit(device):
    limit = (160 if device.chip == "gfx950" else 64) * 1024
    launch_empty(device, lds=limit)
    with pytest.raises(HipError, match=f"LDS size is {limit + 1}, and the limit is"):
        launch_empty(device, lds=limit + 1)


def test_register_limit(device):
    limit = 128 if device.is_cdna else 192
    launch_empty(device, threads=1024, registers=limit)
    with pytest.raises(HipError, match="vector registers do not fit"):
        launch_empty(device, threads=1024, registers=limit + 8)
