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

from bench.simulator import CHIPS, Device
from bench.tools import BUILD, run_tool

PROOFS = [
    (chip, check, *arguments)
    for chip in CHIPS
    for check, *arguments in [
        *((c_proof.check_source, source) for source in c_proof.SOURCES),
        *((triton_proof.check_matmul, case) for case in triton_proof.MATMULS[chip]),
        (c_proof.check_waves,),
        (c_proof.check_exchange,),
        (triton_proof.check_softmax,),
        (triton_proof.check_layer_norm,),
    ]
]

FACTOR_TYPES = ["f32", "f16", "bf16", "i8"]
FACTOR_TYPES += ["f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ"]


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


@functools.cache
def list_ingot_programs(chip):
    """Returns the examples and the conformance suite, whose schedules suit `chip`.

    The quick tier takes the first problem of each of its seeded families.
    """
    is_full = os.environ.get("INGOT_TEST_FULL") == "1"
    problems = run_tool(
        *(BUILD / "bin/ingot-driver", "--check", "--emit-mlir", "--seed", "0"),
        *("--target", chip),
        *([] if is_full else ["--count", "4", "--only", "^[a-z]+-0$"]),
    )
    examples = sorted((BUILD.parent / "examples").glob("*.mlir"))
    return [
        *problems.decode().split("// -----"),
        *(path.read_text() for path in examples),
    ]


def list_ingot_opcodes(chip, program):
    options = ["--target", chip, "--emit=asm"]
    assembly = run_tool(BUILD / "bin/ingot-compile", "-", *options, source=program)
    assembly = assembly.decode()
    assembly = re.sub(r"(buffer_load_\w+) .* lds$", r"\1_lds", assembly, flags=re.M)
    names = re.findall(r"(?:^\t|:: )([a-z]+_\w+)", assembly, re.M)
    return {re.sub(r"(_e32|_e64|_dpp|_sdwa)+$", "", name) for name in names}


@pytest.mark.parametrize("chip", CHIPS)
def test_outside_kernels_execute_every_opcode_that_ingot_emits(chip):
    """To close a gap, add a case that needs the opcode to a file in kernels/."""
    proven = set().union(*(prove(*proof) for proof in PROOFS))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compile_program = functools.partial(list_ingot_opcodes, chip)
        emitted = set().union(*pool.map(compile_program, list_ingot_programs(chip)))
    assert "s_endpgm" in emitted
    assert not emitted - proven, " ".join(sorted(emitted - proven))


@pytest.mark.parametrize("chip", CHIPS)
def test_each_matrix_instruction_is_proven_on_its_own_chip(chip):
    """One opcode can stand for other layouts or formats on another chip."""
    proven = set().union(*(prove(*proof) for proof in PROOFS if proof[0] == chip))
    functions = []
    for factor in FACTOR_TYPES:
        operand = f"tensor<64x64x{factor}>"
        result = f"tensor<64x64x{'i32' if factor == 'i8' else 'f32'}>"
        functions.append(f"""
            func.func @{factor}(%a: {operand}, %b: {operand}) -> {result} {{
              %c = ingot.matmul %a, %b : ({operand}, {operand}) -> {result}
              return %c : {result}
            }}""")
    opcodes = list_ingot_opcodes(chip, "".join(functions))
    emitted = {name for name in opcodes if name.startswith(("v_mfma", "v_wmma"))}
    assert emitted
    assert emitted <= proven
