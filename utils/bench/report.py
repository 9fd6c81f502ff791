"""The benchmark's results, and their presentation as a table and as JSON."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean


@dataclass(frozen=True)
class Card:
    name: str
    software: str
    teraflops: float
    terabytes_per_second: float

    def get_floor_us(self, flops: int, least_bytes: int) -> float:
        return (
            max(flops / self.teraflops, least_bytes / self.terabytes_per_second) / 1e6
        )

    def __str__(self) -> str:
        return (
            f"{self.name}, {self.software}: measured {self.teraflops:.0f} TFLOP/s "
            f"in f16 and {self.terabytes_per_second:.2f} TB/s"
        )


@dataclass(frozen=True)
class Trial:
    """Ingot under one schedule (None is the default). Only right results get a time."""

    schedule: str | None
    us: float | None = None
    error: str | None = None
    #: The compiler refused an explicit schedule, which is not a failure.
    skipped: bool = False


@dataclass
class Row:
    suite: str
    case: str
    batch: int
    floor_us: float
    peers_us: dict[str, float] = field(default_factory=dict)
    #: The default schedule comes first.
    trials: list[Trial] = field(default_factory=list)

    def get_failures(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.error and not trial.skipped]

    def get_best(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.us or float("inf"))


def format_number(value: float | None, width: int, unit: str = "") -> str:
    return ("-" if value is None else f"{value:.2f}{unit}").rjust(width)


def format_row(row: Row, tuned: bool) -> str:
    us = row.trials[0].us
    line = f"{row.case:<32}{format_number(us, 9)}"
    for peer_us in row.peers_us.values():
        line += format_number(peer_us, 14) + format_number(us and peer_us / us, 8, "x")
    line += (f"{row.floor_us / us:.0%}" if us else "-").rjust(10)
    if tuned:
        best = row.get_best()
        line += (
            format_number(best.us, 9) + "  " + (best.schedule or "").replace(" ", "")
        )
    return line.rstrip() + "".join(
        f"\n  FAILED with schedule {trial.schedule or 'default'}: {trial.error}"
        for trial in row.get_failures()
    )


def format_header(row: Row, tuned: bool) -> str:
    peers = "".join(f"{peer:>14}{'ratio':>8}" for peer in row.peers_us)
    best = f"{'best':>9}" if tuned else ""
    return f"{row.suite + ' (us)':<32}{'ingot':>9}{peers}{'roofline':>10}{best}"


def average(rows: Sequence[Row]) -> Row:
    """Returns the geometric means. A case without a time leaves Ingot none."""

    def average_times(times: list[float | None]) -> float | None:
        return geometric_mean(filter(None, times)) if all(times) else None

    first = rows[0]
    return Row(
        first.suite,
        f"geometric mean of {len(rows)}, batch {first.batch}",
        first.batch,
        geometric_mean(row.floor_us for row in rows),
        {
            peer: geometric_mean(row.peers_us[peer] for row in rows)
            for peer in first.peers_us
        },
        [
            Trial(None, average_times([row.trials[0].us for row in rows])),
            Trial(None, average_times([row.get_best().us for row in rows])),
        ],
    )


def format_means(rows: Sequence[Row], tuned: bool) -> Iterator[str]:
    """Yields a line for each batch size of one suite's rows."""
    for batch in sorted({row.batch for row in rows}):
        mean = average([row for row in rows if row.batch == batch])
        yield format_row(mean, tuned)


def format_json(card: Card, rows: Sequence[Row]) -> str:
    report = {"card": card, "cases": rows}
    return json.dumps(report, default=dataclasses.asdict, indent=1)
