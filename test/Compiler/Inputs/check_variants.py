"""Checks that the plans of a report's one function prepare their weights as one."""

import json
import sys
from pathlib import Path

(function,) = json.loads(Path(sys.argv[1]).read_text())["targets"][0]["functions"]
plans = function["plans"]
assert len(plans) > 1
for plan in plans:
    assert sum(launch["prepares"] for launch in plan["launches"]) == 1
needs = [plan["workspace_bytes"] for plan in plans]
assert needs == sorted(needs), needs
