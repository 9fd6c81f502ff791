"""Mutated programs are compiled or refused, and never abort the compiler."""

import os
import random
import re
import subprocess
from pathlib import Path

import pytest

BIN = Path(__file__).resolve().parents[3] / "build/bin"
CHIPS = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "sm_90a"]
IS_FULL = os.environ.get("INGOT_TEST_FULL") == "1"
NUM_MUTANTS = 150 if IS_FULL else 5

NUMBER = r"(?<![\w%.\"#])\d+(?![\d.])|(?<=[\d?]x)\d+(?=x)"
SIZES = [1, 2, 3, 7, 64, 129, 1000, 4097, 65536, 2**21 + 1, 2**31]
WORDS = [
    ["f16", "bf16", "f32", "f64", "f8E4M3FN", "f8E5M2FNUZ"],
    ["i8", "ui8", "i16", "i32", "ui32", "i64"],
    ["floordiv", "mod", "ceildiv"],
    ["sum", "max"],
    ["d0", "d1", "d2", "d3"],
]
# What is wrong with these is the compiler's fault, though it gives an error.
INTERNAL = re.compile(r"cannot compile '|failed to legalize|'(tile|gpu|llvm|vector)\.")


def tool(name, *arguments, text=""):
    return subprocess.run(
        [BIN / name, *arguments],
        input=text,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=300,
        env={**os.environ, "INGOT_VERIFY_EACH": "1"},
        check=False,
    )


def replace(text, pattern, choices, draws):
    """Replaces one match, or all that equal it, which more often stays valid."""
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    chosen, new = draws.choice(matches), str(draws.choice(choices))
    if draws.random() < 0.5:
        return text[: chosen.start()] + new + text[chosen.end() :]
    return re.sub(pattern, lambda m: new if m[0] == chosen[0] else m[0], text)


def mutate(text, draws):
    kind = draws.randrange(4)
    if kind == 0:
        return replace(text, NUMBER, SIZES, draws)
    if kind == 1:
        words = draws.choice(WORDS)
        pattern = rf"(?:\b|(?<=x))(?:{'|'.join(words)})\b"
        return replace(text, pattern, words, draws)
    if kind == 2:
        suffixes = [" * 2", " * -1", " + 3", " - 1", " floordiv 3", " mod 4", " + d0"]
        # The end of a map's result.
        return replace(text, r"(?<=d\d)(?=[,)][^(]*\)?>)", suffixes, draws)
    name = r"%(?:arg)?\d+"
    return replace(text, name, sorted(set(re.findall(name, text))), draws)


def draw_valid_mutant(program, draws):
    for _ in range(draws.randrange(2, 8)):
        mutant = mutate(program, draws)
        checked = tool("ingot-opt", text=mutant)
        assert checked.returncode >= 0, f"{checked.stderr}\n{mutant}"
        if checked.returncode == 0:
            program = mutant
    return program


@pytest.mark.parametrize("stage", ["ingot", "decomposed", "fused"])
@pytest.mark.parametrize("seed", range(NUM_MUTANTS))
def test_valid_mutants_compile_or_are_refused(stage, seed):
    draws = random.Random(f"{stage} {seed}")
    chip = draws.choice(CHIPS)
    program = tool(
        "ingot-driver",
        *("--check", "--count=0", "--graphs=1", "--only=mixed-0$", "--emit-mlir"),
        *(f"--seed={draws.getrandbits(32)}", f"--target={chip}"),
    ).stdout
    program = tool("ingot-compile", "-", f"--emit={stage}", text=program).stdout
    assert "func.func" in program

    mutant = draw_valid_mutant(program, draws)
    options = ["--target", chip, "--no-cache", "-o", os.devnull]
    result = tool("ingot-compile", "-", *options, text=mutant)
    message = f"{chip}: {result.stderr[:2000]}\n{mutant}"
    assert result.returncode in (0, 2), message
    assert not INTERNAL.search(result.stderr), message
