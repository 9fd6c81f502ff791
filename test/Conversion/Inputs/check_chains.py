"""Runs seeded blocks of layers as chains, and compares them with the reference.

check_chains.py FOLDER DEVICE CHIP FIRST_SEED COUNT
"""

import random
import subprocess
import sys
from pathlib import Path


class Block:
    """Writes a function on NHWC tensors. A value is its name and its shape."""

    def __init__(self, rng):
        self.rng = rng
        self.element = rng.choice(["f16", "f16", "bf16", "f32"])
        self.batch = rng.choice([1, 2, 3, "?"])
        self.arguments, self.lines = [], []
        self.count = 0

    def name(self, shape):
        self.count += 1
        return f"%v{self.count}", shape

    def type(self, value):
        return f"tensor<{'x'.join(map(str, value[1]))}x{self.element}>"

    def argument(self, shape, note=""):
        value = self.name(shape)
        if shape[0] == "?":
            note = ' {ingot.dims = ["n"]}'
        self.arguments.append(f"{value[0]}: {self.type(value)}{note}")
        return value

    def image(self, channels, like=None):
        sides = like[1][1:3] if like else [self.rng.randint(3, 19) for _ in "hw"]
        return self.argument((self.batch, *sides, channels))

    def channels(self, most):
        step = self.rng.choice([1, 8, 8, 32])
        return max(self.rng.randint(1, max(most // step, 1)) * step, 2)

    def add(self, shape, text, *operands):
        value = self.name(shape)
        types = ", ".join(map(self.type, operands))
        self.lines.append(f"{value[0]} = {text} : ({types}) -> {self.type(value)}")
        return value

    def slide(self, x, channels, size, stride):
        pad = size // 2
        sides = [(side + 2 * pad - size) // stride + 1 for side in x[1][1:3]]
        text = f"strides [{stride}, {stride}] padding [{pad}, {pad}]"
        return (self.batch, *sides, channels), text

    def conv(self, x, channels, size=1, stride=1, groups=1, addend=None):
        filters = (channels, size, size, x[1][3] // groups)
        w = self.argument(filters, " {ingot.immutable}")
        bias = self.argument((channels,), " {ingot.immutable}")
        shape, text = self.slide(x, channels, size, stride)
        text = f"ingot.conv {x[0]}, {w[0]} layout NHWC {text} groups {groups}"
        y = self.add(shape, text, x, w)
        for other in filter(None, [bias, addend]):
            y = self.add(shape, f"ingot.add {y[0]}, {other[0]}", y, other)
        result = self.name(shape)
        self.lines.append(
            f"{result[0]} = ingot.activation relu {y[0]} : {self.type(y)}"
        )
        return result

    def pool(self, x):
        kind = self.rng.choice(["max", "average"])
        size = self.rng.choice([2, 3])
        shape, text = self.slide(x, x[1][3], size, 2)
        window = f"window [{size}, {size}]"
        return self.add(
            shape, f"ingot.pool {kind} {x[0]} layout NHWC {window} {text}", x
        )

    def finish(self, results):
        types = ", ".join(map(self.type, results))
        names = ", ".join(name for name, _ in results)
        sizes = ' attributes {ingot.sizes = [#ingot.size<"n", 3, 4>]}'
        return "\n".join(
            [
                f"func.func @block({', '.join(self.arguments)}) -> ({types})"
                + (sizes if self.batch == "?" else "")
                + " {",
                *self.lines,
                f"return {names} : {types}\n}}\n",
            ]
        )


def inverted_residual(b):
    x = b.image(b.channels(32))
    stride, wide = b.rng.choice([1, 2]), b.channels(160)
    y = b.conv(b.conv(x, wide), wide, b.rng.choice([3, 5]), stride, groups=wide)
    results = [y] if b.rng.random() < 0.3 else []
    if stride == 1:
        return [*results, b.conv(y, x[1][3], addend=x)]
    return [*results, b.conv(y, b.channels(48))]


def bottleneck(b):
    narrow, wide = b.channels(64), b.channels(300)
    t = b.conv(b.image(narrow), narrow, 3, b.rng.choice([1, 1, 2]))
    if b.rng.random() < 0.5:
        y = b.conv(t, wide, addend=b.image(wide, like=t))
    else:
        y = b.conv(b.image(b.channels(40), like=t), wide, addend=b.conv(t, wide))
    return [y, b.conv(y, b.channels(64))]


def stem(b):
    x = b.image(b.rng.choice([1, 3, 4]))
    size = b.rng.choice([3, 5, 7])
    return [b.pool(b.conv(x, b.channels(64), size, b.rng.choice([1, 2])))]


def run(*command, given=None):
    process = subprocess.run(command, input=given, capture_output=True, text=True)
    if process.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))}\n{process.stdout}{process.stderr}")
    return process.stdout


def main(folder, device, chip, first, count):
    Path(folder).mkdir(exist_ok=True)
    chained = 0
    for seed in range(int(first), int(first) + int(count)):
        block = Block(random.Random(seed))
        kind = [inverted_residual, bottleneck, stem][seed % 3]
        source, tiled = (Path(folder, f"{seed}{end}.mlir") for end in ("", "-tiled"))
        source.write_text(block.finish(kind(block)))
        fused = run("ingot-compile", source, "--emit=fused")
        tiling = f"--convert-ingot-to-tile=chip={chip} chains=always"
        tiled.write_text(run("ingot-opt", tiling, given=fused))
        layers = source.read_text().count("layout NHWC")
        launches = sum(
            "tile.launch" in line and "prepare" not in line
            for line in tiled.read_text().splitlines()
        )
        chained += launches < layers
        run("ingot-run", tiled, "--device", device, "--verify", "--reference", source)
    # Large windows of f32 may not fit the shared memory.
    if 3 * chained < 2 * int(count):
        sys.exit(f"only {chained} of {count} blocks had a chain")


if __name__ == "__main__":
    main(*sys.argv[1:])
