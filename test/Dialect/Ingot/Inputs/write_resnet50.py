"""Prints ResNet-50 as an exporter gives it: NCHW, with every op by itself."""

import math

lines: list[str] = []
arguments = ["%image: tensor<8x3x224x224xf16>"]
shapes = {"%image": [8, 3, 224, 224]}


def type_of(value: str) -> str:
    return f"tensor<{'x'.join(map(str, shapes[value]))}xf16>"


def weights(*shape: int) -> str:
    name = f"%w{len(arguments)}"
    shapes[name] = list(shape)
    arguments.append(f"{name}: {type_of(name)} {{ingot.immutable}}")
    return name


def emit(
    op: str, operands: list[str], shape: list[int], clauses: str = "", types: str = ""
) -> str:
    name = f"%{len(lines)}"
    shapes[name] = shape
    types = types or f"({', '.join(map(type_of, operands))}) -> {type_of(name)}"
    lines.append(f"  {name} = ingot.{op} {', '.join(operands)} {clauses} : {types}")
    return name


def relu(x: str) -> str:
    return emit("activation relu", [x], shapes[x], types=type_of(x))


def layer(x: str, channels: int, taps: int, stride: int = 1) -> str:
    n, c, side, _ = shapes[x]
    clauses = f"layout NCHW strides {[stride] * 2} padding {[taps // 2] * 2}"
    shape = [n, channels, side // stride, side // stride]
    y = emit("conv", [x, weights(channels, c, taps, taps)], shape, clauses)
    parameters = [weights(channels) for _ in range(4)]
    types = f"{type_of(y)}, {type_of(parameters[0])}"
    return emit(
        "batchnorm spatial",
        [y, *parameters],
        shape,
        "layout NCHW epsilon 1.0e-5",
        types,
    )


x = relu(layer("%image", 64, 7, 2))
window = "layout NCHW window [3, 3] strides [2, 2] padding [1, 1]"
x = emit("pool max", [x], [8, 64, 56, 56], window)
for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
    for block in range(blocks):
        stride = 2 if block == 0 and width > 64 else 1
        y = layer(relu(layer(relu(layer(x, width, 1)), width, 3, stride)), 4 * width, 1)
        shortcut = layer(x, 4 * width, 1, stride) if block == 0 else x
        x = relu(emit("add", [y, shortcut], shapes[y]))
x = emit("pool average", [x], [8, 2048, 1, 1], "layout NCHW")
x = emit("reshape", [x], [8, math.prod(shapes[x][1:])])
x = emit("matmul", [x, weights(1000, 2048)], [8, 1000], "transpose_rhs")
x = emit("add", [x, weights(1000)], [8, 1000])

print(f"func.func @resnet50({', '.join(arguments)}) -> {type_of(x)} {{")
print(*lines, f"  return {x} : {type_of(x)}", "}", sep="\n")
