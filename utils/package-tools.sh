#!/usr/bin/env bash
# Packs the tools, libraries and headers for a GPU host that has no LLVM. They
# need only the C and C++ libraries, zlib and zstd.
#
#   utils/package-tools.sh [ARCHIVE]     default: build/ingot-tools.tar.xz
#
# To add the Python package, set INGOT_PYTHON to an interpreter of the host's
# version that has nanobind.

archive=${1:+$(realpath -m -- "$1")}
# shellcheck source=utils/setup.sh
source "$(dirname "$0")/setup.sh"
archive=${archive:-build/ingot-tools.tar.xz}

install_packages xz-utils
build ingot-tools IngotSimulator

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
for component in runtime simulator compiler tools; do
  cmake --install build --prefix "$stage/ingot" --component $component >/dev/null
done
if [[ ${INGOT_PYTHON:-} ]]; then
  build_python "$INGOT_PYTHON" "$stage/ingot"
fi
tar -C "$stage" -c ingot | xz -0 -T0 >"$archive.part"
mv "$archive.part" "$archive"
du -h "$archive"
