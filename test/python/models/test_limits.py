"""Input past the limits of docs/limits.md is refused, in little memory."""

import onnx
import pytest
from graphs import parse, run
from onnx import helper

CAPPED = "prlimit", f"--data={2 << 30}"
MANY = 100_000
T = "tensor<4xf32>"


def function(body="", arguments=f"%x: {T}", attributes=""):
    return f"func.func @f({arguments}) attributes {{{attributes}}} {{\n{body}\nreturn}}"


def returning(tensor, body, arguments=""):
    return f"func.func @f({arguments}) -> {tensor} {{ {body}\nreturn %y : {tensor} }}"


def relu(tensor):
    body = f"%y = ingot.activation relu %x : {tensor}"
    return returning(tensor, body, f"%x: {tensor}")


def aliases(first, step, count):
    """Each alias after the first is `step` of the one before."""
    lines = (
        f"{first[0]}a{i + 1} = " + step.replace("@", f"{first[0]}a{i}")
        for i in range(count)
    )
    return "\n".join([first, *lines])


def conv(clauses):
    t = "tensor<1x1x1x1xf32>"
    body = f"%y = ingot.conv %x, %x layout NHWC {clauses} : ({t}, {t}) -> {t}"
    return returning(t, body, f"%x: {t}")


def splats(count, size):
    t = f"tensor<{size}xi8>"
    body = "\n".join(f"%{i} = ingot.constant dense<{i}> : {t}" for i in range(count))
    values, types = ", ".join(f"%{i}" for i in range(count)), ", ".join([t] * count)
    return f"func.func @f() -> ({types}) {{ {body}\nreturn {values} : {types} }}"


def listed(pattern, count):
    return ", ".join(pattern.replace("@", str(i)) for i in range(count))


NESTS = "brackets nest more than 256 deep"
OPERATORS = "more than 1024 operators"
MAP = "#m = affine_map<(d)[s] -> ({})>"
# What ingot-opt refuses too: a program, and a part of the message.
TEXTS = {
    "arrays": (lambda: "#a = " + "[" * MANY, NESTS),
    "types": (lambda: "!t = " + "tuple<" * MANY, NESTS),
    "regions": (lambda: "module {\n" * MANY, NESTS),
    "locations": (lambda: "#l = loc(" + '"a"(' * MANY, NESTS),
    "comparisons": (lambda: "#a = " + "[affine_set<(d) : (d >= 0)>, " * MANY, NESTS),
    "parentheses": (lambda: MAP.format("(" * MANY), NESTS),
    "sums": (lambda: MAP.format("d" + " + d mod s\n" * MANY), OPERATORS),
    "quotients": (lambda: MAP.format("d" + " floordiv s" * MANY), OPERATORS),
    "negations": (lambda: MAP.format("-" * MANY + "d"), OPERATORS),
    "nested aliases": (lambda: aliases("#a0 = 1", "[@]", MANY), NESTS),
    "nested type aliases": (lambda: aliases("!a0 = f32", "tuple<@>", MANY), NESTS),
    "doubled aliases": (lambda: aliases("#a0 = 1", "[@, @]", 60), "65536 aliases"),
    "list": (lambda: function(arguments=listed("%x@: f32", MANY)), "16384 entries"),
    "digits": (lambda: "#a = " + "9" * MANY, "more than 1024 digits"),
    "hex digits": (lambda: "#a = 0x" + "f" * MANY, "more than 1024 digits"),
    "rank": (lambda: relu("tensor<" + "1x" * 17 + "f32>"), "the limit is 16"),
    "huge rank": (lambda: relu("tensor<" + "1x" * MANY + "f32>"), "rank of more than"),
    "elements": (lambda: relu(f"tensor<{2**32}x{2**32}xf32>"), "limit of 2^48"),
    "dimension": (lambda: relu(f"tensor<{2**64}xf32>"), "invalid dimension"),
    "padding": (lambda: conv(f"padding [{2**63 - 1}, 0]"), "expected 0 to 16384"),
    "stride": (lambda: conv(f"strides [{2**62}, 1]"), "expected 1 to 16384"),
    "dilation": (lambda: conv(f"dilations [{2**62}, 1]"), "expected 1 to 16384"),
    "splat": (lambda: splats(1, f"{2**40}x{2**40}"), "limit of 2^48"),
}
PROGRAMS = {
    "ops": (
        lambda: function("%y = ingot.activation relu %x : !t\n" * 500_001),
        "more than 500000 ops",
    ),
    "arguments": (
        lambda: function(arguments=listed(f"%x@: {T} loc(unknown)", 16_385)),
        "16385 arguments, but the limit is 16384",
    ),
    "sizes": (
        lambda: function(
            attributes="ingot.sizes = [" + listed('#ingot.size<"@", 1, 2>', 257) + "]"
        ),
        "257 run-time sizes, but the limit is 256",
    ),
    "empty argument": (
        lambda: function(arguments=f"%x: tensor<0x{2**62}x{2**62}xf32>"),
        "limit of 2^48",
    ),
    "large splat": (lambda: splats(1, 2**36), "more than 4 GiB"),
    "many splats": (lambda: splats(100, 2**31), "more than 4 GiB"),
}


