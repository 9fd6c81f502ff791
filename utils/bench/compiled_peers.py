"""Makes peers with torch.compile, after filling its disk cache on all cores."""

import contextlib
import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor

import torch
from torch import Tensor

from bench.case import Operator
from bench.suites import SUITES

#: Each has a context and a case's inputs on the device.
MAX_WORKERS = 12


def compile_peer(operator: Operator, backend: object = "inductor") -> Operator:
    # Cases share their code, and Dynamo recompiles code only a few times before
    # it gives up. With `fullgraph`, giving up is an error and not eager mode.
    torch.compiler.reset()
    peer: Operator = torch.compile(
        operator, backend=backend, fullgraph=True, dynamic=False
    )
    return peer


class CacheFilledError(Exception):
    """Leaves torch.compile before it runs what it has compiled."""


def compile_without_running(graph: object, inputs: list[Tensor]) -> Operator:
    """A first run picks among kernels by timing them, which needs a quiet GPU."""
    torch._inductor.compile(graph, inputs)
    raise CacheFilledError


def fill_cache(suite: str, name: str) -> None:
    (case,) = (case for case in SUITES[suite] if case.name == name)
    assert case.compilable
    # A real error recurs, and is reported, when the case is timed.
    with contextlib.suppress(Exception):
        compile_peer(case.compilable, compile_without_running)(*case.make_inputs())


def compile_ahead(cases: Sequence[tuple[str, str]]) -> None:
    """Takes the suite and name of each case that has something to compile."""
    # Or else each process would start a pool of compilers of its own.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    workers = min(os.cpu_count() or 1, MAX_WORKERS)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for suite, name in cases:
            pool.submit(fill_cache, suite, name)
