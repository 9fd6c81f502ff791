"""Tests of the parts of the benchmark that need neither PyTorch nor a GPU."""

import json

import pytest

from bench import chart
from bench.packages import parse_schedules
from bench.report import (
    Card,
    Row,
    Trial,
    format_json,
    format_means,
    format_row,
    format_spread,
)

CARD = Card("Card", "PyTorch", teraflops=800, terabytes_per_second=3)


def make_row(batch, peer_us, *trials):
    return Row("suite", "case", batch, 1.0, {"peer": peer_us}, list(trials))


def test_floor_is_the_slower_of_arithmetic_and_traffic():
    assert CARD.get_floor_us(flops=8 * 10**9, least_bytes=3 * 10**6) == 10
    assert CARD.get_floor_us(flops=8 * 10**9, least_bytes=60 * 10**6) == 20


def test_row_gives_ratio_roofline_and_best_schedule():
    rejected = Trial("<stages = 99>", error="too many", skipped=True)
    row = make_row(1, 6.0, Trial(None, 4.0), rejected, Trial("<stages = 3>", 2.0))
    assert format_row(row, tuned=True).split() == [
        *("case", "4.00", "6.00", "1.50x", "25%", "2.00", "<stages=3>")
    ]
    assert not row.get_failures()


def test_other_packages_of_a_case_get_a_line_each():
    row = make_row(1, 6.0, Trial(None, 4.0), Trial("run-time batch", 5.0))
    _, line = format_row(row, tuned=False).splitlines()
    assert line.split()[:4] == ["run-time", "batch", "5.00", "1.25x"]


def test_means_are_geometric_and_apart_for_each_batch():
    rows = [
        make_row(1, 4.0, Trial(None, 2.0)),
        make_row(64, 5.0, Trial(None, 10.0)),
        make_row(1, 16.0, Trial(None, 8.0)),
    ]
    small, large = format_means(rows, tuned=False)
    assert small.split()[-5:] == ["1", "4.00", "8.00", "2.00x", "25%"]
    assert large.split()[-5:] == ["64", "10.00", "5.00", "0.50x", "10%"]


def test_wrong_result_is_shown_and_leaves_no_mean():
    wrong = make_row(1, 4.0, Trial(None, error="3 of 9 elements wrong"))
    assert "FAILED with schedule default: 3 of 9" in format_row(wrong, tuned=False)
    (mean,) = format_means([wrong, make_row(1, 4.0, Trial(None, 1.0))], tuned=False)
    assert mean.split()[-4:] == ["-", "4.00", "-", "-"]


def test_fastest_peer_is_chosen_case_by_case():
    rows = [
        Row("suite", "case", 1, 1.0, {"a": a, "b": b}, [Trial(None, 2.0)])
        for a, b in [(2.0, 32.0), (32.0, 8.0)]
    ]
    (mean,) = format_means(rows, tuned=False)
    assert mean.split()[-7:-1] == ["8.00", "4.00x", "16.00", "8.00x", "4.00", "2.00x"]


def test_failed_peer_is_shown_and_leaves_no_fastest():
    row = Row("suite", "case", 1, 1.0, {"a": 4.0, "b": None}, [Trial(None, 2.0)])
    row.errors.append("peer b: out of memory")
    times, failure = format_row(row, tuned=False).splitlines()
    assert times.split()[2:] == ["4.00", "2.00x", "-", "-", "-", "-", "50%"]
    assert failure == "  FAILED with peer b: out of memory"


def test_large_cases_get_a_mean_of_their_own():
    small, large = (make_row(64, 4.0, Trial(None, us)) for us in (8.0, 2.0))
    small.streamed_bytes, large.streamed_bytes = 10**6, 10**9
    every, only_large = format_means([small, large], tuned=False)
    assert every.endswith("25%")
    assert "of 1, above 100 MB" in only_large
    assert only_large.endswith("50%")


def test_spread_counts_the_losses_and_names_the_worst():
    rows = [make_row(1, 4.0, Trial(None, us)) for us in (2.0, 8.0, 5.0, None)]
    rows[1].case = "slowest"
    assert format_spread(rows) == "Lost 2 of 3 cases; worst ratio 0.50, slowest"


def test_chart_takes_means_and_worst_cases_from_the_tables():
    page = """
| Case | Inference | cuDNN | Ratio | Training | cuDNN | Ratio |
|---|---|---|---|---|---|---|
| `a` | 1 | 8 | 8.00 | 2 | 1 | 0.50 |
| `b` | 1 | 2 | 2.00 | 1 | 8 | 8.00 |
| Geometric mean | 1 | 4 | **4.00** | 1.4 | 2.8 | **2.00** |

| Suite | Ratio | Worst ratio |
|---|---|---|
| `conv`, batch 1 | **1.07** | 0.83, `n1` |
"""
    assert list(chart.read_bars(page)) == [
        ("rnn-infer", [4, 2]),
        ("rnn-train", [2, 0.5]),
        ("conv, batch 1", [1.07, 0.83]),
    ]


def test_chart_is_that_of_the_page():
    assert chart.CHART.read_text() == chart.draw(chart.PAGE.read_text())


def test_json_has_every_trial():
    row = make_row(1, 6.0, Trial(None, 4.0), Trial("<stages = 3>", 2.0))
    report = json.loads(format_json(CARD, [row]))
    assert report["card"]["name"] == "Card"
    assert [trial["us"] for trial in report["cases"][0]["trials"]] == [4.0, 2.0]


def test_schedules_apply_to_matching_cases():
    every, some = parse_schedules(
        "// A comment\r\n\r\n#ingot.schedule<stages = 2>\r\n"
        "^n64 .* f3\t#ingot.schedule<tile_m = 64> // Another\r\n"
    )
    assert (every[1], some[1]) == ("<stages = 2>", "<tile_m = 64>")
    assert every[0].search("n1 c3 f7")
    assert some[0].search("n64 c64 f3")
    assert not some[0].search("n1 c64 f3")


@pytest.mark.parametrize("line", ["tile_m = 64", "( #ingot.schedule<stages = 2>"])
def test_bad_schedule_names_its_line(line):
    with pytest.raises(ValueError, match="line 2"):
        parse_schedules("\n" + line)