def refuse_everywhere(path, message):
    output = path.with_suffix(".ingot")
    for command in ["ingot-compile", "--target=gfx942", "-o", output], ["ingot-run"]:
        assert message in run(*CAPPED, *command, path, status=2)[:1000]
    assert not output.exists()


@pytest.mark.parametrize("name", TEXTS | PROGRAMS)
def test_programs(name, tmp_path):
    write, message = (TEXTS | PROGRAMS)[name]
    path = tmp_path / "program.mlir"
    path.write_text(write())
    refuse_everywhere(path, message)
    if name in TEXTS:
        assert message in run(*CAPPED, "ingot-opt", path, status=2)[:1000]


def test_text_at_the_limits_is_read(tmp_path):
    path = tmp_path / "program.mlir"
    lines = [
        aliases("#a0 = 1", "[@]", 255),
        "#b = " + "[" * 256 + "]" * 256,
        MAP.format("d" + " floordiv s" * 1024),
        "#c = dense<[" + listed("-@.0e-3", 2000) + "]> : tensor<2000xf32>",
        "#d = [" + listed("affine_set<(d) : (d - @ <= 0, d >= 0)>", 2000) + "]",
        "!f = (" + listed("f32", 16_384) + ") -> ()",
        relu("tensor<" + "1x" * 16 + "f32>"),
    ]
    path.write_text("\n".join(lines))
    run("ingot-opt", path)
    run("ingot-compile", path, "--emit=fused")


def model(body, constants="", inputs="float[2, 3] x"):
    constants = f"<{constants}>" if constants else ""
    return parse(f"({inputs}) => (float[] y) {constants} {{ {body} }}")


def with_nodes(count, op, inputs):
    result = model("", inputs="int32[2] y")
    result.graph.node.extend([helper.make_node(op, ["y"] * inputs, ["y"])] * count)
    return result


def branches(depth):
    """Protobuf's own classes would refuse to nest these."""

    def field(number, content):
        length, prefix = len(content), bytes([number << 3 | 2])
        while length >= 128:
            length, prefix = length >> 7, prefix + bytes([length & 127 | 128])
        return prefix + bytes([length]) + content

    outer = model("y = Relu(x)", "bool c = {1}")
    graph = outer.graph.SerializeToString()
    outer.graph.ClearField("node")
    node = helper.make_node("If", ["c"], ["y"]).SerializeToString()
    for _ in range(depth):
        branch = field(5, field(1, b"then_branch") + field(6, graph))
        graph = outer.graph.SerializeToString() + field(1, node + branch)
    outer.ClearField("graph")
    return outer.SerializeToString() + field(7, graph)


