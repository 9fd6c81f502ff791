"""Finds and runs Ingot's tools."""

import argparse
import subprocess
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"


def run_tool(*command: str | Path, source: str | None = None) -> bytes:
    """Returns a tool's standard output."""
    return subprocess.run(
        command,
        input=source.encode() if source else None,
        stdout=subprocess.PIPE,
        check=True,
    ).stdout


def add_tools_option(parser: argparse.ArgumentParser, *files: str) -> None:
    """Adds --tools, a folder that must hold `files`."""

    def check(text: str) -> Path:
        folder = Path(text).resolve()
        for file in files:
            if not (folder / file).is_file():
                raise argparse.ArgumentTypeError(f"there is no {folder / file}")
        return folder

    parser.add_argument(
        "--tools",
        type=check,
        default=str(BUILD),
        metavar="DIR",
        help=f"holds {' and '.join(files)} (default: build)",
    )


def add_page_options(parser: argparse.ArgumentParser, page: Path) -> None:
    """Adds the options of a script that counts for a page of the docs."""
    text = f"rewrite docs/{page.name} too"
    parser.add_argument("--update-docs", action="store_true", help=text)
    add_tools_option(parser, "bin/ingot-run", "lib/libingot-sim.so")
