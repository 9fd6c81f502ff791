"""The benchmark's results, and their presentation as a table and as JSON."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

#: Traffic from which caches and launches hardly flatter or hide the bandwidth.
LARGE_BYTES = 100 * 10**6
NAME_WIDTH = 36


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
    """Ingot under a schedule or label, or None. Only right results get a time."""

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
    #: None for a peer that failed.
    peers_us: dict[str, float | None] = field(default_factory=dict)
    #: The default schedule comes first.
    trials: list[Trial] = field(default_factory=list)
    #: Steps that raised an exception.
    errors: list[str] = field(default_factory=list)
    #: The least traffic, if that alone sets the floor.
    streamed_bytes: int = 0

    def get_failures(self) -> list[str]:
        return self.errors + [
            f"schedule {trial.schedule or 'default'}: {trial.error}"
            for trial in self.trials
            if trial.error and not trial.skipped
        ]

    def get_columns_us(self) -> dict[str, float | None]:
        """Returns the peers' times, and after several the least of them."""
        times = self.peers_us.values()
        if len(times) < 2 or "fastest" in self.peers_us:
            return self.peers_us
        fastest = min(filter(None, times)) if all(times) else None
        return self.peers_us | {"fastest": fastest}

    def get_best(self) -> Trial:
        return min(self.trials, key=lambda trial: trial.us or float("inf"))


def format_number(value: float | None, width: int, unit: str = "") -> str:
    return ("-" if value is None else f"{value:.2f}{unit}").rjust(width)


def format_row(row: Row, tuned: bool) -> str:
    us = row.trials[0].us
    line = f"{row.case:<{NAME_WIDTH}}{format_number(us, 9)}"
    for peer_us in row.get_columns_us().values():
        ratio = us and peer_us and peer_us / us
        line += format_number(peer_us, 14) + format_number(ratio, 8, "x")
    line += (f"{row.floor_us / us:.0%}" if us else "-").rjust(10)
    if tuned:
        best = row.get_best()
        line += (
            format_number(best.us, 9) + "  " + (best.schedule or "").replace(" ", "")
        )
    line = line.rstrip()
    for trial in [] if tuned else row.trials[1:]:
        if trial.schedule:
            ratio = us and trial.us and trial.us / us
            line += (
                f"\n{'  ' + trial.schedule:<{NAME_WIDTH}}{format_number(trial.us, 9)}"
            )
            line += f"{format_number(ratio, 8, 'x')} the default's time"
    return "\n  FAILED with ".join([line, *row.get_failures()])


def format_header(row: Row, tuned: bool) -> str:
    peers = "".join(f"{peer:>14}{'ratio':>8}" for peer in row.get_columns_us())
    share = "bandwidth" if row.streamed_bytes else "roofline"
    best = f"{'best':>9}" if tuned else ""
    return f"{row.suite + ' (us)':<{NAME_WIDTH}}{'ingot':>9}{peers}{share:>10}{best}"


def average(rows: Sequence[Row], label: str) -> Row:
    """Returns the geometric means. A case without a time leaves its column none."""

    def average_times(times: list[float | None]) -> float | None:
        return geometric_mean(filter(None, times)) if all(times) else None

    first = rows[0]
    return Row(
        first.suite,
        f"geometric mean of {len(rows)}, {label}",
        first.batch,
        geometric_mean(row.floor_us for row in rows),
        {
            peer: average_times([row.get_columns_us()[peer] for row in rows])
            for peer in first.get_columns_us()
        },
        [
            Trial(None, average_times([row.trials[0].us for row in rows])),
            Trial(None, average_times([row.get_best().us for row in rows])),
        ],
    )


def format_means(rows: Sequence[Row], tuned: bool) -> Iterator[str]:
    """Yields a line for each batch size of a suite's rows, and for its large ones."""
    for batch in sorted({row.batch for row in rows}):
        label = f"batch {batch}" if batch else "mixed batches"
        mean = average([row for row in rows if row.batch == batch], label)
        yield format_row(mean, tuned)
    large = [row for row in rows if row.streamed_bytes > LARGE_BYTES]
    if 0 < len(large) < len(rows):
        yield format_row(average(large, f"above {LARGE_BYTES // 10**6} MB"), tuned)


def format_spread(rows: Sequence[Row]) -> str:
    """Says how often Ingot loses to the fastest peer, and where by the most."""
    ratios = [
        (min(filter(None, row.peers_us.values())) / row.trials[0].us, row.case)
        for row in rows
        if row.trials[0].us and any(row.peers_us.values())
    ]
    if not ratios:
        return "No ratios"
    worst, case = min(ratios)
    lost = sum(ratio < 1 for ratio, _ in ratios)
    return f"Lost {lost} of {len(ratios)} cases; worst ratio {worst:.2f}, {case}"


def format_json(card: Card, rows: Sequence[Row]) -> str:
    report = {"card": card, "cases": rows}
    return json.dumps(report, default=dataclasses.asdict, indent=1)
