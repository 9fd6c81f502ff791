"""Prints the symbol, block, grid, shared bytes and size of a plan's one launch.

Usage: read_plan.py PLAN SIZE
"""

import operator
import re
import sys
from pathlib import Path

plan = Path(sys.argv[1]).read_text()
size = int(sys.argv[2])
names = {
    "s0": size,
    "add": operator.add,
    "mul": operator.mul,
    "floordiv": operator.floordiv,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": operator.mod,
}
((symbol, grid),) = re.findall(r"launch 0: (\w+)\(.*\) grid (.*)", plan)
(block,) = re.findall(r"block: (.*)", plan)
(shared_bytes,) = re.findall(r"dynamic_shared_bytes: (.*)", plan)
print(symbol, *eval(block), *eval(grid, names), shared_bytes, size)
