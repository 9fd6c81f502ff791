"""The examples, against what pip installs into a fresh environment."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from example_checks import (
    ROOT,
    build_project,
    check_classifier,
    check_engine,
    check_self_contained,
    run,
)

pytestmark = pytest.mark.skipif(
    os.environ.get("INGOT_TEST_FULL") != "1", reason="full tier"
)


def check_installation(requirement, folder):
    tools = folder / "venv/bin"
    python = tools / "python"
    run(sys.executable, "-m", "venv", folder / "venv")
    run(python, "-m", "pip", "install", requirement, "pillow", cwd=folder)
    check_classifier(python, folder)

    package = run(python, "-c", "import ingot; print(*ingot.__path__)", cwd=folder)
    for name in ("c-engine", "cpp-engine"):
        build = build_project(ROOT / "examples" / name, package.strip(), folder)
        check_engine(build / "engine", tools, folder, compiles=name == "cpp-engine")
    example = ROOT / "examples/runtime-batch.mlir"
    assert "Verified" in run(tools / "ingot-run", example, "--verify", "--device=sim")
    assert subprocess.run([tools / "ingot-compile", "missing.mlir"]).returncode == 2
    return Path(package.strip())


def test_wheel(tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("ingot_mlir-*.whl")
    package = check_installation(wheel, tmp_path)
    assert {"py.typed", "_runtime.pyi"} <= {path.name for path in package.iterdir()}
    for library in package.rglob("*.so"):
        check_self_contained(library, package)


def test_git_url(tmp_path):
    check_installation(f"git+{ROOT.as_uri()}", tmp_path)
