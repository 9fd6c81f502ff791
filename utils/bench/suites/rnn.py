"""Recurrent networks with biases, whose input is as wide as their state."""

import functools
import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from bench.case import (
    TYPES,
    VENDOR,
    Case,
    Expected,
    expect_rounded,
    make_random,
    make_type,
)

#: PyTorch's names for W, R, bw and br, which is the order of the op's lists.
KINDS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")

#: The error allowed, in last places of a result's root mean square. In f16 the
#: roundings of the states make it, and in f32 the long sums.
LAST_PLACES = {"f16": 8, "f32": 256}


@dataclass(frozen=True)
class Rnn:
    cell: str
    element: str
    batch: int
    steps: int
    units: int
    layers: int = 1
    directions: int = 1

    @property
    def name(self) -> str:
        name = f"{self.cell} {self.element} n{self.batch} t{self.steps} h{self.units}"
        if self.layers * self.directions > 1:
            name += f" l{self.layers} d{self.directions}"
        return name

    @property
    def gates(self) -> int:
        return {"rnn": 1, "gru": 3, "lstm": 4}[self.cell]

    def get_rows(self, *row: int) -> tuple[int, ...]:
        return (self.steps, self.batch, *row)

    @property
    def x(self) -> tuple[int, ...]:
        return self.get_rows(self.units)

    @property
    def y(self) -> tuple[int, ...]:
        return self.get_rows(self.directions * self.units)

    @property
    def states(self) -> list[tuple[int, ...]]:
        shape = (self.layers * self.directions, self.batch, self.units)
        return [shape] * (2 if self.cell == "lstm" else 1)

    @property
    def parameters(self) -> list[tuple[int, ...]]:
        """Each layer's W, then each R, each bw and each br."""
        bias = (self.directions, self.gates * self.units)
        widths = [self.x[-1]] + [self.y[-1]] * (self.layers - 1)
        widths += [self.units] * self.layers
        return [*((*bias, width) for width in widths), *[bias] * 2 * self.layers]

    @property
    def reserve(self) -> list[tuple[int, ...]]:
        lower, last = {"rnn": (2, 2), "gru": (6, 5), "lstm": (7, 6)}[self.cell]
        saved = [lower] * (self.layers - 1) + [last]
        return [self.get_rows(self.directions, count, self.units) for count in saved]

    @property
    def gate_grads(self) -> list[tuple[int, ...]]:
        count = self.gates + (self.cell == "gru")
        return [self.get_rows(self.directions, count, self.units)] * self.layers

    @property
    def flops(self) -> int:
        matrices = self.parameters[: 2 * self.layers]
        return 2 * self.steps * self.batch * sum(map(math.prod, matrices))

    def count_bytes(self) -> int:
        elements = sum(map(math.prod, [self.x, self.y, *self.parameters]))
        return elements * int(TYPES[self.element].itemsize)

    def make_parameters(self) -> list[Tensor]:
        # The deviation is that of PyTorch's initial weights.
        scale = (3 * self.units) ** -0.5
        dtype = TYPES[self.element]
        return [(make_random(*shape) * scale).to(dtype) for shape in self.parameters]


