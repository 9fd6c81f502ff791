#!/usr/bin/env bash
# Checks the formatting of all code, and runs clang-tidy, ruff and mypy.

source "$(dirname "$0")/setup.sh"

install_packages clang-format-22 clang-tidy-22
install_python_tools
build
build_python "$venv/bin/python" build
# With the precompiled header clang-tidy would walk all of it for every file.
# Without, it also finds the files that lean on it for an include.
mkdir -p build/tidy
sed -E 's/ -Xclang -include-pch -Xclang [^ ]+//' build/compile_commands.json \
  >build/tidy/compile_commands.json

# A linter that complains does not stop the others.
status=0
find cmake examples include lib python test tools utils -regex '.*\.\(c\|cl\|cpp\|h\)' \
  -exec clang-format-22 --dry-run --Werror {} + || status=1
"$venv/bin/ruff" format --check || status=1
"$venv/bin/ruff" check || status=1
"$venv/bin/mypy" || status=1
run-clang-tidy-22 -p build/tidy -j "$(nproc)" -quiet -hide-progress \
  -source-filter '(?!.*/(Precompiled\.cpp|onnx\.pb\.cc|cmake_pch[^/]*)$)' || status=1
run-clang-tidy-22 -p build/python-cpython-311 -j "$(nproc)" -quiet -hide-progress \
  -source-filter '.*/python/src/' || status=1
exit $status
