# shellcheck shell=bash
# Sourced by the other scripts: enters the source root, and defines the steps
# that take a fresh Debian 12 to a built tree. Each does only what is missing.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

venv=build/venv

# Prints where apt fetches a suite of Debian from, if it does.
find_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' "Codename: $1" 'Origin: Debian' |
    sed -n 1p
}

install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: packages are missing, and there is no sudo. Run as root:" >&2
      echo "  apt-get update && apt-get install ${missing[*]}" >&2
      exit 2
    fi
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}"
  # An unreachable third-party source fails the update, but not the install.
  "${apt[@]}" update || true
  # LLVM 22 comes with the security updates, which a bare root does not list.
  # They are added for this call alone, from beside the configured mirror.
  local mirror sources=$PWD/build/sources.list
  mirror=$(find_mirror bookworm)
  if [[ -n $mirror && -z $(find_mirror bookworm-security) ]]; then
    mkdir -p build
    printf 'deb %s main\n' "$mirror bookworm" \
      "${mirror%/}-security bookworm-security" >"$sources"
    apt+=(-o "Dir::Etc::SourceList=$sources" -o Dir::Etc::SourceParts=/dev/null
      -o APT::Get::List-Cleanup=0)
    "${apt[@]}" update || true
  fi
  "${apt[@]}" install --no-install-recommends "${missing[@]}"
}

install_python_tools() {
  install_packages ca-certificates python3-dev python3-venv
  cmp -s utils/requirements.txt "$venv/requirements.txt" && return
  echo "Installing the Python tools into $venv"
  /usr/bin/python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --requirement utils/requirements.txt
  cp utils/requirements.txt "$venv"
}

# build [TARGET...]
build() {
  install_packages \
    ccache clang-22 cmake lld-22 ninja-build pkgconf \
    liblld-22-dev libmlir-22-dev llvm-22-dev llvm-22-tools mlir-22-tools \
    libclang-rt-22-dev libzstd-dev zlib1g-dev \
    flatbuffers-compiler flatbuffers-compiler-dev libflatbuffers-dev \
    libonnx-dev libprotobuf-dev protobuf-compiler \
    libxxhash-dev libamdhip64-dev rocm-device-libs \
    libdnnl-dev libgmock-dev libgtest-dev
  [[ -f build/build.ninja ]] || cmake --preset default --log-level=WARNING
  ninja -C build -j "$(nproc)" "$@"
}

# build_python INTERPRETER ROOT
# Builds the Python package into ROOT/python, on top of ROOT/bin and ROOT/lib.
build_python() {
  local folder
  folder=build/python-$("$1" -c 'import sys; print(sys.implementation.cache_tag)')
  cmake -S python -B "$folder" -G Ninja --log-level=WARNING \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER=clang++-22 \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DINGOT_BUILD_DIR="$PWD/build" \
    -DPython_EXECUTABLE="$(realpath -s "$(command -v "$1")")"
  ninja -C "$folder" -j "$(nproc)"
  cmake --install "$folder" --prefix "$2/python/ingot" >/dev/null
  ln -sft "$2/python/ingot" ../../bin ../../lib
}
