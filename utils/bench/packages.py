"""Compiles the cases' MLIR to packages, on all cores."""

import functools
import multiprocessing
import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.binding import Device, IngotError, Program

BAD_INPUT = 2


@dataclass(frozen=True)
class Tools:
    """A folder with bin/ and lib/, such as a build tree, and a device to use."""

    folder: Path
    device_id: str

    @property
    def compiler(self) -> Path:
        return self.folder / "bin" / "ingot-compile"

    @property
    def runtime(self) -> Path:
        return self.folder / "lib" / "libingot-runtime.so"


@functools.cache
def open_device(tools: Tools) -> Device:
    return Device(tools.runtime, tools.device_id)


@dataclass(frozen=True)
class Compiled:
    package: Path
    error: str | None = None
    #: The compiler refused the input, as opposed to failing on it.
    rejected: bool = False


def compile_one(tools: Tools, mlir: str, package: Path) -> Compiled:
    device = open_device(tools)
    source = package.with_suffix(".mlir")
    source.write_text(mlir)
    process = subprocess.run(
        [tools.compiler, source, "--no-cache", "--target", device.chip, "-o", package],
        capture_output=True,
        text=True,
        errors="replace",
    )
    if process.returncode != 0:
        reason = process.stderr.strip().removeprefix(f"{source}:").partition("\n")[0]
        return Compiled(
            package,
            error=f"ingot-compile exited with {process.returncode}: {reason}",
            rejected=process.returncode == BAD_INPUT,
        )
    # Loading leaves the driver's translation of PTX in its disk cache, so that
    # this work too is spread over the cores.
    try:
        Program(device, package).close()
    except IngotError as error:
        return Compiled(package, error=str(error))
    return Compiled(package)


def compile_all(tools: Tools, sources: Sequence[str], folder: Path) -> list[Compiled]:
    packages = [folder / f"{index}.ingot" for index in range(len(sources))]
    # A forked child could not use the GPU.
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return list(pool.map(functools.partial(compile_one, tools), sources, packages))


def parse_schedules(text: str) -> list[tuple[re.Pattern[str], str]]:
    """Reads lines of `[CASE-REGEX] #ingot.schedule<...>` as (cases, "<...>")."""
    schedules = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not (content := line.partition("//")[0].strip()):
            continue
        match = re.fullmatch(r"(.*?)\s*#ingot\.schedule(<.*>)", content)
        if not match:
            raise ValueError(f"line {number}: expected #ingot.schedule<...>")
        try:
            schedules.append((re.compile(match[1]), match[2]))
        except re.error as error:
            raise ValueError(f"line {number}: {error}") from error
    return schedules
