"""Other projects, built against an installed tree."""

import os
import shlex
import sys
from pathlib import Path

import pytest
from example_checks import (
    INPUTS,
    ROOT,
    build_project,
    check_classifier,
    check_engine,
    check_self_contained,
    run,
)


@pytest.mark.parametrize("name", ["c-engine", "cpp-engine"])
def test_engine_builds_with_cmake(name, prefix, tmp_path):
    engine = build_project(ROOT / "examples" / name, prefix, tmp_path) / "engine"
    check_engine(engine, prefix / "bin", tmp_path, compiles=name == "cpp-engine")


def test_engine_builds_with_pkg_config(prefix, tmp_path):
    path = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = shlex.split(
        run("pkg-config", "--cflags", "--libs", "ingot-runtime", env=path)
    )
    flags += ["-std=c99", "-pedantic", "-Wall", "-Werror", f"-Wl,-rpath,{prefix}/lib"]
    engine = tmp_path / "engine"
    run("clang-22", ROOT / "examples/c-engine/engine.c", *flags, "-o", engine)
    check_engine(engine, prefix / "bin", tmp_path, compiles=False)


def test_classifier(tmp_path):
    path = {"PYTHONPATH": str(ROOT / "build/python")}
    check_classifier(sys.executable, tmp_path, env=path)


@pytest.mark.parametrize("name", ["runtime", "compiler", "sim"])
def test_library_keeps_to_itself(name, prefix):
    library = prefix / f"lib/libingot-{name}.so"
    exports = run("llvm-nm-22", "-Dj", "--defined-only", library).split()
    allowed = ("ingotSim", "hip") if name == "sim" else "ingot"
    assert exports
    assert [symbol for symbol in exports if not symbol.startswith(allowed)] == []
    check_self_contained(library, prefix)


@pytest.mark.skipif(os.environ.get("INGOT_TEST_FULL") != "1", reason="full tier")
def test_mlir_project_builds_and_passes_its_lit_suite(prefix, tmp_path):
    build = build_project(INPUTS / "mlir-project", prefix, tmp_path)
    assert "Passed: 1" in run(Path(sys.executable).with_name("lit"), "-v", build)
