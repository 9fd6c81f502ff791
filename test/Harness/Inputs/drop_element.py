"""Alters a program so that its convolution misses one element of an operand.

Usage: drop_element.py x|w INDEX < PROGRAM, where INDEX counts the elements of
one image or filter. The operand's type must have the alias !x or !w.
"""

import math
import re
import sys

name, index = sys.argv[1], int(sys.argv[2])
source = sys.stdin.read()
shape = re.findall(rf"!{name} = tensor<\d+x([\dx]+)x", source)[0]
size = math.prod(int(extent) for extent in shape.split("x"))
ones = "".join("00000000" if i == index % size else "0000803F" for i in range(size))
mask = f"tensor<{shape}xf32>"
conv = re.findall(r".*ingot\.conv.*", source)[0]
altered = f"""\
  %mask = ingot.constant dense<"0x{ones}"> : {mask}
  %masked = ingot.multiply %{name}, %mask : (!{name}, {mask}) -> !{name}
{conv.replace(f"%{name}", "%masked")}"""
print(source.replace(conv, altered))
