"""Times Ingot and its peers in one process, and checks Ingot's results."""

import argparse
import contextlib
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import torch

from bench import method, report
from bench.binding import Device, IngotError
from bench.case import Case
from bench.compiled_peers import compile_ahead, compile_peer
from bench.packages import (
    Compiled,
    Model,
    Tools,
    compile_all,
    open_device,
    parse_schedules,
)
from bench.report import Card, Row, Trial
from bench.suites import SUITES
from bench.suites.untuned import draw_fresh
from bench.tools import add_tools_option

#: The suite that is drawn from the command line's seed.
FRESH = "conv-fresh"

#: A case's packages by schedule, starting with the default, None.
Variants = dict[str | None, Compiled]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    names = [*SUITES, FRESH]
    add("suites", nargs="+", choices=names, metavar="SUITE", help=", ".join(names))
    add("--seed", type=int, default=0, help=f"of {FRESH} (default: %(default)s)")
    add("--count", type=int, default=100, help=f"of {FRESH} (default: %(default)s)")
    add("--batch", type=int, action="append", help="only this batch size; repeatable")
    add("--case", default="", metavar="REGEX", help="only cases whose name matches")
    add("--no-peers", action="store_true", help="time only Ingot")
    add(
        "--schedules",
        type=Path,
        metavar="FILE",
        help="also time each line's '[CASE-REGEX] #ingot.schedule<...>'",
    )
    add("--kernel-times", action="store_true", help="time each kernel of a network")
    add(
        "--tune",
        type=Path,
        metavar="FILE",
        help="also time each network after tuning it, with the winners kept in FILE",
    )
    add_tools_option(parser, "bin/ingot-compile", "lib/libingot-runtime.so")
    add(
        "--json",
        nargs="?",
        const=sys.stdout,
        type=argparse.FileType("w"),
        metavar="FILE",
        help="write every measurement to FILE, or else to standard output",
    )
    options = parser.parse_args()

    try:
        text = options.schedules.read_text("utf-8-sig") if options.schedules else ""
        options.schedules = parse_schedules(text)
    except (OSError, ValueError) as error:
        parser.error(f"--schedules: {error}")
    try:
        pattern = re.compile(options.case)
    except re.error as error:
        parser.error(f"--case: {error}")
    fresh = [each.make_case() for each in draw_fresh(options.seed, options.count)]
    options.cases = [
        (suite, case)
        for suite in options.suites
        for case in SUITES.get(suite, fresh)
        if pattern.search(case.name) and case.batch in (options.batch or [case.batch])
    ]
    if not options.cases:
        parser.error("no case passes --batch and --case")

    device_id = "hip:0" if torch.version.hip else "cuda:0"
    options.tools = Tools(options.tools, device_id)
    return options


def list_sources(
    options: argparse.Namespace, case: Case, folder: Path
) -> Mapping[str | None, str | Model]:
    if case.make_models:
        models = case.make_models(folder)
        if options.tune:
            default = models[None]
            default.run(options.tools, "--tune", options.tune)
            tuned = (*default.options, f"--schedules={options.tune}")
            models["tuned"] = Model(default.path, tuned)
        return models
    assert case.make_mlir
    schedules = [s for cases, s in options.schedules if cases.search(case.name)]
    return {
        schedule: case.make_mlir(schedule)
        for schedule in [None, *(schedules if case.takes_schedule else [])]
    }


def compile_cases(options: argparse.Namespace, folder: Path) -> list[Variants]:
    jobs = {
        (index, schedule): source
        for index, (_, case) in enumerate(options.cases)
        for schedule, source in list_sources(options, case, folder).items()
    }
    variants: list[Variants] = [{} for _ in options.cases]
    compiled = compile_all(options.tools, list(jobs.values()), folder)
    for (index, schedule), outcome in zip(jobs, compiled, strict=True):
        variants[index][schedule] = outcome
    return variants


@contextlib.contextmanager
def surviving(row: Row, step: str) -> Iterator[None]:
    """Notes a failure in `row`, and ends the run only if the device is lost."""
    try:
        yield
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".strip().partition("\n")[0]
        row.errors.append(f"{step}: {reason}")
        try:
            torch.cuda.synchronize()
        except RuntimeError:
            raise IngotError(f"{row.suite} {row.case}, {row.errors[-1]}") from error


def measure(
    row: Row, case: Case, variants: Variants, device: Device, with_peers: bool
) -> None:
    peers = dict(case.peers) if with_peers else {}
    if with_peers and case.compilable:
        peers["compiled"] = compile_peer(case.compilable)
    row.peers_us = dict.fromkeys(peers)
    row.trials = [Trial(schedule) for schedule in variants]
    with surviving(row, "reference"):
        workload = method.Workload(case)
    if row.errors:
        return
    for name, peer in peers.items():
        with surviving(row, f"peer {name}"):
            row.peers_us[name] = workload.time_peer(peer)
    for index, (schedule, compiled) in enumerate(variants.items()):
        if compiled.error:
            skipped = compiled.rejected and case.takes_schedule and bool(schedule)
            row.trials[index] = Trial(schedule, error=compiled.error, skipped=skipped)
            continue
        with surviving(row, f"schedule {schedule or 'default'}"):
            row.trials[index] = workload.time_ingot(
                device, compiled.package, schedule, compiled.model.sizes
            )


def run_suites(
    options: argparse.Namespace, variants: list[Variants], card: Card, rows: list[Row]
) -> None:
    """Appends to `rows`, and prints each as soon as it is known."""
    device = open_device(options.tools)
    tuned = bool(options.schedules)
    for suite in dict.fromkeys(options.suites):
        start = len(rows)
        for (owner, case), packages in zip(options.cases, variants, strict=True):
            if owner != suite:
                continue
            floor_us = card.get_floor_us(case.flops, case.least_bytes)
            row = Row(suite, case.name, case.batch, floor_us)
            if not case.flops:
                row.streamed_bytes = case.least_bytes
            measure(row, case, packages, device, not options.no_peers)
            if len(rows) == start:
                print(report.format_header(row, tuned))
            rows.append(row)
            print(report.format_row(row, tuned), flush=True)
            if options.kernel_times and case.make_models and row.trials[0].us:
                print(packages[None].model.run(options.tools, "--kernel-times"))
        print(*report.format_means(rows[start:], tuned), sep="\n")
        if not options.no_peers:
            print(report.format_spread(rows[start:]))
    if tuned:
        skipped = sum(trial.skipped for row in rows for trial in row.trials)
        print(f"Skipped {skipped} schedules that the compiler rejected")
    print(card)


def benchmark(options: argparse.Namespace, folder: Path) -> list[Row]:
    # The compile workers hand their translations of PTX over through this.
    os.environ["CUDA_CACHE_PATH"] = str(folder / "cuda-cache")
    os.environ["CUDA_CACHE_MAXSIZE"] = str((4 << 30) - 1)
    device = open_device(options.tools)
    variants = compile_cases(options, folder)
    if not options.no_peers:
        compile_ahead([(s, case.name) for s, case in options.cases if case.compilable])
    method.set_up()
    card = method.measure_card(device.name)
    rows: list[Row] = []
    table = sys.stderr if options.json is sys.stdout else sys.stdout
    try:
        with contextlib.redirect_stdout(table):
            run_suites(options, variants, card, rows)
    finally:
        if options.json:
            print(report.format_json(card, rows), file=options.json, flush=True)
    return rows


def main() -> int:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as folder:
            rows = benchmark(options, Path(folder))
    except IngotError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 1 if any(row.get_failures() for row in rows) else 0
