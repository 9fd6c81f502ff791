"""Configuration of the lit suite. lit supplies `config` and `lit_config`."""

# ruff: noqa: F821
import os
import sys

import lit.formats

config.name = "Ingot"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = os.path.join(config.ingot_source_dir, "test")
config.test_exec_root = os.path.join(config.ingot_binary_dir, "test")
config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.ingot_binary_dir, "bin"),
        config.llvm_tools_dir,
        config.environment["PATH"],
    ]
)
config.environment["INGOT_CACHE_DIR"] = os.path.join(config.test_exec_root, "cache")
config.environment["INGOT_VERIFY_EACH"] = "1"
config.substitutions += [
    ("%python", sys.executable),
    ("%llvm_tools", config.llvm_tools_dir),
    ("%root", config.ingot_source_dir),
    ("%libs", os.path.join(config.ingot_binary_dir, "lib")),
]
