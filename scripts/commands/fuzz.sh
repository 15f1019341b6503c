#!/usr/bin/env bash
# Fuzzes each parser, or the named ones, under ASan and UBSan: fuzz [SECONDS_EACH [NAME...]].
set -euo pipefail
source scripts/packages.sh
install_missing "${BUILD_PACKAGES[@]}" llvm-19 # Its symbolizer names the frames of a report.

seconds=${1:-600}
names=("${@:2}")
((${#names[@]})) || mapfile -t names < <(ls tests/fuzz/corpus)

sanitize="-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
cmake -S . -B build-fuzz -G Ninja -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_UNITY_BUILD=ON \
  -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -DNDEBUG $sanitize" \
  -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -DTRACECTL_GUI=OFF >/dev/null
cmake --build build-fuzz --parallel "$(nproc)" --target "${names[@]/%/_fuzzer}"

for name in "${names[@]}"; do
  log=build-fuzz/$name.log
  if ! "build-fuzz/tests/fuzz/${name}_fuzzer" -max_total_time="$seconds" -timeout=10 \
    -artifact_prefix="tests/fuzz/corpus/$name/" \
    "build-fuzz/tests/fuzz/found/$name" "tests/fuzz/corpus/$name" 2>"$log"; then
    tail -n 60 "$log" >&2
    echo "The input is now in tests/fuzz/corpus/$name; commit it with the fix." >&2
    exit 1
  fi
  echo "$name: $(tail -n 1 "$log")"
done