class Writer:
    """Writes the ops of one network. Values are named by what they hold."""

    def __init__(self, rnn: Rnn, schedule: str | None) -> None:
        self.rnn = rnn
        self.schedule = f" schedule {schedule}" if schedule else ""
        self.types: dict[str, str] = {}
        self.lines: list[str] = []
        self.x = self.declare("x", [rnn.x])
        self.parameters = self.declare("p", rnn.parameters)
        self.w, self.r, self.bw, self.br = (
            self.parameters[kind * rnn.layers : (kind + 1) * rnn.layers]
            for kind in range(len(KINDS))
        )

    def declare(self, name: str, shapes: list[tuple[int, ...]]) -> list[str]:
        names = [f"%{name}{index}" for index in range(len(shapes))]
        for value, shape in zip(names, shapes, strict=True):
            self.types[value] = make_type(shape, self.rnn.element)
        return names

    def join_types(self, values: list[str]) -> str:
        return ", ".join(self.types[value] for value in values)

    def add(
        self, results: list[str], op: str, first: list[str], **lists: list[str]
    ) -> None:
        cell = "tanh" if self.rnn.cell == "rnn" else self.rnn.cell
        text = f"{', '.join(results)} = ingot.{op} {cell} {first[0]}"
        for keyword, values in lists.items():
            text += f" {keyword} [{', '.join(values)}]"
        if self.rnn.directions == 2:
            text += " direction bidirectional"
        if op != "rnn_weight_grad":
            text += self.schedule
        operands = first + [value for values in lists.values() for value in values]
        self.lines.append(
            f"{text} : ({self.join_types(operands)}) -> ({self.join_types(results)})"
        )

    def add_forward(self, reserve: list[str]) -> list[str]:
        results = self.declare("y", [self.rnn.y, *self.rnn.states])
        lists = {"weights": self.w, "recurrent": self.r, "biases": self.bw, "": self.br}
        self.add(results + reserve, "rnn", self.x, **lists)
        return results

    def finish(self, activations: list[str], note: str, results: list[str]) -> str:
        arguments = [f"{value}: {self.types[value]}" for value in activations]
        arguments += [f"{p}: {self.types[p]}{note}" for p in self.parameters]
        types = self.join_types(results)
        body = "\n  ".join([*self.lines, f"return {', '.join(results)} : {types}"])
        return (
            f"func.func @main({', '.join(arguments)}) -> ({types}) {{\n  {body}\n}}\n"
        )


def write_inference(rnn: Rnn, schedule: str | None) -> str:
    writer = Writer(rnn, schedule)
    return writer.finish(writer.x, " {ingot.immutable}", writer.add_forward([]))


def write_training(rnn: Rnn, schedule: str | None) -> str:
    writer = Writer(rnn, schedule)
    reserve = writer.declare("reserve", rnn.reserve)
    y = writer.add_forward(reserve)[0]
    dy = writer.declare("dy", [rnn.y])
    dx = writer.declare("dx", [rnn.x, *rnn.states])
    gates = writer.declare("dgates", rnn.gate_grads)
    writer.add(
        dx + gates,
        "rnn_data_grad",
        dy,
        weights=writer.w,
        recurrent=writer.r,
        reserve=reserve,
    )
    grads = writer.declare("dp", rnn.parameters)
    writer.add(grads, "rnn_weight_grad", writer.x, reserve=reserve, gate_grads=gates)
    return writer.finish(writer.x + dy, "", [y, dx[0], *grads])


def get_parts(rnn: Rnn, module: nn.Module) -> list[Tensor]:
    """Returns a module's tensors: each direction of each of `rnn.parameters`."""
    return [
        getattr(module, f"{kind}_l{layer}{suffix}")
        for kind in KINDS
        for layer in range(rnn.layers)
        for suffix in ("", "_reverse")[: rnn.directions]
    ]


# The first call, which is not timed, lays the weights out as the vendor wants.
@functools.lru_cache(maxsize=1)
def make_module(rnn: Rnn, *parameters: Tensor) -> nn.Module:
    module = getattr(nn, rnn.cell.upper())(
        rnn.units,
        rnn.units,
        rnn.layers,
        bidirectional=rnn.directions == 2,
        device=parameters[0].device,
        dtype=parameters[0].dtype,
    )
    parts = [part for tensor in parameters for part in tensor]
    for destination, source in zip(get_parts(rnn, module), parts, strict=True):
        destination.detach().copy_(source)
    return module


def expect(rnn: Rnn, results: list[Tensor]) -> list[Expected]:
    dtype = TYPES[rnn.element]
    places = LAST_PLACES[rnn.element] * torch.finfo(dtype).eps
    return [
        expect_rounded(dtype, values, places * values.square().mean().sqrt())
        for values in results
    ]