def doubling(count):
    steps = (f"t{i} = Mul(s{i}, s{i}) s{i + 1} = Add(t{i}, s0)" for i in range(count))
    return model(f"s0 = Shape(x) {' '.join(steps)} y = Relu(x)", inputs="float[n] x")


def wide(body):
    """Has integers that are beyond 32 bits."""
    values = {"zero": 0, "step": 2**20, "big": 2**40, "least": -(2**63)}
    constants = ", ".join(f"int64[1] {name} = {{{x}}}" for name, x in values.items())
    return model(f"s = Shape(x) {body}", constants, "float[n] x")


NARROW = "where integers have 32 bits"
HUGE = f"int64[2] h = {{{2**40}, {2**40}}}, int64 zero = {{0}}, int64 one = {{1}}"
BEYOND = "beyond the limits of rank 16 and 2^48 elements"
MODELS = {
    "nodes": (lambda: with_nodes(100_001, "Neg", 1), "100001 nodes, but the limit"),
    "operands": (lambda: with_nodes(1, "Max", 16_385), "the limit is 16384"),
    "ops": (lambda: with_nodes(10_000, "Pow", 2), "more than 500000 ops"),
    "branches": (lambda: branches(1000), "nests graphs more than 31 deep"),
    "formulas": (lambda: doubling(100), OPERATORS),
    "sizes": (
        lambda: model("y = Relu(x0)", inputs=listed("float[n@] x@", 257)),
        "more than 256 run-time sizes",
    ),
    "rank": (
        lambda: model("y = Relu(x)", inputs=f"float[{listed('1', 17)}] x"),
        BEYOND,
    ),
    "input": (lambda: model("y = Relu(x)", inputs=f"float[{2**62}, 4] x"), BEYOND),
    "initialiser": (
        lambda: model("y = Relu(w)", f"float[0, {2**48}, {2**48}] w = {{}}"),
        "limit of 2^48",
    ),
    "Expand": (lambda: model("y = Expand(one, h)", HUGE), BEYOND),
    "Tile": (lambda: model("y = Tile(x, h)", HUGE), BEYOND),
    "ConstantOfShape": (lambda: model("y = ConstantOfShape(h)", HUGE), BEYOND),
    "filled": (
        lambda: model("y = ConstantOfShape(s)", f"int64[1] s = {{{2**40}}}"),
        "more than 4 GiB",
    ),
    "Range": (
        lambda: model("y = Range(zero, n, one)", f"{HUGE}, int64 n = {{{2**62}}}"),
        "less than 2^48 in magnitude",
    ),
    "long steps": (lambda: wide("y = Range(zero, s, big)"), NARROW),
    "many steps": (lambda: wide("y = Range(zero, big, step)"), NARROW),
    "large size": (lambda: wide("y = Mul(s, big)"), NARROW),
    "negative size": (lambda: wide("y = Sub(s, big)"), NARROW),
    "least factor": (lambda: wide("p = Mul(s, least) y = ReduceProd(p)"), NARROW),
    "Pad": (
        lambda: model("y = Pad(x, p)", f"int64[4] p = {{{listed(str(2**62), 4)}}}"),
        BEYOND,
    ),
    "Resize": (
        lambda: model(
            'y = Resize<exclude_outside = 1>(x, "", "", s)',
            f"int64[2] s = {{2, {2**23}}}",
        ),
        "more than 1048576 weights",
    ),
}


def save(folder, content):
    is_model = isinstance(content, onnx.ModelProto)
    path = folder / "model.onnx"
    path.write_bytes(content.SerializeToString() if is_model else content)
    return path


@pytest.mark.parametrize("name", MODELS)
def test_models(name, tmp_path):
    build, message = MODELS[name]
    refuse_everywhere(save(tmp_path, build()), message)


def test_branches_at_the_limit_are_read(tmp_path):
    run("ingot-compile", save(tmp_path, branches(31)), "--emit=ingot")
