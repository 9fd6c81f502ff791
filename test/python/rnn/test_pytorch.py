"""The reference and the kernels against PyTorch's outputs and gradients."""

import itertools

import numpy as np
import pytest
import torch
from rnn_programs import GATES, Program, assert_agrees
from torch import nn
from torch.nn.utils import rnn as sequences

KINDS = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
STEPS, WIDTH, UNITS, LAYERS = 5, 7, 6, 2
LENGTHS = [5, 4, 4, 1]


def make_random(*shape):
    """Returns f64 values that f32 can hold."""
    return torch.randn(shape).double().requires_grad_()


def to_array(tensor):
    return tensor.detach().float().numpy()


def make_module(cell, width, **options):
    if cell in ("relu", "tanh"):
        return nn.RNN(width, UNITS, nonlinearity=cell, **options).double()
    return getattr(nn, cell.upper())(width, UNITS, **options).double()


def gather(modules, get=lambda parameter: parameter):
    """Returns a list for each of KINDS, with each layer's directions stacked."""
    suffixes = ("", "_reverse")[: 1 + modules[0].bidirectional]
    return [
        [
            to_array(
                torch.stack([get(getattr(one, f"{kind}_l{i}{s}")) for s in suffixes])
            )
            for one in modules
            for i in range(one.num_layers)
        ]
        for kind in KINDS[: 4 if modules[0].bias else 2]
    ]


def describe_step(cell, modules, x, states, results, clauses="", **shared):
    """Returns a training step that should do what gave `results`: y, hy and cy."""
    grads = [make_random(*result.shape) for result in results]
    torch.autograd.backward(results, grads)
    program = Program()

    def add_inputs(tensors):
        return [program.add_input(to_array(tensor)) for tensor in tensors]

    def declare_rows(counts):
        directions = 1 + modules[0].bidirectional
        shapes = [(*x.shape[:-1], directions, count, UNITS) for count in counts]
        return [program.declare(shape, np.float32) for shape in shapes]

    lists = [list(map(program.add_input, arrays)) for arrays in gather(modules)]
    weights = dict(zip(("weights", "recurrent", "biases", " "), lists, strict=False))
    shared = {
        keyword: program.add_input(np.array(values, np.int32))
        for keyword, values in shared.items()
    }
    x_name, *initial = add_inputs([x, *states])
    dy, *final = add_inputs(grads)
    reserve = declare_rows({"gru": (6, 5), "lstm": (7, 6)}.get(cell, (2, 2)))
    gate_grads = declare_rows([GATES[cell] + (cell == "gru")] * LAYERS)

    program.add_op(
        [program.add_result(to_array(result)) for result in results] + reserve,
        f"rnn {cell}",
        x_name,
        weights | dict(zip(("hx", "cx"), initial, strict=False)) | shared,
        clauses,
    )
    program.add_op(
        [program.add_result(to_array(t.grad)) for t in (x, *states)] + gate_grads,
        f"rnn_data_grad {cell}",
        dy,
        {"weights": lists[0], "recurrent": lists[1], "reserve": reserve}
        | dict(zip(("dhy", "dcy"), final, strict=False))
        | shared,
        clauses,
    )
    weight_grads = itertools.chain(*gather(modules, lambda parameter: parameter.grad))
    program.add_op(
        list(map(program.add_result, weight_grads)),
        f"rnn_weight_grad {cell}",
        x_name,
        {"reserve": reserve, "gate_grads": gate_grads} | shared,
        clauses,
    )
    return program


def call(module, x, states):
    y, final = module(x, tuple(states) if len(states) == 2 else states[0])
    return y, *(final if len(states) == 2 else [final])


def make_states(cell, directions):
    shape = (LAYERS * directions, len(LENGTHS), UNITS)
    return [make_random(*shape) for _ in range(2 if cell == "lstm" else 1)]


@pytest.fixture(autouse=True)
def seed_torch():
    torch.manual_seed(0)


@pytest.mark.parametrize("cell", GATES)
def test_padded_batch(cell, tmp_path):
    module = make_module(cell, WIDTH, num_layers=LAYERS, bidirectional=True)
    lengths = [2, 5, 1, 4]
    x, states = make_random(len(lengths), STEPS, WIDTH), make_states(cell, 2)
    packed = sequences.pack_padded_sequence(x, lengths, True, enforce_sorted=False)
    y, *final = call(module, packed, states)
    y, _ = sequences.pad_packed_sequence(y, batch_first=True)
    clauses = "direction bidirectional batch_major"
    assert_agrees(
        describe_step(cell, [module], x, states, [y, *final], clauses, lengths=lengths),
        tmp_path,
    )


@pytest.mark.parametrize(("cell", "directions"), [("lstm", 2), ("gru", 1)])
def test_packed_batch_without_biases(cell, directions, tmp_path):
    module = make_module(
        cell, WIDTH, num_layers=LAYERS, bidirectional=directions == 2, bias=False
    )
    batches = torch.tensor([sum(n > step for n in LENGTHS) for step in range(STEPS)])
    x, states = make_random(sum(LENGTHS), WIDTH), make_states(cell, directions)
    y, *final = call(module, sequences.PackedSequence(x, batches), states)
    clauses = "direction bidirectional" if directions == 2 else ""
    offsets = [0, *batches.cumsum(0).tolist()]
    program = describe_step(
        cell, [module], x, states, [y.data, *final], clauses, offsets=offsets
    )
    assert_agrees(program, tmp_path)


def draw_kept(seed, layer, shape, share):
    """Computes the mask of the dropout as docs/rnn.md gives it."""
    hashes = np.full(shape, layer * 0x9E3779B9 % 2**32, np.uint32)
    for word in [*seed, *np.indices(shape, np.uint32)]:
        hashes += word
        hashes = (hashes ^ hashes >> 16) * np.uint32(0x85EBCA6B)
        hashes = (hashes ^ hashes >> 13) * np.uint32(0xC2B2AE35)
        hashes ^= hashes >> 16
    return hashes >= share * 2**32


def test_dropout(tmp_path):
    lower, upper = make_module("lstm", WIDTH), make_module("lstm", UNITS)
    x, states = make_random(STEPS, len(LENGTHS), WIDTH), make_states("lstm", 1)
    y, *first = call(lower, x, [state[:1] for state in states])
    kept = torch.tensor(draw_kept([7, 11], 1, y.shape, 0.25))
    y, *second = call(upper, y * kept / 0.75, [state[1:] for state in states])
    results = [y, *map(torch.cat, zip(first, second, strict=True))]
    program = describe_step(
        "lstm", [lower, upper], x, states, results, "dropout 0.25", seed=[7, 11]
    )
    assert_agrees(program, tmp_path)


def test_dropout_keeps_its_share_and_seeds_are_unrelated():
    masks = [draw_kept([seed, 0], 1, (64, 16, 256), 0.25) for seed in (0, 1)]
    assert masks[0].mean() == pytest.approx(0.75, abs=0.005)
    pairs = [masks, *((masks[0], np.roll(masks[0], 1, axis)) for axis in range(3))]
    for one, other in pairs:
        assert (one & other).mean() == pytest.approx(0.75**2, abs=0.005)
