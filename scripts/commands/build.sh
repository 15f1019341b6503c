#!/usr/bin/env bash
# Builds the programs into build/bin, or the named CMake targets.
set -euo pipefail
source scripts/packages.sh
install_missing "${BUILD_PACKAGES[@]}"

if [[ ! -f build/build.ninja ]] || ! grep -q '^TRACECTL_WERROR:BOOL=ON' build/CMakeCache.txt; then
  cmake -S . -B build -G Ninja -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DTRACECTL_WERROR=ON
fi
(($#)) || set -- tracectld tracectl tracectl-gui
cmake --build build --parallel "$(nproc)" --target "$@"
