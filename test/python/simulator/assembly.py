"""Small kernels written in assembly."""

import functools
import tempfile

import numpy as np

from bench.tools import run_tool

# A kernel takes two pointers, which it finds in s[4:5] and s[6:7]. v0 is the
# thread's index and v1 four times that.
TEMPLATE = """
.text
.globl probe
.p2align 8
.type probe,@function
probe:
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v1, 2, v0
  {wait}
  {body}
  s_endpgm
.size probe, .-probe
.rodata
.p2align 6
.amdhsa_kernel probe
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_next_free_sgpr 32
  .amdhsa_next_free_vgpr {registers}
  .amdhsa_float_denorm_mode_32 {denormals}
  {family}
.end_amdhsa_kernel
.amdgpu_metadata
amdhsa.version: [1, 2]
amdhsa.kernels:
- .name: probe
  .symbol: probe.kd
  .args:
  - {{.offset: 0, .size: 8, .value_kind: global_buffer}}
  - {{.offset: 8, .size: 8, .value_kind: global_buffer}}
  .kernarg_segment_size: {argument_bytes}
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 0
  .private_segment_fixed_size: 0
  .wavefront_size: {wave_size}
  .sgpr_count: 32
  .vgpr_count: {registers}
  .max_flat_workgroup_size: {max_threads}
.end_amdgpu_metadata
"""

# Bodies are written for CDNA. The assembler knows most of its names on RDNA.
RDNA4_SPELLINGS = {
    "s_waitcnt vmcnt(0)": "s_wait_loadcnt 0",
    "s_waitcnt vmcnt(1)": "s_wait_loadcnt 1",
    "s_waitcnt lgkmcnt(0)": "s_wait_dscnt 0\ns_wait_kmcnt 0",
    "s_waitcnt lgkmcnt(1)": "s_wait_dscnt 1\ns_wait_kmcnt 1",
    "s_barrier\n": "s_barrier_signal -1\ns_barrier_wait -1\n",
}


@functools.cache
def assemble(
    chip, body, registers=64, argument_bytes=16, max_threads=1024, denormals=3
):
    is_cdna = chip.startswith("gfx9")
    source = TEMPLATE.format(
        wait="s_waitcnt lgkmcnt(0)",
        body=body.replace("$vcc", "vcc" if is_cdna else "vcc_lo"),
        family=f".amdhsa_accum_offset {registers}" if is_cdna else "",
        wave_size=64 if is_cdna else 32,
        registers=registers,
        argument_bytes=argument_bytes,
        max_threads=max_threads,
        denormals=denormals,
    )
    if chip.startswith("gfx12"):
        for old, new in RDNA4_SPELLINGS.items():
            source = source.replace(old, new)
    with tempfile.NamedTemporaryFile() as file:
        run_tool(
            *("llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={chip}"),
            *("-filetype=obj", "-o", file.name),
            source=source,
        )
        return run_tool("ld.lld-22", "-shared", file.name, "-o", "-")


def run(device, body, first=None, second=None, waves=1, grid=1, lds=4096, **options):
    """Runs `body` on two arrays, zeros unless given, and returns the counters."""
    arrays = [np.zeros(4096, np.uint32) if a is None else a for a in (first, second)]
    code = assemble(device.chip, body)
    threads = waves * device.wave_size
    return device.launch(code, "probe", grid, threads, arrays, lds, **options)


def describe_buffer(device, pointer, size, flags=None):
    """Returns code that puts a raw buffer's descriptor in s[8:11], and 0 in s12."""
    if flags is None:
        flags = 0x27000 if device.is_cdna else 0x31027000
    return f"""
        s_mov_b64 s[8:9], {pointer}
        s_mov_b32 s10, {size}
        s_mov_b32 s11, {flags}
        s_mov_b32 s12, 0
    """
