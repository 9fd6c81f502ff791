"""Draws docs/performance.svg from the tables of docs/performance.md."""

import math
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
CHART = PAGE.with_suffix(".svg")

#: In pixels. The axis is logarithmic, so a loss is as long as an equal win.
WIDTH, TOP, ROW, BAR, LABELS, DOUBLING = 740, 64, 28, 11, 210, 130
TICKS = [0.5, 1, 2, 4]
#: For the mean and the worst case.
FASTER, SLOWER = ("#1f66ad", "#8fb8e0"), ("#c4320a", "#c4320a")


class Bars(NamedTuple):
    label: str
    #: A suite's mean and its worst case, or a network's one ratio.
    ratios: list[float]


def read_tables(page: str) -> Iterator[list[dict[str, str]]]:
    """Yields each table's rows. An RNN's ratio is named after its times."""
    for table in re.findall(r"(?:^\|.*\n)+", page.replace("`", ""), re.MULTILINE):
        titles, _, *rows = (
            [cell.strip(" *") for cell in line.split("|")[1:-1]]
            for line in table.splitlines()
        )
        keys = [
            f"{titles[index - 2]} {title}" if titles[0] == "Case" else title
            for index, title in enumerate(titles)
        ]
        yield [dict(zip(keys, row, strict=True)) for row in rows]


def read_bars(page: str) -> Iterator[Bars]:
    rnn_suites = iter(["rnn-infer", "rnn-train", "rnn-other"])
    for rows in read_tables(page):
        for row in rows:
            if "Network" in row:
                label = f"{row['Network']}, batch {row['Batch']}"
                yield Bars(label, [float(row["Ratio to the faster"])])
            elif "Suite" in row:
                worst = row["Worst ratio"].partition(",")[0]
                yield Bars(row["Suite"], [float(row["Ratio"]), float(worst)])
        for column in "Inference Ratio", "Training Ratio":
            if column in rows[0]:
                *cases, mean = (float(row[column]) for row in rows)
                yield Bars(next(rnn_suites), [mean, min(cases)])


def place(ratio: float) -> float:
    return round(LABELS + 40 + DOUBLING * math.log2(ratio / TICKS[0]), 1)


def write(x: float, y: float, text: str, anchor: str = "start", size: int = 12) -> str:
    return (
        f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" font-size="{size}">'
        f"{escape(text)}</text>"
    )


def draw_bars(bars: Bars, middle: float) -> Iterator[str]:
    yield write(LABELS - 10, middle + 4, bars.label, "end")
    for index, ratio in enumerate(bars.ratios):
        top = middle + BAR * (index - len(bars.ratios) / 2)
        left, right = sorted([place(1), place(ratio)])
        colour = (FASTER if ratio >= 1 else SLOWER)[index]
        yield (
            f'<rect x="{left:g}" y="{top:g}" width="{right - left:.1f}" '
            f'height="{BAR - 1}" fill="{colour}"/>'
        )
        x, anchor = (right + 4, "start") if ratio >= 1 else (left - 4, "end")
        yield write(x, top + BAR - 2, f"{ratio:.2f}", anchor, size=10)


def draw(page: str) -> str:
    rows = list(read_bars(page))
    bottom = TOP + ROW * len(rows)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{bottom + 10}" font-family="sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>',
        write(10, 20, "Times as fast as the fastest peer, on an H100", size=14),
        write(10, 38, "Upper bar: geometric mean. Lower bar: worst case. Red: slower."),
    ]
    for tick in TICKS:
        x, colour = place(tick), "black" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x:g} {TOP}V{bottom}" stroke="{colour}"/>')
        parts.append(write(x, TOP - 5, f"{tick}x", "middle"))
    for index, bars in enumerate(rows):
        parts += draw_bars(bars, TOP + ROW * (index + 0.5))
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw(PAGE.read_text()))
