"""Prints a program that computes running sums in the given number of steps."""

import sys

steps = int(sys.argv[1])
returned = range(1, steps + 1) if "--return-all" in sys.argv else [steps]
types = ", ".join("!t" for _ in returned)
print(f"!t = tensor<{2**steps}xf32>")
print(f"func.func @sums(%v0: !t) -> ({types}) {{")
for i in range(steps):
    print(f"""  %v{i + 1} = ingot.pointwise (%a = %v{i}, %b = %v{i})
      maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i - {2**i})>]
      : (!t, !t) -> !t {{
    %sum = arith.addf %a, %b : f32
    ingot.yield %sum : f32
  }}""")
print(f"  return {', '.join(f'%v{i}' for i in returned)} : {types}\n}}")