def inference(rnn: Rnn) -> Case:
    def peer(x: Tensor, *parameters: Tensor) -> list[Tensor]:
        with torch.no_grad():
            y, states = make_module(rnn, *parameters).eval()(x)
        return [y, *states] if rnn.cell == "lstm" else [y, states]

    return Case(
        name=rnn.name,
        batch=0,
        flops=rnn.flops,
        least_bytes=rnn.count_bytes(),
        make_mlir=functools.partial(write_inference, rnn),
        make_inputs=lambda: [
            make_random(*rnn.x).to(TYPES[rnn.element]),
            *rnn.make_parameters(),
        ],
        reference=lambda *inputs: expect(rnn, peer(*inputs)),
        peers={VENDOR: peer},
        rotates=False,
        takes_schedule=True,
    )


def training(rnn: Rnn) -> Case:
    def peer(x: Tensor, dy: Tensor, *parameters: Tensor) -> list[Tensor]:
        module = make_module(rnn, *parameters)
        x = x.detach().requires_grad_()
        y, _ = module(x)
        return [y.detach(), *torch.autograd.grad(y, [x, *get_parts(rnn, module)], dy)]

    def reference(*inputs: Tensor) -> list[Expected]:
        y, dx, *parts = peer(*inputs)
        starts = range(0, len(parts), rnn.directions)
        grads = [torch.stack(parts[at : at + rnn.directions]) for at in starts]
        return expect(rnn, [y, dx, *grads])

    return Case(
        name=rnn.name,
        batch=0,
        flops=3 * rnn.flops,
        least_bytes=2 * rnn.count_bytes(),
        make_mlir=functools.partial(write_training, rnn),
        make_inputs=lambda: [
            *(make_random(*shape).to(TYPES[rnn.element]) for shape in (rnn.x, rnn.y)),
            *rnn.make_parameters(),
        ],
        reference=reference,
        peers={VENDOR: peer},
        activations=2,
        rotates=False,
        takes_schedule=True,
    )


ONE_LAYER = [
    Rnn("rnn", "f32", 32, 3, 128),
    Rnn("rnn", "f16", 32, 3, 128),
    Rnn("rnn", "f16", 16, 50, 1760),
    Rnn("rnn", "f16", 64, 50, 2048),
    Rnn("lstm", "f16", 1, 100, 256),
    Rnn("lstm", "f16", 16, 150, 256),
    Rnn("lstm", "f16", 64, 150, 256),
    Rnn("lstm", "f16", 1, 25, 512),
    Rnn("lstm", "f16", 16, 25, 512),
    Rnn("lstm", "f16", 64, 25, 512),
    Rnn("lstm", "f16", 16, 25, 1024),
    Rnn("lstm", "f16", 64, 25, 1024),
    Rnn("lstm", "f16", 8, 50, 1536),
    Rnn("lstm", "f16", 64, 25, 2048),
    Rnn("lstm", "f32", 16, 150, 256),
    Rnn("gru", "f16", 1, 375, 1024),
    Rnn("gru", "f16", 32, 187, 1536),
    Rnn("gru", "f16", 32, 375, 1024),
]

OTHERS = [
    Rnn("lstm", "f16", 16, 100, 256, layers=2, directions=2),
    Rnn("lstm", "f16", 32, 50, 512, layers=2, directions=2),
    Rnn("gru", "f16", 8, 100, 384, layers=2, directions=2),
    Rnn("gru", "f16", 32, 50, 1024, layers=2, directions=2),
    Rnn("lstm", "f16", 1, 100, 100),
    Rnn("lstm", "f16", 20, 35, 200),
    Rnn("lstm", "f16", 20, 35, 650),
    Rnn("lstm", "f16", 20, 35, 1500),
    Rnn("gru", "f16", 16, 100, 300),
    Rnn("gru", "f16", 7, 100, 333),
    Rnn("rnn", "f16", 32, 50, 1000),
]

SUITES = {
    "rnn-infer": list(map(inference, ONE_LAYER)),
    "rnn-train": list(map(training, ONE_LAYER)),
    "rnn-other": list(map(inference, OTHERS)),
}
