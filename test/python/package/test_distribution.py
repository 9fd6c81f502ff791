"""The package's stubs and scripts, and its manners beside other compilers."""

import importlib.util
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import ingot

ROOT = Path(__file__).resolve().parents[3]
PACKAGE = Path(ingot.__file__).parent


def run_python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    subprocess.run([sys.executable, *arguments], env=environment, check=True)


@pytest.mark.parametrize("name", ["_runtime", "_compiler"])
def test_stubs_are_current(name, tmp_path):
    """If not, run the same command with python/ingot as its folder."""
    stub = tmp_path / f"{name}.pyi"
    run_python("-m", "nanobind.stubgen", "-m", f"ingot.{name}", "-o", stub)
    assert stub.read_text() == (ROOT / "python/ingot" / stub.name).read_text()


def test_every_tool_is_a_script():
    scripts = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    usage = subprocess.run(PACKAGE / "bin/ingot-tools", capture_output=True, text=True)
    assert usage.returncode == 2
    assert sorted(usage.stderr.rpartition(":")[2].split()) == sorted(scripts)


@pytest.mark.parametrize("order", ["first", "last"])
def test_shares_a_process_with_triton_and_pytorch(order):
    """Each has an LLVM or a protobuf of its own. PyTorch is used if installed."""
    others = ["triton", *(["torch"] if importlib.util.find_spec("torch") else [])]
    names = ["ingot", *others] if order == "first" else [*others, "ingot"]
    run_python(Path(__file__).with_name("cohabit.py"), *names)
