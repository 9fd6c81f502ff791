"""Kernels from other compilers give the right results in the simulator.

Those compilers are tested on real GPUs, so they vouch for the simulator
independently of Ingot.
"""

import functools
import os
import re
from concurrent.futures import ThreadPoolExecutor

import c_proof
import pytest
import triton_proof

from bench.simulator import BUILD, CHIPS, Device, run_tool

PROOFS = [
    (chip, check, *arguments)
    for chip in CHIPS
    for check, *arguments in [
        *((c_proof.check_source, source) for source in c_proof.SOURCES),
        *((triton_proof.check_matmul, case) for case in triton_proof.MATMULS[chip]),
        (c_proof.check_waves,),
        (triton_proof.check_softmax,),
        (triton_proof.check_layer_norm,),
    ]
]


@functools.cache
def prove(chip, check, *arguments):
    """Runs one proof and returns the opcodes that it executed."""
    device = Device(chip)
    check(device, *arguments)
    return device.opcodes


def describe(proof):
    chip, check, *arguments = proof
    return "-".join(
        [chip, check.__name__, *(getattr(a, "opcode", a) for a in arguments)]
    )


@pytest.mark.parametrize("proof", PROOFS, ids=describe)
def test_outside_kernel(proof):
    assert prove(*proof)


@pytest.mark.parametrize("layout", ["input", "result"])
@pytest.mark.parametrize("chip", CHIPS)
def test_swapping_two_lanes_of_a_layout_fails_the_proof(chip, layout):
    device = Device(chip, f"lib/libingot-sim-swapped-{layout}.so")
    with pytest.raises(AssertionError, match="Arrays are not equal"):
        triton_proof.check_matmul(device, triton_proof.MATMULS[chip][0])


def list_ingot_programs():
    """Returns the examples and a spread of the conformance suite's problems."""
    if os.environ.get("INGOT_TEST_FULL") == "1":
        selection = []
    else:
        selection = ["--only", "hard|random", "--count", "8"]
    problems = run_tool(
        BUILD / "bin/ingot-driver", "--check", "--emit-mlir", *selection
    )
    examples = sorted((BUILD.parent / "examples").glob("*.mlir"))
    return [
        *problems.decode().split("// -----"),
        *(path.read_text() for path in examples),
    ]


def list_ingot_opcodes(chip, program):
    command = [
        BUILD / "bin/ingot-compile",
        "-",
        "--target",
        chip,
        "--emit=asm",
        "-o",
        "-",
    ]
    assembly = run_tool(*command, source=program).decode()
    assembly = re.sub(r"(buffer_load_\w+) .* lds$", r"\1_lds", assembly, flags=re.M)
    names = re.findall(r"(?:^\t|:: )([a-z]+_\w+)", assembly, re.M)
    return {re.sub(r"(_e32|_e64|_dpp|_sdwa)+$", "", name) for name in names}


@pytest.mark.parametrize("chip", CHIPS)
def test_outside_kernels_execute_every_opcode_that_ingot_emits(chip):
    """To close a gap, add a case that needs the opcode to a file in kernels/."""
    proven = set().union(*(prove(*proof) for proof in PROOFS))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compile_program = functools.partial(list_ingot_opcodes, chip)
        emitted = set().union(*pool.map(compile_program, list_ingot_programs()))
    assert "s_endpgm" in emitted
    assert not emitted - proven, " ".join(sorted(emitted - proven))
