"""Tests of the last line of utils/check.sh."""

import pytest

from count_tests import main

PASSING = "<testcase/><testcase><system-out/></testcase><testcase><skipped/></testcase>"
FAILING = "<testcase><failure/></testcase><testcase><error/></testcase>"


@pytest.mark.parametrize(
    ("cases", "failed_suites", "line", "status"),
    [
        (PASSING, [], "2 passed, 0 failed", 0),
        (PASSING + FAILING, ["lit"], "2 passed, 2 failed", 1),
        (PASSING, ["lit", "pytest"], "2 passed, 2 failed", 1),
    ],
)
def test_counts(tmp_path, capsys, cases, failed_suites, line, status):
    (tmp_path / "lit.xml").write_text(f"<testsuite>{cases}</testsuite>")
    assert main(str(tmp_path), *failed_suites) == status
    assert capsys.readouterr().out == line + "\n"
