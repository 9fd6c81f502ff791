"""Packages whose sizes are given at run time."""

import re

import numpy as np
import pytest
from graphs import check, make_inputs, name_files, parse, run, save


def build(folder, text, *options):
    package = folder / "model.ingot"
    run("ingot-compile", save(folder, text), "--target=gfx942", "-o", package, *options)
    return package


def get_sizes(folder, text, *options):
    """Returns the bounds of the imported function's run-time sizes, by name."""
    ir = run("ingot-compile", save(folder, text), "--emit=ingot", *options)
    sizes = re.findall(r'#ingot.size<"(.*?)", (\d+), (\d+)>', ir)
    return {name: (int(least), int(greatest)) for name, least, greatest in sizes}


CASES = {
    "shape arithmetic": """(float[n, 6, t] x) => (float[] y, int64[] s, float[] m)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2},
         int64[1] rest = {-1}> {
        s = Shape(x)  n = Slice(s, zero, one)  c = Gather(s, one)  half = Div(c, two)
        shape = Concat<axis = 0>(n, half, rest)  y = Reshape(x, shape)
        size = Size(x)  count = Cast<to = 1>(size)  m = Div(x, count) }""",
    "ends": """(float[n, t] x) => (float[] y, float[] z, float[] r)
        <int64 last = {-1}, int64[1] one = {1}, int64[1] back = {-1},
         int64[1] start = {-9223372036854775807}> {
        y = Gather<axis = 1>(x, last)  z = Slice(x, one, back, one)
        r = Slice(x, back, start, one, back) }""",
    "positions": """(float[n, t] x) => (float[] y) <int64 zero = {0}, int64 one = {1}> {
        s = Shape(x)  t = Gather(s, one)  places = Range(zero, t, one)
        p = CastLike(places, x)  e = Expand(p, s)  y = Add(x, e) }""",
    "padding computed in floats": """(float[n, 2, t] x, float[3, 2, 5] w) => (float[] y)
        <float zero = {0}, float one = {1}, float two = {2}, float five = {5},
         int64[2] none = {0, 0}> {
        s = Shape<start = 2>(x)  f = Cast<to = 1>(s)  h = Div(f, two)  c = Ceil(h)
        steps = Sub(c, one)  span = Mul(steps, two)  reach = Add(span, five)
        missing = Sub(reach, f)  total = Clip(missing, zero)  half = Div(total, two)
        before = Cast<to = 7>(half)  done = Cast<to = 1>(before)
        rest = Sub(total, done)  after = Cast<to = 7>(rest)
        pads = Concat<axis = 0>(none, before, none, after)  p = Pad(x, pads)
        y = Conv<strides = [2]>(p, w) }""",
    "scaled sizes": """(float[1, 2, n, t] x) => (float[] y, float[] z)
        <float[4] scales = {1, 1, 1.5, 2}> {
        s = Shape(x)  f = Cast<to = 1>(s)  m = Mul(f, scales)  l = Floor(m)
        sizes = Cast<to = 7>(l)  y = Resize<mode = "linear">(x, "", "", sizes)
        z = MaxPool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(x) }""",
}


@pytest.mark.parametrize("name", CASES)
def test_one_package_serves_every_size(name, tmp_path):
    package, model = build(tmp_path, CASES[name]), parse(CASES[name])
    for n, t in (2, 3), (5, 8):
        check(package, model, make_inputs(model, n=n, t=t))


def test_sizes_that_must_agree_become_one(tmp_path):
    text = """(float[n, k] x, float[?, 3] b, float[4, 3] w) => (float[] y)
        { y = Gemm(x, w, b) }"""
    assert get_sizes(tmp_path, text) == {"n": (1, 4096)}
    assert get_sizes(tmp_path, text, "--size", "n=2..9000") == {"n": (2, 9000)}
    assert get_sizes(tmp_path, text, "--size", "n=7") == {}
    assert get_sizes(tmp_path, text, "--shape", "x=7x4") == {}


def test_bounds_narrow_to_what_nodes_need(tmp_path):
    text = """(float[1, 1, t] x, float[1, 1, 5] w, float[100] table) => (float[] y)
        <int64[1] zero = {0}> {
        c = Conv(x, w)  length = Shape<start = 2>(c)  p = Slice(table, zero, length)
        y = Add(c, p) }"""
    assert get_sizes(tmp_path, text) == {"t": (5, 104)}
    path = save(tmp_path, text)
    message = run("ingot-compile", path, "--emit=ingot", "--size=t=5..200", status=2)
    assert "for only some run-time sizes; fix the sizes with --size" in message


def test_a_size_may_have_to_be_a_multiple(tmp_path):
    text = """(float[1, 1, t] x) => (float[] y) <float[3] scales = {1, 1, 4}> {
        p = MaxPool<kernel_shape = [4], strides = [4]>(x)  u = Resize(p, "", scales)
        y = Concat<axis = 1>(x, u) }"""
    assert get_sizes(tmp_path, text, "--size", "t=7..41") == {"t/4": (2, 10)}
    package, model = build(tmp_path, text), parse(text)
    check(package, model, make_inputs(model, t=12))
    files = name_files(tmp_path, make_inputs(model, t=13))
    assert "1x1x13xf32" in run("ingot-run", package, *files, status=2)


def test_a_reshape_may_divide_several_sizes(tmp_path):
    text = """(float[h, w] x) => (float[] y)
        <int64[2] block = {2, 3}, int64[1] rest = {-1}> {
        s = Shape(x)  q = Div(s, block)  shape = Concat<axis = 0>(q, rest)
        y = Reshape(x, shape) }"""
    assert get_sizes(tmp_path, text) == {"h/2": (1, 2048), "w/3": (1, 1365)}


def test_an_input_becomes_a_constant(tmp_path):
    text = """(int64[2] shape, float[6] x) => (float[] y) { y = Reshape(x, shape) }"""
    message = run("ingot-compile", save(tmp_path, text), "--emit=ingot", status=2)
    assert "the model's input 'shape' with --constant" in message
    package = build(tmp_path, text, "--constant", "shape=-1,2")
    files = name_files(tmp_path, {"x": np.arange(6)})
    run("ingot-run", package, *files, "--output", tmp_path / "y.npy")
    assert np.load(tmp_path / "y.npy").tolist() == [[0, 1], [2, 3], [4, 5]]
