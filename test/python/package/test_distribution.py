"""The package's stubs and scripts, and its manners beside other compilers."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import onnx
import pytest

import ingot

ROOT = Path(__file__).resolve().parents[3]
PACKAGE = Path(ingot.__file__).parent


def run_python(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    subprocess.run([sys.executable, *arguments], env=environment, check=True, **options)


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
def test_shares_a_process_with_other_compilers(order):
    """Each has an LLVM or a protobuf of its own."""
    others = ["triton", "torch", "onnx"]
    names = ["ingot", *others] if order == "first" else [*others, "ingot"]
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["" : 17]>
        relu (float[4] x) => (float[4] y) { y = Relu(x) }"""
    )
    script = Path(__file__).with_name("cohabit.py")
    run_python(script, *names, input=model.SerializeToString())
