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
config.environment["INGOT_SIM_SANITIZE"] = "1"
# `lit --param device=hip:0` runs the tests that name no device on a real GPU.
config.environment["INGOT_DEVICE"] = lit_config.params.get("device", "sim:gfx942")
if os.environ.get("INGOT_TEST_FULL") == "1":
    config.available_features.add("full")
config.substitutions += [
    # `%exits N COMMAND...` succeeds if the command's exit status is N.
    ("%exits", """sh -c '"$@"; test $? = $0'"""),
    ("%python", sys.executable),
    ("%llvm_tools", config.llvm_tools_dir),
    ("%root", config.ingot_source_dir),
    ("%libs", os.path.join(config.ingot_binary_dir, "lib")),
]
