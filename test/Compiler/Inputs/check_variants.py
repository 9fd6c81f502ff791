"""Checks a package's plans against its report, on both sides of a range's end.

Usage: check_variants.py REPORT COMMAND...
"""

import json
import subprocess
import sys
from pathlib import Path

(target,) = json.loads(Path(sys.argv[1]).read_text())["targets"]
plans = target["functions"][0]["plans"]
for plan in plans:
    assert sum(launch["prepares"] for launch in plan["launches"]) == 1

end = plans[0]["greatest_product"]
for batch, plan in (1, plans[0]), (end, plans[0]), (end + 1, plans[1]):
    command = [*sys.argv[2:], f"--size=batch={batch}", "--kernel-times", "--json"]
    run = json.loads(subprocess.check_output(command))
    assert run["verified"]
    assert [launch["kernel"] for launch in run["kernel_times"]] == [
        target["kernels"][launch["kernel"]]["name"] for launch in plan["launches"][1:]
    ]
