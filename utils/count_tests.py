"""Sums a folder of JUnit reports into one line, and exits with the verdict.

Usage: count_tests.py FOLDER [SUITE]...

Each SUITE is a test runner that exited with an error. It counts as one failure
if its report, FOLDER/SUITE.xml, is missing or blames no test.
"""

import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_outcomes(report: Path) -> Counter[str]:
    outcomes: Counter[str] = Counter()
    for case in ElementTree.parse(report).iter("testcase"):
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            outcomes["failed"] += 1
        else:
            outcomes["skipped" if "skipped" in tags else "passed"] += 1
    return outcomes


def main(folder: str, *failed_suites: str) -> int:
    suites = {path.stem: count_outcomes(path) for path in Path(folder).glob("*.xml")}
    for name in failed_suites:
        outcomes = suites.setdefault(name, Counter())
        outcomes["failed"] = max(outcomes["failed"], 1)
    total = sum(suites.values(), Counter[str]())
    print(f"{total['passed']} passed, {total['failed']} failed")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
