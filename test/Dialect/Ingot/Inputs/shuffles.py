"""Prints a program that reshapes and transposes a tensor 30 times."""

import random

factors, last = [2, 3, 5, 7, 11], "tensor<6x35x11xf16>"
draws, lines = random.Random(0), []
for i in range(30):
    draws.shuffle(factors)
    a, b, c = factors[0] * factors[1], factors[2] * factors[3], factors[4]
    cut, turned = f"tensor<{a}x{b}x{c}xf16>", f"tensor<{c}x{b}x{a}xf16>"
    lines += [
        f"%r{i} = ingot.reshape %v{i} : ({last}) -> {cut}",
        f"%v{i + 1} = ingot.transpose %r{i} order [2, 1, 0] : ({cut}) -> {turned}",
    ]
    last = turned
print(f"func.func @shuffles(%v0: tensor<6x35x11xf16>) -> {last} {{")
print(*lines, f"return %v30 : {last}", "}", sep="\n")
