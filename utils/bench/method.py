"""How every contestant is timed, and how Ingot's results are checked."""

import contextlib
import itertools
import math
import statistics
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor

from bench.binding import Buffer, Device, Program, make_call
from bench.case import Case, Expected, Operator
from bench.report import Card, Trial

ROTATION_BYTES = 128 << 20
MAX_COPIES = 64
#: Enough to make the cost of launching the graph itself small.
MIN_CALLS_PER_GRAPH = 16
WARM_UPS = 2
SAMPLES = 11


def set_up() -> None:
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    # f32 means f32 to Ingot.
    torch.backends.cudnn.allow_tf32 = False
    # The default stream cannot be captured.
    torch.cuda.set_stream(torch.cuda.Stream())


def time_action(action: Callable[[], object]) -> float:
    """Returns the median microseconds that the device spends on `action`."""
    events = [torch.cuda.Event(enable_timing=True) for _ in range(SAMPLES + 1)]
    for _ in range(WARM_UPS):
        action()
    # The host never waits in between, so the device never waits for the host.
    for event in events:
        action()
        event.record()
    events[-1].synchronize()
    return 1000 * statistics.median(
        float(start.elapsed_time(end)) for start, end in itertools.pairwise(events)
    )


def time_calls(call: Callable[[int], object], copies: int) -> float:
    """Returns the microseconds of one `call(copy)` in a graph that takes turns."""
    count = copies * math.ceil(MIN_CALLS_PER_GRAPH / copies)
    # torch.cuda.graph() would also empty the allocator's cache, which is slow.
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    try:
        for index in range(count):
            call(index % copies)
    finally:
        graph.capture_end()
    return time_action(graph.replay) / count


def measure_card(name: str) -> Card:
    """Measures the two ceilings of the roofline, on random data."""
    side = 8192
    a, b, c = torch.randn((3, side, side), device="cuda", dtype=torch.float16)
    product_us = time_action(lambda: torch.mm(a, b.T, out=c))
    source = torch.randn(1 << 28, device="cuda")
    destination = torch.empty_like(source)
    copy_us = time_action(lambda: destination.copy_(source))
    return Card(
        name=name,
        software=f"PyTorch {torch.__version__}",
        teraflops=2 * side**3 / product_us / 1e6,
        terabytes_per_second=2 * source.nbytes / copy_us / 1e6,
    )


def to_buffer(tensor: Tensor) -> Buffer:
    return Buffer(tensor.data_ptr(), tensor.nbytes)


def make_poison(size: int) -> Tensor:
    """Returns bytes that read as NaN in every floating-point type."""
    return torch.full((size,), 0xFF, dtype=torch.uint8, device="cuda")


def compute_reference(case: Case, inputs: list[Tensor]) -> list[Expected]:
    # PyTorch's own kernels need no search, and are independent of the peers.
    torch.backends.cudnn.enabled = False
    try:
        return case.reference(*(tensor.double() for tensor in inputs))
    finally:
        torch.backends.cudnn.enabled = True


class Workload:
    """One case's data on the device, which all contestants share."""

    def __init__(self, case: Case) -> None:
        inputs = case.make_inputs()
        activations = inputs[: case.activations]
        size = sum(tensor.nbytes for tensor in activations)
        copies = min(max(ROTATION_BYTES // size, 1), MAX_COPIES) if case.rotates else 1
        self.copies = [[x.clone() for x in activations] for _ in range(copies)]
        self.parameters = inputs[case.activations :]
        self.expected = compute_reference(case, inputs)

    def time_peer(self, peer: Operator) -> float:
        # A peer may update its parameters in place.
        parameters = [tensor.clone() for tensor in self.parameters]

        def call(copy: int) -> None:
            peer(*self.copies[copy], *parameters)

        call(0)  # Its compilation or search for an algorithm cannot be captured.
        return time_calls(call, len(self.copies))

    def time_ingot(
        self, device: Device, package: Path, schedule: str | None, sizes: Sequence[int]
    ) -> Trial:
        """Times a package, and checks what the timed calls left behind."""
        with contextlib.closing(Program(device, package)) as program:
            needs = program.get_memory_needs(sizes)
            prepared = make_poison(needs.prepared_bytes)
            workspace = make_poison(needs.workspace_bytes)
            results = [
                torch.full(one.values.shape, math.nan, dtype=one.dtype, device="cuda")
                for one in self.expected
            ]
            calls = [
                make_call(
                    [to_buffer(tensor) for tensor in activations + self.parameters],
                    [to_buffer(tensor) for tensor in results],
                    to_buffer(prepared),
                    to_buffer(workspace),
                    torch.cuda.current_stream().cuda_stream,
                    sizes,
                )
                for activations in self.copies
            ]
            program.prepare(calls[0])
            us = time_calls(lambda copy: program.run(calls[copy]), len(calls))
        errors = [
            f"{wrong} of {result.numel()} elements wrong in result {index}"
            for index, result in enumerate(results)
            if (wrong := self.expected[index].count_wrong(result))
        ]
        if errors:
            return Trial(schedule, error=", ".join(errors))
        return Trial(schedule, us)
