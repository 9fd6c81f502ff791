#!/usr/bin/env bash
# Builds everything and runs the lit, GoogleTest and pytest suites. --full adds
# the long sweeps. Needs no GPU.

source "$(dirname "$0")/setup.sh"

case "$*" in
"") other_chips=() ;;
--full)
  export INGOT_TEST_FULL=1
  other_chips=(gfx90a gfx950 gfx1100 gfx1201)
  ;;
*)
  echo "usage: utils/check.sh [--full]" >&2
  exit 2
  ;;
esac

install_python_tools
build
build_python "$venv/bin/python" build

export INGOT_SIM_SANITIZE=1
reports=$PWD/build/test-reports
rm -rf "$reports"
mkdir "$reports"

# A suite that fails does not stop the others.
failed=()
"$venv/bin/lit" -sv build/test --xunit-xml-output "$reports/lit.xml" ||
  failed+=(lit)
# The sweeps name their chips themselves; the other tests use gfx942 by default.
for chip in "${other_chips[@]}"; do
  env -u INGOT_TEST_FULL "$venv/bin/lit" -sv build/test \
    --param device="sim:$chip" --filter-out Conformance/gfx \
    --xunit-xml-output "$reports/lit-$chip.xml" || failed+=("lit-$chip")
done
ctest --test-dir build -j "$(nproc)" --output-on-failure \
  --output-junit "$reports/ctest.xml" || failed+=(ctest)
"$venv/bin/pytest" -q --junit-xml "$reports/pytest.xml" || failed+=(pytest)

"$venv/bin/python" utils/count_tests.py "$reports" "${failed[@]}"
