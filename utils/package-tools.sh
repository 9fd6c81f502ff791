#!/usr/bin/env bash
# Packs the tools and the runtime for a GPU host that has no LLVM. They need
# only the C and C++ libraries, zlib and zstd.
#
#   utils/package-tools.sh [ARCHIVE]     default: build/ingot-tools.tar.xz

archive=${1:+$(realpath -m -- "$1")}
# shellcheck source=utils/setup.sh
source "$(dirname "$0")/setup.sh"
archive=${archive:-build/ingot-tools.tar.xz}

install_packages xz-utils
build ingot-tools

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
install -Dt "$stage/ingot/bin" build/bin/ingot-tools
install -Dt "$stage/ingot/lib" build/lib/libingot-runtime.so
for tool in ingot-compile ingot-driver ingot-run; do
  ln -s ingot-tools "$stage/ingot/bin/$tool"
done
tar -C "$stage" -c ingot | xz -0 -T0 >"$archive.part"
mv "$archive.part" "$archive"
du -h "$archive"
