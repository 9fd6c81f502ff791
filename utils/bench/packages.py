"""Compiles the cases' programs to packages, on all cores."""

import functools
import multiprocessing
import re
import subprocess
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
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
    def runner(self) -> Path:
        return self.folder / "bin" / "ingot-run"

    @property
    def runtime(self) -> Path:
        return self.folder / "lib" / "libingot-runtime.so"


@functools.cache
def open_device(tools: Tools) -> Device:
    return Device(tools.runtime, tools.device_id)


@dataclass(frozen=True)
class Model:
    """A file with the options to compile it, and the run-time sizes to call it at."""

    path: Path
    options: tuple[str, ...] = ()
    sizes: tuple[int, ...] = field(default=(), compare=False)

    def run(self, tools: Tools, *options: str | Path) -> str:
        """Returns what ingot-run prints."""
        process = subprocess.run(
            [
                tools.runner,
                self.path,
                *self.options,
                "--device",
                tools.device_id,
                *options,
            ],
            capture_output=True,
            text=True,
            errors="replace",
        )
        if process.returncode != 0:
            raise IngotError(f"ingot-run {self.path.name}: {process.stderr.strip()}")
        return process.stdout


@dataclass(frozen=True)
class Compiled:
    model: Model
    package: Path
    error: str | None = None
    #: The compiler refused the input, as opposed to failing on it.
    rejected: bool = False


def compile_one(tools: Tools, model: Model, package: Path) -> Compiled:
    device = open_device(tools)
    source = model.path
    options = [*model.options, "--no-cache", "--target", device.chip]
    process = subprocess.run(
        [tools.compiler, source, *options, "-o", package],
        capture_output=True,
        text=True,
        errors="replace",
    )
    if process.returncode != 0:
        reason = process.stderr.strip().removeprefix(f"{source}:").partition("\n")[0]
        return Compiled(
            model,
            package,
            error=f"ingot-compile exited with {process.returncode}: {reason}",
            rejected=process.returncode == BAD_INPUT,
        )
    # Loading leaves the driver's translation of PTX in its disk cache, so that
    # this work too is spread over the cores.
    try:
        Program(device, package).close()
    except IngotError as error:
        return Compiled(model, package, error=str(error))
    return Compiled(model, package)


def compile_all(
    tools: Tools, sources: Sequence[str | Model], folder: Path
) -> list[Compiled]:
    """Takes MLIR text or models. Those that differ only in sizes share a package."""
    models = []
    for index, source in enumerate(sources):
        if isinstance(source, str):
            (path := folder / f"{index}.mlir").write_text(source)
            source = Model(path)
        models.append(source)
    packages = {model: folder / f"{i}.ingot" for i, model in enumerate(models)}
    # A forked child could not use the GPU.
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        done = pool.map(
            functools.partial(compile_one, tools), packages, packages.values()
        )
        outcomes = dict(zip(packages, done, strict=True))
    return [replace(outcomes[model], model=model) for model in models]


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
