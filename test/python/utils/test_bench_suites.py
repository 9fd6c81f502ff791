"""Checks, without a GPU, that the benchmark's cases compile and mean what it says."""

import os

import numpy as np
import pytest
import torch

from bench.suites import SUITES
from bench.suites.untuned import DIRECTIONS, Problem, draw_fresh
from bench.tools import BUILD, run_tool

IS_FULL = os.environ.get("INGOT_TEST_FULL") == "1"


def compile_for_hopper(folder, *options, source=None):
    command = [BUILD / "bin/ingot-compile", "--no-cache", "--target=sm_90a"]
    run_tool(*command, *options, "-o", folder / "out.ingot", source=source)
    assert (folder / "out.ingot").stat().st_size


def run_case(folder, inputs, *options):
    for index, tensor in enumerate(inputs):
        np.save(folder / f"{index}.npy", tensor.numpy())
        options += ("--input", folder / f"{index}.npy")
    output = folder / "y.npy"
    run_tool(
        BUILD / "bin/ingot-run", *options, "--device=sim:gfx942", "--output", output
    )
    return torch.from_numpy(np.load(output))


def test_fresh_problems_follow_from_the_seed_and_have_every_kind():
    problems = draw_fresh(seed=1, count=100)
    assert problems[:10] == draw_fresh(seed=1, count=10) != draw_fresh(seed=2, count=10)
    assert {each.direction for each in problems} == set(DIRECTIONS)
    assert len({each.layout for each in problems}) == 6
    assert any(1 < each.groups < each.channels for each in problems)
    assert any(each.channels % 2 for each in problems)


@pytest.mark.parametrize("direction", DIRECTIONS)
def test_program_and_peer_agree(direction, tmp_path):
    dilation = 1 if direction == "transposed" else 2
    problem = Problem(direction, "f32", True, 2, 6, [10, 8], 4, 4, 2, 2, dilation)
    inputs = [torch.randn(problem.shapes[name]) for name in problem.operands]
    (source := tmp_path / "problem.mlir").write_text(problem.make_mlir(None))
    [expected] = problem.expect(*(tensor.double() for tensor in inputs))
    result = run_case(tmp_path, inputs, source)
    assert expected.count_wrong(result) == 0
    assert expected.count_wrong(result.flip(0)) > 0


@pytest.mark.parametrize(
    "problem", draw_fresh(0, 100 if IS_FULL else 4), ids=lambda each: each.name
)
def test_fresh_problem_compiles(problem, tmp_path):
    compile_for_hopper(tmp_path, "-", source=problem.make_mlir(None))


@pytest.mark.skipif(not IS_FULL, reason="full tier")
@pytest.mark.parametrize(
    "case",
    [case for case in SUITES["net-untuned"] + SUITES["net-int8"] if case.batch == 64],
    ids=lambda case: case.name,
)
def test_network_compiles(case, tmp_path):
    for model in case.make_models(tmp_path).values():
        compile_for_hopper(tmp_path, model.path, *model.options)
