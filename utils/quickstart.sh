#!/usr/bin/env bash
# Builds Ingot, compiles a ResNet-50 layer for gfx942 and verifies it in the
# simulator. Needs no GPU.

source "$(dirname "$0")/setup.sh"

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

build ingot-compile ingot-run IngotSimulator

layer=examples/resnet50-layer.mlir
out=build/resnet50-layer
show build/bin/ingot-compile $layer --target gfx942 --emit=hsaco -o $out.hsaco
show build/bin/ingot-compile $layer --target gfx942 -o $out.ingot
show build/bin/ingot-run $layer --device sim:gfx942 --verify
